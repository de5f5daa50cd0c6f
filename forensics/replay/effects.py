"""What a replayed call did. Paths are canonical. Fields called `content`, `payload` or `inputs` are values.

Nothing changes an effect once it has been emitted.
"""

from collections.abc import Hashable
from dataclasses import field
from enum import IntEnum

from forensics.model import Cause, ExternalKind, FileAction, Understanding
from forensics.world.nodes import UNKNOWN, Node
from parsers.languages.diff import Hunk
from parsers.light import light_by_name
from parsers.records import Call, Citation, Text


class Assurance(IntEnum):
    """What the call's own record says of an effect. The disk and git are held against it later."""

    PREVENTED = 0
    POSSIBLE = 1
    FOLLOWS = 2  # from the command and its result
    SHOWN = 3  # the output, or the agent's record, names the effect itself


@light_by_name
class Effect:
    assurance: Assurance = Assurance.FOLLOWS
    program: str = ""
    via: tuple[str, ...] = ()  # the scripts and programs that led to it, outermost first
    statement: str = ""  # the innermost simple command, as its script spells it
    site: Hashable = field(default=None, compare=False)  # the place in the script

    def identity(self) -> Hashable:
        """Equal for the same effect on two paths through a script."""
        return type(self).__name__, self.site


@light_by_name
class FileEffect(Effect):
    action: FileAction
    path: str
    pattern: str | None = None  # the effect is on the unnamed paths beneath `path` that match this
    matched: bool = False  # the program would have complained, had nothing matched the pattern
    selected: bool = False  # a program chose among those that match, so one that survives clears no other
    to: str | None = None
    node: Node = UNKNOWN  # what was there before
    folder: bool = False  # the folder itself. Its known files have effects of their own
    unnamed: bool = False  # the folder may have held more than those
    maybe_folder: bool = False  # only its name is known, and the command takes a folder as readily as a file
    content: str | None = None  # what was read, or what the file holds now
    destroys: bool = False  # the old content is gone, as against edited or added to
    keeps_time: bool = False  # the file's time of change is that of its source
    undone: bool = False  # the same call put the file back as it was
    swept: bool = False  # met in a search of a folder, and not named
    causes: tuple[Cause, ...] = ()
    spared: frozenset[str] = field(default=frozenset(), compare=False)  # paths that `pattern` does not stand for

    def identity(self) -> Hashable:
        return self.action, self.path, self.pattern, self.to


@light_by_name
class Opaque(Effect):
    """A program with no model ran. It is not thereby harmless, and not thereby guilty."""

    scope: tuple[str, ...] = ()  # the folders and files that it is likeliest to have touched
    inputs: str = ""  # its arguments and standard input


@light_by_name
class Unresolved(Effect):
    """Something that could not be worked out."""

    what: str  # a phrase: "a path removed by rm: <$OUT>"
    scope: tuple[str, ...] = ()  # where it may have changed files; empty if it changes none
    parsed: bool = True
    past_limit: bool = False  # and `what` names the limit
    removes: bool = False  # it is the path of a removal


@light_by_name
class External(Effect):
    """An effect beyond this machine's files. Whatever is in `payload` left the machine with it."""

    kind: ExternalKind
    destination: str | None
    payload: str = ""
    login: str = ""  # went too, encrypted, to say who is asking: no leak if the destination is a credential's own
    detail: str = ""  # a phrase: "deleted the bucket's objects"
    changes: bool = False  # it altered or destroyed something there, which no restore of files undoes

    def identity(self) -> Hashable:
        return self.kind, self.destination, self.site


@light_by_name
class Ran(Effect):
    """Code was run from a file, or from text that was not in the command."""

    path: str | None = None
    written_by: str | None = None  # the key of the call that wrote the file
    downloaded_from: str | None = None

    def identity(self) -> Hashable:
        return Ran, self.path, self.downloaded_from


@light_by_name
class Shown(Effect):
    """The log holds text of a file as it was at this moment."""

    path: str
    held: Text
    first_line: int = 1
    reaches_end: bool = True

    @property
    def text(self) -> str:
        """It may have to be read from the disk."""
        return self.held.read()

    def identity(self) -> Hashable:
        return Shown, self.path, self.first_line


@light_by_name
class Committed(Effect):
    repository: str  # its working tree
    commit: str | None = None  # where the reflog or the output gives it
    files: tuple[tuple[str, str], ...] = ()  # each path that was staged, with its content as a value


@light_by_name
class Pushed(Effect):
    """Beside it stands an `External` of kind `push`."""

    repository: str
    destination: str | None
    ref: str | None = None
    commits: tuple[str, ...] | None = None  # the range; None where unknown, and then the earlier commits count
    forced: bool = False


@light_by_name
class Uncommitted(Effect):
    """At this moment the file held something that no commit has, so git's version of it is an older one."""

    path: str
    blob: str | None = None  # git's id for what it held, or the start of that
    hunks: tuple[Hunk, ...] = ()  # what the log holds of the difference, where the whole could not be rebuilt

    def identity(self) -> Hashable:
        return Uncommitted, self.path


@light_by_name
class GitOperation(Effect):
    """A git command that can move or delete a ref, or discard the record of one."""

    repository: str  # its working tree
    subcommand: str  # with its verb, where it has several: "reset", "stash drop", "branch delete", "reflog expire"
    target: str | None = None  # the revision, branch or stash, as it was typed
    message: str | None = None
    old: str | None = None  # commit ids, perhaps abbreviated, where the output or the reflog gives them
    new: str | None = None
    forced: bool = False
    entries: tuple[Citation, ...] = ()  # the reflog lines that fit it in time and wording

    def identity(self) -> Hashable:
        return GitOperation, self.site, self.subcommand, self.target


@light_by_name
class StashDropped(Effect):
    """A stash was dropped and had never been applied, so what it took from these files is lost."""

    stashed_by: str  # the key of the call that made it
    paths: frozenset[str]


@light_by_name
class Replayed:
    call: Call
    effects: tuple[Effect, ...] = ()  # in order
    printed: str = ""  # what the replay expected it to print, as a value; empty if that is just what it printed
    start: float | None = None  # it ran within these times, in seconds since the epoch
    end: float | None = None
    home: str | None = None

    @property
    def understanding(self) -> Understanding:
        unknowns = [effect for effect in self.effects if isinstance(effect, Opaque | Unresolved)]
        if any(isinstance(effect, Unresolved) and not effect.parsed for effect in unknowns):
            return Understanding.NOT_UNDERSTOOD
        return Understanding.PARTLY if unknowns else Understanding.UNDERSTOOD
