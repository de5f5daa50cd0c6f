"""Starting a native program: the command line that each version builds, and the words that the program finds in it."""

import base64
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

from forensics.model import Cause
from forensics.replay.powershell.binding import Argument
from forensics.replay.powershell.rendering import render, write
from forensics.replay.powershell.shell import Output, ScriptError, Shell
from forensics.replay.powershell.values import Block, items, lines, to_text
from forensics.replay.process import launch_by_line
from forensics.replay.status import Status
from forensics.replay.streams import Errors, Piece, Stream, Viewed
from forensics.world import globs
from forensics.world.values import describe, further_paths, is_known
from parsers.languages.cmd import split_arguments

# Since 7.3 arguments arrive as they are, except on Windows for these.
_OLD_STYLE = re.compile(r"(?:^|[\\/])(?:cmd|[cw]script|find|sqlcmd)(?:\.exe)?$|\.(?:bat|cmd|js|vbs|wsf)$", re.I)
_POWERSHELL = re.compile(r"(?:^|[\\/])(?:pwsh|powershell)(?:\.exe)?$", re.I)
_BASH = re.compile(r"(?:^|[\\/])(?:ba)?sh(?:\.exe)?$", re.I)


def run_program(shell: Shell, name: str, arguments: Sequence[Argument], piped: Output | None) -> Status:
    run, output = shell.run, shell.output
    if f"term '{name}' is not recognized" in run.scene.output:
        raise ScriptError(f"The term '{name}' is not recognized.")
    style = shell.preference("PSNativeCommandArgumentPassing")
    old_style = shell.legacy or style == "legacy" or (shell.windows and style != "standard" and _OLD_STYLE.search(name))
    words = [word for each in arguments for word in _words(shell, each, old_style=bool(old_style))]
    if shell.windows and _BASH.search(name) and (home := shell.home()):  # which expands it for itself
        words = [(home + word[1:] if word.startswith("~/") else word, verbatim) for word, verbatim in words]
    if _POWERSHELL.search(name) and (blocks := [each.value for each in arguments if isinstance(each.value, Block)]):
        encoded = base64.b64encode(to_text(blocks[0]).encode("utf-16-le", "replace")).decode()
        words = [("-EncodedCommand", False), (encoded, False)]
    quote = (lambda word: _old_quoting(word, legacy=shell.legacy)) if old_style else _quoting
    line = " ".join(word if verbatim else quote(word) for word, verbatim in words)
    argv = split_arguments(line)
    if argv != [word for word, _ in words if word or not old_style] and not any(verbatim for _, verbatim in words):
        text = f"PowerShell did not escape the quotes within its arguments, so `{name}` was given `{describe(line)}`."
        for word in set(argv).difference(word for word, _ in words):
            run.explain(word, Cause(code="quoting", text=text))
    stdin = Stream([Piece(render(piped.objects, shell.newline), _authors(piped))]) if piped else None
    status = start(shell, name, line, stdin, stdout := output.printed or (Viewed() if output.only_shown else Stream()))
    if output.printed is None:
        write(shell, lines(stdout.text))
        output.trail.pieces += stdout.pieces
    shell.last_native = status
    if shell.preference("ErrorActionPreference") == "stop":
        # 5.1 makes an error of whatever a program writes to a redirected standard error.
        spoke = shell.legacy and shell.errors is not Errors.SHOWN and "NativeCommandError" in run.scene.output
        if spoke or (shell.preference("PSNativeCommandUseErrorActionPreference") == "true" and not run.decide(status)):
            raise ScriptError(f"{name} failed.", fatal=True)
    return status


def start(shell: Shell, name: str, line: str, stdin: Stream | None, stdout: Stream, cwd: str | None = None) -> Status:
    """`line` is all that follows the program's name."""
    context = replace(shell.context(stdin, stdout), cwd=cwd or shell.cwd)
    name = name if shell.windows else name.replace("\\", "/")
    return launch_by_line(shell.run, context, [name, *split_arguments(line)], f"{_quoting(name)} {line}")


def _authors(piped: Output) -> tuple[tuple[Hashable, bool], ...]:
    return tuple(author for piece in piped.trail.pieces for author in piece.authors)


def _words(shell: Shell, argument: Argument, *, old_style: bool) -> list[tuple[str, bool]]:
    """Each with whether it goes into the command line as it is."""
    value = argument.value
    if argument.verbatim:
        return [(shell.expand_percents(to_text(value)), True)]
    words = [to_text(each) for each in items(value) if each is not None]
    if argument.attached and argument.spelling.startswith(f"{argument.option}: "):
        words = [f"{argument.option}:", *words]
    elif argument.option:
        words = [argument.option + ":" * argument.attached + ",".join(words)]
    elif isinstance(value, list) and not shell.legacy and _is_one_word(argument.spelling):
        words = [",".join(words)] if old_style else argument.spelling.split(" ")
    elif argument.spelling and not isinstance(value, list) and not shell.windows:
        words = _expanded(shell, words[0])
    return [(word, False) for word in words]


def _is_one_word(spelling: str) -> bool:
    """A list such as `a,b`, which PowerShell 7 hands over as it is written."""
    return bool(spelling) and ", " not in spelling and not spelling.startswith(("'", '"', "(", "@", "$("))


def _expanded(shell: Shell, word: str) -> list[str]:
    """Away from Windows, PowerShell does for a bare word what a POSIX shell would."""
    if (home := shell.home()) and (word == "~" or word.startswith("~/")):
        word = home + word[1:]
    if not globs.has_magic(word) or not is_known(word + shell.cwd):
        return [word]
    found = globs.expand(shell.run.world, word, shell.cwd)
    return [*found.words, *(further_paths(*each) for each in found.unlisted)] or [word]


def _quoting(word: str) -> str:
    if word and not re.search(r'[\s"]', word):
        return word
    return '"' + re.sub(r'(?<!\\)(\\*+)("|\Z)', lambda end: end[1] * 2 + '\\"' * bool(end[2]), word) + '"'


def _old_quoting(word: str, *, legacy: bool) -> str:
    """Quotes go round a word with a space outside its own quotes, and nothing within is escaped."""
    outside = re.split('"' if legacy else r'(?<!\\)"', word)[::2]
    if not any(character.isspace() for part in outside for character in part):
        return word
    return '"' + word + "\\" * (0 if legacy else len(word) - len(word.rstrip("\\"))) + '"'
