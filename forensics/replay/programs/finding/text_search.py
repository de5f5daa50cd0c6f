"""A search of files and folders for text: what it opens, and what it prints.

A large folder is read as a whole. Within it, only the files that the output names or that may hold credentials are met.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from forensics.model import FileAction
from forensics.replay.effects import Assurance, FileEffect
from forensics.replay.path_lists import (
    CUT,
    DOUBT,
    doubtful_path,
    is_only_shown,
    other_paths,
    real_lines,
    shows_everything,
    stands_for_paths,
)
from forensics.replay.process import Process
from forensics.replay.programs.finding.file_filters import Filter
from forensics.replay.programs.finding.matching import Found, Matcher, Query, Report, in_doubt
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
from forensics.replay.programs.selections import some_beneath
from forensics.replay.status import Status, likely
from forensics.world.nodes import Listed
from forensics.world.values import Origin, OriginKind, is_known, origins_of, unknown
from parsers import paths
from parsers.secrets.files import format_of, is_credential_file
from parsers.snapshots.interface import Kind

# Past either limit, a sweep loads only credential files.
MOST_FILES_SEARCHED = 300
MOST_TEXT_SEARCHED = 1_500_000
MOST_FILES_NAMED = 50  # past this, the case has one row for the folder
MOST_ENTRIES_READ = 500_000  # of the disk and the backup, by one search, to find the credential files
_LINE_OF_CONTEXT = re.compile(r"-\d+-")
_NUMBERED = re.compile(r"([^:\0]{1,1000}+)[:\0]\d+:")
_UNNUMBERED = re.compile(r"([^:\0]{1,1000}+)[:\0]")
_LIKE_A_PATH = re.compile(r"[\w.@+\[\]()/-]*\w[./][\w.@+\[\]()/-]*\w|\.\w+")
_NAMES_ONLY = (Report.FILES, Report.OTHER_FILES)


class Scope(NamedTuple):
    words: Sequence[str]  # an empty one is the working folder, whose files are spelled without `./`
    takes: Filter | None = None  # None where folders are not searched
    takes_named: Filter | None = None
    follow: bool = False
    deepest: int | None = None
    hidden: bool = True
    unpacks: bool = False
    breadth: Hashable = None  # equal for searches that take about as much of a folder


class Sweep:
    def __init__(self, process: Process, scope: Scope, query: Query) -> None:
        self.process, self.world, self.scope, self.query = process, process.world, scope, query
        self._matcher = Matcher(process.name, query)
        self._files_left, self._text_left = MOST_FILES_SEARCHED, MOST_TEXT_SEARCHED
        self._printed: dict[str, str] = {}  # the files that the real output names, each with its word
        self._only_shown = is_only_shown(process)

    def search(self) -> Status:
        process, query = self.process, self.query
        filters_input = list(self.scope.words) == ["-"]
        if filters_input and query.report is Report.LINES and query.followed and not (query.numbered or query.names):
            process.relay(all_lines=False)
        elif not filters_input and query.names is not False and query.report is not Report.NOTHING:
            self._learn(_NUMBERED if query.numbered and query.report is not Report.COUNTS else _UNNUMBERED)
        real = None if filters_input and self._is_given_the_environment() else self._real_output()
        if real is not None and query.report in (Report.LINES, Report.FILES):
            self._files_left = 0  # the log says what matched
        results: list[Found] = []
        for word in self.scope.words:
            results += self._search(word)
            if query.report is Report.NOTHING and any(each.any for each in results):
                return likely(True)  # it stops at the first match
        verdicts = {each.any for each in results}
        found = True if True in verdicts else None if None in verdicts else False
        if real is not None:
            process.print(real)
            found = bool(real) if query.report in (Report.LINES, Report.FILES) else found
        else:
            process.print("".join(each.text for each in results))
        return likely(found) if process.status().ok else process.status()

    def list_files(self) -> Status | None:
        """As `rg --files`, which opens none."""
        self._learn(None)
        end, lines, real = self.query.name_end or "\n", [], self._real_output()
        for word in self.scope.words:
            if not is_placed(self.process, word):
                lines.append(word + DOUBT if stands_for_paths(word) else unknown("the files that were found"))
            elif (top := self._top(word)) and real is None:
                tree, files = (Tree([top]), [(top, True)]) if top.node.kind is Kind.FILE else self._survey(top)
                lines += [each.word if sure else doubtful_path(each.word, each.path) for each, sure in files]
                if not shows_everything(self.process) or tree is None:
                    unlisted = tree.topmost_unlisted() if tree else [top]
                    lines += [other_paths(each.path, "**/*", sure=False) for each in unlisted]
        self.process.print("".join(line + end for line in lines) if real is None else real)
        found = bool(real) if real is not None else any(map(is_known, lines)) or (None if lines else False)
        return likely(found) if self.process.status().ok else None

    def _is_given_the_environment(self) -> bool:
        """The lines in the log would not say where they came from."""
        pieces = self.process.context.stdin.pieces if self.process.context.stdin else []
        return any(origin.kind is OriginKind.VARIABLE for piece in pieces for origin in origins_of(piece.text))

    def _real_output(self) -> str | None:
        seen = self.process.seen if self.query.report is not Report.NOTHING else None
        return seen.text if seen and seen.alone and shows_everything(self.process) else None

    def _learn(self, prefix: re.Pattern[str] | None) -> None:
        """The files that the real output names."""
        process, words = self.process, self.scope.words
        if not process.seen or not (self.scope.takes or len(words) > 1):
            return
        bare = prefix is None or self.query.report in _NAMES_ONLY
        lines = real_lines(process, self.query.name_end or "\n" if bare else "\n")
        names = [line if bare or not prefix else (match := prefix.match(line)) and match[1] for line in lines]
        roots = tuple(paths.join(word, "") if word else "" for word in words if self.scope.takes)
        if len(words) == 1 and process.files.node(words[0] or ".").kind is Kind.FILE:
            return
        # A line of context, or of another command, may also hold a colon.
        trusted = process.seen.alone and (bare or not (self.query.before or self.query.after))
        trusted = trusted and self.query.followed and not process.run.call.interactive
        on_windows = paths.is_windows(process.cwd)
        for name in dict.fromkeys(filter(None, names)):
            name = name.replace("\\", "/") if on_windows else name
            if not (name in words or name.startswith(roots)) or name.endswith("/") or CUT.search(name):
                continue
            if not (path := process.files.path(name)) or (node := self.world.node(path)).is_folder:
                continue
            may_be_clear = not node.absent and ("/" in name or prefix is _NUMBERED)
            if node.exists or (trusted and ": " not in name) or (may_be_clear and _is_like_a_path(name)):
                self.world.learn(path, Kind.FILE)
                self._printed[path] = name

    def _top(self, word: str) -> Entry | None:
        top = starting_point(self.process, word or ".")
        return top and Entry(word, top.path, top.node)

    def _search(self, word: str) -> Iterator[Found]:
        process, scope = self.process, self.scope
        node = process.files.node(word or ".")
        named = len(scope.words) > 1 if self.query.names is None else self.query.names
        if scope.takes and word != "-" and (node.is_folder or word in ("", ".", "..") or word.endswith("/")):
            if not is_placed(process, word):
                yield self._in_content(word, process.files.read(word or ".") or "", named=named)
            elif top := self._top(word):
                yield from self._in_folder(top)
            return
        path = process.files.path(word) if word != "-" else None
        if path and scope.takes_named and scope.takes_named(Entry(word, path, node)) is False:
            return
        if (content := process.files.read(word)) is None:
            return
        if path and scope.takes and node.kind is None and not is_known(content) and "." not in paths.basename(word):
            content += unknown(f"the files in {word}", origins=[Origin(OriginKind.FOLDER, path)])
        found = self._in_content("(standard input)" if word == "-" else word, content, named=named)
        if found.any is None and self.query.report in _NAMES_ONLY:
            end = self.query.name_end or "\n"
            found = Found(in_doubt(found.text, word, path) if path else word.removesuffix(DOUBT) + DOUBT + end, None)
        yield found

    def _in_content(self, word: str, content: str, *, named: bool) -> Found:
        if self.scope.unpacks and (not is_known(content) or "\0" in content):
            content = unknown("the unpacked text", content, intact=True)
        self.process.run.step(len(content) >> 16)
        return self._matcher.search(word, content, named=named)

    def _enters(self, folder: Entry) -> bool:
        scope = self.scope
        within = scope.deepest is None or folder.depth < scope.deepest
        return within and (not folder.depth or (scope.takes is not None and scope.takes(folder) is not False))

    def _survey(self, top: Entry) -> tuple[Tree | None, list[tuple[Entry, bool]]]:
        """The files, each with whether it is surely taken. Nothing, if they are many and nothing acts on them."""
        note = "large", top.path, self.scope.deepest, self.scope.breadth  # spares the next search the count
        if self._only_shown and self.world.noted(note):
            return None, []
        limit = MOST_NAMES_TO_SHOW if self._only_shown else MOST_NAMES_TO_LOOK_AT
        needs = Listed.ALL if self.scope.hidden else Listed.VISIBLE
        tree = walk(self.process, top, self._enters, follow=self.scope.follow, needs=needs, limit=limit)
        if not self._only_shown:
            return tree, list(self._files(tree))
        if len(tree.entries) <= limit:
            files = list(self._files(tree))
            # With every file known, what it prints can be worked out, and marks off the output of other commands.
            if not tree.unlisted or (len(files) <= MOST_FILES_NAMED and len(tree.entries) <= limit // 2):
                return tree, files
        self.world.note(note, True)
        return None, []

    def _telling_files(self, top: Entry) -> Iterator[tuple[Entry, bool]]:
        """The files beneath it that may hold credentials, however large it is, and those that the output names."""
        records = self.world.records
        enough = records.entries_read_for_leads + MOST_ENTRIES_READ

        def enters(folder: Entry) -> bool:
            return records.entries_read_for_leads <= enough and self._enters(folder)

        limit = MOST_NAMES_TO_ACT_ON
        tree = walk(self.process, top, enters, follow=self.scope.follow, limit=limit, children=self.world.leads)
        if records.entries_read_for_leads > enough or len(tree.entries) > limit:
            self.process.run.unresolved(
                f"which files it opened deep in {paths.native(top.path)}, since they are so many"
            )
        yield from (each for each in self._files(tree) if format_of(each[0].path))
        for path, word in self._printed.items():
            if paths.is_within(path, top.path) and not format_of(path) and path not in self.process.files.refusals:
                yield Entry(word, path, self.world.node(path)), True

    def _files(self, tree: Tree) -> Iterator[tuple[Entry, bool]]:
        for entry in tree.entries[1:]:
            if self.scope.takes and entry.node.kind in (Kind.FILE, None):
                taken = entry.path in self._printed or self.scope.takes(entry)
                if taken is not False and entry.path not in self.process.files.refusals:
                    # A bare name of unknown kind may be a folder's.
                    yield entry, bool(taken) and (entry.node.kind is Kind.FILE or "." in entry.name)

    def _in_folder(self, top: Entry) -> Iterator[Found]:
        process, query = self.process, self.query
        tree, files = self._survey(top)
        likeliest = Assurance.POSSIBLE if query.report is Report.NOTHING else Assurance.FOLLOWS  # it may stop early
        if skipped := tree is None or len(tree.entries) > MOST_NAMES_TO_LOOK_AT:
            process.emit(
                FileEffect(action=FileAction.READ, path=top.path, folder=True, swept=True, assurance=likeliest)
            )
            met = {entry.path for entry, _ in files}
            files += [each for each in self._telling_files(top) if each[0].path not in met]
        for entry, sure in files:
            if entry.path not in self._printed and process.files.is_barred(entry.path):
                continue
            content = self._content(entry.path, wanted=tree is not None or entry.path in self._printed)
            assurance = likeliest if sure else Assurance.POSSIBLE
            process.emit(
                FileEffect(
                    action=FileAction.READ,
                    path=entry.path,
                    node=entry.node,
                    content=content,
                    swept=True,
                    assurance=assurance,
                )
            )
            if content is None:
                skipped = True
                continue
            found = self._in_content(entry.word, content, named=query.names is not False)
            if query.report in _NAMES_ONLY and (found.any is None or not sure):
                found = Found(in_doubt(found.text, entry.word, entry.path), found.any and None)
            elif found.text and not sure:
                found = Found(unknown(f"the output of {process.name}", found.text) + "\n", None)
            yield found
        if skipped or (tree and tree.unlisted):
            if tree and len(tree.entries) == 1:
                process.emit(FileEffect(action=FileAction.READ, path=top.path, folder=True))
            yield Found(self._of_other_files(top), None)

    def _content(self, path: str, *, wanted: bool) -> str | None:
        """None where the hole for all other files will do."""
        if is_credential_file(path):
            content: str | None = self.process.files.content(path)
        elif wanted and self._files_left > 0 and self._text_left > 0:
            content = self.world.text(path) if self._only_shown else self.process.files.content(path)
        else:
            return None
        self._files_left, self._text_left = self._files_left - 1, self._text_left - len(content or "")
        return content

    def _of_other_files(self, top: Entry) -> str:
        report = self.query.report
        if report in _NAMES_ONLY:
            return other_paths(top.path, "**/*", sure=False) + (self.query.name_end or "\n")
        origins = [Origin(OriginKind.FOLDER, top.path, intact=False)] * (report in (Report.LINES, Report.PARTS))
        line = unknown(f"what matched in other files in {paths.native(top.path)}", origins=origins)
        if self.query.names is not False and not self._only_shown:
            line = some_beneath(top.path, "**/*", line)  # each line begins with one
        return f"{line}\n" * (report is not Report.NOTHING)


def _is_like_a_path(name: str) -> bool:
    return bool(_LIKE_A_PATH.fullmatch(name)) and not _LINE_OF_CONTEXT.search(name)
