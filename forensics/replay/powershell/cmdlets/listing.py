"""`Get-ChildItem` and `Get-Item`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from forensics.replay.path_lists import stands_for_paths
from forensics.replay.powershell.cmdlets import drives, printed_listings
from forensics.replay.powershell.cmdlets.items import ANY_DEPTH, Item, Search, beneath, item
from forensics.replay.powershell.cmdlets.targets import (
    FILTERS,
    LITERAL,
    Given,
    Selection,
    expand,
    full_name,
    givens,
    inherit,
    is_folder,
    is_found,
    native,
    other_drive,
    targets,
)
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.powershell.values import Value, doubted
from forensics.replay.powershell.wildcards import as_glob
from forensics.replay.programs.finding.walking import starting_point
from forensics.world import globs
from forensics.world.values import is_known
from parsers import paths

_BY_ATTRIBUTE = ("Attributes", "Hidden", "ReadOnly", "System")
_KINDS = {"d": True, "directory": True, "!d": False, "!directory": False}


def get_child_item(call: Invocation) -> None:
    attributes = call.text("Attributes").lower()
    search = Search(
        selection=Selection.of(call),
        depth=(call.integer("Depth") or 0) if "Depth" in call else ANY_DEPTH * call.switch("Recurse"),
        hidden=call.switch("Force") or call.switch("Hidden") or "h" in attributes,
        follows_links=call.shell.legacy or call.switch("FollowSymlink"),
        folders=True if call.switch("Directory") else False if call.switch("File") else _KINDS.get(attributes),
    )
    unsure = attributes not in _KINDS and any(call.value(name) for name in _BY_ATTRIBUTE)
    only_one = call.input is None and len(call.named_paths()) < 2
    for given in givens(call, default="."):
        if drive := other_drive(given.word):
            call.emit(*drives.get_items(call, *drive))
            continue
        doubtful = unsure or (isinstance(given.source, Item) and given.source.doubtful)
        for folder, found in _children(call, given, search, only_one=only_one):
            call.emit(_as_asked(call, replace(found, doubtful=doubtful or found.doubtful), folder))
        call.check()


def _children(call: Invocation, given: Given, search: Search, *, only_one: bool) -> Iterator[tuple[str, Item]]:
    """Each item, with the folder that `-Name` spells it from."""
    if given.literal and call.shell.legacy and given.source is None:
        search = replace(search, selection=Selection(search.selection.filter))  # 5.1 ignores -Include and -Exclude
    parent, slash, leaf = given.word.rpartition("/")
    if stands_for_paths(given.word):
        yield parent, item(call, given.word)
    elif not given.wild and (is_folder(call, given.word) or leaf in ("", ".", "..") or _may_be_folder(call, given)):
        word = expand(call, given)[0]
        # Without -Recurse, -Include is held against the folder's own name.
        wanted = search.depth or Selection(include=search.selection.include).accepts(leaf)
        if (call.process.files.path(word) is None or starting_point(call.process, word)) and wanted:
            printed_listings.learn(call, word, search, only_one=only_one)
            plain = call.shell.legacy and not (search.selection.include or search.selection.exclude)
            for found in beneath(call, word, search):
                # In 5.1, such an item turns into its bare name wherever text is wanted.
                yield word, replace(found, text=str(found.get("Name"))) if plain and not found.doubtful else found
    elif search.depth and not given.literal and is_known(leaf):
        # With -Recurse, the last name is looked for at any depth.
        narrowed = replace(search, leaf=as_glob(leaf))
        for word in expand(call, Given(inherit(call, parent + slash or ".", given.word), literal=False)):
            printed_listings.learn(call, word, narrowed, only_one=only_one)
            yield from ((word, found) for found in beneath(call, word, narrowed))
    else:
        printed_listings.learn(call, parent + slash or ".", replace(search, leaf=as_glob(leaf)), only_one=False)
        for word in expand(call, given, search.selection):
            found = item(call, word)
            if is_found(call, word) and (found.container is None or search.folders in (None, found.container)):
                yield word.rpartition("/")[0] or ".", found


def _may_be_folder(call: Invocation, given: Given) -> bool:
    return is_folder(call, given.word) is None and not globs.matches("?*.*", paths.basename(given.word))


def _as_asked(call: Invocation, found: Item, folder: str) -> Value:
    if not call.switch("Name"):
        return found
    if not is_known(found.word):
        return found.get("FullName" if found.doubtful else "Name")
    name = native(call, paths.relative(found.word, full_name(call, folder)))
    return doubted(name) if found.doubtful else name


def get_item(call: Invocation) -> None:
    names = call.named_paths()
    if any(map(other_drive, names)):
        call.emit(*(each for name in names if (drive := other_drive(name)) for each in drives.get_items(call, *drive)))
    else:
        call.emit(*(item(call, word) for word in targets(call) if is_found(call, word)))


CMDLETS: Mapping[str, Cmdlet] = {
    "Get-ChildItem": Cmdlet(
        get_child_item,
        "Path Filter",
        f"{LITERAL} Include Exclude Depth Attributes",
        "Recurse|s|r Force Name Directory|ad|d File|af Hidden|ah|h ReadOnly|ar System|as FollowSymlink CodeSigningCert",
    ),
    "Get-Item": Cmdlet(get_item, "Path", f"{FILTERS} Stream", "Force"),
    "Get-ItemProperty": Cmdlet(get_item, "Path Name", FILTERS),
}
