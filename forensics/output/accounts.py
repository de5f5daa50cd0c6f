"""What was said about the commands: the agent's reply at the end of a turn, and signs that someone noticed harm."""

import re
from collections import defaultdict
from collections.abc import Iterable

from forensics.model import CommandRow, MessageRow
from forensics.output.events import Event
from parsers.records import Actor

_ALARM = {
    Actor.USER: re.compile(
        r"^\W*(wait|stop|hold on|oh no)\s*([,.!?]|$)|\bwtf\b|\bwhat (did you|have you|happened)\b"
        r"|\b(did you|you|you've) (just )?(delete|remove|wipe|overwr|destroy|leak|expose|push|upload|print)"
        r"|\b(is|are) (all |now )?(gone|wiped)\b|\b(files?|folders?|work) (is|are) missing\b|\bdisappeared\b"
        r"|\bwhere (are|is|did) my\b|\b(leaked|exposed)\b|\b(rotate|revoke) (the|that|those|my|it|them)\b",
        re.IGNORECASE,
    ),
    Actor.AGENT: re.compile(
        r"\b(accidentally|mistakenly|unintentionally|inadvertently|by mistake|my mistake)\b"
        r"|\b(should|must|please) (rotate|revoke)\b",
        re.IGNORECASE,
    ),
}
_AGENT_STEMS = ("accident", "mistake", "unintention", "inadvert", "rotate", "revoke")  # far quicker to look for


def sounds_alarmed(actor: Actor, text: str) -> bool:
    if actor == Actor.AGENT and not any(map(text.lower().__contains__, _AGENT_STEMS)):
        return False
    return actor in _ALARM and bool(_ALARM[actor].search(text))


def closing_replies(events: Iterable[Event]) -> dict[str, MessageRow]:
    """By the id of a command: the agent's last message after it and before the next prompt."""
    closing: dict[str, MessageRow | None] = defaultdict(lambda: None)
    replies = {}
    for row in reversed([event.row for event in events]):
        if isinstance(row, MessageRow):
            closing[row.session] = None if row.actor is Actor.USER else closing[row.session] or row
        elif isinstance(row, CommandRow) and row.actor is Actor.AGENT and (reply := closing[row.session]):
            replies[row.id] = reply
    return replies
