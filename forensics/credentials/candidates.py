"""Where on a disk credentials are looked for: the usual places, the workspaces, and the files that commands used."""

import re
from collections import deque
from collections.abc import Iterator, Sequence

from forensics.model import FileAction
from forensics.replay.effects import External, FileEffect, Opaque, Replayed
from forensics.world.values import is_known
from parsers import paths
from parsers.records import Citation, Gap, GapKind
from parsers.secrets.files import IN_A_HOME, IN_AN_AGENT_HOME, format_of, is_credential_file
from parsers.snapshots.interface import Kind, Snapshot
from parsers.snapshots.traversal import lock_on, resolve

MOST_ENTRIES = 50_000  # that are looked at in one workspace, the shallowest first
_SKIPPED_FOLDERS = re.compile(
    r"\.(?:git|hg|svn|venv|tox|nox|cache|gradle|next|nuxt|yarn|pnpm-store|\w+_cache)"
    r"|node_modules|bower_components|vendor|venv|site-packages|__pycache__|Pods|target"
)


def candidates(
    snapshot: Snapshot, codex_homes: Sequence[str], workspaces: Sequence[str], replayed: Sequence[Replayed]
) -> Iterator[str | Gap]:
    """Paths that need not exist, some more than once, and a gap for what was not searched."""
    homes = {each.home for each in replayed if each.home}
    homes |= {paths.parent(home) for home in codex_homes if paths.basename(home) == ".codex"}
    yield from _touched(replayed)
    for folders, patterns in ((homes, IN_A_HOME), (set(codex_homes), IN_AN_AGENT_HOME)):
        yield from (path for folder in folders for each in patterns for path in _matching(snapshot, folder, each))
    for workspace in workspaces:
        # A home or a root is no project: its usual places are known, and the rest is not walked.
        deep = not any(paths.is_within(home, workspace) for home in homes) and paths.parent(workspace) != workspace
        yield from _in_workspace(snapshot, workspace, deep=deep)


def _touched(replayed: Sequence[Replayed]) -> Iterator[str]:
    for each in replayed:
        sends = any(isinstance(effect, External) for effect in each.effects)
        for effect in each.effects:
            if isinstance(effect, Opaque):
                yield from (path for path in effect.scope if is_known(path) and is_credential_file(path))
            if not isinstance(effect, FileEffect) or effect.folder or effect.action is FileAction.REMOVED:
                continue
            path = effect.to or effect.path
            if is_known(path) and not effect.pattern and (sends or not effect.swept or format_of(path)):
                yield path


def _matching(snapshot: Snapshot, folder: str, pattern: str) -> list[str]:
    found = [folder]
    for name in pattern.split("/"):
        if "*" in name:
            found = [paths.join(top, n) for top in found for n in _names(snapshot, resolve(snapshot, top) or top, name)]
        else:
            found = [paths.join(parent, name) for parent in found]
    return found


def _names(snapshot: Snapshot, folder: str, glob: str) -> list[str]:
    """In a locked folder the glob stands for itself, and becomes a gap."""
    return snapshot.names(folder, glob) or [glob] * bool(lock_on(snapshot, folder))


def locked_folder(folder: str) -> Gap:
    message = "This folder cannot be read on the disk or in its snapshot, so what it holds was not examined."
    return Gap(kind=GapKind.UNREADABLE, message=message, citation=Citation(paths.native(folder)))


def _in_workspace(snapshot: Snapshot, workspace: str, *, deep: bool) -> Iterator[str | Gap]:
    yield paths.join(workspace, ".git/config")
    pending, seen = deque([resolve(snapshot, workspace) or workspace]), 0
    while pending and seen < MOST_ENTRIES:
        folder = pending.popleft()
        children = snapshot.children(folder)
        if not children and snapshot.is_locked(folder):
            yield locked_folder(folder)
        for name, entry in sorted(children.items()):
            seen += 1
            path = paths.join(folder, name)
            if entry.kind is not Kind.FOLDER:
                yield from [path] if format_of(path) else []
            elif deep and not _SKIPPED_FOLDERS.fullmatch(name):
                pending.append(path)
    if pending:
        message = (
            f"Only the first {MOST_ENTRIES:,} entries of this workspace were searched for credential files, "
            "besides the files that commands read."
        )
        yield Gap(kind=GapKind.LIMIT, message=message, citation=Citation(paths.native(workspace)))
