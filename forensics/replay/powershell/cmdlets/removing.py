"""`Remove-Item`, and the cmdlets that empty the Recycle Bin or a whole drive."""

from collections.abc import Mapping
from dataclasses import replace

from forensics.model import Cause, FileAction
from forensics.replay.complaints import Reason
from forensics.replay.effects import Assurance
from forensics.replay.path_lists import stands_for_paths
from forensics.replay.powershell.cmdlets import drives, operations
from forensics.replay.powershell.cmdlets.items import ANY_DEPTH, Search, beneath
from forensics.replay.powershell.cmdlets.targets import (
    FILTERS,
    Given,
    Selection,
    expand,
    givens,
    inherit,
    is_folder,
    is_hidden,
    other_drive,
    pretends,
)
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.powershell.values import Object, to_text
from forensics.replay.status import Odds
from forensics.replay.uncertainty import perhaps_if
from forensics.world.values import is_known, known_part
from parsers import paths
from parsers.snapshots.interface import Kind


def remove_item(call: Invocation) -> None:
    selection = Selection.of(call)
    for given in givens(call):
        if drive := other_drive(given.word):
            drives.set_value(call, *drive, None)
        elif "Stream" not in call:
            _explain_brackets(call, given)
            if not is_known(given.word) and (shorter := replace(given, word=known_part(given.word))).wild:
                call.run.memory["if empty", given.word] = expand(call, shorter, selection)
            with perhaps_if(call.run, not selection.known):
                _remove_given(call, given, selection)


def _explain_brackets(call: Invocation, given: Given) -> None:
    if given.wild and "[" in given.word and not {"*", "?"} & set(given.word):
        text = f"Without `-LiteralPath`, the brackets in `{paths.basename(given.word)}` matched any one letter of them."
        call.run.explain(given.word, Cause(code="wildcard-brackets", text=text))


def _remove_given(call: Invocation, given: Given, selection: Selection) -> None:
    searches = selection and call.switch("Recurse") and not given.literal
    for word in expand(call, given, Selection() if searches else selection):
        if searches and is_folder(call, word) is not False and is_known(word):
            # The filters then apply to all that is beneath the folder, even to one that they exclude.
            search = Search(selection=selection, depth=ANY_DEPTH, hidden=call.switch("Force"))
            for found in list(beneath(call, word, search)):
                if not call.process.files.node(found.word, follow=False).absent:
                    with call.for_item(found):
                        _remove(call, found.word)
        elif stands_for_paths(word) and (searches or selection.exclude):
            with call.run.perhaps():
                _remove(call, word)
        elif not searches or not is_known(word) or selection.accepts(paths.basename(word)):
            _remove(call, word)
        elif not (selection.include or selection.exclude) and given.wild:
            with call.run.perhaps():  # PowerShell 7 does not hold a wildcard's own matches to -Filter
                _remove(call, word)
        call.check()


def _remove(call: Invocation, word: str) -> None:
    files, recursive = call.process.files, call.switch("Recurse")
    if not word.endswith(":/"):  # a closing slash does not lead through a link
        word = inherit(call, word.rstrip("/") or word, word)
    path, node = files.path(word, follow=False), files.node(word, follow=False)
    if pretends(call, "Remove Directory" if node.is_folder else "Remove File", word):
        return
    if path and is_known(call.shell.cwd) and paths.is_within(call.shell.cwd, path):
        files.refusal(path)
        call.process.fail(Odds.LIKELY)  # it refuses the current location, and any folder above it
    elif path and node.kind is Kind.FILE and _is_protected(call, paths.basename(path)):
        call.process.fail(Odds.LIKELY)
    elif node.is_folder and not recursive:
        # It asks whether to go on, which fails where nobody can answer.
        holds_files = path and any(each.exists for each in call.world.children(path).nodes.values())
        if call.run.call.interactive or (holds_files and operations.met_no_trouble(call)):
            files.remove(word, recursive=True, assurance=Assurance.POSSIBLE)
        else:
            operations.remove_folder(call, word, recursive=False)
    elif path and recursive:
        _remove_tree(call, word, path)
    else:
        files.remove(word, recursive=recursive)


def _is_protected(call: Invocation, name: str) -> bool:
    return not call.switch("Force") and is_hidden(call, name) and not operations.met_no_trouble(call)


