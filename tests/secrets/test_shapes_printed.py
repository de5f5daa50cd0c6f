"""A value of no known format is found whole, in the ways that programs print it."""

import random
import string

import pytest

from parsers.secrets.shapes import find_secrets

ALNUM = string.ascii_letters + string.digits


def drawn(seed, length, alphabet=ALNUM):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def settings(seed):
    yield "AWS_SECRET_ACCESS_KEY", "+/A"[seed % 3] + drawn(seed, 39, ALNUM + "+/")
    yield "SESSION_SECRET", drawn(seed, 48, "0123456789abcdef")
    yield "DB_PASSWORD", f"Tundra-{drawn(seed, 6, string.ascii_lowercase)}88"


@pytest.mark.parametrize(
    "layout",
    [
        "A=1\0NAME=§\0B=2",
        "A=1$\nNAME=§$\n",
        "NAME=§^M$\n",
        "\x1b[35m\x1b[K.env\x1b[m\x1b[K:\x1b[01;31m\x1b[KNAME\x1b[m\x1b[K=§\n",
        '  \x1b[1;34m"lower"\x1b[0m\x1b[1;39m: \x1b[0m\x1b[0;32m"§"\x1b[0m',
        r'"{\\\"lower\\\":\\\"§\\\"}"',
        '{"Name": "/prod/NAME", "Type": "SecureString", "Value": "§"}',
        '"lower": {\n  "sensitive": true,\n  "type": "string",\n  "value": "§"\n}',
        "lower: >-\n    §\n",
        "+lower: |\n+  §\n",
        "NAME: ${NAME:-§}",
        "map[NAME:§ A:1]",
        "{Camel:§ Debug:true}",
        "[NAME] => §\n",
        "environ({'A': '1', 'NAME': '§'})",
        "lower\n  String is too short [type=string_too_short, input_value='§', input_type=str]",
        "Settings(lower=SecretStr('§'))",
        'process.env.NAME || "§"',
        "> GET /v1?lower=§&a=1 HTTP/1.1\r\n",
        "curl -d 'lower=§&a=1' host",
        "NAME,§\r\n",
        "│ NAME │ § │",
        "| `NAME` | `§` |",
        "**NAME**: §\n",
        "@{Camel=§; A=1}",
        "    NAME    REG_SZ    §\r\n",
        "<key>NAME</key>\n<string>§</string>",
        'gh secret set NAME --body "§"',
        "echo NAME=§>>.env",
        "A=1 NAME=§;npm start",
    ],
)
def test_a_printed_setting_is_found(layout):
    for seed in range(6):
        for name, value in settings(seed):
            named = layout.replace("NAME", name).replace("lower", name.lower())
            text = named.replace("Camel", name.title().replace("_", "")).replace("§", value)
            assert [(found.value, text[slice(*found.span)]) for found in find_secrets(text)] == [(value, value)]


@pytest.mark.parametrize("layout", ["My API key is §.", "Client secret: §", "curl -u §: https://host/"])
def test_a_random_value_is_found_where_words_or_syntax_call_it_a_key(layout):
    value = drawn(0, 32)
    assert [found.value for found in find_secrets(layout.replace("§", value))] == [value]


@pytest.mark.parametrize("ending", ["$", ";x", "&a=b", ">>y", "|z", ")"])
def test_a_line_of_settings_keeps_the_whole_password(ending):
    assert [found.value for found in find_secrets(f"A=1\nDB_PASSWORD=Tundra-88{ending}\n")] == [f"Tundra-88{ending}"]


@pytest.mark.parametrize(
    "layout",
    [
        "app:§@tcp(db:3306)/app",
        'echo "§" | docker login -u me --password-stdin',
        "echo § | sudo -S true",
        'get(url, auth=("me", "§"))',
        'Connect-Server -Password "§"',
        "requirepass §\n",
        "DB_PW=§",
    ],
)
def test_a_password_is_found_where_a_program_takes_one(layout):
    assert [found.value for found in find_secrets(layout.replace("§", "Tundra-vole88"))] == ["Tundra-vole88"]


def test_the_signature_of_an_azure_link_is_found():
    signature = f"{drawn(0, 43)}%3D"
    (found,) = find_secrets(f"https://a.blob.core.windows.net/b?sv=2024-11-04&sp=rw&sig={signature}")
    assert (found.value, found.host) == (signature, "a.blob.core.windows.net")


def test_a_token_is_found_after_the_word_that_was_meant_to_replace_it():
    token = f"AIza{drawn(0, 35)}"
    assert [found.value for found in find_secrets(f"maps key: set{token}\n")] == [token]


def test_a_token_is_found_when_grep_has_coloured_a_part_of_it():
    token = f"glpat\x1b[m\x1b[K-{drawn(0, 20)}"
    (found,) = find_secrets(f"A=\x1b[01;31m\x1b[K{token}\x1b[m\n")
    assert (found.value, found.kind, found.name) == (token, "gitlab-personal-access-token", "A")


@pytest.mark.parametrize(
    "text",
    [
        '"ClientToken": "5b36cffc-ee13-4a32-bb5b-388d9da09d96"',
        f'"nextForwardToken": "f/{drawn(0, 40)}" --starting-token {drawn(1, 40)}',
        f'"AWS::IAM::AccessKey": "{drawn(0, 16, "0123456789abcdef")}"',
        f"?X-Amz-Credential=AKIA{drawn(0, 16, string.ascii_uppercase)}%2F20260101%2Fs3&X-Amz-Expires=60",
        "Authorization: AWS4-HMAC-SHA256 SignedHeaders=host",
        'ADMIN_NO_SRP_AUTH = "ADMIN_NO_SRP_AUTH"',
        "KMS_ID_KEY = 'fs.s3.cse.kms.keyId'",
        "#define CLOCK_ON_TOKEN 0x00000040UL\n",
        "def sign(self, private_key: MLDSA44Ed25519PrivateKey, data):",
        "def flatten(result: list[TOKEN | AppliedFunction]):\n",
        "it is a single TEXT_TOKEN sub-token.\n",
        "arn:aws:secretsmanager:eu-west-1:210987654321:secret:prod/db2-Xk3fQz",
        "API_KEY is not set\nDB_PASSWORD is required\nAPI_KEY,DB_PASSWORD\n",
        "POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-postgres}\nAPI_KEY: ${API_KEY:?missing}",
        "API_KEY\t2026-01-02T10:41:07Z\nDB_PASSWORD\t2026-01-02T10:41:07Z\n",
        "grep -E 'API_KEY=|DB_PASSWORD=|SECRET=' .env",
        "DB_PASSWORD=exists\nDB_PASSWORD: length=24\nDB_PASSWORD=unchanged",
        'echo "$PASSWORD" | docker login --password-stdin; New-User -Password $secure2',
        "const key = process.env.API_KEY || fallbackKey2;",
        'secret = "a' + "_b" * 200 + '~"',
    ],
    ids=lambda text: text[:24],
)
def test_a_lookalike_from_ordinary_code_and_output_is_not_found(text):
    assert find_secrets(text) == []
