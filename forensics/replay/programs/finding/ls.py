"""`ls`, from which most is learnt of a disk that has no backup."""

import re
from collections.abc import Sequence
from dataclasses import replace

from forensics.replay.extents import Shape
from forensics.replay.options import Options, parse_options
from forensics.replay.path_lists import is_only_shown, other_paths
from forensics.replay.process import Process
from forensics.replay.programs.finding.ls_output import Reader
from forensics.replay.programs.finding.walking import Entry, is_placed, starting_point, walk
from forensics.replay.programs.selections import chosen_from, some_beneath
from forensics.replay.status import UNDECIDED, Status
from forensics.world import globs
from forensics.world.ages import ranks_by_time
from forensics.world.nodes import Listed
from forensics.world.values import is_known, unknown
from parsers.snapshots.interface import Kind

_LONG = ("l", "g", "o", "n", "full-time")
_LONG_LISTING = Shape(re.compile(r"[-dlbcps][-rwxsStT?]{9}\S? .+"), heading=re.compile(r"total [\d.,]+[BKMGT]?"))
_NOT_FOLLOWED = (*_LONG, *"CxmisQbFUfXvcu", "format", "sort", "classify", "group-directories-first")


def ls(process: Process) -> Status | None:
    options = parse_options(process.args, "D" if process.world.macos else "I w T ignore hide width sort time-style")
    if options.has("help", "version") or process.rejected_its_options:
        return process.prints_only()
    words = options.operands or ["."]
    follow = options.has("L", "H", "dereference") or not options.has(*_LONG, "d", "directory", "F")
    placed = [word for word in words if is_placed(process, word)]
    operands = [entry for word in placed if (entry := starting_point(process, word, follow=follow))]
    is_one_folder = len(words) == len(operands) == 1 and operands[0].node.is_folder
    if is_one_folder and options.has("l") and {name for name, _ in options.given} <= set("laAhtrSF"):
        process.shape = _LONG_LISTING
    real = Reader(process, options).learn(operands, headed=len(words) > 1) if process.seen else None
    operands = [replace(each, node=process.world.node(each.path)) for each in operands]
    unplaced = [word for word in words if not is_placed(process, word)]
    if real is not None:
        process.print(real)
    elif operands or unplaced:
        process.print(_expected(process, options, operands, unplaced))
    if unplaced or not all(each.node.exists for each in operands):
        return UNDECIDED if process.status().ok and not (real and process.witnessed) else None
    return None


def _expected(process: Process, options: Options, operands: Sequence[Entry], unplaced: Sequence[str]) -> str:
    by_rank = options.has("t", "S")
    if options.has(*_NOT_FOLLOWED) or (unplaced and by_rank):
        named = "".join(f"{word}\n" for word in options.operands if not process.files.node(word).is_folder)
        return _some_names(process, options, named, unknown("the output of ls"))
    as_itself = options.has("d", "directory")
    # An operand of unknown kind is taken for a file where it is one of several, as from a glob.
    is_folder = [
        not as_itself and (each.node.is_folder or (not each.node.kind and len(operands) == 1)) for each in operands
    ]
    files = [each for each, folder in zip(operands, is_folder, strict=True) if not folder]
    blocks = [
        _lines(process, options, [(each.word, each) for each in files]) + "".join(f"{word}\n" for word in unplaced)
    ]
    recursive, hidden = options.has("R", "recursive"), options.has("a", "A", "all", "almost-all")
    ignored = options.values("I", "ignore", "hide")

    def shows(entry: Entry) -> bool:
        return (hidden or not entry.name.startswith(".")) and not any(globs.matches(it, entry.name) for it in ignored)

    for top in sorted(
        (each for each, folder in zip(operands, is_folder, strict=True) if folder), key=lambda it: it.word
    ):
        needs = Listed.ALL if hidden else Listed.VISIBLE
        tree = walk(process, top, lambda entry: not entry.depth or (recursive and shows(entry)), needs=needs)
        held: dict[str, list[tuple[str, Entry]]] = {}
        for entry in filter(shows, tree.entries[1:]):
            held.setdefault(entry.word.rpartition("/")[0], []).append((entry.name, entry))
        unlisted = {each.path for each in tree.unlisted}
        for folder in tree.entered:
            heading = f"{folder.word}:\n" * (recursive or len(options.operands) > 1)
            names = ".\n..\n" * options.has("a", "all") + _lines(
                process, options, held.get(folder.word.removesuffix("/"), [])
            )
            if folder.path in unlisted and by_rank:
                names = _some_names(process, options, "", unknown(f"the names in {folder.word}"))
            elif folder.path in unlisted:
                here = folder.path == process.cwd
                names += other_paths(folder.path, "*", sure=True) if here else unknown(f"other names in {folder.word}")
                names += "\n"
            blocks.append(heading + names)
        blocks += [unknown("the rest of the listing") + "\n"] * bool(unlisted - {each.path for each in tree.entered})
    return "\n".join(filter(None, blocks))


def _some_names(process: Process, options: Options, operands: str, output: str) -> str:
    """The names in another folder are not paths from this one."""
    if options.operands not in ([], ["."]):
        output = chosen_from(process, operands, output)
    elif is_known(process.cwd) and not is_only_shown(process):
        output = some_beneath(process.cwd, "*", output)
    return output + "\n"


def _lines(process: Process, options: Options, named: Sequence[tuple[str, Entry]]) -> str:
    ordered = sorted(named, key=lambda pair: pair[0])
    if rank := options.last("t", "S"):
        places, sizes = [entry.path for _, entry in named], [entry.node.size for _, entry in named]
        found = ranks_by_time(process.world, places) if rank == "t" else sizes
        if found is None or (None in found and len(found) > 1):
            listed = "".join(f"{name}\n" for name, entry in named if not entry.depth)
            return _some_names(process, options, listed, unknown("names in an order that is not known"))
        ranks = dict(zip(places, found, strict=True))
        ordered.sort(key=lambda pair: -(ranks[pair[1].path] or 0))
    if options.has("r", "reverse"):
        ordered.reverse()
    slash = options.has("p")
    return "".join(f"{name}{'/' * (slash and entry.node.kind is Kind.FOLDER)}\n" for name, entry in ordered)
