"""A repository can name programs to run and places to read. None of it may take effect."""

import os
import shutil
import subprocess
import sys

import pytest

from parsers.records import GapKind

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs shell scripts, links and pipes")


def marker_program(path, marker):
    path.write_text(f"#!/bin/sh\necho ran >> '{marker}'\n", encoding="utf-8")
    path.chmod(0o755)
    return path


def state(root):
    return {
        path: (path.lstat().st_mtime_ns, path.lstat().st_ctime_ns, path.is_file() and path.read_bytes())
        for path in root.rglob("*")
    }


def read_everything(repository):
    repository.reflogs(), repository.index(), repository.unreachable(), repository.blob("f" * 40, 100)
    for commit in repository.commits(list(repository.refs()), []):
        repository.commit(commit)
    return {path: repository.blob(entry.id, 100) for path, entry in repository.tree("HEAD").items()}


def outside_blob(machine):
    """The id of a blob, and its object folder, outside the evidence."""
    outside = machine.folder / "outside"
    machine.git("init", "--bare", outside)
    return machine.git("hash-object", "-w", "--stdin", cwd=outside, stdin=b"private"), outside / "objects"


def test_nothing_runs_and_nothing_changes(machine):
    marker = machine.folder / "marker"
    program = marker_program(machine.folder / "program", marker)
    machine.git("init")
    machine.commit({"a": "true", ".gitattributes": "* filter=x diff=x"})
    machine.git("update-index", "--split-index")
    forged = machine.git("hash-object", "-w", "--stdin", stdin=b"forged")
    machine.git("replace", machine.git("rev-parse", "HEAD:a"), forged)
    private, store = outside_blob(machine)
    machine.write({".git/objects/info/alternates": f"{store}\n../../../../../outside/objects\n"})
    (machine.project / ".git/hooks").mkdir(exist_ok=True)
    for hook in ("post-index-change", "reference-transaction", "pre-auto-gc"):
        marker_program(machine.project / ".git/hooks" / hook, marker)
    keys = "core.fsmonitor core.pager core.alternateRefsCommand filter.x.clean filter.x.smudge diff.x.textconv"
    for key in [*keys.split(), "diff.external", "gpg.program", "remote.origin.uploadpack"]:
        machine.git("config", key, program)
    machine.git("config", "remote.origin.url", store.parent)
    machine.git("config", "remote.origin.promisor", "true")
    repositories = machine.repositories()
    before = state(machine.root)

    repository = repositories.containing("/work/project")
    assert read_everything(repository) == {"a": b"true", ".gitattributes": b"* filter=x diff=x"}
    assert repository.blob(private, 100) is None
    assert repository.config()["core.fsmonitor"] == str(program)
    repositories.close()

    assert not marker.exists()
    assert state(machine.root) == before
    assert list((machine.folder / "scratch").iterdir()) == []
    assert set(machine.gaps()) == {(GapKind.UNREADABLE, "/work/project/.git/objects/info/alternates")}
    machine.git("status")
    assert marker.exists(), "plain git does run these programs"


def test_alternates_are_followed_inside_the_evidence(machine):
    machine.git("init")
    machine.commit({"a": "shared"})
    machine.git("gc")
    machine.git("clone", "--shared", ".", "../clone")
    machine.write({".git/objects/info/alternates": "/work/clone/.git/objects\n"})
    assert read_everything(machine.open("/work/clone")) == {"a": b"shared"}
    assert machine.gaps() == []


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_a_link_among_the_objects_does_not_lead_out(machine, depth):
    machine.git("init")
    private, store = outside_blob(machine)
    names = [private[:2], private[2:]][:depth]
    link = machine.project.joinpath(".git/objects", *names)
    shutil.rmtree(link, ignore_errors=True)
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(store.joinpath(*names))
    assert machine.git("cat-file", "blob", private) == "private"
    assert machine.open().blob(private, 100) is None


def test_a_line_break_in_a_folder_name_stays_part_of_the_name(machine):
    machine.git("init")
    machine.commit({"a": "1"})
    machine.project.rename(machine.root / 'work/two\n"lines\\')
    assert read_everything(machine.open('/work/two\n"lines\\')) == {"a": b"1"}


def test_a_gitdir_file_does_not_lead_out(machine):
    _, store = outside_blob(machine)
    machine.write({".git": f"gitdir: {store.parent}\n"})
    assert machine.open() is None
    assert machine.gaps() == [(GapKind.UNREADABLE, "/work/project/.git")]


def test_pipes_are_never_opened(machine):
    machine.git("init")
    machine.commit({"a": "1"})
    (machine.project / ".git/objects/ff").mkdir(exist_ok=True)
    for name in ("packed-refs", f"objects/ff/{'f' * 38}"):
        os.mkfifo(machine.project / ".git" / name)
    assert read_everything(machine.open()) == {"a": b"1"}
    assert machine.gaps() == [(GapKind.UNREADABLE, "/work/project/.git/packed-refs")]


def test_a_tree_cannot_name_a_path_above_itself(machine):
    machine.git("init")
    machine.commit({"a": "1"})
    inner, blob = machine.git("rev-parse", "HEAD^{tree}", "HEAD:a").split()
    tree = machine.git("mktree", stdin=f"040000 tree {inner}\t..\n100644 blob {blob}\tkept\n".encode())
    assert list(machine.open().tree(tree)) == ["kept"]
    assert machine.gaps() == [(GapKind.DAMAGED, "/work/project/.git")]


def test_a_tree_of_a_billion_files_is_refused(machine, monkeypatch):
    monkeypatch.setattr("parsers.git.process.MAX_OUTPUT_BYTES", 2**20)
    machine.git("init")
    machine.commit({"a": "1"})
    tree = machine.git("rev-parse", "HEAD^{tree}")
    for _ in range(9):
        tree = machine.git("mktree", stdin="".join(f"040000 tree {tree}\t{n}\n" for n in range(10)).encode())
    assert machine.open().tree(tree) == {}
    assert machine.gaps() == [(GapKind.UNREADABLE, "/work/project/.git")]


def test_the_examiners_git_variables_are_ignored_and_kept(machine, monkeypatch):
    machine.git("init")
    machine.commit({"a": "1"})
    private, store = outside_blob(machine)
    monkeypatch.setenv("GIT_ALTERNATE_OBJECT_DIRECTORIES", str(store))
    monkeypatch.setenv("GIT_DIR", str(store.parent))
    before = dict(os.environ)
    repository = machine.open()
    assert (read_everything(repository), repository.blob(private, 100)) == ({"a": b"1"}, None)
    assert dict(os.environ) == before


def test_a_git_in_the_current_folder_is_not_run(machine):
    machine.git("init")
    machine.commit({"a": "1"})
    marker = machine.folder / "marker"
    marker_program(machine.project / "git", marker)
    script = (
        "import sys; from pathlib import Path; from parsers.git import Repositories\n"
        "from parsers.snapshots.folder import FolderSnapshot\n"
        "found = Repositories(FolderSnapshot(Path(sys.argv[1])), Path(sys.argv[2])).containing('/work/project')\n"
        "found.reflogs(), found.refs(), found.config(); print('git' in sys.modules, list(found.index()))"
    )
    environment = os.environ | {"PATH": f".::{os.environ['PATH']}", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", script, machine.root, machine.folder / "scratch"]
    done = subprocess.run(command, cwd=machine.project, env=environment, capture_output=True, text=True, check=True)
    assert (done.stdout, marker.exists()) == ("False ['a']\n", False)
