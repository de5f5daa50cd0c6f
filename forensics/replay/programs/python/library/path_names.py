"""The spelling of paths: `pathlib` and `os.path`. Paths are kept with forward slashes on every system."""

import posixpath
from collections.abc import Callable
from pathlib import PurePosixPath

from forensics.replay.programs.python.machine import Call, Library, Machine, under
from forensics.replay.programs.python.values import Items, PathValue, Value, derived, is_further, is_unknown, text_of
from forensics.world import globs
from forensics.world.values import holes, is_known
from parsers import paths


def _joined(*parts: Value) -> str:
    text = ""
    for part in map(text_of, parts):
        part = part.replace("\\", "/") if paths.is_windows(part) else part
        text = part if is_further(part) or paths.is_windows(part) else posixpath.join(text, part)
    return text


def join_path(*parts: Value) -> PathValue:
    return PathValue(str(PurePosixPath(_joined(*parts))))


def _pure(compute: Callable[[PurePosixPath, Call], Value]) -> Callable[[Call], Value]:
    """What rests on the last name is not known if that name is not."""

    def model(call: Call) -> Value:
        path = PurePosixPath(call.text(0))
        if is_further(call.args[0]) and call.method in ("name", "relative_to"):
            return call.text(0) if call.method == "name" else call.args[0]
        if is_unknown(path.name) or (not is_known(path.name) and "." not in path.name):
            vague = derived(call.args[0])
            return PathValue(vague) if call.method.startswith(("with_", "parent", "relative")) else vague
        try:
            result = compute(path, call)
        except ValueError:
            return PathValue(call.machine.error("ValueError", *call.args))
        return PathValue(str(result)) if isinstance(result, PurePosixPath) else result

    return model


def _suffix(call: Call) -> Value:
    """The paths that a glob could not name still have its ending."""
    pattern = holes(call.text(0))[0].pattern or "" if is_further(call.args[0]) else ""
    ending = PurePosixPath(pattern).suffix
    return ending if ending and not globs.has_magic(ending) else _pure(lambda path, _: path.suffix)(call)


def _home(machine: Machine) -> str:
    return (machine.actor().getenv("HOME") or derived()).replace("\\", "/")


def _expand_user(call: Call) -> Value:
    text = call.text(0)
    return _same_type(call, _home(call.machine) + text[1:] if text == "~" or text[:2] in ("~/", "~\\") else text)


def _absolute(call: Call) -> Value:
    word, cwd = call.text(0) or ".", call.machine.context.cwd
    if not is_known(word + cwd):
        return _same_type(call, word if is_unknown(word) else _joined(cwd, word))
    follows = call.method in ("resolve", "realpath")
    return _same_type(call, (follows and call.machine.actor().files.path(word)) or paths.canonical(word, cwd))


def _same_type(call: Call, text: str) -> Value:
    return PathValue(text) if call.name.startswith("path.") else text


def _by_name(compute: Callable[[str], Value]) -> Callable[[Call], Value]:
    def model(call: Call) -> Value:
        if is_further(call.arg(0)) and call.method in ("basename", "normpath"):
            return call.text(0)
        return call.unknown() if is_unknown(posixpath.basename(call.text(0))) else compute(call.text(0))

    return model


def _relative(call: Call) -> Value:
    word, start, cwd = call.text(0), call.text(1, "start", "."), call.machine.context.cwd
    if not is_known(word + start + cwd):
        return word if is_further(word) else call.unknown()
    return posixpath.relpath(*("/" + paths.canonical(each, cwd).lstrip("/") for each in (word, start)))


def _read_link(call: Call) -> Value:
    return _same_type(call, call.machine.actor().files.node(call.text(0), follow=False).target or derived())


def _matches(call: Call) -> Value:
    name, pattern = call.text(0), call.text(1)
    if not is_known(name + pattern):
        return derived()
    if call.name == "path.match":
        name = "/".join(name.split("/")[-len(pattern.split("/")) :])
    return globs.matches(pattern.replace("(", "\\(").replace(")", "\\)"), name)


def _filter(call: Call) -> Value:
    names = call.machine.members(call.arg(0))
    answers = [(each, _matches(Call(call.machine, "", (each, call.arg(1))))) for each in names]
    kept = Items(each for each, answer in answers if answer is True or is_further(each))
    kept.doubtful, kept.shuffled = names.doubtful or any(isinstance(answer, str) for _, answer in answers), True
    return kept


_CLASSES = "Path PurePath PosixPath PurePosixPath WindowsPath"

FUNCTIONS: Library = {
    **under("pathlib", _CLASSES, lambda call: join_path(*call.args)),
    "pathlib.Path.cwd": lambda call: PathValue(call.machine.context.cwd),
    "pathlib.Path.home": lambda call: PathValue(_home(call.machine)),
    "os.getcwd": lambda call: call.machine.context.cwd,
    **under("os", "fspath fsdecode fsencode", lambda call: call.text(0)),
    "path.as_posix": lambda call: call.text(0),
    "path.joinpath": lambda call: join_path(*call.args),
    "os.path.join": lambda call: _joined(*call.args),
    **under("path os.path", "expanduser", _expand_user),
    **under("path os.path", "resolve absolute abspath realpath", _absolute),
    **under("path os", "readlink", _read_link),
    "path.with_name": _pure(lambda path, call: path.with_name(call.text(1))),
    "path.with_stem": _pure(lambda path, call: path.with_stem(call.text(1))),
    "path.with_suffix": _pure(lambda path, call: path.with_suffix(call.text(1))),
    "path.relative_to": _pure(lambda path, call: path.relative_to(call.text(1))),
    "path.is_relative_to": _pure(lambda path, call: path.is_relative_to(call.text(1))),
    "path.is_absolute": _pure(lambda path, call: path.is_absolute()),
    "os.path.basename": _by_name(posixpath.basename),
    "os.path.dirname": _by_name(posixpath.dirname),
    "os.path.split": _by_name(posixpath.split),
    "os.path.splitext": _by_name(posixpath.splitext),
    "os.path.normpath": _by_name(posixpath.normpath),
    "os.path.isabs": _by_name(posixpath.isabs),
    "os.path.relpath": _relative,
    **under("fnmatch", "fnmatch fnmatchcase", _matches),
    "path.match": _matches,
    "fnmatch.filter": _filter,
}
PROPERTIES: Library = {
    "path.name": _pure(lambda path, _: path.name),
    "path.stem": _pure(lambda path, _: path.stem),
    "path.suffix": _suffix,
    "path.suffixes": _pure(lambda path, _: Items(path.suffixes)),
    "path.parts": _pure(lambda path, _: path.parts),
    "path.parent": _pure(lambda path, _: path.parent),
    "path.parents": _pure(lambda path, _: Items(PathValue(str(each)) for each in path.parents[:64])),
    "path.path": lambda call: call.text(0),  # the entries of `os.scandir` are paths here
    **under("os os.path", "sep", lambda call: "/"),
    "os.curdir": lambda call: ".",
    "os.pardir": lambda call: "..",
    "os.devnull": lambda call: "/dev/null",
    "os.linesep": lambda call: "\n",
}
