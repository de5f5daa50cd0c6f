"""The readers' answers, held against what real git says of the same repository."""

import shutil
from datetime import timedelta

import pytest

from parsers.git import Commit, IndexEntry, Repositories, TreeEntry
from parsers.records import GapKind


def git_reads_reftable(machine):
    major, minor = map(int, machine.git("version").split()[2].split(".")[:2])
    return (major, minor) >= (2, 48)


@pytest.mark.parametrize("layout", ["loose", "packed", "sha256", "index-v4", "split-index", "reftable"])
def test_every_layout_reads_as_git_reads_it(machine, layout):
    if layout == "reftable" and not git_reads_reftable(machine):
        pytest.skip("needs git 2.48")
    machine.git("init", *{"sha256": ["--object-format=sha256"], "reftable": ["--ref-format=reftable"]}.get(layout, []))
    first = machine.commit({"a.txt": "one\n", "src/naïve b.py": "pass\n"}, "First")
    second = machine.commit({"a.txt": "two\n"}, "Second\n\nWith a body.")
    committed = machine.now - timedelta(minutes=1)
    machine.git("tag", "-am", "Release", "v1")
    machine.git("update-ref", "refs/codex/turn", first)
    dropped = machine.commit({"lost.txt": "lost\n"})
    machine.git("reset", "--hard", "HEAD~1")
    rearrange = {
        "packed": ["-c", "gc.reflogExpire=never", "-c", "gc.reflogExpireUnreachable=never", "gc"],
        "index-v4": ["update-index", "--index-version=4"],
        "split-index": ["update-index", "--split-index"],
    }
    machine.git(*rearrange.get(layout, ["status"]))

    def git_id(revision):
        return machine.git("rev-parse", revision)

    repository = machine.open()
    assert repository.branch() == "main"
    assert repository.refs() == {
        "HEAD": second,
        "ORIG_HEAD": dropped,
        "refs/codex/turn": first,
        "refs/heads/main": second,
        "refs/tags/v1": git_id("v1"),
    }
    moves = [(entry.old, entry.new) for entry in repository.reflogs() if entry.ref == "HEAD"]
    assert moves == [(None, first), (first, second), (second, dropped), (dropped, second)]
    assert repository.commit(second) == Commit(
        id=second,
        tree=git_id("HEAD^{tree}"),
        parents=(first,),
        time=committed,
        author=machine.git("log", "-1", "--date=raw", "--format=%an <%ae> %ad", second),
        message="Second\n\nWith a body.",
    )
    blob = git_id("HEAD:a.txt")
    assert repository.tree(second) == {
        "a.txt": TreeEntry(mode=0o100644, id=blob, size=4),
        "src/naïve b.py": TreeEntry(mode=0o100644, id=git_id("HEAD:src/naïve b.py"), size=5),
    }
    mtime = pytest.approx((machine.project / "a.txt").stat().st_mtime, abs=1)
    assert repository.index().keys() == {"a.txt", "src/naïve b.py"}
    assert repository.index()["a.txt"] == IndexEntry(mode=0o100644, id=blob, size=4, mtime=mtime)
    assert repository.blob(blob, 4) == b"two\n"
    assert repository.blob_id(b"two\n") == blob
    assert repository.commits([dropped], [first]) == (dropped, second)
    assert repository.unreachable() == {
        dropped: "commit",
        git_id(f"{dropped}^{{tree}}"): "tree",
        git_id(f"{dropped}:lost.txt"): "blob",
    }
    assert machine.gaps() == []


def test_revisions_resolve_as_git_resolves_them(machine):
    machine.git("init")
    first = machine.commit({"a": "1", "d/b": "2"})
    machine.git("init", "--bare", machine.folder / "remote")
    machine.git("remote", "add", "origin", machine.folder / "remote")
    machine.git("push", "-u", "origin", "main")
    machine.git("remote", "set-head", "origin", "main")
    machine.git("fetch")
    machine.git("tag", "-am", "Release", "v1")
    machine.commit({"a": "3"})
    for content in ("4", "5"):
        machine.write({"a": content, "untracked": content})
        machine.git("stash", "-u")
    repository = machine.open()
    known = (
        f"HEAD @ @~ main heads/main HEAD^ main~1:d/b HEAD^{{tree}} HEAD: v1 v1^{{}} v1^0 origin origin/main @{{u}} "
        f"main@{{upstream}} HEAD@{{3}} @{{1}} stash stash@{{1}} stash@{{1}}^3:untracked FETCH_HEAD ORIG_HEAD :a :0:d/b "
        f"{first} {first[:7]}"
    ).split()
    assert [repository.resolve(revision) for revision in known] == machine.git("rev-parse", *known).split()
    unknown = ["", "nope", "HEAD~9", "HEAD@{99}", "HEAD:nope", "HEAD:../a", ":nope", "--all", "HEAD:a\nHEAD", "f" * 40]
    assert [repository.resolve(revision) for revision in unknown] == [None] * len(unknown)
    assert machine.gaps() == []