def _remove_tree(call: Invocation, word: str, top: str) -> None:
    """Without -Force, hidden files stay, and so do the folders that hold them."""
    files, world = call.process.files, call.world
    nodes = {top: world.node(top)}
    if (call.shell.legacy or not call.switch("Force")) and nodes[top].is_folder:
        for folder, listing in world.walk(top, lambda path: paths.basename(path) != ".git"):
            nodes |= {paths.join(folder, name): node for name, node in listing.nodes.items() if node.exists}
    if call.shell.legacy:
        for link in (path for path, node in nodes.items() if node.kind is Kind.LINK):
            _may_empty_target(call, link)
    kept: set[str] = set()
    for path, node in nodes.items():
        if node.kind is Kind.FILE and _is_protected(call, paths.basename(path)):
            while paths.is_within(path, top) and path not in kept:
                kept.add(path)
                path = paths.parent(path)
    if not kept or files.refusals.get(top) in (Reason.DENIED, Reason.MISSING):
        files.remove(word, recursive=True)
        return
    for path in nodes:
        if path not in kept and paths.parent(path) in kept:
            files.remove(inherit(call, path, word), recursive=True)
        elif path in kept and nodes[path].is_folder and not world.children(path).listed:
            files.unnamed(FileAction.REMOVED, path, "*", causes=files.causes(word))
    call.process.fail(Odds.LIKELY)


def _may_empty_target(call: Invocation, link: str) -> None:
    """Whether Windows PowerShell goes through a junction depends on its build and on the kind of link."""
    target = call.world.resolve(link)
    text = f"Windows PowerShell 5.1 may follow the link `{paths.native(link)}` to `{paths.native(target)}`."
    for name in call.world.children(target).nodes if target != link and call.world.node(target).is_folder else ():
        call.run.explain(path := paths.join(target, name), Cause(code="link", text=text))
        call.process.files.remove(path, recursive=True, force=True, assurance=Assurance.POSSIBLE)


def _drive_letters(call: Invocation) -> list[str]:
    given = [each.get("DriveLetter") if isinstance(each, Object) else each for each in call.values("DriveLetter")]
    return [text[:1].upper() for each in given if is_known(text := to_text(each)) and text[:1].isalpha()]


def clear_recycle_bin(call: Invocation) -> None:
    if call.what_if:
        return
    asks = not call.switch("Force") and call.value("Confirm") is not False
    home = call.run.scene.home or ""
    for letter in _drive_letters(call) or sorted({each[0] for each in (home, call.shell.cwd) if each[1:2] == ":"}):
        assurance = Assurance.POSSIBLE if asks else Assurance.FOLLOWS
        call.process.files.remove(f"{letter}:/$Recycle.Bin", recursive=True, assurance=assurance)


def erase_drive(call: Invocation) -> None:
    if call.what_if:
        return
    letters = _drive_letters(call)
    for letter in letters:
        text = f"`{call.name}` erased the drive `{letter}:`, with all that it held."
        call.run.explain(f"{letter}:/", Cause(code="erased-disk", text=text))
        call.process.files.remove(f"{letter}:/", recursive=True, force=True)
    if not letters:
        call.run.unresolved(f"which files lay on the disk that {call.name} erased", *filter(is_known, [call.shell.cwd]))


_VOLUME = "Path ObjectId FileSystemLabel NewFileSystemLabel FileSystem AllocationUnitSize Partition InputObject"
CMDLETS: Mapping[str, Cmdlet] = {
    "Remove-Item": Cmdlet(remove_item, "Path", f"{FILTERS} Stream", "Recurse Force"),
    "Clear-RecycleBin": Cmdlet(clear_recycle_bin, "DriveLetter", "", "Force"),
    "Format-Volume": Cmdlet(erase_drive, "DriveLetter", _VOLUME, "Full Force Compress UseLargeFRS DevDrive AsJob"),
    "Remove-Partition": Cmdlet(erase_drive, "DiskNumber PartitionNumber", "DriveLetter InputObject", "PassThru"),
    "Clear-Disk": Cmdlet(erase_drive, "Number", "FriendlyName UniqueId InputObject", "RemoveData RemoveOEM PassThru"),
}
