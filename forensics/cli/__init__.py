"""The command line. Each subcommand is a module with `add_parser` and `run`, and imports what it needs when run."""

import argparse
import atexit
import errno
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from forensics.cli import (
    analyze,
    canary,
    collect,
    completion,
    demo,
    export,
    fleet,
    recover,
    report,
    sessions,
    show,
    snapshot,
    verify,
    why,
)
from forensics.cli.arguments import local_path
from forensics.cli.status import Status
from forensics.cli.stopping import Stopped, stoppable
from forensics.errors import ForensicsError
from forensics.output.inert import visible
from forensics.release import VERSION
from parsers.room import is_full

_SUBCOMMANDS = (
    analyze,
    recover,
    why,
    sessions,
    show,
    report,
    export,
    fleet,
    collect,
    verify,
    snapshot,
    canary,
    demo,
    completion,
)

_DESCRIPTION = """\
Replays a coding agent's session logs, without running anything, to show what
ran, what was lost and which credentials to rotate."""

_EXAMPLES = """\
examples:
  forensics analyze --since 2h         what Codex did on this machine lately
  forensics analyze --root /mnt/disk   a copy or mount of another machine
  forensics recover CASE --to DIR      bring lost files back
  forensics why CASE ~/notes.txt       what happened to one file

exit status: 0 finished; 1 --fail-on was met, or verify found a change;
2 a wrong call or no usable evidence"""

_SIGNALLED = 128
_CLOSED_PIPE = 141
_NEW_OBJECTS_PER_COLLECTION = 100_000


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when an option is added.
        super().__init__(**{"allow_abbrev": False, **options})

    def error(self, message: str) -> NoReturn:
        raise ForensicsError(f"{message.rstrip('.')}. See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # the process is ours, and neither its imports nor its exit need a search for cycles
        gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with stoppable():
            return _run(argv)
    except KeyboardInterrupt as interrupt:
        stop = interrupt if isinstance(interrupt, Stopped) else Stopped(signal.SIGINT)
        return _end(_SIGNALLED + stop.number, str(stop))
    except BrokenPipeError:
        return _end(_CLOSED_PIPE)
    except Exception as error:
        if message := _explanation(error):
            return _end(Status.WRONG_CALL, message)
        if sys.flags.dev_mode:
            raise
        _report_bug(error)
        return Status.BUG


def _explanation(error: Exception) -> str | None:
    """What went wrong, if the user can put it right."""
    if isinstance(error, ForensicsError):
        return str(error)
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return "Out of memory. Close other programs, try --jobs 1, or give fewer rollouts at a time."
    if isinstance(error, OSError) and is_full(error):
        return f"No room to write ({error.strerror}). Free some space, or send the output and TMPDIR to another disk."
    if isinstance(error, FileNotFoundError) and "No usable temporary directory" in str(error):  # from `tempfile`
        return "No temporary folder can be written to. Free some space, or set TMPDIR to another disk."
    return None


def _end(status: int, message: str | None = None) -> int:
    """Either stream may be full or gone. Python flushes both again as it exits, and would complain."""
    for stream, text in ((sys.stdout, ""), (sys.stderr, f"forensics: {visible(message)}\n" if message else "")):
        try:
            stream.write(text)
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status


def _report_bug(error: Exception) -> None:
    """An error's text may quote evidence, before it is known what in that needs masking."""
    import traceback

    traceback.print_tb(error.__traceback__)
    print(
        f"forensics: stopped by a bug ({type(error).__name__}). Please report the lines above. "
        "The error's text may hold a credential; set PYTHONDEVMODE=1 to see it.",
        file=sys.stderr,
    )


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="forensics",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}", help="show the version and exit")
    parser.set_defaults(parser=parser)  # completion describes all of it
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for subcommand in _SUBCOMMANDS:
        subcommand.add_parser(subparsers)
    return parser


def _run(argv: Sequence[str] | None) -> int:
    parser = build_parser()
    try:
        arguments, extra = parser.parse_known_args(argv)
        if extra and ("evidence" not in arguments or any(word.startswith("-") for word in extra)):
            parser.error(f"unrecognized arguments: {' '.join(extra)}")
        if extra:  # argparse stops collecting paths at the first option
            arguments.evidence += map(local_path, extra)
        if "run" not in arguments:
            parser.print_help(sys.stderr)
            return Status.WRONG_CALL
        status: int = arguments.run(arguments)
        return status
    except argparse.ArgumentTypeError as error:
        parser.error(str(error))
    finally:
        sys.stdout.flush()
