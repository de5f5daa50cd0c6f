import random
import shutil
import subprocess

import pytest

from parsers.languages.diff import FileDiff, Hunk, apply_diff, parse_diff, parse_hunks

DIFF = """diff --git a/app.py b/app.py
index 3b18e51..a042389 100644
--- a/app.py
+++ b/app.py
@@ -1,2 +1,2 @@ def main():
 keep
--- old
+++ new
"""
HUNK = Hunk(old_start=1, new_start=1, lines=(" keep\n", "--- old\n", "+++ new\n"))


@pytest.fixture
def git(tmp_path):
    if not shutil.which("git"):
        pytest.skip("needs git")

    def run(*arguments):
        command = ["git", "-c", "core.autocrlf=false", "-c", "user.name=t", "-c", "user.email=t@t.invalid", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout.decode()

    run("init")
    return run


@pytest.mark.parametrize(
    "text",
    [
        DIFF,
        DIFF.rstrip(),
        DIFF.replace("\n", "\r\n"),
        "".join(f"\x1b[1m{line}\x1b[m\n" for line in DIFF.splitlines()),
        f"--- a heading\n M app.py\n{DIFF} M other.py\n",
    ],
)
def test_a_diff_within_other_output(text):
    expected = FileDiff(old_path="app.py", new_path="app.py", old_id="3b18e51", new_id="a042389", hunks=(HUNK,))
    assert parse_diff(text) == (expected,)


def test_a_diff_cut_at_any_line_is_incomplete():
    lines = DIFF.splitlines(keepends=True)
    for kept in range(1, len(lines)):
        cut, whole = parse_diff("".join(lines[:kept]) + "[cut]\n" + DIFF)
        assert (cut.complete, whole.complete) == (False, True)
        assert not cut.hunks or apply_diff("keep\n-- old\n", cut.hunks) is None


def test_plain_diffs():
    text = (
        "--- my file.orig\t2026-01-01 10:00:00 +0000\n+++ my file\t2026-01-01 10:00:01 +0000\n@@ -1 +1 @@\n-a\n+b\n"
        "Binary files x.png and y.png differ\n"
        "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+a\n"
    )
    assert [(diff.old_path, diff.new_path, diff.complete) for diff in parse_diff(text)] == [
        ("my file.orig", "my file", True),
        ("x.png", "y.png", False),
        (None, "new", True),
    ]


def test_bare_hunks_apply_only_where_they_fit_exactly():
    hunks = parse_hunks("@@ -2 +2 @@\n-b\n+c\n\\ No newline at end of file\n")
    assert apply_diff("a\nb\n", hunks) == "a\nc"
    assert apply_diff("a\nc", hunks, reverse=True) == "a\nb\n"
    assert [apply_diff(old, hunks) for old in ("b\n", "a\nb", "a\nb\nmore\n")] == [None, None, None]


@pytest.mark.parametrize("options", [["-U0"], ["-U3"], ["--no-prefix"], ["--color=always"]])
def test_what_git_prints_goes_both_ways(git, tmp_path, options):
    rng = random.Random(1)
    names = [f"{stem} {number}" for stem in ("file", "café", "a/b b/c") for number in range(15)]
    (tmp_path / "a/b b").mkdir(parents=True)
    versions = []
    for _ in range(2):
        lines = ["a\n", "b\n", "\n", "-- c\n", "++ d\n", "e\r\n", "f\x0cg\n", "@@ -1 +1 @@\n"]
        files = {name: "".join(rng.choices(lines, k=rng.randrange(12))) + rng.choice(["", "z"]) for name in names}
        files = {name: content for name, content in files.items() if rng.random() < 0.8}
        for name in names:
            (tmp_path / name).unlink(missing_ok=True)
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode())
        git("add", ".")
        git("commit", "-m", "version")
        versions.append(files)
    before, after = versions
    diffs = parse_diff(git("show", "--no-renames", *options))
    assert {diff.old_path or diff.new_path for diff in diffs} == {n for n in names if before.get(n) != after.get(n)}
    for diff in diffs:
        old, new = before[diff.old_path] if diff.old_path else "", after[diff.new_path] if diff.new_path else ""
        assert diff.complete
        assert (apply_diff(old, diff.hunks), apply_diff(new, diff.hunks, reverse=True)) == (new, old)


def test_changes_that_git_prints_without_hunks(git, tmp_path):
    for name, content in {"old name": b"text\n", "image": b"\0a", "tool": b"run\n"}.items():
        (tmp_path / name).write_bytes(content)
    git("add", ".")
    git("commit", "-m", "first")
    git("mv", "old name", "né")
    (tmp_path / "image").write_bytes(b"\0b")
    (tmp_path / "empty").touch()
    git("add", ".")
    git("update-index", "--chmod=+x", "tool")
    diffs = parse_diff(git("-c", "diff.mnemonicPrefix=true", "diff", "--cached"))
    assert [(diff.old_path, diff.new_path, diff.complete) for diff in diffs] == [
        (None, "empty", True),
        ("image", "image", False),
        ("old name", "né", True),
        ("tool", "tool", True),
    ]
