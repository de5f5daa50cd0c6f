"""Variables. `%NAME%` is put in when a line is read; a loop's `%x` and `!NAME!` when each command runs."""

import ntpath
import re

from forensics.model import Cause
from forensics.replay import environment
from forensics.replay.cmd.shell import Shell, assigned_in
from forensics.replay.status import UNDECIDED
from forensics.world.values import describe, holes, is_known, known_part, unknown
from parsers import paths

_IN_BATCH = re.compile(r"%(?:(?P<sign>%)|(?P<all>\*)|(?:~(?P<how>[a-z]{0,12}))?(?P<digit>\d)|(?P<name>[^%]+)%|)", re.I)
_ON_COMMAND_LINE = re.compile(r"%(?P<name>[^\W\d][\w().#$-]*(?::[^%]*)?)%")
_DELAYED = re.compile(r"\^(.)|!([^!]+)!|!", re.S)
_LOOP_VARIABLE = re.compile(r"%(?:~([fdpnxsatz]{0,12}))?([^%])", re.I)
_SLICE = re.compile(r"~(-?\d{0,9})(?:,(-?\d{0,9}))?")
_WORD = re.compile(r'(?:"[^"]*"?|[^\s"=&|<>()])+')
_CHANGING = ("DATE", "TIME", "RANDOM", "CMDCMDLINE")
_LONGEST_LINE = 8191  # cmd's own limit


def expand_line(shell: Shell, line: str, earlier: str = "") -> str:
    """`earlier` is the part of the same command that was read before this line."""
    if "%" not in line or re.match(r"[ \t@]*(?::|rem\s)", line, re.I):
        return line
    batch, text, position = shell.frame.source.batch, "", 0
    slips: list[tuple[int, str, str]] = []
    for found in (_IN_BATCH if batch else _ON_COMMAND_LINE).finditer(line):
        shell.run.step()
        text, position = text + line[position : found.start()], found.end()
        name = (found["name"] or "").partition(":")[0].upper()
        value = _reference(shell, found["name"]) if name else _parameter(shell, found)
        if name and name in assigned_in((earlier + line[: found.start()])[-_LONGEST_LINE:]):
            why = f"cmd put in `{found[0]}` when it read the line, before the `set` on it had run"
            slips.append((len(text), "early-expansion" if value else "empty-variable", why))
        elif batch and not value and (name or found["digit"]):
            guessed = shell.run.memory.get(("cmd guessed", name))
            why = f"`{found[0]}` {'may have been' if guessed else 'was'} empty, and a batch file puts in nothing for it"
            slips.append((len(text), "empty-variable", why))
        text = shell.run.bounded(text + (found[0] if value is None and not batch else value or ""))
    text += line[position:]
    _note_slips(shell, text, slips)
    return text


def expand_late(shell: Shell, text: str) -> str:
    if shell.frame.loop_values and "%" in text:
        text = _LOOP_VARIABLE.sub(lambda found: _loop_value(shell, found), text)
    if not shell.settings.delayed or "!" not in text:
        return shell.run.bounded(text)
    batch, result, position = shell.frame.source.batch, "", 0
    slips: list[tuple[int, str, str]] = []
    for found in _DELAYED.finditer(text):
        shell.run.step()
        result, position = result + text[position : found.start()], found.end()
        value = found[1] or (_reference(shell, found[2]) if found[2] else None)
        if batch and found[2] and not value:
            slips.append((len(result), "empty-variable", f"`{found[0]}` was empty"))
        result = shell.run.bounded(result + (found[0] if value is None and not batch else value or ""))
    result += text[position:]
    _note_slips(shell, result, slips)
    return result


def value_of(shell: Shell, name: str) -> str | None:
    run, env, name = shell.run, shell.settings.env, name.upper()
    if name in env:
        return env[name]
    if name == "CD":
        return paths.native(shell.settings.cwd)
    if name == "ERRORLEVEL":
        return shell.error_level()
    if name in _CHANGING:
        return unknown(f"%{name}%")
    if environment.is_always_set(run, name) or _was_inherited(shell, name):
        return environment.look_up(run, env, name)
    return None


