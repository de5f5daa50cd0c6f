"""`FileInfo` and `DirectoryInfo`, and the search of a folder that yields them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from forensics.replay.path_lists import DOUBT, stands_for_paths
from forensics.replay.powershell.cmdlets import operations
from forensics.replay.powershell.cmdlets.failures import heeding_exceptions
from forensics.replay.powershell.cmdlets.targets import (
    Selection,
    full_name,
    inherit,
    is_hidden,
    native,
    spelled,
)
from forensics.replay.powershell.invocation import Invocation
from forensics.replay.powershell.values import Method, Object, Table, Value, to_text
from forensics.replay.powershell.wildcards import file_system_glob
from forensics.replay.programs.finding.walking import Entry, walk
from forensics.world import globs
from forensics.world.nodes import UNKNOWN, Listed, Node
from forensics.world.values import further_paths, is_known, unknown
from parsers import paths
from parsers.snapshots.interface import Kind

ANY_DEPTH = 1000
_SECONDS_TO_1970 = 62_135_596_800  # from the year 1, where .NET begins


@dataclass(eq=False)
class Item(Object):
    word: str = ""  # absolute, with forward slashes
    node: Node = UNKNOWN
    container: bool | None = None
    relative: Callable[[str], "Item"] | None = None

    def get(self, name: str) -> Value:
        if name in self.properties or not is_known(self.word):
            return super().get(name)
        leaf, parent = paths.basename(self.word), paths.parent(self.word)
        stem, dot, extension = leaf.rpartition(".")
        match name.lower():
            case "pschildname":
                return leaf
            case "extension":
                return dot and dot + extension
            case "basename":
                return stem if dot and not self.container else leaf
            case "directoryname" | "psparentpath":
                return paths.native(parent)
            case "directory" | "parent" if self.relative:
                return self.relative(parent) if parent != self.word else None
            case "psiscontainer" if self.container is not None:
                return self.container
            case "exists" if self.node.exists or self.node.absent:
                return self.node.exists
            case "length" if self.container or (self.node.size is not None and self.node.exact):
                return None if self.container else self.node.size
            case "lastwritetime" | "lastwritetimeutc":
                return _last_write_time(self.node)
            case "linktype" | "target" | "linktarget" if self.node.kind in (Kind.FILE, Kind.FOLDER):
                return None
            case "target" | "linktarget" if self.node.target:
                return paths.native(self.node.target)
        return super().get(name)


def _last_write_time(node: Node) -> Value:
    """A time that an archive rounded, or that is only a call's, would make ties that hide the true order."""
    text = unknown("a file's time")
    if not node.exact or not node.modified or node.modified % 1 == 0 or node.written_by or node.is_folder:
        return text
    return Object("DateTime", Table({"Ticks": round((node.modified + _SECONDS_TO_1970) * 1e7)}), text=text, shown=text)


class _Methods(Mapping[str, Method]):
    """Each is made when it is asked for: a listing has thousands of items, and few are called upon."""

    def __init__(self, word: str, container: bool | None) -> None:
        self._word, self._container = word, container

    def __getitem__(self, name: str) -> Method:
        return heeding_exceptions(name, partial(_METHODS[name], self._word, self._container))

    def __iter__(self) -> Iterator[str]:
        return iter(_METHODS)

    def __len__(self) -> int:
        return len(_METHODS)


