"""The syntax tree of a PowerShell script. Operators and keywords are in lower case."""

from dataclasses import dataclass
from typing import TypeAlias

Span = tuple[int, int]
Body: TypeAlias = "tuple[Node, ...]"


@dataclass(frozen=True, slots=True)
class Node:
    span: Span


@dataclass(frozen=True, slots=True)
class Text(Node):
    value: str
    bare: bool = False  # a command's word without quotes


@dataclass(frozen=True, slots=True)
class Number(Node):
    spelling: str


@dataclass(frozen=True, slots=True)
class Interpolation(Node):
    parts: Body
    bare: bool = False


@dataclass(frozen=True, slots=True)
class Variable(Node):
    name: str  # with any scope or drive: `env:PATH`
    splatted: bool = False


@dataclass(frozen=True, slots=True)
class Group(Node):
    opener: str  # `(`, `$(` or `@(`
    body: Body


@dataclass(frozen=True, slots=True)
class Array(Node):
    items: Body


@dataclass(frozen=True, slots=True)
class Hashtable(Node):
    entries: tuple[tuple[Node, Node], ...]


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: str = ""
    default: Node | None = None
    attributes: str = ""  # their source text


@dataclass(frozen=True, slots=True)
class ScriptBlock(Node):
    body: Body  # or the `end` block
    parameters: tuple[Parameter, ...] = ()
    begin: Body = ()
    process: "Body | None" = None
    advanced: bool = False  # it has `[CmdletBinding()]`


@dataclass(frozen=True, slots=True)
class TypeName(Node):
    name: str


@dataclass(frozen=True, slots=True)
class Cast(Node):
    type: str
    operand: Node


@dataclass(frozen=True, slots=True)
class Member(Node):
    target: Node
    name: Node
    static: bool
    arguments: "Body | None"  # None for a property
    optional: bool = False  # `?.`


@dataclass(frozen=True, slots=True)
class Index(Node):
    target: Node
    index: Node


@dataclass(frozen=True, slots=True)
class Unary(Node):
    operator: str
    operand: Node


@dataclass(frozen=True, slots=True)
class Increment(Node):
    target: Node
    by: int
    postfix: bool


@dataclass(frozen=True, slots=True)
class Binary(Node):
    operator: str
    left: Node
    right: Node


@dataclass(frozen=True, slots=True)
class Ternary(Node):
    condition: Node
    then: Node
    otherwise: Node


@dataclass(frozen=True, slots=True)
class Assignment(Node):
    target: Node
    operator: str  # what precedes the `=`
    value: Node


@dataclass(frozen=True, slots=True)
class Option(Node):
    spelling: str  # with its dash, without any colon
    value: Node | None = None  # after a colon


@dataclass(frozen=True, slots=True)
class Verbatim(Node):
    text: str  # what follows `--%`


@dataclass(frozen=True, slots=True)
class Command(Node):
    operator: str  # `&`, `.` or nothing
    name: Node
    arguments: Body


@dataclass(frozen=True, slots=True)
class Redirect:
    stream: str  # a digit or `*`
    append: bool
    target: Node | None  # None for `>&1`


@dataclass(frozen=True, slots=True)
class Redirected(Node):
    element: Node
    redirects: tuple[Redirect, ...]


@dataclass(frozen=True, slots=True)
class Pipeline(Node):
    elements: Body


@dataclass(frozen=True, slots=True)
class Chain(Node):
    first: Node
    rest: tuple[tuple[str, Node], ...]


@dataclass(frozen=True, slots=True)
class If(Node):
    branches: tuple[tuple[Node, Body], ...]
    otherwise: Body


@dataclass(frozen=True, slots=True)
class ForEach(Node):
    label: str
    variable: str
    source: Node
    body: Body


@dataclass(frozen=True, slots=True)
class Loop(Node):
    """`for`, `while` and `do`."""

    label: str
    condition: Node | None
    body: Body
    start: Node | None = None
    step: Node | None = None
    tests_first: bool = True
    until: bool = False


@dataclass(frozen=True, slots=True)
class Switch(Node):
    label: str
    options: tuple[str, ...]
    subject: Node
    clauses: tuple[tuple[Node, Body], ...]
    default: Body


@dataclass(frozen=True, slots=True)
class Try(Node):
    body: Body
    catches: tuple[tuple[tuple[str, ...], Body], ...]  # each with its types
    final: Body


@dataclass(frozen=True, slots=True)
class Trap(Node):
    body: Body


@dataclass(frozen=True, slots=True)
class Function(Node):
    name: str
    block: ScriptBlock


@dataclass(frozen=True, slots=True)
class Flow(Node):
    keyword: str  # `return`, `exit`, `throw`, `break` or `continue`
    value: Node | None


@dataclass(frozen=True, slots=True)
class Declaration(Node):
    """`class`, `enum` or `using`, which do nothing by themselves."""
