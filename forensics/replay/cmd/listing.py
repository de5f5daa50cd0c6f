"""`dir` and `type`."""

import re

from forensics.replay.alignment import Seen
from forensics.replay.cmd import wildcards
from forensics.replay.cmd.refusals import is_illegal, is_refused
from forensics.replay.cmd.switches import Arguments
from forensics.replay.process import Process
from forensics.replay.programs.viewing import cat
from forensics.replay.status import FAILURE, Status, likely
from forensics.world.nodes import Listed
from forensics.world.values import is_known, unknown
from parsers import paths
from parsers.snapshots.interface import Kind

_HEADING = re.compile(r" Directory of (.+)")
_ROW = re.compile(r"\d[\d./-]{5,10} +\d\d?:\d\d(?: ?[AP]M)? +(?:<(DIR|JUNCTION|SYMLINKD?)> +|\d[\d,.\xa0]* )(.+)")
_LINK = re.compile(r"(.+?) \[(.+)\]")
_NOT_A_NAME = re.compile(r'[<>|"*?\ufffd]|^File Not Found$|^\s|\s$')


def type_files(process: Process, given: Arguments) -> Status | None:
    words = []
    for word in given.operands:
        if wildcards.has_wildcard(word):
            words += wildcards.select(process, word).words
        elif paths.is_null_device(word) or not (is_refused(process, word) or is_illegal(word)):
            words.append(word)
    if not words or given.switches:
        return FAILURE
    process.args = ["--", *words]
    cat(process)
    return None


def list_folder(process: Process, given: Arguments) -> Status:
    attributes = given.switches.get("a", "")
    folders = False if "-d" in attributes else True if "d" in attributes else None
    filtered = bool(attributes.replace("-d", "").strip("d"))
    words = [_pattern(process, word) for word in given.operands or ["*"]]
    if (seen := process.seen) and not given.has("w", "d", "x", "q", "l", "-n"):
        everything = len(words) == 1 and wildcards.divide(words[0])[1] in ("*", "*.*") and not attributes
        listed = Listed.NO if not (everything and seen.exact) else Listed.ALL if given.has("a") else Listed.VISIBLE
        if not given.has("b"):
            _learn_table(process, seen, listed)
        elif seen.alone and len(words) == 1:
            _learn_names(process, seen, words[0], folders, Listed.NO if given.has("s") else listed)
    lines = []
    for word in words:
        selection = wildcards.select(process, word, recursive=given.has("s"), folders=folders)
        for each in selection.matches:
            if each.sure and (given.has("a") or paths.basename(each.path) != ".git"):
                lines.append(paths.native(each.path) if given.has("s") else paths.basename(each.path))
        lines = sorted(lines, key=lambda line: [part.upper() for part in wildcards.divide(line)])
        lines += [selection.further] * bool(selection.further)
    if given.has("b") and not filtered and given.switches.get("o", "n") in ("", "n"):
        process.print("".join(f"{line}\r\n" for line in lines))
    else:
        process.print(unknown("the output of dir") + "\r\n")
    return likely(True if any(map(is_known, lines)) or not given.operands else None if lines else False)


def _pattern(process: Process, word: str) -> str:
    node, name = process.files.node(word), wildcards.divide(word)[1]
    is_folder = node.is_folder or name in ("", ".", "..") or (node.kind is None and not node.absent and "." not in name)
    return wildcards.inside(word, "*") if is_folder and not wildcards.has_wildcard(word) else word


def _learn_names(process: Process, seen: Seen, word: str, folders: bool | None, listed: Listed) -> None:
    prefix, pattern = wildcards.divide(word)
    top, lines = process.files.path(prefix or "."), seen.text.splitlines()
    kind = None if folders is None else Kind.FOLDER if folders else Kind.FILE
    # An error in another language is a sentence, and no name ends with a dot.
    names = [line for line in lines if line and not _NOT_A_NAME.search(line) and not line.endswith(".")]
    names = [name for name in names if wildcards.fits(pattern, wildcards.divide(name)[1]) is not False]
    if top is None or not names or (process.run.call.exit_code and len(names) == 1):
        return
    for name in names:
        path = process.files.path(name if paths.is_windows(name) else paths.join(top, name), follow=False)
        if path and paths.is_within(path, top):
            process.world.learn(path, kind)
    if listed and len(names) == len(lines) and not any("\\" in name for name in names):
        _learn_listing(process, top, dict.fromkeys(names), listed)


def _learn_table(process: Process, seen: Seen, listed: Listed) -> None:
    folder, names = None, dict[str, Kind | None]()
    for line in seen.text.splitlines():
        if heading := _HEADING.fullmatch(line):
            folder, names = process.files.path(heading[1]), {}
        elif folder and (row := _ROW.fullmatch(line)) and not _NOT_A_NAME.search(row[2].replace(paths.JUNCTION, "")):
            link = _LINK.fullmatch(row[2]) if row[1] not in (None, "DIR") else None
            name = link[1] if link else row[2]
            if name not in (".", "..") and (path := process.files.path(paths.join(folder, name), follow=False)):
                names[name] = Kind.LINK if link else Kind.FOLDER if row[1] else Kind.FILE
                target = link and paths.JUNCTION * (row[1] == "JUNCTION") + link[2].removeprefix(paths.JUNCTION)
                process.world.learn(path, names[name], target=target)
        elif folder and " File(s) " in line:
            _learn_listing(process, folder, names, listed)
            folder = None
        elif line.strip():
            folder = folder if listed is Listed.NO else None  # a row that cannot be read leaves the listing open


def _learn_listing(process: Process, folder: str, names: dict[str, Kind | None], listed: Listed) -> None:
    """A home folder hides much by attribute, and not by a leading dot."""
    hides = listed is Listed.VISIBLE and paths.is_within(process.run.scene.home or "", folder)
    process.world.learn_listing(folder, names, Listed.NO if hides else listed)
