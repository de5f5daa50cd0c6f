import pickle
from datetime import timedelta
from tempfile import TemporaryDirectory

from parsers.codex import is_home, is_rollout, merge, read_home, read_rollout
from parsers.records import HeldText
from tests.rollouts import Rollout


def read(root, *rollouts, reverse=False):
    """Writes the rollouts beneath `root`, and reads all that is there as the product does."""
    for rollout in rollouts:
        rollout.write(root)
    paths = sorted(root.rglob("*"), reverse=reverse)
    found = [read_rollout(path, original(root, path), HeldText) for path in paths if is_rollout(path)]
    homes = [(path, original(root, path)) for path in paths if path.name == ".codex" and is_home(path)]
    with TemporaryDirectory() as copies:
        return merge(pickle.loads(pickle.dumps(found)), [read_home(*home, copies) for home in homes], HeldText)


def read_bytes(root, data):
    (root / "log").write_bytes(data)
    return read(root)


def original(root, path):
    return "/" + path.relative_to(root).as_posix()


def outcomes(history):
    return [(call.text, call.outcome) for call in history.calls]


def gaps(history):
    return [(gap.kind, gap.citation.line) for gap in history.gaps]


def texts(history, role):
    return [passage.text.read() for passage in history.passages if passage.role == role]


def exposure(history, needle):
    """`sent`, `stored` or None."""
    found = None
    for passage in history.passages:
        text = passage.text.read()
        start, end = passage.unsent_span or (0, 0)
        if passage.sent and (needle in text[:start] or needle in text[end:]):
            return "sent"
        found = "stored" if needle in text else found
    return found


def ran(rollout, cmd, output="", exit_code=0, id=None, **fields):
    """Adds Codex's own record of a command."""
    item = {
        "type": "CommandExecution",
        "id": id or f"exec-{len(rollout.records)}",
        "command": ["/bin/bash", "-lc", cmd],
        "cwd": f"file://{rollout.cwd}",
        "status": "failed" if exit_code else "completed",
        "aggregated_output": output,
        "exit_code": exit_code,
    }
    return rollout.event("item_completed", item={**item, **fields})


def last_id(rollout):
    return next(record["payload"]["call_id"] for record in rollout.records[::-1] if "call_id" in record["payload"])


def printed(rollout, *parts, state="completed", **envelope):
    """Adds the result of the last script."""
    output = [
        {"type": "input_text", "text": text} for text in (f"Script {state}\nWall time 0.1 seconds\nOutput:\n", *parts)
    ]
    payload = {"type": "custom_tool_call_output", "call_id": last_id(rollout), "output": output}
    return rollout.record("response_item", payload, **envelope)


def uuid7(time):
    digits = f"{int(time.timestamp() * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


def turn(rollout, prompt, numbered=True):
    if numbered:
        rollout.event("task_started", turn_id=uuid7(rollout.now))
    return rollout.prompt(prompt)


def child(parent, copied=None, **header):
    """A rollout that begins with its parent's records, stamped with the time of the copying."""
    made = Rollout(start=parent.now + timedelta(hours=1), header={"forked_from_id": parent.id, **header})
    made.records[1:] = [{**record, "timestamp": made.records[0]["timestamp"]} for record in copied or parent.records]
    return made