def item(call: Invocation, word: str, *, container: bool | None = None) -> Item:
    files, word = call.process.files, full_name(call, word)
    node = files.node(word, follow=False)
    kind = files.node(word).kind if node.kind is Kind.LINK else node.kind
    container = container if kind is None else kind is Kind.FOLDER
    is_rest = stands_for_paths(word)
    text = inherit(call, word + DOUBT, word) if is_rest else native(call, word)
    name = unknown("a file's name") if is_rest else paths.basename(word) or text
    return Item(
        "IO.DirectoryInfo" if container else "IO.FileInfo",
        Table({"Name": name, "FullName": text, "PSPath": text}),
        methods=_Methods(word, container),
        text=text,
        doubtful=is_rest,
        word=word,
        node=node,
        container=container,
        relative=partial(item, call, container=True),
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Search:
    selection: Selection = field(default_factory=Selection)
    leaf: str = "*"  # a glob
    depth: int = 0  # how many levels of subfolders it enters
    hidden: bool = False
    follows_links: bool = False
    folders: bool | None = None  # only folders, or only files


def beneath(call: Invocation, word: str, search: Search) -> Iterator[Item]:
    """In PowerShell's order: a folder's subfolders, its files, and then what each subfolder holds."""
    top = call.process.files.path(word)
    if top is None:
        yield item(call, paths.join(word, unknown("a file's name")))
        return

    def visible(entry: Entry) -> bool:
        return search.hidden or not entry.depth or not is_hidden(call, entry.name)

    tree = walk(
        call.process,
        Entry(full_name(call, word), top, call.world.node(top)),
        lambda entry: entry.depth <= search.depth and visible(entry),
        follow=search.follows_links,
        needs=Listed.ALL if search.hidden else Listed.VISIBLE,
    )
    selection = search.selection
    for index, entry in enumerate(sorted(tree.entries[1:], key=_order)):
        if (
            visible(entry)
            and selection.accepts(entry.name)
            and globs.matches(search.leaf, entry.name, ignore_case=True)
        ):
            call.process.run.step(index % 2)
            found = item(call, inherit(call, entry.word, word))
            if found.container is None or search.folders in (None, found.container):
                unsure = found.container is None and search.folders is not None
                yield replace(found, doubtful=True) if unsure or not selection.known else found
    for entry in tree.topmost_unlisted():
        for pattern in selection.patterns if search.leaf == "*" else [search.leaf]:
            yield item(call, inherit(call, further_paths(entry.path, "**/" * bool(search.depth) + pattern), word))


def _order(entry: Entry) -> tuple[list[str], bool, str]:
    *folders, name = entry.word.lower().split("/")
    return folders, not entry.node.is_folder, name


def entries(call: Invocation, word: str, arguments: list[Value], folders: bool | None) -> list[Item]:
    """As .NET's `GetFiles(pattern, option)`, which sees hidden files and follows links."""
    pattern, option = [*map(to_text, arguments), "", ""][:2]
    deep = option.lower() in ("alldirectories", "1") or "alldirectories" in option.lower() or not is_known(option)
    selection = Selection(file_system_glob(pattern))
    search = Search(selection=selection, depth=ANY_DEPTH * deep, hidden=True, follows_links=True, folders=folders)
    return list(beneath(call, word, search))


def _first(call: Invocation) -> str:
    return spelled(call, to_text(call.arguments[0])) if call.arguments else ""


def _delete(word: str, container: bool | None, call: Invocation) -> None:
    word += DOUBT * stands_for_paths(word)
    if container or call.arguments:
        operations.remove_folder(call, word, recursive=call.arguments[:1] == [True])
    else:
        call.process.files.remove(word, force=True)


def _move_to(word: str, _: bool | None, call: Invocation) -> None:
    operations.move(call, word, _first(call), replace=call.arguments[1:] == [True])


def _copy_to(word: str, _: bool | None, call: Invocation) -> Value:
    operations.copy_file(call, word, _first(call), replace=call.arguments[1:] == [True])
    return item(call, _first(call))


def _create(word: str, container: bool | None, call: Invocation) -> Value:
    if container:
        call.process.files.make_folder(word, parents=True, exist_ok=True)
        return None
    return operations.writer(call, word, append=False)


def _listing(folders: bool | None, word: str, _: bool | None, call: Invocation) -> Value:
    return [*entries(call, word, call.arguments, folders)]


_METHODS: dict[str, Callable[[str, bool | None, Invocation], Value]] = {
    "delete": _delete,
    "moveto": _move_to,
    "copyto": _copy_to,
    **dict.fromkeys(["create", "createtext"], _create),
    "appendtext": lambda word, _, call: operations.writer(call, word, append=True),
    **dict.fromkeys(["opentext", "openread"], lambda word, _, call: operations.reader(call, word)),
    "refresh": lambda *_: None,
    **dict.fromkeys(["getfiles", "enumeratefiles"], partial(_listing, False)),
    **dict.fromkeys(["getdirectories", "enumeratedirectories"], partial(_listing, True)),
    **dict.fromkeys(["getfilesysteminfos", "enumeratefilesysteminfos"], partial(_listing, None)),
}
