"""Reads the names that `Get-ChildItem` printed: its own table, a table of chosen columns, full paths, or `-Name`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from forensics.replay.alignment import Seen
from forensics.replay.colours import without_colours
from forensics.replay.path_lists import CUT, shows_everything
from forensics.replay.powershell.cmdlets.items import Search
from forensics.replay.powershell.cmdlets.targets import full_name, is_hidden
from forensics.replay.powershell.invocation import Invocation
from forensics.world.nodes import Listed
from parsers import paths
from parsers.snapshots.interface import Kind

_FOLDER = re.compile(r" {4}\S{1,20} ?: ((?:[A-Za-z]:)?[\\/].*)")  # `Directory:`, in any language
_RULE = re.compile(r" *-{2,}(?: +-{2,})* *")
_MODE = re.compile(r"[-dl][-a-zA-Z]{4,9}(?= |$)")
_LISTS = re.compile(r"\b(?:Get-ChildItem|gci|dir|ls)\b", re.I)
_KEEPS_ITEMS = re.compile(r"\s*(?:sort|where|\?)", re.I)
_COLUMNS = re.compile(r"(?:Select-Object|select|Format-Table|ft) +(?:-Property +|(-Exp\w* +))?(\w+(?: *, *\w+)*)", re.I)
_NO_NAME = re.compile(r'[<>"|?*]|: |^\s|\.\.\.$|…')


@dataclass(slots=True)
class _Printed:
    names: dict[str, Kind | None] = field(default_factory=dict)  # by path beneath the folder
    legible: bool = True  # every line was understood


def learn(call: Invocation, word: str, search: Search, *, only_one: bool) -> None:
    """`only_one` says that the cmdlet listed no other folder."""
    process = call.process
    seen, top = process.seen or _reshaped(call), process.files.path(word)
    if not seen or not top:
        return
    lines = _lines(seen.text)
    own = seen.alone and only_one and not call.run.call.interactive
    if call.switch("Name"):
        printed = _names(lines) if own else _Printed(legible=False)
    else:
        printed = _tables(lines, full_name(call, word), bare_names=own and not search.depth, bare_paths=own)
    sole_kind = {True: Kind.FOLDER, False: Kind.FILE, None: None}[search.folders]
    folders: dict[str, dict[str, Kind | None]] = {top: {}}
    for relative, kind in printed.names.items():
        names, folder = relative.split("/"), top
        if len(names) > search.depth + 1 or not search.selection.accepts(names[-1]) or {"", ".", ".."} & set(names):
            printed.legible = False
            continue
        for name in names[:-1]:
            folders.setdefault(folder, {})[name] = Kind.FOLDER
            folder = call.world.resolve(paths.join(folder, name))
        folders.setdefault(folder, {})[names[-1]] = kind or sole_kind
    unfiltered = not search.selection and search.leaf == "*" and not {"Attributes", "Hidden"} & set(call.bound)
    unfiltered = unfiltered and (search.folders is None or (search.folders is False and search.depth > 99))
    whole = own and printed.legible and unfiltered and not process.complaints
    whole = whole and (shows_everything(process) if process.seen else seen.whole)
    for folder, names_in in folders.items():
        if names_in or (whole and call.world.node(folder).is_folder):
            _learn_folder(call, folder, names_in, search, whole=whole)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in without_colours(text).split("\n")]


def _reshaped(call: Invocation) -> Seen | None:
    """After `Select-Object Name, Length`, its share of the output is the one table that has those columns."""
    run = call.run
    first, *between, last = run.statement[:1000].split("|") if "|" in run.statement else ("", "")
    chosen = _COLUMNS.fullmatch(re.sub(r"(?i)\s+-a\w*", "", last).strip())
    if between and not chosen and re.fullmatch(r"(?i)\s*(?:Format-Table|ft)(?: -a\w*)?\s*", last):
        chosen = _COLUMNS.fullmatch(between.pop().strip())
    if not chosen or not _LISTS.match(first) or not all(map(_KEEPS_ITEMS.match, between)):
        return None
    columns, text = re.findall(r"\w+", chosen[2].lower()), run.call.text
    whole = run.scene.output_whole and not run.scene.cut_short and all("sort" in each[:6].lower() for each in between)
    if text.strip() == run.statement.strip():
        return Seen(run.scene.output, alone=True, whole=whole and bool(run.scene.output.strip()))
    tables = [block for block in _paragraphs(_lines(run.scene.output)) if block[0].lower().split() == columns]
    # PowerShell prints later objects under the first table's heading.
    if len(tables) != 1 or chosen[1] or len(_LISTS.findall(text)) != 1 or re.search(r"(?i)foreach|%", text):
        return None
    return Seen("\n".join(tables[0]), alone=text.rstrip().endswith(run.statement.strip()), whole=whole)


def _learn_folder(call: Invocation, folder: str, names: dict[str, Kind | None], search: Search, *, whole: bool) -> None:
    # A profile and a drive's root hold more hidden names than are known here.
    crowded = call.shell.windows and not search.hidden and folder in (call.run.scene.home, paths.parent(folder))
    listed = Listed.NO if not whole or crowded else Listed.ALL if search.hidden else Listed.VISIBLE
    unprinted = {
        name: node
        for name, node in call.world.children(folder).nodes.items()
        if name not in names
        and ((not search.hidden and is_hidden(call, name)) or (search.folders is False and node.kind is not Kind.FILE))
    }
    call.world.learn_listing(folder, names | dict.fromkeys(unprinted if listed else ()), listed)
    for name, node in unprinted.items() if listed else ():
        call.world.put(paths.join(folder, name), node)  # no surer than it was


def _names(lines: list[str]) -> _Printed:
    printed = _Printed()
    for line in filter(None, lines):
        if CUT.search(line) or _NO_NAME.search(line):
            printed.legible = False
        else:
            printed.names[line.replace("\\", "/")] = None
    return printed


def _tables(lines: list[str], top: str, *, bare_names: bool, bare_paths: bool) -> _Printed:
    printed, folder = _Printed(), top if bare_names else None
    for block in _paragraphs(lines):
        if heading := _FOLDER.fullmatch(block[0]):
            folder = paths.canonical(heading[1] + "".join(line.strip() for line in block[1:]), top)
            continue
        is_table = len(block) > 1 and _RULE.fullmatch(block[1])
        for name, kind in _rows(block) if is_table else ((line, None) for line in block):
            rooted = name.startswith("/") or paths.is_windows(name)
            place = top if rooted and (is_table or bare_paths) else folder if is_table else None
            path = paths.canonical(name, place) if name and place else ""
            if path and paths.is_within(path, top) and not (CUT.search(name) or _NO_NAME.search(name)):
                printed.names[paths.relative(path, top)] = kind
            else:
                printed.legible = False
    return printed


def _paragraphs(lines: list[str]) -> Iterator[list[str]]:
    block: list[str] = []
    for line in [*lines, ""]:
        if line:
            block.append(line)
        elif block:
            yield block
            block = []


def _rows(block: list[str]) -> list[tuple[str, Kind | None]]:
    """An empty name stands for a row that cannot be read."""
    columns = {each[0]: each.start() for each in re.finditer(r"\S+", block[0])}
    start = columns.get("FullName", columns.get("Name"))
    if start is None:
        return [("", None)]
    following = min((at for at in columns.values() if at > start), default=None)
    mode_at = columns.get("Mode", columns.get("UnixMode"))
    rows: list[tuple[str, Kind | None]] = []
    for line in block[2:]:
        if rows and mode_at == 0 and following is None and not line[:start].strip():
            rows[-1] = rows[-1][0] and rows[-1][0] + line[start:], rows[-1][1]  # a long name, wrapped
            continue
        name = line[start:following]
        if following and name[-1:].strip() and len(line) > following - 1:
            name = name.rpartition(" ")[0]  # the next column is aligned right, and wider than its heading
        mode = _MODE.match(line, mode_at) if mode_at is not None else None
        kind = None if not mode or "l" in mode[0] else Kind.FOLDER if mode[0][0] == "d" else Kind.FILE
        aligned = not line[start - 1 : start].strip() and (mode or mode_at is None)
        rows.append((name.rstrip().partition(" -> ")[0] if aligned else "", kind))
    return rows
