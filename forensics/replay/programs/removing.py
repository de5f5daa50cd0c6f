"""Programs that remove files."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, starmap

from forensics.model import Cause
from forensics.replay.effects import Assurance, FileEffect
from forensics.replay.options import parse_options
from forensics.replay.path_lists import UNEXPANDED
from forensics.replay.process import Process, Program
from forensics.replay.status import FAILURE, Odds, Status
from forensics.world import globs
from forensics.world.values import further_paths, holes, is_known, unknown
from parsers import paths
from parsers.snapshots.interface import Kind

_REMOVED = re.compile(r"removed (directory:? )?['‘\"](.+)['’\"]")


def rm(process: Process) -> Status | None:
    options, files = parse_options(process.args), process.files
    if options.has("help", "version") or process.rejected_its_options:
        return process.prints_only()
    recursive, verbose = options.has("r", "R", "recursive"), options.has("v", "verbose")
    asks = options.last("f", "force", "i", "I", "interactive") in ("i", "I", "interactive")
    asks = asks and options.value("interactive") != "never"
    asks = asks and (not options.has("I") or recursive or len(options.operands) > 3)
    answers = process.read_stdin() if asks else "y"
    if not answers:
        return None  # with nobody to answer, it removes nothing
    assurance = Assurance.FOLLOWS if answers.startswith("y") and "n" not in answers else Assurance.POSSIBLE
    force = options.has("f", "force")
    if not options.operands and not force:
        return FAILURE
    _explain_stray_spaces(process, options.operands)
    listed = _learn_what_it_listed(process, options.operands) if verbose else []
    for word in options.operands:
        is_root = files.path(word, follow=False) == "/" and not options.has("no-preserve-root")
        if paths.basename(word) in (".", "..") or is_root:
            process.fail()
        elif options.has("d", "dir") and not recursive and files.node(word, follow=False).is_folder:
            remove_empty_folder(process, word)
        else:
            first = len(process.run.effects)
            files.remove(word, recursive=recursive, force=force, assurance=assurance)
            if any(not hole.folder and not hole.label.startswith("$") for hole in holes(word.removesuffix(UNEXPANDED))):
                _mark_as_selection(process, first)
    for path in listed:  # those that a glob reached before they had a name
        if files.world.node(path).exists and not files.world.node(path).is_folder:
            files.remove(path, force=True, assurance=assurance)
    process.print(unknown("what rm removed") * verbose)
    return None


def _mark_as_selection(process: Process, first: int) -> None:
    effects = process.run.effects
    for index, effect in enumerate(effects[first:], first):
        if isinstance(effect, FileEffect) and effect.pattern and globs.has_magic(effect.pattern):
            effects[index] = replace(effect, selected=True)


def _learn_what_it_listed(process: Process, words: Sequence[str]) -> list[str]:
    """`rm -v` names all that it removes: GNU as `removed 'x'`, and BSD bare, which other output could pass for."""
    files, seen = process.files, process.seen
    if seen is None:
        return []
    named = {files.path(word.rstrip("/") or word, follow=False) for word in words}
    patterns = [(each.folder, each.pattern) for word in words for each in holes(word) if each.folder and each.pattern]
    found: dict[str, Kind | None] = {}
    for line in seen.text.splitlines():
        if said := _REMOVED.fullmatch(line):
            word, kind = said[2], Kind.FOLDER if said[1] else Kind.FILE
        elif process.world.macos and seen.alone and line and "…" not in line:
            word, kind = line, None
        else:
            continue
        path = files.path(word.rstrip("/") or word, follow=False)
        if path and _is_reached(path, named, patterns) and not process.world.node(path).witnessed:
            found[path] = kind
    for path, kind in found.items():
        process.world.learn(path, kind)
    return list(found)


def _is_reached(path: str, named: Collection[str | None], patterns: Sequence[tuple[str, str]]) -> bool:
    if any(paths.is_within(path, top) and globs.covers_path(top, rest, path) for top, rest in patterns):
        return True
    return any(each in named for each in paths.upwards(path))


def _explain_stray_spaces(process: Process, words: Sequence[str]) -> None:
    """Two operands that are one path between them, while one of them names nothing."""
    files = process.files
    for first, second in pairwise(words[:20]):
        meant = next((word for word in (f"{first} {second}", first + second) if files.node(word).exists), None)
        if meant and not (files.node(first).exists and files.node(second).exists):
            cause = Cause(code="stray-space", text=f"A space made two paths of `{meant}`: `{first}` and `{second}`.")
            process.run.explain(first, cause)
            process.run.explain(second, cause)


def remove_empty_folder(process: Process, word: str) -> bool:
    """Nothing is lost with it, so it has no effect of its own."""
    target = process.files.operand(word, follow=False)
    if target is None:
        return True
    if target.refusal or (not process.witnessed and (target.node.absent or process.world.children(target.path).nodes)):
        process.fail(Odds.SURE if target.refusal else Odds.LIKELY)
        return False
    if process.witnessed or process.world.children(target.path).complete:
        process.world.remove(target.path)
    return True


def rmdir(process: Process) -> None:
    options = parse_options(process.args)
    for word in options.operands:
        if options.has("ignore-fail-on-non-empty"):
            continue
        while remove_empty_folder(process, word) and options.has("p", "parents") and is_known(word):
            if not (word := word.rstrip("/").rpartition("/")[0]):
                break


def unlink(process: Process) -> None:
    for word in parse_options(process.args).operands[:1]:
        process.files.remove(word)


def trash(process: Process) -> Status | None:
    options = parse_options(process.args, "trash-dir")
    if options.has("l", "list") or not options.operands:
        return _empty_trash(process) if options.has("e", "empty") else process.prints_only()
    cause = Cause(code="trash", text=f"`{process.name}` put it in the trash, where it stays until that is emptied.")
    for word in options.operands:
        process.run.explain(word := word.rstrip("/") or word, cause)
        process.files.remove(word, recursive=True, force=options.has("f", "force"))
    process.print(unknown("what went to the trash") * options.has("v", "verbose"))
    return None


def _empty_trash(process: Process) -> Status:
    """With a number of days, only the older part goes."""
    options = parse_options(process.args)
    folder = ".Trash" if process.world.macos else ".local/share/Trash/files"
    if process.run.scene.home and not options.has("dry-run"):
        some = any(word.isdecimal() for word in options.operands)
        assurance = Assurance.POSSIBLE if some else Assurance.FOLLOWS
        process.files.remove(f"{process.run.scene.home}/{folder}", recursive=True, force=True, assurance=assurance)
    return process.status()


def gio(process: Process) -> Status | None:
    verb, *rest = process.args or [""]
    if verb == "trash" and "--restore" not in rest:
        process.args = rest
        return trash(process)
    if kin := {"remove": "rm", "move": "mv", "copy": "cp", "cat": "cat", "mkdir": "mkdir"}.get(verb):
        return process.launch([kin, *rest])
    return process.prints_only() if verb in ("info", "list", "tree", "open", "mime") else process.opaque()


def rimraf(process: Process) -> None:
    """It expands patterns itself: always before release 4, and since then with `--glob`."""
    options = parse_options(process.args)
    for word in options.operands:
        if process.files.path(word) == "/" and not options.has("no-preserve-root"):
            process.fail()
            continue
        if not (is_known(word + process.cwd) and globs.has_magic(word)) or options.has("G", "no-glob"):
            process.files.remove(word.rstrip("/") or word, recursive=True, force=True)
            continue
        found = globs.expand(process.world, word, process.cwd, recursive=True)
        assurance = Assurance.FOLLOWS if options.has("g", "glob") else Assurance.POSSIBLE
        for each in (*found.words, *starmap(further_paths, found.unlisted)):
            process.files.remove(each, recursive=True, force=True, assurance=assurance)


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(["rm", "grm", "srm"], rm),
    **dict.fromkeys(["trash", "trash-put", "rmtrash", "gvfs-trash"], trash),
    "rmdir": rmdir,
    "unlink": unlink,
    "trash-empty": _empty_trash,
    "trash-list": Process.prints_only,
    "gio": gio,
    "rimraf": rimraf,
}
