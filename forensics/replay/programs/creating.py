"""Programs that make files and folders, or change what is recorded about them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from forensics.replay.complaints import Reason
from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.destinations import afterwards, forget_if_new, settled
from forensics.replay.status import FAILURE, Odds, Status
from forensics.world.values import describe, is_known, unknown
from parsers import paths

_TEMPLATE = re.compile(r"(.*?)(X{3,20})([^X/]*)", re.S)
_PRINTED_PATH = re.compile(r"[\w./+@-]{6,1000}")
_MODE = re.compile(r"-[rwxXstugoa,+=-]+")
_SETS = {"chmod": "permissions", "chown": "owners", "chgrp": "groups", "chflags": "flags", "chattr": "attributes"}


def mkdir(process: Process) -> None:
    options = parse_options(process.args, "m mode")
    parents = options.has("p", "parents")
    for word in options.operands:
        word = settled(process, word)
        if (path := process.files.path(word)) and not process.world.node(path).witnessed:
            process.world.note(("made", path), process.run.call.key)
        process.files.make_folder(word, parents=parents, exist_ok=parents)
    process.print(unknown("the output of mkdir") * options.has("v", "verbose"))


def touch(process: Process) -> None:
    options, files = parse_options(process.args, "d date r reference t A"), process.files
    for word in options.operands:
        path = files.path(word := settled(process, word))
        if path and not ((entry := afterwards(process, path)) and entry.size):
            forget_if_new(process, word)
        target = files.operand(word)
        if target is None or options.has("c", "no-create"):
            continue
        if target.refusal:
            process.fail()
        elif target.node.absent:
            files.write(word, "", keeps_time=options.has("d", "date", "r", "reference", "t"))
        elif not target.node.witnessed:
            process.world.learn(target.path)
        elif not target.node.is_folder:
            process.world.put(target.path, replace(target.node, modified=process.run.scene.end))


def mktemp(process: Process) -> Status | None:
    options = parse_options(process.args, "p suffix")
    if process.complaints:
        return FAILURE
    template = options.operands[0] if options.operands else "tmp.XXXXXXXXXX"
    if options.has("t") and (process.world.macos or "XXX" not in template):
        template += ".XXXXXXXX"  # BSD takes a prefix
    folder, slash, name = template.rpartition("/")
    if options.has("p", "tmpdir", "t") or not options.operands:
        folder = options.value("p", "tmpdir") or process.getenv("TMPDIR") or unknown("the temporary folder")
    elif slash:
        folder = folder or "/"
    parts = _TEMPLATE.fullmatch(name + options.value("suffix", default="") if is_known(name) else "tmp.XXXXXXXXXX")
    if not parts:
        return FAILURE
    word = _printed_name(process, folder, parts) or _made_up_name(process, folder, parts)
    if path := process.files.path(word):
        process.world.note(("temporary", path), True)
        process.world.learn(paths.parent(path))
        process.world.remove(path)
    if options.has("d", "directory") and not options.has("u", "dry-run"):
        process.files.make_folder(word)
    elif not options.has("u", "dry-run"):
        process.files.write(word, "")
    process.print(word + "\n")
    return None


def _printed_name(process: Process, folder: str, parts: re.Match[str]) -> str | None:
    """The first path in the call's output that fits the template, and was not there before."""
    prefix, marks, suffix = parts.groups()
    if "mktemp words" not in process.run.memory:
        process.run.memory["mktemp words"] = list(dict.fromkeys(_PRINTED_PATH.findall(process.output[:200_000])))
    for word in process.run.memory["mktemp words"]:
        names = word.split("/")
        for index, name in enumerate(names):
            random = name[len(prefix) : len(name) - len(suffix)]
            fits = name == prefix + random + suffix and len(random) == len(marks) and random.isalnum()
            above = "/".join(names[:index])
            placed = above.rstrip("/") == folder.rstrip("/") if is_known(folder) else bool(prefix) and word[0] == "/"
            found = "/".join(names[: index + 1])
            is_a_word = len(random) > 6 and random.isalpha() and random.islower()
            if fits and placed and not is_a_word and _is_free(process, found):
                return found
    return None


def _made_up_name(process: Process, folder: str, parts: re.Match[str]) -> str:
    """The X's stay, so that nobody takes it for the real name."""
    prefix, marks, suffix = parts.groups()
    start = (paths.join(folder if is_known(folder) else "/tmp", prefix) if folder else prefix) + marks
    numbers = count(process.world.noted(("temporaries", start), 1))
    number = next(each for each in numbers if _is_free(process, f"{start}{each}{suffix}"))
    process.world.note(("temporaries", start), number + 1)
    return f"{start}{number}{suffix}"


def _is_free(process: Process, word: str) -> bool:
    path = process.files.path(word)
    return not path or not (process.world.noted(("temporary", path)) or process.world.node(path).witnessed)


def set_attributes(process: Process) -> Status | None:
    """No content changes, so there is no loss. But nothing records what a recursive change replaced."""
    args = [f"={word}" if _MODE.fullmatch(word) and word[1] != "-" else word for word in process.args]
    options = parse_options(args)
    for word in options.operands[not options.has("reference") :]:
        target = process.files.operand(word)
        if target and (target.refusal or (target.node.absent and not process.witnessed)):
            process.fail(Odds.SURE if target.refusal else Odds.LIKELY)
        if target and (target.refusal is Reason.MISSING or target.node.made_by_agent):
            continue
        if target and process.witnessed and not options.has("f", "silent", "quiet"):
            process.world.learn(target.path)
        if options.has("R", "recursive") and (target is None or target.node.is_folder or not target.node.kind):
            place = paths.native(target.path) if target else describe(word)
            what = f"the earlier {_SETS[process.name]} of all beneath {place}, which {process.name} -R replaced"
            process.run.unresolved(what)
    process.print(unknown(f"the output of {process.name}") * options.has("v", "verbose", "c", "changes"))
    return None


PROGRAMS: Mapping[str, Program] = {
    "mkdir": mkdir,
    "touch": touch,
    **dict.fromkeys(["mktemp", "gmktemp"], mktemp),
    **dict.fromkeys(_SETS, set_attributes),
}
