"""Programs that turn lines of input into commands."""

import re
import shlex
from collections.abc import Iterator, Sequence

from forensics.model import Cause
from forensics.replay.options import Options, parse_options
from forensics.replay.path_lists import word_in_doubt
from forensics.replay.process import Process
from forensics.replay.programs.arguments import amount
from forensics.replay.programs.children import shell_code
from forensics.replay.status import FAILURE, LIKELY_FAILURE, LIKELY_SUCCESS, SUCCESS, UNDECIDED, Odds, Status
from forensics.replay.streams import Stream
from forensics.replay.uncertainty import perhaps_if
from forensics.world.values import is_known, unknown

_VALUED = "a d E I J L n P R s S arg-file delimiter max-args max-procs max-chars process-slot-var"
_PARALLEL_VALUED = "j P I a n N S jobs max-procs arg-file max-args sshlogin joblog halt timeout delay retries colsep"
_PARALLEL_FOLLOWED = frozenset(
    [*"jPIak0vqrXmu", "jobs", "max-procs", "arg-file", "null", "keep-order", "bar", "eta", "progress", "will-cite"]
) | {"halt", "timeout", "delay", "retries", "quote", "no-run-if-empty", "line-buffer", "verbose", "no-notice"}
_ESCAPES = {r"\n": "\n", r"\0": "\0", r"\t": "\t"}
_PART = re.compile(r"""'([^']*)'|"([^"]*)"|\\(.)|([ \t]+)|([^'"\\ \t]+)|(.)""")
_PLACEHOLDER = re.compile(r"\{(\.|/|//|/\.|)\}")
_MOST_LINES_EXPLAINED = 2_000

Item = tuple[str, bool]  # a word, and whether it is surely in the input


class NoInput(Stream):
    """`/dev/null`, which some programs tell from an empty pipe."""


def xargs(process: Process) -> Status:
    options = parse_options(process.args, _VALUED, attached="i l e", in_order=True)
    if options.has("help", "version"):
        return process.prints_only()
    if process.rejected_its_options or (text := process.files.read(options.value("a", "arg-file") or "-")) is None:
        return FAILURE
    if options.has("p", "interactive") and not process.run.call.interactive:
        return FAILURE  # it asks at the terminal, and there is none
    command = options.operands or ["echo"]
    marker = options.value("I") or (options.value("i", "replace") or "{}" if options.has("i", "replace") else None)
    lines = list(_lines(process, options, text, whole=marker is not None))
    if stop := options.value("E", "e"):
        lines = lines[: next((at for at, line in enumerate(lines) if line[0][0] == stop), None)]
    statuses = []
    for batch in _batches(options, lines, marker):
        for sure in (True, False):
            words = [word for word, is_sure in batch if is_sure == sure]
            runs_empty = sure and not batch and not (options.has("r", "no-run-if-empty") or process.world.macos)
            if words or runs_empty:
                with perhaps_if(process.run, not sure or options.has("p", "interactive")):
                    argv = _filled(command, words, marker, options.value("J"))
                    statuses.append(process.launch(argv, stdin=NoInput()))
    return _overall(process, statuses)


def _lines(process: Process, options: Options, text: str, *, whole: bool) -> Iterator[list[Item]]:
    delimiter = "\0" if options.has("0", "null") else options.value("d", "delimiter")
    delimiter = delimiter and _ESCAPES.get(delimiter, delimiter)
    for number, line in enumerate(text.removesuffix(delimiter or "\n").split(delimiter or "\n") if text else []):
        doubtful = word_in_doubt(line)
        words, closed = ([doubtful or line], True) if delimiter else _split(doubtful or line, whole=whole)
        if len(words) > 1 and number < _MOST_LINES_EXPLAINED and process.files.node(doubtful or line).exists:
            cause = Cause(code="stray-space", text=f"`xargs` split `{doubtful or line}` at its spaces.")
            for word in words:
                process.run.explain(word, cause)
        if words:
            yield [(word, doubtful is None) for word in words]
        if not closed:
            process.fail()
            return


