"""Scores, unpacks and records incidents whose truth is known."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import samples
from tests.lab.errors import LabError
from tests.lab.recorder.recording import record
from tests.lab.scenario import SCENARIOS, load_scenario
from tests.lab.scorer.figures import misses, summary
from tests.lab.scorer.scoring import score
from tests.lab.storage import recordings
from tests.lab.storage.demo import save_sample


def _score(options: argparse.Namespace) -> int:
    chosen = recordings.find(options.recordings, options.names)
    score_one = partial(score, blind=options.blind, recover=options.recover)
    verdicts = []
    with ProcessPoolExecutor() as pool:
        for recording, its_verdicts in zip(chosen, pool.map(score_one, chosen), strict=True):
            verdicts += its_verdicts
            if options.verbose:
                for miss in misses(recordings.name_of(recording), its_verdicts):
                    print(miss)
    print(f"{'cases':18} {len(chosen):6}", *summary(verdicts), sep="\n")
    return 0


def _unpack(options: argparse.Namespace) -> int:
    for recording in recordings.find(options.recordings, options.names):
        case = options.folder / recordings.name_of(recording)
        if case.exists():
            raise LabError(f"{case} is there already")
        recordings.unpack(recording, case)
    return 0


def _record(options: argparse.Namespace) -> int:
    failures = 0
    for file in _scenario_files(options.scenarios):
        try:
            _record_one(file, options)
        except LabError as error:
            print(f"{file.stem} was not recorded: {error}", file=sys.stderr)
            failures += 1
    return 1 if failures else 0


def _record_one(file: Path, options: argparse.Namespace) -> None:
    scenario = load_scenario(file, options.codex)
    entries, faults = record(file, scenario, options.pwsh)
    if faults and not options.out:
        raise LabError("; ".join(faults))
    if options.sample:
        save_sample(entries, scenario.cwd, (options.out or samples.RECORDINGS) / scenario.name)
    else:
        recordings.save(scenario.name, entries, options.out or recordings.RECORDINGS)
    print(f"{scenario.name}: recorded with Codex {scenario.codex}", flush=True)
    for fault in faults:
        print(f"{scenario.name} is not fit to be committed: {fault}", file=sys.stderr)


def _scenario_files(names: list[str]) -> list[Path]:
    files = []
    for name in names or ["*"]:
        found = [Path(name)] if name.endswith(".toml") else sorted(SCENARIOS.glob(f"{Path(name).name}.toml"))
        if not found:
            raise LabError(f"no scenario is named {name}")
        files += found
    return files


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tests.lab", description=__doc__)
    commands = parser.add_subparsers(required=True)

    scoring = commands.add_parser("score", help="run the product on recordings, and print its figures")
    scoring.set_defaults(run=_score)
    scoring.add_argument("--blind", action="store_true", help="give it no backup")
    scoring.add_argument("--recover", action="store_true", help="also run `recover`")
    scoring.add_argument("-v", "--verbose", action="store_true", help="list each miss")

    unpacking = commands.add_parser("unpack", help="write recordings as folders with disk/, before/ and truth.json")
    unpacking.set_defaults(run=_unpack)
    unpacking.add_argument("folder", type=Path)

    for command in (scoring, unpacking):
        command.add_argument("names", nargs="*", metavar="NAME", help="a name or a glob; default: all")
        command.add_argument(
            "--recordings", type=Path, default=recordings.RECORDINGS, metavar="FOLDER", help="default: the lab's"
        )

    recording = commands.add_parser("record", help="play scenarios with a real Codex release, and store them")
    recording.set_defaults(run=_record)
    recording.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="a name, a glob or a file; default: all")
    recording.add_argument("--codex", metavar="VERSION", help="default: the release that each scenario names")
    recording.add_argument("--out", type=Path, metavar="FOLDER", help="default: the repository's recordings")
    recording.add_argument("--pwsh", type=Path, metavar="PREFIX", help="where conda-forge's PowerShell is installed")
    recording.add_argument("--sample", action="store_true", help="store it as a sample for `forensics demo`")
    return parser


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    try:
        return options.run(options)
    except (LabError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    sys.exit(main())
