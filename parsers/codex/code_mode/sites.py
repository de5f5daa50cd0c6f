"""The last resort for a script that cannot be evaluated: every place in it that names a tool."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from parsers.codex.code_mode.records import NestedCall
from parsers.codex.code_mode.verdict import bare_call
from parsers.languages.javascript import UNDEFINED, Host, HostObject, Machine, Node, Program, Unknown, Value, evaluate
from parsers.records import Progress

_TOOL = re.compile(rb"""\btools\s{0,80}(?:\??\.\s{0,80}(\w+)|\[["'`](\w+)["'`]\])(?=\s{0,80}\(?([^\n]{0,200}))""")
_STEPS_FOR_ARGUMENTS = 500


class _Arguments(Host):
    """Evaluates one call apart from the script around it, where every variable is unknown."""

    def __init__(self) -> None:
        self.found: list[Value] = []

    def lookup(self, name: str) -> Value:
        return HostObject(missing=lambda tool: self._call) if name == "tools" else None

    def _call(self, run: Machine, arguments: Value = UNDEFINED, *_: Value) -> Value:
        run.known(arguments)
        self.found.append(arguments)
        return Unknown()


def call_sites(
    script: str, program: Program | None, progress: Progress, seen: Collection[int] = ()
) -> Iterator[NestedCall]:
    """`seen` holds the offsets of calls that are already accounted for."""
    source = script.encode("utf-8", "surrogatepass")
    nodes = {node.start: node for node in _tool_nodes(program.root)} if program else {}
    for match in _TOOL.finditer(source):
        node = nodes.get(match.start())
        # In valid code, a match that the parser does not know is in a comment or a string.
        if match.start() in seen or (node is None and program and program.valid):
            continue
        arguments: Value = Unknown(source=match[3].decode("utf-8", "replace").rstrip(");\r ") or None)
        if program and node and "arguments" in node.fields:
            host = _Arguments()
            evaluate(Program(node, valid=True), host, _STEPS_FOR_ARGUMENTS)
            arguments = host.found[-1] if host.found else arguments
        call = bare_call((match[1] or match[2]).decode(), arguments, progress)
        yield call if program and program.valid else replace(call, arguments_known=False)


def _tool_nodes(root: Node) -> Iterator[Node]:
    """Each `tools.name`, or its call where it is called on the spot."""
    pending: list[tuple[Node, Node]] = [(root, root)]
    while pending:
        node, parent = pending.pop()
        owner = node.fields.get("object")
        if owner and owner.type == "identifier" and owner.text == "tools":
            yield parent if parent.fields.get("function") is node else node
        pending += ((child, node) for child in node.children)
