"""Files as people, PowerShell and crashes leave them give the clean file's result, or a gap that names the cause."""

import gzip
import json
import sys

import pytest

import forensics
from forensics import pipeline
from forensics.output.stored.reading import command_ids, read_manifest
from forensics.recovery.trash import Trash
from parsers.codex.lines import LogFile
from parsers.git.reflog import parse_reflog
from parsers.secrets.files import as_text, credentials_in
from parsers.snapshots.folder import FolderSnapshot
from parsers.snapshots.opening import open_snapshot
from parsers.snapshots.traversal import walk
from parsers.text import decode
from tests.codex.reading import gaps, outcomes, read, read_bytes
from tests.incident import Incident
from tests.parts.machine import Machine
from tests.rollouts import Rollout
from tests.secrets.fakes import password

ROLLOUT = Rollout().prompt("Tidy").shell("ls").shell("rm a")
BOTH = [("ls", "succeeded"), ("rm a", "succeeded")]
ARRAY = json.dumps(ROLLOUT.records)
SHA = "5a" * 32


@pytest.mark.parametrize(
    "data",
    [
        ARRAY.encode(),
        json.dumps(ROLLOUT.records, indent=4).replace("\n", "\r\n").encode("utf-16"),
        f"{json.dumps(ROLLOUT.records[:5])}\n{json.dumps(ROLLOUT.records[5:])}\n".encode(),
        ROLLOUT.text().encode("utf-16-le"),
    ],
    ids=["array", "convertto-json", "joined-arrays", "unmarked-utf-16"],
)
def test_a_rollout_saved_again(tmp_path, data):
    history = read_bytes(tmp_path, data)
    assert (outcomes(history), history.gaps) == (BOTH, ())


@pytest.mark.parametrize("text", [ARRAY[:-1], ARRAY[:-1] + ', {"timest', ARRAY + "\n" + ROLLOUT.text()])
def test_what_an_array_lacks_or_has_after_it_is_a_gap(tmp_path, text):
    history = read_bytes(tmp_path, text.encode())
    assert (outcomes(history), gaps(history)) == (BOTH, [("damaged", 1)])


@pytest.mark.parametrize("rest", [', "items": []}' + "[1]", ', "items": []}{"session": {', ' cut, "items": []}'])
def test_whatever_else_a_single_document_holds_is_a_gap(tmp_path, rest):
    start = '{"session": {"timestamp": "2025-05-01T10:00:00Z", "id": "a", "instructions": ""}'
    assert gaps(read_bytes(tmp_path, (start + rest).encode())) == [("damaged", 1)]


@pytest.mark.parametrize("record", [ROLLOUT.records[-2], {"session_id": "a", "ts": 1, "text": "Tidy"}])
def test_a_record_torn_anywhere_is_read_once_from_its_rewrite(tmp_path, record):
    line = json.dumps(record, separators=(",", ":"))
    (tmp_path / "log").write_text("".join(f"{line[:cut]}{line}\n" for cut in range(1, len(line))))
    file = LogFile(tmp_path / "log", "/log")
    assert [each for _, each in file.records()] == [record] * (len(line) - 1)
    assert {gap.kind for gap in file.gaps} == {"repaired"}


def test_a_history_in_parts_whatever_its_first_lines_are(tmp_path, monkeypatch):
    machine = Machine(tmp_path, monkeypatch)
    machine.session("blog").shell("rm post.md", gone=["~/blog/post.md"])
    machine.session("wiki").shell("rm page.md", gone=["~/wiki/page.md"])
    shop, blog, wiki = (each.write(machine.root) for each in machine.rollouts)
    blog.write_text(json.dumps(machine.rollouts[1].records, indent=2), encoding="utf-16")
    shop.write_bytes(b"\xef\xbb\xbf\r\n" + shop.read_bytes() + wiki.read_bytes())
    wiki.write_bytes(gzip.compress(b"\n"))
    shop.rename(shop.with_name(shop.name.upper()))
    blog.rename(blog.with_name("copy"))
    blog.with_name("notes.json").write_text("{}")
    case = machine.run()
    assert {row["path"] for row in case["files"] if row["loss"]} == {"/home/dev/blog/post.md", "/home/dev/wiki/page.md"}
    assert sorted(row["message"] for row in case["gaps"]) == [
        "The file is an archive or is compressed. Unpack it first.",
        "This file lies among the sessions, but does not begin like a rollout, and was not read.",
    ]


