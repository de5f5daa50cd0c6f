import tempfile

import pytest


@pytest.fixture(autouse=True)
def temporary(tmp_path_factory, monkeypatch):
    """The folder in which spools are made."""
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder
