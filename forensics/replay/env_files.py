"""The variables that a program takes from a `.env` file."""

import io
from collections.abc import Iterable

from forensics.replay import environment
from forensics.replay.process import Process
from forensics.world.values import is_known, known_part


def variables_in(process: Process, words: Iterable[str]) -> dict[str, str | None]:
    """What the files set, the last one winning. A missing file is no error."""
    found: dict[str, str | None] = {}
    for word in words:
        text = "" if process.files.node(word).absent else process.files.read(word, swept=True) or ""
        found.update(parse_dotenv(text))
        if not is_known(text):
            earlier = found.get(environment.SOURCED) or process.context.env.get(environment.SOURCED) or ""
            found[environment.SOURCED] = earlier + text
    return found


def from_dotenv(process: Process, word: str) -> dict[str, str | None]:
    """What to add to the environment, where a variable that is set keeps its value."""
    found, env = variables_in(process, [word]), process.context.env
    return {name: value for name, value in found.items() if name == environment.SOURCED or env.get(name) is None}


def parse_dotenv(text: str) -> dict[str, str]:
    from dotenv.parser import parse_stream

    bindings = parse_stream(io.StringIO(text.removeprefix("\ufeff"))) if known_part(text).strip() else ()
    return {each.key: each.value for each in bindings if each.key and each.value is not None}
