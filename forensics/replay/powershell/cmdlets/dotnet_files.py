"""`[IO.File]`, `[IO.Directory]`, `[IO.Path]` and their kin. None of them knows wildcards or `~`."""

from collections.abc import Callable, Mapping
from functools import partial

from forensics.model import Cause
from forensics.replay.powershell.cmdlets import operations
from forensics.replay.powershell.cmdlets.items import entries, item
from forensics.replay.powershell.cmdlets.path_names import exists
from forensics.replay.powershell.cmdlets.targets import full_name, inherit, native, temporary_folder
from forensics.replay.powershell.invocation import Invocation, StaticMember
from forensics.replay.powershell.shell import ScriptError
from forensics.replay.powershell.values import Value, items, lines, to_text
from forensics.replay.status import likely
from forensics.world.values import HOLE, unknown
from parsers import paths


def _word(call: Invocation, index: int = 0) -> str:
    text = to_text(call.argument(index))
    if not text:
        raise ScriptError("The path is empty.")
    if not call.shell.windows or text.startswith("\\\\"):
        return "./-" if text == "-" else text
    return inherit(call, text.replace("\\", "/"), text)


def _read_lines(call: Invocation) -> Value:
    return lines(operations.read_text(call, _word(call)) or "")


def _write(call: Invocation, *, append: bool, in_lines: bool = False) -> None:
    value = call.argument(1)
    texts = (
        [to_text(each) + call.shell.newline for each in items(value)] if in_lines else [operations.from_bytes(value)]
    )
    operations.write(call, _word(call), "".join(texts), append=append)


def _open(call: Invocation) -> Value:
    mode, access = (to_text(call.argument(index)).lower() for index in (1, 2))
    if mode == "open" and access == "read":
        return operations.reader(call, _word(call))
    return operations.writer(call, _word(call), append=mode not in ("create", "truncate"))


def _replace(call: Invocation) -> None:
    if to_text(call.argument(2)):
        operations.move(call, _word(call, 1), _word(call, 2), replace=True)
    operations.move(call, _word(call), _word(call, 1), replace=True)


def _exists(call: Invocation, *, folder: bool) -> Value:
    return bool(to_text(call.argument(0))) and call.run.decide(likely(exists(call, _word(call), folder=folder)))


def _delete(call: Invocation) -> None:
    call.process.files.remove(_word(call), force=True)


def _move(call: Invocation) -> None:
    operations.move(call, _word(call), _word(call, 1), replace=call.argument(2) is True)


def _create_directory(call: Invocation) -> Value:
    call.process.files.make_folder(_word(call), parents=True, exist_ok=True)
    return item(call, _word(call), container=True)


def _names(call: Invocation, *, folders: bool | None) -> Value:
    return [each.get("FullName") for each in entries(call, _word(call), call.arguments[1:], folders)]


def _change_folder(call: Invocation) -> None:
    call.shell.process_cwd = full_name(call, _word(call))


def _recycle(call: Invocation, *, recursive: bool) -> None:
    if any("sendtorecyclebin" in to_text(each).lower() for each in call.arguments[1:]):
        text = "It was put in the Recycle Bin, where it stays until that is emptied."
        call.run.explain(_word(call), Cause(code="trash", text=text))
    call.process.files.remove(_word(call), recursive=recursive)


def _combine(call: Invocation) -> Value:
    """A rooted part discards all that stands before it."""
    slash, joined = "\\" if call.shell.windows else "/", ""
    for part in filter(None, (to_text(each) for argument in call.arguments for each in items(argument))):
        joined = part if not joined or _is_rooted(call, part) else joined.removesuffix(slash) + slash + part
    return joined


def _is_rooted(call: Invocation, text: str) -> bool:
    return text.startswith("/") or (call.shell.windows and (text.startswith("\\") or text[1:2] == ":"))


def _full_path(call: Invocation) -> Value:
    full = full_name(call, word := _word(call))
    return native(call, paths.join(full, "") if word.endswith("/") else full)


def _of_name(compute: Callable[[str, str], str]) -> StaticMember:
    """`compute` is given the folder and the last name."""

    def member(call: Invocation) -> Value:
        text = to_text(call.argument(0))
        folder, _, name = (text.replace("\\", "/") if call.shell.windows else text).rpartition("/")
        return unknown("a part of a path") if HOLE.search(name) else native(call, compute(folder, name))

    return member


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if "." in name else name


