import io
import sys
import threading
from types import SimpleNamespace

import pytest

from forensics.cli import progress


class Screen(io.StringIO):
    def __init__(self, terminal):
        super().__init__()
        self.terminal, self.halfway = terminal, threading.Event()

    def isatty(self):
        return self.terminal

    def write(self, text):
        if "50%" in text:
            self.halfway.set()
        return super().write(text)


@pytest.fixture
def screen(monkeypatch):
    def attach(terminal, kind="xterm", wait=0.01):
        monkeypatch.setenv("TERM", kind)
        monkeypatch.setattr(progress, "_PATIENCE", wait)
        monkeypatch.setattr(progress, "_BETWEEN_LINES", wait)
        monkeypatch.setattr(sys, "stderr", Screen(terminal))
        return sys.stderr

    return attach


def halfway(stderr):
    with progress.progress_bar() as on_progress:
        on_progress("Reading [bold]", 1, 2)
        assert stderr.halfway.wait(60)
    return stderr.getvalue()


@pytest.mark.parametrize("terminal", [True, False])
def test_short_work_is_silent(screen, terminal):
    stderr = screen(terminal, wait=3600)
    with progress.progress_bar() as on_progress:
        on_progress("Reading", 1, 2)
    assert stderr.getvalue() == ""


def test_a_terminal_gets_a_bar_that_is_erased(screen):
    drawn = halfway(screen(terminal=True))
    assert "Reading [bold]" in drawn
    assert drawn.endswith("\x1b[2K")


@pytest.mark.parametrize(("terminal", "kind"), [(False, "xterm"), (True, "dumb")])
def test_anything_else_gets_plain_lines(screen, capsys, terminal, kind):
    assert halfway(screen(terminal, kind)).splitlines()[-1] == "forensics: Reading [bold]: 50%"
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("notes", "words"),
    [
        ([(0, "a", 0, 100), (1, "a", 10, 100)], "10%"),
        ([(0, "a", 0, 100), (10, "a", 25, 100)], "25%, about 30 s left"),
        ([(0, "a", 90, 100), (60, "a", 92, 100)], "92%, about 4 min left"),
        ([(0, "a", 0, 1000), (9, "a", 1, 1000)], "0%, about 2.5 h left"),
        ([(0, "a", 0, 9), (500, "b", 0, 2), (505, "b", 1, 2)], "50%, about 5 s left"),
        ([(0, "a", 0, 2), (10, "a", 2, 2)], "100%"),
        ([(0, "a", 0, 0), (10, "a", 0, 0)], ""),
    ],
)
def test_the_time_left_follows_the_pace_of_the_stage(monkeypatch, notes, words):
    position = progress.Position()
    for second, *note in notes:
        monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda second=second: second))
        position.note(*note)
    assert position.read()[2] == words
