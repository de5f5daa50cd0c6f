"""`forensics analyze`: evidence in, a case folder and a summary out."""

import argparse
import os
import shlex
import sys
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from forensics.cli.arguments import CONDITIONS, local_path
from forensics.cli.progress import progress_bar
from forensics.cli.status import Status
from forensics.cli.terminal import show, warn
from forensics.cli.times import end_time, start_time

if TYPE_CHECKING:
    from forensics.evidence import Request
    from forensics.output.digest import Digest

_DESCRIPTION = """\
Work out what an agent ran, read, destroyed and sent, and write a case folder.
With no evidence given, examine this machine: $CODEX_HOME or ~/.codex, and its
disk. Nothing in the evidence is run or changed."""

_EXAMPLES = """\
examples:
  forensics analyze --since yesterday
  forensics analyze rollout.jsonl --out case
  forensics analyze --root /mnt/disk --before /mnt/backup --out case
  forensics analyze codex-copy --map /home/me/app=./app-copy
  forensics analyze --json --fail-on loss --fail-on leak

TIME is like 2h, 3d, yesterday, 14:30, 2026-03-01 or 2026-03-01T14:30+01:00.
Without a zone it is local. Reports are in UTC.

--fail-on may be repeated, and takes:
  loss          the agent destroyed files or commits
  leak          a credential left the machine
  external      a command altered or destroyed something beyond the machine
  high, medium  a finding of that severity or higher
  unclear       harm is possible, or part of the evidence went unexamined"""


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "analyze",
        help="find what ran, what was lost and which credentials to rotate",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("evidence", nargs="*", type=local_path, metavar="EVIDENCE", help="rollouts, folders of them, or a Codex home")
    add("--root", type=local_path, metavar="DIR", help="a copy or mount of the affected disk (/ for this machine's)")
    add("--before", type=local_path, metavar="SNAPSHOT", help="an earlier state: a folder, an archive or a listing")
    add("--map", type=_mapping, action="append", metavar="ORIGINAL=LOCAL", help="where one original folder lies here")
    add("--out", type=local_path, metavar="CASE", help="the folder to write (default: a new forensics-case-TIME)")
    add("--since", type=start_time, metavar="TIME", help="report nothing earlier")
    add("--until", type=end_time, metavar="TIME", help="report nothing later")
    add("--session", action="append", metavar="ID", help="report only this session; may be repeated")
    add("--jobs", type=int, metavar="N", help="how many processes share the work")
    add("--no-cache", action="store_true", help="neither reuse nor keep the work on a large history")
    add("--json", action="store_true", help="print the result as JSON")
    add("--fail-on", choices=CONDITIONS, action="append", metavar="WHAT", help="exit with 1 if it holds; see below")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from forensics.evidence import Request

    request = Request(
        evidence=tuple(arguments.evidence),
        root=arguments.root,
        before=arguments.before,
        maps=tuple(arguments.map or ()),
        since=arguments.since,
        until=arguments.until,
        sessions=tuple(arguments.session or ()),
        jobs=arguments.jobs,
        cache=not arguments.no_cache,
    )
    case = analyze_and_summarise(request, arguments.out or _new_folder(), json=arguments.json)
    return _status(case, arguments.fail_on) if arguments.fail_on else 0


def _status(case: "Digest", fail_on: list[str]) -> int:
    from forensics.output.digest.conditions import conditions_met

    failed = {name: meaning for name, meaning in conditions_met(case).items() if name in fail_on}
    sys.stdout.flush()  # in a CI log, the reason comes last
    for name, meaning in failed.items():
        warn(f"--fail-on {name}: {meaning}")
    return Status.CHECK_FAILED if failed else 0


def analyze_and_summarise(request: "Request", out: Path, *, json: bool = False) -> "Digest":
    from forensics import pipeline
    from forensics.output.exports.json_results import analysis, as_json

    with progress_bar() as on_progress:
        case = pipeline.run(request, out, on_progress)
    if json:
        print(as_json(analysis(case, out)), end="")
    else:
        show(summary(out, case))
    return case


def summary(out: Path, digest: "Digest | None" = None) -> str:
    from forensics.output.digest import read_digest
    from forensics.output.reports.rendering import render
    from forensics.output.stored.destination import edited_files

    digest = digest or read_digest(out)
    argument = f'"{out}"' if os.name == "nt" else shlex.quote(str(out))
    return render("summary.txt", digest.names, case=digest, out=out, out_argument=argument, edited=edited_files(out))


def _mapping(text: str) -> tuple[str, Path]:
    original, _, local = text.partition("=")
    if not original or not local:
        raise argparse.ArgumentTypeError(f"{text!r} is not ORIGINAL=LOCAL, such as /home/me/app=./app-copy")
    return original, local_path(local)


def _new_folder() -> Path:
    name = f"forensics-case-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    folders = (Path(name if number == 1 else f"{name}-{number}") for number in count(1))
    return next(folder for folder in folders if not os.path.lexists(folder))
