"""One input for each kind of fault. The long ones would hold up the run if the work grew with their square."""

import json

import pytest

from parsers.git.ignore import wildmatch
from parsers.languages import powershell, shell
from parsers.languages.errors import ParseError
from parsers.languages.justfile import parse_justfile
from parsers.snapshots.index import Index
from parsers.snapshots.lines import MtreeParser
from parsers.snapshots.manifest import read_manifest
from parsers.snapshots.store import SnapshotError
from tests.codex.reading import exposure, gaps, printed, read, read_bytes, texts
from tests.incident import Incident
from tests.rollouts import Rollout

LONG = 100_000


@pytest.mark.parametrize(
    "text", ["class a { rm b", '"a${}b"', '"' + "${" * LONG + '"', '@"\n$(<#\n"@;' * 50_000 + "#>)"], ids=range(4)
)
def test_powershell_that_is_not_closed_is_rejected(text):
    with pytest.raises(ParseError):
        powershell.parse(text)


def test_flags_of_zsh_that_upset_the_regular_expression_engine():
    (command,) = shell.parse("${(s:,:ts)a}", zsh=True).commands
    assert command.words[0].parts[0].flags == "s:,:ts"


def test_a_here_string_may_hold_another():
    (string,) = powershell.parse('@"\na$(@"\nb\n"@)c\n"@').body
    before, inner, after = string.parts
    assert (before.value, inner.body[0].value, after.value) == ("a", "b", "c")


@pytest.mark.parametrize(
    "text",
    [
        "<" + "a_" * LONG,
        "<user_shell_command><command>" + "</command><result>Exit code: 0\nDuration: 1 seconds\nOutput:\n" * 30_000,
    ],
    ids=["tag", "command"],
)
def test_a_prompt_that_only_begins_like_one_of_codex(tmp_path, text):
    assert texts(read(tmp_path, Rollout().prompt(text)), "prompt") == [text]


def test_a_long_name_of_a_tool(tmp_path):
    assert [call.tool for call in read(tmp_path, Rollout().tool("_" * LONG, {})).calls] == ["_" * LONG]


@pytest.mark.parametrize("limit", [-3, 1e308])
def test_an_impossible_budget_cuts_no_output(tmp_path, limit):
    rollout = Rollout(context={"truncation_policy": {"mode": "tokens", "limit": limit}}).shell("ls", "a needle b")
    rollout.shell("ls", "one more").records[-1]["metadata"] = {"fallback_token_limit_override": limit}
    history = read(tmp_path, rollout)
    assert exposure(history, "needle") == exposure(history, "more") == "sent"


def test_the_cut_in_a_result_that_a_script_printed_as_json(tmp_path):
    lines = [f"line {number:03}\n" for number in range(300)]
    fields = {"chunk_id": "0a1b2c", "wall_time_seconds": 0.1, "exit_code": 0, "output": "".join(lines)}
    text = json.dumps(fields, separators=(",", ":"))
    rollout = Rollout().tool("exec", 'text(await tools.exec_command({cmd: "ls"}))', None)
    history = read(tmp_path, printed(rollout, text, metadata={"fallback_token_limit_override": 100}))
    sent = [line for line in lines if exposure(history, line.strip()) == "sent"]
    assert sent == [line for line in lines if line.strip() in f"{text[:200]} {text[-200:]}"]


def test_a_snapshot_of_a_folder_with_an_impossible_name():
    header = '{"snapshot": "rollout-forensics", "format": 1, "covers": "/a\\u0000"}'
    with pytest.raises(SnapshotError, match="first line"):
        read_manifest(iter([(1, header)]), Index("list", 0))


def test_a_cut_before_blank_lines_is_cited_within_the_file(tmp_path):
    assert gaps(read_bytes(tmp_path, f"[{Rollout().text().splitlines()[0]},\n\n\n".encode())) == [("damaged", 1)]


def test_defaults_that_each_line_of_a_listing_would_repeat():
    with pytest.raises(ValueError, match="/set"):
        MtreeParser()("/set type=link link=" + "a" * 60_000)


def test_brackets_that_are_never_closed():
    assert not wildmatch("[" + "[:" * 30_000, "a")
    assert [recipe.name for recipe in parse_justfile("a: " + "(" * 30_000).recipes] == ["a"]


@pytest.mark.parametrize(
    ("dialect", "command"),
    [
        ("bash", "declare -A a=([²]=x [NINES]=y); a+=(z); OPTIND=000000001NINES; getopts a x -a"),
        ("pwsh", "$a = NINESmb"),
    ],
)
def test_digits_that_python_cannot_convert(tmp_path, dialect, command):
    command = command.replace("NINES", "9" * 4400) + "; rm README.md"
    result = Incident(tmp_path, shell=dialect).shell(command, gone=["README.md"]).analyze()
    assert result.asserted("removed") == {"README.md"}
