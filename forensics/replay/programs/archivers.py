"""tar, zip, unzip and 7z."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.archive_contents import extract, member_name, members_of, pack
from forensics.replay.programs.arguments import from_folder, read_names
from forensics.replay.programs.destinations import write_file
from forensics.replay.programs.transfers import Links, Member, Policy, Wanted, beneath, consume, gather, named_from
from forensics.replay.status import FAILURE, LIKELY_SUCCESS, Status
from forensics.world import globs
from forensics.world.values import is_known, unknown
from parsers import paths
from parsers.snapshots.interface import Kind

_TAR_VALUED = """f file C directory T files-from X exclude-from exclude I use-compress-program strip-components b
    H format owner group mode mtime transform xform sort N newer newer-mtime g listed-incremental
    to-command warning"""
_VERSION_CONTROL = (".git", ".gitignore", ".gitattributes", ".gitmodules", ".svn", ".hg", ".hgignore", "CVS")
_ZIP_LONG = {"recurse-paths": "r", "move": "m", "junk-paths": "j", "symlinks": "y", "quiet": "q", "delete": "d"}
_ZIP_MISSED = re.compile(r"zip warning: name not matched: (.+)")


def _take(process: Process, word: str, spelled: str, wanted: Wanted | None, links: Links, deep: bool) -> list[Member]:
    within = wanted and (lambda name, is_folder: wanted(beneath(spelled.rstrip("/"), name), is_folder))
    return named_from(member_name(spelled), gather(process, word, within, links, recursive=deep))


def _store(process: Process, archive: str, members: Sequence[Member], *, adds: bool, moves: bool) -> None:
    files, path = process.files, process.files.path(archive)
    members = [member for member in members if not path or member.path != path]
    old = files.content(path) if adds and path and files.node(archive).witnessed else ""
    earlier = members_of(process, old) if old else []
    rest = [Member(name=unknown("its earlier members"), kind=Kind.FILE, content=old)] if earlier is None else earlier
    content = pack(process, [*rest, *members])
    if archive == "-":
        process.print(content)
    elif not (files.write(archive, content, edit=True) if adds and path else write_file(process, archive, content)):
        return
    if moves:
        consume(process, members, archive)


def _is_named(patterns: Sequence[str], name: str) -> bool:
    return any(globs.matches(member_name(each) + tail, name) for each in patterns for tail in ("", "/*"))


def _tar_arguments(args: Sequence[str]) -> list[str]:
    """`tar czf a b` is `tar -c -z -f a b`."""
    if not args or args[0].startswith("-"):
        return list(args)
    rest, words = list(args[1:]), []
    for letter in args[0]:
        words += [f"-{letter}", *([rest.pop(0)] if rest and letter in _TAR_VALUED.split() else [])]
    return words + rest


def _tar_operands(process: Process, args: Sequence[str]) -> tuple[list[tuple[str, str]], str]:
    """Each operand with the folder that the `-C`s before it lead to, and the last such folder."""
    found, folder = list[tuple[str, str]](), ""
    while args:
        options = parse_options(args, _TAR_VALUED, in_order=True)
        for name, value in options.given:
            if name in ("C", "directory") and value:
                folder = from_folder(folder, value)
            elif name in ("T", "files-from") and value:
                found += [(folder, line) for line in read_names(process, value)]
        count = next((at for at, word in enumerate(options.operands) if at and word.startswith("-")), len(args))
        found += [(folder, word) for word in options.operands[:count]]
        args = options.operands[count:]
    return found, folder


def tar(process: Process) -> Status | None:
    args = _tar_arguments(process.args)
    options = parse_options(args, _TAR_VALUED)
    if process.rejected_its_options:
        return FAILURE
    if options.has("to-command", "delete", "A", "concatenate"):
        return process.opaque()
    archive = options.value("f", "file", default="-")
    operands, folder = _tar_operands(process, args)
    excluded = options.values("exclude") + [*_VERSION_CONTROL] * options.has("exclude-vcs")
    excluded += [line for word in options.values("X", "exclude-from") for line in read_names(process, word)]

    def wanted(name: str, _is_folder: bool = False) -> bool:
        return not any(globs.matches(head + each.rstrip("/"), name) for each in excluded for head in ("", "*/"))

    process.print(unknown("the output of tar") * (options.has("v", "verbose") and archive != "-"))
    adds = options.has("r", "append", "u", "update")
    if adds or options.has("c", "create"):
        if not operands and not options.has("T", "files-from"):
            return FAILURE
        links = Links.FOLLOWED if options.has("h", "dereference", "L") else Links.KEPT
        members: list[Member] = []
        for top, word in operands:
            path = from_folder(top, word)
            members += _take(process, path, word, wanted if excluded else None, links, not options.has("no-recursion"))
        _store(process, archive, members, adds=adds, moves=options.has("remove-files"))
    elif (content := process.files.read(archive)) is None:
        pass
    elif options.has("x", "extract", "get"):
        names = [word for _, word in operands]
        _untar(process, options, content, folder, lambda name, _: wanted(name) and _is_named(names or ["*"], name))
    else:
        process.print(unknown("the names in an archive"))
    return None


def _untar(process: Process, options: Options, content: str, folder: str, wanted: Wanted) -> None:
    stripped = options.value("strip-components", "strip", default="0")
    if options.has("transform", "xform", "s", "P", "absolute-names") or not stripped.isdecimal():
        content, stripped = unknown("an archive whose names are changed", content, intact=True), "0"
    policy = Policy(
        keeps_time=not options.has("m", "touch"),
        never_replaces=options.has("k", "keep-old-files", "skip-old-files"),
        only_if_newer=options.has("keep-newer-files"),
        unlinks=True,
    )
    top = options.value("one-top-level") or folder or "."
    to = None if options.has("O", "to-stdout") else top
    depth = int(stripped[:4])
    extract(process, content, to, policy, lambda name: "/".join(name.split("/")[depth:]) * wanted(name, False))


def _with_lists(args: Sequence[str], flags: Mapping[str, str]) -> tuple[list[str], dict[str, list[str]]]:
    """In Info-ZIP's programs, `-x` takes every word up to the next option."""
    rest: list[str] = []
    lists: dict[str, list[str]] = {name: [] for name in flags.values()}
    current = rest
    for word in args:
        flag, _, value = word.partition("=")
        if flag in flags:
            current = lists[flags[flag]]
            current += [value] * bool(value)
        else:
            current = rest if word.startswith("-") else current
            current.append(word)
    return rest, lists


