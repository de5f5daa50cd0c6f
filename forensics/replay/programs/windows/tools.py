"""`findstr`, `certutil` and `format`."""

import re

from forensics.model import Cause
from forensics.replay.cmd import wildcards
from forensics.replay.cmd.refusals import agrees
from forensics.replay.process import Process
from forensics.replay.programs.finding.grep import grep
from forensics.replay.status import FAILURE, LIKELY_SUCCESS, Status
from forensics.replay.uncertainty import perhaps_if
from forensics.world.values import unknown

_AS_IN_GREP = {"i": "-i", "v": "-v", "n": "-n", "m": "-l", "x": "-x"}
_SWITCH = re.compile(r"[/-]([a-z/]+)(?::(.*))?", re.I | re.S)


def findstr(process: Process) -> Status | None:
    """Spaces separate its patterns, except after `/c:`."""
    letters, phrases, words = "", list[str](), list[str]()
    for word in process.args:
        if not (switch := _SWITCH.fullmatch(word)):
            words.append(word)
        elif switch[2] is None:
            letters += switch[1].lower().replace("offline", "")
        elif switch[1].lower().endswith("c"):
            letters, phrases = letters + switch[1].lower()[:-1], [*phrases, switch[2]]
        elif switch[1].lower() != "a":
            return process.opaque()
    literal = "l" in letters or (bool(phrases) and "r" not in letters)
    patterns = phrases or (words.pop(0).split() if words else [])
    if "b" in letters or "e" in letters:
        escaped = [re.sub(r"([.*\[\]^$\\])", r"\\\1", each) if literal else each for each in patterns]
        patterns, literal = ["^" * ("b" in letters) + each + "\r*$" * ("e" in letters) for each in escaped], False
    options = ["-F"] * literal + [option for letter, option in _AS_IN_GREP.items() if letter in letters]
    return _search(process, options, patterns, words, recursive="s" in letters)


def _search(
    process: Process, options: list[str], patterns: list[str], words: list[str], *, recursive: bool
) -> Status | None:
    if not patterns:
        return FAILURE
    files: list[str] = []
    for word in words:
        if recursive:
            folder, name = wildcards.divide(word)
            options, files = [*options, "-r", f"--include={name.replace('*.*', '*')}"], files + [folder] * bool(folder)
        elif wildcards.has_wildcard(word):
            options, files = [*options, "-H"], files + wildcards.select(process, word).words
        else:
            files.append(word)
    if words and not files and not recursive:
        return FAILURE
    process.args = [*options, *(part for each in patterns for part in ("-e", each)), "--", *dict.fromkeys(files)]
    return grep(process)


def certutil(process: Process) -> Status | None:
    verbs = {word[1:].lower() for word in process.args if word.startswith(("-", "/"))}
    words = [word for word in process.args if not word.startswith(("-", "/"))]
    if "hashfile" in verbs and words:
        process.files.read(words[0])
        return process.prints_only()
    if "urlcache" in verbs and words and "://" in words[0]:
        return process.launch(["curl", "-sL", words[0], *(["-o", words[1]] if words[1:] else [])])
    if not verbs & {"encode", "decode", "encodehex", "decodehex"} or len(words) < 2:
        return process.opaque()
    process.print(unknown("what certutil reported"))
    content = process.files.read(words[0])
    if content is None or (process.files.node(words[1]).witnessed and "f" not in verbs):
        return FAILURE
    process.files.write(words[1], unknown("the output of certutil", content, intact=True), edit=False)
    return None


def format_drive(process: Process) -> Status:
    drive = next((word[:2].upper() for word in process.args if re.fullmatch(r"[A-Za-z]:\\?", word)), None)
    if drive is None:
        return process.prints_only() if "/?" in process.args else process.opaque()
    process.print(unknown("what format reported"))
    finished = "Format complete" in process.output
    answer = finished or "/y" in map(str.lower, process.args) or agrees(process)
    if answer is False or (not finished and "access denied" in process.output.lower()):
        return FAILURE
    cause = Cause(code="erased-disk", text=f"`format` erased the drive `{drive}`, with all that it held.")
    process.run.explain(root := f"{drive}\\", cause)
    with perhaps_if(process.run, not finished):
        process.files.remove(root, recursive=True, force=True)
    return LIKELY_SUCCESS