def test_head_at_a_moment(machine):
    machine.git("init")
    first, second = machine.commit({"a": "1"}), machine.commit({"a": "2"})
    machine.git("reset", "--hard", first)
    repository, reset = machine.open(), machine.now
    moments = [reset + timedelta(seconds=seconds) for seconds in (-3600, -1, 0.5, 1)]
    assert [repository.head_at(moment) for moment in [*moments, None]] == [None, second, second, first, first]


def test_the_nearest_repository_holds_a_path_that_is_gone(machine):
    machine.git("init")
    machine.git("init", "vendor/inner")
    (machine.project / "src/.git").mkdir(parents=True)
    repositories = machine.repositories()
    inner = repositories.containing("/work/project/vendor/inner/gone/file")
    outer = repositories.containing("/work/project/src/file")
    assert (inner.work_tree, inner.git_dir) == ("/work/project/vendor/inner", "/work/project/vendor/inner/.git")
    assert outer is repositories.containing("/work/project")
    assert repositories.containing("/work/elsewhere") is None
    assert repositories.opened == (outer, inner)
    assert (outer.branch(), outer.refs(), outer.index(), outer.head_at(None)) == ("main", {}, {}, None)
    assert repositories.gaps == ()


def test_without_a_disk_there_is_no_repository(tmp_path):
    repositories = Repositories(None, tmp_path)
    assert (repositories.containing("/work/project"), repositories.opened, repositories.gaps) == (None, (), ())


@pytest.mark.parametrize("ref_format", ["files", "reftable"])
def test_linked_worktree(machine, ref_format):
    if ref_format == "reftable" and not git_reads_reftable(machine):
        pytest.skip("needs git 2.48")
    machine.git("init", *["--ref-format=reftable"] * (ref_format == "reftable"))
    first = machine.commit({"a": "1"})
    machine.git("worktree", "add", "--detach", "../side")
    side = machine.root / "work/side"
    machine.git("commit", "--allow-empty", "-m", "Aside", cwd=side)
    aside = machine.git("rev-parse", "HEAD", cwd=side)
    repositories = machine.repositories()
    main, linked = repositories.containing("/work/project"), repositories.containing("/work/side/a")
    assert (linked.git_dir, linked.common_dir) == ("/work/project/.git/worktrees/side", "/work/project/.git")
    assert main.worktrees() == linked.worktrees() == {"side": "/work/side"}
    assert (linked.branch(), linked.head_at(None), linked.resolve("main-worktree/HEAD")) == (None, aside, first)
    assert {entry.ref for entry in main.reflogs()} == {"HEAD", "refs/heads/main", "worktrees/side/HEAD"}
    assert {entry.ref for entry in linked.reflogs()} == {"HEAD", "refs/heads/main", "main-worktree/HEAD"}
    assert (list(linked.index()), main.unreachable(), repositories.gaps) == (["a"], {}, ())


def test_submodule(machine):
    machine.git("init")
    pinned = machine.commit({"a": "1"})
    machine.git("submodule", "add", machine.project.as_uri(), "lib")
    machine.git("commit", "-m", "Add lib")
    repositories = machine.repositories()
    outer, inner = repositories.containing("/work/project"), repositories.containing("/work/project/lib/a")
    assert outer.tree("HEAD")["lib"] == TreeEntry(mode=0o160000, id=pinned, size=None)
    assert (inner.git_dir, inner.blob("HEAD:a", 10)) == ("/work/project/.git/modules/lib", b"1")
    assert repositories.gaps == ()


def test_shallow_clone(machine):
    machine.git("init")
    machine.commit({"a": "1"})
    last = machine.commit({"a": "2"})
    machine.git("clone", "--depth=1", machine.project.as_uri(), "../clone")
    clone = machine.open("/work/clone")
    assert (clone.commits(["HEAD"], []), clone.unreachable(), machine.gaps()) == ((last,), {}, [])


def test_a_sparse_index_lists_files_not_folders(machine):
    machine.git("init")
    machine.commit({"in/a": "1", "out/b": "2"})
    machine.git("sparse-checkout", "set", "--cone", "--sparse-index", "in")
    assert (list(machine.open().index()), machine.gaps()) == (["in/a", "out/b"], [])


def test_a_conflict_is_given_as_our_side(machine):
    machine.git("init")
    ids = [machine.git("hash-object", "-w", "--stdin", stdin=side) for side in (b"base", b"ours", b"theirs")]
    stages = "".join(f"100644 {blob} {stage}\ta\n" for stage, blob in enumerate(ids, 1))
    machine.git("update-index", "--index-info", stdin=stages.encode())
    assert machine.open().index() == {"a": IndexEntry(mode=0o100644, id=ids[1], size=0, mtime=0)}


