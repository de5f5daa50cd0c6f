import io
import re
import sys

import pytest

from forensics.cli import terminal

TEXT = "One file was lost.\n\nLOST\n  [bold]x[/bold] :smile: " + "word " * 12 + "/a/path/" + "x" * 50 + "\n"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def narrow_and_coloured(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)


def test_a_pipe_gets_the_text_as_it_is(capsys):
    terminal.show(TEXT)
    assert capsys.readouterr() == (TEXT, "")


@pytest.mark.parametrize("colour", [True, False])
def test_a_terminal_gets_wrapped_lines_with_whole_paths(monkeypatch, colour):
    monkeypatch.setattr(sys, "stdout", screen := Terminal())
    if not colour:
        monkeypatch.setenv("NO_COLOR", "1")
    terminal.show(TEXT)
    plain, styles = re.subn(r"\x1b\[[\d;]*m", "", screen.getvalue())
    assert (plain.split(), bool(styles)) == (TEXT.split(), colour)
    assert [line for line in plain.splitlines() if len(line) > 40] == ["    /a/path/" + "x" * 50]


@pytest.mark.parametrize(
    "line",
    [f"        git -C '/a  b' branch x {'1' * 40}\n", "  To bring files back: forensics recover 'my case' --to DIR\n"],
)
def test_a_command_to_copy_is_never_wrapped(monkeypatch, line):
    monkeypatch.setattr(sys, "stdout", screen := Terminal())
    monkeypatch.setenv("NO_COLOR", "1")
    terminal.show(line)
    assert screen.getvalue() == line
