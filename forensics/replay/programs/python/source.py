"""A script's text as a syntax tree. A hole in it is parsed as a name, and comes back wherever that name is met."""

import ast
import re

from forensics.replay.programs.python.values import Value, derived
from forensics.replay.scene import Scene
from forensics.world.values import HOLE, describe, from_evidence
from parsers.languages.python import parse
from parsers.remembering import remembered

_STAND_IN = re.compile(r"__unknown_(\d{1,6})__")
_UNDECODABLE = re.compile("[\ud800-\udfff]")
_LONGEST_QUOTE = 200


@remembered(entries=32, longest=4000)
def _parse(text: str) -> tuple[ast.Module, dict[ast.AST, str]]:
    tree, lines = parse(text), re.split(r"\r\n?|\n", text)
    statements = (each for each in ast.walk(tree) if isinstance(each, ast.stmt))
    return tree, {each: lines[each.lineno - 1][: 2 * _LONGEST_QUOTE].strip()[:_LONGEST_QUOTE] for each in statements}


class Source:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._holes: list[str] = []
        self._lines: dict[ast.AST, str] = {}

    def parse(self, text: str) -> ast.Module:
        text = _UNDECODABLE.sub("\ufffd", HOLE.sub(self._stand_in, text))
        tree, lines = self._scene.parsed(_parse, text)
        self._lines |= lines
        return tree

    def quote(self, statement: ast.stmt) -> str:
        """The line on which it begins."""
        return describe(self.restored(self._lines[statement])) if self._holes else self._lines[statement]

    def restored(self, text: str) -> str:
        return _STAND_IN.sub(self._hole, text) if self._holes else text

    def constant(self, value: object) -> Value:
        if isinstance(value, bytes):
            value = value.decode(errors="surrogateescape")
        if isinstance(value, str):
            return self.restored(from_evidence(value))
        is_huge = isinstance(value, int) and value.bit_length() > 256
        return value if isinstance(value, int | float | None) and not is_huge else derived()

    def _stand_in(self, hole: re.Match[str]) -> str:
        self._holes.append(hole[0])
        return f"__unknown_{len(self._holes) - 1}__"

    def _hole(self, name: re.Match[str]) -> str:
        return self._holes[int(name[1])] if int(name[1]) < len(self._holes) else name[0]
