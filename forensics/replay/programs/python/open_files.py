"""Files that a script has open for writing.

Mode `w` empties a file at once, but whether that loses anything depends on what is written next. So the effect is
recorded when the file is closed, when anything else looks at it, or when the script ends.
"""

import re
from dataclasses import dataclass, field
from os.path import commonprefix

from forensics.replay.process import Process
from forensics.replay.uncertainty import perhaps_if
from forensics.world.values import OriginKind, known_part, origins_of
from parsers import paths

_WORD = re.compile(r"\w+")
_SHARE_KEPT_BY_AN_EDIT = 0.2
_SHORTEST_KEPT_END = 3

_MOST_UNFLUSHED = 32  # each is looked at whenever a path is used


@dataclass(eq=False, kw_only=True)
class Draft:
    actor: Process
    word: str
    path: str
    append: bool
    doubtful: bool
    parts: list[str] = field(default_factory=list)
    size: int = 0
    recorded: bool = False


class OpenFiles:
    def __init__(self) -> None:
        self.contents: dict[str, str] = {}  # what the script has read, by path
        self.rewritten: set[int] = set()  # the hashes of the texts that came out of a replacement
        self._drafts: dict[Draft, None] = {}

    def keep(self, draft: Draft) -> None:
        self._drafts[draft] = None
        if len(self._drafts) > _MOST_UNFLUSHED:
            self.close(next(iter(self._drafts)))

    def flush(self, path: str | None = None) -> None:
        """Those at or beneath a path, or all of them."""
        for draft in [each for each in self._drafts if path is None or paths.is_within(each.path, path)]:
            self.close(draft)

    def close(self, draft: Draft) -> None:
        if draft not in self._drafts:
            return
        del self._drafts[draft]
        text, draft.parts = "".join(draft.parts), []
        with perhaps_if(draft.actor.run, draft.doubtful):
            append = draft.append or draft.recorded
            draft.actor.files.write(draft.word, text, append=append, edit=not append and self.edits(draft.path, text))
        draft.recorded = True

    def edits(self, path: str, new: str) -> bool:
        """The new content was made from the old."""
        old = self.contents.get(path)
        if not old or not new.strip():
            return False
        origins = origins_of(new)
        if hash(new) in self.rewritten or {each.name for each in origins} & {each.name for each in origins_of(old)}:
            return True
        kept = [commonprefix([old[::way], new[::way]]) for way in (1, -1)]  # noqa: RUF071 (these are not paths)
        if all(len(end.strip()) >= _SHORTEST_KEPT_END for end in kept):
            return True
        sources = [known_part(new, " "), *(each.name for each in origins if each.kind is OriginKind.TEXT)]
        words = set(_WORD.findall(known_part(old, " ")))
        return len(words.intersection(_WORD.findall(" ".join(sources)))) > len(words) * _SHARE_KEPT_BY_AN_EDIT
