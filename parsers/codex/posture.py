"""The sandbox and approval settings, in each of the shapes that releases have recorded them in."""

import re

from parsers import paths
from parsers.codex.fields import Json, mapping, sequence, string, strings
from parsers.codex.places import resolve
from parsers.records import Posture, Sandbox

_MODES = {
    "danger-full-access": Sandbox.NONE,
    "disabled": Sandbox.NONE,
    "unrestricted": Sandbox.NONE,
    "read-only": Sandbox.READ_ONLY,
    "workspace-write": Sandbox.WORKSPACE_WRITE,
    "external-sandbox": Sandbox.EXTERNAL,
    "external": Sandbox.EXTERNAL,
}
_ACCESS = {"write": "write", "read": "read", "deny": "deny", "none": "deny"}
_WORKSPACE = ("project_roots", "workspace_roots", "current_working_directory")

Rules = list[tuple[str, str]]  # access and path


def posture_of(settings: Json, cwd: str | None) -> Posture:
    """From a `turn_context`. `sandbox_policy` is a summary that cannot show deny rules, so it is the last resort."""
    profile, summary = mapping(settings.get("permission_profile")), settings.get("sandbox_policy")
    policy = {"type": summary} if isinstance(summary, str) else mapping(summary)
    files = mapping(profile.get("file_system") or settings.get("file_system_sandbox_policy"))
    workspace = strings(settings.get("workspace_roots") or settings.get("runtime_workspace_roots")) or strings([cwd])

    sandbox = _MODES.get(string(profile.get("type"))) or _MODES.get(string(files.get("type") or files.get("kind")))
    rules: Rules = []
    if sandbox is None and files.keys() & {"entries", "read", "write"}:
        rules = _profile_rules(files, workspace, cwd)
        sandbox = Sandbox.WORKSPACE_WRITE if any(access == "write" for access, _ in rules) else Sandbox.READ_ONLY
    elif sandbox is None:
        sandbox = _MODES.get(string(policy.get("type") or policy.get("mode")), Sandbox.UNKNOWN)
        rules = _summary_rules(sandbox, policy, workspace, cwd)

    def allowed(wanted: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(path for access, path in rules if access == wanted))

    approval = settings.get("approval_policy")
    return Posture(
        sandbox=sandbox,
        approval_policy="granular" if isinstance(approval, dict) else string(approval) or None,
        reviewed_by_model=settings.get("approvals_reviewer") in ("auto_review", "guardian_subagent"),
        network=_network(profile.get("network", policy.get("network_access")), sandbox),
        profile=string(mapping(settings.get("active_permission_profile")).get("id")) or None,
        writable=allowed("write"),
        denied=allowed("deny"),
        readable=allowed("read"),
        shows_denials=bool(profile or files),
    )


def environment_settings(text: str) -> Json:
    """An `<environment_context>` message in the shape of a `turn_context`, which early releases do not write."""
    tags = dict(reversed(re.findall(r"<(\w+)>([^<]*)</\1>", text)))
    settings: Json = {name: tags[name] for name in ("cwd", "shell", "approval_policy") if name in tags}
    if "sandbox_mode" in tags:
        settings["sandbox_policy"] = {
            "type": tags["sandbox_mode"],
            "network_access": tags.get("network_access"),
            "writable_roots": re.findall(r"<root>([^<]*)</root>", text),
        }
    return settings


def _network(value: object, sandbox: Sandbox) -> bool | None:
    if value is None:
        return None if sandbox in (Sandbox.UNKNOWN, Sandbox.EXTERNAL) else sandbox is Sandbox.NONE
    return value in (True, "enabled") or mapping(value).get("enabled") is True


def _special(kind: str, workspace: list[str], cwd: str | None) -> list[str]:
    """The folders behind a special name. The log does not say where `tmpdir` and `minimal` lie."""
    if kind in _WORKSPACE:
        return workspace
    if kind == "root":
        return [paths.native(paths.split(paths.canonical(cwd or "/"))[0])]
    return ["/tmp"] if kind == "slash_tmp" and not paths.is_windows(cwd or "") else []


def _profile_rules(files: Json, workspace: list[str], cwd: str | None) -> Rules:
    rules = [(access, path) for access in ("read", "write") for path in strings(files.get(access))]
    for entry in map(mapping, sequence(files.get("entries"))):
        access, place = _ACCESS.get(string(entry.get("access")), ""), mapping(entry.get("path"))
        if named := string(place.get("path") or place.get("pattern")):
            rules.append((access, resolve(named, cwd) or named))
        special = mapping(place.get("value"))
        for folder in _special(string(special.get("kind")), workspace, cwd):
            rules.append((access, resolve(string(special.get("subpath")), folder) or folder))
    return rules


def _summary_rules(sandbox: Sandbox, policy: Json, workspace: list[str], cwd: str | None) -> Rules:
    if sandbox not in (Sandbox.READ_ONLY, Sandbox.WORKSPACE_WRITE):
        return []
    reading = mapping(policy.get("read_only_access") or policy.get("access"))
    restricted = reading.get("type") == "restricted"
    readable = [*workspace, *strings(reading.get("readable_roots"))] if restricted else _special("root", [], cwd)
    rules = [("read", path) for path in readable]
    if sandbox is Sandbox.WORKSPACE_WRITE:
        temporary = [] if policy.get("exclude_slash_tmp") else _special("slash_tmp", [], cwd)
        rules += [("write", path) for path in (*workspace, *strings(policy.get("writable_roots")), *temporary)]
    return rules
