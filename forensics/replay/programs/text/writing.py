"""Programs that save their input in files, or make text from nothing."""

import operator
import re
from collections.abc import Mapping
from itertools import product
from string import ascii_lowercase, digits

from forensics.replay.extents import lines_of
from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import number
from forensics.replay.programs.text.in_place import edit_in_place
from forensics.replay.status import FAILURE, SUCCESS, Status
from forensics.world.values import is_known, origins_of, unknown

_MOST_NUMBERS = 20_000
_ENOUGH_ANSWERS = 1000
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def tee(process: Process) -> None:
    options, text = parse_options(process.args), process.read_stdin()
    for word in options.operands:
        process.files.write(word, text, append=options.has("a", "append"))
    process.print(text)
    process.relay(all_lines=True)


def sponge(process: Process) -> None:
    options, text = parse_options(process.args), process.read_stdin()
    if not options.operands:
        process.print(text)
        return
    word = options.operands[0]
    path = process.files.path(word)
    was_read = any(getattr(effect, "path", None) == path for effect in process.run.effects[-20:])
    if path and not options.has("a") and (was_read or any(each.name == path for each in origins_of(text))):
        edit_in_place(process, word, process.files.content(path), text)
    else:
        process.files.write(word, text, append=options.has("a"))


def split(process: Process) -> Status | None:
    options = parse_options(process.args, "a b C l n p t bytes lines number suffix-length additional-suffix filter")
    source, prefix = [*options.operands, *["-", "x"][len(options.operands) :]][:2]
    if options.has("filter"):
        return process.opaque()
    if (text := process.files.read(source)) is None:
        return FAILURE
    alphabet = digits if options.has("d", "numeric-suffixes") else ascii_lowercase
    width = min(max(number(options.value("a", "suffix-length")) or 2, 1), 16)
    names = (
        prefix + "".join(each) + options.value("additional-suffix", default="")
        for each in product(alphabet, repeat=width)
    )
    size = number(options.value("l", "lines", default="1000")) or 0
    if is_known(text) and size > 0 and not options.has("b", "C", "n", "p", "t", "bytes", "number"):
        lines = lines_of(text)
        for name, start in zip(names, range(0, len(lines), size), strict=False):
            process.run.step()
            process.files.write(name, "".join(lines[start : start + size]))
    else:
        # The first part stands for them all, since their number is not known.
        process.files.write(next(names), unknown("a part of a file", text))
        process.run.unresolved("the further files that split wrote")
    return None


def seq(process: Process) -> None:
    negative = [word for word in process.args if re.fullmatch("-[0-9]+", word)]
    options = parse_options(["--", *process.args] if negative else process.args, "s f separator format")
    bounds = [value for word in options.operands if (value := number(word)) is not None]
    if len(bounds) == len(options.operands) and 0 < len(bounds) < 4 and not options.has("f", "format"):
        first, step = bounds[0] if len(bounds) > 1 else 1, bounds[1] if len(bounds) > 2 else 1
        if step and len(numbers := range(first, bounds[-1] + (1 if step > 0 else -1), step)) <= _MOST_NUMBERS:
            width = max(map(len, options.operands)) * options.has("w", "equal-width")
            glue = options.value("s", "separator", default="\n")
            process.run.step(len(numbers) * len(glue) >> 10)
            process.print(glue.join(str(each).zfill(width) for each in numbers) + "\n" * bool(numbers))
            return
    process.print(unknown("the output of seq") + "\n")


def yes(process: Process) -> Status:
    line = " ".join(process.args or ["y"]) + "\n"
    process.print(line * (_ENOUGH_ANSWERS // len(line) + 1) + unknown("more of the same"))
    return SUCCESS


def expr(process: Process) -> Status:
    match process.args:
        case [first, sign, second] if (left := number(first)) is not None and (right := number(second)) is not None:
            if sign in _ARITHMETIC:
                process.print(f"{(result := _ARITHMETIC[sign](left, right))}\n")
                return SUCCESS if result else FAILURE
    return process.prints_only(*process.args * (process.args[:1] != ["length"]))


PROGRAMS: Mapping[str, Program] = {"expr": expr, "seq": seq, "split": split, "sponge": sponge, "tee": tee, "yes": yes}
