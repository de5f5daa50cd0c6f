"""Programs that print files, or some of their lines, as they are."""

import re
from collections.abc import Mapping
from itertools import count

from forensics.replay.alignment import Seen
from forensics.replay.extents import END, lines_of
from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import read_each
from forensics.replay.programs.text import views
from forensics.replay.programs.text.filtering import Filter, as_bytes, as_text, ended, filtered
from forensics.replay.status import Odds
from forensics.world import globs
from forensics.world.values import holes, is_known, unknown
from parsers import paths
from parsers.snapshots.interface import Kind

_AMOUNT = re.compile(r"([-+]?)([0-9]{1,15})([kKMG]?)")
_TITLE = re.compile(r"(?:\A|\n)==> (.+) <==$", re.M)
_UNITS = {"": 1, "k": 1 << 10, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}


def cat(process: Process) -> None:
    options = parse_options(process.args)
    flags = {name for name, _ in options.given} - {"u"}
    read = read_each(process, options.operands)
    text = "".join(content for _, content in read)
    if flags and flags <= {"n", "number"}:
        _print_numbered(process, read, text, every_line=True)
    elif flags:
        process.print(unknown("the output of cat", text, intact=True))
    elif len(read) == 1:
        views.present(process, views.view_of(process, *read[0]), text)
        if not options.operands:
            process.relay(all_lines=True)
    else:
        process.print(text)
        _learn_from_joined(process, read)


def _learn_from_joined(process: Process, read: list[tuple[str, str]]) -> None:
    """Nothing marks where one file ends, so all but one must be known already."""
    gaps = [at for at, (_, content) in enumerate(read) if not is_known(content)]
    if len(gaps) > 1 or not read or not (seen := process.seen) or not seen.exact:
        return
    contents, gap = [content for _, content in read], gaps[0] if gaps else 0
    before, after = "".join(contents[:gap]), "".join(contents[gap + 1 :])
    if gaps:
        contents[gap] = seen.text[len(before) : len(seen.text) - len(after)]
    if "".join(contents) == seen.text:
        for (word, expected), content in zip(read, contents, strict=True):
            _learn(process, views.view_of(process, word, expected), content, expected)


def _learn(process: Process, view: views.View | None, text: str, expected: str) -> None:
    if view:
        views.learn(process, view, Seen(text, alone=True, whole=True), expected)


def nl(process: Process) -> None:
    valued = "b d f h i l n s v w body-numbering number-width number-separator starting-line-number number-format"
    options = parse_options(process.args, valued)
    read = read_each(process, options.operands)
    text = "".join(content for _, content in read)
    style = options.value("b", "body-numbering", default="t")
    if style in ("a", "t") and all(name in ("b", "body-numbering") for name, _ in options.given):
        _print_numbered(process, read, ended(text), every_line=style == "a")
    else:
        process.print(unknown("the output of nl", text, intact=True))


def _print_numbered(process: Process, read: list[tuple[str, str]], text: str, *, every_line: bool) -> None:
    def expected() -> str:
        if not is_known(text):
            return unknown(f"the output of {process.name}", text, intact=True)
        numbers, blank = count(1), f"{'':7}\n"
        lines = [f"{next(numbers):6}\t{line}" if every_line or line != "\n" else blank for line in lines_of(text)]
        return "".join(lines)

    view = views.view_of(process, *read[0]) if len(read) == 1 else None
    views.present(process, view and view.with_margin(every_line=every_line), expected)


