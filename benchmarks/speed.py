"""Times the forensics command on input of its own making, and prints each figure beside its target.

The targets are meant for the default sizes, on two idle cores, under Linux or macOS. docs/performance.md gives the
method. At the default sizes, the temporary folder needs about 8 GB and two million inodes.
"""

import argparse
import hashlib
import json
import os
import platform
import shlex
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from statistics import median

import inputs
import peers
from measuring import Cost, floor, measure, plain_walk
from sessions import generated_sessions

FORENSICS = Path(sysconfig.get_path("scripts"), "forensics")
COLUMNS = ("Work", "Seconds", "CPU seconds", "Result", "Target", "Peak MB", "Most MB", "Holds")
SHORT_RUNS = 9
NEARLY_FLAT = 1.5  # how much more memory ten times the input may take


@dataclass(frozen=True)
class Analysis:
    cost: Cost
    commands: int
    tables: dict[str, str]  # the hash of each


@dataclass(frozen=True)
class Row:
    work: str
    cost: Cost
    result: str
    target: str = ""
    holds: bool | None = None
    most_megabytes: float | None = None

    def cells(self) -> tuple[str, ...]:
        cost, most = self.cost, self.most_megabytes
        verdict = "" if self.holds is None else "yes" if self.holds and cost.megabytes <= (most or 1e9) else "NO"
        times, memory = (f"{cost.seconds:.2f}", f"{cost.cpu_seconds:.2f}"), f"{cost.megabytes:.0f}"
        return self.work, *times, self.result, self.target, memory, f"{most:.0f}" if most else "", verdict


def against(work: str, cost: Cost, name: str, seconds: float, limit: float, megabytes: float | None = None) -> Row:
    ratio = cost.seconds / seconds
    return Row(work, cost, f"{ratio:.2f} x {name} ({seconds:.2f} s)", f"{limit} x", ratio <= limit, megabytes)


def compared(work: str, analysis: Analysis, first: Analysis) -> Row:
    names = sorted({name for name, _ in analysis.tables.items() ^ first.tables.items()})
    return Row(work, analysis.cost, f"differs in {', '.join(names)}" if names else "same tables", "same", not names)


