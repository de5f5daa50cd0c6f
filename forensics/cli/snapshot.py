"""`forensics snapshot`: record a folder now, to compare with later."""

import argparse
import sys

from forensics.cli.arguments import local_path

_EXAMPLES = """\
examples:
  forensics snapshot ~/site --out ~/site-monday.jsonl"""


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "snapshot",
        help="record a folder's names and hashes, for use as --before",
        description="Record the names, sizes, times and SHA-256 of all that is in a folder.\nNo content is kept.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("folder", type=local_path, metavar="DIR", help="the folder to record")
    parser.add_argument("--out", type=local_path, metavar="FILE", help="a new file (default: snapshot-TIME.jsonl)")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from forensics.evidence.recording import record_folder

    recorded = record_folder(arguments.folder, arguments.out)
    print(f"Recorded {recorded.entries:,} entries in {recorded.file}. Give it to forensics analyze as --before.")
    if recorded.unreadable:
        print(f"{recorded.unreadable:,} could not be read, and are recorded by name only.", file=sys.stderr)
    if recorded.inside:
        print("Move it out of the folder that it records, or it may be lost with it.", file=sys.stderr)
    return 0
