"""Windows' own wildcards: only `*` and `?`, only in the last name, and with the habits of DOS."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice, product

from forensics.replay.process import Process
from forensics.world import globs
from forensics.world.nodes import Listing, Node
from forensics.world.values import further_paths, is_known
from parsers import paths
from parsers.snapshots.interface import Kind

_LAST_NAME = re.compile(r"(.*[\\/]|[A-Za-z]:|)(.*)", re.S)
_OPTIONAL = re.compile(r"(\?+)(?=\.|$)")
_MOST_SPELLINGS = 64


@dataclass(frozen=True, slots=True, kw_only=True)
class Match:
    word: str  # spelled from the operand
    path: str
    node: Node
    sure: bool  # False where only its short 8.3 name would match, which not every volume keeps


@dataclass(slots=True)
class Selection:
    matches: list[Match] = field(default_factory=list)
    further: str = ""  # a hole for the matches that cannot be named

    @property
    def words(self) -> list[str]:
        return [each.word for each in self.matches if each.sure] + [self.further] * bool(self.further)


def has_wildcard(word: str) -> bool:
    return bool({"*", "?"} & set(word.removeprefix("\\\\?\\")))


def divide(word: str) -> tuple[str, str]:
    """The folder, with its slash, and the last name."""
    found = _LAST_NAME.fullmatch(word)
    return (found[1], found[2]) if found else ("", word)


def inside(folder: str, name: str) -> str:
    return folder + name if not folder or folder.endswith(("\\", "/", ":")) else f"{folder}\\{name}"


def fits(pattern: str, name: str) -> bool | None:
    """None where only the short name fits, as `*.htm` does that of `page.html`."""
    spellings = _spellings(pattern)
    if any(globs.matches(each, name + "." * ("." not in name), ignore_case=True) for each in spellings):
        return True
    if not pattern.endswith(".") and any(globs.matches(each, name, ignore_case=True) for each in spellings):
        return True
    stem, dot, extension = name.rpartition(".")
    short = dot and len(extension) > 3 and "*" in pattern and fits(pattern, f"{stem}.{extension[:3]}")
    return None if short else False


def select(process: Process, word: str, *, recursive: bool = False, folders: bool | None = False) -> Selection:
    """The files that match, or the `folders`, or with None both. Junctions are entered."""
    prefix, pattern = divide(word)
    top = process.files.path(prefix or ".") if is_known(pattern) else None
    if top is None:
        return Selection(further=word)
    selection, causes = Selection(), process.run.causes.get(word, ())
    for spelled, folder, listing in walk(process, prefix, top, recursive=recursive):
        if not listing.complete:
            glob = "*" if pattern == "*.*" else _as_glob(pattern)
            selection.further = further_paths(top, "**/" * recursive + glob)
        for name, node in listing.nodes.items():
            path = paths.join(folder, name)
            if (fit := fits(pattern, name)) is not False and node.exists:
                is_folder = process.files.node(path).is_folder if node.target else node.is_folder
                if folders in (None, is_folder) or node.kind is None:
                    sure = bool(fit) and (folders is None or node.kind is not None or ("." in name) != folders)
                    selection.matches.append(Match(word=inside(spelled, name), path=path, node=node, sure=sure))
    for each in (*(match.word for match in selection.matches), selection.further) if causes else ():
        process.run.explain(each, *causes)
    return selection


def walk(process: Process, prefix: str, top: str, *, recursive: bool = True) -> Iterator[tuple[str, str, Listing]]:
    """Each folder as it is spelled from `prefix`, its real path, and its listing."""
    world, pending, visited = process.world, [(prefix, top)], set()
    while pending:
        spelled, folder = pending.pop()
        if folder in visited:
            continue
        visited.add(folder)
        process.run.step()
        listing = world.children(folder)
        yield spelled, folder, listing
        for name, node in reversed(list(listing.nodes.items())) if recursive else ():
            path = paths.join(folder, name)
            path = world.resolve(path) if node.kind is Kind.LINK else path
            if name != ".git" and (node.is_folder or (node.kind is Kind.LINK and world.node(path).is_folder)):
                pending.append((inside(spelled, name), path))


def renamed(name: str, pattern: str) -> str:
    """The name that a target such as `*.bak` gives."""
    result, at = "", 0
    for index, char in enumerate(pattern):
        if char == "*":
            following = pattern[index + 1 : index + 2]
            end = name.rfind(following, at) if following not in ("", "*", "?") else -1
            end = len(name) if end < 0 else end
            result, at = result + name[at:end], end
        elif char == ".":
            result, at = result + ".", name.find(".", at) + 1 or len(name)
        else:
            own = name[at : at + 1].strip(".")
            result, at = result + (own if char == "?" else char), at + len(own)
    return result.rstrip(". ")


def _as_glob(pattern: str) -> str:
    return re.sub(r"[^*?]+", lambda part: globs.escape(part[0]), pattern)


@lru_cache(maxsize=256)
def _spellings(pattern: str) -> list[str]:
    """Before a dot or at the end, `?` may also match nothing."""
    parts = _OPTIONAL.split(pattern)
    choices = [
        ["?" * count for count in range(len(part), -1, -1)] if index % 2 else [_as_glob(part)]
        for index, part in enumerate(parts)
    ]
    return ["".join(each) for each in islice(product(*choices), _MOST_SPELLINGS)]
