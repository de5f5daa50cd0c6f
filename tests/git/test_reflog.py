import random
from datetime import UTC, datetime

import pytest

from parsers.git import ReflogEntry
from parsers.git.reflog import parse_reflog
from parsers.records import Citation, Gap, GapKind

ZERO, ONE, TWO = "0" * 40, "1" * 40, "2" * 40
FIRST = f"{ZERO} {ONE} A Dev <dev@example.com> 1767225600 +0530\tcommit (initial): Start\n".encode()
SECOND = f"{ONE} {TWO} A Dev <dev@example.com> 1767225660 -0800\treset: moving\tto x\n".encode()


def parse(content):
    return list(parse_reflog(content, "HEAD", "/r/.git/logs/HEAD"))


@pytest.mark.parametrize("content", [FIRST, FIRST.rstrip(), b"\xef\xbb\xbf" + FIRST.replace(b"\n", b"\r\n\r\n")])
def test_a_line(content):
    assert parse(content) == [
        ReflogEntry(
            ref="HEAD",
            old=None,
            new=ONE,
            time=datetime(2026, 1, 1, tzinfo=UTC),
            who="A Dev <dev@example.com>",
            message="commit (initial): Start",
            citation=Citation("/r/.git/logs/HEAD", 1),
        )
    ]


def test_sha256_a_deletion_and_no_message():
    [entry] = parse(f"{'a' * 64} {'0' * 64}  <> 0 +0000\n".encode())
    assert (entry.old, entry.new, entry.message) == ("a" * 64, None, "")


def test_bytes_of_another_encoding_stay_visible():
    [entry] = parse(FIRST.replace(b"Start", b"D\xe9but"))
    assert entry.message == "commit (initial): D\\xe9but"


@pytest.mark.parametrize(
    ("damage", "line"), [(SECOND[:50] + b"\n", 3), (b"\0" * 512, 2), (SECOND.replace(b"1767", b"9" * 30), 3)]
)
def test_damage_costs_only_its_own_line(damage, line):
    first, second, gap = parse(FIRST + damage + SECOND)
    assert (first.new, second.message, second.citation.line) == (ONE, "reset: moving\tto x", line)
    assert (gap.kind, gap.citation) == (GapKind.DAMAGED, Citation("/r/.git/logs/HEAD", 2))


def test_a_line_is_never_lost_without_a_gap():
    rng = random.Random(1)
    for _ in range(500):
        middle = bytearray(SECOND)
        for _ in range(rng.randint(1, 4)):
            middle[rng.randrange(len(middle) - 1)] = rng.randrange(256)
        items = parse(FIRST + middle + FIRST)
        entries = [item for item in items if isinstance(item, ReflogEntry)]
        assert entries[0].new == entries[-1].new == ONE
        assert len(entries) == 3 or isinstance(items[-1], Gap)
