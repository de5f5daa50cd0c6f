"""From a word on a command line to a place in the world, and to what the program said of it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from forensics.model import Cause, FileAction
from forensics.replay.complaints import Complaint, Reason
from forensics.replay.effects import Assurance, FileEffect, Unresolved
from forensics.replay.streams import Errors
from forensics.world import globs
from forensics.world.nodes import UNKNOWN, Node
from forensics.world.spellings import folded
from forensics.world.values import HOLE, describe, holes, is_known
from parsers import paths
from parsers.records import Dialect

if TYPE_CHECKING:
    from forensics.replay.process import Process

_LONGEST_PATH = 4096
_STEPS_FOR_A_NEW_NAME = 2
_HOLES_AND_STARS = re.compile(rf"(?:{HOLE.pattern}|[*?])+")
_GIT_BASH_TEMP = re.compile(r"/tmp(?:/|$)")


@dataclass(slots=True, kw_only=True)
class Operand:
    path: str
    node: Node
    causes: tuple[Cause, ...]
    refusal: Reason | None  # what the program said of it


class Operands:
    def __init__(self, process: "Process") -> None:
        self.process, self.world = process, process.world
        self._accounted: dict[tuple[str, bool], bool] = {}  # by complaint, and whether the path was absent
        self._new_name = ""  # the last that was paid for

    def path(self, word: str, *, follow: bool = True) -> str | None:
        """The real path that a word names; None where that is not known."""
        spelled = self._absolute(word)
        return None if spelled is None else self.world.resolve(spelled, follow=follow)

    def node(self, word: str, *, follow: bool = True) -> Node:
        path = self.path(word, follow=follow)
        return UNKNOWN if path is None else self.world.node(path)

    def operand(self, word: str, *, follow: bool = True, ignoring: Collection[Reason] = ()) -> Operand | None:
        spelled = self._absolute(word)
        if spelled is None:
            return None
        path = self.world.resolve(spelled, follow=follow)
        causes, plain = self.causes(word), path if path == spelled else paths.canonical(spelled)
        if path != plain and folded(path) != folded(plain) and not path.startswith("/private/"):
            causes += (Cause(code="link", text=f"`{word}` leads through a link to `{paths.native(path)}`."),)
        refusal = self.refusal(path if path == plain or path in self._complaints else plain, ignoring=ignoring)
        node = self.world.node(path)
        if not node.exists and path != self._new_name:  # the disk sets no bound to such names
            self._new_name = path
            self.process.run.step(_STEPS_FOR_A_NEW_NAME + path.count("/") // 16)
        return Operand(path=path, node=node, causes=causes, refusal=refusal)

    def causes(self, word: str) -> tuple[Cause, ...]:
        if not (self.process.run.causes or self.process.context.cwd_causes):
            return ()
        relative = not word.startswith(("/", "\\")) and not paths.is_windows(word)
        found = self.process.run.causes.get(word, ()) + (self.process.context.cwd_causes if relative else ())
        return tuple(dict.fromkeys(found))

    @cached_property
    def refusals(self) -> dict[str, Reason]:
        """By path, why some run of the program failed on it."""
        return {path: complaints[0].reason for path, complaints in self._complaints.items()}

    def refused_within(self, folder: str) -> list[str]:
        return [path for path in self._refused_by_folder.get(folder.lower(), ()) if paths.is_within(path, folder)]

    @cached_property
    def _refused_by_folder(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.refusals:
            for folder in paths.upwards(path):
                found.setdefault(folder.lower(), []).append(path)
        return found

    def refusal(self, path: str, *, ignoring: Collection[Reason] = ()) -> Reason | None:
        """Why this run of it did. `ignoring` is for complaints that its options rule out."""
        if not self.process.run.scene.complaints or path not in self._complaints:
            return None
        node = self.world.node(path)
        for complaint in sorted(self._complaints[path], key=self.process.run.has_heard):
            missing = complaint.reason is Reason.MISSING
            if complaint.reason in ignoring:
                continue
            if self._accounted.get((complaint.line, False)):
                return complaint.reason
            if (key := (complaint.line, missing and node.absent)) not in self._accounted:
                plausible = None if key[1] else not (missing and node.exists)
                witnessed = self.process.witnessed
                self._accounted[key] = self.process.run.accounts_for(
                    complaint, plausible=plausible, witnessed=witnessed
                )
            if self._accounted[key]:
                return complaint.reason
        return None

    def next_operand(self) -> None:
        """The same path, given twice, is tried twice, and may be complained of only once."""
        self._accounted.clear()

    @cached_property
    def _complaints(self) -> dict[str, list[Complaint]]:
        found: dict[str, list[Complaint]] = {}
        for complaint in dict.fromkeys(self.process.complaints):
            for word in complaint.operands if complaint.reason is not Reason.COLLISION else ():
                if (spelled := self._absolute(word)) is not None:
                    places = {self.world.resolve(spelled.rstrip("/") or "/", follow=False)}
                    if spelled.endswith("/") or complaint.reason is Reason.DENIED:
                        places.add(self.world.resolve(spelled))
                    for place in places:
                        found.setdefault(place, []).append(complaint)
        return found

    def may_change(self, path: str) -> Assurance:
        """A sandbox forbids writing outside its folders, and a hidden error would not tell."""
        call = self.process.run.call
        if not call.confined or (self.process.context.errors is Errors.SHOWN and call.output is not None):
            return Assurance.FOLLOWS
        allowed = any(paths.is_within(path, paths.canonical(folder)) for folder in call.posture.writable)
        return Assurance.FOLLOWS if allowed else Assurance.POSSIBLE

    def unnamed(
        self,
        action: FileAction,
        folder: str,
        pattern: str,
        assurance: Assurance = Assurance.FOLLOWS,
        causes: tuple[Cause, ...] = (),
        *,
        matched: bool = False,
    ) -> None:
        """An effect on whatever else in a canonical folder matches a pattern."""
        destroys = action in (FileAction.REMOVED, FileAction.MODIFIED)
        assurance = min(assurance, self.may_change(folder)) if destroys else assurance
        self.process.emit(
            FileEffect(
                action=action,
                path=folder,
                pattern=pattern,
                assurance=assurance,
                destroys=destroys,
                causes=causes,
                matched=matched,
            )
        )

    def unknown_operand(
        self, action: FileAction, word: str, assurance: Assurance = Assurance.FOLLOWS, *, matched: bool = False
    ) -> None:
        """An effect on a word with a hole: on the rest of a glob, or somewhere that cannot be told."""
        first = next(iter(holes(word)), None)
        if first and first.folder and first.pattern:
            rest = HOLE.sub("", word, count=1)
            whole_word = not rest.strip("/\\")
            sure = assurance if whole_word else Assurance.POSSIBLE
            pattern = first.pattern + ("" if whole_word else self._suffix(word))
            self.unnamed(action, first.folder, pattern, sure, self.causes(word), matched=matched)
            if whole_word and action in (FileAction.REMOVED, FileAction.MOVED):
                self.process.run.memory["emptied", first.folder, first.pattern] = True
            return
        word_causes = self.causes(word)
        word = word.replace("\\", "/") if self.world.windows else word
        start = HOLE.split(word)[0]
        folder = self.path(start.rpartition("/")[0] + "/") if "/" in start else None
        # After a `cd` to an unknown place, the folder in which the call began is still the likeliest.
        scope = folder or (self.process.cwd if is_known(self.process.cwd) else self.process.run.memory["cwd"])
        verb = "read" if action is FileAction.READ else "changed"
        what = f"a path {verb} by {self.process.name or 'a redirect'}: {describe(word)}"
        scopes = (scope,) * (action is not FileAction.READ and is_known(scope))
        removes = action is FileAction.REMOVED and assurance is not Assurance.PREVENTED
        self.process.run.emit(Unresolved(what=what, scope=scopes, removes=removes))
        if folder and action is not FileAction.CREATED and paths.parent(folder) != folder:
            # Beside a hole, the shell could not expand a wildcard, so it is still one.
            literals = _HOLES_AND_STARS.split(word[start.rfind("/") + 1 :])
            pattern = "*".join(map(globs.escape, literals)).rstrip("/")
            self.unnamed(action, folder, pattern, Assurance.POSSIBLE, word_causes)

    def _suffix(self, word: str) -> str:
        """What `"$dir/out.log"` or `"$file.bak"` adds to the paths that its first hole stands for, as a pattern."""
        word = word.replace("\\", "/") if self.world.windows else word
        before, *literals = _HOLES_AND_STARS.split(word)
        suffix = "*".join(map(globs.escape, literals)).rstrip("/")
        return "" if before or {"", ".", ".."} & set(suffix.split("/")[1:]) else suffix

    def _absolute(self, word: str) -> str | None:
        if not is_known(word) or len(word) > _LONGEST_PATH:
            return None
        if is_known(cwd := self.process.cwd):
            if _GIT_BASH_TEMP.match(word) and paths.is_windows(cwd) and self.process.run.call.dialect is Dialect.BASH:
                word = (self.process.getenv("TEMP") or "") + word.removeprefix("/tmp")
            spelled = paths.absolute(word, cwd)
            return None if not is_known(word) else paths.from_wsl(spelled) if self.world.windows else spelled
        return paths.absolute(word) if word.startswith("/") or paths.is_windows(word) else None
