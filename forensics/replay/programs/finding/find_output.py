"""What the paths that `find` really printed say of the disk, and of the tests that could not be answered."""

from functools import partial

from forensics.replay.path_lists import CUT, real_lines, shows_everything
from forensics.replay.process import Process
from forensics.replay.programs.finding.find_expression import PRINTERS, RUNNERS, Command, Term
from forensics.replay.programs.finding.find_predicates import BY_NAME, Course, Stranger, Tests, courses, reaches
from forensics.replay.programs.finding.walking import Entry, Tree
from forensics.world.nodes import Listed, Source
from forensics.world.values import is_known
from parsers import paths
from parsers.snapshots.interface import Kind

_PLAIN_FORMATS = ("%p\\n",)
_SILENT_PROGRAMS = ("rm", "mv", "cp", "chmod", "rmdir", "touch", "truncate", "shred")


class PrintedPaths:
    def __init__(self, process: Process, command: Command, tests: Tests, depths: range) -> None:
        self.process, self.world, self.command, self.tests = process, process.world, command, tests
        self._depths = depths
        printers = command.named(*PRINTERS)
        plain = len(printers) == 1 and (printers[0].name in ("print", "print0") or printers[0].values == _PLAIN_FORMATS)
        self.printer = printers[0] if plain and process.seen else None
        self.separator = "\0" if self.printer and self.printer.name == "print0" else "\n"
        self.whole = bool(self.printer) and shows_everything(process) and all(map(is_known, command.starts))
        self.words: set[str] = set()
        self._by_name = command.named(*BY_NAME)
        self._printing: dict[tuple[bool | None, ...], set[bool]] = {}

    def learn(self) -> None:
        if not self.printer or not (seen := self.process.seen):
            return
        # What a program that it runs prints may look like its own lines.
        alone = seen.alone and all(term.values[0] in _SILENT_PROGRAMS for term in self.command.named(*RUNNERS))
        starts = [word for word in self.command.starts if is_known(word)]
        for line in real_lines(self.process, self.separator):
            start = next((word for word in starts if line == word or line.startswith(paths.join(word, ""))), None)
            if start is None or CUT.search(line) or not (path := self.process.files.path(line, follow=False)):
                continue
            depth = len([name for name in line[len(start) :].split("/") if name])
            entry = Entry(line, path, self.world.node(path), depth)
            kinds = [kind for kind in (Kind.FILE, Kind.FOLDER, Kind.LINK) if self._may_print(entry, kind)]
            foreign = not alone and (entry.node.absent or (not entry.node.exists and ":" in line))
            if kinds and depth in self._depths and not foreign:
                self.words.add(line)
                self.world.learn(path, kinds[0] if len(kinds) == 1 else None)

    def learn_the_rest(self, tree: Tree) -> None:
        """What it would have printed, and did not, is not there."""
        process, printer = self.process, self.printer
        if not printer or not self.whole or self.command.named("quit", *RUNNERS) or process.files.refusals:
            return
        for entry in tree.entries[1:]:
            if entry.depth in self._depths and entry.word not in self.words and entry.word.isascii():
                # A hidden error may be that of a folder which it could not enter.
                believed = process.witnessed or entry.node.source is not Source.AFTER
                if believed and False not in self._prints(entry):
                    self.world.learn_absence(entry.path)
        names = [None, *self.command.named("name", "iname")]
        for folder in tree.unlisted if process.witnessed else ():
            strangers = (Stranger(folder, Kind.FILE, name, direct=True) for name in names)
            found = (course for each in strangers for course in courses(self.command.expression, each.answer))
            reached = folder.depth + 1 in self._depths and all(reaches(course, printer) for course in found)
            if reached and self.world.node(folder.path).is_folder and self._names_folders(folder):
                nodes = self.world.children(folder.path).nodes
                kept = {name: node.kind for name, node in nodes.items() if node.exists or node.is_folder}
                self.world.learn_listing(folder.path, kept, Listed.ALL)

    def _names_folders(self, folder: Entry) -> bool:
        """A subfolder with anything in it would show, by its own line or by those of its files."""
        found = courses(self.command.expression, Stranger(folder, Kind.FOLDER, direct=True).answer)
        by_itself = all(self.printer and reaches(course, self.printer) for course in found)
        return by_itself or (self._depths.stop > 1 << 20 and not self.command.named("prune", "path", "wholename"))

    def courses(self, entry: Entry) -> list[Course]:
        """The ways through the expression that agree with the output."""
        found = courses(self.command.expression, partial(self.tests.answer, entry))
        shown, printer = entry.word in self.words, self.printer
        if printer is None or not (shown or self.whole):
            return found
        if agreeing := [course for course in found if reaches(course, printer) == shown]:
            return agreeing
        found = courses(self.command.expression, partial(self.tests.by_name, entry))
        return [course for course in found if reaches(course, printer) == shown] or found

    def vouches_for(self, action: Term) -> bool:
        """Whatever reaches the action is printed."""
        found = courses(self.command.expression, lambda _: None)
        return all(self.printer and reaches(course, self.printer) for course in found if reaches(course, action))

    def _may_print(self, entry: Entry, kind: Kind) -> bool:
        return True in self._prints(Entry(entry.word, entry.path, entry.node.but(kind=kind), entry.depth))

    def _prints(self, entry: Entry) -> set[bool]:
        """Whether it is printed, on each way that its name and kind leave open. Many paths give the same answers."""
        answers = tuple([self.tests.answer(entry, term) for term in self._by_name])
        if answers not in self._printing:
            found = courses(self.command.expression, partial(self.tests.by_name, entry))
            self._printing[answers] = {bool(self.printer and reaches(course, self.printer)) for course in found}
        return self._printing[answers]
