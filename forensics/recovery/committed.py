"""Committed versions of files that the HEAD of their folder no longer leads to."""

import re
from collections.abc import Sequence
from functools import cached_property

from forensics.evidence import Evidence
from forensics.model import RecoverySource
from forensics.recovery.found import Found, held, in_tree
from forensics.recovery.lines import to_bytes
from forensics.recovery.versions import Moment
from parsers import paths
from parsers.git import Repository

_LISTED_WORKTREE = re.compile(r"^(?:worktree )?((?:/|[A-Za-z]:).*?)(?: +|\nHEAD )([0-9a-f]{7,64})\s", re.MULTILINE)
_SHOW = re.compile(r"git (?:--no-pager )?show (['\"]?)HEAD:([\w./+@-]+)\1")


class CommittedElsewhere:
    def __init__(self, evidence: Evidence, calls: Sequence[Moment]) -> None:
        self._repositories, self._calls = evidence.repositories, calls
        self._first = {each.replayed.call.session: each for each in reversed(calls)}

    def session_start(self, moment: Moment) -> Moment:
        return self._first[moment.replayed.call.session]

    def get(self, path: str) -> Found | None:
        top = path
        while top != (top := paths.parent(top)):
            if top in self._worktrees and (found := in_tree(*self._worktrees[top], path, top)):
                return found
        return self._printed.get(path)

    @cached_property
    def _worktrees(self) -> dict[str, tuple[Repository, str]]:
        """Git remembers one whose folder was deleted. Of one that git removed, only a listing in the log tells."""
        found = {
            folder: (repository, head)
            for repository in self._repositories.opened
            for name, folder in repository.worktrees().items()
            if (head := repository.refs().get(f"worktrees/{name}/HEAD"))
        }
        for moment in self._calls:
            if "worktree list" in moment.replayed.call.text:
                listed = [(paths.canonical(top), head) for top, head in _LISTED_WORKTREE.findall(moment.call.output)]
                if repository := self._repositories.containing(listed[0][0]) if listed else None:
                    found = {top: (repository, head) for top, head in listed[1:]} | found
        return found

    @cached_property
    def _printed(self) -> dict[str, Found]:
        """The output of a lone `git show HEAD:file`."""
        found: dict[str, Found] = {}
        for moment in self._calls:
            call = moment.replayed.call
            if call.cwd and call.output_whole and call.exit_code == 0 and (shown := _SHOW.fullmatch(call.text.strip())):
                cwd = paths.canonical(call.cwd)
                repository = None if shown[2].startswith(("./", "../")) else self._repositories.containing(cwd)
                path = paths.canonical(shown[2], repository.work_tree if repository else cwd)
                if "\ufffd" not in moment.call.output and not call.interactive:
                    found.setdefault(path, held(to_bytes(moment.call.output), RecoverySource.ROLLOUT, moment.cited))
        return found
