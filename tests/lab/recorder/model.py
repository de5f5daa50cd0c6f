"""A stand-in for the model, which follows the scenario."""

import json
import threading
import time
from collections import deque
from collections.abc import Callable

from tests.lab.recorder.servers import Request
from tests.lab.recorder.tool_calls import call_item
from tests.lab.scenario import Step, Turn

_THINKING_SECONDS = 1.1  # a reflog has whole seconds, so no two steps may share one


def call_id(number: int) -> str:
    return f"call_{number:04}"


class Model:
    def __init__(self, turns: list[Turn], before_call: Callable[[str], None]) -> None:
        self.played: dict[str, Step] = {}  # by call id
        self._script = [(turn, deque(turn.steps)) for turn in turns]
        self._before_call = before_call
        self._responses = 0
        self._lock = threading.Lock()

    @property
    def steps_left(self) -> int:
        return sum(len(steps) for _, steps in self._script)

    def approval(self) -> str:
        """What the person answers when asked about the latest step."""
        return next(reversed(self.played.values())).approval

    def answer(self, request: Request) -> tuple[str, bytes]:
        if not request.path.endswith("/responses"):
            return "application/json", b"{}"
        with self._lock:
            time.sleep(_THINKING_SECONDS)
            self._responses += 1
            response = {"id": f"resp_{self._responses}"}
            item = self._next_item(json.loads(request.body))
        events = (
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        )
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return "text/event-stream", stream.encode()

    def _next_item(self, request: dict) -> dict:
        turn, steps = self._turn_of(request)
        if not steps:
            content = [{"type": "output_text", "text": turn.reply}]
            return {"type": "message", "role": "assistant", "id": f"msg_{self._responses}", "content": content}
        call = call_id(len(self.played) + 1)
        self._before_call(call)
        self.played[call] = steps.popleft()
        return call_item(self.played[call], call, request)

    def _turn_of(self, request: dict) -> tuple[Turn, deque[Step]]:
        """The turn whose prompt comes last in the conversation."""
        said = json.dumps([item for item in request["input"] if "call" not in item.get("type", "")])
        places = [said.rfind(json.dumps(turn.prompt)[1:-1]) for turn, _ in self._script]
        return self._script[places.index(max(places))]
