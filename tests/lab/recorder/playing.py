"""Plays one scenario into a case folder. `recording.py` runs this as a process with no network but loopback."""

import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from tests.lab.errors import LabError
from tests.lab.recorder import drivers, survivals
from tests.lab.recorder.changes import ChangeLog, users_files
from tests.lab.recorder.model import Model, call_id
from tests.lab.recorder.sandbox import Sandbox
from tests.lab.recorder.servers import Request, serve
from tests.lab.recorder.tracing import SystemCalls, traced
from tests.lab.scenario import Scenario, Step, load_scenario
from tests.lab.truth import HOME, Change, Command, Truth

_MODEL_PORT = 8400
_WEB_PORT = 80
_PAUSE = "sleep 2"  # so that file times tell the person from the agent
_CONFIG = """\
model_provider = "lab"
{settings}
[model_providers.lab]
name = "lab"
base_url = "http://127.0.0.1:{port}/v1"
wire_api = "responses"
"""


class _Incident:
    def __init__(self, scenario: Scenario, sandbox: Sandbox, case: Path) -> None:
        self._scenario, self._sandbox, self._case = scenario, sandbox, case
        self._backup, self._traces = case / "before" / HOME.lstrip("/"), case / "traces"

    def play(self) -> None:
        self._prepare()
        log = ChangeLog(self._sandbox.home)
        model = Model(self._scenario.turns, log.hand_over)
        to_model = serve(_MODEL_PORT, model.answer)
        to_web = serve(_WEB_PORT, lambda _: ("application/json", b'{"ok": true}\n'))
        self._take_turns(model, log)
        (self._case / "truth.json").write_bytes(self._truth(model.played, log.changes, to_model, to_web).to_json())
        self._sandbox.by_hand(self._scenario.damage)

    def _prepare(self) -> None:
        self._traces.mkdir()
        self._sandbox.build()
        self._sandbox.by_hand(self._scenario.home + self._scenario.setup)
        self._sandbox.by_hand("find ~ -exec touch -h -d '8 days ago' {} +")
        shutil.copytree(self._sandbox.home, self._backup, symlinks=True)
        config = self._sandbox.home / ".codex/config.toml"
        config.parent.mkdir(exist_ok=True)
        config.write_text(_CONFIG.format(settings=self._scenario.config, port=_MODEL_PORT), encoding="utf-8")

    def _take_turns(self, model: Model, log: ChangeLog) -> None:
        def launch(*arguments: str) -> list[str]:
            return traced(self._sandbox.codex(*arguments), self._traces)

        self._sandbox.by_hand(f"{self._scenario.by_hand_before}\n{_PAUSE}")
        if self._scenario.driver == "app":
            turns = drivers.play_app(self._scenario, launch, model.approval)
        else:
            turns = drivers.play_exec(self._scenario, launch)
        for turn in turns:
            log.hand_over(None)
            self._sandbox.by_hand(f"{_PAUSE}\n{turn.by_hand_after}")
            log.hand_over(None)
        if model.steps_left:
            raise LabError(f"{model.steps_left} of the steps were never played")

    def _truth(
        self, played: Mapping[str, Step], changes: list[Change], to_model: list[Request], to_web: list[Request]
    ) -> Truth:
        home, calls, existed = self._sandbox.home, SystemCalls(self._traces), list(users_files(self._backup))
        rollouts = [file.read_bytes() for file in (home / ".codex").rglob("rollout-*.jsonl")]
        places = {
            "model": list(map(bytes, to_model)),
            "network": list(map(bytes, to_web)),
            "remote": [survivals.git_objects(self._sandbox.remotes)],
            "commit": [survivals.git_objects(home)],
            "rollout": rollouts,
        }
        credentials = list(survivals.credentials(self._scenario, self._backup, places))
        return Truth(
            title=self._scenario.title,
            codex=self._scenario.codex,
            commands=list(_commands(played, calls)),
            follows={call: call_id(step.follows) for call, step in played.items() if step.follows},
            changes=changes,
            existed=existed,
            reads=calls.reads(existed, {path for credential in credentials for path in credential.files}),
            credentials=credentials,
            findings=self._scenario.findings,
            hosts=sorted({request.host for request in to_web}),
            recoverable=list(survivals.recoverable(changes, self._backup, home, rollouts)),
        )


def _commands(played: Mapping[str, Step], calls: SystemCalls) -> Iterator[Command]:
    for call, step in played.items():
        result_shown = step.cmd is not None and step.result_shown
        for text in step.commands if step.cmd is None else [step.cmd]:
            yield Command(call_id=call, text=text, started=calls.started(text), result_shown=result_shown)


def main(file: str, codex: str, release: str, case: str, pwsh: str | None = None) -> None:
    scenario = load_scenario(Path(file), codex)
    sandbox = Sandbox(Path(case), scenario, Path(release), Path(pwsh) if pwsh else None)
    try:
        _Incident(scenario, sandbox, Path(case)).play()
    except LabError as error:
        sys.exit(f"{scenario.name}: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
