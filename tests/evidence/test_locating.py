import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from forensics.errors import ForensicsError
from forensics.evidence import Request, open_evidence, refuse_inside_evidence
from parsers.records import GapKind
from tests.rollouts import Rollout
from tests.snapshots.trees import Link, files, plant

SITE = "/home/ana/site"


def session(root, home="home/ana", cwd=SITE):
    rollout = Rollout(cwd=cwd)
    rollout.shell("ls")
    return rollout.write(root, home)


def examine(**request):
    with open_evidence(Request(**request)) as evidence:
        return evidence


def cited(evidence):
    return [call.evidence[0].file for call in evidence.history.calls]


@pytest.mark.parametrize(
    ("home", "cwd", "original"),
    [
        ("home/ana", SITE, "/home/ana/.codex"),
        ("root", "/srv/site", "/root/.codex"),
        ("Users/ana", "/Users/ana/site", "/Users/ana/.codex"),
        ("Users/ana", "C:\\Users\\ana\\site", "C:/Users/ana/.codex"),
        ("C/Users/ana", "C:\\Users\\ana\\site", "C:/Users/ana/.codex"),
        ("mnt/c/Users/ana", "C:\\Users\\ana\\site", "C:/Users/ana/.codex"),
        ("var/lib/ci/runner", "/srv/site", "/var/lib/ci/runner/.codex"),
    ],
)
def test_homes_are_found_beneath_the_root_and_cited_by_original_path(tmp_path, home, cwd, original):
    file = session(tmp_path, home, cwd)
    plant(tmp_path, files("var/lib/php/sessions/x", "opt/other/history.jsonl"))
    evidence = examine(root=tmp_path)
    expected = f"{original}/{file.relative_to(tmp_path / home / '.codex').as_posix()}"
    assert evidence.codex_homes == (original,)
    assert cited(evidence) == [expected if original.startswith("/") else expected.replace("/", "\\")]


def test_with_nothing_named_it_is_this_machine(private_home, tmp_path):
    file = session(private_home, "", str(tmp_path))
    evidence = examine()
    assert (cited(evidence), evidence.inputs().root, evidence.history.gaps) == ([str(file)], "/", ())


def test_files_of_any_name_say_nothing_of_the_disk_and_are_read_once(tmp_path, monkeypatch):
    folder = plant(tmp_path / "mail", {"notes.txt": "hello"})
    shutil.move(session(tmp_path / "disk"), folder / "attachment")
    monkeypatch.chdir(tmp_path)
    evidence = examine(evidence=(Path("mail"), Path("mail/attachment")))
    assert cited(evidence) == [str(folder / "attachment")]
    assert (evidence.after, evidence.inputs().root, len(evidence.inputs().files)) == (None, None, 1)
    assert evidence.history.gaps == ()


def test_maps_place_the_home_the_workspace_and_the_backup(tmp_path):
    file = session(tmp_path, "logs")
    site, backup = plant(tmp_path / "now", files("a")), plant(tmp_path / "then", files("b"))
    maps = (("/home/ana/.codex/", tmp_path / "logs/.codex"), (SITE, site), (SITE, backup))
    evidence = examine(maps=maps, before=backup)
    assert cited(evidence) == [f"/home/ana/{file.relative_to(tmp_path / 'logs').as_posix()}"]
    assert (list(evidence.after.children(SITE)), list(evidence.before.children(SITE))) == (["a"], ["b"])
    assert evidence.history.gaps == ()


def test_a_root_that_lacks_the_workspace_says_so(tmp_path):
    session(tmp_path)
    (gap,) = examine(root=tmp_path).history.gaps
    assert f"--map {SITE}=" in gap.message


def test_a_linked_home_is_followed_inside_the_root(tmp_path):
    session(tmp_path, "data")
    plant(tmp_path, {"home/ana/.codex": Link("/data/.codex"), **files("home/ana/site/a")})
    assert examine(root=tmp_path).codex_homes == ("/data/.codex",)
    assert examine(root=tmp_path, evidence=(tmp_path / "home/ana/.codex",)).codex_homes == ("/data/.codex",)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("as_root", [False, True])
def test_links_that_lead_out_and_pipes_are_gaps(tmp_path, as_root):
    root = plant(tmp_path / "root", files("home/ana/site/a"))
    folder = session(root).parent
    (folder / "rollout-link.jsonl").symlink_to(session(tmp_path / "outside", cwd="/elsewhere"))
    os.mkfifo(folder / "rollout-pipe.jsonl")
    history = (examine(root=root) if as_root else examine(evidence=(root,))).history
    assert [found.cwd for found in history.sessions] == [SITE]
    assert [(gap.kind, Path(gap.citation.file).name) for gap in history.gaps] == [
        (GapKind.UNREADABLE, "rollout-link.jsonl"),
        (GapKind.UNREADABLE, "rollout-pipe.jsonl"),
    ]


