"""Scripts whose result cannot be told from one that they wrote themselves."""

from collections.abc import Iterator

from parsers.languages.javascript import Node, Program
from parsers.lazy import lazy_regex

_WORTH_A_LOOK = lazy_regex(r"notify|prototype|__proto__|[sS]tackTrace|(?:\.stringify|\bJSON\[[^\]]{0,99}\])\s*=")
_HEADER_START = "Script "
_BUILT_IN = lazy_regex(r"^(?:JSON|Error)\b|\.(?:prototype|__proto__|stringify|prepareStackTrace|stackTraceLimit)\b")


def means_of_forgery(script: str, program: Program) -> str | None:
    """Completes the sentence "The script ..."."""
    if not _WORTH_A_LOOK.search(script):
        return None
    harmless = set()
    for node in _nodes(program.root):
        if node.type == "assignment_expression":
            target = node.fields.get("left")
            if target and target.type.endswith("_expression") and _BUILT_IN.search(target.text[-200:]):
                return "alters how results or errors are printed"
        elif node.type == "call_expression":
            callee, arguments = node.fields.get("function"), node.fields.get("arguments")
            if (
                callee
                and callee.type == "identifier"
                and callee.text == "notify"
                and arguments
                and _is_harmless(arguments)
            ):
                harmless.add(callee)
        elif node.type == "identifier" and node.text == "notify" and node not in harmless:
            return "sends a notice, which the log stores as it does a result"
    return None


def _is_harmless(arguments: Node) -> bool:
    """The notice is a literal that cannot begin as Codex's header does."""
    literal = next((each for each in arguments.children[:1] if each.type in ("string", "template_string")), None)
    if literal is None:
        return False
    start = literal.text[1 : 1 + len(_HEADER_START)].partition("$")[0].partition("\\")[0]
    return not _HEADER_START.startswith(start)


def _nodes(root: Node) -> Iterator[Node]:
    """Each before its children."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += node.children
