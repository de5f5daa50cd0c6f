"""The modules of the standard library that people run with `-m`."""

from collections.abc import Callable, Mapping

from forensics.model import FileAction
from forensics.replay.effects import FileEffect
from forensics.replay.options import parse_options
from forensics.replay.process import Process
from forensics.replay.programs.archive_contents import member_name, pack, unpack
from forensics.replay.programs.transfers import Links, gather, named_from
from forensics.replay.status import UNDECIDED, Odds, Status
from forensics.world.values import is_known, unknown
from parsers import paths

Tool = Callable[[Process, list[str]], Status | None]


def _json_tool(process: Process, args: list[str]) -> Status | None:
    source, *target = parse_options(args, "indent").operands or ["-"]
    if (content := process.files.read(source)) is None:
        return None
    pretty = unknown("the output of json.tool", content, intact=True)
    if target:
        process.files.write(target[0], pretty)
    else:
        process.print(pretty)
    return UNDECIDED


def _venv(process: Process, args: list[str]) -> None:
    options = parse_options(args, "prompt")
    for word in options.operands:
        if options.has("clear"):
            process.files.remove(word, recursive=True, force=True)
        path = process.files.path(word)
        if path and not process.world.node(path).exists:
            process.emit(FileEffect(action=FileAction.CREATED, path=path, folder=True))
        process.files.make_folder(word, parents=True, exist_ok=True)
    process.world.disturb()


def _serve(process: Process, args: list[str]) -> Status:
    """Whoever could reach it could read the folder. Only its own log can tell who did."""
    process.run.may_stop(Odds.UNKNOWN)
    return process.prints_only()


def _check_files(process: Process, args: list[str]) -> Status:
    for word in parse_options(args, "x j i d s p o r e").operands:
        if not process.files.node(word).is_folder:
            process.files.read(word)
    return process.prints_only()


def _archive(zipped: bool) -> Tool:
    def tool(process: Process, args: list[str]) -> Status | None:
        options = parse_options(args, "filter")
        archive, *rest = options.operands or [""]
        if options.has("c", "create"):
            links, name = Links.FOLLOWED if zipped else Links.KEPT, paths.basename if zipped else member_name
            members = [each for word in rest for each in named_from(name(word), gather(process, word, links=links))]
            process.files.write(archive, pack(process, members), edit=False)
            return None
        if options.has("e", "extract"):
            return unpack(process, archive, rest[0] if rest else ".", zipped=zipped)
        process.files.read(archive)
        return process.prints_only()

    return tool


def _base64(process: Process, args: list[str]) -> Status:
    return process.launch(["base64", *("-d" if word == "-u" else word for word in args if word != "-e")])


def _informs(process: Process, args: list[str]) -> Status:
    return process.prints_only(*(word for word in args if not is_known(word)))


TOOLS: Mapping[str, Tool] = {
    **dict.fromkeys(["json.tool", "json"], _json_tool),
    **dict.fromkeys(["venv", "virtualenv"], _venv),
    **dict.fromkeys(["http.server", "SimpleHTTPServer"], _serve),
    **dict.fromkeys(["py_compile", "compileall", "ast", "tokenize", "dis", "tabnanny"], _check_files),
    **dict.fromkeys(["site", "sysconfig", "platform", "pydoc", "calendar", "this", "uuid", "ensurepip"], _informs),
    "zipfile": _archive(zipped=True),
    "tarfile": _archive(zipped=False),
    "base64": _base64,
}
