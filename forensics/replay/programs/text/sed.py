"""sed, in its GNU and BSD spellings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from forensics.replay.extents import END, Spans, joined, lines_of
from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import read_all, read_each
from forensics.replay.programs.text import views
from forensics.replay.programs.text.filtering import Compute, Filter, NotFollowedError, ended, filtered
from forensics.replay.programs.text.in_place import edit_in_place
from forensics.replay.programs.text.sed_machine import Machine
from forensics.replay.status import FAILURE, LIKELY_FAILURE, UNDECIDED, Status
from forensics.replay.uncertainty import perhaps_if
from forensics.world.values import HOLE, is_known, unknown
from parsers.languages.errors import ParseError
from parsers.languages.sed import Command, parse_sed

_IN_PLACE = re.compile("-[nErsu]*[iI]")
_BSD_SUFFIX = re.compile(r"|[.~_][\w.~-]*")
_BSD_REJECTION = re.compile(r'^sed: \d+: "(.*?)(?: \.\.\.)?(?:": |$)', re.M)
_GNU_REJECTION = re.compile(r"^g?sed: (?:-e expression #|file \S+ line )\d+", re.M)
_CALLS = re.compile(r"\bg?sed\b")
_MAY_CUT = re.compile(r"(?:[^\\]\.|[^:]\]|\\[Sw])(?:\*|\\?[+{])|^\.|:\]\]\\?[+{]")
# A pattern that takes all that follows a name, outside any group.
CUTS_VALUE = re.compile(r"=(?:\\s\*|\[\[:space:\]\]\*| \*)?\.(?:\*|\\?\+)\$?$")


@dataclass(slots=True)
class _Script:
    process: Process
    commands: Sequence[Command]
    options: Options
    quiet: bool
    included: Mapping[str, str]
    spans: Spans | None = field(init=False)  # the lines that it prints, where that is all that it does

    def __post_init__(self) -> None:
        self.spans = self._spans()

    def machine(self) -> Machine:
        extended, end = self.options.has("E", "r", "regexp-extended"), "\n\0"[self.options.has("z", "null-data")]
        return Machine(self.commands, quiet=self.quiet, extended=extended, end=end, included=self.included)

    def compute(self, text: str, machine: Machine | None = None) -> str | None:
        if not machine and self.spans is not None and text.endswith("\n"):
            lines = lines_of(text)
            return "".join(["".join(lines[span.start - 1 : span.stop - 1]) for span in self.spans])
        machine = machine or self.machine()
        try:
            return machine.run(text)
        except NotFollowedError:
            return None
        finally:
            self.process.run.step(machine.operations >> 3)

    def _spans(self) -> Spans | None:
        spans, stop = [] if self.quiet else [range(1, END)], END
        for command in self.commands:
            first, last = command.first, command.last or command.first
            plain = all(not each or (each.kind in ("line", "+", "$") and not each.step) for each in (first, last))
            if not plain or command.negated or (first and first.kind != "line") or stop != END:
                return None
            start = first.number if first else 1
            end = {"line": last.number, "+": start + last.number}.get(last.kind, END - 1) if last else END - 1
            if command.name == "p" and self.quiet:
                spans.append(range(start, max(start, end) + 1))
            elif command.name == "q":
                stop = start + 1
            else:
                return None
        if sum(map(len, joined(spans))) < sum(map(len, spans)) or self.options.has("z", "null-data"):
            return None
        return joined(spans if stop == END else [range(span.start, min(span.stop, stop)) for span in spans])

    def filter(self) -> Filter:
        names = {command.name for command in self.commands}
        selects = self.quiet or bool(names - set("saiy")) or any(each.first for each in self.commands)
        by_line = not self.quiet and names <= {"s"} and not selects and not self.options.has("z")
        # A pattern that the sample escapes may still cut a real value.
        selects = selects or any(each.name == "s" and _MAY_CUT.search(each.pattern) for each in self.commands)
        return Filter(compute=self.compute, probe=self._probe(), selects=selects, by_line=by_line)

    def _probe(self) -> Compute | None:
        """The script with every line printed that may be, and only those cuts that every such line undergoes."""
        if self.quiet and self.spans is not None and [each.name for each in self.commands] == ["p"]:
            return str
        kept: list[Command] = []
        in_blocks = any(each.name == "{" for each in self.commands)
        for command in self.commands:
            plain = replace(command, first=None, last=None, negated=False, file=None)
            always = (not command.first and not in_blocks) or _applies_to_assignments(command, in_blocks)
            if command.name not in "spdqQ{}aic=":
                return None
            if command.name == "s" and "p" in command.flags:
                cuts = CUTS_VALUE.search(command.pattern) and "&" not in command.text and "|" not in _ungrouped(command)
                kept += [] if cuts else _tried(plain) if always else parse_sed("p")
            elif command.name == "p" or (command.name == "s" and always):
                kept.append(plain)
        return replace(self, commands=kept).compute


def _applies_to_assignments(command: Command, in_blocks: bool) -> bool:
    if in_blocks or command.last or not command.first:
        return False
    return command.first.pattern in (("^#", r"^\s*#", "^[[:space:]]*#") if command.negated else ("=",))


def _ungrouped(command: Command) -> str:
    return re.sub(r"\([^()]*\)", "", command.pattern)


def _tried(command: Command) -> list[Command]:
    """A substitution whose line is printed even if the sample does not match, since a real line may."""
    return [replace(command, flags=command.flags.replace("p", "")), *parse_sed("p")]


def sed(process: Process) -> Status | None:
    options = parse_options(_in_gnu_spelling(process.args), "e f l expression file line-length", attached="i I")
    if options.has("version", "help"):
        return process.prints_only()
    words = list(options.operands)
    parts = [
        (process.files.read(value) or "") if name in ("f", "file") else value
        for name, value in options.given
        if name in ("e", "f", "expression", "file") and value is not None
    ]
    if process.rejected_its_options or not (parts or words) or _rejected_by_bsd(process):
        return FAILURE
    text = "\n".join(parts) if parts else words.pop(0)
    rejected = "sed: " in process.output and _GNU_REJECTION.search(process.output)
    if rejected and len(_CALLS.findall(process.run.call.text)) == 1:
        return FAILURE
    try:
        commands = parse_sed(text)
    except ParseError:
        return LIKELY_FAILURE if rejected or is_known(text) else _unknown_script(process, options, text, words)
    if any(each.name == "e" or "e" in each.flags for each in commands):
        process.run.unresolved("the commands that sed runs", *filter(is_known, [process.cwd]))
    included = {
        each.file: "" if process.files.node(each.file).absent else process.files.read(each.file) or ""
        for each in commands
        if each.name in "rR" and each.file
    }
    quiet = options.has("n", "quiet", "silent") or text.startswith("#n\n")
    script = _Script(process, commands, options, quiet, included)
    if not options.has("i", "I", "in-place"):
        _print(script, words, [text, *included.values()])
        return None
    with perhaps_if(process.run, bool(rejected) and not _is_followed(script)):
        for word, old in read_each(process, words) if words else ():
            _write_side_files(script, old)
            new = filtered(process, old, script.filter(), text, *included.values())
            edit_in_place(
                process,
                word,
                old,
                new,
                compute=script.compute,
                suffix=options.value("i", "I", "in-place", default=""),
                replaces_link=not options.has("follow-symlinks"),
            )
    return None if words else FAILURE


def _is_followed(script: _Script) -> bool:
    return script.compute("text\n") is not None


def _print(script: _Script, words: list[str], inputs: list[str]) -> None:
    process = script.process
    read = read_each(process, words)
    contents = [content for _, content in read]
    if len(contents) != 1 and not script.options.has("s", "separate"):
        contents = ["".join(map(ended, contents[:-1])) + "".join(contents[-1:])]
    if script.spans is None:
        process.print("".join(filtered(process, each, script.filter(), *inputs) for each in contents))
        _write_side_files(script, "".join(contents))
        return
    view = views.view_of(process, *read[0]) if len(read) == 1 else None
    views.present(
        process,
        view and view.lines(script.spans),
        lambda: "".join(filtered(process, each, script.filter()) for each in contents),
    )
    if not words:
        process.relay(all_lines=False)


def _write_side_files(script: _Script, text: str) -> None:
    names = dict.fromkeys(each.file for each in script.commands if each.file and each.name in "swW")
    machine = script.machine()
    followed = names and is_known(text) and script.compute(text, machine) is not None
    for name in names:
        content = "".join(machine.written[name]) if followed else unknown("the output of sed", text)
        script.process.files.write(name, content)


def _unknown_script(process: Process, options: Options, text: str, words: list[str]) -> Status | None:
    """Most often a line number that was computed."""
    try:
        commands = parse_sed(HOLE.sub("1", text))
    except ParseError:
        commands = None
    if commands is None or any(each.file or each.name == "e" or "e" in each.flags for each in commands):
        process.run.unresolved("the script of sed")
    if not options.has("i", "I", "in-place"):
        process.print(unknown("the output of sed", read_all(process, words)))
        return None if commands else UNDECIDED
    for word, old in read_each(process, words) if words else ():
        suffix = options.value("i", "I", "in-place", default="")
        edit_in_place(process, word, old, unknown("the output of sed", old, text), suffix=suffix)
    return None


def _in_gnu_spelling(args: Sequence[str]) -> list[str]:
    """BSD's `-i` takes its suffix from the next word, which no one could mean as a script."""
    words = list(args)
    for at, word in enumerate(words[:-2]):
        if _IN_PLACE.fullmatch(word) and _BSD_SUFFIX.fullmatch(words[at + 1]):
            return [*words[:at], word + words[at + 1], *words[at + 2 :]]
    return words


def _rejected_by_bsd(process: Process) -> bool:
    """It quotes the start of what it took for the script."""
    if "sed: " not in process.output:
        return False
    quoted = [match[1] for match in _BSD_REJECTION.finditer(process.output) if match[1]]
    return any(word.startswith(start) for start in quoted for word in process.args)


PROGRAMS: Mapping[str, Program] = {"sed": sed, "gsed": sed}
