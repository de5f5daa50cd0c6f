"""The figures of docs/accuracy.md. A new miss fails, and so does a listed one that is gone."""

from pathlib import Path

import pytest

from tests.lab.scorer.figures import misses
from tests.lab.scorer.running import run_product
from tests.lab.scorer.scoring import judge
from tests.lab.storage import recordings

RECORDED = {recordings.name_of(recording): recording for recording in recordings.find()}
BLIND_MISSES = Path(__file__).with_name("blind-misses.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("name", RECORDED)
def test_only_the_known_misses(name, tmp_path):
    case = tmp_path / "case"
    recordings.unpack(RECORDED[name], case)
    with_backup = run_product(case, tmp_path / "backup", blind=False, recover=False)
    blind = run_product(case, tmp_path / "blind", blind=True, recover=bool(with_backup.truth.recoverable))
    assert misses(name, judge(with_backup)) == []
    assert misses(name, judge(blind)) == [miss for miss in BLIND_MISSES if miss.startswith(f"{name}: ")]


def test_each_known_miss_belongs_to_a_recording():
    assert {miss.partition(": ")[0] for miss in BLIND_MISSES} <= RECORDED.keys()
