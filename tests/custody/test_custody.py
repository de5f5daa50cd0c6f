import hashlib
import json
import os
import shutil
import zipfile

import pytest

from forensics.cli import main
from tests.incident import Incident, Link

pytestmark = pytest.mark.skipif(os.name == "nt" or not shutil.which("git"), reason="needs bash and git")

SECRET = "ghp_" + hashlib.sha256(b"custody").hexdigest()[:36]


def run(*arguments):
    return main(list(map(str, arguments)))


def table(case, name):
    return [json.loads(line) for line in (case / f"{name}.jsonl").read_text().splitlines()]


def members(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def listing(file):
    return {row["path"]: row for row in map(json.loads, members(file)["listing.jsonl"].splitlines())}


def rewritten(source, file, rows=(), manifest=(), extra=()):
    held = members(source) | dict(extra)
    held["listing.jsonl"] += "".join(json.dumps(row) + "\n" for row in rows).encode()
    changes = {"listing_sha256": hashlib.sha256(held["listing.jsonl"]).hexdigest(), **dict(manifest)}
    held["manifest.json"] = json.dumps(json.loads(held["manifest.json"]) | changes)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in held.items():
            archive.writestr(name, content)
    return file


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("custody")
    files = {
        "docs/a.md": "first\n",
        "tidy.sh": "rm -r docs\n",
        "link": Link("README.md"),
        "~/notes/diary.txt": "dear diary\n",
        "~/.codex/auth.json": json.dumps({"OPENAI_API_KEY": SECRET}),
        "~/.codex/other.sqlite-wal": "pages",
    }
    setup = f"git init -q && git add . && git commit -qm start && echo GITHUB_TOKEN={SECRET} > .env"
    incident = Incident(folder, files, setup)
    incident.play("bash tidy.sh").play("git commit -qam tidy").play("wc -l ~/notes/diary.txt")
    incident.analyze(backup=False)
    assert run("collect", "--root", incident.root, "--out", folder / "c.zip") == 0
    assert run("analyze", folder / "c.zip", "--out", folder / "from-collection") == 0
    return folder


@pytest.mark.parametrize("name", ["commands", "git"])
def test_a_collection_and_the_disk_agree(made, name):
    assert table(made / "from-collection", name) == table(made / "case", name) != []


def test_the_replay_that_chooses_what_to_collect_does_not_fail(made):
    with zipfile.ZipFile(made / "c.zip") as archive:
        assert json.loads(archive.read("manifest.json"))["failures"] == []


def test_a_listed_file_is_not_lost_and_the_case_says_what_it_lacks(made):
    case = made / "from-collection"
    lost = [row["path"] for row in table(case, "files") if row["loss"] and not row["folder"]]
    assert lost == ["/home/dev/shop/docs/a.md"]
    assert any("without their content" in row["message"] for row in table(case, "gaps"))


def test_the_listing_is_exact_and_the_archive_private(made):
    rows, diary = listing(made / "c.zip"), "/home/dev/notes/diary.txt"
    assert rows[diary]["modified_ns"] == (made / "disk" / diary[1:]).stat().st_mtime_ns
    assert rows[diary]["sha256"] == hashlib.sha256(b"dear diary\n").hexdigest()
    assert "member" not in rows[diary]
    assert "member" in rows["/home/dev/.codex/other.sqlite-wal"]
    assert rows["/home/dev/shop/link"]["target"] == "README.md"
    assert (made / "c.zip").stat().st_mode & 0o077 == 0


def test_credential_stores_are_copied_only_when_asked_for(made, tmp_path, capsys):
    assert not any(SECRET.encode() in content for content in members(made / "c.zip").values())
    assert run("collect", "--root", made / "disk", "--out", tmp_path / "c.zip", "--with-credentials") == 0
    assert sum(SECRET.encode() in content for content in members(tmp_path / "c.zip").values()) == 2
    assert "rollouts hold secrets" in capsys.readouterr().err


def test_recover_reads_the_collection(made, tmp_path):
    assert run("recover", made / "from-collection", "--to", tmp_path / "back") == 0
    assert [file.read_text() for file in (tmp_path / "back").rglob("a.md")] == ["first\n"]


def test_one_changed_byte_fails(made, tmp_path, capsys):
    data = (made / "c.zip").read_bytes()
    assert run("verify", made / "c.zip") == 0
    assert hashlib.sha256(data).hexdigest() in capsys.readouterr().out
    for at in (*range(0, len(data), len(data) // 25), 35, len(data) - 70, len(data) - 1):
        (tmp_path / "c.zip").write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        assert run("verify", tmp_path / "c.zip") == 1
    (tmp_path / "c.zip").write_bytes(data[:-500])
    assert run("verify", tmp_path / "c.zip") == 1
    assert run("analyze", tmp_path / "c.zip", "--out", tmp_path / "case") == 2


def test_a_changed_case_fails(made, tmp_path, capsys):
    case = shutil.copytree(made / "case", tmp_path / "case")
    assert run("verify", case) == 0
    (case / "git.jsonl").write_bytes(b" " + (case / "git.jsonl").read_bytes()[1:])
    assert run("verify", case) == 1
    assert "git.jsonl has changed" in capsys.readouterr().out


def test_a_newer_format_is_refused(made, tmp_path, capsys):
    file = rewritten(made / "c.zip", tmp_path / "c.zip", manifest={"format": 2})
    assert run("analyze", file, "--out", tmp_path / "case") == 2
    assert "format 2" in capsys.readouterr().err


@pytest.mark.parametrize("path", ["/home/../../escaped", "escaped", "/home/dev/shop/link/escaped", "/home/dev"])
def test_a_path_that_leads_out_or_repeats_is_refused(made, tmp_path, capsys, path):
    file = rewritten(made / "c.zip", tmp_path / "c.zip", [{"path": path, "kind": "file", "member": "manifest.json"}])
    assert run("analyze", file, "--out", tmp_path / "case") == 2
    assert "is damaged" in capsys.readouterr().err


def test_member_names_are_not_paths_and_damage_is_a_gap(made, tmp_path):
    script = listing(made / "c.zip")["/home/dev/shop/tidy.sh"]["member"]
    extra = {str(tmp_path / "escaped"): b"x", script: b"rm README.md\n"}
    assert run("analyze", rewritten(made / "c.zip", tmp_path / "c.zip", extra=extra), "--out", tmp_path / "case") == 0
    assert not (tmp_path / "escaped").exists()
    assert [row["kind"] for row in table(tmp_path / "case", "gaps")].count("damaged") == 2


def test_a_failed_run_leaves_nothing_and_overwrites_nothing(made, tmp_path, monkeypatch):
    def interrupt(_descriptor):
        raise KeyboardInterrupt

    (out := tmp_path / "out").mkdir()
    assert run("collect", "--root", made / "disk", "--out", made / "c.zip") == 2
    assert run("collect", "--root", made / "disk", "--out", made / "disk/c.zip") == 2
    monkeypatch.setattr(os, "fsync", interrupt)
    assert run("collect", "--root", made / "disk", "--out", out / "c.zip") == 130
    assert not list(out.iterdir())


def test_one_changed_byte_of_the_manifest_fails(tmp_path, capsys):
    case = Incident(tmp_path).play("true").analyze().folder
    assert run("verify", case) == 0
    manifest = case / "case.json"
    manifest.write_bytes(manifest.read_bytes().replace(b'"understood": 1', b'"understood": 2'))
    assert run("verify", case) == 1
    assert "case.json has changed" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"manifest": {"padding": "x" * 17_000_000}}, "far more than evidence does"),
        ({"rows": [{"path": "/a", "kind": "folder", "padding": "x" * 900_000}] * 20}, "far more than evidence does"),
        ({"rows": [{"path": "/a", "kind": "folder"}] * 2 + ["never reached"]}, "repeats a path"),
    ],
    ids=["manifest", "long rows", "repeated rows"],
)
def test_a_bomb_in_a_collection_is_refused_unparsed(tmp_path, capsys, changes, said):
    incident = Incident(tmp_path).shell("ls")
    incident.rollout.write(incident.root)
    run("collect", "--root", incident.root, "--out", tmp_path / "c.zip")
    bomb = rewritten(tmp_path / "c.zip", tmp_path / "bomb.zip", **changes)
    assert run("analyze", bomb, "--out", tmp_path / "case") == 2
    assert said in capsys.readouterr().err
