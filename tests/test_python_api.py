import re
from pathlib import Path

import pytest

import forensics
from forensics.cli import main
from forensics.output.stored.manifest import ROW_TYPES
from tests.output import rows

MANUAL = Path(__file__).parents[1] / "docs/python.md"
TYPES = {"string", "Int64", "Float64", "boolean", "datetime64[us, UTC]", "category", "object"}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    assert main(["demo", "--out", str(folder / "demo")]) == 0
    return folder


def test_the_example_prints_what_the_manual_says(demo, monkeypatch, capsys):
    code, printed = re.findall(r"(?s)```\w+\n(.*?)```", MANUAL.read_text(encoding="utf-8"))
    monkeypatch.chdir(demo)
    exec(code, {"__name__": "__main__"})
    assert capsys.readouterr().out == printed


def test_every_table_has_the_same_types_full_or_empty(demo, tmp_path):
    full, empty = forensics.load(demo / "demo"), forensics.load(rows.write(tmp_path / "empty", sessions=[]))
    for table in [*ROW_TYPES, "timeline"]:
        frame, bare = getattr(full, table), getattr(empty, table)
        assert (len(frame), len(bare)) == (len(rows.table(full.path, table)), 0)
        assert frame.dtypes.to_dict() == bare.dtypes.to_dict()
        assert set(map(str, frame.dtypes)) <= TYPES
        for column in frame.columns[frame.dtypes.map(str) == "object"]:
            assert all(isinstance(value, (list, dict)) for value in frame[column].dropna()), (table, column)


@pytest.mark.parametrize("path", ["", "~nobody-has-this-name/case"])
def test_a_path_that_means_nothing_is_refused(demo, monkeypatch, path):
    monkeypatch.chdir(demo / "demo")
    with pytest.raises(forensics.ForensicsError, match=r"is empty|no such folder"):
        forensics.load(path)
