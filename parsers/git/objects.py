"""Commits, trees, blobs and the index, as git reads them in the sealed view."""

import hashlib
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path

from parsers.git.files import GitFiles, decode_name
from parsers.git.process import GitError, GitProcess, run_git
from parsers.git.reflog import git_time
from parsers.git.sealed import copy_index, seal_objects
from parsers.light import light_by_name
from parsers.records import GapKind
from parsers.room import is_full

_HEADER = re.compile(rb"([0-9a-f]+) (blob|tree|commit|tag) (\d+)\n")
_COMMIT = re.compile(r"tree (\w+)\n((?:parent \w+\n)*)")
_COMMITTED = re.compile(r"^committer [^>\n]*> (\d{1,11}) ", re.MULTILINE)
_TREE_ENTRY = re.compile(r"([0-7]+) \w+ (\w+) +(\S+)\t([^\0]*)\0")
_INDEX_ENTRY = re.compile(
    r"([0-7]+) (\w+) (\d)\t([^\0]*)\0.*\n  mtime: (\d+):(\d+)\n.*\n.*\n  size: (\d+)\t.*\n",
)
_UNREACHABLE = re.compile(r"^unreachable (\w+) (\w+)$", re.MULTILINE)
_ESCAPING_PATH = re.compile(r"(?:^|/)\.{0,2}(?:/|\Z)")
_ANCHOR = b"the sealed view's own blob"
_MAX_COMMIT_BYTES = 16 * 2**20
_MAX_SKIPPED_BYTES = 2**20  # past this, starting git again is quicker than reading what is not wanted


@light_by_name
class Commit:
    id: str
    tree: str
    parents: tuple[str, ...]
    time: datetime | None  # when it was committed
    author: str = ""  # with the time of writing, as git stores them
    message: str


@light_by_name
class TreeEntry:
    mode: int  # 0o100644 or 0o100755; 0o120000 for a link, 0o160000 for a submodule
    id: str
    size: int | None  # None for a submodule, and for a blob that is not there


@light_by_name
class IndexEntry:
    mode: int
    id: str
    size: int  # of the working file when git last looked, modulo 2**32; this and `mtime` are 0 if it never did
    mtime: float


@light_by_name
class StoredObject:
    id: str
    type: str
    content: bytes | None


def object_id(algorithm: str, object_type: str, content: bytes) -> str:
    digest = hashlib.new(algorithm, f"{object_type} {len(content)}\0".encode(), usedforsecurity=False)
    digest.update(content)
    return digest.hexdigest()


