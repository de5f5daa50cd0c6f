"""`copy`, `move`, `ren`, `md` and `mklink`."""

from collections.abc import Iterator

from forensics.replay.cmd import wildcards
from forensics.replay.cmd.refusals import agrees, is_illegal, is_refused
from forensics.replay.cmd.switches import Arguments
from forensics.replay.complaints import Reason
from forensics.replay.process import Process
from forensics.replay.programs.transfers import Links, Policy, gather, place
from forensics.replay.status import FAILURE, Odds, Status
from forensics.replay.uncertainty import perhaps_if
from forensics.world.values import is_known, unknown
from parsers import paths
from parsers.snapshots.interface import Kind


def copy(process: Process, given: Arguments) -> Status | None:
    words = "\n".join(given.operands).replace("\n+", "+").replace("+\n", "+").split("\n")
    source, to, *extra = words + ["."] * (len(words) == 1)
    if extra or not source or not given.are_among("d v n y -y z a b l"):
        return FAILURE
    process.print(unknown("what copy reported"))
    parts = [source] if process.files.node(source).exists else list(filter(None, source.split("+")))
    parts = [wildcards.inside(part, "*") if process.files.node(part).is_folder else part for part in parts]
    sources = [word for part in parts for word in _sources(process, part)]
    if "+" in source and len(parts) < 2 and not process.files.node(source).exists:
        return None  # `copy /b file +,,` only gives the file a new time
    if len(parts) > 1 and len(words) == 1:
        to = parts[0]
    joins = len(parts) > 1 or (len(sources) > 1 and not _is_folder(process, to) and not wildcards.has_wildcard(to))
    if sources and (joins or paths.is_null_device(source)):
        text = "".join(process.files.read(word) or "" for word in sources)
        for _ in _if_allowed(process, given, to):
            process.files.write(to, text)
        return None
    for word in sources:
        target = _target(process, word, to)
        for _ in _if_allowed(process, given, target):
            place(process, gather(process, word, links=Links.FOLLOWED), target, Policy(keeps_time=True))
    return None


def move(process: Process, given: Arguments) -> Status | None:
    if len(given.operands) not in (1, 2) or not given.are_among("y -y"):
        return FAILURE
    source, to = [*given.operands, "."][:2]
    process.print(unknown("what move reported"))
    sources = _sources(process, source)
    if sum(map(is_known, sources)) > 1 and process.files.node(to).absent:
        return FAILURE  # it cannot move several files to one
    for word in sources:
        target = _target(process, word, to, is_folder=len(sources) > 1 or wildcards.has_wildcard(source))
        for _ in _if_allowed(process, given, target):
            process.files.move(word, target)
    return None


def rename(process: Process, given: Arguments) -> Status | None:
    """It never replaces a file, and takes no folder in the new name."""
    if len(given.operands) != 2 or given.switches or wildcards.divide(given.operands[1])[0]:
        return FAILURE
    source, pattern = given.operands
    for word in _sources(process, source):
        folder, name = wildcards.divide(word.rstrip("\\"))
        new = (
            (wildcards.renamed(name, pattern) if is_known(name) else name)
            if wildcards.has_wildcard(pattern)
            else pattern
        )
        is_respelled = is_known(name) and new.lower() == name.lower()
        if process.files.node(folder + new).witnessed and not is_respelled:
            process.fail(Odds.LIKELY)
        elif not is_refused(process, word, (Reason.EXISTS, Reason.DENIED)) and not is_respelled:
            process.files.move(word, folder + new)
    return None


def make_folder(process: Process, given: Arguments) -> Status | None:
    if given.switches or not given.operands:
        return FAILURE
    for word in given.operands:
        if is_illegal(word) or is_refused(process, word, [Reason.DENIED]):
            process.fail()
            continue
        is_there = process.files.node(word).witnessed
        process.files.make_folder(word, parents=True, exist_ok=True)
        if is_there:
            process.fail(Odds.LIKELY)
    return None


def make_link(process: Process, given: Arguments) -> Status | None:
    if len(given.operands) != 2 or not given.are_among("d h j"):
        return FAILURE
    (word, target), files = given.operands, process.files
    process.print(unknown("what mklink reported"))
    if is_refused(process, word, (Reason.EXISTS, Reason.DENIED)) or files.node(word, follow=False).witnessed:
        return Status(False, Odds.LIKELY, code=1)
    if given.has("h"):
        files.write(word, files.content(path) if (path := files.path(target)) else unknown("a linked file"))
    elif given.has("j") and (path := files.path(target)):
        files.link(paths.JUNCTION + paths.native(path), word)
    else:
        files.link(target, word)
    return None


def _sources(process: Process, word: str) -> list[str]:
    if wildcards.has_wildcard(word):
        words = wildcards.select(process, word).words
    else:
        words = [word] * (
            paths.is_null_device(word) or not (is_refused(process, word, [Reason.MISSING]) or is_illegal(word))
        )
    if not words:
        process.fail(Odds.LIKELY)
    return words


def _is_folder(process: Process, word: str) -> bool:
    return word.endswith(("\\", "/", ":", ".")) or process.files.node(word).is_folder


def _target(process: Process, source: str, to: str, *, is_folder: bool = False) -> str:
    name, (folder, pattern) = wildcards.divide(source.rstrip("\\"))[1], wildcards.divide(to)
    if wildcards.has_wildcard(pattern):
        return folder + (wildcards.renamed(name, pattern) if is_known(name) else name)
    is_folder = is_folder and process.files.node(to).kind is not Kind.FILE and not process.files.node(to).absent
    return wildcards.inside(to, name) if is_folder or _is_folder(process, to) else to


def _if_allowed(process: Process, given: Arguments, target: str) -> Iterator[None]:
    """Yields once, unless the write is refused. Only the output tells whether it asked first."""
    if is_illegal(target) or is_refused(process, target, [Reason.DENIED]):
        process.fail()
        return
    folder = wildcards.divide(target)[0]
    if folder and is_refused(process, folder, [Reason.MISSING]):
        return
    prompt = f"{wildcards.divide(target)[1]}? (yes/no/all)".lower()
    asks = given.has("-y") and process.files.node(target).exists
    asks = not given.has("y") and (asks or prompt in process.output.lower())
    answer = agrees(process) if asks else True
    if answer is not False:
        with perhaps_if(process.run, answer is None):
            yield
