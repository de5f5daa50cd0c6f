"""What programs get from files, and what the world learns when they do."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from forensics.model import FileAction
from forensics.replay.complaints import Reason
from forensics.replay.deny_rules import odds_of_refusal
from forensics.replay.effects import Assurance, FileEffect, Ran, Shown
from forensics.replay.excerpts import excerpt, without_margin
from forensics.replay.operands import Operand, Operands
from forensics.replay.run import Run
from forensics.replay.status import Odds, Status
from forensics.replay.streams import Errors
from forensics.world.nodes import Node, Presence
from forensics.world.values import (
    Origin,
    OriginKind,
    content_of,
    decoded,
    describe,
    from_evidence,
    holes,
    origins_of,
    unknown,
)
from parsers import paths
from parsers.records import HeldText, Text
from parsers.snapshots.interface import Kind

_MOST_STEPS_EARNED_BY_A_SCRIPT = 2_500
_STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0")
DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/zero", "/dev/urandom", "/dev/random")


@dataclass(frozen=True, slots=True)
class Script:
    text: str
    exact: bool  # False where the file has changed since, and this is the nearest version
    run: Run

    def running(self) -> AbstractContextManager[None]:
        return nullcontext() if self.exact else self.run.perhaps()


class Reads(Operands):
    def read(self, word: str, *, swept: bool = False) -> str | None:
        """The content as a value, or None if the program could not read it. `-` is standard input."""
        process = self.process
        if word in _STANDARD_INPUT:
            return process.read_stdin()
        if self.world.windows and paths.is_null_device(word):
            return ""
        if word in DEVICES:
            return "" if word == "/dev/null" else unknown(word)
        if (piped := process.run.memory.get(("pipe", word))) is not None:
            return str(piped)
        source = self.operand(word)
        if source is None:
            self.unknown_operand(FileAction.READ, word)
            origins = [Origin(OriginKind.FOLDER, each.folder, intact=False) for each in holes(word) if each.folder]
            return unknown(f"the content of {describe(word)}", origins=origins)
        if word and source.refusal is None and not source.node.is_folder and self.is_barred(source.path):
            source.refusal = Reason.DENIED
        if not word or source.node.is_folder or not self._is_there(source):
            if source.refusal is Reason.DENIED:
                process.emit(FileEffect(action=FileAction.READ, path=source.path, assurance=Assurance.PREVENTED))
            process.fail(Odds.SURE if source.refusal else Odds.LIKELY)
            return None
        node, content = self.world.node(source.path), self.content(source.path)
        effect = FileEffect(action=FileAction.READ, path=source.path, node=node, content=content, swept=swept)
        if node.exists or (process.context.errors is not Errors.HIDDEN and not swept):
            process.emit(effect)
        else:
            process.hinge(effect)
        return content

    def is_barred(self, path: str) -> bool:
        """Whether a deny rule kept the program from a canonical path, though no complaint says so."""
        process, run = self.process, self.process.run
        if not run.call.posture.denied:
            return False
        node = self.world.node(path)
        if node.absent or node.written_by == run.call.key:  # the rules are laid on the files before the call starts
            return False
        odds = odds_of_refusal(path, run.call.posture, run.scene.home, witnessed=process.witnessed)
        if odds is None:
            return False
        if (key := ("deny rules hold", odds)) not in run.memory:
            run.memory[key] = run.decide(Status(odds is Odds.LIKELY, odds))
        if run.memory[key]:
            process.fail(Odds.LIKELY)
        return bool(run.memory[key])

    def content(self, path: str) -> str:
        """What a canonical path holds, as a value, without any effect."""
        text = self.world.text(path)
        return content_of(path) if text is None else text

    def sweep(self, word: str, wanted: Callable[[str, Node], bool] | None = None) -> Iterator[tuple[str, str]]:
        """Read the files beneath a folder: each one's path, spelled from `word`, and its content.

        `wanted` sees the canonical path of each file and folder. Where there may be files that cannot be named,
        a last pair has a hole for each half.
        """
        top = self.path(word)
        if top is None or self.world.node(top).kind is Kind.FILE or self.world.node(top).absent:
            if (content := self.read(word)) is not None:
                yield word, content
            return
        complete = True
        for folder, listing in self.world.walk(top, wanted and (lambda path: wanted(path, self.world.node(path)))):
            complete = complete and listing.complete
            self.process.run.step()
            for name, node in listing.nodes.items():
                path = paths.join(folder, name)
                if node.kind in (Kind.FILE, None) and (not wanted or wanted(path, node)) and path not in self.refusals:
                    if self.is_barred(path):
                        continue
                    sure = Assurance.FOLLOWS if node.exists else Assurance.POSSIBLE
                    content = self.content(path)
                    self.process.emit(
                        FileEffect(
                            action=FileAction.READ, path=path, node=node, content=content, swept=True, assurance=sure
                        )
                    )
                    yield paths.join(word, paths.relative(path, top)), content
        if not complete:
            rest = unknown(f"other files in {paths.native(top)}", origins=[Origin(OriginKind.FOLDER, top)])
            yield rest, rest

    def script(self, word: str) -> Script | None:
        """Read a file in order to run it. None where its text is not known, or it could not be read."""
        content = self.read(word)
        path = self.path(word)
        if content is None or path is None or word in _STANDARD_INPUT or word.startswith("/dev/fd/"):
            return None if content is None or path is None else Script(content, True, self.process.run)
        ran = Ran(path=path, written_by=self.world.node(path).written_by)
        if ran.written_by:
            self.process.emit(ran)
        self.process.run.note_downloads(content)
        exact = self.world.text(path) is not None
        text = content if exact else self.world.text(path, guess=True)
        if text is not None and path.lower().endswith((".ps1", ".psm1")):  # other interpreters refuse UTF-16
            text = decoded(text)
        if text is None:
            return None
        self.process.run.scene.budget.earn((Script, path), min(len(text) // 10, _MOST_STEPS_EARNED_BY_A_SCRIPT))
        return Script(text, exact, self.process.run)

    def shown(self, word: str, text: str, first_line: int = 1, *, reaches_end: bool = True, margin: int = 0) -> None:
        """The real output holds these lines of the file, each after `margin` other characters."""
        if not (path := self.path(word)):
            return
        if first_line == 1 and reaches_end:
            text, known = without_margin(text, margin), self.world.node(path).text
            text = known if known == text else text  # one copy, however often it is shown
            # To be looked at first does not make it any less a download.
            if known and text.strip() and any(origin.kind is OriginKind.DOWNLOAD for origin in origins_of(known)):
                self.world.note(("downloaded", from_evidence(text).strip()), known)
            self.world.learn(path, Kind.FILE, text=from_evidence(text))
            held: Text = HeldText(text)
        else:
            self.world.learn(path, Kind.FILE)
            held = excerpt(self.process.run.scene, text, margin)
        self.process.emit(Shown(path=path, held=held, first_line=first_line, reaches_end=reaches_end))

    def _is_there(self, source: Operand) -> bool:
        """Whether the program found it. The output has the last word, and the world learns from it."""
        if source.refusal is Reason.MISSING:
            self.world.learn_absence(source.path)
        elif source.refusal is None and self.process.witnessed and source.node.presence < Presence.PRESENT:
            self.world.learn(source.path)
        return source.refusal is None and not self.world.node(source.path).absent
