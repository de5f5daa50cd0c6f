"""`forensics verify`: check a collection or a case against its hashes."""

import argparse

from forensics.cli.arguments import local_path
from forensics.cli.status import Status
from forensics.output.inert import visible

_EXAMPLES = """\
examples:
  forensics verify laptop.zip
  forensics verify case --json"""
_MEANING = """\
Matching hashes show that nothing was damaged or edited by accident. Whoever
can change the files can also write new hashes: only the SHA-256 above, held
against one that was noted elsewhere at the time, rules that out. No hash shows
who made this or when, or that the logs were true and complete beforehand."""


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "verify",
        help="check a collection or a case against its hashes",
        description="Check a collection or a case against its hashes.\nThe status is 1 if it has changed.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("path", type=local_path, metavar="PATH", help="a collection, or a case folder")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from forensics.output.stored.verifying import verify

    path, found = arguments.path, verify(arguments.path)
    if arguments.json:
        from forensics.output.exports.json_results import as_json, verification

        print(as_json(verification(found)), end="")
    else:
        verdict = f"FAILED: {path} is not as it was written." if found.problems else f"OK: {path} matches its hashes."
        label = "SHA-256 of case.json" if found.kind == "case" else "SHA-256"
        print(visible(verdict))
        for line in (*found.problems, *found.notes, f"{label}: {found.sha256}"):
            print(f"  {visible(line)}")
        print(f"\n{_MEANING}")
    return Status.CHECK_FAILED if found.problems else 0
