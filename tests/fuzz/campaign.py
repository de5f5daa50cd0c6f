"""A long run of one target: `python -m tests.fuzz.campaign --help`. docs/fuzzing.md explains it."""

import argparse
import os
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from tests.fuzz.mutation import pump

MEMORY_BYTES = 2 << 30
HANG_SECONDS = 10
PUMPED_LENGTHS = (1500, 6000, 24_000, 96_000)
LONGEST_INPUT = 4096  # or the longest seed


class Hang(BaseException):
    pass


class Campaign:
    """It goes on after a fault, and keeps the shortest input of each kind."""

    def __init__(self, target, out, minutes):
        self.target, self.out = target, out
        self.deadline = time.process_time() + 60 * minutes
        self.inputs, self.shortest = 0, {}

    def attempt(self, data):
        """The CPU seconds that the check took."""
        start = time.process_time()
        if start > self.deadline:
            print(f"{self.inputs:,} inputs, {len(self.shortest)} kinds of fault", flush=True)
            os._exit(bool(self.shortest))  # libFuzzer takes any other exit for a crash
        self.inputs += 1
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            self.target.check(data)
        except (Exception, Hang) as error:  # noqa: BLE001 - finding these is the purpose
            signal.setitimer(signal.ITIMER_PROF, 0)
            frame = next(each for each in traceback.extract_tb(error.__traceback__)[::-1] if each.name != "_hang")
            kind = f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
            self.keep(kind, data, traceback.format_exc(-12))
            return 0
        signal.setitimer(signal.ITIMER_PROF, 0)
        return time.process_time() - start

    def keep(self, kind, data, explanation):
        if len(data) < self.shortest.get(kind, sys.maxsize):
            self.shortest[kind] = len(data)
            (self.out / f"{kind}.input").write_bytes(data)
            (self.out / f"{kind}.txt").write_text(explanation, errors="backslashreplace")

    def guided(self):
        import atheris

        corpus = self.out / "corpus"
        corpus.mkdir(exist_ok=True)
        for number, seed in enumerate(self.target.seeds):
            (corpus / f"seed-{number}").write_bytes(seed)

        def mutate(data, longest, seed):
            own = seed % 4 < 2 + self.target.records
            return self.target.mutant(data, random.Random(seed))[:longest] if own else atheris.Mutate(data, longest)

        longest = max(LONGEST_INPUT, *map(len, self.target.seeds))
        arguments = [sys.argv[0], str(corpus), f"-max_len={longest}", "-verbosity=0", f"-artifact_prefix={self.out}/"]
        atheris.Setup(arguments, self.attempt, custom_mutator=mutate)
        atheris.Fuzz()

    def blind(self):
        chance = random.Random()
        while True:
            self.attempt(self.target.mutant(chance.choice(self.target.seeds), chance))

    def growth(self):
        """An input goes on to the next length only while its time grows faster than it does."""
        chance = random.Random()
        while True:
            grown, seconds = pump(chance.choice(self.target.seeds), chance, self.target.words), []
            for length in PUMPED_LENGTHS:
                seconds.append(self.attempt(grown(length)))
                if seconds[-1] < 0.0002 or (seconds[1:] and seconds[-1] < 6 * seconds[-2]):
                    break
            else:
                self.keep(f"growth-{self.inputs}", grown(PUMPED_LENGTHS[0]), f"{PUMPED_LENGTHS} bytes: {seconds} s\n")


def _hang(*_):
    raise Hang


def main():
    parser = argparse.ArgumentParser(description="Fuzz one parser. The exit status is 1 if a fault was found.")
    parser.add_argument("target")
    parser.add_argument("out", type=Path, help="a folder for the faults, and for inputs that a later run starts from")
    parser.add_argument("--minutes", type=float, default=10, help="of CPU time")
    parser.add_argument("--seeds", type=Path, help="a folder of further inputs, one to a file")
    parser.add_argument("--mode", choices=["guided", "blind", "growth"], default="guided")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    scratch = tempfile.mkdtemp(prefix="scratch-", dir=options.out)
    tempfile.tempdir = os.environ["HOME"] = os.environ["CODEX_HOME"] = os.environ["XDG_CACHE_HOME"] = scratch
    if options.mode == "guided":
        import atheris

        atheris.instrument_imports(include=["parsers", "forensics"]).__enter__()  # for good: some imports come late
    from tests.fuzz.targets import TARGETS

    if options.target not in TARGETS:
        parser.error(f"the targets are {', '.join(TARGETS)}")
    target = TARGETS[options.target]
    target.seeds += [path.read_bytes() for path in sorted(options.seeds.iterdir())] if options.seeds else []
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, _hang)
    getattr(Campaign(target, options.out, options.minutes), options.mode)()


if __name__ == "__main__":
    main()
