import difflib
import random

import pytest

from parsers.languages.errors import LimitError, ParseError
from parsers.languages.patch import MAX_HUNKS, Action, FilePatch, Hunk, apply_hunks, parse_patch, revert_hunks

PATCH = """*** Begin Patch
*** Environment ID: local
*** Add File: new file.txt
+one
+
*** Delete File: /tmp/old.txt
*** Update File: a.py
*** Move to: b.py
@@ def main():
-    old()

+    new()
@@
 last
*** End of File

*** End Patch
"""


def hunks(body):
    return parse_patch(f"*** Begin Patch\n*** Update File: f\n{body}\n*** End Patch")[0].hunks


@pytest.mark.parametrize("text", [PATCH, PATCH.replace("\n", "\r\n"), f"\n  {PATCH}\n", f"<<'EOF'\n{PATCH}EOF\n"])
def test_every_kind_of_section(text):
    assert parse_patch(text) == (
        FilePatch(action=Action.ADD, path="new file.txt", content="one\n\n"),
        FilePatch(action=Action.DELETE, path="/tmp/old.txt"),
        FilePatch(
            action=Action.UPDATE,
            path="a.py",
            moved_to="b.py",
            hunks=(
                Hunk(anchor="def main():", lines=("-    old()", " ", "+    new()")),
                Hunk(lines=(" last",), at_end=True),
            ),
        ),
    )


def test_a_header_in_context_is_only_context():
    assert hunks("@@\n *** Delete File: x\n+a") == (Hunk(lines=(" *** Delete File: x", "+a")),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "does not start"),
        ("*** Begin Patch\n*** Delete File: a", "does not end"),
        ("*** Begin Patch\n*** Add File: a\nno plus\n*** End Patch", "belongs to no file"),
        ("*** Begin Patch\n*** Update File: a\n*** End Patch", "empty hunk"),
        ("*** Begin Patch\n*** Update File: a\n@@\n@@\n+a\n*** End Patch", "empty hunk"),
    ],
)
def test_what_codex_refuses(text, message):
    with pytest.raises(ParseError, match=message):
        parse_patch(text)


@pytest.mark.parametrize(
    ("old", "body", "new"),
    [
        ("x\nb\nx\n", "@@ b\n-x\n+y", "x\nb\ny\n"),
        ("x\nb\nx\n", "-x\n+y\n*** End of File", "x\nb\ny\n"),
        ("  x\nx\n", "-x\n+y", "  x\ny\n"),
        ("  a \u2014 b\nx", " a - b\n-x\n+y", "  a \u2014 b\ny\n"),
        ("a\r\nb\r\n", " a\n+y", "a\r\ny\r\nb\r\n"),
        ("a\nb\n", "@@ a\n+y", "a\nb\ny\n"),
        ("a\n", "-a\n+y\n", "y\n"),
        ("a\nb\n", "-b\n@@\n-a", None),
        ("a\n", "@@ missing\n-a", None),
    ],
)
def test_hunks_land_where_codex_puts_them(old, body, new):
    assert apply_hunks(old, hunks(body)) == new


@pytest.mark.parametrize(
    ("new", "body", "old"),
    [
        ("a\ny\n", " a\n-x\n+y", "a\nx\n"),
        ("y\ny\n", "+y", "y\n"),
        ("", "-a", "a\n"),
        ("y\ny\n", "-x\n+y", None),
        ("a\nb\n", "-x", None),
        ("a\n", "-x\n+y", None),
    ],
)
def test_reverting_never_guesses(new, body, old):
    assert revert_hunks(new, hunks(body)) == old


def test_random_edits_go_both_ways():
    rng = random.Random(1)
    for _ in range(200):
        old = [f"line {number}\n" for number in range(30)]
        new = [rng.choice([line] * 6 + ["", f"new {line}", f"{line}more {line}"]) for line in old]
        new = "".join(new).splitlines(keepends=True)
        diff = list(difflib.unified_diff(old, new, n=1))[2:]
        edit = hunks("".join("@@\n" if line.startswith("@@") else line for line in diff).removesuffix("\n"))
        assert apply_hunks("".join(old), edit) == "".join(new)
        assert revert_hunks("".join(new), edit) == "".join(old)


def test_the_number_of_hunks_is_limited():
    with pytest.raises(LimitError, match="hunks for f"):
        hunks("@@\n-a\n" * (MAX_HUNKS + 1))
