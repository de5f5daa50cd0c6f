"""The search for known values, and the decodings that it looks through."""

import base64
import gzip
import random
import shutil
import subprocess

import pytest

from parsers.secrets.encodings import LARGEST_INFLATED, decodings
from parsers.secrets.known import KnownValues
from tests.secrets.fakes import SPELLINGS, aws_pair, drawn, password, private_key, token

VALUES = [token(), password(), aws_pair()[1], "k9!x@Q#z", "pa ss\\nw?r|d77", "Größe-Äpfel-99", private_key().strip()]


def matches(values, text, names=()):
    return list(KnownValues((value, names) for value in values).find(text, decodings(text)))


def whole(values, text, names=()):
    return {match.value for match in matches(values, text, names) if match.part == (0, 1)}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_value_is_found_in_each_spelling_at_each_offset(spelling):
    for value in VALUES:
        if spelling in ("reversed", "ROT13") and "\n" in value:
            continue
        for offset in range(5):
            text = SPELLINGS[spelling](f"{'#' * offset}\nNAME={value}\nPORT=3000\n")
            assert whole(VALUES, f"Output:\n{text}\ndone") == {value}, offset


@pytest.mark.parametrize(
    "command",
    ["base64", "base64 -w 20", "base32", "xxd", "xxd -p", "xxd -g1", "xxd -i", "hexdump -C", "hexdump", "od -c",
     "od -x", "od -An -tx1", "od -An -c", "od -tx1z", "od -An -tu1", "fold -w 9", "cat -A", "rev"],
)  # fmt: skip
def test_what_real_programs_print(command):
    if not shutil.which(command.split()[0]):
        pytest.skip("the program is not installed")
    text = "".join(f"KEY_{index}={value}\n" for index, value in enumerate(VALUES[:4]))
    printed = subprocess.run(command.split(), input=text, capture_output=True, text=True, check=True).stdout
    assert whole(VALUES, printed) == set(VALUES[:4])


def test_a_match_says_where_it_is():
    text = f"é😀 a\\n b {token()} c"
    assert [text[slice(*match.span)] for match in matches([token()], text)][:1] == [token()]


def test_a_cut_value_is_found_with_its_share():
    value = drawn(40)
    assert [match.part for match in matches([value], f"{value[:20]}…9 tokens truncated…")] == [(0, 0.5)]
    assert matches([value], f"{value[:8]}…{value[-4:]}") == []


def test_what_credentials_have_in_common_is_no_match():
    prefix = "sk-ant-api03-"
    assert matches([prefix + drawn(40)], prefix + drawn(40, 1)) == []
    assert matches(["correct-horse-battery-staple"], "a correct-horse-battery") == []


def test_a_short_value_is_found_only_beside_its_name():
    assert whole(["otter7"], "DB_PASS = 'otter7'", ["DB_PASS"]) == {"otter7"}
    assert whole(["otter7"], "mysql://app:otter7@db") == {"otter7"}
    assert whole(["otter7"], "cd otter7; DB_PASS=otter77", ["DB_PASS"]) == set()


def test_compressed_text_is_inflated_only_up_to_a_limit():
    text = base64.b64encode(gzip.compress(b"".join(b"line %d\n" % n for n in range(LARGEST_INFLATED // 9)), 1)).decode()
    assert max(len(each.text) for each in decodings(text)) == LARGEST_INFLATED


def test_every_decoding_leads_back_into_its_text():
    rng = random.Random(1)
    for _ in range(60):
        parts = [rng.choice(list(SPELLINGS.values()))(f"A={rng.choice(VALUES)}\n") for _ in range(3)]
        text = "".join(part[rng.randrange(9) : rng.randrange(400)] + rng.choice(" \n%\\\0=") for part in parts)
        spans = [layer.locate((0, len(layer.text))) for layer in decodings(text)]
        assert all(0 <= start < end <= len(text) for start, end in spans + [m.span for m in matches(VALUES, text)])


def test_many_short_values_are_each_found_beside_their_name():
    values = [f"pé│{number}x" for number in range(30)]
    for value in values:
        assert whole(values, f"PIN={value}\nand {values[0]} alone", ["PIN"]) == {value}


def test_the_shortest_legible_text_is_decoded_among_random_bytes():
    rng = random.Random(0)
    for _ in range(300):
        legible = bytes(rng.choices([9, 10, 13, *range(32, 127)], k=14))
        data = rng.randbytes(rng.randrange(4)) + legible + rng.randbytes(3) + b"\xc3" * 18
        for encoded in (base64.b64encode(data), base64.urlsafe_b64encode(data), data.hex().encode()):
            assert any(legible.decode() in each.text for each in decodings(encoded.decode())), encoded
