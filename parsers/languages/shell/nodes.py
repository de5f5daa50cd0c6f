"""The syntax tree of bash and zsh. Each `span` is a pair of character offsets into the parsed source.

Trees are shared, so nothing may change one.
"""

from __future__ import annotations

from parsers.light import light, light_by_name

Span = tuple[int, int]


@light
class Literal:
    """Text with its quotes and escapes removed. Only unquoted text takes part in braces, tilde and globs."""

    text: str
    quoted: bool = False


@light
class DoubleQuoted:
    parts: tuple[Part, ...]


@light_by_name
class Parameter:
    """`$name` or `${...}`."""

    name: str
    span: Span
    index: Word | None = None  # `${a[@]}`, `${a[i+1]}`; in zsh also `$a[1]`
    prefix: str = ""  # `#` or `!`; in zsh also `=`, `~`, `^` and `+`
    operator: str = (
        ""  # `:-` `-` `:=` `=` `:+` `+` `:?` `?` `#` `##` `%` `%%` `/` `//` `/#` `/%` `^` `^^` `,` `,,` `:` `@`
    )
    operands: tuple[Word, ...] = ()  # two for a replacement, and for an offset with a length
    flags: str = ""  # zsh: `f` in `${(f)x}`
    modifiers: tuple[str, ...] = ()  # zsh: `t` and `r` in `${f:t:r}`
    inner: Word | None = None  # zsh: what stands in place of a name, as in `${(f)"$(ls)"}`
    invalid: bool = False  # `${a.b}` parses, and is a "bad substitution" only once it is expanded


@light
class CommandSubstitution:
    body: Script
    span: Span
    invalid: bool = False  # in backticks or a heredoc, a syntax error shows only on expansion; `body` precedes it


@light
class ProcessSubstitution:
    operator: str  # `<`, `>`, or zsh's `=`
    body: Script
    span: Span


@light
class Arithmetic:
    """`$((...))`. The expression is a word, since it is expanded before it is evaluated."""

    expression: Word
    span: Span


Part = Literal | DoubleQuoted | Parameter | CommandSubstitution | ProcessSubstitution | Arithmetic


@light
class Word:
    """Extended globs and zsh's glob groups and qualifiers stay in it as unquoted literal text."""

    parts: tuple[Part, ...]
    span: Span


@light_by_name
class Assignment:
    name: str
    span: Span
    value: Word | None = None  # None for an array
    elements: tuple[tuple[Word | None, Word], ...] | None = None  # `a=(x [k]=y)`: each key, if any, and value
    index: Word | None = None
    append: bool = False


@light_by_name
class Redirect:
    operator: str  # `<` `>` `>>` `>|` `<>` `<&` `>&` `&>` `&>>` `<<` `<<-` `<<<`
    target: Word  # for a heredoc, its delimiter
    span: Span
    descriptor: str | None = None  # `2`, or `{name}`
    body: Word | None = None  # a heredoc's text, with tabs stripped for `<<-`; every literal in it is quoted


@light_by_name
class Simple:
    span: Span
    assignments: tuple[Assignment, ...] = ()
    words: tuple[Word | Assignment, ...] = ()  # assignments only after `export`, `local`, `declare` and their kin
    redirects: tuple[Redirect, ...] = ()


@light
class Pipeline:
    """Two or more commands, or one after `!` or `time`. `a |& b` is stored as `a 2>&1 | b`."""

    commands: tuple[Command, ...]
    span: Span
    negated: bool = False


@light
class AndOr:
    first: Command
    rest: tuple[tuple[str, Command], ...]  # each `&&` or `||` with the command after it
    span: Span


@light
class Background:
    """A command before `&`, `&!` or `&|`, or after `coproc`."""

    command: Command
    span: Span


@light
class Redirected:
    """A compound command with redirects."""

    command: Command
    redirects: tuple[Redirect, ...]
    span: Span


@light
class Group:
    body: Script
    span: Span
    subshell: bool = False


@light
class If:
    branches: tuple[tuple[Script, Script], ...]  # each condition with its body
    otherwise: Script | None
    span: Span


@light
class For:
    name: str
    words: tuple[Word, ...] | None  # None without `in`
    body: Script
    span: Span
    select: bool = False
    more_names: tuple[str, ...] = ()  # zsh: `value` in `for key value in ...`


@light
class ArithmeticFor:
    start: Word
    condition: Word
    step: Word
    body: Script
    span: Span


@light
class While:
    condition: Script
    body: Script
    span: Span
    until: bool = False


@light
class CaseItem:
    patterns: tuple[Word, ...]
    body: Script
    terminator: str  # `;;`, `;&` or `;;&`


@light
class Case:
    subject: Word
    items: tuple[CaseItem, ...]
    span: Span


@light
class Function:
    name: str
    body: Command
    span: Span


@light
class ArithmeticCommand:
    expression: Word
    span: Span


@light
class Test:
    """A node of `[[ ... ]]`: `&&`, `||` and `!` hold tests, any other operator holds words. A lone word is `-n`."""

    operator: str
    operands: tuple[Test | Word, ...]
    span: Span


Command = (
    Simple
    | Pipeline
    | AndOr
    | Background
    | Redirected
    | Group
    | If
    | For
    | ArithmeticFor
    | While
    | Case
    | Function
    | ArithmeticCommand
    | Test
)


@light
class Script:
    commands: tuple[Command, ...]
    span: Span
    open_ended: bool = False  # it ends in a heredoc or a continued line: a script runs, but a prompt would wait