@pytest.mark.parametrize(
    "codecs", [("utf-8", "utf-16"), ("utf-8", "utf-16-le"), ("utf-16", "utf-8"), ("utf-16-be", "utf-8")]
)
def test_a_rollout_in_two_encodings_says_so(tmp_path, codecs):
    added = Rollout().shell("rm b").text()
    history = read_bytes(tmp_path, (ROLLOUT.text() * 4).encode(codecs[0]) + added.encode(codecs[1]))
    assert outcomes(history) == BOTH
    assert "mixes UTF-8 and UTF-16" in history.gaps[0].message


@pytest.mark.parametrize("name", ["copy", f"rollout-{ROLLOUT.id}.jsonl"])
@pytest.mark.parametrize("first", [{"type": "new"}, {"type": "event_msg", "payload": {"type": "new"}}, {"a": "b"}])
def test_an_unknown_record_before_the_header_begins_no_session(tmp_path, name, first):
    (tmp_path / name).write_text(f"{json.dumps(first)}\n{ROLLOUT.text()}")
    history = read(tmp_path)
    assert [(session.id, session.version) for session in history.sessions] == [(ROLLOUT.id, "0.120.0")]
    assert (outcomes(history), gaps(history)) == (BOTH, [("unknown-record", 1)])


def test_the_files_of_a_home_in_another_letter_case(tmp_path):
    (log := tmp_path / "home/dev/.codex/.Sandbox/Sandbox.LOG").parent.mkdir(parents=True)
    log.write_text("START: pwsh.exe -Command rm b\n")
    (log.parents[1] / "History.JSONL").write_text('{"session_id":"gone","ts":1772442000,"text":"Tidy"}\n')
    (log.parents[1] / "State_5.SQLite").write_text("damaged" * 99)
    cited = {gap.citation.file.rpartition("/")[2] for gap in read(tmp_path, ROLLOUT).gaps}
    assert cited == {"Sandbox.LOG", "History.JSONL", "State_5.SQLite"}


def test_a_sandbox_log_in_utf_16(tmp_path):
    (log := tmp_path / "home/dev/.codex/.sandbox/sandbox.log").parent.mkdir(parents=True)
    log.write_text("START: pwsh.exe -Command ls\r\nSTART: pwsh.exe -Command rm b\r\n", encoding="utf-16")
    assert gaps(read(tmp_path, ROLLOUT)) == [("missing", 2)]


@pytest.mark.parametrize(
    "save",
    [
        lambda one, two: one.encode() + two.encode("utf-16-le"),
        lambda one, two: one.encode() + two.encode("utf-16"),
        lambda one, two: one.encode("utf-16") + two.encode(),
        lambda one, two: one.encode("utf-16") + two.encode("utf-16"),
        lambda one, two: one.encode("utf-8-sig") + two.encode("utf-8-sig"),
        lambda one, two: (one + two).rstrip().encode() + bytes(99),
        lambda one, two: (one + two).encode("utf-16") + bytes(99),
    ],
    ids=["appended", "joined", "appended-to", "both-wide", "two-marks", "zeros", "wide-zeros"],
)
def test_a_credential_file_that_was_added_to(save):
    for first in ("DB_PASSWORD=lantern\r\n", "DB_PASSWORD=lantern \r\n"):
        text = as_text(save(first, f"SMTP_PASSWORD=Größe-{password()}\r\n"))
        assert {each.name: each.value for each in credentials_in("/a/.env", text)} == {
            "DB_PASSWORD": "lantern",
            "SMTP_PASSWORD": f"Größe-{password()}",
        }


