"""The variables that a program takes from a `.env` file."""

import io

from forensics.replay import environment
from forensics.replay.process import Process
from forensics.world.values import is_known, known_part


def from_dotenv(process: Process, word: str) -> dict[str, str | None]:
    """What to add to the environment. A missing file is no error, and a variable that is set keeps its value."""
    text = "" if process.files.node(word).absent else process.files.read(word, swept=True) or ""
    found: dict[str, str | None] = {
        name: value for name, value in parse_dotenv(text).items() if process.context.env.get(name) is None
    }
    if not is_known(text):
        found[environment.SOURCED] = (process.context.env.get(environment.SOURCED) or "") + text
    return found


def parse_dotenv(text: str) -> dict[str, str]:
    from dotenv.parser import parse_stream

    bindings = parse_stream(io.StringIO(text.removeprefix("\ufeff"))) if known_part(text).strip() else ()
    return {each.key: each.value for each in bindings if each.key and each.value is not None}
