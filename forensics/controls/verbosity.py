"""Which messages hold too many bans or denials to be held against the commands."""

from collections import Counter
from collections.abc import Iterable, Iterator

from forensics.controls.bans_and_denials import negated_length
from parsers.records import Gap, GapKind, Passage, Role

MOST_NEGATED = 200_000  # characters, in all the long texts of a session
_SHORT = 2_000  # such characters in one text, which no earlier text can crowd out
_MESSAGE = (
    "A message was not searched for bans or denials, since the session's long messages hold more than "
    f"{MOST_NEGATED:,} characters of negated sentences."
)


def overlong(passages: Iterable[Passage]) -> Iterator[Gap]:
    used: Counter[str] = Counter()
    counted: set[tuple[str, int]] = set()  # instructions come again in every turn
    for passage in passages:
        if passage.role in (Role.PROMPT, Role.INSTRUCTIONS, Role.REPLY) and len(text := passage.text.read()) > _SHORT:
            key = passage.session, hash(text)
            if key in counted or (length := negated_length(text, MOST_NEGATED)) <= _SHORT:
                continue
            if used[passage.session] + length > MOST_NEGATED:
                yield Gap(kind=GapKind.LIMIT, message=_MESSAGE, citation=passage.citation, session=passage.session)
            else:
                used[passage.session] += length
                counted.add(key)