class ObjectStore:
    """Where git cannot answer, the answer is empty and there is a gap."""

    def __init__(
        self,
        files: GitFiles,
        git_dir: str,
        common_dir: str,
        algorithm: str,
        scratch: Path,
        tips: Callable[[], Set[str]],
    ) -> None:
        """`tips` gives the ids that the refs keep alive."""
        self._tips = tips
        self._files, self._git_dir, self._common_dir = files, git_dir, common_dir
        self._algorithm, self._scratch = algorithm, scratch
        self._batch: GitProcess | None = None

    def read(self, name: str, limit: int) -> StoredObject | None:
        """The object that an id or a revision without ref names gives, with its content if that is within `limit`."""
        if not re.search(r"[\0\r\n]", name):
            with self._gap_on_failure():
                return self._read(name, limit)
        return None

    def commit(self, name: str) -> Commit | None:
        stored = self.read(name, _MAX_COMMIT_BYTES)
        if stored is None or stored.type != "commit" or stored.content is None:
            return None
        headers, _, message = stored.content.decode("utf-8", "backslashreplace").partition("\n\n")
        links, committed = _COMMIT.match(headers), _COMMITTED.search(headers)
        if not links:
            self._damaged(f"Commit {stored.id} is malformed.")
            return None
        return Commit(
            id=stored.id,
            tree=links[1],
            parents=tuple(links[2].split()[1::2]),
            time=git_time(committed[1]) if committed else None,
            author=headers.partition("\nauthor ")[2].partition("\n")[0],
            message=message.rstrip("\n"),
        )

    def tree(self, tree_id: str) -> Mapping[str, TreeEntry]:
        listing = self._run(f"Not all files of {tree_id} could be listed.", "ls-tree", "-rlz", tree_id)
        if " BAD\t" in listing:  # stands where a size would
            message = "The contents of some committed files are missing, as in a damaged or partial clone."
            self._files.report(GapKind.UNREADABLE, self._git_dir, message)
        return {
            path: TreeEntry(mode=int(mode, 8), id=blob, size=int(size) if size.isdigit() else None)
            for mode, blob, size, path in map(re.Match.groups, _TREE_ENTRY.finditer(listing))
            if self._stays_inside(path)
        }

    @cached_property
    def index(self) -> Mapping[str, IndexEntry]:
        """A file in conflict is given as our side has it."""
        listing = ""
        with self._gap_on_failure():
            copy_index(self._files, self._git_dir, self._view)
            listing = self._run("The index could not be read.", "ls-files", "--stage", "--debug", "-z")
            if not listing:
                (self._view / "index").unlink(missing_ok=True)  # a damaged one would stop `fsck` too
        entries: dict[str, IndexEntry] = {}
        for mode, blob, stage, path, seconds, nanoseconds, size in _INDEX_ENTRY.findall(listing):
            if self._stays_inside(path) and (stage != "3" or path not in entries):
                mtime = int(seconds) + int(nanoseconds) / 1e9
                entries[path] = IndexEntry(mode=int(mode, 8), id=blob, size=int(size), mtime=mtime)
        return entries

    def commits(self, include: Sequence[str], exclude: Sequence[str]) -> tuple[str, ...]:
        lines = [*include, *(f"^{commit}" for commit in exclude)]
        arguments = ("rev-list", "--date-order", "--ignore-missing", "--stdin")
        return tuple(self._run("Part of the history could not be read.", *arguments, lines=lines).split())

    @cached_property
    def unreachable(self) -> Mapping[str, str]:
        """What neither the tips nor the index leads to."""
        _ = self.index  # puts the index into the view
        listing = ""
        with self._gap_on_failure():
            anchor = self._write_anchor()
            kept = sorted({anchor, *(tip for tip in self._tips() if len(tip) == len(anchor))})
            (self._view / "packed-refs").write_bytes("".join(f"{tip} refs/kept/{tip}\n" for tip in kept).encode())
            failure = "Some objects are missing or damaged, so the list of unreachable ones may be wrong."
            listing = self._run(failure, "fsck", "--unreachable", "--connectivity-only", "--no-progress")
        return dict(sorted((found, object_type) for object_type, found in _UNREACHABLE.findall(listing)))

    def close(self) -> None:
        if self._batch:
            self._batch.close()
            self._batch = None

    @cached_property
    def _view(self) -> Path:
        return seal_objects(self._files, self._common_dir, self._algorithm, self._scratch)

    def _write_anchor(self) -> str:
        """Adds a blob to the view, for a ref to point to: with no ref at all, `fsck` calls nothing unreachable."""
        anchor = object_id(self._algorithm, "blob", _ANCHOR)
        file = self._view / "objects" / anchor[:2] / anchor[2:]
        file.parent.mkdir()
        file.write_bytes(zlib.compress(b"blob %d\0%s" % (len(_ANCHOR), _ANCHOR)))
        return anchor

    def _read(self, name: str, limit: int) -> StoredObject | None:
        batch = self._batch = self._batch or GitProcess(self._view, ["cat-file", "--batch"])
        batch.send(name.encode("utf-8", "surrogateescape"))
        line = batch.output.readline()
        if line.endswith((b" missing\n", b" ambiguous\n", b" submodule\n")):
            if (tip := name.removesuffix("^{tree}")) in self._tips():
                self._damaged(f"A ref points to {tip}, which is missing or damaged.")
            return None
        if header := _HEADER.fullmatch(line):
            found, object_type, size = header[1].decode(), header[2].decode(), int(header[3])
            if size > max(limit, _MAX_SKIPPED_BYTES):
                self.close()
                return StoredObject(id=found, type=object_type, content=None)
            content = batch.output.read(size)
            # Git does not check here that an object's file holds what its name promises.
            if batch.output.read(1) and object_id(self._algorithm, object_type, content) == found:
                return StoredObject(id=found, type=object_type, content=content if size <= limit else None)
        self.close()
        self._damaged(f"Git object {name} is damaged.")
        return None

    def _run(self, failure: str, *arguments: str, lines: Sequence[str] = ()) -> str:
        """What git printed, even if it then failed."""
        with self._gap_on_failure():
            printed, succeeded = run_git(self._view, *arguments, lines=lines)
            if not succeeded:
                self._damaged(failure)
            return decode_name(printed)
        return ""

    def _stays_inside(self, path: str) -> bool:
        if escapes := _ESCAPING_PATH.search(path):
            self._damaged("A tree or the index names a path outside the work tree, which was left out.")
        return not escapes

    def _damaged(self, message: str) -> None:
        self._files.report(GapKind.DAMAGED, self._git_dir, message)

    @contextmanager
    def _gap_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (GitError, OSError) as error:
            if is_full(error):
                raise
            reason = error.strerror if isinstance(error, OSError) else error
            message = f"Commits, staged files or lost objects of this repository were not read: {reason}."
            self._files.report(GapKind.UNREADABLE, self._git_dir, message)
