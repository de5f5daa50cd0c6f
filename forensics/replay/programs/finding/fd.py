"""`fd`, which chooses files as ripgrep does, and can run a command on each."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from forensics.replay.options import Options, parse_options
from forensics.replay.path_lists import doubtful_path, other_paths, real_lines, shows_everything
from forensics.replay.process import Process
from forensics.replay.programs.arguments import amount
from forensics.replay.programs.finding.file_filters import Habits, alternatives, by_habits
from forensics.replay.programs.finding.walking import MOST_NAMES_TO_ACT_ON, Entry, is_placed, starting_point, walk
from forensics.replay.programs.finding.xargs import fill, has_placeholder
from forensics.replay.regexes import compile_perl, is_searchable
from forensics.replay.status import UNDECIDED, Status
from forensics.replay.uncertainty import perhaps_if
from forensics.world import globs
from forensics.world.nodes import Listed
from forensics.world.values import is_known, unknown
from parsers.snapshots.interface import Kind

_UNANSWERED = "S size o owner changed-within changed-before newer older max-results ignore-file and"
_VALUED = f"t e E d c j type extension exclude max-depth min-depth exact-depth color threads search-path {_UNANSWERED}"
_RUNS = {"-x": False, "--exec": False, "-X": True, "--exec-batch": True}
_TYPES = {"f": Kind.FILE, "d": Kind.FOLDER, "l": Kind.LINK, "symlink": Kind.LINK, "file": Kind.FILE}
_TYPES |= {"dir": Kind.FOLDER, "directory": Kind.FOLDER}


def fd(process: Process) -> Status | None:
    args, command, batched = _without_command(process.args)
    options = parse_options(args, f"{_VALUED} base-directory")
    if options.has("h", "help", "V", "version"):
        return process.prints_only()
    if options.has("base-directory"):
        return process.opaque() if command else process.prints_only()
    words = options.operands[1:] + options.values("search-path") or [""]
    if not command and not options.has("l", "list-details", "0", "print0", "format"):
        _learn(process, options)
    found = [each for word in words for each in _matches(process, options, word)]
    if options.has("q", "quiet", "has-results"):
        return UNDECIDED
    if not command:
        end = "\0" if options.has("0", "print0") else "\n"
        real = process.seen.text if process.seen and process.seen.alone and shows_everything(process) else None
        lines = (word if sure or not path else doubtful_path(word, path) for word, path, sure in found)
        process.print("".join(line + end for line in lines) if real is None else real)
        return None
    command = command if any(map(has_placeholder, command)) else [*command, "{}"]
    for sure in (True, False):
        chosen = [word for word, _, is_sure in found if is_sure == sure]
        for batch in [chosen] * bool(chosen) if batched else [[word] for word in chosen]:
            argv = [fill(each, word) for each in command for word in (batch if has_placeholder(each) else batch[:1])]
            with perhaps_if(process.run, not sure):
                process.launch(argv)
    return None


def _without_command(args: Sequence[str]) -> tuple[list[str], list[str], bool]:
    at = next((at for at, word in enumerate(args) if word in _RUNS), None)
    if at is None:
        return list(args), [], False
    end = args.index(";", at) if ";" in args[at:] else len(args)
    return [*args[:at], *args[end + 1 :]], list(args[at + 1 : end]), _RUNS[args[at]]


def _learn(process: Process, options: Options) -> None:
    kinds = {_TYPES.get(value) for value in options.values("t", "type")}
    kind = kinds.pop() if len(kinds) == 1 else None
    for line in real_lines(process) if process.seen and process.seen.alone else ():
        if line and "…" not in line and ": " not in line and (path := process.files.path(line, follow=False)):
            process.world.learn(path, Kind.FOLDER if line.endswith("/") else kind)


def _matches(process: Process, options: Options, word: str) -> list[tuple[str, str | None, bool]]:
    """Each as it is spelled, with its path, and whether it surely matches."""
    if not is_placed(process, word):
        return [(f"{word}/{unknown('what fd matched')}", None, False)]
    if not (top := starting_point(process, word or ".")):
        return []
    everything = options.has("u", "unrestricted")
    ignore_files = [".gitignore"] * (not options.has("no-ignore-vcs")) + [".ignore", ".fdignore"]
    habits = Habits(
        hidden=everything or options.has("H", "hidden"),
        ignore_files=() if everything or options.has("I", "no-ignore") else ignore_files,
        overrides=[f"!{value}" for value in options.values("E", "exclude")],
    )
    takes, passes = by_habits(process, habits), _tests(options)
    least = amount(options.value("exact-depth", "min-depth"))
    most = amount(options.value("exact-depth", "d", "max-depth"), 1 << 30)

    def enters(folder: Entry) -> bool:
        pruned = options.has("prune") and passes(folder)
        return folder.depth < most and (not folder.depth or (takes(folder) is not False and not pruned))

    needs, follow = Listed.ALL if habits.hidden else Listed.VISIBLE, options.has("L", "follow")
    top = replace(top, word=top.path if options.has("a", "absolute-path") else word)
    tree = walk(process, top, enters, follow=follow, needs=needs, limit=MOST_NAMES_TO_ACT_ON)
    found: list[tuple[str, str | None, bool]] = []
    for entry in tree.entries[1:]:
        verdicts = {takes(entry), passes(entry), entry.depth >= least}
        if False not in verdicts:
            found.append((entry.word, entry.path, None not in verdicts))
    patterns = [f"**/*.{each.lstrip('.')}" for each in options.values("e", "extension") if is_known(each)] or ["**/*"]
    rest = [other_paths(each.path, pattern, sure=False) for each in tree.topmost_unlisted() for pattern in patterns]
    return found + [(each, None, False) for each in rest]


def _tests(options: Options) -> Callable[[Entry], bool | None]:
    pattern = next(iter(options.operands), "")
    caseless = options.has("i", "ignore-case") or (
        pattern == pattern.lower() and not options.has("s", "case-sensitive")
    )
    expression = compile_perl(f"\\Q{pattern}" if options.has("F", "fixed-strings") else pattern, ignore_case=caseless)
    extensions = tuple(f".{each.lstrip('.').lower()}" for each in options.values("e", "extension"))
    kinds = {_TYPES.get(value) for value in options.values("t", "type")}

    def passes(entry: Entry) -> bool | None:
        subject = entry.path if options.has("p", "full-path") else entry.name
        verdicts: set[bool | None] = {None if options.has("1", *_UNANSWERED.split()) else True}
        if options.has("g", "glob") and is_known(pattern):
            verdicts.add(
                any(globs.matches(each, subject, ignore_case=caseless) for each in alternatives(pattern or "*"))
            )
        else:
            verdicts.add(bool(expression.search(subject)) if expression and is_searchable(subject) else None)
        verdicts.add(not extensions or entry.name.lower().endswith(extensions))
        verdicts.add(None if kinds and None in (*kinds, entry.node.kind) else not kinds or entry.node.kind in kinds)
        return False if False in verdicts else None if None in verdicts else True

    return passes
