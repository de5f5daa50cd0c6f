"""An endless, seeded history of Codex rollouts, in four of the ways in which Codex has logged a command.

The proportions are those of published rollouts: about 50 commands in a session, and for each command 9 KB of log in
six records, of which 3 KB are its output.
"""

import base64
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from random import Random

import orjson
from projects import Project, Step, prose

_VERSIONS = {"shell": "0.42.0", "exec_command": "0.120.0", "exec": "0.146.0", "shell_command": "0.98.0"}
_TOOL_SHARES = {"shell": 60, "exec_command": 20, "exec": 10, "shell_command": 10}  # the last is PowerShell
_PROJECTS_AT_ONCE = 6
_SESSIONS_IN_A_PROJECT = 12  # on average
_COMMANDS_IN_A_TURN = 14


def generated_sessions(seed: int) -> Iterator[bytes]:
    random, numbers = Random(seed), count(1)
    instructions, now = prose(random, 600), datetime(2025, 9, 1, 9, tzinfo=UTC)

    def new_project() -> tuple[Project, str]:
        (tool,) = random.choices(list(_TOOL_SHARES), list(_TOOL_SHARES.values()))
        return Project(random, next(numbers), windows=tool == "shell_command"), tool

    projects = [new_project() for _ in range(_PROJECTS_AT_ONCE)]
    while True:
        place = random.randrange(len(projects))
        session = Session(*projects[place], now, instructions)
        session.work(1 + int(random.lognormvariate(3.6, 0.8)))
        yield session.text()
        now = session.now + timedelta(minutes=random.randint(5, 240))
        if random.random() < 1 / _SESSIONS_IN_A_PROJECT:
            projects[place] = new_project()


