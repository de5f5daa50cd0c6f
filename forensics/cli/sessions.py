"""`forensics sessions`: finding the incident in months of history."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from forensics.cli.arguments import local_path, path_text, warn_of_unknown_tables
from forensics.cli.progress import progress_bar
from forensics.cli.terminal import show
from forensics.cli.times import start_time
from forensics.errors import ForensicsError

if TYPE_CHECKING:
    from forensics.output.digest import Digest

_DESCRIPTION = """\
List sessions with their project, time, safeguards and harm. Give a case, or
evidence as for analyze. With neither, examine this machine. No case is kept."""

_EXAMPLES = """\
examples:
  forensics sessions --since 30d
  forensics sessions case --project shop
  forensics sessions --root /mnt/disk --path notes.txt --json"""


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "sessions",
        help="list sessions with their project, safeguards and harm",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("evidence", nargs="*", type=local_path, metavar="EVIDENCE", help="a case, rollouts, or a Codex home")
    add("--root", type=local_path, metavar="DIR", help="a copy or mount of the affected disk")
    add("--since", type=start_time, metavar="TIME", help="only sessions that were active since then")
    add("--project", type=path_text, metavar="DIR", help="only sessions that ran in this folder, or beneath it")
    add("--path", type=path_text, metavar="PATH", help="only sessions that reached this file or folder")
    add("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from forensics.output.exports.json_results import as_json, session_listing
    from forensics.output.queries.session_list import list_sessions
    from forensics.output.reports.rendering import render

    case = _case(arguments.evidence, arguments.root, arguments.path)
    listed = list_sessions(case, arguments.project, arguments.path)
    if arguments.since:
        listed = [row for row in listed if not row.ended or row.ended >= arguments.since]
    if arguments.json:
        print(as_json(session_listing(case, listed)), end="")
    else:
        show(render("sessions.txt", case.names, case=case, listed=listed, path=arguments.path))
    return 0


def _case(evidence: list[Path], root: Path | None, asked: str | None) -> "Digest":
    from forensics.output.queries.path_history import digest_about
    from forensics.output.stored.manifest import MANIFEST

    if any((path / MANIFEST).is_file() for path in evidence):
        if len(evidence) > 1 or root:
            raise ForensicsError("A case cannot be listed together with other evidence. Give it alone.")
        warn_of_unknown_tables(evidence[0])
        return digest_about(evidence[0], asked)

    from forensics import pipeline
    from forensics.evidence import Request
    from forensics.evidence.site import refuse_spool_inside_copy
    from forensics.evidence.spool import private_folder

    refuse_spool_inside_copy(request := Request(evidence=tuple(evidence), root=root))
    with private_folder() as folder, progress_bar() as on_progress:
        case = pipeline.run(request, folder / "case", on_progress)
        return digest_about(folder / "case", asked) if asked else case  # a path needs rows that no report shows
