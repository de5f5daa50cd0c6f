"""Help and completion, for every subcommand there is."""

import re
import shutil
import subprocess

import pytest

ASK = {
    "bash": """source ./script; read -ra COMP_WORDS <<<"$1"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        COMP_LINE=$1 COMP_POINT=${#1}; [[ $(complete -p forensics) =~ -F\\ ([^ ]+) ]]
        "${BASH_REMATCH[1]}"; printf '%s\\n' "${COMPREPLY[@]}" """,
    "fish": "function forensics; end; source ./script; complete -C $argv[2]",
}


@pytest.fixture
def commands(forensics):
    found = re.findall(r"(?m)^    (\w+)\b", forensics("--help").out)
    assert {"analyze", "export", "completion"} <= set(found)
    return found


def test_every_help_has_examples(forensics, commands):
    helps = {name: forensics(name, "--help").out.partition("\nexamples:\n")[2] for name in commands}
    assert [name for name, examples in helps.items() if f"forensics {name}" not in examples] == []


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_script_names_every_command_and_parses(forensics, commands, shell):
    script = forensics("completion", shell).out
    assert [name for name in commands if name not in script] == []
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    subprocess.run([shell, "-n"], input=script, text=True, check=True)


@pytest.mark.parametrize("shell", ASK)
def test_a_real_shell_completes(forensics, tmp_path, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    (tmp_path / "script").write_text(forensics("completion", shell).out)
    lines = {"exp": "export", "analyze --fai": "--fail-on", "analyze --fail-on lo": "loss", "why scr": "script"}
    for line, word in lines.items():
        done = subprocess.run([shell, "-c", ASK[shell], shell, f"forensics {line}"], capture_output=True, text=True)
        assert [each.partition("\t")[0] for each in done.stdout.splitlines()] == [word], done.stderr
