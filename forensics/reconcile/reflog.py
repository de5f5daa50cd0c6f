"""The reflog entries of the repositories that the agent worked in, from its first session on."""

from datetime import timedelta

from forensics.evidence import Evidence
from forensics.model import GitRow, row_id
from parsers import paths

_ROUNDING = timedelta(seconds=1)


def git_rows(evidence: Evidence) -> list[GitRow]:
    history = evidence.history
    folders = {session.cwd for session in history.sessions} | {call.cwd for call in history.calls}
    for folder in sorted(filter(None, folders)):
        evidence.repositories.containing(paths.canonical(folder))
    first = min(filter(None, (session.started for session in history.sessions)), default=None)
    rows = {
        entry.citation: GitRow(
            id=row_id("git", entry.citation),
            time=entry.time,
            repository=paths.native(repository.work_tree),
            ref=entry.ref,
            old=entry.old,
            new=entry.new,
            message=entry.message,
            command=None,
            evidence=(entry.citation,),
        )
        for repository in sorted(evidence.repositories.opened, key=lambda each: each.work_tree, reverse=True)
        for entry in repository.reflogs()
        if first is None or entry.time >= first - _ROUNDING
    }
    return sorted(rows.values(), key=lambda row: (row.time, row.repository, row.ref))
