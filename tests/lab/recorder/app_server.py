"""A client of Codex's app server, which the desktop app uses: JSON-RPC over standard input and output."""

import json
import subprocess
from collections.abc import Callable

from tests.lab.errors import LabError


class AppServer:
    def __init__(self, command: list[str], approval: Callable[[], str]) -> None:
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8"
        )
        self._approval = approval
        self._calls = 0
        self.call("initialize", clientInfo={"name": "lab", "version": "1"}, capabilities={"experimentalApi": True})
        self._send(method="initialized")

    def call(self, method: str, **parameters: object) -> dict:
        self._calls += 1
        self._send(id=self._calls, method=method, params=parameters)
        reply = self._wait_for(lambda message: message.get("id") == self._calls and "method" not in message)
        if "error" in reply:
            raise LabError(f"the app server refused {method}: {reply['error']}")
        return reply["result"]

    def run_turn(self, method: str, thread: str, **parameters: object) -> None:
        self.call(method, threadId=thread, **parameters)
        self._wait_for(
            lambda message: message.get("method") == "turn/completed" and message["params"]["threadId"] == thread
        )

    def close(self) -> None:
        self._process.stdin.close()
        self._process.wait()

    def _send(self, **message: object) -> None:
        print(json.dumps(message), file=self._process.stdin, flush=True)

    def _wait_for(self, is_wanted: Callable[[dict], bool]) -> dict:
        for message in map(json.loads, self._process.stdout):
            if message.get("method", "").endswith("requestApproval"):
                self._send(id=message["id"], result={"decision": self._approval()})
            elif is_wanted(message):
                return message
        raise LabError("the app server stopped")
