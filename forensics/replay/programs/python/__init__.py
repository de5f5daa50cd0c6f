"""Python: its command line here, and an abstract interpreter for its scripts beside it. No script is ever run."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from forensics.replay.process import Process, Program
from forensics.replay.programs.children import is_all_unknown
from forensics.replay.programs.python.main_modules import TOOLS
from forensics.replay.status import FAILURE, SUCCESS, Status
from forensics.world.values import describe
from parsers import paths

if TYPE_CHECKING:
    from forensics.replay.programs.python.interpreter import Interpreter

_OPTION = re.compile(r"-[bBdEiIOPqsSuvx]*(?:([cmWX])(.*))?", re.S)
_VERSION = re.compile(r"-\d[\d.]*(?:-\d+)?|-V:.*")  # for the launcher on Windows
_UNOPENED = re.compile(r"can't open file '([^\n]{1,1000}?)': \[Errno")


def python(process: Process) -> Status | None:
    words = list(process.args)
    while words and words[0].startswith("-") and words[0] != "-":
        word = words.pop(0)
        if word == "--" or _VERSION.fullmatch(word):
            continue
        if not (option := _OPTION.fullmatch(word)):
            return process.prints_only()
        value = (option[2] or (words.pop(0) if words else "")) if option[1] else ""
        if option[1] == "c":
            return _run_text(process, value, "<string>", ["-c", *words])
        if option[1] == "m":
            return _run_module(process, value, words)
    if words and words[0] != "-":
        return _run_file(process, words[0], words[1:])
    if process.context.stdin is None:
        # Started from a shell's prompt, nothing tells when the typing goes to the shell again.
        if (call := process.run.call).interactive and not call.follows:
            process.world.note(("prompt", call.key), (_type_into, process.name, process.cwd, process.context.env))
        return SUCCESS
    return _run_text(process, process.read_stdin(), "<stdin>", words or [""])


def _type_into(process: Process, typed: str) -> Status:
    from forensics.replay.programs.python.prompt import type_into

    return type_into(process, typed)


def _interpreter(process: Process, argv: list[str], folder: str) -> "Interpreter":
    from forensics.replay.programs.python.interpreter import Interpreter  # most histories never need it

    return Interpreter(process, argv, folder)


def _run_text(process: Process, text: str, file: str, argv: list[str], folder: str = ".", package: str = "") -> Status:
    if is_all_unknown(process, text):
        return process.opaque("a Python script whose text is not known")
    with process.run.within(None if file.startswith("<") else describe(argv[0])):
        return _interpreter(process, argv, folder).main(text, file, package)


def _run_file(process: Process, word: str, args: list[str], package: str | None = None) -> Status | None:
    files = process.files
    word = paths.join(word, "__main__.py") if files.node(word).is_folder else word
    path = files.path(word)
    if (
        path
        and any(files.path(each) == path for each in _UNOPENED.findall(process.output))
        and not files.node(word).exists
    ):
        return FAILURE
    script = files.script(word)
    if paths.basename(word) == "manage.py" and (script is None or "django" in script.text.lower()):
        if script is None and not process.status().ok:
            return None
        if script:
            with script.running():
                _run_text(process, script.text, path or word, [word, *args], paths.parent(path) if path else ".")
        return process.launch(["django-admin", *args])  # which is what the script hands its arguments to
    if script is None or "\0" in script.text[:1024]:
        return process.opaque(word) if process.status().ok else None
    folder = paths.parent(path) if path and package is None else "."
    with script.running():
        return _run_text(process, script.text, path or word, [word, *args], folder, package or "")


def _run_module(process: Process, name: str, args: list[str]) -> Status | None:
    if f"No module named {name}\n" in process.output:
        return FAILURE
    if tool := TOOLS.get(name):
        return tool(process, args)
    for root in (".", *filter(None, (process.context.env.get("PYTHONPATH") or "").split(":")), "src"):
        stem = paths.join(root, name.replace(".", "/")).removeprefix("./")
        for word, package in ((f"{stem}/__main__.py", name), (f"{stem}.py", name.rpartition(".")[0])):
            if process.files.node(word).exists:
                return _run_file(process, word, args, package)
    return process.launch(["django-admin" if name == "django" else name, *args]) if name else FAILURE


PROGRAMS: Mapping[str, Program] = dict.fromkeys(["python", "python3", "pythonw", "py", "pypy", "pypy3"], python)
