"""Shell patterns, and their expansion against the world. In a pattern, a backslash quotes the next character."""

import re
from functools import lru_cache

from forensics.world.disk import World
from forensics.world.glob_groups import Grouped
from forensics.world.nodes import Listed, Listing, Node, Presence
from parsers import paths
from parsers.light import light
from parsers.snapshots.interface import Kind

_ADDRESS = re.compile(r"[^/*?]*[a-z]\\?://")  # a URL with a query, left unquoted. No folder is called `https:`
_CLASSES = {
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "alnum": "a-zA-Z0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "space": r"\s",
    "blank": r" \t",
    "xdigit": "0-9a-fA-F",
    "punct": r"!-/:-@\[-`{-~",
    "print": " -~",
}
_BRACKET = re.compile(r"\[([!^]?)(\]?(?:\[:\w+:\]|\\.|[^\]\\]){0,200})\]", re.S)
_BRACKET_ITEM = re.compile(r"\[:(\w+):\]|\\?(.)(?:-\\?(.))?", re.S)
_MAGIC = re.compile(r"(?:\\.|[^\\*?\[(]++)*+[*?\[(]", re.S)
_LONGEST_FOR_GROUPS = 1_000
_MOST_REVISITS = 10_000  # to folders, by other ways: through links, `..` or `**`


def escape(text: str) -> str:
    return re.sub(r"([\\*?\[\]()|])", r"\\\1", text)


def unescape(pattern: str) -> str:
    return re.sub(r"\\(.)", r"\1", pattern, flags=re.S)


def in_any_case(pattern: str) -> str:
    """A pattern that also matches the names that differ only in case. Brackets stay as they are."""

    def either(found: re.Match[str]) -> str:
        return f"[{found[0].lower()}{found[0].upper()}]" if len(found[0]) == 1 else found[0]

    return re.sub(rf"\\.|{_BRACKET.pattern}|[a-zA-Z]", either, pattern)


def has_magic(pattern: str) -> bool:
    return bool(_MAGIC.match(pattern)) and _translate(pattern) != [re.escape(char) for char in unescape(pattern)]


def matches(pattern: str, text: str, *, ignore_case: bool = False) -> bool:
    """Whether all of `text` matches. `*` matches slashes and leading dots too."""
    return bool(_compiled(pattern, ignore_case).fullmatch(text))


def is_too_costly(pattern: str, text: str) -> bool:
    """With groups, matching may take the square of the text's length. No file's name is long enough to matter."""
    return len(text) > _LONGEST_FOR_GROUPS and isinstance(_compiled(pattern, False), Grouped)


def covers(pattern: str, relative: str) -> bool:
    """Whether a path, or a folder above it, matches the pattern of a file effect."""
    names, globs = relative.split("/"), pattern.split("/")
    if globs[0] == "**":
        return any(matches(globs[-1], name) for name in names)
    hidden = names[0].startswith(".") and not pattern.startswith(".")
    return not hidden and len(names) >= len(globs) and all(map(matches, globs, names))


def covers_path(folder: str, pattern: str, path: str) -> bool:
    """Like `covers`, for a canonical path beneath the effect's folder, whose file system may ignore case."""
    relative = paths.relative(path, folder)
    return covers(pattern.lower(), relative.lower()) if paths.is_windows(folder) else covers(pattern, relative)


@light
class Expansion:
    words: list[str]  # spelled as the pattern spells them
    unlisted: list[tuple[str, str]]  # each folder that may hold more matches, with the rest of the pattern
    revisits: int = 0


