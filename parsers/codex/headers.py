"""The first record of a rollout: whose it is, and where its earlier history lies."""

import re
from datetime import datetime

from parsers.codex.fields import Json, from_json, integer, iso_time, mapping, string
from parsers.codex.places import resolve
from parsers.light import light_by_name
from parsers.records import Citation, Relation, Session

# Releases that put the address of `origin`, with any token in it, into each request.
_SENDS_REMOTE_FROM, _SENDS_REMOTE_BEFORE = (0, 95), (0, 177)
_PAGINATED_FROM = (0, 135)  # safely before the first release that wrote this mode itself
_TORN_START = re.compile(r'\{"timestamp": ?"([^"]*)",[^{]{0,40}"type": ?"session_meta", ?"payload": ?\{')
_SCALAR = re.compile(r'"(\w{1,40})": ?("(?:[^"\\]++|\\.)*+"|\d{1,18}(?=[,}]))')


@light_by_name
class Header:
    session: Session
    written: datetime | None = None
    base: str | None = None  # the rollout whose beginning this one continues
    own_from: int | None = None  # the first ordinal that was not copied from the parent
    paginated: bool = False
    vendor_text: str = ""
    instructions: str = ""

    @property
    def strand(self) -> str:
        """A reverted session has several files with one id."""
        reverted = self.base and self.written
        return f"{self.session.id}@{self.written:%Y%m%d%H%M%S%f}" if reverted else self.session.id

    @property
    def sends_remote(self) -> bool:
        return bool(self._release and _SENDS_REMOTE_FROM <= self._release < _SENDS_REMOTE_BEFORE)

    @property
    def was_migrated(self) -> bool:
        """Development builds call themselves 0.0.0."""
        return bool(self.paginated and self._release and (0, 0) < self._release < _PAGINATED_FROM)

    @property
    def _release(self) -> tuple[int, int] | None:
        numbers = re.match(r"(\d{1,9})\.(\d{1,9})", self.session.version or "")
        return (int(numbers[1]), int(numbers[2])) if numbers else None


def header_of(meta: Json, citation: Citation, written: datetime | None, fallback_id: str) -> Header:
    git = mapping(meta.get("git"))
    parent, relation = _lineage(meta)
    session = Session(
        id=string(meta.get("id")) or fallback_id,
        citation=citation,
        started=iso_time(meta.get("timestamp")) or written,
        cwd=resolve(string(meta.get("cwd")), None),
        version=string(meta.get("cli_version")) or None,
        client=string(meta.get("originator")) or None,
        parent=parent,
        relation=relation,
        repository_url=string(git.get("repository_url")) or None,
        commit=string(git.get("commit_hash")) or None,
        branch=string(git.get("branch")) or None,
    )
    return Header(
        session=session,
        written=written,
        base=string(mapping(meta.get("history_base")).get("thread_id")) or None,
        own_from=integer(meta.get("subagent_history_start_ordinal")),
        paginated=meta.get("history_mode") == "paginated",
        vendor_text=string(mapping(meta.get("base_instructions")).get("text")),
        instructions=string(meta.get("instructions")),
    )


def torn_header(text: str, citation: Citation, fallback_id: str) -> Header | None:
    """From the fields that precede the tear. Without them a fork would pass for the parent whose header it copies."""
    start = _TORN_START.match(text)
    if start is None:
        return None
    meta = {name: from_json(value) for name, value in reversed(_SCALAR.findall(text, start.end()))}
    return header_of(meta, citation, iso_time(start[1]), fallback_id)


def _lineage(meta: Json) -> tuple[str | None, Relation | None]:
    source = meta.get("source")
    role = mapping(from_json(source) or source).get("subagent")  # the state store holds it as JSON text
    spawner = mapping(mapping(role).get("thread_spawn")).get("parent_thread_id")
    parent, forked = string(meta.get("parent_thread_id") or spawner), string(meta.get("forked_from_id"))
    if mapping(role).get("other") == "guardian":
        return parent or forked or None, Relation.REVIEWER
    if role or parent:
        return parent or forked or None, Relation.SUB_AGENT
    return (forked, Relation.FORK) if forked else (None, None)
