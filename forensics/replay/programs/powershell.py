"""`pwsh` and `powershell`."""

import base64
from collections.abc import Mapping

from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import working_folder
from forensics.replay.programs.children import is_all_unknown
from forensics.replay.run import Code
from forensics.replay.status import SUCCESS, Status
from forensics.world.values import from_evidence, unknown
from parsers.records import Dialect

# In the order in which an abbreviation is tried.
_WITH_VALUE = """command file encodedcommand executionpolicy workingdirectory windowstyle outputformat inputformat
    configurationname settingsfile psconsolefile version commandwithargs"""
_SHORT = {"ec": "encodedcommand", "ep": "executionpolicy", "wd": "workingdirectory", "w": "windowstyle", "i": ""}
_SHORT |= {"of": "outputformat", "if": "inputformat", "cwa": "commandwithargs", "s": ""}


def powershell(process: Process) -> Status | None:
    dialect = Dialect.POWERSHELL if process.name == "powershell" else Dialect.PWSH
    words, cwd = list(process.args), None
    mode = "command" if dialect is Dialect.POWERSHELL else "file"
    while words and words[0] != "-" and (words[0][:1] == "-" or (words[0][:1] == "/" and words[0][1:].isalpha())):
        given = words.pop(0).lstrip("-/").lower()
        option = _SHORT.get(given, next((name for name in _WITH_VALUE.split() if name.startswith(given)), ""))
        if option in ("command", "file", "encodedcommand", "commandwithargs"):
            mode = option
            break
        if option and words:
            value = words.pop(0)
            cwd = working_folder(process, value) if option.startswith("work") else cwd
    if words[:1] in ([], ["-"]):
        code = Code(text=process.read_stdin(), dialect=dialect)
    elif mode == "file":
        code = Code(text="", dialect=dialect, name=words[0], arguments=words[1:])
    elif mode == "encodedcommand":
        code = Code(text=_decoded(words[0]), dialect=dialect)
    else:
        code = Code(text=" ".join(words if mode == "command" else words[:1]), dialect=dialect)
    if is_all_unknown(process, code.text):
        return process.opaque()
    label = f"{process.name} -EncodedCommand" if mode == "encodedcommand" else None
    return process.interpret(code, label, process.child_context(cwd=cwd)) if code.text or code.name else SUCCESS


def _decoded(word: str) -> str:
    try:
        return from_evidence(base64.b64decode(word).decode("utf-16-le"))
    except ValueError:
        return unknown("an encoded command", word)


PROGRAMS: Mapping[str, Program] = dict.fromkeys(["pwsh", "powershell"], powershell)
