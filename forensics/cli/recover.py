"""`forensics recover`: the files of a case, as they were before the agent changed them."""

import argparse

from forensics.cli.arguments import local_path, path_text, warn_of_unknown_tables
from forensics.cli.progress import progress_bar

_DESCRIPTION = """\
Read a case's evidence again, and write each file that the agent removed or
changed beneath DIR, as it was before the first change. Nothing is overwritten.
Partial files and older versions go to DIR/_recovery, with a manifest."""

_EXAMPLES = """\
examples:
  forensics recover case --to /mnt/usb/back --dry-run
  forensics recover case --to /mnt/usb/back
  forensics recover case --to back --path src/app.py --path ~/Documents"""


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "recover",
        help="bring back removed and changed files, into a new folder",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("case", type=local_path, metavar="CASE", help="a folder that forensics analyze wrote")
    add("--to", type=local_path, metavar="DIR", required=True, help="where to write; best on another disk")
    add("--path", type=path_text, action="append", metavar="PATH", help="only this file or folder; may be repeated")
    add("--dry-run", action="store_true", help="list what would be written, and write nothing")
    add("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from forensics import pipeline
    from forensics.output.digest import read_digest
    from forensics.output.exports.json_results import as_json, recovery
    from forensics.output.reports.rendering import render
    from forensics.output.stored.reading import command_ids

    warn_of_unknown_tables(arguments.case)
    case = read_digest(arguments.case)
    with progress_bar() as on_progress:
        written = pipeline.recover(
            arguments.case,
            case.inputs,
            command_ids(arguments.case),
            arguments.to,
            arguments.path or (),
            on_progress,
            dry_run=arguments.dry_run,
        )
    if arguments.json:
        print(as_json(recovery(case, written, dry_run=arguments.dry_run)), end="")
        return 0
    text = render("recover.txt", case.names, case=case, written=written, to=arguments.to, dry_run=arguments.dry_run)
    print(text, end="")  # never wrapped, since half of a git command is another command
    return 0
