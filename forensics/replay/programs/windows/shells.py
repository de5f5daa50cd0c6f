"""`cmd` and `wsl`: how a command line crosses into another shell."""

import re
from dataclasses import replace
from subprocess import list2cmdline

from forensics.model import Cause, ExternalKind
from forensics.replay.process import Process, launch
from forensics.replay.programs.children import await_typing, shell_code
from forensics.replay.run import Code
from forensics.replay.status import SUCCESS, Status
from forensics.world.values import describe, is_known, unknown
from parsers import paths
from parsers.records import Dialect

_OWN_NAME = re.compile(r'\s*(?:"[^"]*cmd(?:\.exe)?"|[^\s"]*?cmd(?:\.exe)?(?=[\s/]|$))', re.I)
_SWITCHES = re.compile(r"((?:\s*//?(?:[dqsauxy]|[efvt](?::\w+)?))*)\s*//?[ckr]\s*(.*)", re.I | re.S)
_LONE_BACKSLASH = re.compile(r'(?<!\S)\\+"(?=\s|$)')
_ESCAPED_QUOTE = re.compile(r'(?<!\S)\\"')


def cmd(process: Process) -> Status:
    """It reads its command line itself, and knows nothing of how other programs escape a quote."""
    line = process.run.memory.pop("command line", "")
    line = line[name.end() :] if (name := _OWN_NAME.match(line)) else line
    given = _SWITCHES.fullmatch(line) or _SWITCHES.fullmatch(list2cmdline(process.args))
    if not given:
        return process.prints_only() if "/?" in process.args else _read_commands(process)
    switches, text = given[1].lower(), given[2].partition("\n")[0]
    command = _without_outer_quotes(text, strict="/s" in switches)
    drive = paths.native(paths.split(process.cwd)[0]) if is_known(process.cwd) else "\\"
    if _LONE_BACKSLASH.search(text):
        why = (
            'A backslash does not escape a quote in PowerShell or cmd, so `\\"` ended the string and cmd ran '
            f"`{describe(command).strip()}`, in which the lone `\\` is the root of the drive, `{drive}`."
        )
        process.run.explain(command, Cause(code="escaped-quote", text=why))
    elif _ESCAPED_QUOTE.search(text):
        why = f'cmd does not read `\\"` as a quote, so the backslash made the path begin at the root, `{drive}`.'
        process.run.explain(command, Cause(code="escaped-quote", text=why))
    options = frozenset(["delayed"] * ("/v" in switches and "/v:off" not in switches))
    context = process.child_context()
    if process.world.windows or paths.is_windows(paths.from_wsl(context.cwd)):
        context = replace(context, cwd=paths.from_wsl(context.cwd))
    return process.interpret(Code(text=command, dialect=Dialect.CMD, options=options), context=context)


def _without_outer_quotes(text: str, *, strict: bool) -> str:
    """The first quote and the last go, unless they are the only two and hold a program's name with a space in it."""
    if not text.startswith('"'):
        return text
    inner, _, after = text[1:].rpartition('"') if '"' in text[1:] else (text[1:], "", "")
    is_program = re.fullmatch(r'[A-Za-z]:\\[^"&<>()@^|/:]*\.(?:exe|com|bat|cmd)', inner, re.I) and " " in inner
    return text if is_program and not strict else inner + after


def _read_commands(process: Process) -> Status:
    if process.context.stdin:
        return process.interpret(Code(text=process.read_stdin(), dialect=Dialect.CMD))
    await_typing(process, Dialect.CMD)
    return SUCCESS


def wsl(process: Process) -> Status:
    """It starts in the same folder, under its Linux name, and with a home of its own."""
    words, cwd, direct = list(process.args), paths.to_wsl(process.cwd), False
    home = unknown("the home folder in WSL")
    while words and (words[0].startswith("-") or words[0] == "~"):
        option = words.pop(0)
        if option in ("--", "-e", "--exec"):
            direct = option != "--"
            break
        if option == "--unregister":
            detail = "deleted the distribution, with all its files"
            process.external(ExternalKind.REMOTE_COMMAND, f"WSL {''.join(words[:1])}", detail=detail, changes=True)
            return process.prints_only()
        if option in ("-l", "--list", "--status", "-v", "--shutdown", "-t", "--terminate", "--update"):
            return process.prints_only()
        if option not in ("~", "--cd", "-d", "--distribution", "-u", "--user", "--shell-type"):
            return process.opaque()
        value = words.pop(0) if words and option != "~" else "~"
        if option in ("~", "--cd"):
            cwd = home if value.startswith("~") or not is_known(value) else paths.to_wsl(paths.canonical(value))
    context = replace(process.child_context(cwd=cwd), env={"HOME": home})
    if direct and words:
        with process.run.within():
            return launch(process.run, context, words)
    # Without `-e` the words reach a shell, with the double quotes that Windows put around them.
    text = list2cmdline(words) if words else process.read_stdin()
    return process.interpret(shell_code(text), context=context)