def expand(world: World, pattern: str, cwd: str, *, hidden: bool = False, recursive: bool = False) -> Expansion:
    """With `hidden`, a wildcard matches a leading dot; with `recursive`, `**` matches any depth of folders."""
    if _ADDRESS.match(pattern):
        return Expansion([], [])
    parts = pattern.split("/")
    spelled, unlisted = [""], list[tuple[str, str]]()
    visited, revisits = set[str](), 0
    start: tuple[str, str] | None = None  # the first folder that is listed, with the pattern from there on
    for index, part in enumerate(parts):
        last = index == len(parts) - 1
        found = []
        for prefix in spelled:
            if not has_magic(part):
                word = prefix + unescape(part)
                if not last:
                    found.append(word + "/")
                elif word:
                    found += _if_it_exists(world, word, cwd, unlisted)
                continue
            folder = world.resolve(paths.absolute(prefix or ".", cwd))
            start = start or (folder, "/".join(parts[index:]).rstrip("/"))
            is_again, earlier = folder in visited, len(found)
            visited.add(folder)
            if part == "**" and recursive:
                below, listed = _beneath(world, folder, hidden=hidden, files=last)
                found += [prefix + name for name in below if name or prefix or not last]
            else:
                listing = world.children(folder)
                listed = _all_named(listing, hidden or part.startswith("."))
                found += [
                    prefix + name + ("" if last else "/")
                    for name, node in listing.nodes.items()
                    if _counts(node)
                    and (last or node.kind is not Kind.FILE)
                    and (hidden or not name.startswith(".") or part.startswith((".", "\\.")))
                    and matches(part, name, ignore_case=paths.is_windows(folder))
                ]
            if is_again and (revisits := revisits + 1 + (len(found) - earlier) // 8) > _MOST_REVISITS:
                return Expansion([], [start], revisits)
            if not listed and not any(paths.is_within(folder, top) and "**" in rest for top, rest in unlisted):
                unlisted.append((folder, "/".join(parts[index:]).rstrip("/")))
        spelled = found
    return Expansion(sorted(spelled), unlisted, revisits)


def _if_it_exists(world: World, word: str, cwd: str, unlisted: list[tuple[str, str]]) -> list[str]:
    path = world.resolve(paths.absolute(word, cwd), follow=False)
    node = world.node(path)
    if _counts(node):
        return [] if word.endswith("/") and node.kind is Kind.FILE else [word]
    if not node.absent:
        unlisted.append((paths.parent(path), escape(paths.basename(path))))
    return []


def _beneath(world: World, top: str, *, hidden: bool, files: bool) -> tuple[list[str], bool]:
    found, listed = [""], True
    for folder, listing in world.walk(top, lambda path: hidden or not paths.basename(path).startswith(".")):
        listed = listed and _all_named(listing, hidden)
        for name, node in listing.nodes.items():
            if _counts(node) and (hidden or not name.startswith(".")) and (files or node.is_folder):
                found.append(paths.relative(paths.join(folder, name), top) + ("" if files else "/"))
    return found, listed


def _counts(node: Node) -> bool:
    return node.exists or (node.presence is Presence.MAYBE and node.is_folder)


def _all_named(listing: Listing, hidden: bool) -> bool:
    return listing.listed >= (Listed.ALL if hidden else Listed.VISIBLE)


@lru_cache(maxsize=1024)
def _compiled(pattern: str, ignore_case: bool) -> re.Pattern[str] | Grouped:
    pieces, flags = _translate(pattern), re.S | (re.I if ignore_case else 0)
    if any(piece.startswith("(") for piece in pieces):
        return Grouped(pieces, flags)
    # The first place at which the text between two stars fits is as good as any, so nothing backtracks.
    first, *middle = "".join("\0" if piece == ".*" else piece for piece in pieces).split("\0")
    expression = first + "".join(f"(?>.*?{each})" for each in middle[:-1]) + (f".*{middle[-1]}" if middle else "")
    return re.compile(expression, flags)


def _translate(pattern: str) -> list[str]:
    pieces: list[str] = []
    groups = 0  # that are open
    index, balanced = 0, 0 < len(re.findall(r"(?<!\\)\(", pattern)) == len(re.findall(r"(?<!\\)\)", pattern)) < 20
    last_bracket = pattern.rfind("]")
    while index < len(pattern):
        char, index = pattern[index], index + 1
        if char == "\\" and index < len(pattern):
            pieces.append(re.escape(pattern[index]))
            index += 1
        elif balanced and (char == "(" or (char in "?*+@!" and pattern[index : index + 1] == "(")):
            groups += 1
            pieces.append("(@" if char == "(" else "(" + char)
            index += char != "("
        elif char == ")" and groups:
            groups -= 1
            pieces.append(")")
        elif char == "|" and groups:
            pieces.append("|")
        elif char == "[" and index < last_bracket and (bracket := _BRACKET.match(pattern, index - 1)) and bracket[2]:
            pieces.append(_bracket(bracket[2], negated=bool(bracket[1])))
            index = bracket.end()
        else:
            pieces.append({"*": ".*", "?": ".", "\0": r"\x00"}.get(char) or re.escape(char))
    return [re.escape(char) for char in unescape(pattern)] if groups else pieces


def _bracket(body: str, *, negated: bool) -> str:
    items = ""
    for name, low, high in _BRACKET_ITEM.findall(body):
        if name:
            items += _CLASSES.get(name, "")
        elif low <= (high or low):
            items += f"\\U{ord(low):08x}-\\U{ord(high or low):08x}"
    if not items:
        return "." if negated else r"[^\s\S]"
    return f"[{'^' if negated else ''}{items}]"