@pytest.mark.parametrize("codec", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_not_taken_for_a_mixture(codec):
    text = "GREETING=hello there\n上下\nNAME=Ω\n"
    assert decode(text.encode(codec)) == text


@pytest.mark.parametrize("width", [40, 64])
def test_a_reflog_entry_after_a_torn_one(width):
    line = f"{'1' * width} {'2' * width} A Dev <dev@example.com> 1767225660 -0800\treset: moving to x\n"
    for cut in range(1, len(line) - 1):
        entry, gap = parse_reflog((line[:cut] + line).encode(), "HEAD", "/log")
        assert (entry.old, entry.new, entry.who) == ("1" * width, "2" * width, "A Dev <dev@example.com>")
        assert gap.kind == "damaged"
    for data in ((line * 2).encode("utf-16"), line.encode("utf-8-sig") * 2):
        assert [entry.message for entry in parse_reflog(data, "HEAD", "/log")] == ["reset: moving to x"] * 2


def listed(folder, data):
    """The hashes by name, and the gaps."""
    (folder / "list").write_bytes(data.encode() if isinstance(data, str) else data)
    with open_snapshot(folder / "list", [], folder, ["/home/a", "C:/a"]) as snapshot:
        files = [path for top in ("/home/a", "C:/a") for path, entry in walk(snapshot, top) if entry.kind == "file"]
        return {path.rpartition("/")[2]: snapshot.digest(path) for path in files}, [g.message for g in snapshot.gaps]


@pytest.mark.parametrize(
    ("heading", "line", "codec"),
    [
        ("", "{0}  /home/a/{1}\0", "utf-8"),
        ("", "{0}\t/home/a/{1}\n", "utf-16-le"),
        ("", "\ufeff{0}  /home/a/{1}\n", "utf-8"),
        ("\r\nAlgorithm  Hash  Path  \r\n---------  ----  ----  \r\n", "SHA256    {0}    C:\\a\\{1}  \r\n", "utf-16"),
        ('#TYPE FileHash\r\n"Algorithm","Hash","Path"\r\n', '"SHA256","{0}","C:\\a\\{1}"\r\n', "utf-8-sig"),
    ],
    ids=["zero-ended", "tab", "joined", "table", "csv"],
)
def test_listings(tmp_path, heading, line, codec):
    names = [f"a, {number}.md" for number in range(1000)]
    text = heading + "".join(line.format(SHA.upper(), name) for name in names)
    assert listed(tmp_path, text.encode(codec)) == (dict.fromkeys(names, SHA), [])


@pytest.mark.parametrize(
    "damage",
    ["\0" * 99, f"{SHA}  /home/a/cu\0\0", f"{SHA}  /home/a/b{SHA}  /home/a/c\n", f"SHA256  {SHA}  /home/a/lo..."],
)
def test_a_damaged_listing_invents_no_name(tmp_path, damage):
    hashes, (gap,) = listed(tmp_path, f"{SHA}  /home/a/x\n{damage}")
    assert hashes == {"x": SHA}
    assert "may still have existed" in gap


@pytest.mark.parametrize(
    "damage",
    [
        "size=-1",
        f"size={2**63}",
        "time=" + "9" * 400,
        "time=nan",
        "mode=" + "7" * 12,
        "sha256=5a",
        "md5=x",
        "k " * 1000,
    ],
    ids=lambda damage: damage[:12],
)
def test_a_listed_value_that_no_file_has_is_damage(tmp_path, damage):
    hashes, (gap,) = listed(tmp_path, f"#mtree\n/home/a/x type=file sha256={SHA}\n/home/a/y type=file {damage}\n")
    assert hashes == {"x": SHA}
    assert "may still have existed" in gap


@pytest.mark.parametrize("note", ["[Trash Info]\r\nPath=/a/b\r\n".encode("utf-16"), b"[Trash Info]\npath = /a/b\0\0"])
def test_trash_notes(tmp_path, note):
    (notes := tmp_path / "a/.local/share/Trash/info").mkdir(parents=True)
    (notes / "b.trashinfo").write_bytes(note)
    (item,) = Trash(FolderSnapshot(tmp_path, [])).holding("/a/b", "/a")
    assert item.place == "/a/.local/share/Trash/files/b"


def test_a_case_in_utf_16_is_refused_by_name(tmp_path):
    case = Incident(tmp_path).shell("ls").analyze(disk=False).folder
    for file in (case / "commands.jsonl", case / "case.json"):
        file.write_text(file.read_text(encoding="utf-8"), encoding="utf-16")
        with pytest.raises(forensics.ForensicsError, match=f"{file.name} was saved again as UTF-16"):
            len(forensics.load(case).commands)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_files_come_back_from_evidence_whose_names_are_not_utf_8(tmp_path):
    files = dict(zip(("\udce8.md", "\udce9.md"), ("one", "two"), strict=True))
    incident = Incident(tmp_path / "caf\udce9", {f"docs/{name}": text for name, text in files.items()})
    case = incident.shell("rm -r docs", gone=["docs"]).analyze().folder
    pipeline.recover(case, read_manifest(case).inputs, command_ids(case), tmp_path / "back", (), dry_run=False)
    back = {file.name: file.read_text() for file in (tmp_path / "back").rglob("?.md")}
    assert back == files
