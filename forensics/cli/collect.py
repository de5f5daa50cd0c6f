"""`forensics collect`: save what an analysis needs into one private file."""

import argparse
import sys
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from forensics.cli.arguments import local_path
from forensics.cli.progress import progress_bar
from forensics.errors import ForensicsError
from forensics.output.inert import visible

_SHOWN_FAILURES = 10
_WRONG_HOME = "Run this as the user who ran Codex, set CODEX_HOME, or give --root a copy or mount of their disk."
_WRONG_ROOT = "Give --root the top of the disk, which holds the users' home folders."
_EXAMPLES = """\
examples:
  forensics collect --out /mnt/usb/laptop.zip
  forensics collect --root /mnt/disk --out laptop.zip"""


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "collect",
        help="save the logs, git's records and a listing into one private archive",
        description="Copy the Codex home, the git data of the repositories involved and a listing of\n"
        "the affected folders into one archive, which forensics analyze reads.\nThe archive holds secrets.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--root", type=local_path, metavar="DIR", help="a copy or mount of the affected disk (default: this machine)")
    add("--out", type=local_path, metavar="FILE", help="a new file (default: forensics-collection-TIME.zip)")
    add("--with-credentials", action="store_true", help="also copy credential stores, so that their values are traced")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from forensics.analysis import run_stages
    from forensics.evidence import Evidence
    from forensics.evidence.collecting import collect
    from forensics.evidence.request import NoHomeError

    out = arguments.out or Path(f"forensics-collection-{datetime.now(UTC):%Y%m%d-%H%M%S}.zip")
    with progress_bar() as on_progress:

        def replay(evidence: Evidence) -> None:
            with ExitStack() as stack:
                run_stages(evidence, on_progress, stack)

        try:
            done = collect(arguments.root, out, replay, on_progress, with_credentials=arguments.with_credentials)
        except NoHomeError as error:
            raise ForensicsError(f"{error.args[0]} {_WRONG_ROOT if arguments.root else _WRONG_HOME}") from None
    manifest = done.manifest
    print(f"Wrote {visible(str(out))}. Give it to forensics analyze.")
    print(f"  Rollouts: {len(manifest.rollouts):,}. Repositories: {len(manifest.repositories):,}.")
    print(f"  Paths listed: {done.entries:,}. Files copied: {done.copied:,}.")
    if done.withheld:
        print(f"  Files left out for holding credentials: {done.withheld:,}. --with-credentials copies them.")
    print(f"  SHA-256: {done.sha256}")
    print("Note that hash somewhere else, such as in the ticket. forensics verify prints it again.")
    if manifest.failures:
        print(f"Failures, all recorded in the archive: {len(manifest.failures):,}", file=sys.stderr)
    for failure in manifest.failures[:_SHOWN_FAILURES]:
        print(visible(f"  {failure['path']}: {failure['message']}"), file=sys.stderr)
    stores = " So do the credential stores that you asked for." if manifest.with_credentials else ""
    print(
        f"Warning: rollouts hold secrets, and so may Codex's and git's settings and history.{stores} "
        "The archive is neither masked nor encrypted: pass it on as you would a password.",
        file=sys.stderr,
    )
    return 0