def _change_extension(call: Invocation) -> Value:
    text, extension = to_text(call.argument(0)), to_text(call.argument(1)).lstrip(".")
    name = paths.basename(text.replace("\\", "/"))
    return text[: len(text) - len(name)] + _stem(name) + (extension and f".{extension}")


def temporary_file(call: Invocation) -> str:
    return native(call, paths.join(temporary_folder(call), unknown("$RANDOM") + ".tmp"))


_FILE: Mapping[str, StaticMember] = {
    "readalltext": lambda call: operations.read_text(call, _word(call)),
    "readallbytes": lambda call: operations.as_bytes(call.process.files.read(_word(call)) or ""),
    **dict.fromkeys(["readalllines", "readlines"], _read_lines),
    **dict.fromkeys(["writealltext", "writeallbytes"], partial(_write, append=False)),
    "writealllines": partial(_write, append=False, in_lines=True),
    "appendalltext": partial(_write, append=True),
    "appendalllines": partial(_write, append=True, in_lines=True),
    **dict.fromkeys(["openread", "opentext"], lambda call: operations.reader(call, _word(call))),
    **dict.fromkeys(["create", "createtext"], lambda call: operations.writer(call, _word(call), append=False)),
    "appendtext": lambda call: operations.writer(call, _word(call), append=True),
    "open": _open,
    "exists": partial(_exists, folder=False),
    "delete": _delete,
    "move": _move,
    "replace": _replace,
    "copy": lambda call: operations.copy_file(call, _word(call), _word(call, 1), replace=call.argument(2) is True),
    **dict.fromkeys(
        ["getattributes", "getlastwritetime", "getlastwritetimeutc"], lambda _: unknown("a file's details")
    ),
    **dict.fromkeys(["setattributes", "setlastwritetime", "setlastwritetimeutc"], lambda _: None),
}
_DIRECTORY: Mapping[str, StaticMember] = {
    "exists": partial(_exists, folder=True),
    "delete": lambda call: operations.remove_folder(call, _word(call), recursive=call.argument(1) is True),
    "move": _move,
    "createdirectory": _create_directory,
    **dict.fromkeys(["getfiles", "enumeratefiles"], partial(_names, folders=False)),
    **dict.fromkeys(["getdirectories", "enumeratedirectories"], partial(_names, folders=True)),
    **dict.fromkeys(["getfilesystementries", "enumeratefilesystementries"], partial(_names, folders=None)),
    "getparent": lambda call: item(call, _word(call)).get("Parent"),
    "getcurrentdirectory": lambda call: native(call, call.shell.process_cwd),
    "setcurrentdirectory": _change_folder,
}
_PATH: Mapping[str, StaticMember] = {
    "combine": _combine,
    "join": lambda call: native(call, "/".join(filter(None, map(to_text, call.arguments)))),
    "getfullpath": _full_path,
    "getfilename": _of_name(lambda _, name: name),
    "getfilenamewithoutextension": _of_name(lambda _, name: _stem(name)),
    "getextension": _of_name(lambda _, name: name[len(_stem(name)) :]),
    "getdirectoryname": _of_name(lambda folder, _: folder + "/" * folder.endswith(":")),
    "changeextension": _change_extension,
    "ispathrooted": lambda call: _is_rooted(call, to_text(call.argument(0))),
    "gettemppath": lambda call: native(call, paths.join(temporary_folder(call), "")),
    "gettempfilename": temporary_file,
    "getrandomfilename": lambda _: unknown("$RANDOM"),
    "directoryseparatorchar": lambda call: "\\" if call.shell.windows else "/",
    "altdirectoryseparatorchar": lambda _: "/",
    "pathseparator": lambda call: ";" if call.shell.windows else ":",
}
MEMBERS: Mapping[tuple[str, str], StaticMember] = {
    **{("io.file", name): member for name, member in _FILE.items()},
    **{("io.directory", name): member for name, member in _DIRECTORY.items()},
    **{("io.path", name): member for name, member in _PATH.items()},
    ("io.fileinfo", "new"): lambda call: item(call, _word(call), container=False),
    ("io.directoryinfo", "new"): lambda call: item(call, _word(call), container=True),
    ("io.streamreader", "new"): lambda call: operations.reader(call, _word(call)),
    ("io.streamwriter", "new"): lambda call: operations.writer(call, _word(call), append=call.argument(1) is True),
    ("microsoft.visualbasic.fileio.filesystem", "deletefile"): partial(_recycle, recursive=False),
    ("microsoft.visualbasic.fileio.filesystem", "deletedirectory"): partial(_recycle, recursive=True),
}
