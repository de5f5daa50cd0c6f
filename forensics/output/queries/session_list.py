"""Each session of a case, with its posture and its harm."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from forensics.model import FileRow
from forensics.output.digest import Digest
from forensics.output.digest.changes import Meaning, extent_of
from forensics.output.digest.incident import left_the_machine
from forensics.output.queries.path_history import find_paths, history_of, sessions_in, unclear_mentions
from parsers.light import light_by_name
from parsers.records import Relation, Sandbox

_FILE_HARMS = {Meaning.LOST: "lost", Meaning.LOST_BY_USER: "lost_by_user", Meaning.POSSIBLE: "possibly_lost"}
_HARMS = ("rotate", "review", *_FILE_HARMS.values(), "lost_commits", "altered")


@light_by_name
class ListedSession:
    """The field names are public, through `--json`."""

    id: str
    cwd: str | None
    started: datetime | None
    ended: datetime | None
    parent: str | None
    relation: Relation | None
    sandboxes: tuple[Sandbox, ...]
    approval_policies: tuple[str, ...]
    prompt: str | None
    commands: int
    unclear: int
    gaps: int
    harm: dict[str, int]


def list_sessions(case: Digest, project: str | None, path: str | None) -> list[ListedSession]:
    chosen = list(case.tables.sessions)
    if project:
        chosen = sessions_in(project, case)
    if path:
        reaching = set(_reaching(path, case))
        chosen = [row for row in chosen if row.id in reaching]
    found: dict[tuple[str | None, str], set[object]] = defaultdict(set)
    for session, kind, thing in _countable(case):
        found[session, kind].add(thing)
    harms = Counter({key: len(things) for key, things in found.items()} | _paths_harmed(case))
    commands: Counter[str] = Counter()
    unclear: Counter[str] = Counter()
    for sort, number in case.tally.commands.items():
        commands[sort.session] += number
        unclear[sort.session] += number * (sort.unclear and sort.may_have_run)
    prompts = {row.session: row.text for row in reversed(case.tables.messages) if row.actor == "user"}
    return [
        ListedSession(
            id=row.id,
            cwd=row.cwd,
            started=row.started,
            ended=row.ended,
            parent=row.parent,
            relation=row.relation,
            sandboxes=row.sandboxes,
            approval_policies=row.approval_policies,
            prompt=prompts.get(row.id),
            commands=commands[row.id],
            unclear=unclear[row.id],
            gaps=len(found[row.id, "gaps"]),
            harm={kind: harms[row.id, kind] for kind in _HARMS},
        )
        for row in sorted(chosen, key=lambda row: row.started.timestamp() if row.started else 0)
    ]


def _reaching(path: str, case: Digest) -> Iterator[str]:
    for each in find_paths(path, case):
        yield from (episode.command.session for episode in history_of(each, case).episodes if episode.command)
    yield from (command.session for command in unclear_mentions(path, case))


def _paths_harmed(case: Digest) -> dict[tuple[str | None, str], int]:
    session_of: dict[str | None, str] = {row.id: row.session for row in case.tables.commands}
    rows: dict[tuple[str | None, str], list[FileRow]] = defaultdict(list)
    for meaning, kind in _FILE_HARMS.items():
        for row in case.changes[meaning].rows:
            rows[session_of.get(row.command), kind].append(row)
    return {key: extent_of(harmed).total for key, harmed in rows.items()}


def _countable(case: Digest) -> Iterable[tuple[str | None, str, object]]:
    session_of: dict[str | None, str] = {row.id: row.session for row in case.tables.commands}
    yield from ((gap.session, "gaps", gap.id) for gap in case.gaps)
    for commit in case.lost_commits:
        if commit.certainty.asserted:
            yield session_of.get(commit.command), "lost_commits", commit.id
    for effect in case.tables.external:
        if effect.changes and effect.certainty.asserted:
            yield session_of.get(effect.command), "altered", effect.command
    for row in (each.row for each in case.rotate + case.review):
        sent = {each.session for each in row.exposures if left_the_machine(each)}
        touched = {each.session for each in row.exposures if each.certainty != "prevented"}
        touched |= {each.session for each in row.copies}
        yield from ((session, "rotate" if session in sent else "review", row.id) for session in touched)
