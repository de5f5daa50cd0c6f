"""Filters that take lines apart or change their characters: cut, tr, rev, and those that only lay text out."""

import re
import string
from collections.abc import Mapping

from forensics.replay.extents import END, lines_of
from forensics.replay.options import Options, parse_options
from forensics.replay.path_lists import stands_for_paths
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import read_all, read_each
from forensics.replay.programs.text.filtering import (
    SECRET,
    Filter,
    as_bytes,
    as_text,
    ended,
    filtered,
    reworked,
    shows_secret,
)
from forensics.replay.programs.text.in_place import edit_in_place
from forensics.replay.status import FAILURE, Status
from forensics.world.values import HOLE, is_known, unknown
from parsers.languages.shell.escapes import unescape

_RANGE = re.compile(r"([0-9]{0,9})(-?)([0-9]{0,9})")
_SET_PART = re.compile(r"\[:(\w+):\]|(\\[0-7]{1,3}|\\.|.)(?:-(\\[0-7]{1,3}|\\.|.))?", re.S)
_CLASSES = {
    "alnum": string.digits + string.ascii_uppercase + string.ascii_lowercase,
    "alpha": string.ascii_uppercase + string.ascii_lowercase,
    "blank": "\t ",
    "digit": string.digits,
    "lower": string.ascii_lowercase,
    "print": "".join(map(chr, range(32, 127))),
    "punct": string.punctuation,
    "space": "\t\n\v\f\r ",
    "upper": string.ascii_uppercase,
}
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})")
# By program, the options that take a value.
_LAYOUTS = {
    "column": "c s o N l separator output-separator",
    "expand": "t tabs",
    "unexpand": "t tabs",
    "fmt": "w p g width",
    "pr": "h l o w W",
    "col": "l",
    "strings": "n t e bytes radix encoding",
}


def cut(process: Process) -> Status | None:
    options = parse_options(process.args, "d f c b delimiter fields characters bytes output-delimiter")
    spelling = options.value("f", "c", "b", "fields", "characters", "bytes")
    if spelling is None:
        return FAILURE
    ranges = [_RANGE.fullmatch(part) for part in re.split("[, ]", spelling)]
    spans = [range(int(m[1] or 1), int(m[3] or (END - 1 if m[2] else m[1] or 0)) + 1) for m in ranges if m]
    delimiter = options.value("d", "delimiter", default="\t")
    inverted, by_field = options.has("complement"), options.has("f", "fields")

    def wanted(position: int) -> bool:
        return any(position in span for span in spans) != inverted

    def cut_line(line: str) -> str:
        if not by_field:
            return as_text(bytes(byte for at, byte in enumerate(as_bytes(line), 1) if wanted(at))) + "\n"
        if delimiter not in line:
            return "" if options.has("s", "only-delimited") else line + "\n"
        fields = [field for at, field in enumerate(line.split(delimiter), 1) if wanted(at)]
        return options.value("output-delimiter", default=delimiter).join(fields) + "\n"

    def compute(text: str) -> str | None:
        if not all(ranges) or len(delimiter) != 1 or options.has("z", "w"):
            return None
        process.run.step(len(text) * len(spans) >> 14)
        return "".join(cut_line(line.removesuffix("\n")) for line in lines_of(text))

    # A real line may be longer than the sample, or have more fields, so only its start is sure to be harmless.
    keeps_start = not inverted and len(spans) == 1 and spans[0].start == 1 and not (by_field and len(spans[0]) > 1)

    def probe(text: str) -> str | None:
        result = compute(text)
        return result if result is None or (keeps_start and result) or shows_secret(result) else None

    how = Filter(compute=compute, probe=probe, by_line=True, selects=by_field and delimiter != "=")
    for _, text in read_each(process, options.operands):
        process.print(filtered(process, text, how))
    return None


