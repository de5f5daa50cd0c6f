from typing import NamedTuple

import pytest

from forensics.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def forensics(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, in `tmp_path`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return run