def head_or_tail(process: Process) -> None:
    is_head = process.name.endswith("head")
    args = [
        _spelled_out(word, before, is_head) for before, word in zip(["", *process.args], process.args, strict=False)
    ]
    options = parse_options(args, "n c s b lines bytes pid sleep-interval")
    in_bytes = options.last("n", "lines", "c", "bytes") in ("c", "bytes")
    part = _part(options.value("n", "lines", "c", "bytes", default="10"), is_head)
    follows = options.has("f", "F", "follow")
    part = None if follows or options.has("r", "z", "b", "zero-terminated") else part

    def compute(text: str) -> str | None:
        return part and (as_text(as_bytes(text)[part]) if in_bytes else "".join(lines_of(text)[part]))

    def narrow(word: str, content: str) -> views.View | None:
        view = views.view_of(process, word, content)
        if not view or not part or in_bytes or (part.stop or 0) < 0:
            return None
        if (part.start or 0) < 0:
            return view.ending(-part.start)
        return view.lines((range((part.start or 0) + 1, END if part.stop is None else part.stop + 1),))

    is_bounded = part is not None and ((part.stop or 0) > 0 or (part.start or 0) < 0)
    how = Filter(compute=compute, probe=compute if in_bytes and is_bounded else None, selects=True)
    words = options.operands if options.has("q", "quiet", "silent") else _as_titled(process, options.operands)
    read = read_each(process, words)
    shares = [(word, narrow(word, content), filtered(process, content, how)) for word, content in read]
    if _has_titles(options, words):
        _print_titled(process, shares)
    elif len(shares) == 1:
        views.present(process, *shares[0][1:])
    else:
        process.print("".join(text for _, _, text in shares))
    if not options.operands and not in_bytes:
        process.relay(all_lines=False)
    if follows:
        process.run.may_stop(Odds.SURE)


def _spelled_out(word: str, before: str, is_head: bool) -> str:
    is_amount = re.fullmatch(r"-[0-9]+" if is_head else r"[-+][0-9]+", word)
    return "-n" + word.removeprefix("-") if is_amount and before not in ("-n", "-c", "--lines", "--bytes") else word


def _part(amount: str, is_head: bool) -> slice | None:
    if not (match := _AMOUNT.fullmatch(amount)):
        return None
    size = min(int(match[2]) * _UNITS[match[3]], END - 1)
    if is_head:
        return slice(None, (-size or None) if match[1] == "-" else size)
    return slice(max(size - 1, 0), None) if match[1] == "+" else slice(-size, None) if size else slice(0, 0)


def _as_titled(process: Process, words: list[str]) -> list[str]:
    """The titles in the real output name the files that a glob reached."""
    places = [(each.folder, each.pattern) for word in words for each in holes(word) if each.folder and each.pattern]
    if not places or not (seen := process.seen) or not seen.exact:
        return words
    titles = _TITLE.findall(seen.text)
    named = [word for word in words if is_known(word)]
    found = [process.files.path(title) or "" for title in titles if title not in named]
    fits = all(
        any(paths.is_within(path, top) and globs.covers_path(top, rest, path) for top, rest in places) for path in found
    )
    if not found or not fits or not {*named} <= {*titles} or not seen.text.startswith("==> "):
        return words
    for path in found:
        process.world.learn(path, Kind.FILE)
    return titles


def _has_titles(options: Options, words: list[str]) -> bool:
    return not options.has("q", "quiet", "silent") and (len(words) > 1 or options.has("v", "verbose"))


def _print_titled(process: Process, shares: list[tuple[str, views.View | None, str]]) -> None:
    titles = ["\n" * bool(at) + f"==> {word} <==\n" for at, (word, _, _) in enumerate(shares)]
    process.print("".join(title + text for title, (_, _, text) in zip(titles, shares, strict=True)))
    seen = process.seen
    if not titles or not seen or not seen.exact or any(seen.text.count(title) != 1 for title in titles):
        return
    rest = seen.text
    for title, (_, view, expected) in reversed(list(zip(titles, shares, strict=True))):
        rest, found, text = rest.rpartition(title)
        if found:
            _learn(process, view, text, expected)


def pager(process: Process) -> None:
    """With no terminal, each of them is `cat`."""
    valued = "l r H m language line-range highlight-line style theme paging color" if "bat" in process.name else "p x"
    options = parse_options(process.args, valued)
    read = read_each(process, [word for word in options.operands if not word.startswith("+")])
    text = "".join(content for _, content in read)
    if len(read) == 1 and not options.given and not process.run.call.interactive and process.name != "more":
        views.present(process, views.view_of(process, *read[0]), text)
    else:
        is_whole = not options.has("r", "line-range") and not process.run.call.interactive
        process.print(unknown(f"the output of {process.name}", text, intact=is_whole))


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(("cat", "gcat"), cat),
    **dict.fromkeys(("head", "tail", "ghead", "gtail"), head_or_tail),
    **dict.fromkeys(("less", "more", "bat", "batcat"), pager),
    "nl": nl,
}
