"""How a program hands a script to a shell."""

from forensics.replay.process import Process
from forensics.replay.run import Code
from forensics.replay.streams import Stream
from forensics.world.values import is_known, known_part
from parsers import paths
from parsers.records import Dialect


def shell_code(text: str, *options: str) -> Code:
    return Code(text=text, dialect=Dialect.BASH, options=frozenset(options))


def system_code(process: Process, text: str) -> Code:
    """For the system's own shell, which on Windows is cmd."""
    return Code(text=text, dialect=Dialect.CMD if paths.is_windows(process.cwd) else Dialect.BASH)


def captured(process: Process, command: str, label: str) -> str:
    """What a command prints, without the closing newline."""
    stdout = Stream()
    process.interpret(shell_code(command), label, process.child_context(stdout=stdout))
    return stdout.text.rstrip("\n")


def is_all_unknown(process: Process, script: str) -> bool:
    """Nothing of it can be replayed. If it was downloaded, that it ran is still recorded."""
    if is_known(script) or known_part(script).strip():
        return False
    process.run.note_downloads(script)
    return True


def await_typing(process: Process, dialect: Dialect, options: frozenset[str] = frozenset()) -> None:
    """A shell with no input stays open at a terminal, and later calls type into it."""
    if (call := process.run.call).interactive:
        process.world.note(("interactive", call.follows or call.key), dialect)
        process.interpret(Code(text="", dialect=dialect, options=options, typed=True))
