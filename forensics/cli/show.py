"""`forensics show`: one row of a case, with its evidence and context."""

import argparse

from forensics.cli.analyze import local_path
from forensics.cli.sessions import print_json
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
    parser.add_argument("--json", action="store_true", help="print a JSON object")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    import orjson

    from forensics.output.codec import encode
    from forensics.output.lookup import digest_around, look_up
    from forensics.output.rendering import render

    case = digest_around(arguments.case, arguments.id)
    shown = look_up(arguments.id, case)
    if arguments.json:
        context = {
            name: getattr(shown, name) for name in ("excerpts", "command", "prompt", "before", "after", "related")
        }
        print_json(encode({"table": shown.entry.table, "row": shown.entry.row, **context}))
    else:
        show(render("show.txt", case.names, case=case, shown=shown, fields=orjson.loads(encode(shown.entry.row))))
    return 0
