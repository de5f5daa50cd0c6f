"""Some of the paths in a list, where it is not known which. Whatever is done to them is possible for them all."""

from collections.abc import Callable

from forensics.model import FileAction
from forensics.replay.effects import Assurance
from forensics.replay.path_lists import DOUBT, is_only_shown, stands_for_paths
from forensics.replay.process import Process
from forensics.world import globs
from forensics.world.values import Hole, OriginKind, holes, is_known, known_part, origins_of
from parsers import paths

_MOST_LINES = 200  # of the known ones, that are asked whether they name a file
_SAMPLES = [f"zq/x-{number}.jv" for number in range(5)]
_LINES_WITH_A_PATH = ("./{}\n", "{}:1:text\n", "4\t{}\n", "4 {}\n", "-rw-r--r-- 1 a b 4 Jan 1 10:00 {}\n")


def some_beneath(folder: str, pattern: str, output: str) -> str:
    """An unknown output that names paths which match a pattern beneath a canonical folder."""
    label = holes(output)[0].label
    return f"{Hole(label=label, origins=tuple(origins_of(output)), folder=folder, pattern=pattern)}{DOUBT}"


def chosen_from(process: Process, listed: str, output: str, keeps_paths: Callable[[], bool] = lambda: True) -> str:
    """The unknown output of a filter. Where its input held paths, it stands for some of those."""
    if is_only_shown(process) or not (places := _places(process, listed)) or not keeps_paths():
        return output
    (folder, pattern), *others = places
    for other, _ in others:
        while not paths.is_within(other, folder) and paths.parent(folder) != folder:
            folder = paths.parent(folder)
    if others:
        pattern = "*" if all(each == folder and "/" not in rest and rest[0] != "." for each, rest in places) else "**/*"
    return some_beneath(folder, pattern, output)


def picks_paths(compute: Callable[[str], str | None], *, selects: bool) -> bool:
    """Whether a filter chooses whole lines, or cuts the paths out of longer ones. Any other makes new names."""
    kept = compute("".join(f"{path}\n" for path in _SAMPLES)) if selects else None
    if kept is not None and set(kept.splitlines()) <= set(_SAMPLES):
        return True
    results = (compute("".join(form.format(path) for path in _SAMPLES)) or "" for form in _LINES_WITH_A_PATH)
    return any(not set(result.splitlines()).isdisjoint(_SAMPLES) for result in results)


def note_listing(process: Process, *values: str) -> None:
    """A script was handed these. Its own arithmetic may then choose among their paths, and leave no trace of them."""
    found = [(hole.folder, hole.pattern) for value in values for hole in holes(value) if hole.folder and hole.pattern]
    process.run.memory.setdefault("listed by a script", {}).update(dict.fromkeys(found))


def may_remove_listed(process: Process, word: str) -> None:
    """A script removes a path that it computed from no variable, file or download, so perhaps one that it listed."""
    is_computed = word and not known_part(word) and not stands_for_paths(word)
    if is_computed and all(origin.kind is OriginKind.TEXT for origin in origins_of(word)):
        for folder, pattern in process.run.memory.get("listed by a script", ()):
            process.files.unnamed(FileAction.REMOVED, folder, pattern, Assurance.POSSIBLE)


def _places(process: Process, listed: str) -> list[tuple[str, str]]:
    """Each folder with a pattern. Known lines count beside a hole for paths, or if all of them name files."""
    found = [(hole.folder, hole.pattern) for hole in holes(listed) if hole.folder and hole.pattern]
    if not found and not is_known(listed):
        return []
    for line in filter(is_known, listed.replace("\0", "\n").split("\n", _MOST_LINES)[:-1]):
        if line and (path := process.files.path(line, follow=False)) and process.world.node(path).exists:
            found.append((paths.parent(path), globs.escape(paths.basename(path))))
        elif is_known(listed):
            return []
    return list(dict.fromkeys(found))
