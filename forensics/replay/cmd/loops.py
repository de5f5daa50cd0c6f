"""What each round of a `for` loop is given."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from forensics.replay.cmd import wildcards
from forensics.replay.cmd.expansion import expand_late
from forensics.replay.cmd.shell import Exit, Frame, Shell, Source
from forensics.replay.cmd.switches import operand
from forensics.replay.streams import Stream
from forensics.world.values import further_paths, holes, is_known, known_part, unknown
from parsers import paths
from parsers.languages import cmd as nodes

_NUMBER = re.compile(r"[+-]?\d{1,10}")
_DELIMITERS = re.compile(r"delims=(.*?)(?= (?:tokens=|skip=|eol=|useback)|$)", re.I)
_MOST_TOKENS = 31


def rounds(shell: Shell, loop: nodes.For) -> Iterator[list[str]]:
    items, setting = expand_late(shell, loop.items).strip(), expand_late(shell, loop.setting)
    if "/f" in loop.switches:
        options = setting.removeprefix('"').removesuffix('"')
        for text in _texts(shell, items, backquotes="useback" in options.lower()):
            yield from _fields(text, options)
    elif "/l" in loop.switches:
        yield from ([each] for each in _numbers(nodes.split_words(items)))
    else:
        top = (operand(shell, setting) or ".") if "/r" in loop.switches else None
        yield from ([each] for each in _names(shell, nodes.split_words(items), top, folders="/d" in loop.switches))


def _numbers(words: list[str]) -> Iterator[str]:
    if not all(map(is_known, words)):
        return iter([unknown("a number")])
    start, step, end = (int(word) if _NUMBER.fullmatch(word) else 0 for word in [*words, "", "", ""][:3])
    return map(str, range(start, end + (1 if step > 0 else -1), step) if step else [start] * (start <= end))


def _names(shell: Shell, items: list[str], top: str | None, *, folders: bool) -> Iterator[str]:
    """An item without a wildcard is given as it is, whether or not it exists; with `/r`, once in every folder."""
    process = shell.process("for")
    root = process.files.path(top) if top else None
    for item in items:
        word = operand(shell, item)
        if top and not root:
            yield unknown("a path")
        elif wildcards.has_wildcard(word):
            if root:
                shell.run.explain(word := wildcards.inside(paths.native(root), word), *process.files.causes(top or ""))
            yield from wildcards.select(process, word, recursive=bool(root), folders=folders).words
        elif root:
            walked = list(wildcards.walk(process, paths.native(root), root))
            yield from (wildcards.inside(spelled, item) for spelled, _, _ in walked)
            if word != "." and is_known(word) and not all(listing.complete for _, _, listing in walked):
                yield further_paths(root, f"**/{word}")
        else:
            yield item


def _texts(shell: Shell, items: str, *, backquotes: bool) -> Iterator[str]:
    command, literal = ("`", "'") if backquotes else ("'", '"')
    if len(items) > 1 and items[0] == items[-1] == command:
        child = shell.child(stdout=(output := Stream()))
        child.settings.delayed = False
        with suppress(Exit), shell.run.within():
            shell.perform(child, Frame(source=Source(items[1:-1])))
        yield output.text
    elif len(items) > 1 and items[0] == items[-1] == literal:
        yield items[1:-1]
    else:
        for item in nodes.split_words(items):
            yield shell.process("for").files.read(operand(shell, item)) or ""


def _fields(text: str, options: str) -> Iterator[list[str]]:
    def option(pattern: str, default: str) -> str:
        return found[1] if (found := re.search(pattern, options, re.I)) else default

    delimiters = found[1] if (found := _DELIMITERS.search(options)) else " \t"
    tokens, comment = option(r"tokens=([\d,*-]+)", "1"), option(r"eol=(.?)", ";")
    spans = re.findall(r"(\d{1,2})(?:-(\d{1,2}))?", tokens)
    wanted = sorted({n for low, high in spans for n in range(int(low), int(high or low) + 1) if 0 < n <= _MOST_TOKENS})
    token = re.compile(f"[^{re.escape(delimiters)}]+" if delimiters else ".+")
    for line in text.replace("\r\n", "\n").split("\n")[int(option(r"skip=(\d{1,9})", "0")) :]:
        if not is_known(line) and not known_part(line):
            whole = holes(line)[0].folder and wanted in ([], [1])
            yield [line if whole else unknown("part of a line", line)] * (len(wanted) + 1)
            continue
        parts = list(islice(token.finditer(line), _MOST_TOKENS + 1))
        if not parts or (comment and parts[0][0].startswith(comment)) or (wanted and len(parts) < wanted[0]):
            continue
        values = [parts[number - 1][0] if number <= len(parts) else "" for number in wanted]
        used = max(wanted, default=0)
        yield values + [line[parts[used].start() :] if used < len(parts) else ""] * tokens.endswith("*")
