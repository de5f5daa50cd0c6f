import gzip
import hashlib
import io
import random
import shutil
import subprocess
import tarfile
import zipfile

import pytest

from parsers.records import GapKind
from parsers.snapshots import archive, compression, index
from parsers.snapshots.folder import FolderSnapshot
from parsers.snapshots.interface import Kind
from parsers.snapshots.store import SnapshotError
from parsers.snapshots.traversal import walk
from tests.snapshots.trees import Link, files, plant

SITE = "home/ana/site"
TREE = {
    **files(f"{SITE}/a.py", f"{SITE}/.env", f"{SITE}/docs/März | 1.md", f"{SITE}/{'long' * 40}"),
    f"{SITE}/empty": None,
    f"{SITE}/latest": Link("docs"),
}


def state(snapshot):
    return {
        path: (entry.kind, entry.size, entry.target, snapshot.content(path, 999), snapshot.digest(path))
        for path, entry in walk(snapshot, "/")
    }


def tar_bytes(members):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w", format=tarfile.GNU_FORMAT) as tar:
        for name, data in members:
            header = tarfile.TarInfo(name)
            header.size = len(data)
            tar.addfile(header, io.BytesIO(data))
    return buffer.getvalue()


def zip_bytes(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, data in members:
            file.writestr(name, data)
    return buffer.getvalue()


def saved(folder, data):
    (folder / "backup").write_bytes(data)
    return folder / "backup"


@pytest.mark.parametrize(
    ("needs", "command"),
    [
        ("tar", "tar cf ../backup.x ."),
        ("gzip", "tar czf ../backup.x home"),
        ("bzip2", "tar cjf ../backup.x home"),
        ("xz", "tar cJf ../backup.x --format=pax home"),
        ("zstd", "tar --zstd -cf ../backup.x home"),
        ("zip", "zip -qry ../backup.x home"),
    ],
)
def test_a_real_archive_reads_like_the_folder_it_was_made_of(tmp_path, opened, needs, command):
    if not shutil.which(needs):
        pytest.skip(f"needs {needs}")
    root = plant(tmp_path / "root", TREE)
    (root / SITE / "hard").hardlink_to(root / SITE / "a.py")
    subprocess.run(command.split(), cwd=root, check=True)
    snapshot = opened(tmp_path / "backup.x")
    assert state(snapshot) == state(FolderSnapshot(root))
    assert snapshot.entry(f"/{SITE}/a.py").modified == pytest.approx((root / SITE / "a.py").stat().st_mtime, abs=1)
    assert (snapshot.gaps, snapshot.covers(f"/{SITE}/gone"), snapshot.covers("/home/ana/gone")) == ((), True, False)


@pytest.mark.parametrize("pack", [tar_bytes, zip_bytes])
def test_absolute_names_are_placed_and_escaping_ones_reported(tmp_path, opened, pack):
    members = [(f"/{SITE}/a", b"1"), ("../../out", b"2"), (f"/{SITE}/._a", b"finder")]
    snapshot = opened(saved(tmp_path, pack(members)))
    assert [path for path, entry in walk(snapshot, "/") if entry.kind is Kind.FILE] == [f"/{SITE}/a"]
    assert [gap.kind for gap in snapshot.gaps] == [GapKind.DAMAGED]


def test_a_later_member_replaces_an_earlier_one(tmp_path, opened):
    snapshot = opened(saved(tmp_path, tar_bytes([(f"{SITE}/a", b"old"), (f"{SITE}/a", b"new")])))
    assert snapshot.content(f"/{SITE}/a", 9) == b"new"


def test_reading_goes_on_past_a_damaged_header(tmp_path, opened):
    data = bytearray(tar_bytes([(f"{SITE}/{name}", b"x") for name in "abc"]))
    data[1024 + 148] ^= 1
    snapshot = opened(saved(tmp_path, data))
    assert sorted(snapshot.children(f"/{SITE}")) == ["a", "c"]
    assert [gap.kind for gap in snapshot.gaps] == [GapKind.DAMAGED]
    assert not snapshot.covers(f"/{SITE}/b")


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("length", [1024, 1100, 1536, 2000])
def test_a_cut_archive_is_a_gap_and_vouches_for_no_absence(tmp_path, opened, compress, length):
    data = tar_bytes([(f"{SITE}/a", b"x"), (f"{SITE}/b", b"y" * 900), (f"{SITE}/c", b"z")])
    snapshot = opened(saved(tmp_path, compress(data[:length])))
    assert (snapshot.content(f"/{SITE}/a", 9), snapshot.content(f"/{SITE}/b", 999)) == (b"x", None)
    assert {gap.kind for gap in snapshot.gaps} == {GapKind.DAMAGED}
    assert not snapshot.covers(f"/{SITE}/c")


@pytest.mark.parametrize("pack", [lambda members: gzip.compress(tar_bytes(members)), zip_bytes])
def test_a_bomb_is_not_unpacked(tmp_path, opened, monkeypatch, pack):
    monkeypatch.setattr(compression, "ALWAYS_UNPACKED", 1 << 20)
    snapshot = opened(saved(tmp_path, pack([(f"{SITE}/a", b"x"), (f"{SITE}/bomb", bytes(4 << 20))])))
    assert [gap.kind for gap in snapshot.gaps] == [GapKind.LIMIT]
    assert (snapshot.content(f"/{SITE}/a", 9), snapshot.digest(f"/{SITE}/bomb")) == (b"x", None)


def test_endless_repeats_end_the_reading(tmp_path, opened, monkeypatch):
    monkeypatch.setattr(index, "MAX_REPEATS", 10)
    snapshot = opened(saved(tmp_path, tar_bytes([(f"{SITE}/a", b"")] * 50 + [(f"{SITE}/b", b"")])))
    assert [(gap.kind, "repeats the same names" in gap.message) for gap in snapshot.gaps] == [(GapKind.LIMIT, True)]
    assert not snapshot.covers(f"/{SITE}/b")


def test_of_a_large_file_only_the_hash_is_kept(tmp_path, opened, monkeypatch):
    monkeypatch.setattr(archive, "MAX_KEPT_FILE", 1 << 20)
    data = bytes(2 << 20)
    snapshot = opened(saved(tmp_path, gzip.compress(tar_bytes([(f"{SITE}/a", data)]))))
    assert (snapshot.content(f"/{SITE}/a", 1 << 30), snapshot.gaps) == (None, ())
    assert snapshot.digest(f"/{SITE}/a") == hashlib.sha256(data).hexdigest()


def test_a_zip_without_its_end_is_refused(tmp_path, opened):
    with pytest.raises(SnapshotError, match="damaged or incomplete zip"):
        opened(saved(tmp_path, zip_bytes([(f"{SITE}/a", b"x")])[:-30]))


@pytest.mark.parametrize("pack", [tar_bytes, lambda members: gzip.compress(tar_bytes(members), mtime=0), zip_bytes])
def test_random_damage_ends_in_an_answer_or_a_message(tmp_path, opened, pack):
    choose = random.Random(1)
    whole = pack([(f"{SITE}/{name}", name.encode() * 20) for name in ("a", "b" * 120, "c")]).rstrip(b"\0") + bytes(4)
    outcomes = set()
    for _ in range(100):
        data = bytearray(whole)
        data[choose.randrange(len(data))] = choose.randrange(256)
        try:
            outcomes.add(bool(state(opened(saved(tmp_path, data)))))
        except SnapshotError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
