"""Programs that run a shell script, or the agent's own patches."""

from collections.abc import Mapping
from dataclasses import replace

from forensics.replay.patches import apply_patch
from forensics.replay.process import Process, Program
from forensics.replay.programs.children import await_typing, is_all_unknown
from forensics.replay.run import Code
from forensics.replay.shell_options import set_options
from forensics.replay.status import SUCCESS, Status
from forensics.replay.streams import Stream
from parsers.records import Dialect


def shell(process: Process) -> Status | None:
    given: set[str] = set()
    words = set_options(given, process.args)
    if given & {"--version", "--help"}:
        return process.prints_only()
    dialect = Dialect.ZSH if process.name == "zsh" else Dialect.BASH
    options = frozenset(given)
    if "c" in given:
        text, name, *arguments = [*words, "", ""][: max(len(words), 2)]
        return process.interpret(Code(text=text, dialect=dialect, name=name, arguments=arguments, options=options))
    if words and "s" not in given:
        return _run_file(process, Code(text="", dialect=dialect, name=words[0], arguments=words[1:], options=options))
    if process.context.stdin is None:
        await_typing(process, dialect, options)
        return SUCCESS
    text = process.read_stdin()
    if is_all_unknown(process, text):
        return process.opaque("a script from a pipe")
    code = Code(text=text, dialect=dialect, arguments=words, options=options)
    return process.interpret(code, context=process.child_context(stdin=Stream()))


def _run_file(process: Process, code: Code) -> Status | None:
    if "noexec" in code.options:
        process.files.read(code.name)
        return None
    script = process.files.script(code.name)
    if script is None:
        return process.opaque(code.name) if process.status().ok else None
    with script.running():
        return process.interpret(replace(code, text=script.text), code.name)


def patch_tool(process: Process) -> Status:
    return apply_patch(process, process.args[0] if process.args else process.read_stdin())


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(["sh", "bash", "zsh", "dash", "ash", "ksh"], shell),
    **dict.fromkeys(["apply_patch", "applypatch"], patch_tool),
}