def _was_inherited(shell: Shell, name: str) -> bool:
    """The log does not say. A name that the agent sets itself seldom is, and one that came back as typed was not."""
    run, source = shell.run, shell.frame.source
    if not is_known(name) or " " in name or (not source.batch and f"%{name}%" in run.scene.output.upper()):
        return False
    if name in source.assigned or environment.was_assigned_earlier(run, name):
        return environment.is_inherited(run, name)
    if source.batch and ("inherited", name) not in run.memory:
        run.memory["inherited", name], run.memory["cmd guessed", name] = run.decide(UNDECIDED), True
    return bool(run.memory.get(("inherited", name), True))


def _reference(shell: Shell, reference: str) -> str | None:
    """`NAME`, `NAME:~start,length` or `NAME:old=new`."""
    name, _, edit = reference.partition(":")
    value = value_of(shell, name) if is_known(name) else unknown("a variable")
    if value is None or not edit:
        return value
    if not is_known(value + edit):
        return unknown(f"part of %{describe(name)}%", value)
    if cut := _SLICE.fullmatch(edit):
        start, length = (int(each) if each and each != "-" else None for each in cut.groups())
        return value[start:][:length]
    old, _, new = edit.partition("=")
    if old.startswith("*"):
        at = value.lower().find(old[1:].lower())
        return value if at < 0 else new + value[at + len(old) - 1 :]
    shell.run.step(len(value) * len(new) >> 14)
    return re.sub(re.escape(old), lambda _: new, value, flags=re.I) if old else value


def _parameter(shell: Shell, found: re.Match[str]) -> str:
    frame = shell.frame
    if not found["digit"]:
        return found["sign"] or (frame.all_arguments if found["all"] else "")
    index = int(found["digit"])
    value = frame.source.file if not index and found["how"] else "".join(frame.arguments[index : index + 1])
    return _modified(shell, value, found["how"])


def _loop_value(shell: Shell, found: re.Match[str]) -> str:
    """In `%~nxf.bak` the variable is the last letter that names one."""
    values, letters = shell.frame.loop_values, (found[1] or "") + found[2]
    for at in reversed(range(len(letters))):
        if letters[at] in values:
            return _modified(shell, values[letters[at]], None if found[1] is None else letters[:at]) + letters[at + 1 :]
    return found[0]


def _modified(shell: Shell, value: str, how: str | None) -> str:
    if how is None:
        return value
    value, letters = value.removeprefix('"').removesuffix('"'), set(how.lower())
    if not letters or not value:
        return value
    if not is_known(value) and not known_part(value) and holes(value)[0].folder and letters in ({"f"}, {"n", "x"}):
        return value
    if not is_known(value + shell.settings.cwd) or letters & set("atz"):
        return unknown("part of a path")
    full = paths.native(paths.canonical(value, shell.settings.cwd))
    full += "\\" * (value.endswith("\\") and not full.endswith("\\"))
    drive, rest = ntpath.splitdrive(full)
    folder, slash, name = rest.rpartition("\\")
    stem, dot, extension = name.rpartition(".") if "." in name else (name, "", "")
    parts = {"d": drive, "p": folder + slash, "n": stem, "x": dot + extension}
    return "".join(part for letter, part in parts.items() if letter in letters) if letters & set(parts) else full


def _note_slips(shell: Shell, text: str, slips: list[tuple[int, str, str]]) -> None:
    for found in _WORD.finditer(text[:_LONGEST_LINE]) if slips else ():
        word = found[0].replace('"', "").rpartition("=")[2]
        for at, code, why in slips:
            if word and found.start() <= at <= found.end():
                cause = Cause(code=code, text=f"{why}, so the path became `{describe(word)}`.")
                shell.line_causes[word] = cause
                shell.run.explain(word, cause)
