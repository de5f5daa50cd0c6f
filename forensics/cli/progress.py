"""Shows on stderr how far long work has come. The work only notes its position; a thread does the drawing."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from forensics.evidence import OnProgress

_PATIENCE = 1.0  # seconds of work before a bar is worth drawing
_BETWEEN_FRAMES = 0.25
_BETWEEN_LINES = 30.0
_SHORTEST_SAMPLE = 2.0  # seconds of a stage before its pace says anything


class Position:
    """Where the work is. The share and the time left are those of the present stage."""

    def __init__(self) -> None:
        self._now = self._start = ("Starting", 0, 0, time.monotonic())

    def note(self, stage: str, done: int, total: int) -> None:
        now = stage, done, total, time.monotonic()
        if stage != self._now[0] or done < self._now[1]:
            self._start = now
        self._now = now

    def read(self) -> tuple[str, float | None, str]:
        """The stage, the share of it that is done, and both that and the time left in words."""
        (stage, done, total, noted), (_, done_at_start, _, started) = self._now, self._start
        if not total:
            return stage, None, ""
        words = f"{100 * done // total}%"
        if done_at_start < done < total and noted - started >= _SHORTEST_SAMPLE:
            words += f", about {_duration((noted - started) * (total - done) / (done - done_at_start))} left"
        return stage, done / total, words


@contextmanager
def progress_bar() -> "Iterator[OnProgress]":
    """Silent until the work has proved long. Then a terminal gets a bar that vanishes, and a log a line at times."""
    position, finished = Position(), threading.Event()
    draw = _draw_bar if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else _print_lines

    def watch() -> None:
        with suppress(OSError, MemoryError):  # the work does not depend on being watched
            draw(position, finished)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield position.note
    finally:
        finished.set()
        watcher.join()


def _print_lines(position: Position, finished: threading.Event) -> None:
    while not finished.wait(_BETWEEN_LINES):
        stage, _, words = position.read()
        print(": ".join(filter(None, ("forensics", stage, words))), file=sys.stderr, flush=True)


def _draw_bar(position: Position, finished: threading.Event) -> None:
    if finished.wait(_PATIENCE):
        return
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    with Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as live:
        while not finished.is_set():
            stage, share, words = position.read()
            line = Table.grid(padding=(0, 1))
            line.add_row(Text(stage), ProgressBar(None if share is None else 1, share or 0, width=24), Text(words))
            live.update(line, refresh=True)
            finished.wait(_BETWEEN_FRAMES)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{round(seconds / 60)} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
