"""The command line. Each subcommand is a module with `add_parser` and `run`, and imports what it needs when run."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

from forensics.cli import (
    analyze,
    canary,
    collect,
    completion,
    demo,
    export,
    recover,
    report,
    sessions,
    show,
    snapshot,
    verify,
    why,
)
from forensics.errors import ForensicsError
from forensics.output.inert import visible

_SUBCOMMANDS = (
    analyze,
    recover,
    why,
    sessions,
    show,
    report,
    export,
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

exit status: 0 finished; 1 --fail-on was met; 2 a wrong call or no usable evidence"""

_WRONG_CALL = 2
_BUG = 70
_INTERRUPTED = 130
_CLOSED_PIPE = 141


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when an option is added.
        super().__init__(**{"allow_abbrev": False, **options})

    def error(self, message: str) -> NoReturn:
        raise ForensicsError(f"{message.rstrip('.')}. See `{self.prog} --help`.")


class _Version(argparse.Action):
    """Unlike argparse's own, looks the version up only when asked."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version

        print(parser.prog, version("rollout-forensics"))
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with _tidy_when_stopped():
            return _run(argv)
    except ForensicsError as error:
        print(f"forensics: {visible(str(error))}", file=sys.stderr)
        return _WRONG_CALL
    except KeyboardInterrupt:
        print("forensics: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits
        return _CLOSED_PIPE
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        _report_bug(error)
        return _BUG


def _report_bug(error: Exception) -> None:
    """An error's text may quote evidence, before it is known what in that needs masking."""
    import traceback

    traceback.print_tb(error.__traceback__)
    print(
        f"forensics: stopped by a bug ({type(error).__name__}). Please report the lines above. "
        "The error's text may hold a credential; set PYTHONDEVMODE=1 to see it.",
        file=sys.stderr,
    )


@contextmanager
def _tidy_when_stopped() -> Iterator[None]:
    """Being terminated, or losing the terminal, must remove the spool and an unfinished case, as Ctrl-C does."""
    with ExitStack() as stack:
        for number in signal.Signals:
            stops = number.name in ("SIGTERM", "SIGHUP", "SIGBREAK")
            if stops and signal.getsignal(number) is signal.SIG_DFL:  # respects nohup
                signal.signal(number, lambda number, _frame: sys.exit(128 + number))
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield


def _run(argv: Sequence[str] | None) -> int:
    parser = _Parser(
        prog="forensics",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    parser.set_defaults(parser=parser)  # completion describes all of it
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for subcommand in _SUBCOMMANDS:
        subcommand.add_parser(subparsers)
    try:
        arguments, extra = parser.parse_known_args(argv)
        if extra and ("evidence" not in arguments or any(word.startswith("-") for word in extra)):
            parser.error(f"unrecognized arguments: {' '.join(extra)}")
        if extra:  # argparse stops collecting paths at the first option
            arguments.evidence += map(analyze.local_path, extra)
        if "run" not in arguments:
            parser.print_help(sys.stderr)
            return _WRONG_CALL
        status: int = arguments.run(arguments)
        return status
    except argparse.ArgumentTypeError as error:
        parser.error(str(error))
    finally:
        sys.stdout.flush()
