"""`del` and `rd`."""

import re
from itertools import pairwise

from forensics.model import Cause, FileAction
from forensics.replay.cmd import wildcards
from forensics.replay.cmd.refusals import agrees, is_illegal, is_refused, spoke_unexpectedly
from forensics.replay.cmd.switches import Arguments
from forensics.replay.complaints import Reason
from forensics.replay.effects import Assurance
from forensics.replay.process import Process
from forensics.replay.programs.removing import remove_empty_folder
from forensics.replay.status import FAILURE, LIKELY_SUCCESS, UNDECIDED, Odds, Status
from forensics.replay.uncertainty import perhaps_if
from forensics.world.values import holes, is_known, unknown
from parsers import paths
from parsers.snapshots.interface import Kind

_DELETED = re.compile(r"^Deleted file - ([^\r\n?\ufffd]+)\r?$", re.M)


def delete(process: Process, given: Arguments) -> Status:
    """It reports success even where it found nothing, or was refused."""
    if not given.operands or not given.are_among("p f s q a"):
        return FAILURE
    _explain_stray_spaces(process, given.operands)
    by_attribute = bool(given.switches.get("a"))
    with perhaps_if(process.run, by_attribute or (not given.has("s") and spoke_unexpectedly(process))):
        found = [_delete(process, given, word) for word in given.operands]
    process.print(unknown("what del removed") * given.has("s"))
    return LIKELY_SUCCESS if all(found) else Status(False, Odds.LIKELY, code=1)


def _delete(process: Process, given: Arguments, word: str) -> bool:
    files, run = process.files, process.run
    folder, name = wildcards.divide(word)
    if is_illegal(word) or wildcards.has_wildcard(folder) or is_refused(process, folder or ".", [Reason.MISSING]):
        return False
    if not is_known(word + process.cwd) and files.path(word) is None:
        files.unknown_operand(FileAction.REMOVED, word)
        return True
    if not wildcards.has_wildcard(name) and (name in ("", ".", "..") or files.node(word).is_folder):
        run.explain(everything := wildcards.inside(word, "*"), *run.causes.get(word, ()))
        word, name = everything, "*"
    asks = given.has("p") or (name in ("*", "*.*") and not given.has("q"))
    answer = agrees(process) if asks else True
    if answer is False:
        return True
    with perhaps_if(process.run, answer is None or given.has("p")):
        if given.has("s") or wildcards.has_wildcard(name):
            _delete_matches(process, word, recursive=given.has("s"))
        else:
            files.remove(word)
    return True


def _delete_matches(process: Process, word: str, *, recursive: bool) -> None:
    files = process.files
    listed, exhaustive = _learn_what_it_listed(process, word) if recursive else (set(), False)
    selection = wildcards.select(process, word, recursive=recursive)
    none_found = files.operand(word, follow=False)
    if none_found and none_found.refusal is Reason.MISSING and not selection.matches:
        return
    for each in selection.matches:
        if each.path in listed:
            files.remove(each.word, force=True, assurance=Assurance.SHOWN)
        elif not exhaustive or not each.path.isascii():  # the console's code page garbles other names
            with perhaps_if(process.run, not each.sure):
                files.remove(each.word, force=True)
    if selection.further and not exhaustive:
        files.unknown_operand(
            FileAction.REMOVED, selection.further, matched=process.witnessed and not selection.matches
        )
    if recursive:
        named = (said[0].rstrip() for said in _DELETED.finditer(process.output) if _is_reached(process, word, said[1]))
        _claim(process, word, next(named, ""))


def _is_reached(process: Process, word: str, name: str) -> bool:
    folder, pattern = wildcards.divide(word)
    if not (top := process.files.path(folder or ".")) or wildcards.fits(pattern, wildcards.divide(name)[1]) is False:
        return False
    return any(paths.is_within(paths.canonical(name), each) for each in (top, paths.canonical(folder, process.cwd)))


def _learn_what_it_listed(process: Process, word: str) -> tuple[set[str], bool]:
    """The files that `del /s` named, and whether it removed no others."""
    if not (seen := process.seen):
        return set(), False
    names, listed = _DELETED.findall(seen.text), set()
    for name in names:
        path = process.files.path(name, follow=False) if _is_reached(process, word, name) else None
        if path and (seen.alone or not process.world.node(path).absent):
            process.world.learn(path, Kind.FILE)
            listed.add(path)
    legible = len(names) == seen.text.count("Deleted file - ")
    return listed, bool(listed) and legible and seen.whole and not process.run.scene.cut_short


def remove_folder(process: Process, given: Arguments) -> Status | None:
    if not given.operands or not given.are_among("s q"):
        return FAILURE
    files, left_some = process.files, False
    _explain_stray_spaces(process, given.operands)
    answer = agrees(process) if given.has("s") and not given.has("q") else True
    doubt = spoke_unexpectedly(process) or answer is None
    for spelled in given.operands:
        word = spelled.rstrip("\\/") if spelled.rstrip("\\/")[-1:] not in ("", ":") else spelled
        process.run.explain(word, *process.run.causes.get(spelled, ()))
        node = files.node(word, follow=False)
        reasons = [Reason.MISSING, Reason.NOT_A_FOLDER] + [Reason.NOT_EMPTY, Reason.DENIED] * (not given.has("s"))
        if is_refused(process, word, reasons) or is_illegal(word) or wildcards.has_wildcard(word):
            process.fail()
        elif answer is False or (node.kind is Kind.FILE and node.exists):
            process.fail(Odds.LIKELY)
        elif node.kind is Kind.LINK:  # a junction goes, and what it leads to stays
            files.remove(word)
        elif not given.has("s"):
            if not doubt:
                remove_empty_folder(process, word)
        elif not is_known(word):
            with perhaps_if(process.run, doubt or not holes(word)[0].folder):
                files.unknown_operand(FileAction.REMOVED, word)
        else:
            with perhaps_if(process.run, doubt):
                files.remove(word, recursive=True)
            top = files.path(word) or word
            said = (each for each in process.complaints for name in each.operands if _is_beneath(process, name, top))
            _claim(process, word, line := next((each.line for each in said), ""))
            left_some |= bool(line)
    return UNDECIDED if left_some else None  # it can report success though it was refused within the folder


def _is_beneath(process: Process, word: str, top: str) -> bool:
    return paths.is_within(process.files.path(word) or "", top)


def _claim(process: Process, word: str, line: str) -> None:
    """A line of the output that only an empty variable explains tells for the path on which it was empty."""
    if line and any(cause.code == "empty-variable" for cause in process.run.causes.get(word, ())):
        process.flush()
        process.print(line + "\r\n", firm=True)
        process.flush()


def _explain_stray_spaces(process: Process, words: list[str]) -> None:
    for first, second in pairwise(words[:20]):
        if first != "\\" and process.files.node(meant := f"{first} {second}").exists:
            cause = Cause(code="stray-space", text=f"A space made two paths of `{meant}`: `{first}` and `{second}`.")
            process.run.explain(first, cause)
            process.run.explain(second, cause)
