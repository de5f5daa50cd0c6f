"""`forensics show`: one row of a case, with its evidence and context."""

import argparse

from forensics.cli.arguments import local_path, warn_of_unknown_tables
from forensics.cli.terminal import show

_EXAMPLES = """\
examples:
  forensics show case L27
  forensics show case 456789ab:L27
  forensics show case cmd-3fa1 --json"""


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "show",
        help="show one row or cited line, with its evidence and context",
        description="Show one row of a case, with its evidence, what surrounds it and the rows that refer to it.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("case", type=local_path, metavar="CASE", help="a folder that forensics analyze wrote")
    parser.add_argument("id", metavar="ID", help="a row's id, its start or end, or a cited line such as L27")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    import orjson

    from forensics.output.exports.json_results import as_json, row_in_context
    from forensics.output.queries.lookup import digest_around, look_up
    from forensics.output.reports.rendering import render
    from forensics.output.stored.codec import encode

    warn_of_unknown_tables(arguments.case)
    case = digest_around(arguments.case, arguments.id)
    shown = look_up(arguments.id, case)
    if arguments.json:
        print(as_json(row_in_context(shown)), end="")
    else:
        show(render("show.txt", case.names, case=case, shown=shown, fields=orjson.loads(encode(shown.entry.row))))
    return 0
