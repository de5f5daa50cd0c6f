"""A small job is mostly start-up, so it must not import what it does not use."""

import subprocess
import sys

from tests.rollouts import Rollout

PROGRAM = """
import atexit, sys
from forensics.cli import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
sys.exit(main())
"""
NEVER_FOR_A_PLAIN_SESSION = """
    asyncio cryptography dask distributed dotenv email git importlib.metadata multiprocessing numpy pandas
    rich shtab tarfile tree_sitter
    forensics.fleet forensics.parts.assembling forensics.replay.cmd forensics.replay.powershell
    forensics.replay.programs.python forensics.replay.programs.remote.table forensics.replay.programs.text.perl
    parsers.codex.code_mode parsers.languages.javascript parsers.languages.powershell parsers.snapshots.archive
""".split()  # noqa: SIM905
NOR_FOR_HELP = """
    dataclasses hyperscan jinja2 json orjson re2 sqlite3 subprocess tempfile
    forensics.evidence forensics.model forensics.pipeline parsers.records
""".split()  # noqa: SIM905


def imported_by(folder, *arguments):
    done = subprocess.run([sys.executable, "-c", PROGRAM, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


def test_help_imports_nothing_of_the_analysis(tmp_path):
    modules = imported_by(tmp_path, "--help")
    assert "forensics.cli.analyze" in modules
    assert modules & {*NEVER_FOR_A_PLAIN_SESSION, *NOR_FOR_HELP} == set()


def test_a_plain_session_imports_only_what_it_needs(tmp_path):
    rollout = Rollout().prompt("Fix the total.").shell("rg -n total src", "src/cart.ts:1:let total = 1\n")
    rollout.shell("sed -n '1,200p' src/cart.ts", "let total = 1\n").shell("git status --short").shell("npm test")
    rollout.patch("*** Update File: src/cart.ts\n@@\n-let total = 1\n+let total = 0").reply("Done.")
    modules = imported_by(tmp_path, "analyze", rollout.write(tmp_path), "--out", "case")
    assert "forensics.replay.programs.text.sed" in modules
    assert modules & set(NEVER_FOR_A_PLAIN_SESSION) == set()
