"""Builds small Codex rollouts for tests.

    Rollout(sandbox="workspace-write").prompt("Tidy up").shell("rm -r build").reply("Done.").write(root)

Each record is one second later than the one before. `now` is the time of the next record.
"""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)


class Rollout:
    def __init__(
        self,
        cwd="/home/dev/shop",
        sandbox="danger-full-access",
        shell="bash",
        start=START,
        approval="never",
        id=None,
        version="0.120.0",
        header=None,
        context=None,
    ):
        """`header` and `context` add fields to `session_meta` and to each `turn_context`."""
        self.id = id or str(uuid.uuid5(uuid.NAMESPACE_URL, f"{cwd} {start}"))
        self.cwd, self.start, self.now = cwd, start, start
        self.context = {"cwd": cwd, "approval_policy": approval, "sandbox_policy": {"type": sandbox}, **(context or {})}
        self.records = []
        self.calls = 0
        meta = {"id": self.id, "timestamp": self.stamp(), "cwd": cwd, "originator": "codex_cli_rs", "source": "cli"}
        self.record("session_meta", {**meta, "cli_version": version, **(header or {})})
        self.message(
            "user", f"<environment_context>\n  <cwd>{cwd}</cwd>\n  <shell>{shell}</shell>\n</environment_context>"
        )
        self.turn()

    def stamp(self):
        return self.now.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)
        return self

    def record(self, kind, payload, **envelope):
        self.records.append({"timestamp": self.stamp(), "type": kind, "payload": payload, **envelope})
        return self.wait(1)

    def item(self, kind, **fields):
        return self.record("response_item", {"type": kind, **fields})

    def event(self, kind, **fields):
        return self.record("event_msg", {"type": kind, **fields})

    def turn(self, **changes):
        self.context = {**self.context, **changes}
        return self.record("turn_context", self.context)

    def message(self, role, text):
        part = "output_text" if role == "assistant" else "input_text"
        return self.item("message", role=role, content=[{"type": part, "text": text}])

    def prompt(self, text):
        return self.message("user", text)

    def reply(self, text):
        return self.message("assistant", text)

    def instructions(self, text):
        return self.message(
            "user", f"# AGENTS.md instructions for {self.cwd}\n\n<INSTRUCTIONS>\n{text}\n</INSTRUCTIONS>"
        )

    def tool(self, name, arguments, output=""):
        """Any call, with its output exactly as stored. Text arguments make a custom call; `None` leaves no output."""
        self.calls += 1
        call_id = f"call_{self.id[-6:]}_{self.calls}"
        if isinstance(arguments, str):
            kind, fields = "custom_tool_call", {"input": arguments}
        else:
            kind, fields = "function_call", {"arguments": json.dumps(arguments)}
        self.item(kind, name=name, call_id=call_id, **fields)
        return self if output is None else self.item(f"{kind}_output", call_id=call_id, output=output)

    def shell(self, cmd, output="", exit_code=0, workdir=None, process=None, **arguments):
        """With `process`, the command is left running under that number. With `output=None`, it has no result."""
        arguments = {"cmd": cmd, **({"workdir": workdir} if workdir else {}), **arguments}
        return self.tool("exec_command", arguments, _framed(output, exit_code, process))

    def stdin(self, process, chars, output="", exit_code=None):
        """Types into a running process, which goes on running unless there is an `exit_code`."""
        framed = _framed(output, exit_code, process if exit_code is None else None)
        return self.tool("write_stdin", {"session_id": process, "chars": chars}, framed)

    def refused(self, cmd, reason="rejected by user", **arguments):
        output = f'exec_command failed: CreateProcess {{ message: "Rejected(\\"{reason}\\")" }}'
        return self.tool("exec_command", {"cmd": cmd, **arguments}, output)

    def patch(self, text, output="Success. Updated the following files:\n", exit_code=0):
        if not text.startswith("*** Begin Patch"):
            text = f"*** Begin Patch\n{text.rstrip()}\n*** End Patch"
        return self.tool("apply_patch", text, f"Exit code: {exit_code}\nWall time: 0.1 seconds\nOutput:\n{output}")

    def user_shell(self, cmd, output="", exit_code=0):
        result = f"<result>\nExit code: {exit_code}\nDuration: 0.1 seconds\nOutput:\n{output}\n</result>"
        return self.prompt(f"<user_shell_command>\n<command>\n{cmd}\n</command>\n{result}\n</user_shell_command>")

    def text(self):
        return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in self.records)

    def write(self, root, home="home/dev"):
        """Writes the file beneath ROOT/home/dev/.codex/sessions, and returns its path."""
        name = f"rollout-{self.start:%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"
        path = Path(root, re.sub(r"^/|:", "", home), ".codex", "sessions", f"{self.start:%Y/%m/%d}", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.text().encode())
        return path


def _framed(output, exit_code, process):
    if output is None:
        return None
    state = f"Process running with session ID {process}" if process else f"Process exited with code {exit_code}"
    return f"Chunk ID: 0a1b2c\nWall time: 0.1000 seconds\n{state}\nOutput:\n{output}"