def size_of(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*.jsonl")) / 1e6


class Benchmark:
    def __init__(self, work: Path, options: argparse.Namespace, originals: list[bytes]) -> None:
        self._work, self._options, self._originals = work, options, originals
        self._size, self._case = int(options.megabytes * 1e6), work / "case"
        self._history = self._logs()

    def start(self) -> Iterator[Row]:
        codex_home, user = self._work / "single", self._new_user()
        files = [inputs.write_session(codex_home, log, 0) for log in islice(self._logs(), SHORT_RUNS)]
        self._analyze(files[0], user=user)  # so that Python and the product have compiled what they keep
        helps = [measure([FORENSICS, "--help"], user) for _ in range(SHORT_RUNS)]
        sessions = [self._analyze(file, user=user).cost for file in files]
        for work, costs, limit in (("`--help`", helps, 0.15), ("One session", sessions, 1)):
            costs.sort(key=lambda cost: cost.seconds)
            result = f"median of {len(costs)}, from {costs[0].seconds:.2f} to {costs[-1].seconds:.2f} s"
            holds = median(cost.seconds for cost in costs) < limit
            yield Row(work, costs[len(costs) // 2], result, f"{limit} s", holds)

    def ordinary(self) -> Iterator[Row]:
        work = f"{size_of(self._home):,.0f} MB of rollouts, {self._first.commands:,} commands"
        yield against(work, self._first.cost, "the floor", self._floor, 8, 500)

    def uncached(self) -> Iterator[Row]:
        analysis = self._analyze(self._home, user=self._new_user() | {"FORENSICS_NO_CONTENT_CACHES": "1"})
        yield against("With content caches off", analysis.cost, "the floor", self._floor, 8, 500)
        yield compared("That run's tables", analysis, self._first)

    def jobs(self) -> Iterator[Row]:
        yield compared("With `--jobs 1`", self._analyze(self._home, jobs=1), self._first)

    def again(self) -> Iterator[Row]:
        first = self._first
        yield compared("The same home again", self._analyze(self._home, user=self._returning_user), first)
        new = inputs.write_session(self._home, next(self._history), 0)
        analysis = self._analyze(self._home, user=self._returning_user)
        new.unlink()
        yield against("Again, with one new session", analysis.cost, "the first run", first.cost.seconds, 0.2)

    def growth(self) -> Iterator[Row]:
        tenth = self._on_tenth.cost
        work = f"{size_of(self._home) / size_of(self._tenth):.1f} times the input"
        yield against(work, self._first.cost, "a tenth", tenth.seconds, 11, NEARLY_FLAT * tenth.megabytes)

    def giant(self) -> Iterator[Row]:
        codex_home = self._work / "giant"
        inputs.write_giant(codex_home, self._logs(inputs.has_header), 2 * self._size)
        seconds, analysis = floor(codex_home), self._analyze(codex_home)
        work = f"One rollout of {size_of(codex_home):,.0f} MB, {analysis.commands:,} commands"
        yield against(work, analysis.cost, "the floor", seconds, 3, 500)
        shutil.rmtree(codex_home)

    def files(self) -> Iterator[Row]:
        before, root, files = self._work / "before", self._work / "root", self._options.files
        inputs.write_disks(before, root, files)
        seconds, analysis = plain_walk(before, root), self._analyze("--root", root, "--before", before)
        with (self._case / "files.jsonl").open("rb") as table:
            lost = sum(row["action"] == "removed" and not row["folder"] for row in map(json.loads, table))
        work = f"{files:,} files, {files // inputs.LOST_SHARE:,} lost, {lost:,} reported"
        yield against(work, analysis.cost, "a plain walk", seconds, 5, 1000)

    def peers(self) -> Iterator[Row]:
        """On a tenth of the input, since some are slow. Each tool does a different job."""
        megabytes, seconds = size_of(self._tenth), floor(self._tenth)
        costs = {"forensics": self._on_tenth.cost}
        inputs.write_session(warm_up := self._work / "warm-up/.codex", next(self._logs()), 0)
        for peer, arguments in peers.ARGUMENTS.items():
            if not peers.is_installed(command := getattr(self._options, peer)):
                print(f"{peer} is not installed; see --{peer}", file=sys.stderr)
                continue
            for codex_home in (warm_up, self._tenth):  # the first run may compile rules
                words = [*shlex.split(command), *arguments, *([str(codex_home)] if peer == "kingfisher" else [])]
                environment = peers.environment(codex_home.parent, self._work / "rule-cache")
                costs[peer] = measure(words, environment, peers.STATUSES[peer])
        for tool, cost in costs.items():
            result = f"{cost.seconds / seconds:.2f} x the floor, {megabytes / cost.seconds:.1f} MB/s"
            yield Row(f"{tool} on {megabytes:,.0f} MB", cost, result)

    def _logs(self, fits: Callable[[bytes], bool] = bool) -> Iterator[bytes]:
        if self._originals:
            return inputs.multiplied(list(filter(fits, self._originals)))
        return generated_sessions(self._options.seed)

    @cached_property
    def _home(self) -> Path:
        inputs.write_home(codex_home := self._work / "whole/.codex", self._history, self._size)
        return codex_home

    @cached_property
    def _tenth(self) -> Path:
        inputs.write_home(codex_home := self._work / "tenth/.codex", self._logs(), self._size // 10)
        return codex_home

    @cached_property
    def _floor(self) -> float:
        return floor(self._home)

    @cached_property
    def _returning_user(self) -> dict[str, str]:
        return self._new_user()

    @cached_property
    def _first(self) -> Analysis:
        return self._analyze(self._home, user=self._returning_user)

    @cached_property
    def _on_tenth(self) -> Analysis:
        return self._analyze(self._tenth)

    def _new_user(self) -> dict[str, str]:
        """An environment in which nothing is kept from an earlier analysis."""
        home = tempfile.mkdtemp(dir=self._work)
        return {"PATH": os.environ["PATH"], "HOME": home, "XDG_CACHE_HOME": f"{home}/.cache", "TMPDIR": home}

    def _analyze(self, *evidence: str | Path, jobs: int = 2, user: dict[str, str] | None = None) -> Analysis:
        shutil.rmtree(self._case, ignore_errors=True)
        os.sync()  # or the run would pay for writing its own input
        command = [FORENSICS, "analyze", *evidence, "--out", self._case, "--jobs", str(jobs)]
        cost = measure(command, user or self._new_user())
        tables = {}
        for file in self._case.glob("*.jsonl"):
            with file.open("rb") as table:
                tables[file.name] = hashlib.file_digest(table, "sha256").hexdigest()
        return Analysis(cost, json.loads((self._case / "case.json").read_bytes())["totals"]["commands"], tables)


ROWS = {
    "start": Benchmark.start,
    "ordinary": Benchmark.ordinary,
    "uncached": Benchmark.uncached,
    "jobs": Benchmark.jobs,
    "again": Benchmark.again,
    "growth": Benchmark.growth,
    "giant": Benchmark.giant,
    "files": Benchmark.files,
    "peers": Benchmark.peers,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--only", nargs="+", choices=ROWS, default=ROWS, metavar="ROW", help="any of: %(choices)s")
    add("--megabytes", type=float, default=1000, help="of rollouts; the giant has twice as many (default: %(default)s)")
    add("--files", type=int, default=1_000_000, help="in the backup (default: %(default)s)")
    add("--rollouts", type=Path, metavar="FOLDER", help="multiply these real rollouts, and generate none")
    add("--seed", type=int, default=1, help="of the generated rollouts (default: %(default)s)")
    peers.add_options(parser)
    options = parser.parse_args()
    if options.megabytes <= 0 or options.files < inputs.LOST_SHARE:
        parser.error(f"give more than 0 megabytes, and at least {inputs.LOST_SHARE} files")
    originals = inputs.ordinary_rollouts(options.rollouts) if options.rollouts else []
    if options.rollouts and not any(map(inputs.has_header, originals)):
        parser.error(f"{options.rollouts} holds no rollout of more than 100 KB with a header and a function call")

    source = f"{len(originals)} real rollouts, multiplied" if originals else f"generated with seed {options.seed}"
    machine = f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"forensics {version('rollout-forensics')}, {machine}. Input: {source}.\n")
    print("|", " | ".join(COLUMNS), "|\n|---|--:|--:|---|---|--:|--:|---|", flush=True)
    with tempfile.TemporaryDirectory(prefix="forensics-benchmark-") as work:
        benchmark = Benchmark(Path(work).resolve(), options, originals)
        for name in filter(options.only.__contains__, ROWS):
            for row in ROWS[name](benchmark):
                print("|", " | ".join(row.cells()), "|", flush=True)


if __name__ == "__main__":
    main()
