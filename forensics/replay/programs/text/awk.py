"""awk."""

import re
from collections.abc import Mapping, Sequence

from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import read_each
from forensics.replay.programs.text.awk_machine import Machine, stage_of
from forensics.replay.programs.text.filtering import Compute, Filter, NotFollowedError, filtered
from forensics.replay.programs.text.in_place import edit_in_place
from forensics.replay.run import Code
from forensics.replay.status import FAILURE, UNDECIDED, Status, likely
from forensics.replay.streams import Stream
from forensics.world.values import Origin, OriginKind, is_known, unknown
from parsers.languages.awk import NOTHING, Node, Rule, parse_awk
from parsers.languages.errors import ParseError
from parsers.languages.shell.escapes import unescape
from parsers.light import light
from parsers.records import Dialect

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.S)
_MAY_ACT = re.compile(r"""system\s*\(|\|\s*&?\s*getline|\bprintf?\b[^;{}\n]{0,500}?(?:>|\|\s*["\w])""")
_ENVIRONMENT = re.compile(r'ENVIRON(?:\["(\w+)"\])?')
_TESTS = ("~", "!~", "<", "<=", "==", "!=", ">=", ">", "!", "&&", "||", "in")
_NAMES = parse_awk("{print $1}")


@light
class _Program:
    process: Process
    rules: Sequence[Rule]
    variables: Mapping[str, str]

    def run(self, inputs: Sequence[tuple[str, str]]) -> tuple[Machine, str] | None:
        machine = Machine(self.rules, self.variables)
        try:
            return (machine, machine.run(inputs)) if self.rules and is_known("".join(self.variables.values())) else None
        except NotFollowedError:
            return None
        finally:
            self.process.run.step(machine.operations >> 5)

    def compute(self, text: str) -> str | None:
        return result[1] if (result := self.run([("-", text)])) else None

    def filter(self) -> Filter:
        nodes = [node for rule in self.rules for node in rule.action.walk()]
        main = [rule for rule in self.rules if not stage_of(rule)]
        branches = any(node.kind in ("if", "?", "for", "each", "next", "exit", "&&", "||") for node in nodes)
        selects = branches or any(each.kind != "number" for rule in main for each in rule.patterns)
        return Filter(compute=self.compute, probe=self._probe(main, branches), selects=selects)

    def _probe(self, main: list[Rule], branches: bool) -> Compute | None:
        begin = [rule for rule in self.rules if stage_of(rule) == "BEGIN"]
        fields = {field for rule in self.rules for field in _shown_fields(rule.action)}
        copies = any(
            node.kind in ("=", "call") and node.text != "length" for r in main for p in r.patterns for node in p.walk()
        )
        if not self.rules or copies:
            return None
        if not fields:
            return lambda _: ""
        if fields == {"1"}:
            return _Program(self.process, [*begin, *_NAMES], self.variables).compute
        printing = [rule for rule in main if _shown_fields(rule.action)]
        plain = all(each.kind == "number" for rule in printing for each in rule.patterns)
        if branches or not (plain or len(printing) == 1):
            return None
        rules = [rule if stage_of(rule) else Rule((), rule.action) for rule in self.rules]
        probe = _Program(self.process, rules, self.variables).compute
        # A real line may have more fields than the sample, and its value in one of those.
        return probe if fields <= {"0", "1", "2"} and self.variables.get("FS", "=") == "=" and self._splits() else None

    def _splits(self) -> bool:
        """It divides lines at a name's end, or not at all."""
        nodes = [node for rule in self.rules for node in rule.action.walk()]
        return "FS" in self.variables or not any(node.kind == "$" and node.parts[0].text != "0" for node in nodes)


def _shown_fields(node: Node) -> set[str]:
    """The fields whose text may reach the output: `0` for the line, and `?` for one that is computed."""
    if node.kind in _TESTS and not any(each.kind in ("=", "call") and each.text != "length" for each in node.walk()):
        return set()
    if node.kind == "call" and node.text == "length":
        return set()
    if node.kind == "$":
        return {node.parts[0].text if node.parts[0].kind == "number" else "?"}
    if node.kind == "print" and len(node.parts) == 1:
        return {"0"}
    is_test = node.kind in ("if", "?") and not any(each.kind in ("=", "call") for each in node.parts[0].walk())
    return {field for part in node.parts[is_test:] for field in _shown_fields(part)}


def awk(process: Process) -> Status | None:
    options = parse_options(process.args, "F v f i e W field-separator assign file include source", in_order=True)
    words = list(options.operands)
    sources = [process.files.read(word) or "" for word in options.values("f", "file")] + options.values("e", "source")
    if options.has("version", "W"):
        return process.prints_only()
    if process.rejected_its_options or not (sources or words):
        return FAILURE
    text = "\n".join(sources) if sources else words.pop(0)
    settings = [f"FS={each}" for each in options.values("F", "field-separator")] + options.values("v", "assign") + words
    variables = {match[1]: unescape(match[2], "printf") for word in settings if (match := _ASSIGNMENT.fullmatch(word))}
    words = [word for word in words if not _ASSIGNMENT.fullmatch(word)]
    try:
        rules = parse_awk(text)
    except ParseError:
        rules = ()
    program = _Program(process, rules, variables)
    reads = not rules or any(stage_of(rule) != "BEGIN" for rule in rules)
    read = read_each(process, words) if reads else []
    inputs = [text, *variables.values(), *_environment(process, text)]
    if "inplace" in options.values("i", "include"):
        for word, old in read if words else ():
            edit_in_place(
                process, word, old, filtered(process, old, program.filter(), *inputs), compute=program.compute
            )
        return None
    if result := program.run(read):
        process.print(result[1])
        _act(process, result[0])
        return likely(False) if result[0].status else None
    content = "".join(content for _, content in read)
    how = program.filter()
    process.print(
        filtered(process, content, Filter(probe=how.probe, selects=how.selects) if is_known(content) else how, *inputs)
    )
    _act_unknown(process, rules, text, unknown("the output of awk", content, *inputs))
    return UNDECIDED if "exit" in text else None


def _environment(process: Process, text: str) -> list[str]:
    everything = unknown("the environment", origins=[Origin(OriginKind.VARIABLE, "*")])
    return [(process.getenv(name) or "") if name else everything for name in _ENVIRONMENT.findall(text)]


def _act(process: Process, machine: Machine) -> None:
    for command in machine.commands:
        process.interpret(Code(text=command, dialect=Dialect.BASH), "awk")
    for (redirect, target), parts in machine.outputs.items():
        if redirect == "|":
            context = process.child_context(stdin=Stream.of("".join(parts)))
            process.interpret(Code(text=target, dialect=Dialect.BASH), "awk", context)
        else:
            process.files.write(target, "".join(parts), append=redirect == ">>")


def _act_unknown(process: Process, rules: Sequence[Rule], text: str, content: str) -> None:
    nodes = [node for rule in rules for part in (*rule.patterns, rule.action) for node in part.walk()]
    acts = not rules and (not is_known(text[:1]) or bool(_MAY_ACT.search(text)))
    for node in nodes:
        if node.kind in ("print", "printf") and (target := node.parts[0]) is not NOTHING:
            if node.text == "|" or target.kind != "string":
                acts = True
                continue
            with process.run.perhaps():
                process.files.write(target.text, content, append=node.text == ">>")
        acts = acts or (node.kind, node.text) == ("call", "system")
    if acts:
        process.run.unresolved("what the awk program runs or writes", *filter(is_known, [process.cwd]))


PROGRAMS: Mapping[str, Program] = dict.fromkeys(("awk", "gawk", "mawk", "nawk"), awk)
