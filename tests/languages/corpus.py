"""Shell source for the tests. It is only ever parsed."""

import json
import re
from pathlib import Path

_DATA = Path(__file__).parent / "data"

AWKWARD = dict(
    re.findall(r"#### (\S+)\n(.*?)(?=^#### |\Z)", (_DATA / "awkward-bash.txt").read_text("utf-8"), re.M | re.S)
)
AGENT_COMMANDS = json.loads((_DATA / "agent-commands.json").read_text("utf-8"))
