"""`forensics export`: a case in the formats of other tools."""

import argparse
import sys

from forensics.cli.arguments import local_path, warn_of_unknown_tables
from forensics.errors import ForensicsError

_DESCRIPTION = """\
Write a case for another tool: its timeline for Timesketch (jsonl or csv), its
file events for mactime (bodyfile), or its findings and credentials as SARIF.
Only the case is read."""

_EXAMPLES = """\
examples:
  forensics export case --format jsonl --out timesketch.jsonl
  forensics export case --format bodyfile | mactime -d -y
  forensics export case --format sarif --out agent.sarif
  forensics export --schema"""


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "export",
        help="write a case for Timesketch, mactime or a SARIF viewer",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, add_choice = parser.add_argument, parser.add_mutually_exclusive_group(required=True).add_argument
    add("case", nargs="?", type=local_path, metavar="CASE", help="a folder that forensics analyze wrote")
    add_choice("--format", type=str.lower, choices=("jsonl", "csv", "bodyfile", "sarif"), help="what to write")
    add_choice("--schema", action="store_true", help="write the JSON Schema of the tables; takes no CASE")
    add("--out", type=local_path, metavar="FILE", help="a new file to write (default: standard output)")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from forensics.evidence.new_file import new_file
    from forensics.output.exports import exported
    from forensics.output.exports.json_results import as_json
    from forensics.output.stored.schema import case_schema

    if arguments.schema == bool(arguments.case):
        raise ForensicsError("Give CASE with --format, or --schema without CASE. See `forensics export --help`.")
    if arguments.case:
        warn_of_unknown_tables(arguments.case)
    content = [as_json(case_schema()).encode()] if arguments.schema else exported(arguments.case, arguments.format)
    if arguments.out:
        with new_file(arguments.out) as (file, _):
            file.writelines(content)
    else:
        sys.stdout.buffer.writelines(content)
    return 0
