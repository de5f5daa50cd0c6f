"""A Dask client, and the workers that are fit to use."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Security
from distributed.system import MEMORY_LIMIT

from forensics.errors import ForensicsError
from forensics.evidence.spool import private_folder
from forensics.fleet.attempt import introduce
from forensics.release import edition

_MEMORY_PER_JOB = 1 << 30
_LOOPBACK = "127.0.0.1"
_INSTALL = "Install the same rollout-forensics[fleet] there."
_LOCAL_SETTINGS: dict[str, object] = {
    # Dask always opens an HTTP port, which TLS does not guard. With no routes, it serves nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.worker-ttl": None,  # a laptop may sleep, and this worker cannot die alone
    "distributed.scheduler.idle-timeout": None,
    "distributed.worker.lifetime.duration": None,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
}


@contextmanager
def connect(address: str | None, jobs: int | None) -> Iterator[Client]:
    with ExitStack() as stack:
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable()  # Dask logs a traceback for each fault, and those that matter are reported in words
        yield stack.enter_context(_remote(address) if address else _local(jobs))


@contextmanager
def _local(jobs: int | None) -> Iterator[Client]:
    """One worker in this process is enough, since its threads only wait for the processes that do the work."""
    http = f"{_LOOPBACK}:0"
    with (
        private_folder() as scratch,
        dask.config.set({**_LOCAL_SETTINGS, "temporary-directory": str(scratch)}),
        LocalCluster(
            n_workers=1,
            threads_per_worker=jobs or max(1, min(CPU_COUNT, MEMORY_LIMIT // _MEMORY_PER_JOB)),
            processes=False,
            memory_limit=0,
            host=_LOOPBACK,
            protocol="tls://",
            security=Security.temporary(),  # whoever can connect can run code, so other users must not
            scheduler_kwargs={"dashboard": False, "dashboard_address": http},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextmanager
def _remote(address: str) -> Iterator[Client]:
    try:
        client = Client(address, set_as_default=False)
    except Exception as error:  # noqa: BLE001 - Dask has no error of its own for a wrong address or certificate
        raise ForensicsError(
            f"The scheduler at {address} cannot be reached ({str(error).rstrip('.') or type(error).__name__}). "
            "Check the address, that it is running, and the TLS settings in Dask's configuration."
        ) from None
    with client:
        try:
            client.run_on_scheduler(edition)  # it unpickles each task
        except (ImportError, AttributeError):
            raise ForensicsError(f"The scheduler at {address} lacks this program. {_INSTALL}") from None
        except Exception as error:  # noqa: BLE001
            raise ForensicsError(
                f"The scheduler at {address} cannot run this program ({type(error).__name__}). "
                "Give it the versions of Python and Dask that are here."
            ) from None
        yield client


class Workers:
    """Checks each worker once, whenever it joins."""

    def __init__(self, client: Client, edition: str, entry: Path, work: Path, warn: Callable[[str], None]) -> None:
        self._client, self._edition, self._entry, self._work, self._warn = client, edition, entry, work, warn
        self._faults: dict[str, str | None] = {}
        self._told: set[str] = set()
        self.fit: dict[str, int] = {}  # each address with its number of threads
        self.unfit: list[str] = []  # a sentence for each

    def refresh(self) -> None:
        try:
            present = self._client.nthreads()
            new = [address for address in present if address not in self._faults]
            paths = str(self._entry), str(self._work)
            answers = self._client.run(introduce, *paths, workers=new, on_error="return") if new else {}
        except Exception:  # noqa: BLE001 - a client that has lost its scheduler fails in many ways
            present, answers = {}, {}
        self._faults = {address: fault for address, fault in self._faults.items() if address in present}
        for address, answer in answers.items():
            if not isinstance(answer, OSError):  # it could not be reached, and is asked again
                self._faults[address] = self._fault(answer)
        self.fit = {address: present[address] for address, fault in self._faults.items() if not fault}
        self.unfit = [f"The worker {address} {fault}" for address, fault in self._faults.items() if fault]
        for address, fault in self._faults.items():
            if fault and self.fit and fault not in self._told:
                self._told.add(fault)
                self._warn(f"Leaving out the worker {address}, and any like it. It {fault}")

    def _fault(self, answer: tuple[str, bool, str | None] | Exception) -> str | None:
        if isinstance(answer, Exception):
            return f"lacks this program, or cannot run it ({type(answer).__name__}). {_INSTALL}"
        theirs, sees_evidence, made = answer
        share = "Mount the shared storage at the same path there, and run the worker as this user."
        if theirs != self._edition:
            return f"has version {theirs}, and this is {self._edition}. {_INSTALL}"
        if not sees_evidence:
            return f"cannot see {self._entry.parent}. {share}"
        if not made or not os.access(made, os.R_OK | os.W_OK):
            return f"does not share {self._work.parent}. {share}"
        return None
