"""`Copy-Item`, `Move-Item`, `Rename-Item` and `New-Item`."""

from collections.abc import Mapping

from forensics.model import FileAction
from forensics.replay.effects import Assurance
from forensics.replay.path_lists import stands_for_paths
from forensics.replay.powershell.cmdlets import drives, operations
from forensics.replay.powershell.cmdlets.items import item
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
    other_drive,
    pretends,
    spelled,
    targets,
)
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.powershell.shell import ScriptError
from forensics.replay.powershell.values import to_text
from forensics.replay.programs.destinations import may_overwrite, settled, unlist
from forensics.replay.programs.transfers import Links, Policy, gather, place
from forensics.world.values import is_known, unknown
from parsers import paths
from parsers.snapshots.interface import Kind

_LINKS = ("symboliclink", "junction")


def _destination(call: Invocation, word: str) -> str:
    """Inside it if it is a folder, and otherwise the new name itself, even for several sources."""
    to = settled(call.process, spelled(call, call.text("Destination") or "."))
    files, inside = call.process.files, paths.join(to, paths.basename(full_name(call, word)))
    node = files.node(to)
    # A folder that only the disk afterwards shows may be this command's own work.
    is_new = not node.witnessed and files.node(word).is_folder and not _is_there_afterwards(call, inside)
    if (node.is_folder and not is_new) or (to.endswith("/") and not files.node(word).is_folder):
        return inherit(call, inside, to)
    return to


def _is_there_afterwards(call: Invocation, word: str) -> bool:
    path = call.process.files.path(word)
    return bool(path and call.world.records.from_after(path).kind)


def copy_item(call: Invocation) -> None:
    process, selection, recursive = call.process, Selection.of(call), call.switch("Recurse")
    if "ToSession" in call or "FromSession" in call:
        process.opaque()
        return
    within = Selection(selection.filter, (), selection.exclude)

    def wanted(name: str, folder: bool) -> bool:
        return not name or (Selection(exclude=within.exclude) if folder else within).accepts(paths.basename(name))

    for given in givens(call):
        for word in expand(call, given, selection if given.wild else Selection("", selection.include, within.exclude)):
            to = _destination(call, word)
            if pretends(call, "Copy File", word):
                continue
            if stands_for_paths(word):
                content = process.files.read(word) or ""
                may_overwrite(process, spelled(call, call.text("Destination") or "."), "what Copy-Item copied", content)
                continue
            members = gather(process, word, wanted if within else None, Links.FOLLOWED, recursive=recursive)
            if members and members[0].kind is Kind.FOLDER:
                process.files.make_folder(to, parents=True, exist_ok=True)
            place(process, members, to, Policy(keeps_time=True))
            _pass_through(call, to)
            call.check()


def move_item(call: Invocation) -> None:
    files = call.process.files
    for word in targets(call):
        to = _destination(call, word)
        if pretends(call, "Move File", word):
            continue
        if stands_for_paths(word):
            files.unknown_operand(FileAction.MOVED, word)
            folder = spelled(call, call.text("Destination") or ".")
            if call.switch("Force"):
                may_overwrite(call.process, folder, "what Move-Item moved")
            elif is_folder(call, folder):
                unlist(call.process, folder)
        elif call.switch("Force") and files.node(word).is_folder and files.node(to).witnessed and is_folder(call, to):
            _merge(call, word, to)
        elif operations.move(call, word.rstrip("/") or word, to, replace=call.switch("Force")):
            _pass_through(call, to)


