"""Reading rollouts, in worker processes when there is enough to pay for starting them.

The workers are plain subprocesses that exchange pickles over pipes. `multiprocessing` would import the caller's main
module again, search the current folder (which may be evidence) for modules, and outlive a parent that is killed.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from queue import SimpleQueue

from forensics.errors import ForensicsError
from forensics.evidence.locating import RolloutFile
from forensics.evidence.request import OnProgress
from forensics.evidence.spool import Spool
from parsers import codex
from parsers.records import Citation, Gap, GapKind, KeepText

BYTES_PER_WORKER = 8 << 20  # takes about as long to read as a worker takes to start
_MOST_WORKERS = 8  # unless more are asked for: beyond it, the parent cannot take in results fast enough
_STAGE = "Reading sessions"
_BOOTSTRAP = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import serve; serve(sys.argv[2])"


def read_rollouts(
    files: Sequence[RolloutFile], keep: KeepText, folder: Path, jobs: int | None, on_progress: OnProgress
) -> list[codex.Rollout | Gap]:
    """One result for each file, in their order. Workers keep their texts in `folder`."""
    total = sum(file.size for file in files)
    count = min(jobs or min(os.cpu_count() or 1, _MOST_WORKERS), len(files), total // BYTES_PER_WORKER)
    results = {}
    done = 0
    on_progress(_STAGE, done, total)
    with closing(_in_workers(files, folder, count) if count > 1 else ((f, _read(f, keep)) for f in files)) as reading:
        for file, result in reading:
            results[file] = result
            done += file.size
            on_progress(_STAGE, done, total)
    return [results[file] for file in files]


def _read(file: RolloutFile, keep: KeepText) -> codex.Rollout | Gap:
    try:
        return codex.read_rollout(file.local, file.original, keep)
    except OSError as error:
        message = f"This rollout cannot be read ({error.strerror}), so its session is left out."
        return Gap(kind=GapKind.UNREADABLE, message=message, citation=Citation(file.original))


def _in_workers(
    files: Sequence[RolloutFile], folder: Path, count: int
) -> Generator[tuple[RolloutFile, codex.Rollout | Gap], None, None]:
    idle: SimpleQueue[_Worker] = SimpleQueue()

    def read(file: RolloutFile) -> tuple[RolloutFile, codex.Rollout | Gap]:
        worker = idle.get()
        try:
            return file, worker.read(file)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        threads = ThreadPoolExecutor(count)
        stack.callback(threads.shutdown, cancel_futures=True)  # runs last, once no thread can be waiting on a worker
        for _ in range(count):
            idle.put(stack.enter_context(closing(_Worker(folder))))
        largest_first = sorted(files, key=lambda file: -file.size)
        for future in as_completed([threads.submit(read, file) for file in largest_first]):
            yield future.result()


class _Worker:
    def __init__(self, folder: Path) -> None:
        # In a group of its own, it never sees Ctrl-C: the parent does, and ends it. Its stderr could quote evidence.
        self._process = subprocess.Popen(
            [sys.executable, "-c", _BOOTSTRAP, Path(__file__).parents[2], folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env=os.environ | {"PYTHONSAFEPATH": "1"},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._results = self._process.stdin, self._process.stdout

    def read(self, file: RolloutFile) -> codex.Rollout | Gap:
        try:
            pickle.dump(file, self._requests)
            self._requests.flush()
            result: codex.Rollout | Gap | ForensicsError = pickle.load(self._results)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise ForensicsError(
                f"A worker process died while reading {file.local}, perhaps for lack of memory. Try --jobs 1."
            ) from None
        if isinstance(result, ForensicsError):
            raise result
        return result

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._results.close()
        with suppress(OSError):  # a request that was never taken
            self._requests.close()


def serve(folder: str) -> None:
    """A worker's life. It ends when the parent's end of the pipe closes, however that came about."""
    spool = Spool(Path(folder))
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        result: codex.Rollout | Gap | ForensicsError
        try:
            result = _read(pickle.load(sys.stdin.buffer), spool.keep)
        except ForensicsError as error:
            result = error
        sys.stdout.buffer.write(pickle.dumps(result, pickle.HIGHEST_PROTOCOL))
        sys.stdout.buffer.flush()
