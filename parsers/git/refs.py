"""Refs and reflogs, from their files, as https://git-scm.com/docs/gitrepository-layout describes them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from parsers import paths
from parsers.git.files import GitFiles, decode_name
from parsers.git.process import GitError
from parsers.git.reflog import OBJECT_ID, ReflogEntry, parse_reflog
from parsers.git.sealed import unpack_reftable
from parsers.records import Citation, GapKind
from parsers.room import is_full

SYMBOLIC = "ref:"
_ROOT_REFS = ("HEAD", "ORIG_HEAD", "FETCH_HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
_MAX_SYMBOLIC_DEPTH = 5  # git's own


class RefStore:
    """What one git directory holds: a repository's common one, or that of a linked worktree."""

    def __init__(self, files: GitFiles, folder: str, algorithm: str, scratch: Path) -> None:
        self._files, self._folder, self._algorithm, self._scratch = files, folder, algorithm, scratch
        self._reftable = paths.join(folder, "reftable")

    @cached_property
    def values(self) -> Mapping[str, str]:
        """By name: an object id, or `ref:` and the name of another ref."""
        values = dict(self._packed())
        for name in (*_ROOT_REFS, *self._names("refs")):
            content = self._read(name)
            text = decode_name(content or b"").strip()
            if text.startswith(SYMBOLIC):
                values[name] = SYMBOLIC + text.removeprefix(SYMBOLIC).lstrip()
            elif match := OBJECT_ID.match(text):
                values[name] = match[0]
            elif content is not None and name != "FETCH_HEAD":  # a fetch that fails leaves that one empty
                values.pop(name, None)
                self._files.report(GapKind.DAMAGED, paths.join(self._folder, name), "This git ref names no commit.")
        if values.get("HEAD") == SYMBOLIC + "refs/heads/.invalid":  # stands in for a reftable's HEAD
            del values["HEAD"]
        elif "HEAD" not in values:
            self._files.report(GapKind.DAMAGED, self._folder, "This git directory has no readable HEAD.")
        return values

    def reflogs(self, own_prefix: str) -> Iterator[ReflogEntry]:
        """`own_prefix` goes before the refs that belong to this directory's worktree alone."""
        for name in self._names("logs"):
            ref = name.removeprefix("logs/")
            ref = ref if is_shared(ref) else own_prefix + ref
            file = paths.native(paths.join(self._folder, name))
            for entry in self._files.without_gaps(parse_reflog(self._read(name) or b"", ref, file)):
                if self._unpacked:
                    locator = f"reflog of {ref}, entry {entry.citation.line}"
                    entry = replace(entry, citation=Citation(paths.native(self._reftable), locator=locator))
                yield entry

    def _packed(self) -> Iterator[tuple[str, str]]:
        for line in decode_name(self._read("packed-refs") or b"").split("\n"):
            object_id, _, name = line.strip().partition(" ")
            if name and OBJECT_ID.fullmatch(object_id):
                yield name, object_id
            elif object_id and not line.startswith(("#", "^")):
                path = paths.join(self._folder, "packed-refs")
                self._files.report(GapKind.DAMAGED, path, "Some of these git refs could not be read.")

    def _names(self, top: str) -> list[str]:
        on_disk = (f"{top}/{name}" for name, _ in self._files.walk(paths.join(self._folder, top)))
        return sorted(name for name in self._unpacked or on_disk if name.startswith(f"{top}/") and _is_ref(name))

    def _read(self, name: str) -> bytes | None:
        return self._unpacked.get(name) or self._files.read(paths.join(self._folder, name))

    @cached_property
    def _unpacked(self) -> Mapping[str, bytes]:
        if not self._files.names(self._reftable):
            return {}
        try:
            return unpack_reftable(self._files, self._reftable, self._algorithm, self._scratch)
        except (GitError, OSError) as error:
            if is_full(error):
                raise
            message = f"The refs and reflogs in this reftable were not read: {error}."
            self._files.report(GapKind.UNREADABLE, self._reftable, message)
            return {}


def is_shared(ref: str) -> bool:
    """Whether all worktrees see the same ref under this name."""
    return ref.startswith("refs/") and not ref.startswith(("refs/bisect/", "refs/worktree/", "refs/rewritten/"))


def follow(values: Mapping[str, str], name: str) -> str | None:
    """The id at the end of any symbolic refs. None for a branch that has no commit yet."""
    for _ in range(_MAX_SYMBOLIC_DEPTH):
        value = values.get(name)
        if value is None or not value.startswith(SYMBOLIC):
            return value
        name = value.removeprefix(SYMBOLIC)
    return None


def _is_ref(name: str) -> bool:
    """Not a lock, a file manager's litter, or the file with which a reftable keeps older gits out."""
    return name != "refs/heads" and not name.endswith(".lock") and not paths.basename(name).startswith(".")
