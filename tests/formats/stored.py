"""The fixtures, read and changed without the product's help."""

import json
import zipfile
from pathlib import Path

from tests.fleet.harness import forensics as run

V1 = Path(__file__).parent / "v1"
CASE, SNAPSHOT, COLLECTION = V1 / "case", V1 / "snapshot.jsonl", V1 / "collection.zip"
MANIFEST = json.loads((CASE / "case.json").read_bytes())
TABLES = list(MANIFEST["totals"])


def lines(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def write_lines(file, rows):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return file


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def printed(*arguments):
    result = run(*arguments)
    assert (result.status, result.err) == (0, "")
    return result.out


def document(*arguments):
    return json.loads(printed(*arguments, "--json"))


def members(file=COLLECTION):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def listing(file=COLLECTION):
    return [json.loads(line) for line in members(file)["listing.jsonl"].splitlines()]


def unpack(disk):
    """The files whose content the collection holds, laid out like `--root`."""
    held = members()
    for row in listing():
        local = disk / row["path"][1:]
        if row["kind"] == "folder":
            local.mkdir(parents=True, exist_ok=True)
        elif "member" in row:
            local.write_bytes(held[row["member"]])
    return disk


def move_evidence(case, disk):
    """Makes a copy of the case say that its evidence lies here."""
    manifest = json.loads((case / "case.json").read_bytes())
    manifest["inputs"] |= {"root": str(unpack(disk)), "before": str(SNAPSHOT)}
    for file in manifest["inputs"]["files"]:
        file["local_path"] = str(disk / file["path"][1:])
    (case / "case.json").write_text(json.dumps(manifest), encoding="utf-8")
    return case
