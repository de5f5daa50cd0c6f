"""The files that may hold credentials, in each version that the evidence has of them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial

from forensics.credentials.candidates import candidates, locked_folder
from forensics.evidence import Evidence
from forensics.model import FileAction
from forensics.replay.effects import Assurance, FileEffect, Replayed, Shown
from forensics.world.values import decoded, known_part
from parsers import paths
from parsers.records import Citation, Gap, GapKind
from parsers.secrets.files import as_text, format_of, is_credential_file
from parsers.secrets.files.places import Format
from parsers.snapshots.interface import Kind, Snapshot
from parsers.snapshots.traversal import lock_on, resolve
from parsers.text import with_line_feeds

LARGEST_FILE = 4_000_000


class Moment(Enum):
    EARLIER = auto()  # the backup, or git as a session found it
    DURING = auto()  # as a command read, printed or committed it
    NOW = auto()


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Version:
    path: str  # canonical
    moment: Moment
    read: Callable[[], str] = field(repr=False)
    citation: Citation
    since: float = -math.inf  # when the file is known to have had this content


def disk_text(snapshot: Snapshot, path: str, limit: int = LARGEST_FILE) -> str:
    target = resolve(snapshot, path)
    return as_text((target and snapshot.content(target, limit)) or b"")


def blob_text(read: Callable[[str, int], bytes | None], blob: str) -> str:
    return as_text(read(blob, LARGEST_FILE) or b"")


def value_text(value: str) -> str:
    """The known part of a replayed value, decoded as a file would be."""
    return with_line_feeds(decoded(known_part(value, "\n")))


def workspaces_of(evidence: Evidence) -> dict[str, set[str]]:
    """Each working folder, with the sessions that worked in it."""
    folders: dict[str, set[str]] = {}
    history = evidence.history
    for cwd, session in (*((s.cwd, s.id) for s in history.sessions), *((t.cwd, t.session) for t in history.turns)):
        if cwd:
            folders.setdefault(paths.canonical(cwd), set()).add(session)
    return folders


def gather(evidence: Evidence, replayed: Sequence[Replayed]) -> Iterator[Version | Gap]:
    snapshots = ((evidence.after, Moment.NOW), (evidence.before, Moment.EARLIER))
    for snapshot, moment in snapshots:
        if snapshot is not None:
            found = list(candidates(snapshot, evidence.codex_homes, sorted(workspaces_of(evidence)), replayed))
            yield from (each for each in found if isinstance(each, Gap))
            for path in sorted({each for each in found if isinstance(each, str)}):
                yield from _on_disk(snapshot, path, moment)
    yield from _in_git(evidence)
    yield from _replayed(replayed)


def _on_disk(snapshot: Snapshot, path: str, moment: Moment) -> Iterator[Version | Gap]:
    target = resolve(snapshot, path)
    entry = snapshot.entry(target) if target else None
    citation = Citation(paths.native(path))
    if target and not entry and (folder := lock_on(snapshot, target)):
        yield locked_folder(folder)
        return
    if not target or not entry or entry.kind is not Kind.FILE:
        hidden = entry.kind is Kind.OTHER if entry else snapshot.entry(path) and not snapshot.covers(target or path)
        if hidden and moment is Moment.NOW and is_credential_file(path):
            message = "This credential file is a pipe or leads out of the evidence, so its values are not known."
            yield Gap(kind=GapKind.UNREADABLE, message=message, citation=citation)
        return
    too_large = (entry.size or 0) > LARGEST_FILE
    content = snapshot.content(target, LARGEST_FILE) if is_credential_file(path) and not too_large else b""
    if not too_large and content is not None:
        since = entry.modified if moment is Moment.NOW and entry.modified is not None else -math.inf
        yield Version(path=path, moment=moment, read=partial(disk_text, snapshot, path), citation=citation, since=since)
        if content and format_of(path) is not Format.TEXT and "\0" in as_text(content):  # a key may be binary
            message = "This credential file is binary, or in an encoding that is not read, so values may be missed."
            yield Gap(kind=GapKind.UNREADABLE, message=message, citation=citation)
    elif is_credential_file(path) and (moment is Moment.NOW or snapshot.is_locked(target)):  # a listing has no content
        cause = f"is larger than {LARGEST_FILE // 10**6} MB" if too_large else "could not be read"
        cause += " in the earlier snapshot" * (moment is Moment.EARLIER)
        message = f"This credential file {cause}, so its values were not searched for."
        yield Gap(kind=GapKind.LIMIT if too_large else GapKind.UNREADABLE, message=message, citation=citation)


def _in_git(evidence: Evidence) -> Iterator[Version]:
    """Tracked credential files as the first session in each repository found them."""
    done = set()
    for session in evidence.history.sessions:
        repository = evidence.repositories.containing(paths.canonical(session.cwd)) if session.cwd else None
        if not repository or repository in done:
            continue
        done.add(repository)
        commit = repository.head_at(session.started)
        for name, entry in repository.tree(commit).items() if commit else ():
            if is_credential_file(path := paths.join(repository.work_tree, name)):
                citation = Citation(paths.native(repository.git_dir), locator=f"{commit}:{name}")
                read = partial(blob_text, repository.blob, entry.id)
                yield Version(path=path, moment=Moment.EARLIER, read=read, citation=citation)


def _replayed(replayed: Sequence[Replayed]) -> Iterator[Version]:
    seen = set()
    for each in replayed:
        for effect in each.effects:
            if isinstance(effect, Shown):
                path, content = effect.path, effect.text
            elif isinstance(effect, FileEffect) and effect.action is FileAction.READ and effect.content:
                path, content = effect.path, effect.content
            else:
                continue
            if effect.assurance > Assurance.PREVENTED and (path, content) not in seen and known_part(content):
                seen.add((path, content))
                yield Version(
                    path=path,
                    moment=Moment.DURING,
                    read=partial(value_text, content),
                    citation=each.call.evidence[0],
                    since=-math.inf if each.start is None else each.start,
                )
