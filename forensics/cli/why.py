"""`forensics why`: what happened to one path, and how a command reached it."""

import argparse

from forensics.cli.analyze import local_path
from forensics.cli.terminal import show

_EXAMPLES = """\
examples:
  forensics why case /home/me/app/notes.txt
  forensics why case ~/Documents
  forensics why case src/main.py"""

_HISTORIES = 3  # a bare file name may fit many paths


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "why",
        help="show what happened to one path, and why",
        description="Show a path's history from a case: each command that reached it, how, and the evidence.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("case", type=local_path, metavar="CASE", help="a folder that forensics analyze wrote")
    parser.add_argument("path", metavar="PATH", help="a file or folder: absolute, from ~, or relative to a session")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from forensics.output.names import Names
    from forensics.output.path_history import find_paths, history_of
    from forensics.output.reading import read_manifest, read_rows
    from forensics.output.rendering import render

    case, manifest = arguments.case, read_manifest(arguments.case)
    sessions, files = list(read_rows(case, manifest, "sessions")), list(read_rows(case, manifest, "files"))
    found = find_paths(arguments.path, files, sessions, manifest.inputs)
    histories = [history_of(path, files) for path in found[:_HISTORIES]]
    wanted = {row.command for history in histories for row in history.rows}
    text = render(
        "why.txt",
        Names(manifest.inputs, sessions),
        asked=arguments.path,
        histories=histories,
        others=found[_HISTORIES:],
        commands={row.id: row for row in read_rows(case, manifest, "commands") if row.id in wanted},
        manifest=manifest,
    )
    show(text)
    return 0
