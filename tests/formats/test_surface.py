"""`surface.txt` lists what is promised. Lines are added to it, and never changed or removed."""

import json
import re
import shutil
from pathlib import Path

import pytest

import forensics
from forensics.fleet.rollup import RollUp
from forensics.fleet.writing import write_roll_up
from tests.formats import surface
from tests.formats.stored import CASE, COLLECTION, SNAPSHOT, V1, lines, listing, members, printed, run, unpack

DOCS = Path(__file__).parents[2] / "docs"
PINNED = (Path(__file__).parent / "surface.txt").read_text(encoding="utf-8").splitlines()


def named_in(*pages):
    """The words that stand in code spans and headings."""
    text = "\n".join((DOCS / page).read_text(encoding="utf-8") for page in pages)
    spans = re.findall(r"(?ms)^```.*?^```|`[^`]+`|^#[^\n]*", text)
    return set(re.findall(r"[\w-]+", " ".join(spans)))


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return surface.surface(shutil.copytree(CASE, tmp_path_factory.mktemp("surface") / "case"))


def test_nothing_that_was_promised_is_gone(today):
    gone = [fact for fact in PINNED if fact not in today]
    assert not gone, "\n".join(["Users' programs depend on these. Bring them back:", *gone])


def test_nothing_is_public_by_accident(today):
    new = [fact for fact in today if fact not in PINNED]
    assert not new, "\n".join(["Make these private, or add them to surface.txt and keep them for good:", *new])


@pytest.mark.parametrize(
    ("kind", "pages"),
    [
        ("case", ["case-format.md"]),
        ("command", ["commands.md", "exports.md", "fleet.md"]),
        ("json", ["exports.md", "fleet.md", "commands.md", "case-format.md"]),
        ("fleet", ["fleet.md", "case-format.md"]),
        ("python", ["python.md", "case-format.md"]),
    ],
)
def test_the_manual_names_every_field_flag_and_value(kind, pages):
    facts = (fact.removeprefix(kind).partition(":")[0] for fact in PINNED if fact.startswith(kind))
    words = {word for fact in facts for word in re.findall(r"[\w-]+", re.sub(r"argument \d| is an \w+", "", fact))}
    assert words - named_in(*pages) - {"manifest", "citation"} == set()


def test_no_flag_can_be_abbreviated():
    """A later flag with the same start would break the call."""
    assert [name for name, parser in surface.parsers().items() if parser.allow_abbrev] == []
    assert run("verify", CASE, "--js").status == 2


def test_the_package_holds_nothing_else_but_its_modules():
    values = {name: value for name, value in vars(forensics).items() if not name.startswith("_")}
    modules = {name for name, value in values.items() if getattr(value, "__name__", "") == f"forensics.{name}"}
    assert values.keys() - modules <= set(forensics.__all__)


def test_new_snapshots_and_collections_keep_their_fields(tmp_path):
    """Of these, only the fixtures say what a program may expect."""
    disk = unpack(tmp_path / "disk")
    printed("snapshot", disk, "--out", tmp_path / "snapshot")
    assert run("collect", "--root", disk, "--out", tmp_path / "c.zip").status == 0

    def fields(rows):
        return {(name, type(value)) for row in rows for name, value in row.items() if name != "target"}

    assert fields(lines(SNAPSHOT)) <= fields(lines(tmp_path / "snapshot"))
    old, new = ([json.loads(members(file)["manifest.json"])] for file in (COLLECTION, tmp_path / "c.zip"))
    assert fields(old) <= fields(new)
    assert fields(listing()) - {("withheld", bool)} <= fields(listing(tmp_path / "c.zip"))


def test_a_new_roll_up_keeps_the_fields_of_its_manifest(tmp_path):
    write_roll_up(tmp_path, RollUp(machines=(), credentials=(), settings=(), findings=()), None, None)
    old, new = (json.loads((folder / "fleet.json").read_bytes()) for folder in (V1 / "fleet", tmp_path))
    assert old.keys() <= new.keys()
    assert old["outputs"].keys() <= new["outputs"].keys()
