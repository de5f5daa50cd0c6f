"""Outlines of a script by our parser and by shfmt, in one form: what each construct is and the text that it covers."""

import dataclasses
import json
import shutil
import subprocess
import sysconfig
from collections import Counter

from parsers.languages.shell import nodes, parse

SHFMT = shutil.which("shfmt", path=sysconfig.get_path("scripts")) or shutil.which("shfmt")

_OUR_KINDS = {
    nodes.If: "if",
    nodes.For: "for",
    nodes.ArithmeticFor: "for",
    nodes.While: "while",
    nodes.Case: "case",
    nodes.Function: "function",
    nodes.Group: "group",
    nodes.ArithmeticCommand: "arithmetic",
    nodes.Arithmetic: "arithmetic",
    nodes.CommandSubstitution: "substitution",
    nodes.ProcessSubstitution: "substitution",
}
_THEIR_KINDS = {
    "IfClause": "if",
    "ForClause": "for",
    "WhileClause": "while",
    "CaseClause": "case",
    "FuncDecl": "function",
    "Block": "group",
    "Subshell": "group",
    "ArithmCmd": "arithmetic",
    "ArithmExp": "arithmetic",
    "CmdSubst": "substitution",
    "ProcSubst": "substitution",
}


def walk(node):
    if dataclasses.is_dataclass(node):
        yield node
        node = tuple(getattr(node, field.name) for field in dataclasses.fields(node))
    if isinstance(node, tuple):
        for child in node:
            yield from walk(child)


def our_outline(source, zsh=False):
    def text(node):
        return _comparable(source[slice(*node.span)])

    outline = Counter()
    for node in walk(parse(source, zsh=zsh)):
        match node:
            case nodes.Simple() if node.assignments or node.words:
                outline["command", *map(text, node.assignments + node.words)] += 1
            case nodes.Redirect() if text(node) != "|&":
                outline["redirect", node.descriptor, node.operator, text(node.target)] += 1
            case nodes.AndOr():
                outline.update(operator for operator, _ in node.rest)
            case nodes.Pipeline():
                outline["|"] += len(node.commands) - 1
            case _ if type(node) in _OUR_KINDS:
                outline[_OUR_KINDS[type(node)], text(node)[:2]] += 1
    return +outline


def their_outline(source, zsh=False):
    data = source.encode()
    command = [SHFMT, "--to-json", "--language-dialect", "zsh" if zsh else "bash"]
    tree = json.loads(subprocess.run(command, input=data, capture_output=True, check=True).stdout)

    def text(node):
        return _comparable(data[node["Pos"]["Offset"] : node["End"]["Offset"]].decode())

    outline = Counter()
    for node in _objects(tree):
        kind = node.get("Type")
        if kind == "CallExpr":
            outline["command", *map(text, node.get("Assigns", []) + node.get("Args", []))] += 1
        elif kind == "DeclClause":
            outline["command", *map(text, [node["Variant"], *node.get("Args", [])])] += 1
        elif kind == "LetClause":
            outline["command", "let", *map(text, node["Exprs"])] += 1
        elif kind == "BinaryCmd":
            outline[node["Op"].replace("|&", "|")] += 1
        elif kind in _THEIR_KINDS:
            outline[_THEIR_KINDS[kind], text(node)[:2]] += 1
        for redirect in node.get("Redirs", []):
            outline["redirect", redirect.get("N", {}).get("Value"), redirect["Op"], text(redirect["Word"])] += 1
    return outline


def _comparable(text):
    """The two disagree on whether a span takes in a continued line, or the backslash before a nested backtick."""
    return text.replace("\\\n", "").replace("\\`", "`").rstrip("\\")


def _objects(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _objects(child)