def _merge(call: Invocation, word: str, to: str) -> None:
    """A folder that is forced onto another is moved file by file."""
    files = call.process.files
    source, target = files.path(word), files.path(to)
    if not source or not target or paths.is_within(target, source):
        call.error("Destination path cannot be a subdirectory of the source or the source itself.")
        return
    for folder, listing in list(call.world.walk(source)):
        call.run.step()
        files.make_folder(there := target + folder[len(source) :], exist_ok=True)
        for name in (name for name, node in listing.nodes.items() if not node.is_folder):
            operations.move(call, paths.join(folder, name), paths.join(there, name), replace=True)
        if not listing.complete:
            files.unnamed(FileAction.MOVED, folder, "*", Assurance.POSSIBLE)
    if call.process.status().ok:
        call.world.remove(source)


def rename_item(call: Invocation) -> None:
    """It never replaces a file, even with -Force."""
    for word in targets(call):
        folder, name = full_name(call, word).rpartition("/")[0], spelled(call, call.text("NewName"))
        to = full_name(call, name) if "/" in name.removeprefix("./") else paths.join(folder, name)
        if is_known(to + folder) and to.rpartition("/")[0].lower() not in (folder.lower(), f"{folder.lower()}/."):
            call.error("Cannot rename the specified target, because it represents a path or device name.")
        elif not pretends(call, "Rename File", word) and operations.move(call, word, to, replace=False):
            _pass_through(call, to)


def _pass_through(call: Invocation, word: str) -> None:
    if call.switch("PassThru"):
        call.emit(item(call, word))


def new_item(call: Invocation) -> None:
    kind, name = call.text("ItemType").lower() or "file", call.text("Name")
    if not name and not all(call.texts("Path") or [""]):
        raise ScriptError("Cannot bind argument to parameter 'Path' because it is null or empty.")
    content = "".join(map(to_text, call.values("Value")))
    for text in call.texts("Path") or ["."]:
        word = settled(call.process, spelled(call, paths.join(text, name) if name else text))
        if drive := other_drive(word):
            drives.set_value(call, *drive, content)
        elif not pretends(call, "Create File", word) and _create(call, word, kind, content):
            call.emit(item(call, word))
        call.check()


def _create(call: Invocation, word: str, kind: str, content: str) -> bool:
    """With -Force it makes the folders above, and puts an empty file in place of an old one."""
    files, force = call.process.files, call.switch("Force")
    if "directory".startswith(kind) or kind == "container":
        return files.make_folder(word, parents=True, exist_ok=force)
    if force and (folder := word.rpartition("/")[0]):
        files.make_folder(folder, parents=True, exist_ok=True)
    if not force and not operations.is_free(call, word):
        return False
    if any(each.startswith(kind) for each in _LINKS):
        if files.node(word, follow=False).is_folder and files.node(word).witnessed:
            operations.remove_folder(call, word, recursive=False)
        target = expand(call, Given(spelled(call, content), literal=True))[0]
        if kind[0] == "j":
            target = full_name(call, target)
            target = paths.JUNCTION + paths.native(target) if paths.is_windows(target) else target
        return call.process.status().ok and files.link(target, word)
    if "hardlink".startswith(kind):
        source = files.path(spelled(call, content))
        content = files.content(source) if source else unknown("a file's content")
    return operations.write(call, word, content)


def set_item(call: Invocation) -> None:
    for given in givens(call, piped=False):
        if drive := other_drive(given.word):
            drives.set_value(call, *drive, call.value("Value"))


CMDLETS: Mapping[str, Cmdlet] = {
    "Copy-Item": Cmdlet(
        copy_item, "Path Destination", f"{FILTERS} ToSession FromSession", "Recurse Force Container PassThru"
    ),
    "Move-Item": Cmdlet(move_item, "Path Destination", FILTERS, "Force PassThru"),
    "Rename-Item": Cmdlet(rename_item, "Path NewName", f"{LITERAL} Credential", "Force PassThru"),
    "New-Item": Cmdlet(new_item, "Path", "Name ItemType|Type Value|Target Credential", "Force"),
    "Set-Item": Cmdlet(set_item, "Path Value", FILTERS, "Force PassThru"),
    "Clear-Item": Cmdlet(set_item, "Path", FILTERS, "Force"),
}
