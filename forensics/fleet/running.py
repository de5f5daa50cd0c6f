"""The whole run: list the machines, have each examined, roll up."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from forensics.evidence import OnProgress, Request, refuse_inside_evidence
from forensics.evidence.request import checked, real
from forensics.fleet.cluster import Workers, connect
from forensics.fleet.dispatch import Dispatcher
from forensics.fleet.job import AttemptFolder, Job, Status, Terms
from forensics.fleet.machines import Machine, list_machines
from forensics.fleet.receipts import read_receipt
from forensics.fleet.rollup import RollUp, roll_up
from forensics.fleet.store import Store, open_store
from forensics.fleet.writing import write_roll_up
from forensics.release import edition

_STAGE = "Analysing machines"


@dataclass(frozen=True, slots=True, kw_only=True)
class FleetRequest:
    folder: Path
    out: Path
    scheduler: str | None
    jobs: int | None
    since: datetime | None
    until: datetime | None
    seconds: float | None  # for one machine


def run(request: FleetRequest, on_progress: OnProgress, warn: Callable[[str], None]) -> tuple[RollUp, int]:
    """The roll-up, and the number of cases that were kept from an earlier run."""
    checked(Request(jobs=request.jobs, since=request.since, until=request.until))
    machines = list_machines(request.folder)
    links = (machine.entry for machine in machines if machine.entry.is_symlink())
    refuse_inside_evidence(Request(evidence=(request.folder, *links)), request.out)
    with open_store(real(request.out)) as store:
        statuses = _examine_all(request, machines, store, on_progress, warn)
        fleet = roll_up(
            (machine, read_receipt(store.receipt(machine)) if statuses[machine].has_case else statuses[machine])
            for machine in machines
        )
        folder = store.new_folder()
        write_roll_up(folder, fleet, request.since, request.until)
        store.put_roll_up(folder)
    return fleet, sum(status is Status.UNCHANGED for status in statuses.values())


def _examine_all(
    request: FleetRequest, machines: list[Machine], store: Store, on_progress: OnProgress, warn: Callable[[str], None]
) -> dict[Machine, Status]:
    since, until = (time.isoformat() if time else None for time in (request.since, request.until))
    terms = Terms(edition=edition(), since=since, until=until)

    def job_for(machine: Machine, attempt: AttemptFolder) -> Job:
        return Job(
            entry=str(machine.entry),
            case=str(store.case(machine)),
            receipt=str(store.receipt(machine)),
            attempt=str(attempt.path),
            terms=terms,
            seconds=request.seconds,
        )

    statuses: dict[Machine, Status] = {}
    with connect(request.scheduler, request.jobs) as client:
        workers = Workers(client, terms.edition, machines[0].entry, store.work, warn)
        with closing(Dispatcher(client, workers, store, job_for, request.jobs)) as dispatcher:
            on_progress("Waiting for a worker", 0, 0)
            dispatcher.wait_for_a_worker()
            on_progress(_STAGE, 0, len(machines))
            unchanged = 0  # they take next to no time, and would spoil the estimate
            for machine, status in dispatcher.results(machines):
                statuses[machine] = status
                unchanged += status is Status.UNCHANGED
                on_progress(_STAGE, len(statuses) - unchanged, len(machines) - unchanged)
    return statuses
