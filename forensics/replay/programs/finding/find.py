"""`find`: learns from the paths that it really printed, and then acts on each path of the tree."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from forensics.model import Cause, FileAction
from forensics.replay.effects import Assurance
from forensics.replay.path_lists import DOUBT, doubtful_path, is_only_shown, other_paths, real_lines, stands_for_paths
from forensics.replay.process import Process
from forensics.replay.programs.arguments import amount
from forensics.replay.programs.finding import find_expression
from forensics.replay.programs.finding.find_expression import ACTIONS, PRINTERS, RUNNERS, WRITERS, Command, Term
from forensics.replay.programs.finding.find_output import PrintedPaths
from forensics.replay.programs.finding.find_predicates import Course, Stranger, Tests, courses, reaches
from forensics.replay.programs.finding.walking import (
    MOST_NAMES_TO_ACT_ON,
    MOST_NAMES_TO_LOOK_AT,
    MOST_NAMES_TO_SHOW,
    Entry,
    Tree,
    is_placed,
    starting_point,
    walk,
)
from forensics.replay.status import FAILURE, UNDECIDED, Odds, Status
from forensics.replay.streams import Stream
from forensics.replay.uncertainty import perhaps_if
from forensics.world import globs
from forensics.world.values import describe, is_known, unknown
from parsers import paths
from parsers.records import Dialect
from parsers.snapshots.interface import Kind

_DIRECTIVE = re.compile(r"%[-#0 +\d.]{0,9}(?:[ABCT].|.)|\\.", re.S)
_CONSTANTS = {r"\n": "\n", r"\0": "\0", r"\t": "\t", "\\\\": "\\", "%%": "%"}
_REFUSALS = ("paths must precede", "missing argument", "unknown predicate", "unknown primary", "-prune does nothing")


def _is_that_of_windows(process: Process) -> bool:
    """It searches for text. Git Bash has GNU's, which PowerShell and cmd may also meet first."""
    refused = "FIND: " in process.output or "File not found - " in process.output
    has_tests = any(word.startswith("-") for word in process.args)
    return refused or not (has_tests or process.run.call.dialect is Dialect.BASH)


def _as_findstr(args: list[str]) -> list[str]:
    switches = [word for word in args if re.fullmatch(r"/[a-zA-Z]+", word)]
    text, *files = [word for word in args if word not in switches] or [""]
    return [*("/m" if word.lower() == "/c" else word for word in switches), f"/c:{text}", *files]


def find(process: Process) -> Status | None:
    if paths.is_windows(process.cwd) and _is_that_of_windows(process):
        return process.launch(["findstr", *_as_findstr(process.args)])
    if {"--help", "--version", "-help", "-version"} & set(process.args[:1]):
        return process.prints_only()
    try:
        command = find_expression.parse(process.args)
    except find_expression.MalformedError:
        return _not_followed(process)
    said = [each.line for each in process.complaints if any(refusal in each.line for refusal in _REFUSALS)]
    if any(word in line for line in said for word in process.args if word.startswith("-")):
        return FAILURE
    if command.named("files0-from"):
        return _not_followed(process)
    prunes_in_vain = command.named("delete") and command.named("prune") and not command.named("depth")
    if prunes_in_vain and not process.world.macos and (not process.witnessed or said):
        return FAILURE  # GNU refuses, since -delete turns -prune off
    return Search(process, command).run()


def _not_followed(process: Process) -> Status:
    if process.complaints and all(map(is_known, process.args)):
        return FAILURE
    if any(word[1:] in ("delete", *RUNNERS, *WRITERS) or not is_known(word) for word in process.args):
        starts = filter(None, map(process.files.path, find_expression.split_starts(process.args)[1]))
        process.run.unresolved(f"what `find {describe(' '.join(process.args))[:200]}` matched", *starts)
    return process.prints_only()


