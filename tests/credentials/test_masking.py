"""The gate that text passes on its way out."""

import random

import pytest

from forensics.credentials.identity import Secret
from forensics.output.stored.masking import Masker
from parsers.secrets.encodings import decodings
from tests.secrets.fakes import SPELLINGS, aws_pair, drawn, password, private_key, token

VALUES = [token(), password(), aws_pair()[1], drawn(64, alphabet="0123456789abcdef"), private_key().strip()]
MASKER = Masker(Secret(id=f"key-{index}", value=value) for index, value in enumerate(VALUES))


def test_only_the_value_is_replaced():
    text = f"curl -u me:{password()} /tmp/{token()}.txt"
    assert MASKER.mask(text) == "curl -u me:[secret:key-1] /tmp/[secret:key-0].txt"


def test_a_private_key_is_one_mark():
    assert MASKER.mask(f"cat <<E\n{VALUES[-1]}\nE") == "cat <<E\n[secret:key-4]\nE"


@pytest.mark.parametrize(
    "text",
    ["", "/home/dev/shop/.env", "export API_KEY=$API_KEY", "aws-secret-access-key", "cmd-0a1b2c3d4e5f", "glpat-…9xQz"],
)
def test_other_text_is_left_alone(text):
    assert MASKER.mask(text) == text


@pytest.mark.parametrize("spelling", ["plain", "base64", "hex", "URL encoding", "xxd"])
def test_a_token_that_the_analysis_never_met_is_masked_by_its_shape(spelling):
    masked = Masker().mask(SPELLINGS[spelling](f"use {token(5)} here"))
    assert "[secret:key-" in masked
    assert not any(token(5)[8:20] in text for text in (masked, *(each.text for each in decodings(masked))))


@pytest.mark.parametrize("command", ["PIN_PASS={}", "mysql -uroot -p{} shop", "login --password {}", "curl -u me:{} x"])
def test_a_short_value_is_masked_where_it_is_used_as_one(command):
    masker = Masker([Secret(id="key-0", value="otter7", names=("PIN_PASS",))])
    assert masker.mask(command.format("otter7")) == command.format("[secret:key-0]")
    assert masker.mask("ls otter7") == "ls otter7"


def test_a_value_that_is_also_the_name_of_the_project_leaves_its_paths_legible():
    masker = Masker([Secret(id="key-0", value="warehouse", names=("DB_PASSWORD",), everyday=True)])
    assert masker.mask("cd /srv/warehouse; DB_PASSWORD=warehouse") == "cd /srv/warehouse; DB_PASSWORD=[secret:key-0]"


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_no_spelling_survives_whole_or_cut_and_masking_twice_changes_nothing(spelling):
    rng = random.Random(spelling)
    for _ in range(25):
        value = rng.choice(VALUES[:-1] if spelling in ("reversed", "ROT13") else VALUES)
        spelled = SPELLINGS[spelling](f"{drawn(rng.randrange(9))} {value}\n")
        if value != password() and rng.random() < 0.5:
            at = rng.randrange(len(spelled))
            spelled = f"{spelled[:at]}…7 tokens truncated…{spelled[at + 3 :]}"
        masked = MASKER.mask(f"echo '{spelled}' | sh")
        assert MASKER.mask(masked) == masked
        secret = value[-130:-40] if "\n" in value else value[-20:]
        pieces = [secret[at : at + 14] for at in range(len(secret) - 13)]
        for text in (masked, *(each.text for each in decodings(masked))):
            assert not any(form in text for piece in pieces for form in (piece, SPELLINGS["ROT13"](piece), piece[::-1]))