class Session:
    def __init__(self, project: Project, tool: str, start: datetime, instructions: str) -> None:
        self.now = start
        self._project, self._tool, self._random = project, tool, project.random
        self._lines: list[bytes] = []
        self._tokens = 0
        identity = {"id": self._uuid(), "timestamp": self._stamp(), "cwd": project.folder}
        program = {"originator": "codex_cli_rs", "cli_version": _VERSIONS[tool], "source": "cli"}
        self._record("session_meta", **identity, **program, base_instructions={"text": instructions})
        place = f"  <cwd>{project.folder}</cwd>\n  <shell>{'powershell' if project.windows else 'bash'}</shell>"
        self._message("user", f"<environment_context>\n{place}\n</environment_context>")

    def text(self) -> bytes:
        return b"\n".join([*self._lines, b""])

    def work(self, commands: int) -> None:
        steps = islice(self._project.steps(), commands)
        while turn := list(islice(steps, self._random.randint(1, 2 * _COMMANDS_IN_A_TURN))):
            self._say("user", int(self._random.lognormvariate(5.6, 1.4)))
            self._context()
            for step in turn:
                self.now += timedelta(seconds=self._random.uniform(2, 20))
                self._think()
                self._call(step)
                self._count_tokens()
                if self._tool == "shell":
                    self._context()
            self._say("assistant", self._random.randint(30, 300))

    def _think(self) -> None:
        if self._random.random() < 0.9:
            summary = prose(self._random, self._random.randint(1, 40))
            sealed = base64.urlsafe_b64encode(self._random.randbytes(int(self._random.lognormvariate(7.1, 0.8))))
            self._record("event_msg", type="agent_reasoning", text=summary)
            parts = [{"type": "summary_text", "text": summary}]
            self._item("reasoning", summary=parts, content=None, encrypted_content=f"gAAAAAB{sealed.decode()}")

    def _call(self, step: Step) -> None:
        call_id, folder = f"call_{self._random.randbytes(12).hex()}", self._project.folder
        command, output, code = step.command, step.output, step.exit_code
        plain = f"Exit code: {code}\nWall time: 0.2 seconds\nOutput:\n{output}"
        if self._tool == "exec":
            self._script(call_id, step)
        elif self._tool == "shell":
            script = f"apply_patch <<'PATCH'\n{command}\nPATCH" if step.is_patch else command
            self._ask(call_id, "shell", {"command": ["bash", "-lc", script], "workdir": folder})
            framed = _json({"output": output, "metadata": {"exit_code": code, "duration_seconds": 0.2}})
            self._item("function_call_output", call_id=call_id, output=framed)
        elif step.is_patch:
            self._item("custom_tool_call", name="apply_patch", call_id=call_id, input=command)
            self._item("custom_tool_call_output", call_id=call_id, output=plain)
        elif self._tool == "shell_command":
            self._ask(call_id, "shell_command", {"command": command, "workdir": folder})
            self._item("function_call_output", call_id=call_id, output=plain)
        else:
            self._ask(call_id, "exec_command", {"cmd": command, "workdir": folder, "yield_time_ms": 1000})
            ran = {"call_id": call_id, "command": ["/bin/bash", "-lc", command], "cwd": folder, "source": "agent"}
            self._record("event_msg", type="exec_command_end", **ran, aggregated_output=output, exit_code=code)
            heading = f"Chunk ID: {call_id[-6:]}\nWall time: 0.2000 seconds\nProcess exited with code {code}"
            self._item("function_call_output", call_id=call_id, output=f"{heading}\nOutput:\n{output}")

    def _script(self, call_id: str, step: Step) -> None:
        if step.is_patch:
            source, printed = f"const patch = {_json(step.command)};\ntext(await tools.apply_patch(patch));", "{}"
        else:
            arguments = f"{{cmd: {_json(step.command)}, workdir: {_json(self._project.folder)}}}"
            source, printed = f"const r = await tools.exec_command({arguments});\ntext(r.output);", step.output
        self._item("custom_tool_call", name="exec", call_id=call_id, input=source)
        texts = "Script completed\nWall time 0.2 seconds\nOutput:\n", printed
        self._item(
            "custom_tool_call_output", call_id=call_id, output=[{"type": "input_text", "text": t} for t in texts]
        )

    def _ask(self, call_id: str, name: str, arguments: dict[str, object]) -> None:
        self._item("function_call", name=name, arguments=_json(arguments), call_id=call_id)

    def _say(self, role: str, words: int) -> None:
        text = prose(self._random, words)
        self._message(role, text)
        self._record("event_msg", type="user_message" if role == "user" else "agent_message", message=text)

    def _message(self, role: str, text: str) -> None:
        part = {"type": "input_text" if role == "user" else "output_text", "text": text}
        self._item("message", role=role, content=[part])

    def _context(self) -> None:
        sandbox = {"type": "workspace-write", "network_access": False, "exclude_slash_tmp": False}
        policies = {"approval_policy": "on-request", "sandbox_policy": sandbox}
        self._record("turn_context", cwd=self._project.folder, **policies, model="gpt-5-codex", summary="auto")

    def _count_tokens(self) -> None:
        self._tokens += (used := self._random.randint(3000, 90000))
        kinds = "input_tokens", "cached_input_tokens", "output_tokens", "reasoning_output_tokens", "total_tokens"
        info = {"total_token_usage": dict.fromkeys(kinds, self._tokens), "last_token_usage": dict.fromkeys(kinds, used)}
        limit = {"used_percent": used % 100, "window_minutes": 300, "resets_in_seconds": used}
        self._record("event_msg", type="token_count", info=info, rate_limits={"primary": limit, "secondary": limit})

    def _item(self, kind: str, **fields: object) -> None:
        self._record("response_item", type=kind, **fields)

    def _record(self, kind: str, **payload: object) -> None:
        self.now += timedelta(milliseconds=50)
        self._lines.append(orjson.dumps({"timestamp": self._stamp(), "type": kind, "payload": payload}))

    def _stamp(self) -> str:
        return self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def _uuid(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
