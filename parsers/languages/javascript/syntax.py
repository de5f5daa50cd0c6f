"""Source text to a small syntax tree, by way of tree-sitter-javascript, whose node and field names it keeps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from parsers.languages.javascript.values import PastLimit, from_units
from parsers.light import light

if TYPE_CHECKING:
    import tree_sitter

MAX_SOURCE_BYTES = 4_000_000
MAX_NESTING = 300
MAX_NODES = 200_000

_LEAVES = frozenset({"string", "regex", "identifier", "property_identifier", "number"})
_IGNORED = frozenset({"comment", "html_comment", "hash_bang_line", "string_fragment", "escape_sequence"})
_KEYWORDS = frozenset({"async", "await", "get", "set", "*"})
_MALFORMED_ESCAPE = re.compile(rb"\\(?:u(?![0-9a-fA-F]{4}|\{[0-9a-fA-F]+\})|x(?![0-9a-fA-F]{2}))")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0"} | dict.fromkeys(
    ("\n", "\r", "\r\n", "\u2028", "\u2029"), ""
)


@dataclass(slots=True, eq=False)
class Node:
    type: str
    source: bytes
    start: int
    end: int
    children: list["Node"]
    fields: dict[str, "Node"]  # keywords such as `async` are found here under their own text

    @property
    def text(self) -> str:
        return self.between(self.start, self.end)

    @property
    def line(self) -> int:
        return self.source.count(b"\n", 0, self.start) + 1

    def between(self, start: int, end: int) -> str:
        return self.source[start:end].decode("utf-8", "surrogatepass")


@light
class Program:
    root: Node
    valid: bool  # where False, `root` holds what the parser could make out


@cache
def _language() -> "tree_sitter.Language":
    import tree_sitter
    import tree_sitter_javascript

    return tree_sitter.Language(tree_sitter_javascript.language())


def parse(source: str) -> Program:
    """Raises `NotUnderstood` past the limits of size and nesting."""
    import tree_sitter

    data = source.encode("utf-8", "surrogatepass")
    if len(data) > MAX_SOURCE_BYTES:
        raise PastLimit(f"is longer than {MAX_SOURCE_BYTES:,} bytes")
    parser = tree_sitter.Parser(_language())
    root = parser.parse(data).root_node
    if root.has_error and b"String.raw" in data:
        # The grammar refuses String.raw`C:\users`. Text is read from the original, at the same offsets.
        root = parser.parse(_MALFORMED_ESCAPE.sub(rb"\\_", data)).root_node
    if root.descendant_count > MAX_NODES:
        raise PastLimit(f"has more than {MAX_NODES:,} tokens")
    return Program(_convert(root, data, 0), not root.has_error)


def _convert(original: "tree_sitter.Node", data: bytes, depth: int) -> Node:
    node = Node(original.type, data, original.start_byte, original.end_byte, [], {})
    if node.type in _LEAVES:
        return node
    if depth > MAX_NESTING:
        raise PastLimit(f"is nested more than {MAX_NESTING} deep")
    previous = ""
    for child, name in _children(original):
        kind = child.type
        if kind in _IGNORED:
            continue
        if child.is_named:
            node.children.append(converted := _convert(child, data, depth + 1))
            if name:
                node.fields.setdefault(name, converted)
        elif kind == "," and not name:
            if previous in ("[", ","):
                node.children.append(Node("hole", data, child.start_byte, child.start_byte, [], {}))
        elif name or kind in _KEYWORDS:
            node.fields.setdefault(name or kind, Node(kind, data, child.start_byte, child.end_byte, [], {}))
        previous = kind
    return node


def _children(node: "tree_sitter.Node") -> Iterator[tuple["tree_sitter.Node", str | None]]:
    """Each with its field's name. Asking for that by index would count from the first child every time."""
    cursor = node.walk()
    more = cursor.goto_first_child()
    while more and (child := cursor.node):
        yield child, cursor.field_name
        more = cursor.goto_next_sibling()


def unescape(text: str) -> str:
    """The value of the text between the quotes of a literal."""
    return from_units(_ESCAPE.sub(_escaped, text)) if "\\" in text else text


def _escaped(match: re.Match[str]) -> str:
    if match[4] is not None:
        return _ESCAPED.get(match[4], match[4])
    return chr(min(int(match[1] or match[2] or match[3], 16), 0x10FFFF))


def template_parts(node: Node) -> tuple[list[str], list[Node]]:
    """The raw texts of a template, and the expressions between them."""
    starts = [node.start + 1, *(child.end for child in node.children)]
    ends = [*(child.start for child in node.children), node.end - 1]
    texts = [node.between(start, end).replace("\r\n", "\n") for start, end in zip(starts, ends, strict=True)]
    return texts, [child.children[0] for child in node.children]
