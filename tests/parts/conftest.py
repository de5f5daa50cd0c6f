import pytest

from tests.parts.machine import Machine


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return lambda files=None, setup=None: Machine(tmp_path, monkeypatch, files, setup)
