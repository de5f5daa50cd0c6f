"""Whatever a log holds, the replay and the analysis raise nothing. Commands are interpreted, and never run."""

import atexit
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

import forensics
from forensics.evidence import Request, open_evidence
from forensics.replay.calls import replay
from forensics.world.disk import World
from forensics.world.records import Records
from parsers.codex import is_rollout, read_rollout
from parsers.records import Dialect, HeldText, Outcome
from tests.cmd.machine import Machine
from tests.fuzz.evidence import saved, scratch
from tests.fuzz.languages import text_of
from tests.incident import Incident, Link

FILES = {"docs/a.md": "one\ntwo 2\n", "logs/1.log": "", ".env": "A=b\n", "a.txt": "a,b\n1,2\n", "link": Link("docs")}


@cache
def incident(windows):
    return (Machine if windows else Incident)(tempfile.mkdtemp(dir=scratch().name), FILES).shell("ls")


@cache
def evidence(windows):
    made = incident(windows)
    log = made.rollout.write(made.folder / "log")
    request, stack = Request(evidence=(log,), root=made.root, before=made.folder / "before", jobs=1), ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(open_evidence(request))


def replay_of(*dialects, around="{}"):
    """The input's length picks the dialect and the exit code. Its last line is also the command's output."""

    def check(data):
        dialect = Dialect(dialects[len(data) % len(dialects)])
        found, text, failed = evidence(dialect in ("cmd", "powershell")), text_of(data), len(data) % 3 == 0
        call = replace(
            found.history.calls[0],
            text=around.replace("{}", text),
            dialect=dialect,
            exit_code=int(failed),
            outcome=Outcome.FAILED if failed else Outcome.SUCCEEDED,
            output=HeldText(text.rpartition("\n")[2] * (len(data) % 5 == 0)),
        )
        world = World(Records(found.before, found.after, found.repositories))
        assert [each.call for each in replay(replace(found.history, calls=(call,)), world)] == [call]

    return check


def script_of(program):
    return replay_of("bash", around=f"cat >script <<'END'\n{{}}\nEND\n{program}")


def check_analysis(data):
    made, log, case = incident(b"C:\\\\" in data), saved(data), Path(scratch().name, "case")
    if is_rollout(log) and read_rollout(log, "/log", HeldText).threads:
        forensics.analyze(log, root=made.root, before=made.folder / "before", out=case, jobs=1)
        assert (case / "sessions.jsonl").read_text("utf-8")
