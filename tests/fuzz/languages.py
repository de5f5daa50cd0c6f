"""What holds for any text in each language. The text is only ever parsed."""

import dataclasses
from contextlib import suppress

from parsers.languages import cmd, diff, patch, powershell, shell
from parsers.languages.errors import ParseError


def text_of(data):
    """As the reader of a rollout hands it over."""
    return data.decode(errors="replace")


def nodes(tree):
    pending = [tree]
    while pending:
        each = pending.pop()
        if isinstance(each, tuple):
            pending += each
        elif dataclasses.is_dataclass(each):
            yield each
            pending += [getattr(each, name) for name in each.__dataclass_fields__ if name != "span"]


def assert_spans_within(tree, text):
    for node in nodes(tree):
        start, end = getattr(node, "span", (0, 0))
        assert 0 <= start <= end <= len(text)


def check_shell(data):
    text = text_of(data)
    for zsh in (False, True):
        script, error = shell.parse_prefix(text, zsh=zsh)
        assert error is None or 0 <= error.offset <= len(text)
        assert_spans_within(script, text)


def check_powershell(data):
    text = text_of(data)
    for legacy in (False, True):
        try:
            assert_spans_within(powershell.parse(text, legacy=legacy), text)
        except ParseError as error:
            assert 0 <= error.offset <= len(text)


def check_cmd(data):
    text = text_of(data)
    assert all(word in text for word in cmd.split_words(text)[:20])
    assert sum(map(len, cmd.split_arguments(text))) <= len(text)
    lines = iter(text.split("\n"))
    for line in lines:
        with suppress(ParseError):
            tree = cmd.parse_line(line, lambda: next(lines, None))
            assert all(redirect.target for redirect in nodes(tree) if isinstance(redirect, cmd.Redirect))


def check_patch(data):
    """The file that the hunks are tried on is what they expect, or else the patch itself."""
    text = text_of(data)
    try:
        files = patch.parse_patch(text)
    except ParseError as error:
        assert 0 <= error.offset <= len(text)
        return
    assert all(file.path for file in files)
    for hunks in [file.hunks for file in files if file.hunks][:3]:
        expected = "".join(f"{line}\n" for hunk in hunks for line in (hunk.anchor or "", *hunk.old_lines))
        for old in (expected, expected.replace("\n", "\r\n"), text, ""):
            new = patch.apply_hunks(old, hunks)
            if new is not None and (reverted := patch.revert_hunks(new, hunks)) is not None:
                assert patch.apply_hunks(reverted, hunks).splitlines() == new.splitlines()


def check_diff(data):
    text = text_of(data)
    for hunks in [diff.parse_hunks(text), *(file.hunks for file in diff.parse_diff(text)[:3])]:
        assert all(hunk.complete for hunk in hunks[:-1])
        old = []
        for hunk in hunks:
            old += ["\n"] * min(hunk.old_start - 1 - len(old), 20) + hunk.old_lines
        if (new := diff.apply_diff("".join(old), hunks)) is not None:
            added = sum(len("".join(hunk.new_lines)) - len("".join(hunk.old_lines)) for hunk in hunks)
            assert len(new) == len("".join(old)) + added
            diff.apply_diff(new, hunks, reverse=True)
