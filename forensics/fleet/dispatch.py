"""Hands machines to workers, and decides what a death means.

Left to itself, Dask holds a worker's death against every task that was sent to it, and may keep the same tasks together
until all have used up `allowed-failures`. So each task is tied to one worker with a free thread, which leaves Dask
nothing to retry. A machine that was cut short is tried again last, with a worker to itself.
"""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import uuid4

import dask.config
from dask.utils import parse_timedelta
from distributed import Client, Future

from forensics.errors import ForensicsError
from forensics.fleet.attempt import run_attempt
from forensics.fleet.cluster import Workers
from forensics.fleet.job import AttemptFolder, Job, Status
from forensics.fleet.machines import Machine
from forensics.fleet.store import Store

ATTEMPTS = 3
_PATIENCE = "2 minutes"  # with no worker, unless Dask's configuration has its own limit
_TICK = 0.02
_ROLL_CALL = 1.0  # seconds between looks at who is there
_ANSWER_WITHIN = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class _Running:
    machine: Machine
    folder: AttemptFolder
    worker: str
    future: "Future[str]"


class Dispatcher:
    def __init__(
        self,
        client: Client,
        workers: Workers,
        store: Store,
        job_for: Callable[[Machine, AttemptFolder], Job],
        most_at_once: int | None,
    ) -> None:
        self._client, self._workers, self._store, self._job_for = client, workers, store, job_for
        self._most_at_once = most_at_once
        self._patience = parse_timedelta(dask.config.get("distributed.scheduler.no-workers-timeout") or _PATIENCE)
        self._fresh: deque[Machine] = deque()
        self._suspects: deque[Machine] = deque()
        self._deaths: Counter[Machine] = Counter()
        self._running: list[_Running] = []

    def wait_for_a_worker(self) -> None:
        deadline = time.monotonic() + self._patience
        while True:
            self._workers.refresh()
            if self._workers.fit:
                return
            if self._workers.unfit:
                raise ForensicsError(f"No worker can be used. {self._workers.unfit[0]}")
            if time.monotonic() > deadline:
                raise ForensicsError(
                    f"No worker came within {self._patience:g} seconds. Start some with: dask worker ADDRESS"
                )
            time.sleep(min(_ROLL_CALL, self._patience))

    def results(self, machines: Sequence[Machine]) -> Iterator[tuple[Machine, Status]]:
        """Each machine once, as it ends."""
        self._fresh.extend(machines)
        called = staffed = time.monotonic()
        while self._fresh or self._suspects or self._running:
            if time.monotonic() - called > _ROLL_CALL:
                self._workers.refresh()
                called = time.monotonic()
                staffed = called if self._workers.fit else staffed
            yield from self._collect()
            if not self._workers.fit and (called - staffed > self._patience or self._client.status == "closed"):
                yield from ((machine, Status.NO_WORKER) for machine in (*self._fresh, *self._suspects))
                return
            self._hand_out()
            time.sleep(_TICK)

    def close(self) -> None:
        """Stops what is running, and gives it time to remove its spool."""
        for each in self._running:
            each.folder.lease.unlink(missing_ok=True)
        deadline = time.monotonic() + _ANSWER_WITHIN
        while time.monotonic() < deadline and not all(each.future.done() for each in self._running):
            time.sleep(_TICK)

    def _collect(self) -> Iterator[tuple[Machine, Status]]:
        for each in [each for each in self._running if each.future.done() or each.worker not in self._workers.fit]:
            status = Status.KILLED
            if each.future.done():
                with suppress(Exception):  # a task raises nothing, so this is Dask's word that the worker is gone
                    status = Status(each.future.result(timeout=_ANSWER_WITHIN))
            self._running.remove(each)
            each.future.release()
            self._store.finish(each.machine, each.folder, status)
            if status is Status.KILLED:
                self._deaths[each.machine] += 1
                if self._deaths[each.machine] < ATTEMPTS:
                    self._suspects.append(each.machine)
                    continue
            yield each.machine, status

    def _hand_out(self) -> None:
        load = Counter(each.worker for each in self._running)
        taken = {each.worker for each in self._running if each.machine in self._deaths}
        while (queue := self._fresh or self._suspects) and len(self._running) != self._most_at_once:
            free = (
                worker
                for worker, threads in self._workers.fit.items()
                if worker not in taken and load[worker] < (threads if queue is self._fresh else 1)
            )
            worker = min(free, key=load.__getitem__, default=None)
            if not worker or not self._start(queue[0], worker):
                return
            queue.popleft()
            load[worker] += 1

    def _start(self, machine: Machine, worker: str) -> bool:
        if self._client.status != "running":
            return False
        folder = self._store.begin()
        job = self._job_for(machine, folder).to_json()
        future = self._client.submit(run_attempt, job, key=f"machine-{uuid4().hex}", workers=[worker])
        self._running.append(_Running(machine=machine, folder=folder, worker=worker, future=future))
        return True
