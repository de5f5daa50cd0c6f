"""The process that examines one machine. It answers by its exit code, and by the files of its attempt."""

import _thread
import os
import shutil
import signal
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.evidence.request import real
from forensics.fleet.job import EXIT_CODES, AttemptFolder, Job, Status
from forensics.fleet.machines import request_for, stamp
from forensics.fleet.receipts import Receipt, is_current
from forensics.output.inert import visible
from forensics.output.stored.codec import encode
from forensics.output.stored.hashed_files import file_hash
from forensics.output.stored.manifest import MANIFEST
from parsers.room import is_full

_GRACE = 5  # seconds in which an orphan may tidy up by itself
_KILLED = 130


def main(job_json: str) -> int:
    job, scratch = Job.from_json(job_json), tempfile.gettempdir()
    try:
        _end_with_worker(scratch)
        return EXIT_CODES[_examine(job)]
    except KeyboardInterrupt:
        shutil.rmtree(scratch, ignore_errors=True)
        return _KILLED
    except Exception as error:  # noqa: BLE001 - whatever went wrong costs this machine alone
        status, explanation = _diagnose(error)
        with suppress(OSError):
            AttemptFolder(Path(job.attempt)).failure.write_bytes(explanation.encode(errors="backslashreplace"))
        return EXIT_CODES.get(status, _KILLED)


def _examine(job: Job) -> Status:
    entry, attempt, terms = real(Path(job.entry)), AttemptFolder(Path(job.attempt)), job.terms
    request, evidence = request_for(entry), stamp(entry)
    if is_current(Path(job.receipt), Path(job.case), terms, evidence):
        return Status.UNCHANGED
    # Importing these takes longer than all that an unchanged machine needs.
    from forensics import pipeline
    from forensics.fleet.summarising import summarise

    since, until = (datetime.fromisoformat(text) if text else None for text in (terms.since, terms.until))
    pipeline.run(replace(request, since=since, until=until), attempt.case)
    case, summary = file_hash(attempt.case / MANIFEST), summarise(attempt.case)
    attempt.receipt.write_bytes(encode(Receipt(terms=terms, evidence=evidence, case=case, summary=summary)))
    return Status.ANALYSED


def _diagnose(error: Exception) -> tuple[Status, str]:
    """What `forensics analyze` would have printed. The text of a bug may quote evidence, so it is left out."""
    full = is_full(error) or is_full(error.__context__ or error)
    if isinstance(error, ForensicsError):
        return Status.NO_ROOM if full else Status.UNUSABLE, visible(str(error)) + "\n"
    status = Status.NO_ROOM if full else Status.KILLED if isinstance(error, MemoryError) else Status.BUG
    return status, "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__ + "\n"


def _end_with_worker(scratch: str) -> None:
    """The worker holds the other end of standard input, which closes however the worker dies."""
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, a pending read of it blocks the loading of libraries
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a worker in the background passes it on ignored

    def watch() -> None:
        os.read(pipe, 1)
        _thread.interrupt_main()
        time.sleep(_GRACE)
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(_KILLED)

    threading.Thread(target=watch, daemon=True).start()
