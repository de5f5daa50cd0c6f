"""What is typed at Python's own prompt, over several calls.

No interpreter outlives its call. The next one goes again through the earlier statements that only gave names a value.
"""

import ast
from collections.abc import Sequence
from contextlib import suppress

from forensics.replay.process import Process
from forensics.replay.programs.python.errors import Jump
from forensics.replay.programs.python.interpreter import Interpreter
from forensics.replay.programs.python.objects import Frame
from forensics.replay.programs.python.values import Scope, derived
from forensics.replay.status import UNDECIDED, Status
from forensics.replay.typed_lines import entered
from forensics.replay.uncertainty import perhaps_if
from parsers.languages.errors import ParseError

_FILE = "<typed>"  # no traceback has this name: their lines count from each statement
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
_ONLY_SPELL = frozenset(
    ["Path", "str", "join", "joinpath", "home", "expanduser", "abspath", "resolve", "cwd", "getcwd"]
)
_CHANGE_A_CONTAINER = ("append", "extend", "insert", "add", "update", "remove", "discard", "pop", "clear", "sort")
_MOST_REMEMBERED = 200

# A statement to go through again, as its input and its place in that; or a name whose value is not kept.
_Kept = tuple[str, int] | str


def type_into(process: Process, typed: str) -> Status:
    world, key = process.world, ("python prompt", process.run.call.follows)
    earlier, unfinished = world.noted(key, ((), ""))
    lines, unfinished = entered(unfinished, typed)
    interpreter = Interpreter(process, [""], ".")
    try:
        statements = interpreter.source.parse(lines).body[:]
    except ParseError:
        world.note(key, (earlier, ("" if "SyntaxError" in process.output else lines) + unfinished))
        return process.opaque("the Python prompt")
    if statements and hasattr(statements[-1], "body") and not lines.endswith("\n\n"):  # a blank line ends a block
        unfinished = "".join(lines.splitlines(keepends=True)[statements.pop().lineno - 1 :]) + unfinished
    if statements:
        _replay(interpreter, earlier, statements)
    earlier += tuple(each for at, statement in enumerate(statements) for each in _lasting(statement, (lines, at)))
    world.note(key, (earlier[-_MOST_REMEMBERED:], unfinished))
    return UNDECIDED


def _replay(interpreter: Interpreter, earlier: Sequence[_Kept], statements: list[ast.stmt]) -> None:
    run, scope = interpreter.run, Scope(_FILE, {"__name__": "__main__"})
    with interpreter.entering(Frame(scope)), perhaps_if(run, "Traceback (most recent" in interpreter.process.output):
        for each in (*earlier, *statements):
            if isinstance(each, str):
                scope.names[each] = derived()
                continue
            try:
                interpreter.execute([_parsed_again(interpreter, *each) if isinstance(each, tuple) else each])
            except Jump as jump:  # an error ends only its statement
                if getattr(jump, "name", "") == "SystemExit":
                    break
        with suppress(Jump):
            interpreter.open_files.flush()
    run.place = interpreter.site


def _parsed_again(interpreter: Interpreter, lines: str, at: int) -> ast.stmt:
    interpreter.run.step(len(lines) >> 10)
    return interpreter.source.parse(lines).body[at]


def _lasting(statement: ast.stmt, place: _Kept) -> list[_Kept]:
    if isinstance(statement, _DEFINITIONS):
        return [place]
    nodes = list(ast.walk(statement))
    called = {getattr(it.func, "attr", None) or getattr(it.func, "id", "") for it in nodes if isinstance(it, ast.Call)}
    if isinstance(statement, ast.Assign | ast.Expr) and called <= _ONLY_SPELL | {"chdir"}:
        return [place]
    changed = [it.value for it in nodes if isinstance(it, ast.Attribute) and it.attr in _CHANGE_A_CONTAINER]
    changed += [it.value for it in nodes if isinstance(it, ast.Subscript) and not isinstance(it.ctx, ast.Load)]
    changed += [it for it in nodes if isinstance(it, ast.Name) and not isinstance(it.ctx, ast.Load)]
    return [it.id for it in changed if isinstance(it, ast.Name) and it.id != "os"]  # `os.remove` is no list's