def zip_files(process: Process) -> Status | None:
    args, lists = _with_lists(process.args, {"-x": "x", "--exclude": "x", "-i": "i", "--include": "i"})
    options = parse_options(
        [f"-{_ZIP_LONG[word[2:]]}" if word[2:] in _ZIP_LONG else word for word in args], "P b n t Z"
    )
    archive, *words = options.operands or ["-"]
    archive += ".zip" * ("." not in paths.basename(archive) and archive != "-")
    words += read_names(process, "-") if options.has("@") else []
    if options.has("d") or "-sf" in args or not words:
        return process.opaque() if options.has("d") else process.prints_only()
    process.print(unknown("the output of zip") * (not options.has("q") and archive != "-"))

    def wanted(name: str, is_folder: bool) -> bool:
        name = member_name(name) + "/" * is_folder
        if any(globs.matches(each.removeprefix("./"), name) and each[-1:] in ("*", name[-1:]) for each in lists["x"]):
            # Leaving out a folder's own entry does not leave out what it holds.
            return is_folder and not any(globs.matches(each.removeprefix("./"), name + "\x01") for each in lists["x"])
        return is_folder or any(globs.matches(each.removeprefix("./"), name) for each in lists["i"] or ["*"])

    missed = set(_ZIP_MISSED.findall(process.output))
    links = Links.KEPT if options.has("y") else Links.FOLLOWED
    members: list[Member] = []
    for word in words:
        if word not in missed:
            members += _take(process, word, word, wanted if any(lists.values()) else None, links, options.has("r", "R"))
    if not members:
        return FAILURE
    if options.has("j"):
        members = [replace(each, name=paths.basename(each.name)) for each in members if each.kind is not Kind.FOLDER]
    _store(process, archive, members, adds=True, moves=options.has("m"))
    return LIKELY_SUCCESS


def unzip(process: Process) -> Status | None:
    args, lists = _with_lists(process.args, {"-x": "x"})
    options = parse_options(args, "d P")
    archive, *names = options.operands or [""]
    if process.files.node(archive).absent and process.files.node(archive + ".zip").exists:
        archive += ".zip"
    if f"cannot find or open {archive}" in process.output or (content := process.files.read(archive)) is None:
        return FAILURE
    if options.has("l", "t", "v", "Z", "z") or process.name == "zipinfo":
        return process.prints_only()
    # With nobody to answer its question, it replaces nothing.
    answers = "A" if options.has("o") else "" if options.has("n") else process.read_stdin()
    policy = Policy(
        keeps_time=True,
        never_replaces=not answers,
        may_decline=not answers.startswith(("A", "y")),
        only_if_newer=options.has("u", "f"),
        only_replaces=options.has("f"),
        unlinks=True,
    )

    def rename(name: str) -> str:
        chosen = _is_named(names or ["*"], name) and not _is_named(lists["x"], name)
        return (paths.basename(name) if options.has("j") else name) * chosen

    process.print(unknown("the output of unzip") * (not options.has("q", "p")))
    extract(process, content, None if options.has("p", "c") else options.value("d", default="."), policy, rename)
    # It ends with 1 after a question that nobody answered, having extracted all the rest.
    return Status(False, code=1) if "(EOF or read error" in process.output and not answers else None


def seven_zip(process: Process) -> Status | None:
    switches = [word for word in process.args if word.startswith("-")]
    verb, archive, *words = [*(word for word in process.args if word not in switches), "", ""]
    words = [word for word in words if word]
    excluded = [word.partition("!")[2] for word in switches if word.startswith("-x")]
    process.print(unknown("the output of 7z") * ("-so" not in switches))
    if verb in ("a", "u"):

        def wanted(name: str, _is_folder: bool) -> bool:
            return not any(globs.matches(head + each, member_name(name)) for each in excluded for head in ("", "*/"))

        members: list[Member] = []
        for word in words or ["."]:
            members += _take(process, word, word, wanted if excluded else None, Links.NAMED_FOLLOWED, True)
        archive += ".7z" * ("." not in paths.basename(archive) and is_known(archive))
        _store(process, "-" if "-so" in switches else archive, members, adds=True, moves="-sdel" in switches)
    elif verb in ("d", "rn"):
        return process.opaque()
    elif archive and (content := process.files.read(archive)) is not None and verb in ("x", "e"):
        folder = next((word[2:] for word in switches if word.startswith("-o")), ".")
        policy = Policy(keeps_time=True, never_replaces=not {"-y", "-aoa"} & {*switches}, unlinks=True)

        def rename(name: str) -> str:
            return (paths.basename(name) if verb == "e" else name) * _is_named(words or ["*"], name)

        extract(process, content, None if "-so" in switches else folder, policy, rename)
    return LIKELY_SUCCESS


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(["tar", "gtar", "bsdtar"], tar),
    **dict.fromkeys(["7z", "7za", "7zz", "7zr"], seven_zip),
    **dict.fromkeys(["unzip", "zipinfo"], unzip),
    "zip": zip_files,
}
