"""`forensics why`: what happened to one path, and how a command reached it."""

import argparse

from forensics.cli.arguments import local_path, path_text, warn_of_unknown_tables
from forensics.cli.terminal import show

_EXAMPLES = """\
examples:
  forensics why case /home/me/app/notes.txt
  forensics why case ~/Documents
  forensics why case src/main.py --json"""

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
    parser.add_argument("path", type=path_text, metavar="PATH", help="a file or folder: absolute, from ~, or relative")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from forensics.output.exports.json_results import as_json, histories
    from forensics.output.queries.path_history import digest_about, find_paths, history_of, unclear_mentions
    from forensics.output.reports.rendering import render

    warn_of_unknown_tables(arguments.case)
    case = digest_about(arguments.case, arguments.path)
    found = find_paths(arguments.path, case)
    if arguments.json:
        print(as_json(histories(case, arguments.path, found)), end="")
        return 0
    text = render(
        "why.txt",
        case.names,
        case=case,
        asked=arguments.path,
        histories=[history_of(path, case) for path in found[:_HISTORIES]],
        others=found[_HISTORIES:],
        mentions=unclear_mentions(arguments.path, case),
    )
    show(text)
    return 0
