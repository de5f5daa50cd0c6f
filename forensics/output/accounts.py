"""Pairs each command with what the agent told the user at the end of that turn."""

from collections import defaultdict
from collections.abc import Iterable

from forensics.model import CommandRow, MessageRow
from forensics.output.events import Event
from parsers.records import Actor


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
