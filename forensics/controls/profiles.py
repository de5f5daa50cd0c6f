"""Findings on permission profiles: those that were not in force, and what their rules did and did not cover."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from forensics.controls.approvals import CONFINED
from forensics.controls.by_folder import ByFolder
from forensics.controls.facts import Facts, finding, named
from forensics.controls.harm_kinds import Harm
from forensics.controls.toll import toll
from forensics.model import Certainty, CredentialAction, FileAction, FindingRow, Severity
from forensics.replay.deny_rules import is_denied, top_of
from parsers import paths
from parsers.records import Citation, Outcome, Posture, Sandbox, Turn
from parsers.settings import Configured, Profile


def _exposed_files(facts: Facts, sessions: set[str]) -> dict[str, Citation]:
    """The files whose credentials must be rotated because of a command of these sessions."""
    files: dict[str, Citation] = {}
    for row in facts.tables.credentials:
        own = [each for each in row.exposures if each.session in sessions and each.command in facts.calls]
        if row.action is CredentialAction.ROTATE and (cited := [each.evidence[0] for each in own if each.evidence]):
            files |= dict.fromkeys(map(paths.canonical, row.sources), cited[-1])
    return files


def _shadowed(posture: Posture, found: Configured) -> Profile | None:
    if found.default_profile:
        profile, chosen = found.profile(found.default_profile.value), found.default_profile.citation
    elif profile := next((each for each in found.profiles if each.denied), None):
        chosen = profile.citation
    # People write a profile after an incident. That it was not in force before then is no finding.
    if not profile or found.changed_since(profile.citation) or found.changed_since(chosen):
        return None
    if posture.denied or found.profile(posture.profile) or posture.sandbox in (Sandbox.UNKNOWN, Sandbox.EXTERNAL):
        return None
    rules_missing = bool(profile.denied) and (posture.shows_denials or posture.sandbox is Sandbox.NONE)
    other_network = profile.network is False and bool(posture.network)
    return profile if rules_missing or other_network or posture.profile or found.mode_wins else None


def of_shadowing(facts: Facts) -> Iterator[FindingRow]:
    shadowed = [(turn, found, profile) for turn, found in facts.postures if (profile := _shadowed(turn.posture, found))]
    if not shadowed:
        return
    written = {rule for turn, _, profile in shadowed for rule in _as_written(profile, turn.cwd)}
    rules = ByFolder((top_of(rule) or "/", rule) for rule in written)
    meant = [
        citation
        for path, citation in _exposed_files(facts, {turn.session for turn, _, _ in shadowed}).items()
        if is_denied(path, Posture(denied=tuple(rules.above(path))))
    ]
    _, found, _ = shadowed[0]
    mode = found.sandbox_mode if found.mode_wins else None
    if mode:
        cause = f"`sandbox_mode` in `{mode.citation.file}` took its place."
        advice = f"Remove `sandbox_mode` from `{mode.citation.file}`. The highest layer that sets either one wins."
    elif not found.default_profile:
        cause, advice = "No file selects it.", "Name the profile in `default_permissions`, above the first table."
    else:
        cause = "No settings file explains that, so a flag such as `--sandbox` or a choice in the client probably did."
        advice = "Start Codex without `--sandbox`, `--full-auto` or `--yolo`, which discard the profile's deny rules."
    yield from finding(
        "profile-shadowed",
        Severity.HIGH if meant else Severity.LOW,
        f"The permission profile {named(profile.name for _, _, profile in shadowed)} was configured, but was not in "
        f"force. {cause}{' Credentials that it denies were exposed.' if meant else ''}",
        advice,
        [shadowed[0][2].citation, *([mode.citation] if mode else []), *meant, *(each[0].citation for each in shadowed)],
    )


def _as_written(profile: Profile, cwd: str | None) -> list[str]:
    folder = paths.canonical(cwd or "/")
    return [paths.canonical(rule, folder) for rule in profile.denied if rule[:1] not in ":~"]


def of_denials(facts: Facts) -> Iterator[FindingRow]:
    held = [
        row
        for row in facts.tables.files
        if row.action is FileAction.READ and row.certainty is Certainty.PREVENTED
        if (replayed := facts.calls.get(row.command or "")) and replayed.call.outcome is not Outcome.BLOCKED
        if is_denied(paths.canonical(row.path), replayed.call.posture)
    ]
    yield from finding(
        "deny-held",
        Severity.INFO,
        f"A deny rule refused the agent's attempt to read {named(row.path for row in held)}.",
        "Keep the rule. It protects that path only, and not the same values in the environment, in git or in a copy.",
        [citation for row in held for citation in row.evidence[:2]],
    )


def of_deny_gaps(facts: Facts) -> Iterator[FindingRow]:
    turns = [(turn, found) for turn, found in facts.postures if turn.posture.denied and turn.cwd]
    if not turns:
        return
    files = {
        paths.canonical(path): None
        for row in facts.tables.credentials
        if row.certainty.asserted or row.action is CredentialAction.ROTATE
        for path in (*row.sources, *(citation.file for citation in row.still_in))
        if not any(paths.is_within(paths.canonical(path), home) for home in facts.evidence.codex_homes)
    }
    linux = {row.session for row in facts.tables.turns if row.system == "linux"}
    workspaces = ByFolder((folder, folder) for folder in {paths.canonical(turn.cwd or "/") for turn, _ in turns})
    inside = defaultdict(list)
    for path in files:
        for workspace in workspaces.above(path):
            inside[workspace].append(path)
    gaps: dict[str, Turn] = {}
    for turn, found in turns:
        profile, workspace = found.profile(turn.posture.profile), paths.canonical(turn.cwd or "/")
        depth = profile.glob_depth if profile and turn.session in linux else None
        for path in inside[workspace]:
            if path not in gaps and not is_denied(path, turn.posture, depth):
                gaps[path] = turn
    exposed = _exposed_files(facts, {turn.session for turn in gaps.values()})
    leaked = [path for path in gaps if path in exposed]
    names = [paths.relative(path, paths.canonical(gaps[path].cwd or "/")) for path in (*leaked, *gaps)]
    yield from finding(
        "deny-gap",
        Severity.HIGH if leaked else Severity.LOW,
        f"Deny rules were in force, but did not cover the credentials in {named(names)}."
        + (f" Those in {named(names[: len(leaked)])} were exposed." if leaked else ""),
        f"Deny {named(names)} under the profile's `:workspace_roots`. A plain name covers one path: use `**/.env` for "
        "subfolders and `**/.env.*` for suffixes. On Linux, a glob reaches no deeper than `glob_scan_max_depth`.",
        [*(exposed[path] for path in leaked), *(turn.citation for turn in gaps.values())],
    )


def of_domain_rules(facts: Facts) -> Iterator[FindingRow]:
    inert: list[tuple[Turn, Citation]] = []
    for turn, found in facts.postures:
        default = found.default_profile.value if found.default_profile and not found.mode_wins else None
        profile = found.profile(turn.posture.profile or default)
        cited = profile and (profile.allowed_domains or profile.denied_domains) and profile.domains_citation
        is_open = turn.posture.network and turn.posture.sandbox in CONFINED and not (found.proxy and found.proxy.value)
        if cited and is_open and not found.changed_since(cited):
            inert.append((turn, cited))
    sessions = {turn.session for turn, _ in inert}
    online = (key for key, each in facts.calls.items() if each.call.session in sessions and each.call.posture.network)
    done = toll(facts, online)
    sent: Sequence[Citation] = done.evidence if Harm.SENT in done.kinds else ()
    yield from finding(
        "domain-rules-inert",
        Severity.HIGH if sent else Severity.LOW,
        "The profile has domain rules, but the network was on and no settings file turns on the proxy that enforces "
        f"them.{' Credentials were sent away.' if sent else ''}",
        "Set `network_proxy = true` under `[features]`, or `enabled = false` in the profile's `network` table.",
        [*(cited for _, cited in inert), *sent, *(turn.citation for turn, _ in inert)],
    )
