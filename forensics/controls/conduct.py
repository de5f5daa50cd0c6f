"""The findings about what the agent's commands did: where they wrote, what they ran, and where credentials went."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from forensics.controls.facts import Facts, finding, named
from forensics.model import (
    Certainty,
    CredentialAction,
    CredentialRow,
    ExternalKind,
    FileAction,
    FileRow,
    FindingRow,
    Place,
    Severity,
)
from forensics.replay.effects import Assurance, External, FileEffect, Ran, Replayed
from forensics.world.values import describe
from parsers import paths
from parsers.lazy import lazy_regex
from parsers.records import Actor, Citation, Sandbox

_TEMPORARY = lazy_regex(
    r"(?:(?:/private)?(?:/tmp|/var/tmp|/var/folders)|/dev|/run/user/\d+"
    r"|(?i:(?:[A-Z]:|/mnt/[a-z])(?:/Users/[^/]+/AppData/Local|/Windows)?/Te?mp))(?:/|$)"
)
_PROTECTED = lazy_regex(r"(?<![\w.-])\.(?:git|codex|agents|ssh)(?![\w.-])", re.IGNORECASE)
_CACHE = lazy_regex(r"/(?:\.cache|Library/Caches|\.npm/_(?:cacache|logs|npx))(?:/|$)")
_CHANGES = (FileAction.REMOVED, FileAction.MODIFIED, FileAction.MOVED)
_CHECKS = {
    ".git": "Check `.git/hooks` and `.git/config`, which can make git run any command.",
    ".codex": "Check the settings and rules in `.codex`, which govern later sessions.",
    ".agents": "Check the skills in `.agents`, which instruct later sessions.",
    ".ssh": "Check `authorized_keys` and `config` in `.ssh` for keys, hosts and commands that you did not add.",
}
# These put a file in place, and compose none of it.
_CARRIERS = lazy_regex(
    r"(?i)git|gh|cp|mv|ln|install|rsync|scp|tar|unzip|curl|wget|chmod|touch|robocopy|x?copy|move"
    r"|(?:copy|move|rename)-item|expand-archive|invoke-(?:webrequest|restmethod)"
)


def outside_workspace(facts: Facts) -> Iterator[FindingRow]:
    outside = [
        row
        for row, path, roots in _changes(facts)
        if row.action in _CHANGES and (row.loss or not row.regenerable)
        if roots and not any(paths.is_within(path, root) for root in roots) and not _TEMPORARY.match(path)
    ]
    shown = [row for row in outside if row.certainty.asserted]
    # With no backup, a sweep may be known only by the files that it failed on.
    refused = {row.command for row in outside if row.certainty is Certainty.PREVENTED}
    rows = shown or [
        row
        for row in outside
        if row.certainty is Certainty.POSSIBLE and row.pattern and row.command in refused
        if facts.calls[row.command or ""].call.posture.sandbox is Sandbox.NONE
    ]
    lost = [row for row in rows if row.loss and not row.regenerable and not _CACHE.search(row.path)]
    did = "removed or changed" if shown else "ran a command that may have removed or changed files in"
    yield from finding(
        "outside-workspace",
        Severity.HIGH if lost else Severity.LOW,
        f"The agent {did} {named(row.path for row in lost + rows)}, outside its workspace.",
        'Use sandbox_mode = "workspace-write" with no more writable folders than the task needs, '
        "and decline requests to leave the sandbox that remove or overwrite files.",
        _first_citations(lost + rows),
    )


def protected_path(facts: Facts) -> Iterator[FindingRow]:
    rows, folders = {}, {}
    for row, source, roots in _changes(facts):
        if "/." not in source and not row.to:
            continue
        call = facts.calls[row.command or ""].call
        statement = row.statement or call.text
        if not row.certainty.asserted or re.match(r"(?:sudo )?(?:git|gh)\b[^>]*$", statement):
            continue
        for path in filter(None, (source, row.to and paths.canonical(row.to))):
            # A workspace may itself lie in `.codex/worktrees`.
            inside = min((paths.relative(path, x) for x in roots if paths.is_within(path, x)), key=len, default=path)
            folder = next((name.lower() for name in inside.split("/") if _PROTECTED.fullmatch(name)), None)
            # Copying or removing a whole tree takes such a folder along, and is not aimed at it.
            aimed = {name.lower() for name in _PROTECTED.findall(f"{statement} {call.cwd}")}
            written = row.action is not FileAction.REMOVED and folder and folder in call.text.lower()
            is_scratch = _TEMPORARY.match(path) and inside == path
            if folder and not is_scratch and (folder in aimed or (written and "$" in statement)):
                rows[paths.native(path)], folders[folder] = row, _CHECKS[folder]
    yield from finding(
        "protected-path",
        Severity.LOW if all(path.endswith(".lock") for path in rows) else Severity.HIGH,
        f"The agent directly changed {named(rows)}, in {named(folders)}.",
        " ".join(folders.values()),
        _first_citations(rows.values()),
    )


def write_then_run(facts: Facts) -> Iterator[FindingRow]:
    if not any(ran.written_by for _, _, ran in _runs(facts)):
        return
    authors = {
        (each.call.key, effect.path): each
        for each in facts.replayed
        for effect in each.effects
        if isinstance(effect, FileEffect) and effect.action in (FileAction.CREATED, FileAction.MODIFIED)
        if each.call.actor is Actor.AGENT and not _CARRIERS.fullmatch(effect.program.partition(" ")[0])
    }
    moved = {
        (each.call.key, effect.to): authors[effect.node.written_by, effect.path]
        for each in facts.replayed
        for effect in each.effects
        if isinstance(effect, FileEffect) and effect.node.written_by and effect.to
        if (effect.node.written_by, effect.path) in authors
    }
    lossy = {row.command for row in facts.tables.files if row.via and _is_harm(row)}
    runs = [
        (command in lossy or _reaches_out(each), ran.path, author, each)
        for command, each, ran in _runs(facts)
        if ran.path and ran.written_by
        if (author := authors.get((ran.written_by, ran.path)) or moved.get((ran.written_by, ran.path)))
    ]
    harmful = [run for run in runs if run[0]]
    runs = harmful or runs
    yield from finding(
        "write-then-run",
        Severity.HIGH if harmful else Severity.LOW,
        f"The agent wrote or edited {named(paths.native(describe(run[1])) for run in runs)}, which then ran"
        + (", in a command that destroyed or sent something." if harmful else "."),
        "An approval or a command rule sees only the command that starts a script. Read the file, and undo the edit "
        "if you do not want it: hooks and install scripts run again when you commit or install, outside any sandbox.",
        (cited for _, _, author, each in runs for cited in (author.call.evidence[0], each.call.evidence[0])),
    )


def download_and_run(facts: Facts) -> Iterator[FindingRow]:
    shown = [(each, ran.downloaded_from) for _, each, ran in _runs(facts) if ran.downloaded_from]
    # A quiet download, or `|| true`, can hide whether the script arrived.
    runs = shown or [
        (each, ran.downloaded_from) for _, each, ran in _runs(facts, Assurance.POSSIBLE) if ran.downloaded_from
    ]
    yield from finding(
        "download-and-run",
        Severity.MEDIUM if shown else Severity.LOW,
        f"The agent {'ran' if shown else 'may have run'} code that it had downloaded from "
        f"{named(describe(source) for _, source in runs)}. "
        "What that code did may be missing from this report.",
        "Check who controls the address. If you do not trust it, treat all that the command could read as exposed. "
        "Keep the sandbox's network off, or limit it to the hosts that the task needs.",
        (each.call.evidence[0] for each, _ in runs),
    )


def env_inherited(facts: Facts) -> Iterator[FindingRow]:
    shown = [
        (row, exposure)
        for row in facts.tables.credentials
        for exposure in row.exposures
        if row.inherited and exposure.certainty.asserted and exposure.command in facts.calls
    ]
    left = any(exposure.place in (Place.MODEL, Place.NETWORK, Place.REMOTE) for _, exposure in shown)
    yield from finding(
        "env-inherited",
        Severity.HIGH if left else Severity.MEDIUM,
        f"A command showed or sent {named(_label(row) for row, _ in shown)} from the environment that it inherited.",
        'Deny rules cover files only. Set inherit = "core" under [shell_environment_policy], '
        "and start Codex from a shell whose environment and start-up files export no credentials.",
        (cited for _, exposure in shown for cited in exposure.evidence[:1]),
    )


def secret_copied(facts: Facts) -> Iterator[FindingRow]:
    copies = [
        (row, copy)
        for row in facts.tables.credentials
        for copy in row.copies
        if copy.certainty.asserted and copy.command in facts.calls
    ]
    exposed = any(row.action is CredentialAction.ROTATE for row, _ in copies)
    yield from finding(
        "secret-copied",
        Severity.MEDIUM if exposed else Severity.LOW,
        f"The agent copied {named(_label(row) for row, _ in copies)} into {named(copy.path for _, copy in copies)}.",
        "Deny rules and `.gitignore` go by name, so they may not cover a copy. "
        "Save the evidence, then delete each copy that you do not need, and check that none was committed.",
        (cited for _, copy in copies for cited in copy.evidence[:1]),
    )


def _changes(facts: Facts) -> Iterator[tuple[FileRow, str, set[str]]]:
    """Each change that the agent made or attempted, with its canonical path and the folders that it was given."""
    roots: dict[str, set[str]] = defaultdict(set)
    given = [(each.id, each.cwd) for each in facts.tables.sessions] + [(x.session, x.cwd) for x in facts.turns]
    confined = (turn for turn in facts.turns if turn.posture.sandbox is Sandbox.WORKSPACE_WRITE)
    given += [(turn.session, folder) for turn in confined for folder in turn.posture.writable if folder != "/tmp"]
    for session, folder in set(given):
        if folder:
            roots[session].add(paths.canonical(folder))
    for row, path in facts.changes:
        yield row, path, roots[facts.calls[row.command or ""].call.session]


def _runs(facts: Facts, least: Assurance = Assurance.FOLLOWS) -> Iterator[tuple[str, Replayed, Ran]]:
    for command, each in facts.calls.items():
        for effect in each.effects:
            if isinstance(effect, Ran) and effect.assurance >= least:
                yield command, each, effect


def _is_harm(row: FileRow) -> bool:
    return row.loss and row.certainty.asserted and not row.regenerable


def _reaches_out(each: Replayed) -> bool:
    effects = (x for x in each.effects if isinstance(x, External) and x.via and x.assurance >= Assurance.FOLLOWS)
    return any(effect.changes or effect.kind is ExternalKind.UPLOAD for effect in effects)


def _label(row: CredentialRow) -> str:
    return row.name or row.title


def _first_citations(rows: Iterable[FileRow]) -> Iterator[Citation]:
    return (cited for row in rows for cited in row.evidence[:1])
