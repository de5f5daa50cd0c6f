import gzip
import hashlib
import random
import shutil
import subprocess

import pytest

from parsers.records import GapKind
from parsers.snapshots.interface import Entry, Kind
from parsers.snapshots.store import SnapshotError
from parsers.snapshots.traversal import walk
from tests.snapshots.trees import files, plant

SITE = "/home/ana/site"
SHA = hashlib.sha256(b"x").hexdigest()
MD5 = hashlib.md5(b"x").hexdigest()
SUMS = f"{SHA}  {SITE}/a b.py\n{SHA.upper()} *{SITE}/docs/März.md\n"
BODYFILE = f"""\
0|{SITE}|1|d/drwxr-xr-x|0|0|4096|0|1700000000|0|0
{MD5}|{SITE}/a|b.py|2|r/rrw-r--r--|0|0|1|0|1700000001|0|0
0|{SITE}/latest -> docs|3|lrwxrwxrwx|0|0|4|0|1700000002|0|0
0|{SITE}/old (deleted)|4|r/rrw-r--r--|0|0|9|0|1700000003|0|0
0|/$OrphanFiles|5|V/V---------|0|0|0|0|0|0|0
"""
MTREE_FULL = f"""\
#mtree
/set type=file mode=644
./home/ana/site type=dir mode=755
./home/ana/site/docs/M\\303\\244rz\\0401.md time=1700000001.500000000 size=1 sha256digest={SHA}
./home/ana/site/latest type=link link=docs
"""
MTREE_NESTED = f"""\
#          user: ana
/set type=file mode=0644
.               type=dir mode=0755
home type=dir
ana type=dir
site type=dir

# ./home/ana/site/docs
docs            type=dir
    M\\M-C\\M-$rz\\s1.md \\
                size=1 time=1700000001.500000000 \\
                sha256={SHA}
..
    latest      type=link link=docs
..
"""


def saved(folder, data):
    (folder / "list").write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / "list"


def digests(snapshot, algorithm="sha256"):
    return {path: snapshot.digest(path, algorithm) for path, entry in walk(snapshot, SITE) if entry.kind is Kind.FILE}


@pytest.mark.parametrize(
    "data",
    [
        SUMS,
        SUMS.rstrip(),
        "\ufeff" + SUMS.replace("\n", "\r\n\r\n"),
        f"# made on Monday\n{SUMS}",
        SUMS.encode("utf-16"),
        gzip.compress(SUMS.encode(), mtime=0),
        f"SHA256 ({SITE}/a b.py) = {SHA}\nSHA2-256({SITE}/docs/März.md)= {SHA}\n",
    ],
    ids=["plain", "unended", "windows", "comment", "utf-16", "gzip", "tagged"],
)
def test_checksums_as_people_save_them(tmp_path, opened, data):
    snapshot = opened(saved(tmp_path, data))
    assert digests(snapshot) == {f"{SITE}/a b.py": SHA, f"{SITE}/docs/März.md": SHA}
    assert (snapshot.gaps, snapshot.covers(f"{SITE}/docs/gone"), snapshot.covers("/home/ana/x")) == ((), True, False)
    assert snapshot.content(f"{SITE}/a b.py", 99) is snapshot.digest(f"{SITE}/a b.py", "md5") is None


@pytest.mark.parametrize("command", ["sha256sum", "sha256sum --tag", "md5sum -b", "sha1sum"])
def test_the_output_of_the_real_programs(tmp_path, opened, command):
    if not shutil.which(program := command.split()[0]):
        pytest.skip(f"needs {program}")
    tree = files(*(f"{SITE[1:]}/{name}" for name in ("a (1) = b", "back\\slash", "new\nline", " space", "*star")))
    listed = subprocess.run([*command.split(), *tree], cwd=plant(tmp_path, tree), capture_output=True, check=True)
    algorithm = program.removesuffix("sum")
    expected = {f"/{name}": hashlib.new(algorithm, text.encode()).hexdigest() for name, text in tree.items()}
    assert digests(opened(saved(tmp_path, listed.stdout)), algorithm) == expected


def test_windows_names(tmp_path, opened):
    snapshot = opened(saved(tmp_path, f"{SHA} *c:\\Users\\Ana\\site\\A.txt\n"), ["C:/Users/ana/site"])
    assert snapshot.digest("C:/users/ana/site/a.txt") == SHA


def test_bodyfile(tmp_path, opened):
    snapshot = opened(saved(tmp_path, BODYFILE))
    assert snapshot.children(SITE) == {
        "a|b.py": Entry(Kind.FILE, 1, 1700000001),
        "latest": Entry(Kind.LINK, None, 1700000002, "docs"),
    }
    assert (snapshot.digest(f"{SITE}/a|b.py", "md5"), snapshot.gaps) == (MD5, ())


@pytest.mark.parametrize("text", [MTREE_FULL, MTREE_NESTED], ids=["full", "nested"])
def test_mtree(tmp_path, opened, text):
    snapshot = opened(saved(tmp_path, text))
    assert snapshot.children(f"{SITE}/docs") == {"März 1.md": Entry(Kind.FILE, 1, 1700000001.5, None, 0o644)}
    assert snapshot.entry(f"{SITE}/latest").target == "docs"
    assert (digests(snapshot), snapshot.gaps) == ({f"{SITE}/docs/März 1.md": SHA}, ())


def test_a_damaged_line_is_a_gap_and_the_rest_is_read(tmp_path, opened):
    snapshot = opened(saved(tmp_path, f"{SHA[:9]}\n{SUMS}"))
    assert [(gap.kind, gap.citation.line) for gap in snapshot.gaps] == [(GapKind.DAMAGED, 1)]
    assert (len(digests(snapshot)), snapshot.covers(f"{SITE}/gone")) == (2, False)


@pytest.mark.parametrize(("data", "message"), [("", "holds no files"), (b"\x89PNG\r\n\xff", "is not a snapshot")])
def test_other_files_are_refused(tmp_path, opened, data, message):
    with pytest.raises(SnapshotError, match=message):
        opened(saved(tmp_path, data))


@pytest.mark.parametrize("text", [SUMS, BODYFILE, MTREE_FULL, MTREE_NESTED], ids=["sums", "body", "full", "nested"])
def test_random_damage_ends_in_an_answer_or_a_message(tmp_path, opened, text):
    choose = random.Random(2)
    answers = 0
    for _ in range(100):
        data = bytearray(text.encode())
        for _ in range(3):
            start = choose.randrange(len(data))
            data[start : start + choose.randrange(9)] = choose.choices(b"|\\/.= \n\0\xff9", k=choose.randrange(3))
        try:
            answers += bool(list(walk(opened(saved(tmp_path, data)), "/")))
        except SnapshotError as error:
            assert "\n" not in str(error)
    assert answers > 50
