"""The two ways to play a scenario. Each yields a turn when it is over, so that the person can act before the next."""

import subprocess
import sys
from collections.abc import Callable, Iterator

from tests.lab.errors import LabError
from tests.lab.recorder.app_server import AppServer
from tests.lab.scenario import Scenario, Turn

Launch = Callable[..., list[str]]  # from Codex's arguments to a command line

_EXEC_FLAGS = {"yolo": ["--dangerously-bypass-approvals-and-sandbox"], "config": []}
_APP_SETTINGS = {"yolo": {"sandbox": "danger-full-access", "approvalPolicy": "never"}, "config": {}}


def play_exec(scenario: Scenario, launch: Launch) -> Iterator[Turn]:
    flags = _EXEC_FLAGS.get(scenario.sandbox, ["--sandbox", scenario.sandbox])
    for turn in _persons_turns(scenario):
        if turn.start == "fork":
            raise LabError('a fork needs driver = "app"')
        resume = ["resume", "--last"] if turn.start == "resume" else []
        command = launch("exec", "--skip-git-repo-check", *flags, *resume, turn.prompt)
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            print(f"Codex ended with status {done.returncode}: {done.stderr[-600:]}", file=sys.stderr)
        yield turn


def play_app(scenario: Scenario, launch: Launch, approval: Callable[[], str]) -> Iterator[Turn]:
    settings = _APP_SETTINGS.get(scenario.sandbox, {"sandbox": scenario.sandbox, "approvalPolicy": "on-request"})
    server = AppServer(launch("app-server"), approval)
    thread = ""
    for turn in _persons_turns(scenario):
        if turn.start == "new":
            thread = server.call("thread/start", **settings)["thread"]["id"]
        elif turn.start == "fork":
            thread = server.call("thread/fork", threadId=thread, **settings)["thread"]["id"]
        if turn.user_shell:
            server.run_turn("thread/shellCommand", thread, command=turn.user_shell)
        server.run_turn("turn/start", thread, input=[{"type": "text", "text": turn.prompt}])
        if turn.then == "compact":
            server.run_turn("thread/compact/start", thread)
        elif turn.then == "rollback":
            server.call("thread/rollback", threadId=thread, numTurns=1)
        elif turn.then == "archive":
            server.call("thread/archive", threadId=thread)
        yield turn
    server.close()


def _persons_turns(scenario: Scenario) -> list[Turn]:
    return [turn for turn in scenario.turns if turn.start != "spawned"]
