"""`forensics canary`: lay out fake credentials, to test a sandbox with."""

import argparse
import os

from forensics.cli.arguments import local_path
from forensics.errors import ForensicsError

_EXAMPLES = """\
examples:
  forensics canary ~/canary
  forensics canary ~/canary --late"""


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "canary",
        help="lay out fake credentials, to test what the sandbox denies",
        description="Lay out a workspace of fake credentials, and print the steps and a prompt.\n"
        "Analysing that session says of each whether it was denied, read or never attempted.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("folder", type=local_path, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--late", action="store_true", help="add the last canary to DIR, once Codex has started")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from forensics.controls.canary_workspace import add_late, lay_out, steps

    folder, windows = arguments.folder.absolute(), os.name == "nt"
    if not str(folder).isprintable():
        raise ForensicsError("The folder's path has a character that cannot be printed in a command. Give another.")
    if arguments.late:
        print(f"Made {add_late(folder)}. Now give Codex the prompt.")
    else:
        print(steps(str(folder), lay_out(folder, windows=windows), windows=windows), end="")
    return 0
