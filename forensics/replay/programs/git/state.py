"""What the replay remembers of a repository from one command to the next."""

from collections.abc import Mapping
from dataclasses import field
from enum import Flag, auto

from forensics.world.nodes import Node
from forensics.world.values import is_known
from parsers.git.objects import object_id
from parsers.light import light, light_by_name

FILE_MODE, LINK_MODE, SUBMODULE_MODE = 0o100644, 0o120000, 0o160000


@light
class Version:
    """One content of a file, in a commit or in the index."""

    id: str | None = None
    text: str | None = None  # a value, where git's objects need not hold it
    mode: int = FILE_MODE
    size: int | None = None
    sure: bool = True  # False where the file was added only if no unknown rule ignores it

    def same_as(self, other: "Version | None") -> bool:
        if other is None:
            return False
        return self.id == other.id if self.id and other.id else (self.id, self.text) == (other.id, other.text)

    def is_of(self, text: str) -> bool:
        """Whether a working file with this known text matches it. A checkout may have added carriage returns."""
        return self.id is not None and any(has_id(each, self.id) for each in (text, text.replace("\r\n", "\n")))


@light
class Tree:
    files: Mapping[str, Version] = field(default_factory=dict)  # by path from the top
    complete: bool = False

    def changed(self, changes: Mapping[str, Version | None]) -> "Tree":
        """None takes a file out."""
        files = dict(self.files)
        for name, version in changes.items():
            if version:
                files[name] = version
            else:
                files.pop(name, None)
        return Tree(files, self.complete)


class Standing(Flag):
    """What a path may be to git. Several together mean that the evidence does not say which."""

    TRACKED = auto()
    UNTRACKED = auto()
    IGNORED = auto()
    OTHER = UNTRACKED | IGNORED


@light_by_name
class Stash:
    call: str
    commit: str | None
    files: Mapping[str, Node]  # the working files as they were
    added: Mapping[str, Version]  # the new files that were staged
    paths: frozenset[str]  # of all its effects, those that are only possible too
    effects: range = range(0)  # their places among those of its call
    applied: bool = False


@light_by_name
class State:
    head: str | None = None  # the commit that the rest speaks of
    branch: str | None = None
    previous: str | None = None  # ORIG_HEAD
    staged: Mapping[str, Version | None] = field(default_factory=dict)  # the index, where it is not as in HEAD
    dirty: frozenset[str] = frozenset()  # shown to differ from the index
    clean: Mapping[str, str | None] = field(default_factory=dict)  # its text, if any, when it last matched the index
    others: Mapping[str, Standing] = field(default_factory=dict)  # shown not to be tracked; a folder ends in `/`
    # The world's epoch at which all dirty files, and all untracked ones, were last known.
    all_dirty_at: int = 0
    all_others_at: int = 0
    staged_unnamed: bool = False  # `git add` may have staged new files that the evidence cannot name
    stashes: tuple[Stash, ...] = ()  # newest first
    config: Mapping[str, str | None] = field(default_factory=dict)


def blob_id(text: str, *, like: str | None = None) -> str | None:
    """Git's id for a value, under the hash that made `like`. None where the value is not all known."""
    if not is_known(text):
        return None
    try:
        content = text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return None
    return object_id("sha256" if like and len(like) == 64 else "sha1", "blob", content)


def has_id(text: str, start: str) -> bool:
    hashes = [start] if len(start) >= 40 else [None, "0" * 64]
    return any((blob_id(text, like=each) or "").startswith(start) for each in hashes)