def test_a_blob_that_was_only_ever_staged_is_unreachable(machine):
    machine.git("init")
    for content in ("draft", "final"):
        machine.write({"a": content})
        machine.git("add", "a")
    repository = machine.open()
    assert repository.unreachable() == {repository.blob_id(b"draft"): "blob"}
    assert machine.gaps() == []


def test_a_blob_over_the_limit_is_refused_and_reading_goes_on(machine):
    machine.git("init")
    machine.commit({"large": "x" * 3_000_000, "small": "abc"})
    repository = machine.open()
    asked = [("HEAD:large", 100), ("HEAD:small", 2), ("HEAD", 1000), ("HEAD:small", 3)]
    assert [repository.blob(*each) for each in asked] == [None, None, None, b"abc"]
    assert repository.blob("HEAD:large", 3_000_000) == b"x" * 3_000_000
    assert machine.gaps() == []


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_config_reads_as_git_lists_it(machine, saved):
    machine.git("init")
    text = (
        '# comment\n[Core]\n\tHooksPath = .husky ; why\n\tflag\n\tempty =\n[remote "Or\\"igin"] url = "a # b" c\\\n d\n'
        '[Old.Style]\nkey = one\nkey = " two\\t\\"2\\" "\n\n[include]\n\tpath = other\n'
    )
    machine.write({".git/config": saved(text), ".git/other": "[included]\nkey = value\n"})
    listed = machine.git("config", "--file", ".git/config", "--list", "-z").split("\0")[:-1]
    expected = dict(item.split("\n", 1) if "\n" in item else (item, "true") for item in listed)
    assert machine.open().config() == expected
    assert machine.gaps() == []


@pytest.mark.parametrize("name", ["HEAD", "config", "index", "packed-refs", "refs/heads/main", "shallow", "objects"])
def test_a_damaged_file_is_a_gap(machine, name):
    machine.git("init")
    commit = machine.commit({"a": "1"})
    if name == "objects":
        shutil.move(machine.project / ".git/objects", machine.folder)
    (machine.project / ".git" / name).write_bytes(b"\xff\0 not what git wrote\n")
    repository = machine.open()
    for read in (repository.refs, repository.index, repository.unreachable):
        read()
    assert repository.commits([commit], []) in ((commit,), ())
    assert [entry.new for entry in repository.reflogs()] == [commit, commit]
    assert machine.gaps() != []


@pytest.mark.parametrize("forged", [False, True])
def test_a_damaged_or_swapped_object_is_never_returned(machine, forged):
    machine.git("init")
    machine.commit({"a": "one" * 100, "b": "two"})
    one, two = machine.git("rev-parse", "HEAD:a", "HEAD:b").split()
    file, other = (machine.project / ".git/objects" / blob[:2] / blob[2:] for blob in (one, two))
    file.chmod(0o644)
    file.write_bytes(other.read_bytes() if forged else file.read_bytes()[:-6])
    repository = machine.open()
    assert [repository.blob(one, 1000), repository.blob(two, 1000)] == [None, b"two"]
    assert machine.gaps() == [(GapKind.DAMAGED, "/work/project/.git")]


@pytest.mark.parametrize("revision", ["HEAD", "HEAD^{tree}", "HEAD:a"])
def test_a_missing_object_is_a_gap(machine, revision):
    machine.git("init")
    machine.commit({"a": "1"})
    missing = machine.git("rev-parse", revision)
    (machine.project / ".git/objects" / missing[:2] / missing[2:]).rename(machine.folder / "moved")
    assert [entry.size for entry in machine.open().tree("HEAD").values()] in ([], [None])
    assert [file for _, file in machine.gaps()] == ["/work/project/.git"]


def test_a_reftable_that_git_cannot_read_is_a_gap(machine):
    machine.git("init")
    machine.write({".git/HEAD": "ref: refs/heads/.invalid\n", ".git/reftable/tables.list": "0x01.ref\n"})
    machine.write({".git/reftable/0x01.ref": "not a table"})
    repository = machine.open()
    assert (repository.reflogs(), repository.refs(), repository.branch()) == ((), {}, None)
    assert machine.gaps() == [(GapKind.UNREADABLE, "/work/project/.git/reftable")]


def test_without_git_the_reflogs_are_still_read(machine, monkeypatch):
    machine.git("init")
    commit = machine.commit({"a": "1"})
    monkeypatch.setenv("PATH", str(machine.folder / "nowhere"))
    repository = machine.open()
    assert (repository.resolve("main"), len(repository.reflogs()), machine.gaps()) == (commit, 2, [])
    assert (repository.commit(commit), repository.tree(commit), repository.index()) == (None, {}, {})
    [gap] = machine.readers[-1].gaps
    assert gap.message.endswith("were not read: git is not installed.")
