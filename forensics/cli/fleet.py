"""`forensics fleet`: a case for each of many machines, and one roll-up."""

import argparse
import sys
from importlib.util import find_spec

from forensics.cli.arguments import CONDITIONS, local_path
from forensics.cli.progress import progress_bar
from forensics.cli.status import Status
from forensics.cli.terminal import show, warn
from forensics.cli.times import end_time, start_time
from forensics.errors import ForensicsError

_DESCRIPTION = """\
Analyse many machines, and write a case for each and one roll-up: machines by
harm, one credential checklist, and the unsafe settings. FOLDER holds one entry
for each machine: a collection, a copy of a disk, or a Codex home. Run it again
to resume. It needs the extra rollout-forensics[fleet]."""

_EXAMPLES = """\
examples:
  forensics fleet laptops --out results
  forensics fleet /shared/laptops --out /shared/results --scheduler tls://dask:8786
  forensics fleet laptops --out results --since 2026-03-01 --json --fail-on leak

TIME and WHAT are those of forensics analyze.

exit status: 0 every machine was analysed; 1 --fail-on was met; 2 a wrong call,
or no machine was analysed; 3 some machines were not analysed"""


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "fleet",
        help="analyse many machines, and roll their cases up into one checklist",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("folder", type=local_path, metavar="FOLDER", help="holds one entry for each machine")
    add("--out", type=local_path, metavar="DIR", required=True, help="a new folder, or that of an earlier run")
    add("--scheduler", type=_address, metavar="ADDRESS", help="a Dask scheduler whose workers share FOLDER and DIR")
    add("--jobs", type=int, metavar="N", help="the most machines to analyse at once")
    add("--time-limit", type=_minutes, metavar="MINUTES", help="give up on a machine that takes longer")
    add("--since", type=start_time, metavar="TIME", help="report nothing earlier")
    add("--until", type=end_time, metavar="TIME", help="report nothing later")
    add("--json", action="store_true", help="print the result as JSON")
    add("--fail-on", choices=CONDITIONS, action="append", metavar="WHAT", help="exit with 1 if it holds on any machine")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    if not find_spec("distributed"):
        raise ForensicsError(
            "This command needs Dask, which is not installed. Install the extra rollout-forensics[fleet]: "
            "from a clone, pipx install --force '.[fleet]'"
        )
    from forensics.fleet import running
    from forensics.fleet.writing import document, render_fleet
    from forensics.output.exports.json_results import as_json

    request = running.FleetRequest(
        folder=arguments.folder,
        out=arguments.out,
        scheduler=arguments.scheduler,
        jobs=arguments.jobs,
        since=arguments.since,
        until=arguments.until,
        seconds=arguments.time_limit and 60 * arguments.time_limit,
    )
    with progress_bar() as on_progress:
        fleet, unchanged = running.run(request, on_progress, warn)
    if arguments.json:
        print(as_json(document(fleet, request.out, unchanged)), end="")
    else:
        period = {"since": request.since, "until": request.until}
        show(render_fleet("summary.txt", fleet, out=request.out, unchanged=unchanged, **period))
    sys.stdout.flush()  # in a CI log, the reason comes last

    failed, total = fleet.verdicts["failed"], len(fleet.machines)
    if failed == total:
        raise ForensicsError(f"No machine could be analysed. {request.out / 'report.md'} says why.")
    if failed:
        warn(f"{failed:,} of {total:,} machines could not be analysed. Running this again tries them again.")
    met = {name: count for name, count in fleet.conditions.items() if name in (arguments.fail_on or ())}
    for name, count in met.items():
        warn(f"--fail-on {name}: it holds on {count:,} of {total:,} machines")
    return Status.CHECK_FAILED if met else Status.SOME_MACHINES_FAILED if failed else 0


def _address(text: str) -> str:
    if not text.strip():  # an unset variable, which would otherwise put the whole fleet on this machine
        raise argparse.ArgumentTypeError("the address is empty")
    return text.strip()


def _minutes(text: str) -> float:
    try:
        if (minutes := float(text)) > 0:
            return minutes
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of minutes above 0")
