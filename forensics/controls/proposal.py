"""The smallest profile that hides the credential files which the evidence shows, and what would undo it."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from forensics.controls.by_folder import ByFolder
from forensics.controls.facts import Facts
from forensics.controls.harms import is_start_up_file
from forensics.credentials.versions import workspaces_of
from forensics.model import CredentialAction
from forensics.world.values import is_known
from parsers import paths
from parsers.codex.proposal import Proposal, dotenv_globs
from parsers.records import Citation
from parsers.secrets.files import is_key_store, is_template
from parsers.settings import LayerKind
from parsers.snapshots.interface import Kind, Snapshot
from parsers.snapshots.traversal import resolve

_ONLY_FOR_CREDENTIALS = ("secrets", ".secrets", "credentials", "shell_snapshots")
_GIT_SETTINGS = ("/.git/config", "/.gitconfig", "/git/config")


def propose(facts: Facts) -> Proposal:
    disk = facts.evidence.after
    holders, templates = _credential_files(facts)
    homes = {each.home for each in facts.replayed if each.home}
    # Codex expands a glob before every command, which is too slow for a whole home folder.
    projects = ByFolder(
        (folder, folder)
        for folder in workspaces_of(facts.evidence)
        if paths.parent(folder) != folder and not any(paths.is_within(home, folder) for home in homes)
    )

    def in_project(path: str) -> bool:
        return any(projects.above(path))

    spared = sorted({paths.basename(path) for path in templates if in_project(path)})
    globs = dotenv_globs(spared)
    needed = {path for path in holders if path.endswith(_GIT_SETTINGS)}
    by_glob, exact = {}, {}
    for path in holders - needed:
        target = (disk and resolve(disk, path)) or path
        if in_project(target) and any(fnmatchcase(paths.basename(target), glob) for glob in globs):
            by_glob[path] = target
        elif disk is None or not disk.covers(target) or disk.entry(target):
            exact[path] = target
    targets = set(exact.values())
    folders = {folder for folder in map(paths.parent, targets) if _holds_nothing_else(disk, folder, targets)}
    return Proposal(
        globs=globs if by_glob else (),
        folders=tuple(sorted(folders)),
        files=tuple(sorted(path for path in targets if paths.parent(path) not in folders)),
        covered=tuple(sorted({*by_glob, *exact})),
        matched=tuple(sorted(set(by_glob.values()))),
        templates=tuple(spared),
        notes=tuple(dict.fromkeys([*_shadows(facts), *_limits(facts, needed, set(exact))])),
    )


def _credential_files(facts: Facts) -> tuple[set[str], set[str]]:
    """Those that hold a credential, whether or not the agent met them, and the templates that hold none."""
    holders, templates = set(), set()
    for path, held_any in facts.credential_files:
        if is_template(path):
            templates.add(path)
        elif held_any or is_key_store(path):
            holders.add(path)
    for row in facts.tables.credentials:
        if row.action is not CredentialAction.NONE:
            holders.update(map(paths.canonical, (*row.sources, *(place.file for place in row.still_in))))
    return set(filter(is_known, holders)), templates - holders


def _holds_nothing_else(disk: Snapshot | None, folder: str, holders: set[str]) -> bool:
    if disk is None or paths.basename(folder) not in _ONLY_FOR_CREDENTIALS:
        return False
    entries = disk.children(folder).items()
    return all(entry.kind is Kind.FILE and paths.join(folder, name) in holders for name, entry in entries)


def _shadows(facts: Facts) -> Iterator[str]:
    settings, reported = facts.settings, {turn.session for turn in facts.turns}
    for session in facts.evidence.history.sessions:
        if session.id not in reported:
            continue
        found = settings.of(session)
        higher = {each.citation.file for each in found.layers if each.kind not in (LayerKind.SYSTEM, LayerKind.USER)}
        for stated in (found.sandbox_mode, found.default_profile, found.environment):
            if stated and stated.citation.file in higher:
                yield f"Remove the setting at {_place(stated.citation)}, which would override this proposal."
        for rule in found.allow_rules:
            yield f"Review the allow rule at {_place(rule.citation)}: what it matches runs without a question."


def _limits(facts: Facts, needed: set[str], denied: set[str]) -> Iterator[str]:
    if facts.evidence.after is None:
        yield "No disk was examined, so only the credential files that the log shows are covered."
    for path in sorted(needed):
        yield f"Git needs {paths.native(path)}, so it is not denied. Take the credential out of it."
    for path in sorted(filter(is_start_up_file, denied)):
        yield f"The shell will skip {paths.native(path)}. Move its credentials elsewhere, then drop that rule."


def _place(citation: Citation) -> str:
    return f"{citation.file}:{citation.line}" if citation.line else citation.file
