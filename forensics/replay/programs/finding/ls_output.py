"""Reads what `ls` really printed, also where other commands' lines surround it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from forensics.replay.options import Options
from forensics.replay.path_lists import CUT, real_lines, shows_everything
from forensics.replay.process import Process
from forensics.replay.programs.finding.ls_dates import clock_time
from forensics.replay.programs.finding.walking import Entry
from forensics.world import globs
from forensics.world.ages import learn_age
from forensics.world.nodes import Listed
from forensics.world.values import holes, is_known
from parsers import paths
from parsers.lazy import lazy_regex
from parsers.light import light
from parsers.snapshots.interface import Kind

_DATE = (
    r"\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d(?:\.\d+)?)?(?: [+-]\d{4})?)?|\d\d-\d\d \d\d:\d\d"
    r"|(?:\S{1,9} {1,3}\d{1,2}\S?|\d{1,2}\.? {1,3}\S{1,9}) {1,3}(?:\d\d?:\d\d(?::\d\d \d{4})?|\d{4})"
)
_LONG = lazy_regex(rf"[ \d]{{0,30}}([-dlbcps])[-rwxsStT]{{9}}\S? .{{1,120}}? ([\d.,]+[BKMGT]?) +({_DATE}) (.+)")
_TOTAL = lazy_regex(r"\w+ [\d.,]+[BKMGT]?")
_KINDS = {"-": Kind.FILE, "d": Kind.FOLDER, "l": Kind.LINK}
_COLUMN = lazy_regex(r"""'[^']*'\S?|"[^"]*"\S?|\S+""")
_NAME_AMONG_OTHERS = lazy_regex(r"(?![\da-f]{7,40}(?: |$)|\d+$|v?\d+\.\d+\.\d+$)[\w.@~][^\s/:=]*(?: [^\s/:=]+){0,4}/?")
_ORDERS: tuple[Callable[[str], str], ...] = (str, str.casefold, lambda name: re.sub(r"[\W_]", "", name).casefold())


@light
class _Item:
    name: str
    kind: Kind | None = None
    size: int | None = None
    target: str | None = None
    date: str = ""


