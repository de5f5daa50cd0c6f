"""Every command in the manual runs, and prints what the manual shows."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from forensics.cli import main
from tests.manual import machine
from tests.manual.pages import PAGES, examples

NOT_RUN_HERE = re.compile(
    r"""\binstall\b        # needs a package index
    | tls | TLS            # needs a cluster with certificates
    | ^python[ ]           # benchmarks, fuzzing and recording, which have tests of their own
    | ^git[ ]-C            # an example of output
    """,
    re.VERBOSE,
)


def commands(page):
    lines = (line for code in examples(page, "sh") for line in code.replace("\\\n", " ").splitlines())
    return [line for line in lines if line and not NOT_RUN_HERE.search(line)]


def run(line, capsys):
    if line.startswith("forensics ") and not re.search(r"[|$>]", line):
        return main(shlex.split(line, comments=True)[1:]), *capsys.readouterr()
    shell = next((name for name in ("zsh", "fish") if f"completion {name}" in line), "bash")
    if not all(map(shutil.which, [shell, *re.findall(r"\b(?:jq|mactime|sha256sum)\b", line)])):
        pytest.skip(f"a program is not installed: {line}")
    start = {"bash": "set -o pipefail; ", "zsh": "autoload compinit; compinit -u; ", "fish": ""}[shell]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([shell, "-c", start + line], env=environment, capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_the_commands_run(page, tmp_path, private_home, monkeypatch, capsys):
    machine.build(tmp_path, private_home)
    monkeypatch.chdir(tmp_path)
    if any(re.search(r"(?<!--out) case\b", line) for line in commands(page)):
        assert main(["analyze", "--out", "case"]) == 0
    for line in commands(page):
        if " evidence.zip" in line and not Path("evidence.zip").exists():
            shutil.move("mnt/usb/evidence.zip", ".")
        if "cmd-3fa1" in line:
            line = line.replace("cmd-3fa1", json.loads(Path("case/commands.jsonl").read_text().split("\n")[0])["id"])
        status, _, errors = run(machine.placed(line, tmp_path, private_home), capsys)
        assert status == ("--fail-on" in line), (line, errors)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "console")])
def test_the_lines_shown_are_printed_in_that_order(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for example in examples(page, "console"):
        command, *shown = example.splitlines()
        status, printed, _ = run(command.removeprefix("$ "), capsys)
        remaining = iter(printed.splitlines())
        assert (status, [line for line in shown if line not in remaining]) == (0, []), printed
