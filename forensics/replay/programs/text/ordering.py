"""Filters that order, match up or count whole lines."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import groupby

from forensics.replay.extents import lines_of
from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import read_all, read_each
from forensics.replay.programs.selections import chosen_from
from forensics.replay.programs.text.filtering import as_bytes, ended
from forensics.replay.programs.text.in_place import edit_in_place
from forensics.replay.status import FAILURE, UNDECIDED, Status
from forensics.world.values import holes, is_known, unknown

_LEADING_NUMBER = re.compile(r"\s*(-?[0-9]{1,30}(?:\.[0-9]{0,30})?)")
_SORT_VALUED = "o k t S T output key field-separator buffer-size temporary-directory parallel"
_PLAIN_SORT = {"r", "u", "n", "z", "o", "reverse", "unique", "numeric-sort", "zero-terminated", "output"}


def sort(process: Process) -> Status | None:
    is_shuffle = process.name == "shuf"
    options = parse_options(process.args, "n i o head-count input-range output" if is_shuffle else _SORT_VALUED)
    if is_shuffle and options.has("i", "e", "input-range", "echo"):
        return process.prints_only(*options.operands)
    read = read_each(process, options.operands)
    if options.has("c", "C", "check"):
        return UNDECIDED
    end = "\0" if options.has("z", "zero-terminated") else "\n"
    lines = [line for _, text in read if text for line in text.removesuffix(end).split(end)]
    keeps_all = not (is_shuffle and options.has("n", "head-count"))
    if not is_shuffle and all(name in _PLAIN_SORT for name, _ in options.given) and _are_followed(lines):
        result = "".join(line + end for line in _sorted(lines, options))
    else:
        texts = [text for _, text in read]
        result = chosen_from(
            process, "".join(texts), unknown(f"the output of {process.name}", *texts, intact=keeps_all)
        )
    target = options.value("o", "output")
    if target is None:
        process.print(result)
        if not options.operands:
            process.relay(all_lines=keeps_all and not options.has("u", "unique"))
    elif process.status().ok:
        own = [text for word, text in read if process.files.path(word) == process.files.path(target)]
        edit_in_place(process, target, own[0], result) if own else process.files.write(target, result)
    return None


def _are_followed(lines: list[str]) -> bool:
    """A hole for further paths stays a line of its own, wherever it is put."""
    return all(hole.folder for line in lines for hole in holes(line))


def _sorted(lines: list[str], options: Options) -> list[str]:
    def amount(line: str) -> float:
        return float(match[1]) if (match := _LEADING_NUMBER.match(line)) else 0

    key: Callable[[str], object] = amount if options.has("n", "numeric-sort") else str
    if options.has("u", "unique"):
        lines = list({key(line): line for line in reversed(lines)}.values())
    return sorted(lines, key=lambda line: (key(line), line), reverse=options.has("r", "reverse"))


def uniq(process: Process) -> None:
    options = parse_options(process.args, "f s w skip-fields skip-chars check-chars")
    if (text := process.files.read((options.operands or ["-"])[0])) is None:
        return
    flags, lines = {name for name, _ in options.given}, lines_of(ended(text))
    if flags <= set("cdu") and (is_known(text) or (not flags and _are_followed(lines))):
        runs = ((line, len(list(group))) for line, group in groupby(lines))
        kept = ((line, size) for line, size in runs if ("u" if size > 1 else "d") not in flags)
        result = "".join(f"{size:7} " * ("c" in flags) + line for line, size in kept)
    else:
        result = chosen_from(process, text, unknown("the output of uniq", text, intact=flags <= {"c"}))
    process.files.write(options.operands[1], result) if len(options.operands) > 1 else process.print(result)


def tac(process: Process) -> None:
    options = parse_options(process.args, "s separator")
    for _, text in read_each(process, options.operands):
        if is_known(text) and not options.given:
            process.print("".join(reversed(lines_of(text))))
        else:
            process.print(chosen_from(process, text, unknown("the output of tac", text, intact=True)))


def comm(process: Process) -> Status | None:
    options = parse_options(process.args, "output-delimiter")
    texts = [text for _, text in read_each(process, options.operands)]
    if len(texts) != 2:
        return FAILURE
    hidden = {name for name, _ in options.given}
    left, right = (ended(text).split("\n")[:-1] for text in texts)
    if not hidden <= set("123") or not is_known("".join(texts)) or left != sorted(left) or right != sorted(right):
        sides = [text for text, column in zip(texts, "12", strict=True) if not {column, "3"} <= hidden]
        process.print(chosen_from(process, "".join(sides), unknown("the output of comm", *sides)))
        return None
    ours, theirs = Counter(left), Counter(right)
    shown = [
        lines
        for column, lines in zip("123", (ours - theirs, theirs - ours, ours & theirs), strict=True)
        if column not in hidden
    ]
    rows = sorted((line, -at) for at, lines in enumerate(shown) for line in lines.elements())
    process.print("".join("\t" * -at + line + "\n" for line, at in rows))
    return None


def join(process: Process) -> None:
    text = read_all(process, parse_options(process.args, "1 2 a e j o t v").operands)
    process.print(unknown("the output of join", text))


def wc(process: Process) -> None:
    options = parse_options(process.args, "files0-from")
    read = read_each(process, options.operands)
    counters: dict[str, Callable[[str], int]] = {
        "l": lambda text: text.count("\n"),
        "w": lambda text: len(as_bytes(text).split()),
        "c": lambda text: len(as_bytes(text)),
    }
    flags = [name for name, _ in options.given]
    if len(flags) == len(read) == 1 and flags[0] in counters and is_known(read[0][1]):
        process.print(" ".join([str(counters[flags[0]](read[0][1])), *options.operands]) + "\n")
    else:
        process.print(unknown("the output of wc") + "\n")
    if not flags or ({"c", "bytes"} & set(flags) and "L" not in flags):
        _learn_sizes(process, options.operands, columns=len(set(flags)) or 3)


def _learn_sizes(process: Process, words: list[str], columns: int) -> None:
    """A size can show that git's version of a file is not the one that was lost."""
    seen = process.seen
    counted = re.findall(rf"^ *(?:\d+ +){{{columns - 1}}}(\d{{1,15}}) (.+)$", seen.text if seen else "", re.M)
    times = Counter(name for _, name in counted)
    for size, name in counted:
        if times[name] == 1 and name in words and (path := process.files.path(name)):
            node = process.world.node(path)
            if node.exists and node.size is None:
                process.world.put(path, replace(node, size=int(size)))


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(("sort", "gsort", "shuf"), sort),
    "comm": comm,
    "join": join,
    "tac": tac,
    "uniq": uniq,
    "wc": wc,
}
