"""Programs that tell of paths without showing what they hold."""

from forensics.replay.options import parse_options
from forensics.replay.path_lists import CUT, DOUBT, real_lines, stands_for_paths
from forensics.replay.process import Process
from forensics.replay.programs.finding.walking import is_placed, starting_point
from forensics.replay.programs.selections import chosen_from
from forensics.replay.status import FAILURE, UNDECIDED, Odds, Status
from forensics.world.values import further_paths, is_known, unknown
from parsers import paths
from parsers.lazy import lazy_regex
from parsers.snapshots.interface import Kind

_BRANCH = lazy_regex(r"((?:[│|][ \xa0]{3}| {4})*)[├└|`](?:──|--) (?:\[[^\]]*\]  )?(.+)")
_USAGE = lazy_regex(r" *\d[\d.,]*[BKMGTP]?\t(.+)")


def _look_at(process: Process, words: list[str], *, follow: bool, descends: bool = False) -> Status | None:
    """It fails on an operand that is not there, so the others are."""
    tops = [starting_point(process, word, follow=follow) for word in words if is_placed(process, word)]
    folders = {top.word: further_paths(top.path, "**/*") for top in tops if top and descends and top.node.is_folder}
    listed = "".join(f"{folders.get(word, word)}\n" for word in words)
    process.print(chosen_from(process, listed, unknown(f"the output of {process.name}")) + "\n")
    known = len(tops) == len(words) and all(top and top.node.exists for top in tops)
    return None if known or not process.status().ok else UNDECIDED


def stat(process: Process) -> Status | None:
    args = process.args
    bsd = process.world.macos or any(
        word.startswith("-f") and "%" in "".join(args[at : at + 2]) for at, word in enumerate(args)
    )
    options = parse_options(args, "f t c" if bsd else "c format printf")
    if process.rejected_its_options:
        return FAILURE
    return _look_at(process, options.operands, follow=options.has("L", "dereference"))


def du(process: Process) -> Status | None:
    options = parse_options(process.args, "d B t I X max-depth block-size threshold exclude exclude-from time-style")
    words = options.operands or ["."]
    roots = tuple(paths.join(word, "") for word in words)
    from_glob = any(map(stands_for_paths, words))
    for line in real_lines(process):
        name = match[1] if (match := _USAGE.fullmatch(line)) and not CUT.search(line) else ""
        beneath = name.startswith(roots) and name not in words
        alone = bool(process.seen and process.seen.alone)
        own = beneath or (from_glob and alone and name not in ("", "total"))
        if own and (path := process.files.path(name, follow=False)) and (alone or not process.world.node(path).absent):
            process.world.learn(path, Kind.FOLDER if beneath and not (from_glob or options.has("a", "all")) else None)
    return _look_at(process, words, follow=options.has("L", "H", "D"), descends=True)


def tree(process: Process) -> Status | None:
    options = parse_options(process.args, "L I P o H T filelimit charset sort timefmt")
    words = options.operands or ["."]
    trail: list[str] = []
    for line in real_lines(process):
        branch = _BRANCH.fullmatch(line)
        if line.rstrip("/") in (word.rstrip("/") for word in words):
            trail = [line]
        elif branch and trail and (depth := len(branch[1]) // 4 + 1) <= len(trail) and not CUT.search(line):
            name, _, target = branch[2].split("  [")[0].partition(" -> ")
            is_folder = not target and (name.endswith("/") or options.has("d"))
            trail[depth:] = [paths.basename(name.rstrip("*") if options.has("F") else name)]
            # A filter may have dropped the line of the folder that it is in.
            believed = process.seen and (process.seen.whole or not {"grep", "rg"} & process.run.launched)
            if (
                believed
                and "?" not in name
                and "\\" not in name
                and (path := process.files.path("/".join(trail), follow=False))
            ):
                process.world.learn(path, Kind.FOLDER if is_folder else None, target=target or None)
        else:
            trail = []
    if output := options.value("o"):
        process.files.write(output, unknown("the output of tree"))
    process.print(unknown("the output of tree") + "\n")
    return None if all(process.files.node(word).exists for word in words) else UNDECIDED


def file(process: Process) -> Status | None:
    options = parse_options(process.args, "m F e f P magic-file separator exclude files-from")
    for word in options.operands:
        node = process.files.node(word, follow=options.has("L", "dereference"))
        # It reports a missing file on its standard output, and succeeds.
        said = [line for line in process.output.splitlines() if "cannot open" in line and word in line]
        if not said and not node.absent and node.kind in (Kind.FILE, None):
            process.files.read(word)
    process.print(unknown("the output of file") + "\n")
    return UNDECIDED if not process.status().ok else None


def realpath(process: Process) -> Status | None:
    options = parse_options(process.args, "relative-to relative-base")
    resolves = "realpath" in process.name or options.has("f", "e", "m", "canonicalize", "canonicalize-missing")
    status = None
    for word in options.operands:
        path = process.files.path(word, follow=resolves) if word else None
        node = process.files.node(word, follow=resolves)
        needed = path and (path if options.has("e") or not resolves else paths.parent(path))
        missing = needed and process.world.node(needed).absent and not options.has("m", "canonicalize-missing")
        if not word or missing or (not resolves and node.kind not in (Kind.LINK, None)):
            process.fail(Odds.LIKELY)
        elif path and resolves and not options.has("relative-to", "relative-base"):
            process.print((paths.canonical(word, process.cwd) if options.has("s", "no-symlinks") else path) + "\n")
        elif not resolves and node.target:
            process.print(node.target + "\n")
        elif resolves and stands_for_paths(word):
            process.print(word + "\n")
        else:
            seen = process.seen if len(options.operands) == 1 else None
            real = seen.text if seen and seen.exact and seen.text.count("\n") == 1 else None
            if real and path and not resolves:
                process.world.learn(path, target=real[:-1])
            process.print(real or unknown(f"the output of {process.name}") + "\n")
            status = UNDECIDED
    return status if process.status().ok else None


def dirname(process: Process) -> Status | None:
    words = parse_options(process.args).operands
    for word in words:
        folder, slash, name = word.rstrip("/").rpartition("/")
        if not is_known(name):
            process.print(unknown("the folder of a path that is not known") + "\n")
        else:
            process.print((folder.rstrip("/") or ("/" if slash or word.startswith("/") else ".")) + "\n")
    return None if words else FAILURE


def basename(process: Process) -> Status | None:
    options = parse_options(process.args, "s suffix", in_order=True)
    words, suffix = options.operands, options.value("s", "suffix", default="")
    if not options.has("a", "multiple", "s", "suffix") and len(words) == 2:
        words, suffix = words[:1], words[1]
    for word in words:
        name = paths.basename(word) or word[:1]
        if not is_known(name + suffix):
            name = name.removesuffix(DOUBT) + DOUBT if stands_for_paths(name) else unknown("a file's name", name)
        process.print((name.removesuffix(suffix) or name) + "\n")
    return None if words else FAILURE