class Reader:
    def __init__(self, process: Process, options: Options) -> None:
        self.process, self.world, self.options = process, process.world, options
        self.long = options.has("l", "g", "o", "n", "full-time")
        self.alone, self.whole = bool(process.seen and process.seen.alone), shows_everything(process)
        on_terminal = process.run.call.interactive or bool(process.run.call.follows)
        self.columns = options.has("C", "x") or (on_terminal and not options.has("1"))
        self.lines = real_lines(process)
        self.start, self.adjacent = (0, True) if self.alone else self._after_earlier_commands()

    def learn(self, operands: Sequence[Entry], *, headed: bool) -> str | None:
        """Returns the lines that are its own, where they could be told."""
        if self.options.has("m", "Q", "b", "format", "quoting-style"):
            return None
        first = self._learn_operands(operands)
        folders = [each for each in operands if self.world.node(each.path).kind in (Kind.FOLDER, None)]
        if self.options.has("d", "directory"):
            folders = []
        if headed or self.options.has("R", "recursive"):
            end = self._learn_sections(folders, headed=headed)
        elif folders and first == self.start:
            end = self._learn_only_folder(folders[0])
        else:
            end = None if folders else first
        if self.whole and (self.alone or (end or 0) > self.start):
            return "".join(f"{line}\n" for line in (self.lines if self.alone else self.lines[self.start : end]))
        return None

    def _after_earlier_commands(self) -> tuple[int, bool]:
        """The first line that no earlier command is known to have printed, and whether it must be this one's."""
        text, offset, adjacent = "\n" + "\n".join(self.lines) + "\n", 0, True
        for piece in self.process.run.terminal.pieces:
            if piece.text and is_known(piece.text) and (at := text.find("\n" + piece.text, offset)) >= 0:
                offset, adjacent = at + len(piece.text), True
            elif piece.text:
                adjacent = is_known(piece.text) and piece.text in self.process.output
        return text.count("\n", 0, offset), adjacent

    def _learn_operands(self, operands: Sequence[Entry]) -> int:
        """Those that are printed themselves, before any folder's names. Returns where they end."""
        named, end = {each.word.rstrip("/"): each for each in operands}, self.start
        rests = [hole for word in self.options.operands for hole in holes(word) if hole.folder and hole.pattern]
        as_itself = self.options.has("d", "directory")
        for index in range(self.start, len(self.lines)):
            line = self.lines[index]
            if self.alone and (not line or line.endswith(":") or (self.long and _TOTAL.fullmatch(line))):
                break
            for item in self._items(line, with_folders=True):
                path = self.process.files.path(item.name, follow=False) or ""
                if operand := named.get(item.name):
                    # A folder may hold a file of its own name.
                    is_own = as_itself or item.kind is Kind.LINK or not operand.node.is_folder
                    is_own = is_own and (self.alone or self.long or operand.node.kind is not None)
                    is_own = is_own and (len(self.options.operands) > 1 or not self.alone or len(self.lines) == 1)
                else:
                    is_own = (self.alone or self.long or "/" in item.name) and any(
                        _is_match(path, str(rest.folder), str(rest.pattern)) for rest in rests
                    )
                if is_own and (self.alone or not self.world.node(path).absent):
                    self._note(path, item if as_itself or item.kind else replace(item, kind=Kind.FILE))
                    self._note_age(path, item, index)
                    named.pop(item.name, None)
                    end = index + 1
        return end

    def _learn_only_folder(self, folder: Entry) -> int | None:
        if self.alone:
            self._learn_folder(folder.path, self.lines, complete=self.whole)
            return len(self.lines)
        span = self._long_block(folder.path) if self.long else self._sorted_run(folder.path, self.start, self.adjacent)
        if span is None:
            return None
        self.start, end, bounded = span
        self._learn_folder(folder.path, self.lines[self.start : end], complete=bounded and self.whole)
        return end

    def _learn_sections(self, folders: Sequence[Entry], *, headed: bool) -> int | None:
        lines, recursive = self.lines, self.options.has("R", "recursive")
        if not self.whole and "" not in lines:
            return None  # a filter may have taken headings away
        words = {each.word for each in folders}
        prefixes = tuple(paths.join(word, "") for word in words if recursive)
        is_open = self.alone and not all(map(is_known, self.options.operands))
        headings: dict[str, int] = {}
        for index in range(self.start, len(lines)):
            word = _unquoted(lines[index][:-1]) if lines[index].endswith(":") else ""
            if word and (word in words or word.startswith(prefixes) or is_open):
                if word in headings or (headings and lines[index - 1]):
                    break
                headings[word] = index
        if not headed and folders and folders[0].word not in headings and self.alone and self.whole:
            headings = {folders[0].word: -1, **headings}  # BSD gives the only operand no heading
        end = None
        for word, index in headings.items():
            path = self.process.files.path(word)
            if path is None:
                continue
            end = next(
                (at for at in range(index + 1, len(lines)) if not lines[at] or CUT.search(lines[at])), len(lines)
            )
            bounded = self.alone or index != max(headings.values())
            if not bounded and self.long:
                end, bounded = self._end_of_long_lines(index + 2), True
            elif not bounded:
                _, end, bounded = self._sorted_run(path, index + 1, adjacent=True) or (0, index + 1, False)
            self._learn_folder(path, lines[index + 1 : end], complete=bounded and self.whole)
        return end

    def _long_block(self, folder: str) -> tuple[int, int, bool] | None:
        """The first `total` line that is followed by all that the folder is known to hold."""
        known = self._known_names(folder)
        starts = [
            at
            for at in range(self.start, len(self.lines))
            if self.lines[at].startswith("total ") and _TOTAL.fullmatch(self.lines[at])
        ]
        for start in starts[:20]:
            end = self._end_of_long_lines(start + 1)
            names = {item.name for line in self.lines[start + 1 : end] for item in self._items(line)}
            if known <= names and (known or (self.whole and (len(starts) == 1 or self.adjacent))):
                return start, end, True
        return None

    def _end_of_long_lines(self, start: int) -> int:
        return next((at for at in range(start, len(self.lines)) if not _LONG.match(self.lines[at])), len(self.lines))

    def _sorted_run(self, folder: str, start: int, adjacent: bool) -> tuple[int, int, bool] | None:
        """Bare names show no border but their order. Returns a span, and whether it surely holds them all."""
        if self.columns or self.options.has("t", "S", "r", "U", "f", "X", "v", "sort", "group-directories-first"):
            return None
        known, lines = self._known_names(folder), self.lines
        names = [next((item.name for item in self._items(line)), "") for line in lines]

        def fits(at: int) -> bool:
            if names[at] in known or (names[at] in (".", "..") and self.options.has("a", "all")):
                return True
            visible = self._listed() is Listed.ALL or not names[at].startswith(".")
            plausible = visible and names[at] and _NAME_AMONG_OTHERS.fullmatch(lines[at])
            return bool(plausible) and not self.world.node(paths.join(folder, names[at])).absent

        spans = []
        for order in _ORDERS:
            runs: list[list[int]] = []
            for at in filter(fits, range(start, len(lines))):
                if (
                    runs
                    and runs[-1][1] == at
                    and order(names[at - 1]) <= order(names[at])
                    and names[at - 1] != names[at]
                ):
                    runs[-1][1] = at + 1
                else:
                    runs.append([at, at + 1])
            if adjacent:
                runs = [run for run in runs if run[0] == start]
            elif not known:
                # Only a name with an extension, at the very end, is unlike what other commands print.
                runs = [run for run in runs if run[1] == len(lines) and all("." in each for each in names[run[0] :])]
            spans += [(first, end) for first, end in runs if known <= set(names[first:end])][:1]
            if spans and known:
                break
        if not spans:
            return None
        first, end = max(spans, key=lambda span: span[1] - span[0])
        if first == 0 and end == len(lines):
            # Another command shares these lines, so the last names may be its own.
            return first, max((at + 1 for at in range(end) if names[at] in known), default=0), False
        closed = end == len(lines) or not names[end] or fits(end)
        return first, end, closed and (adjacent or first == start or not names[first - 1])

    def _known_names(self, folder: str) -> set[str]:
        nodes, hidden = self.world.children(folder).nodes, self._listed() is Listed.ALL
        return {name for name, node in nodes.items() if node.witnessed and (hidden or not name.startswith("."))}

    def _listed(self) -> Listed:
        return Listed.ALL if self.options.has("a", "A", "f", "all", "almost-all") else Listed.VISIBLE

    def _learn_folder(self, folder: str, lines: Sequence[str], *, complete: bool) -> None:
        if not lines and not complete:
            return
        parsed = [self._items(line) for line in lines if not (self.long and _TOTAL.fullmatch(line))]
        items = [item for each in parsed for item in each if item.name not in (".", "..")]
        filtered = self.options.has("I", "B", "ignore", "hide", "ignore-backups")
        garbled = any("?" in item.name or "$'" in item.name for item in items)
        complete = complete and all(parsed) and not (filtered or garbled or (self.columns and self.world.macos))
        if not items and self.world.node(folder).kind is None and not complete:
            return
        items = [item for item in items if "?" not in item.name and "$'" not in item.name]
        names = {item.name: item.kind for item in items}
        self.world.learn_listing(folder, names, self._listed() if complete else Listed.NO)
        for index, item in enumerate(items):
            self._note_age(paths.join(folder, item.name), item, index)
            if item.target or item.size is not None:
                self._note(paths.join(folder, item.name), item)

    def _note_age(self, path: str, item: _Item, position: int) -> None:
        options, run = self.options, self.process.run
        if options.has("u", "c", "U", "f", "time"):
            return
        if options.last("t", "S", "X", "v") == "t" and not self.columns and not {"sort", "tac"} & run.launched:
            listing = run.call.key, run.place, paths.parent(path)
            learn_age(self.world, path, listing, position if options.has("r", "reverse") else -position)
        elif item.date and (time := clock_time(item.date, run.scene.start)) is not None:
            learn_age(self.world, path, "clock", time)

    def _note(self, path: str, item: _Item) -> None:
        self.world.learn(path, item.kind, target=item.target)
        node = self.world.node(path)
        if item.size is not None and node.size is None and node.kind is Kind.FILE:
            self.world.put(path, replace(node, size=item.size))

    def _items(self, line: str, *, with_folders: bool = False) -> list[_Item]:
        if CUT.search(line) or len(line) > 4096:
            return []
        if self.long:
            if not (match := _LONG.fullmatch(line)):
                return []
            kind = _KINDS.get(match[1], Kind.OTHER)
            name, _, target = match[4].partition(" -> ") if kind is Kind.LINK else (match[4], "", "")
            size = int(match[2]) if kind is Kind.FILE and match[2].isdecimal() else None
            name = name.lstrip() if self.columns else name
            items = [
                _Item(self._marked(name).name, kind, size, (target and self._marked(target).name) or None, match[3])
            ]
        elif ": " in line:
            return []
        else:
            line = line.lstrip(" 0123456789") if self.options.has("i", "s", "inode", "size") else line
            items = [self._marked(word) for word in (self._columns(line) if self.columns else [line])]
        return items if all(item.name and (with_folders or "/" not in item.name) for item in items) else []

    def _columns(self, line: str) -> list[str]:
        # GNU quotes a name that holds a space; BSD does not.
        return re.split(r"\t+| {2,}", line.strip()) if self.world.macos else _COLUMN.findall(line)

    def _marked(self, word: str) -> _Item:
        classified = self.options.has("F", "classify", "file-type")
        if word.endswith("/") and word.strip("/"):
            return _Item(_unquoted(word.rstrip("/")), Kind.FOLDER)
        if classified and word.endswith(("@", "*", "=", "|")):
            return _Item(_unquoted(word[:-1]), {"@": Kind.LINK, "*": Kind.FILE}.get(word[-1], Kind.OTHER))
        return _Item(_unquoted(word), Kind.FILE if classified else None)


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 2 and word[0] == word[-1] and word[0] in "'\"" else word


def _is_match(path: str, folder: str, pattern: str) -> bool:
    return path != folder and paths.is_within(path, folder) and globs.covers_path(folder, pattern, path)
