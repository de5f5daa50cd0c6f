"""The module `path`."""

import posixpath
from collections.abc import Callable

from forensics.replay.programs.node.runtime import Function, Runtime, failure
from forensics.replay.programs.node.values import text_of, to_script
from forensics.world.values import is_known, unknown
from parsers import paths
from parsers.languages.javascript import UNDEFINED, HostObject, Machine, Unknown, Value


def path_module(runtime: Runtime) -> HostObject:
    """Paths are handled with forward slashes, which Windows takes too."""

    def function(compute: Callable[..., str]) -> Function:
        def call(run: Machine, *arguments: Value) -> Value:
            if any(each is UNDEFINED or each is None for each in arguments):
                raise failure("ERR_INVALID_ARG_TYPE")
            words = [text_of(run, each) for each in arguments or ["."]]
            if paths.is_windows(runtime.cwd):
                words = [word.replace("\\", "/") for word in words]
            return to_script(compute(*words))

        return call

    def resolve(*words: str) -> str:
        start = max((at for at, word in enumerate(words) if _is_absolute(word)), default=None)
        parts = [runtime.cwd, *words] if start is None else words[start:]
        return _join(*parts).rstrip("/") or "/"

    def of_name(compute: Callable[..., str]) -> Function:
        return function(
            lambda word, *rest: compute(word, *rest) if is_known(paths.basename(word)) else unknown("part of a path")
        )

    members = {
        "join": function(_join),
        "normalize": function(_join),
        "resolve": function(resolve),
        "dirname": of_name(lambda word, *_: posixpath.dirname(word.rstrip("/") or "/") or "."),
        "basename": of_name(lambda word, suffix="", *_: paths.basename(word).removesuffix(suffix)),
        "extname": of_name(lambda word, *_: posixpath.splitext(word)[1]),
        "relative": function(lambda start, to=".", *_: _relative(resolve(start), resolve(to))),
        "isAbsolute": lambda run, word="", *_: _is_absolute(word) if isinstance(word, str) else Unknown(kind="boolean"),
        "sep": "/",
    }
    module = HostObject(members)
    module.members["posix"] = module
    return module


def _is_absolute(word: str) -> bool:
    """An unknown start may be absolute, so the working folder cannot be put before it."""
    return word.startswith("/") or paths.is_windows(word) or not is_known(word.partition("/")[0])


def _join(*words: str) -> str:
    joined = "/".join(filter(None, words))
    if not is_known(joined):
        return joined
    plain = posixpath.normpath(joined).replace("//", "/")
    return plain + "/" * (joined.endswith("/") and plain != "/")


def _relative(start: str, to: str) -> str:
    if not is_known(start + to):
        return unknown("a relative path")
    return "" if start == to else posixpath.relpath("/" + to, "/" + start)
