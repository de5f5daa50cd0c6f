"""What runs in a Dask worker. It opens no evidence, so it has nothing to leak in a result, an error or a log."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.evidence.spool import private_folder
from forensics.fleet.job import EXIT_CODES, AttemptFolder, Job, Status
from forensics.release import INSTALLED_IN, edition
from parsers.room import is_full

_BOOTSTRAP = (
    "import sys; sys.path.insert(0, sys.argv[1]); from forensics.fleet.examine import main; sys.exit(main(sys.argv[2]))"
)
_STATUSES = {code: status for status, code in EXIT_CODES.items()}
_LEASE_INTERVAL = 0.5


def introduce(entry: str, work: str) -> tuple[str, bool, str | None]:
    """This worker's edition, whether it sees one entry of the fleet, and a private file that it made in `work`."""
    made = None
    with suppress(OSError):
        descriptor, made = tempfile.mkstemp(dir=work)
        os.close(descriptor)
    return edition(), os.path.lexists(entry), made


def run_attempt(job_json: str) -> str:
    job = Job.from_json(job_json)
    attempt = AttemptFolder(Path(job.attempt))
    try:
        attempt.claim.touch(exist_ok=False)  # Dask runs a task again if its worker comes back at the same address
        with private_folder() as scratch:  # removed from here, since a process that is killed removes nothing
            return _supervise(job, attempt, scratch).value
    except ForensicsError:
        return Status.NO_ROOM.value
    except OSError as error:
        return Status.NO_ROOM.value if is_full(error) else Status.KILLED.value


def _supervise(job: Job, attempt: AttemptFolder, scratch: Path) -> Status:
    started = time.monotonic()
    # In a group of its own, it never sees Ctrl-C. Its output could quote evidence, and the current folder may be some.
    with subprocess.Popen(
        [sys.executable, "-c", _BOOTSTRAP, INSTALLED_IN, job.to_json()],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=scratch,
        env=os.environ | {"PYTHONSAFEPATH": "1", "TMPDIR": str(scratch)},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    ) as child:
        try:
            while attempt.lease.exists():
                with suppress(subprocess.TimeoutExpired):
                    return _STATUSES.get(child.wait(_LEASE_INTERVAL), Status.KILLED)
                if job.seconds and time.monotonic() - started > job.seconds:
                    return Status.TIMED_OUT
            return Status.KILLED
        finally:
            child.kill()