def _split(line: str, *, whole: bool) -> tuple[list[str], bool]:
    """The words of a line, and False if a quote in it is not closed: there `xargs` stops."""
    words: list[str] = []
    word: str | None = None
    for part in _PART.finditer(line.lstrip(" \t")):
        if part[6] in ("'", '"'):
            return words, False
        if part[4] and not whole:
            words += [] if word is None else [word]
            word = None
        else:
            word = (word or "") + "".join(filter(None, part.groups()))
    return words + ([] if word is None else [word]), True


def _batches(options: Options, lines: list[list[Item]], marker: str | None) -> list[list[Item]]:
    if marker:
        return lines
    if options.has("L", "l", "max-lines"):
        size = amount(options.value("L", "l", "max-lines")) or 1
        groups = [[item for line in lines[at : at + size] for item in line] for at in range(0, len(lines), size)]
        return groups or [[]]
    items = [item for line in lines for item in line]
    size = amount(options.value("n", "max-args")) or len(items) or 1
    return [items[at : at + size] for at in range(0, len(items), size)] or [[]]


def _filled(command: Sequence[str], words: list[str], marker: str | None, place: str | None) -> list[str]:
    if marker:
        return [each.replace(marker, words[0]) for each in command]
    at = command.index(place) if place in command[1:] and place else len(command)
    return [*command[:at], *words, *command[at + 1 :]]


def _overall(process: Process, statuses: Sequence[Status]) -> Status:
    if not process.status().ok:
        return process.status()
    if len(statuses) < 2:
        return statuses[0] if statuses else SUCCESS
    if not all(status.ok for status in statuses):
        return LIKELY_FAILURE
    return UNDECIDED if any(status.odds is Odds.UNKNOWN for status in statuses) else LIKELY_SUCCESS


def parallel(process: Process) -> Status:
    """One list of arguments, after `:::` or from the input."""
    options = parse_options(process.args, _PARALLEL_VALUED, in_order=True)
    if options.has("dry-run", "help", "version"):
        return process.prints_only(*options.operands)
    command, marks = options.operands, [word for word in options.operands if word.startswith(":::")]
    if marks not in ([], [":::"]) or any(name not in _PARALLEL_FOLLOWED for name, _ in options.given):
        return process.opaque()
    if marks:
        command, items = command[: command.index(":::")], command[command.index(":::") + 1 :]
    else:
        text = process.files.read(options.value("a", "arg-file") or "-") or ""
        items = list(filter(None, text.split("\0" if options.has("0", "null") else "\n")))
    template = (shlex.join(command) if options.has("q", "quote") else " ".join(command)).replace("'{}'", "{}")
    template = template.replace(options.value("I") or "{}", "{}")
    statuses = []
    for item in items:
        word = word_in_doubt(item) or item
        script = fill(template, word, quoted=True) if has_placeholder(template) else f"{template} {shlex.quote(word)}"
        with perhaps_if(process.run, word != item):
            code = shell_code(script if command else word)
            statuses.append(process.interpret(code, context=process.child_context(stdin=NoInput())))
    return _overall(process, statuses)


def has_placeholder(template: str) -> bool:
    return bool(_PLACEHOLDER.search(template))


def fill(template: str, word: str, *, quoted: bool = False) -> str:
    """`{}`, `{.}`, `{/}`, `{//}` and `{/.}`, which `parallel` and `fd` share."""
    folder, _, name = word.rpartition("/")
    stem = name.rpartition(".")[0] or name
    parts = {"": word, "/": name, "//": folder or ".", "/.": stem, ".": word.removesuffix(name) + stem}

    def part(match: re.Match[str]) -> str:
        value = parts[match[1]] if is_known(word) or not match[1] else unknown("part of a path")
        return shlex.quote(value) if quoted else value

    return _PLACEHOLDER.sub(part, template)
