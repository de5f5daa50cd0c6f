"""Programs that encode text, so that it can be had back."""

import base64
import re
from collections.abc import Mapping

from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import number, read_all, read_each
from forensics.replay.programs.text.filtering import as_bytes, as_text, reworked
from forensics.replay.status import FAILURE, Status
from forensics.world.values import from_evidence, is_known

_DUMPS = {"od": "A j N S t address-radix format read-bytes skip-bytes", "hexdump": "e f n s", "hd": "e f n s"}


def encode(process: Process) -> Status | None:
    options = parse_options(process.args, "w b o wrap break input output")
    # To GNU `-i` is a switch, and to BSD it names the input, which is then an operand either way.
    read = read_each(process, options.operands or options.values("input"))
    if not read:
        return FAILURE
    text, is_base32 = read[0][1], process.name == "base32"
    if options.has("d", "D", "decode"):
        result = decoded(text, is_base32) if process.name != "basenc" else reworked(text)
    elif is_known(text) and process.name == "base64":
        result = wrapped(
            base64.b64encode(as_bytes(text)).decode(), options.value("w", "b", "wrap", "break", default="76")
        )
    else:
        result = reworked(text)
    deliver(process, options.value("o", "output"), result)
    return None


def wrapped(text: str, width: str) -> str:
    size = max(number(width) or 0, 0)
    return "".join(text[at : at + size] + "\n" for at in range(0, len(text), size)) if size else text


def decoded(text: str, is_base32: bool = False) -> str:
    letters = "".join(text.split())
    try:
        return as_text(base64.b32decode(letters) if is_base32 else base64.b64decode(letters, validate=True))
    except ValueError:
        return reworked(text)


def deliver(process: Process, target: str | None, text: str) -> None:
    if target is None or target == "-":
        process.print(text)
    else:
        process.files.write(target, text)


def xxd(process: Process) -> None:
    args = [{"-ps": "-p", "-plain": "-p", "-revert": "-r", "-len": "-l", "-cols": "-c"}.get(a, a) for a in process.args]
    options = parse_options(args, "c g l s o n")
    if (text := process.files.read((options.operands or ["-"])[0])) is None:
        return
    result = reworked(text, intact=not options.has("l", "s"))
    if options.has("r") and options.has("p") and re.fullmatch(r"(?:\s*+[0-9a-fA-F]{2})*+\s*", text, re.A):
        result = from_evidence(as_text(bytes.fromhex(text)))
    if options.has("r") and len(options.operands) > 1:  # it patches a file, and does not truncate it
        old = read_all(process, options.operands[1:2]) if process.files.node(options.operands[1]).exists else ""
        process.files.write(options.operands[1], reworked(old, result, intact=False) if old else result, edit=True)
    else:
        deliver(process, options.operands[1] if len(options.operands) > 1 else None, result)


def dump(process: Process) -> None:
    options = parse_options(process.args, _DUMPS[process.name], attached="w")
    is_part = options.has("j", "N", "n", "s", "read-bytes", "skip-bytes")
    process.print(reworked(read_all(process, options.operands), intact=not is_part))


def iconv(process: Process) -> None:
    options = parse_options(process.args, "f t o from-code to-code output")
    text, target = read_all(process, options.operands), options.value("o", "output")
    if target is None:
        process.print(reworked(text))
    elif process.status().ok:
        process.files.write(target, reworked(text), edit=target in options.operands)


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(("base64", "base32", "basenc"), encode),
    **dict.fromkeys(_DUMPS, dump),
    "iconv": iconv,
    "xxd": xxd,
}