def test_a_named_link_is_not_followed_out_of_the_root(tmp_path):
    session(tmp_path / "outside")
    root = plant(tmp_path / "root", {"home/ana/.codex": Link(str(tmp_path / "outside/home/ana/.codex"))})
    with pytest.raises(ForensicsError, match="leads out"):
        examine(root=root, evidence=(root / "home/ana/.codex/sessions",))


def test_a_file_that_cannot_be_read_is_a_gap(tmp_path, monkeypatch):
    session(tmp_path)
    locked = session(tmp_path, cwd="/elsewhere")
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != locked)
    history = examine(evidence=(tmp_path,)).history
    assert (len(history.sessions), [gap.citation.file for gap in history.gaps]) == (1, [str(locked)])


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({}, "no Codex logs in"),
        ({"evidence": (Path("missing"),)}, "missing does not exist"),
        ({"evidence": (Path("plain"),)}, "plain holds no Codex rollout or store"),
        ({"evidence": (Path("plain/notes.txt"),)}, "is not a Codex rollout"),
        ({"evidence": (Path("disk"), Path("plain/notes.txt"))}, "is not a Codex rollout"),
        ({"evidence": (Path("fresh/.codex"),)}, "holds no Codex session"),
        ({"evidence": (Path("rollout-empty.jsonl"),)}, "holds no Codex session"),
        ({"evidence": (Path("loop"),)}, "loop cannot be read"),
        ({"root": Path("plain")}, "No Codex home was found"),
        ({"root": Path("plain/notes.txt")}, "is not a folder"),
        ({"root": Path("disk"), "before": Path("missing")}, "--before missing does not exist"),
        ({"root": Path("disk"), "before": Path("plain/notes.txt")}, "is not a snapshot"),
        ({"root": Path("disk"), "maps": (("site", Path("plain")),)}, "is not absolute"),
        ({"root": Path("disk"), "maps": ((SITE, Path("missing")),)}, "does not exist"),
        ({"jobs": 0}, "--jobs is 0"),
        ({"since": datetime(2026, 2, 1, tzinfo=UTC), "until": datetime(2026, 1, 1, tzinfo=UTC)}, "later than"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, monkeypatch, temporary, request_, message):
    tree = {"plain/notes.txt": "hello", "fresh/.codex/sessions": None, "rollout-empty.jsonl": "", "loop": Link("loop")}
    monkeypatch.chdir(plant(tmp_path, tree))
    session(tmp_path / "disk")
    with pytest.raises(ForensicsError, match=message) as refusal:
        examine(**request_)
    assert "\n" not in str(refusal.value)
    assert list(temporary.iterdir()) == []


def test_a_destination_inside_evidence_is_refused(tmp_path, private_home):
    copy = plant(tmp_path / "copy", files("a"))
    plant(private_home, {".codex": None})
    (tmp_path / "link").symlink_to(copy)
    for request in (Request(root=copy), Request(evidence=(copy,)), Request(before=copy), Request(maps=(("/x", copy),))):
        for inside in (copy, copy / "new/case", tmp_path / "link/case"):
            with pytest.raises(ForensicsError, match="inside the evidence"):
                refuse_inside_evidence(request, inside)
        refuse_inside_evidence(request, tmp_path / "copy-case")
    for request in (Request(), Request(root=Path("/"))):
        refuse_inside_evidence(request, private_home / "case")
        with pytest.raises(ForensicsError, match="inside the evidence"):
            refuse_inside_evidence(request, private_home / ".codex/case")


def test_a_packed_log_is_a_gap_and_no_silent_skip(tmp_path):
    folder = tmp_path / "logs"
    session(folder)
    for name in ("rollout-1.jsonl.gz", "codex-home.zip", "photos.zip"):
        (folder / name).write_bytes(b"\x1f\x8b")
    gaps = examine(evidence=(folder,)).history.gaps
    assert [(gap.kind, Path(gap.citation.file).name) for gap in gaps] == [
        (GapKind.UNREADABLE, "codex-home.zip"),
        (GapKind.UNREADABLE, "rollout-1.jsonl.gz"),
    ]
    with pytest.raises(ForensicsError, match=r"is an archive or is compressed.* Unpack it"):
        examine(evidence=(folder / "photos.zip",))


def test_a_disk_is_not_its_own_earlier_snapshot(tmp_path):
    session(tmp_path)
    with pytest.raises(ForensicsError, match="--before is the same folder as --root"):
        examine(root=tmp_path, before=tmp_path / "home" / "..")


def test_a_destination_in_the_evidence_is_refused_with_the_option_to_use(tmp_path):
    with pytest.raises(ForensicsError, match="Give --out a folder outside it"):
        refuse_inside_evidence(Request(evidence=(tmp_path,)), tmp_path / "case")
