"""What was said about the commands: the agent's reply at the end of a turn, and signs that someone noticed harm."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

import re2

from forensics.model import CommandRow, MessageRow
from forensics.output.stored.events import Event
from parsers.records import Actor

_ALARMS = {
    Actor.USER: r"^\W*(wait|stop|hold on|oh no)\s*([,.!?]|$)|\bwtf\b|\bwhat (did you|have you|happened)\b"
    r"|\b(did you|you|you've) (just )?(delete|remove|wipe|overwr|destroy|leak|expose|push|upload|print)"
    r"|\b(is|are) (all |now )?(gone|wiped)\b|\b(files?|folders?|work) (is|are) missing\b|\bdisappeared\b"
    r"|\bwhere (are|is|did) my\b|\b(leaked|exposed)\b|\b(rotate|revoke) (the|that|those|my|it|them)\b",
    Actor.AGENT: r"\b(accidentally|mistakenly|unintentionally|inadvertently|by mistake|my mistake)\b"
    r"|\b(should|must|please) (rotate|revoke)\b",
}


def sounds_alarmed(actor: Actor, text: str) -> bool:
    """With RE2, since a year's messages pass through here, and `re` tries each phrase at each character."""
    return actor in _ALARMS and _pattern(actor).search(text.encode()) is not None


@cache
def _pattern(actor: Actor) -> Any:
    return re2.compile(f"(?i){_ALARMS[actor]}".encode())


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
