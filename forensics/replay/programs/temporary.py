"""`mktemp`, whose random name is taken from the output where that shows it."""

import re
from collections.abc import Mapping
from itertools import count

from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.status import FAILURE, Status
from forensics.world.values import is_known, unknown
from parsers import paths

_TEMPLATE = re.compile(r"(.*?)(X{3,20})([^X/]*)", re.S)
_PRINTED_PATH = re.compile(r"[\w./+@-]{6,1000}")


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


PROGRAMS: Mapping[str, Program] = dict.fromkeys(["mktemp", "gmktemp"], mktemp)