def tr(process: Process) -> Status | None:
    options = parse_options(process.args, in_order=True)
    if not options.operands:
        return FAILURE
    sets = [_members(word) for word in options.operands[:2]]

    def compute(text: str) -> str | None:
        return None if None in sets else _translated(text, [each or "" for each in sets], options)

    result = compute(SECRET)
    deletes = options.has("d", "delete")
    scrambles = result is None or (result != SECRET and not deletes and len(set(result)) > len(SECRET) // 3)
    how = Filter(compute=compute, probe=compute, scrambles=scrambles)
    text = process.read_stdin()
    if scrambles and not is_known(text):
        process.print(reworked(text, intact=result is not None))
    elif result == SECRET and compute("/.") == "/." and stands_for_paths(text):
        pieces = re.split(f"({HOLE.pattern})", text)
        process.print("".join(piece if at % 2 else compute(piece) or "" for at, piece in enumerate(pieces)))
    else:
        process.print(filtered(process, text, how))
    return None


def _members(spelling: str) -> str | None:
    if not spelling.isascii() or len(spelling) > 1000 or re.search(r"\[=|\[.\*", spelling):
        return None
    members = ""
    for name, first, last in _SET_PART.findall(spelling):
        if name and name not in _CLASSES:
            return None
        low, high = (ord(unescape(each, "printf")[-1:] or "\\") for each in (first, last or first))
        members += _CLASSES[name] if name else "".join(map(chr, range(low, min(high, 255) + 1)))
    return members


def _translated(text: str, sets: list[str], options: Options) -> str:
    inverted = options.has("c", "C", "complement")
    chosen = "".join(sorted(set(text) - set(sets[0]))) if inverted else sets[0]
    if options.has("d", "delete"):
        text = text.translate(dict.fromkeys(map(ord, chosen)))
    elif len(sets) > 1 and sets[1]:
        text = text.translate(str.maketrans(chosen, sets[1].ljust(len(chosen), sets[1][-1])[: len(chosen)]))
    if not options.has("s", "squeeze-repeats"):
        return text
    squeezed = set(sets[1] if len(sets) > 1 else chosen)
    return re.sub(r"(?s)(.)\1+", lambda run: run[1] if run[1] in squeezed else run[0], text)


def rev(process: Process) -> None:
    def compute(text: str) -> str:
        return "\n".join(line[::-1] for line in text.split("\n"))

    text = read_all(process, parse_options(process.args).operands)
    process.print(
        filtered(process, text, Filter(compute=compute, scrambles=True)) if is_known(text) else reworked(text)
    )


def fold(process: Process) -> None:
    process.print(reworked(read_all(process, parse_options(process.args, "w width").operands)))


def lay_out(process: Process) -> None:
    text = read_all(process, parse_options(process.args, _LAYOUTS[process.name]).operands)
    process.print(unknown(f"the output of {process.name}", text, intact=True))


def change_line_ends(process: Process) -> None:
    options = parse_options(process.args, "c convmode")
    ending = "\r\n" if process.name == "unix2dos" else "\n"

    def compute(text: str) -> str:
        return re.sub(r"\r?\n", ending, text)

    how, words = Filter(compute=compute, probe=compute), options.operands
    if options.has("n", "newfile"):
        for source, target in zip(words[::2], words[1::2], strict=False):
            if (text := process.files.read(source)) is not None:
                process.files.write(target, filtered(process, text, how))
        return
    for word, text in read_each(process, words):
        if options.has("i", "info"):
            process.prints_only()
        elif word == "-" or options.has("O", "to-stdout"):
            process.print(filtered(process, text, how))
        else:
            edit_in_place(process, word, text, filtered(process, text, how))


def envsubst(process: Process) -> None:
    options = parse_options(process.args)
    only = [{a or b for a, b in _VARIABLE.findall(word)} for word in options.operands[:1]]

    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        process.run.step()
        return match[0] if only and name not in only[0] else process.getenv(name) or ""

    text = process.read_stdin()
    filled = _VARIABLE.sub(value, text)
    process.print(filled if is_known(text) else unknown("the output of envsubst", filled, intact=True))


def paste(process: Process) -> None:
    options = parse_options(process.args, "d delimiters")
    texts = [text for _, text in read_each(process, options.operands)]
    glue = unescape(options.value("d", "delimiters", default="\t"), "printf").replace("\0", "")
    if len(glue) > 1 or options.operands.count("-") > 1 or not all(map(is_known, texts)):
        process.print(reworked(*texts))
        return
    columns = [ended(text).split("\n")[:-1] for text in texts]
    height = max(map(len, columns), default=0)
    process.run.step(height * len(columns) >> 10)
    across = ([column[at] if at < len(column) else "" for column in columns] for at in range(height))
    process.print("".join(glue.join(row) + "\n" for row in (columns if options.has("s", "serial") else across)))


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(_LAYOUTS, lay_out),
    **dict.fromkeys(("dos2unix", "unix2dos"), change_line_ends),
    "cut": cut,
    "envsubst": envsubst,
    "fold": fold,
    "paste": paste,
    "rev": rev,
    "tr": tr,
}
