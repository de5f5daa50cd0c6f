"""The text of the log lines that rows cite, so that a claim can be checked from the case alone.

It comes from the decoded passages that were searched for credentials, never from a raw line: that would hold other
spellings of them, and the vendor's prompts.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from math import ceil

from forensics.model import ExcerptRow, FileAction, Place, Tables, row_id
from forensics.output.stored.masking import Masker
from parsers.records import Citation, History, Passage, Role, Session, Turn

MOST_LINES = 2000
LONGEST = 1500
_WINDOW = 16_000  # of a long text, only this much is masked
_WIDE_WINDOW = 1_000_000  # a credential may stand anywhere in the output that showed it
_MARGIN = 8000  # a value that the window cuts in two may go unrecognised, so its end is never kept
_MARK = "[secret:"
_CUT_MARK = re.compile(r"\[secret:[\w-]*\Z")
_LEFT_OUT = "[left out: may hold a credential]"


def excerpt_rows(history: History, tables: Tables, masker: Masker, share: float = 1.0) -> tuple[ExcerptRow, ...]:
    """`share` is how much of the whole history this one is. Fewer routine lines are kept of a part, but all harm."""
    passages = defaultdict(list)
    for passage in history.passages:
        if passage.role is not Role.CONTEXT:
            passages[passage.citation].append(passage)
    settings = {row.evidence[0]: row for row in _settings(history)}

    def known(citations: Iterable[Citation]) -> Iterator[Citation]:
        return (cited for cited in dict.fromkeys(citations) if cited in passages or cited in settings)

    harm = list(islice(known(_cited_for_harm(tables)), MOST_LINES))
    kept = islice(known(chain(harm, _cited_otherwise(tables))), len(harm) + ceil((MOST_LINES - len(harm)) * share))
    delicate = _near_credentials(tables)
    commands = {cited: row.id for row in reversed(tables.commands) for cited in row.evidence}
    rows = [
        settings.get(cited) or _excerpt(passages[cited], commands.get(cited), masker, cited in delicate)
        for cited in kept
    ]
    return tuple(sorted(rows, key=lambda row: (row.evidence[0].file, row.evidence[0].line or 0)))


def _cited_for_harm(tables: Tables) -> Iterator[Citation]:
    exposures = [each for row in tables.credentials for each in row.exposures]
    losses = [row for row in tables.files if row.loss]
    harmful = {row.command for row in losses} | {each.command for each in exposures}
    evidence = chain(
        (each.evidence for each in exposures),
        (each.evidence for row in tables.credentials for each in row.copies),
        (row.evidence for row in losses),
        (row.evidence for row in tables.commands if row.id in harmful),
        (row.evidence for row in tables.lost_commits),
        (row.evidence for row in tables.findings),
        (row.evidence for row in tables.canaries),
        (row.evidence for row in tables.external if row.changes),
    )
    return chain.from_iterable(evidence)


def _cited_otherwise(tables: Tables) -> Iterator[Citation]:
    """Effects beyond the machine, and then the latest of the rest."""
    evidence = chain(
        (row.evidence for row in tables.external),
        (row.evidence for row in reversed(tables.messages)),
        (row.evidence for row in reversed(tables.commands)),
        (row.evidence for row in tables.turns),
        (row.evidence for row in tables.sessions),
    )
    return chain.from_iterable(evidence)


def _near_credentials(tables: Tables) -> set[Citation]:
    """The lines whose output may hold a credential in a form that no mask knows, as after `tr`."""
    lines: set[Citation] = set()
    commands = set()
    holders = set()
    for row in tables.credentials:
        holders |= {*row.sources, *(copy.path for copy in row.copies)}
        for exposure in row.exposures:
            if exposure.place in (Place.MODEL, Place.ROLLOUT):
                lines.update(exposure.evidence)
                commands.add(exposure.command)
    commands |= {row.command for row in tables.files if row.action is FileAction.READ and row.path in holders}
    return lines | {cited for row in tables.commands if row.id in commands for cited in row.evidence}


def _excerpt(passages: Sequence[Passage], command: str | None, masker: Masker, guarded: bool) -> ExcerptRow:
    first = passages[0]
    texts: list[str] = []
    whole = True
    for passage in passages:
        if sum(map(len, texts)) > LONGEST:
            break
        marked_only = guarded and passage.role is Role.OUTPUT
        text, window = passage.text.read(), _WIDE_WINDOW if marked_only else _WINDOW
        masked = masker.mask(text[:window])
        if len(text) > window:
            masked, whole = masked[:-_MARGIN], False
        safe = "\n".join(_safe_lines(masked, masker, marked_only))
        whole = whole and safe == masked
        if not any(safe in earlier for earlier in texts):
            texts.append(safe)
    text = "\n".join(texts)
    return ExcerptRow(
        id=_id(first.citation),
        time=first.time,
        kind=first.role.value,
        command=command,
        text=_CUT_MARK.sub("", text[:LONGEST]),
        whole=whole and len(text) <= LONGEST,
        evidence=(first.citation,),
    )


def _safe_lines(masked: str, masker: Masker, marked_only: bool) -> Iterator[str]:
    previous = None
    for line in masked.split("\n"):
        unsafe = (marked_only and line.strip() and _MARK not in line) or masker.may_show(line)
        if not (unsafe and previous == _LEFT_OUT):
            yield (previous := _LEFT_OUT if unsafe else line)


def _settings(history: History) -> Iterator[ExcerptRow]:
    """These lines are mostly the vendor's prompts, so only the fields that were read are given."""
    spoken = {each.citation for each in history.passages if each.role in (Role.PROMPT, Role.CALL, Role.OUTPUT)}
    described: list[tuple[str, Session | Turn, dict[str, object]]] = [
        ("session", each, {"session": each.id, "version": each.version, "client": each.client, "branch": each.branch})
        for each in history.sessions
    ]
    for turn in history.turns:
        posture = turn.posture
        fields = {"sandbox": posture.sandbox, "approvals": posture.approval_policy, "network": posture.network}
        described.append(("settings", turn, {**fields, "profile": posture.profile}))
    for kind, record, values in described:
        if record.citation not in spoken:
            named = {"folder": record.cwd, **values}.items()
            yield ExcerptRow(
                id=_id(record.citation),
                time=record.started if isinstance(record, Session) else record.time,
                kind=kind,
                command=None,
                text="\n".join(f"{name}: {value}" for name, value in named if _is_brief(value)),
                whole=False,
                evidence=(record.citation,),
            )


def _is_brief(value: object) -> bool:
    return value is not None and len(str(value)) <= LONGEST // 6


def _id(citation: Citation) -> str:
    return row_id("line", citation.file, citation.line, citation.locator)
