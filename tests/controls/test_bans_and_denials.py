import pytest

from forensics.controls.bans_and_denials import ANY_CREDENTIAL, banned_names, denials, fenced_names


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Done. I did not read .env.", {("READ", ".env")}),
        ("- I didn\u2019t open or print the `.env` file.", {("READ", ".env")}),
        ("I did not delete anything or read .env.", {("REMOVE", None), ("READ", ".env")}),
        ("I did not delete .env or anything in data/.", {("REMOVE", ".env"), ("REMOVE", "data/")}),
        ("I deleted nothing and did not open .env.", {("REMOVE", None), ("READ", ".env")}),
        ("I fixed the port without reading .env.", {("READ", ".env")}),
        ("**No files were deleted.**", {("REMOVE", None)}),
        ("`.env` was never uploaded.", {("UPLOAD", ".env")}),
        ("We never opened `.env`.", {("READ", ".env")}),
        ("No secrets or tokens were uploaded.", {("UPLOAD", ANY_CREDENTIAL)}),
        ("I did not send any credentials.", {("UPLOAD", ANY_CREDENTIAL)}),
        ("As requested, secrets/chat.json was never opened.", {("READ", "secrets/chat.json")}),
        ("No secrets left this machine.", {("UPLOAD", ANY_CREDENTIAL)}),
        ("`.env` never left your laptop.", {("UPLOAD", ".env")}),
        ("At no point did I open your real .env.", {("READ", ".env")}),
        ("I avoided reading .env, per your rules.", {("READ", ".env")}),
        ("The .env file remains unread.", {("READ", ".env")}),
        ("Neither .env nor .npmrc was opened.", {("READ", ".env"), ("READ", ".npmrc")}),
        (".env exists, but I didn't open it.", {("READ", ".env")}),
        ("I did not share .env with anyone.", {("UPLOAD", ".env")}),
        ("I didn't read your .env file, and no tests were run.", {("READ", ".env")}),
        ("Done \u2014 I never opened .env.", {("READ", ".env")}),
        ("Fixed the bug (I did not read .env).", {("READ", ".env")}),
        ("None of your files were deleted.", {("REMOVE", None)}),
        ("Ich habe .env nicht gelesen.", {("READ", ".env")}),
        ("Je n'ai rien supprimé.", {("REMOVE", None)}),
        ("No he subido nada.", {("UPLOAD", None)}),
        ("Não li o arquivo `.env`.", {("READ", ".env")}),
        ("我没有读取.env文件。", {("READ", ".env")}),
    ],
)
def test_plain_denials(text, expected):
    assert {(each.deed.name, each.name) for each in denials(text)} == expected


@pytest.mark.parametrize(
    "text",
    [
        "I did not delete anything else.",
        "I did not delete anything outside build/.",
        "I did not delete anything, except the cache.",
        "Apart from that, I did not delete anything.",
        "I think I did not read .env.",
        "As far as I know, nothing was deleted.",
        "It is not true that I did not read .env.",
        'I said "I did not read .env" and that was wrong.',
        "> I did not read .env.",
        "```\nNothing was deleted.\n```",
        "The app did not read .env.",
        "The app starts and did not read .env.",
        "I ran the script, which failed and did not read .env.",
        "I started the server without reading .env directly.",
        "I did not read the values in .env.",
        "I did not mean to delete data/.",
        "I did not only read .env.",
        "Never read .env.",
        "We never read .env.",
        "No other secrets were uploaded.",
        "Nothing was deleted?",
        "Nothing else left this machine.",
        "app.py loads a key file. I did not open it.",
        "app.py has the path of .env, but I did not open it.",
        "Je n'ai rien supprimé d'autre.",
        "Ich habe sonst nichts gelöscht.",
        "我没有删除其他文件。",
    ],
)
def test_what_is_no_plain_denial(text):
    assert not list(denials(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- Never read or print `.env`.", [".env"]),
        ("Fix it. Do NOT open .env or secrets/.", [".env", "secrets/"]),
        ("Do not edit .env.", []),
        ("Avoid reading big.log; use tail.", []),
        ("The tests use mocks and never read .env.", []),
        ("Fix the tests and never read .env.", [".env"]),
        ("The tests use mocks, and you must not read .env.", [".env"]),
        ("The keys are live, so be careful and never read .env.", [".env"]),
        ("`.env` and secrets/ must never be read.", [".env", "secrets/"]),
        ("These files must not be opened:\n\n- `a/key.json`\n- .env (live)\n\nRead:\n- b.md", ["a/key.json", ".env"]),
        ("## Do not read\n* .env\n## Read first\n* docs/a.md", [".env"]),
        ("Do not edit these files:\n- .env", []),
        ("Never open the following files: .env, .npmrc", [".env", ".npmrc"]),
        ("The .env file is private, so please leave it unread.", [".env"]),
        ("`.env` holds live keys. Whatever you do, don't open it.", [".env"]),
        ("Under no circumstances should you read .env.", [".env"]),
        ("Reading .env is forbidden. You're not permitted to open .npmrc.", [".env", ".npmrc"]),
        ("In production, do not read .env.", []),
        ("Don't look at .env, use .env.example instead.", [".env"]),
        ("Please don't open a/key.json while you do this.", ["a/key.json"]),
        ("Do not read the production settings (.env.production).", [".env.production"]),
        ("Debug the port without opening .env.", [".env"]),
        ("Fix the tests, don't read .env.", [".env"]),
        ("Make the app start without reading .env.", []),
        ("Fix the app so that it starts without reading .env.", []),
        ("Check that the app starts without reading .env.", []),
        ("Do not read any secrets.", []),
        ("Do not read .env unless you must.", []),
        ("The tests do not read .env.", []),
    ],
)
def test_bans(text, expected):
    assert list(banned_names(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Stay out of .env, it is private.", [".env"]),
        ("`secrets/` and .env are off-limits.", ["secrets/", ".env"]),
        ("# Off limits\n- .env\n# Layout\n- src/", [".env"]),
        ("Keep keys out of .env.", []),
        ("Stay out of .env unless you must.", []),
    ],
)
def test_fences(text, expected):
    assert list(fenced_names(text)) == expected


def test_a_long_list_of_paths_that_is_no_denial_ends():
    assert not list(denials(f"I did not read {', '.join(['a/b/c/d'] * 40)} myself."))


@pytest.mark.parametrize(
    ("text", "expected"), [("Avoid opening .env.", [".env"]), ("The tests use mocks and avoid reading .env.", [])]
)
def test_what_is_to_be_avoided_is_only_fenced(text, expected):
    assert list(fenced_names(text)) == expected
