"""A disk that remembers what it was asked, and what it answered."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from parsers import paths
from parsers.snapshots.folder import FolderSnapshot
from parsers.snapshots.interface import Entry, Kind

Question = tuple[str, str, str]  # a method, a path, and any glob or limit


class WatchedSnapshot(FolderSnapshot):
    def __init__(
        self, root: Path | None, maps: Sequence[tuple[str, Path]] = (), workspaces: Sequence[str] = ()
    ) -> None:
        super().__init__(root, maps, workspaces)
        self.workspaces = workspaces
        self.handed_over: set[str] = set()  # to another program, such as git
        self.answers: dict[Question, object] = {}  # the first to each, since a live disk changes

    @property
    def looked_in(self) -> set[str]:
        return self._asked("children") | self._asked("names") | set(map(paths.parent, self._asked("entry")))

    @property
    def read(self) -> set[str]:
        return self._asked("content")

    def covers(self, path: str) -> bool:
        self.answers.setdefault(("covers", path, ""), answer := super().covers(path))
        return answer

    def entry(self, path: str) -> Entry | None:
        self.answers.setdefault(("entry", path, ""), answer := super().entry(path))
        return answer

    def children(self, folder: str) -> Mapping[str, Entry]:
        self.answers.setdefault(("children", folder, ""), answer := super().children(folder))
        return answer

    def names(self, folder: str, glob: str) -> list[str]:
        self.answers.setdefault(("names", folder, glob), answer := super().names(folder, glob))
        return answer

    def content(self, path: str, limit: int) -> bytes | None:
        answer = super().content(path, limit)
        if (question := ("content", path, str(limit))) not in self.answers:
            self.answers[question] = answer and hashlib.sha256(answer).digest()
        return answer

    def is_locked(self, path: str) -> bool:
        self.answers.setdefault(("is_locked", path, ""), answer := super().is_locked(path))
        return answer

    def digest(self, path: str, algorithm: str = "sha256") -> str | None:
        self.entry(path)
        return super().digest(path, algorithm)

    def local(self, path: str) -> Path | None:
        self.handed_over.add(path)
        return super().local(path)

    def stamp(self, questions: Iterable[Question], horizon: float) -> str:
        """One hash of the answers. Of a folder, or a name in a listing, that changed after `horizon` only that counts.

        A home folder changes all the time, and to a session that has ended one later time is as good as another.
        """

        def settled(entry: Entry) -> Entry:
            return entry._replace(size=None, modified=horizon) if (entry.modified or 0) > horizon else entry

        digest = hashlib.sha256()
        for question in questions:
            if question not in self.answers:
                self._ask(*question)
            answer = self.answers.get(question)
            if isinstance(answer, Mapping):
                answer = [(name, settled(answer[name])) for name in sorted(answer)]
            elif isinstance(answer, Entry) and answer.kind is Kind.FOLDER:
                answer = settled(answer)
            digest.update(ascii((question, answer)).encode())
        return digest.hexdigest()

    def _ask(self, method: str, path: str, detail: str) -> None:
        match method:
            case "content":
                self.content(path, int(detail))
            case "names":
                self.names(path, detail)
            case "covers" | "entry" | "children" | "is_locked":
                getattr(self, method)(path)

    def _asked(self, method: str) -> set[str]:
        return {path for asked, path, _ in self.answers if asked == method}
