"""`[Environment]`, `[Convert]` and `[Text.Encoding]`."""

import base64
from collections.abc import Mapping
from functools import partial

from forensics.replay import environment
from forensics.replay.powershell.cmdlets import operations
from forensics.replay.powershell.cmdlets.targets import native
from forensics.replay.powershell.invocation import Invocation, StaticMember
from forensics.replay.powershell.shell import ScriptError
from forensics.replay.powershell.values import Object, Value, derived, to_integer, to_text
from forensics.world.values import from_evidence, is_known, unknown
from parsers import paths

_IN_THE_PROFILE = {
    "userprofile": "",
    **dict.fromkeys(["mydocuments", "personal"], "Documents"),
    **dict.fromkeys(["desktop", "desktopdirectory"], "Desktop"),
    **{f"my{name.lower()}": name for name in ("Pictures", "Music", "Videos")},
}
_IN_A_WINDOWS_PROFILE = {"applicationdata": "AppData/Roaming", "localapplicationdata": "AppData/Local"}
_CODECS = {"utf8": "utf-8", "default": "utf-8", "ascii": "ascii", "unicode": "utf-16-le", "latin1": "latin-1"}


def _set_variable(call: Invocation) -> None:
    name, value, target = [*map(to_text, call.arguments), "", "", ""][:3]
    if target.lower() in ("", "process", "0"):
        call.shell.setenv(name, value)
    else:
        call.run.unresolved(f"a lasting change to the variable {name}")


def _folder_path(call: Invocation) -> Value:
    name, home = to_text(call.argument(0)).lower(), call.run.scene.home
    below = (_IN_THE_PROFILE | (_IN_A_WINDOWS_PROFILE if call.shell.windows else {})).get(name)
    if below is None or not home:
        return unknown(f"the folder {name}")
    if call.shell.windows and call.world.node(f"{home}/OneDrive/{below}").exists and below:
        below = f"OneDrive/{below}"  # which has taken the folder over
    return native(call, paths.join(home, below).rstrip("/"))


def _to_base64(call: Invocation) -> Value:
    text = operations.from_bytes(call.argument(0))
    if not is_known(text):
        return unknown("encoded text", text, intact=True)
    return call.run.bounded(base64.b64encode(text.encode(errors="surrogateescape")).decode())


def _from_base64(call: Invocation) -> Value:
    if not is_known(text := to_text(call.argument(0))):
        return unknown("decoded text", text, intact=True)
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise ScriptError("The input is not a valid Base-64 string.") from None


def _to_number(call: Invocation) -> Value:
    number = to_integer(call.argument(0)) if len(call.arguments) == 1 else None
    return unknown("a number") if number is None else number


def _encoding(codec: str, _: Invocation) -> Value:
    def get_bytes(call: Invocation) -> Value:
        text = to_text(call.argument(0))
        return text.encode(codec, errors="replace") if is_known(text) else text

    def get_string(call: Invocation) -> Value:
        text = operations.from_bytes(call.argument(0))
        if not is_known(text):
            return text
        return from_evidence(text.encode(errors="surrogateescape").decode(codec, errors="replace"))

    return Object("Text.Encoding", methods={"getbytes": get_bytes, "getstring": get_string})


MEMBERS: Mapping[tuple[str, str], StaticMember] = {
    ("environment", "getenvironmentvariable"): lambda call: call.shell.getenv(to_text(call.argument(0))),
    ("environment", "getenvironmentvariables"): lambda call: environment.listing(call.shell.env),
    ("environment", "setenvironmentvariable"): _set_variable,
    ("environment", "expandenvironmentvariables"): lambda call: call.shell.expand_percents(to_text(call.argument(0))),
    ("environment", "getfolderpath"): _folder_path,
    ("environment", "currentdirectory"): lambda call: native(call, call.shell.process_cwd),
    ("environment", "newline"): lambda call: call.shell.newline,
    ("environment", "username"): lambda call: call.shell.getenv("USERNAME"),
    **{
        ("environment", name): lambda _: unknown("a fact of the machine")
        for name in ("osversion", "machinename", "version", "processorcount", "is64bitprocess")
    },
    ("convert", "tobase64string"): _to_base64,
    ("convert", "frombase64string"): _from_base64,
    **{("convert", name): _to_number for name in ("toint32", "toint64")},
    **{
        ("convert", name): lambda call: derived("converted text", call.arguments, intact=True)
        for name in ("tostring", "tohexstring", "fromhexstring")
    },
    **{("text.encoding", name): partial(_encoding, codec) for name, codec in _CODECS.items()},
    **{(f"text.{name}encoding", "new"): partial(_encoding, _CODECS[name]) for name in ("utf8", "ascii", "unicode")},
}
