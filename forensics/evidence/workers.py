"""A pool of worker processes.

They are plain subprocesses that exchange pickles over pipes. `multiprocessing` would import the caller's main module
again, search the current folder (which may be evidence) for modules, and outlive a parent that is killed.
"""

import gc
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any, Generic, TypeVar

from forensics.errors import ForensicsError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")
Advance = Callable[[float], None]  # is told how much of an item is done, from 0 to 1

BYTES_PER_WORKER = 4 << 20  # take longer to analyse than a worker takes to start
_MOST_WORKERS = 8  # unless more are asked for, since each needs its own memory
_PROGRESS_SECONDS = 0.2
_NEW_OBJECTS_PER_COLLECTION = 100_000
_BOOTSTRAP = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import serve; serve()"
_DIED = "A worker process died, perhaps for lack of memory. Try --jobs 1."

_Message = tuple[str, Any]  # `progress`, `result` or `error`, with its content


def worker_count(jobs: int | None, size: int) -> int:
    """For this many bytes of logs."""
    return max(1, min(jobs or min(os.cpu_count() or 1, _MOST_WORKERS), size // BYTES_PER_WORKER))


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """An analysis builds millions of records that it keeps, and Python would search them for cycles again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class Workers(Generic[Shared]):
    """Each task is given `shared`, which crosses to a worker once. With a `count` of 1, tasks run in this process."""

    def __init__(self, shared: Shared, count: int, folder: Path) -> None:
        self._shared, self._count, self._folder = shared, count, folder
        self._workers: list[_Worker] = []
        self._aside: list[_Worker] = []
        self._inbox: SimpleQueue[tuple[_Worker, _Message]] = SimpleQueue()

    def map(
        self,
        task: Callable[[Shared, Item, Advance], Result],
        items: Sequence[Item],
        sizes: Sequence[int],
        on_progress: Callable[[int, int], None],
    ) -> list[Result]:
        """The results in the order of the items. The largest start first, and progress is counted in their sizes."""
        total, done = sum(sizes), 0
        running: dict[int, float] = {}
        results: dict[int, Result] = {}

        def note(place: int, kind: str, content: Any) -> None:
            nonlocal done
            if kind == "error":
                raise content
            running[place] = content * sizes[place] if kind == "progress" else 0
            if kind == "result":
                results[place], done = content, done + sizes[place]
                del running[place]
            on_progress(done + int(sum(running.values())), total)

        waiting = sorted(range(len(items)), key=lambda place: (sizes[place], -place))
        if items:
            on_progress(0, total)
        if self._count > 1 and len(items) > 1:
            self._distribute(task, items, waiting, note)
        while waiting:
            place = waiting.pop()
            advance = _seldom(lambda share, place=place: note(place, "progress", share))  # type: ignore[misc]
            note(place, "result", task(self._shared, items[place], advance))
        return [results[place] for place in range(len(items))]

    def aside(self, task: Callable[[Shared, Item, Advance], Result], item: Item) -> Callable[[], Result]:
        """Starts a task while this process does something else. Call what it returns for the result."""
        if self._count == 1:
            return lambda: task(self._shared, item, lambda share: None)
        inbox: SimpleQueue[tuple[_Worker, _Message]] = SimpleQueue()
        self._aside.append(worker := _Worker(self._folder, inbox))
        worker.send(self._shared)
        worker.send((task, item))

        def wait() -> Any:
            kind, content = next(message for _, message in iter(inbox.get, None) if message[0] != "progress")
            if kind == "error":
                raise content
            return content

        return wait

    def close(self) -> None:
        for worker in (*self._workers, *self._aside):
            worker.close()

    def _distribute(
        self, task: object, items: Sequence[object], waiting: list[int], note: Callable[[int, str, Any], None]
    ) -> None:
        started = len(self._workers)
        while len(self._workers) < min(self._count, len(items)):
            self._workers.append(_Worker(self._folder, self._inbox))
        for worker in self._workers[started:]:
            worker.send(self._shared)
        idle, busy, told = list(self._workers), dict[_Worker, int](), set[_Worker]()
        while waiting or busy:
            while idle and waiting:
                worker = idle.pop()
                busy[worker] = waiting.pop()
                worker.send((None if worker in told else task, items[busy[worker]]))  # a task may be large
                told.add(worker)
            worker, (kind, content) = self._inbox.get()
            note(busy.get(worker, 0), kind, content)
            if kind == "result":
                del busy[worker]
                idle.append(worker)


class _Worker:
    def __init__(self, folder: Path, inbox: "SimpleQueue[tuple[_Worker, _Message]]") -> None:
        # In a group of its own, it never sees Ctrl-C: the parent does, and ends it. Its stderr could quote evidence.
        self._process = subprocess.Popen(
            [sys.executable, "-c", _BOOTSTRAP, Path(__file__).parents[2]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env=os.environ | {"PYTHONSAFEPATH": "1", "TMPDIR": str(folder)},  # it is killed, and cannot tidy up
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._messages = self._process.stdin, self._process.stdout
        self._listener = Thread(target=self._listen, args=(inbox,), daemon=True)
        self._listener.start()

    def send(self, request: object) -> None:
        with suppress(OSError):  # it has died, which the listener reports
            pickle.dump(request, self._requests, pickle.HIGHEST_PROTOCOL)
            self._requests.flush()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._listener.join()
        self._messages.close()
        with suppress(OSError):  # a request that was never taken
            self._requests.close()

    def _listen(self, inbox: "SimpleQueue[tuple[_Worker, _Message]]") -> None:
        try:
            while True:
                inbox.put((self, pickle.load(self._messages)))
        except Exception:  # noqa: BLE001 - a message that was cut off can fail in any way
            inbox.put((self, ("error", ForensicsError(_DIED))))


def _seldom(advance: Advance) -> Advance:
    due = time.monotonic() + _PROGRESS_SECONDS

    def when_due(share: float) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            due = now + _PROGRESS_SECONDS
            advance(share)

    return when_due


def serve() -> None:
    """A worker's life. It ends when the parent's end of a pipe closes, however that came about."""

    def say(kind: str, content: object) -> None:
        sys.stdout.buffer.write(pickle.dumps((kind, content), pickle.HIGHEST_PROTOCOL))
        sys.stdout.buffer.flush()

    shared = pickle.load(sys.stdin.buffer)
    task: Any = None
    with seldom_collecting():
        while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            new_task, item = pickle.load(sys.stdin.buffer)
            task = new_task or task
            try:
                say("result", task(shared, item, _seldom(lambda share: say("progress", share))))
            except Exception as error:  # noqa: BLE001 - the parent raises it
                say("error", error)
