"""Running a `.ps1` file."""

from collections.abc import Sequence

from forensics.replay.powershell.binding import Argument
from forensics.replay.powershell.blocks import call_block
from forensics.replay.powershell.parsing import parse_block
from forensics.replay.powershell.rendering import write
from forensics.replay.powershell.shell import Exit, Scope, ScriptError, Shell
from forensics.replay.powershell.values import Value, derived, to_text
from forensics.replay.process import Process
from forensics.replay.status import SUCCESS, Status


def run_file(
    shell: Shell, word: str, arguments: Sequence[Argument], piped: list[Value] | None, *, dotted: bool = False
) -> Status:
    word = word if shell.windows else word.replace("\\", "/")
    process = Process(shell.run, shell.context(), word, [to_text(each.words()) for each in arguments])
    name, said = word.replace("\\", "/").rpartition("/")[2], "".join(shell.run.scene.output.split())
    if f"{name}cannotbeloaded" in said or f"term'{word}'isnotrecognized" in said:
        raise ScriptError(f"{word} could not be run.")
    if (script := process.files.script(word)) is None:
        if not shell.run.decide(process.status()):
            raise ScriptError(f"{word} could not be read.")
        shell.sourced |= dotted
        write(shell, [derived(f"the output of {word}", *process.args)])
        return process.opaque()
    strict, outer, shell.file = shell.strict, shell.file, process.files.path(word) or ""
    try:
        with script.running(), shell.run.within(word):
            block = parse_block(shell, script.text)
            call_block(shell, block, arguments, piped, None if dotted else Scope(is_script=True))
    except Exit as leaving:
        shell.last_native = leaving.status
        return leaving.status
    finally:
        shell.file, shell.strict = outer, shell.strict if dotted else strict
    return SUCCESS
