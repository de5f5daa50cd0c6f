"""From the text of a script to a running PowerShell, and to its exit code."""

from forensics.replay.powershell.binding import Argument
from forensics.replay.powershell.blocks import call_block, run_block
from forensics.replay.powershell.parsing import parse_block
from forensics.replay.powershell.script_files import run_file
from forensics.replay.powershell.shell import Exit, LeaveLoop, Output, ScriptError, Shell
from forensics.replay.powershell.statements import execute
from forensics.replay.powershell.values import lines
from forensics.replay.run import Code, Run
from forensics.replay.status import FAILURE, SUCCESS, Status
from forensics.replay.streams import Context
from parsers.records import Dialect


def interpret_powershell(run: Run, context: Context, code: Code) -> Status:
    """Code with a name and no text is a file to run, as with `-File`."""
    windows = run.world.windows
    shell = Shell(
        run=run,
        legacy=code.dialect is Dialect.POWERSHELL and windows,
        windows=windows,
        cwd=context.cwd,
        cwd_causes=context.cwd_causes,
        process_cwd=context.cwd,
        env={name.upper() if windows and name[0] != "=" else name: value for name, value in context.env.items()},
        host=context.stdout,
        output=Output(context.stdout),
        errors=context.errors,
        source=code.text,
        run_block=run_block,
        execute=execute,
    )
    piped = lines(context.stdin.read()) if context.stdin else None
    shell.scopes[0].variables["input"] = piped
    try:
        if code.name and not code.text:
            return run_file(shell, code.name, [*map(_argument, code.arguments)], piped)
        call_block(shell, parse_block(shell, code.text), (), piped)
    except Exit as leaving:
        return leaving.status
    except LeaveLoop:  # outside a loop, `break` ends the script
        return SUCCESS
    except ScriptError:
        return FAILURE
    return shell.last


def _argument(word: str) -> Argument:
    if not word.startswith("-") or not word[1:2].isalpha():
        return Argument(word)
    option, colon, value = word.partition(":")
    return Argument({"$true": True, "$false": False}.get(value.lower(), value), option, attached=bool(colon))