class Search:
    def __init__(self, process: Process, command: Command) -> None:
        self.process, self.world, self.command = process, process.world, command
        self.tests = Tests(process, command)
        self.actions = command.named(*ACTIONS)
        self.follow = "L" in command.flags or bool(command.named("follow"))
        self.depth_first = "d" in command.flags or bool(command.named("depth", "d", "delete"))
        self.least, self.most = self._depth("mindepth", 0), self._depth("maxdepth", 1 << 30)
        self.printed = PrintedPaths(process, command, self.tests, range(self.least, self.most + 1))
        self.only_looks = all(term.name in (*PRINTERS, "prune", "quit") for term in self.actions)
        self.only_shown = self.only_looks and is_only_shown(process) and bool(command.named(*PRINTERS))
        self.is_in_log = bool(self.only_looks and self.printed.whole and process.seen and process.seen.alone)
        self.causes = tuple(_causes(command))
        self._doubted: set[str] = set()  # folders that may have been pruned
        self._batches: dict[tuple[Term, bool, str | None], list[str]] = {}
        self._files: dict[Term, list[str]] = {term: [] for term in command.named(*WRITERS)}
        self._lines: list[str] = []

    def run(self) -> Status | None:
        process, follow = self.process, self.follow or "H" in self.command.flags
        self.printed.learn()
        known = True
        for word in self.command.starts:
            if not is_placed(process, word):
                self._act_beneath_unknown(word)
            elif top := starting_point(process, word, follow=follow):
                known = known and top.node.exists
                if not self._search(top):
                    break
        for (term, sure, cwd), words in self._batches.items():
            if not self._launch(term, [*term.values[:-1], *words], cwd, sure=sure).ok:
                process.fail(Odds.LIKELY)
        for term, lines in self._files.items():
            process.files.write(term.values[0], "".join(lines))
        if self.is_in_log:
            self._lines = [line + self.printed.separator for line in real_lines(process, self.printed.separator)]
        self._flush()
        return None if known or not process.status().ok else UNDECIDED

    def _depth(self, name: str, default: int) -> int:
        values = [term.values[0] for term in self.command.named(name)]
        return amount(values[-1], default) if values else default

    def _search(self, top: Entry) -> bool:
        """False once it has quit."""
        tree = self._walk(top)
        if tree is None:
            self._print(self.command.named(*PRINTERS)[0], other_paths(top.path, "**/*", sure=False))
            return True
        self.printed.learn_the_rest(tree)
        if self.only_shown and self.is_in_log and not self.command.named("quit"):
            return True
        entries = [entry for entry in tree.entries if entry.depth >= self.least]
        if self.depth_first:
            entries.sort(key=lambda entry: [*entry.word.rstrip("/").split("/"), "\U0010ffff"])
        if not self.printed.whole or not all(map(self.printed.vouches_for, self.actions)):
            strangers = list(self._strangers(tree))
        else:
            strangers = []
        quits = self.command.named("quit")
        # Which path comes first is up to the file system.
        unordered = bool(quits) and not self.printed.whole and not self.only_looks
        for entry in entries:
            if not self.world.node(entry.path).absent:
                doubted = unordered or any(entry.word.startswith(folder) for folder in self._doubted)
                reached = self._act(entry, top, self.printed.courses(entry), doubted=doubted)
                if not unordered and any(term in reached for term in quits):
                    return False
        for action, folder, pattern, sure in strangers:
            if not (self.printed.whole and self.printed.vouches_for(action)):
                self._act_on_strangers(action, folder.path, pattern, sure=sure and not quits)
        return True

    def _walk(self, top: Entry) -> Tree | None:
        """None where the tree is large, and there is nothing to act on and nothing to learn from."""
        if not self.only_shown or self.printed.whole:
            limit = MOST_NAMES_TO_LOOK_AT if self.only_shown else MOST_NAMES_TO_ACT_ON
            return walk(self.process, top, self._enters, follow=self.follow, limit=limit)
        if not self.world.noted(note := ("large", top.path, self.most, bool(self.command.named("prune")))):
            tree = walk(self.process, top, self._enters, follow=self.follow, limit=MOST_NAMES_TO_SHOW)
            if len(tree.entries) <= MOST_NAMES_TO_SHOW:
                return tree
            self.world.note(note, True)
        return None

    def _enters(self, folder: Entry) -> bool:
        prunes = self.command.named("prune")
        if prunes and not self.depth_first and folder.depth >= self.least:
            found = courses(self.command.expression, partial(self.tests.answer, folder))
            pruned = [any(reaches(course, term) for term in prunes) for course in found]
            if all(pruned):
                return False
            if any(pruned):
                self._doubted.add(paths.join(folder.word, ""))
        return folder.depth < self.most

    def _act(self, entry: Entry, top: Entry, found: list[Course], *, doubted: bool) -> list[Term]:
        """Returns the actions that were surely reached."""
        reached = []
        shown = entry.word in self.printed.words
        for action in self.actions:
            count = sum(reaches(course, action) for course in found)
            if not count:
                continue
            sure = count == len(found) and (shown or not doubted)
            reached += [action] * sure
            if causes := self.causes + self.process.run.causes.get(top.word, ()):
                self.process.run.explain(entry.word, *causes)
            if action.name == "delete":
                self._delete(entry, sure=sure, shown=shown)
            elif action.name in RUNNERS:
                ok = self._execute(action, entry, sure=sure)
                found = [course for course in found if ok is None or (action, not ok) not in course]
            elif action.name not in ("prune", "quit"):
                self._print(action, entry.word if sure else doubtful_path(entry.word, entry.path), entry, top)
        return reached

    def _delete(self, entry: Entry, *, sure: bool, shown: bool) -> None:
        files = self.process.files
        if entry.node.is_folder:
            listing = self.world.children(entry.path)
            if (
                sure
                and not listing.nodes
                and listing.complete
                and entry.word != "."
                and entry.path not in files.refusals
            ):
                self.world.remove(entry.path)
            elif entry.path in files.refusals:
                self.process.fail()
            return
        proven = sure and shown and self.process.witnessed
        assurance = Assurance.SHOWN if proven else Assurance.FOLLOWS if sure else Assurance.POSSIBLE
        files.remove(entry.word, force=True, assurance=assurance)

    def _execute(self, action: Term, entry: Entry, *, sure: bool) -> bool | None:
        word, cwd = entry.word, None
        if action.name.startswith("ok"):
            stdin = self.process.context.stdin
            if not (stdin.text if stdin else self.process.run.call.interactive):
                return False  # with nobody to answer, it runs nothing
            sure = False
        if action.name.endswith("dir"):
            word, cwd = f"./{entry.name}", paths.parent(entry.path) if entry.name != "." else entry.path
        if action.batched:
            self._batches.setdefault((action, sure, cwd), []).append(word)
            return True
        status = self._launch(action, [each.replace("{}", word) for each in action.values], cwd, sure=sure)
        return None if status.odds is Odds.UNKNOWN else status.ok

    def _launch(self, action: Term, argv: Sequence[str], cwd: str | None, *, sure: bool) -> Status:
        self._flush()
        with perhaps_if(self.process.run, not sure):
            return self.process.launch(argv, cwd=cwd, stdin=Stream() if action.name.startswith("ok") else None)

    def _flush(self) -> None:
        if self._lines:
            self.process.print("".join(self._lines))
            self._lines.clear()

    def _print(self, action: Term, word: str, entry: Entry | None = None, top: Entry | None = None) -> None:
        if action.name.endswith("printf"):
            fields = {"%p": word}
            if entry and top and is_known(word):
                relative = word[len(top.word) :].lstrip("/")
                fields |= {"%f": entry.name, "%P": relative, "%H": top.word, "%h": word.rpartition("/")[0] or "."}
                fields |= {"%d": str(entry.depth)} | ({} if entry.node.size is None else {"%s": str(entry.node.size)})
            fields |= _CONSTANTS
            line = _DIRECTIVE.sub(lambda it: fields.get(it[0], unknown(f"find's {it[0]}")), action.values[-1])
        elif action.name.endswith("ls"):
            line = f"{unknown('the details of a file')} {word}\n"
        else:
            line = word + ("\0" if action.name.endswith("0") else "\n")
        self._files.get(action, self._lines).append(line)

    def _strangers(self, tree: Tree) -> Iterator[tuple[Term, Entry, str, bool]]:
        """Each action that unnamed paths may reach, with their folder and pattern, and whether they surely do."""
        for folder in tree.topmost_unlisted():
            for action in self.actions:
                for pattern, sure in self._patterns(folder, action):
                    yield action, folder, pattern, sure

    def _patterns(self, folder: Entry, action: Term) -> Iterator[tuple[str, bool]]:
        if action.name in ("prune", "quit"):
            return
        levels = self.most - folder.depth
        # The pattern must say all that the expression does, or else the effect is only possible.
        exact = (
            not self.command.named("not", "iname") and self.least <= folder.depth + 1 and not self._may_prune(folder)
        )
        exact = exact and (levels == 1 or levels > 1 << 20)
        kinds = (Kind.FILE,) if action.name == "delete" else (Kind.FILE, Kind.FOLDER)
        for name in [None, *self.command.named("name", "iname")]:
            for kind in kinds:
                found = courses(self.command.expression, Stranger(folder, kind, name).answer)
                if count := sum(reaches(course, action) for course in found):
                    glob = name.values[0] if name and is_known(name.values[0]) else "*"
                    glob = globs.in_any_case(glob) if name and name.name == "iname" else glob
                    sure = exact and count == len(found) and (kind is Kind.FILE or name is not None)
                    yield "**/" * (levels > 1) + glob, sure
                    if glob == "*":
                        return
                    break

    def _may_prune(self, folder: Entry) -> bool:
        """Whether `-prune` may have kept it out of the folder, or out of one beneath it."""
        if not (prunes := self.command.named("prune")):
            return False
        names = [None, *self.command.named("name", "iname")]
        strangers = (Stranger(folder, Kind.FOLDER, name) for name in names)
        found = [course for each in strangers for course in courses(self.command.expression, each.answer)]
        doubted = paths.join(folder.word, "").startswith(tuple(self._doubted))
        return doubted or any(reaches(course, term) for course in found for term in prunes)

    def _act_on_strangers(self, action: Term, folder: str, pattern: str, *, sure: bool) -> None:
        word = other_paths(folder, pattern, sure=sure)
        if action.name == "delete":
            assurance = Assurance.FOLLOWS if sure else Assurance.POSSIBLE
            causes = self.causes + tuple(it for start in self.command.starts for it in self.process.files.causes(start))
            self.process.files.unnamed(FileAction.REMOVED, folder, pattern, assurance, causes)
        else:
            self._act_on_hole(action, word)

    def _act_on_hole(self, action: Term, word: str) -> None:
        if action.name in ("exec", "execdir"):
            self._launch(action, [each.replace("{}", word) for each in action.values], None, sure=DOUBT not in word)
        elif action.name in (*PRINTERS, *WRITERS):
            self._print(action, word)

    def _act_beneath_unknown(self, word: str) -> None:
        beneath = word + DOUBT if stands_for_paths(word) else f"{word}/{unknown('what find matched')}"
        for action in self.actions:
            if action.name == "delete":
                self.process.files.unknown_operand(FileAction.REMOVED, beneath, Assurance.POSSIBLE)
            else:
                self._act_on_hole(action, beneath)


def _causes(command: Command) -> Iterator[Cause]:
    """`find` works from left to right, and `-a` binds more tightly than `-o`."""
    expression = command.expression
    names = [part.name for part in expression.parts] if expression.name == "and" else []
    if "delete" in names:
        later = replace(command, expression=Term("and", parts=expression.parts[names.index("delete") :]))
        if tests := later.named("name", "iname", "path", "regex", "type", "mtime", "mmin", "size", "newer", "empty"):
            test = describe(" ".join((f"-{tests[0].name}", *tests[0].values)))
            yield Cause(code="test-order", text=f"`-delete` came before `{test}`, so that test spared nothing.")
