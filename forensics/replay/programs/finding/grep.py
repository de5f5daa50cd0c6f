"""The command lines of grep, ripgrep, ag and ack."""

from collections.abc import Mapping
from dataclasses import replace

from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process
from forensics.replay.programs.arguments import amount, number
from forensics.replay.programs.finding.file_filters import FILE_TYPES, Filter, Habits, by_habits
from forensics.replay.programs.finding.matching import Query, Report, Syntax
from forensics.replay.programs.finding.text_search import Scope, Sweep
from forensics.replay.programs.finding.walking import Entry
from forensics.replay.programs.finding.xargs import NoInput
from forensics.replay.status import FAILURE, Status
from forensics.replay.streams import Errors
from forensics.world import globs
from forensics.world.values import is_known, unknown

_VALUED = "e f m A B C regexp file max-count after-context before-context context"
_GREP_VALUED = (
    f"{_VALUED} d D directories devices include exclude exclude-dir include-dir exclude-from label binary-files"
)
_RG_VALUED = f"""{_VALUED} g t T r j M E d glob iglob type type-not type-add type-clear replace threads max-columns
    encoding max-depth maxdepth max-filesize color colors sort sortr ignore-file pre pre-glob engine path-separator
    context-separator field-match-separator field-context-separator dfa-size-limit regex-size-limit hyperlink-format"""
_AG_VALUED = "A B C G g m p W after before context file-search-regex max-count ignore ignore-dir depth pager type match"
_RG_NOT_FOLLOWED = """r replace U multiline json vimgrep column b byte-offset heading p pretty passthru passthrough
    count-matches stats M max-columns trim null-data field-match-separator"""
_GREP_SYNTAXES = {
    **dict.fromkeys(["E", "extended-regexp", "egrep", "zegrep"], Syntax.EXTENDED),
    **dict.fromkeys(["F", "fixed-strings", "fgrep", "zfgrep"], Syntax.FIXED),
    **dict.fromkeys(["P", "perl-regexp"], Syntax.PERL),
}
_REPORTS: Mapping[Report, tuple[str, ...]] = {
    Report.NOTHING: ("q", "quiet", "silent"),
    Report.FILES: ("l", "files-with-matches"),
    Report.OTHER_FILES: ("files-without-match", "files-without-matches"),
    Report.COUNTS: ("c", "count", "count-matches"),
    Report.PARTS: ("o", "only-matching"),
}
_ACK_SKIPS = (".git", ".hg", ".svn", "node_modules", "__pycache__", "CVS")


def grep(process: Process) -> Status | None:
    options = parse_options(process.args, _GREP_VALUED)
    if options.has("help", "V", "version"):
        return process.prints_only()
    syntax = _GREP_SYNTAXES.get(options.last(*_GREP_SYNTAXES, "G") or process.name, Syntax.BASIC)
    if process.rejected_its_options or not (parsed := _query(process, options, syntax)):
        return FAILURE
    query, words = parsed
    if options.has("s", "no-messages"):
        _silence(process)
    macos = process.world.macos
    if digits := "".join(name for name, _ in options.given if name.isdecimal()):
        query = replace(query, before=amount(digits), after=amount(digits))
    query = replace(
        query,
        report=Report.OTHER_FILES if options.has("L") and query.report is not Report.NOTHING else query.report,
        names=_choice(options, ("H", "with-filename"), ("h", "no-filename")),
        name_end="\0" if options.has("null") or (options.has("Z") and not macos) else None,
        followed=not options.has("z", "null-data", "b", "byte-offset", "T"),
    )
    recursive = options.has("r", "R", "recursive", "dereference-recursive")
    recursive = recursive or options.value("d", "directories") == "recurse"
    takes = _by_includes(options)
    scope = Scope(
        words=words or ["-" if not recursive else "." if macos else ""],
        takes=takes if recursive else None,
        takes_named=takes,
        follow=options.has("S") if macos else options.has("R", "dereference-recursive"),
        unpacks=process.name.startswith(("z", "bz", "xz")),
        breadth=(options.has("include"), options.has("exclude-dir")),
    )
    return Sweep(process, scope, query).search()


def _silence(process: Process) -> None:
    """That it complains of no file then says nothing of whether it could open them."""
    process.context = replace(process.context, errors=Errors.HIDDEN)


def _by_includes(options: Options) -> Filter:
    rules = [(name == "include", value) for name, value in options.given if name in ("include", "exclude") and value]
    skipped = [value.rstrip("/") for value in options.values("exclude-dir")]
    unsure = options.has("exclude-from", "include-dir") or not all(is_known(value) for _, value in rules)

    def takes(entry: Entry) -> bool | None:
        if entry.node.is_folder:
            return not any(globs.matches(glob, entry.name) for glob in skipped)
        # The last rule that matches wins. If none does, a first `--include` leaves the file out.
        spellings = (entry.name,) if entry.depth else (entry.name, entry.word)
        verdicts = [wanted for wanted, glob in rules if any(globs.matches(glob, each) for each in spellings)]
        return None if unsure else verdicts[-1] if verdicts else not (rules and rules[0][0])

    return takes


def ripgrep(process: Process) -> Status | None:
    options = parse_options(process.args, _RG_VALUED)
    if options.has("h", "help", "V", "version", "type-list", "pcre2-version", "generate"):
        return process.prints_only()
    if options.has("pre"):
        return process.opaque()
    syntax = Syntax.FIXED if options.has("F", "fixed-strings") else Syntax.PERL
    lists = options.has("files")
    parsed = (Query(patterns=(), syntax=syntax), options.operands) if lists else _query(process, options, syntax)
    if not parsed or process.rejected_its_options or _refused_to_search(process):
        return FAILURE
    query, words = parsed
    if options.has("no-messages"):
        _silence(process)
    case = options.last("i", "ignore-case", "S", "smart-case", "s", "case-sensitive")
    query = replace(
        query,
        ignore_case=case in ("i", "ignore-case") or (case in ("S", "smart-case") and _is_lower(query)),
        numbered=bool(_choice(options, ("n", "line-number"), ("N", "no-line-number"))),
        names=_choice(options, ("H", "with-filename"), ("I", "no-filename")),
        name_end="\0" if options.has("0", "null") else None,
        counts_zero=options.has("include-zero"),
        followed=not options.has(*_RG_NOT_FOLLOWED.split()),
    )
    unrestricted = sum(name in ("u", "unrestricted") for name, _ in options.given)
    ignore_files = [".gitignore"] * (not options.has("no-ignore-vcs"))
    ignore_files += [".ignore", ".rgignore"] * (not options.has("no-ignore-dot"))
    habits = Habits(
        hidden=unrestricted > 1 or bool(_choice(options, (".", "hidden"), ("no-hidden",))),
        ignore_files=() if unrestricted or options.last("no-ignore", "ignore") == "no-ignore" else ignore_files,
        overrides=options.values("g", "glob", "iglob")
        + [unknown("a further rule")] * options.has("ignore-file", "max-filesize"),
        caseless=options.has("iglob", "glob-case-insensitive"),
        types=options.values("t", "type"),
        not_types=options.values("T", "type-not"),
    )
    scope = Scope(
        words=words or ["-" if _has_input(process) and not lists else ""],
        takes=by_habits(process, habits),
        follow=options.has("L", "follow"),
        deepest=number(options.value("d", "max-depth", "maxdepth")),
        hidden=habits.hidden,
        unpacks=options.has("z", "search-zip"),
        breadth=habits.breadth,
    )
    sweep = Sweep(process, scope, query)
    return sweep.list_files() if lists else sweep.search()


def _refused_to_search(process: Process) -> bool:
    """Of these errors ripgrep says too little to tell which run made them, unless there was one."""
    refused = process.output.startswith(
        ("regex parse error", "rg: regex parse error", "rg: unrecognized", "error: Found")
    )
    return refused and process.run.call.text.count(f"{process.name} ") == 1


def ag_or_ack(process: Process) -> Status | None:
    options, is_ag = parse_options(process.args, _AG_VALUED), process.name == "ag"
    if options.has("help", "version", "list-file-types", "help-types"):
        return process.prints_only()
    syntax = Syntax.FIXED if options.has("Q", "literal", "F") else Syntax.PERL
    lists = options.has("g") or (options.has("f") and not is_ag)
    if not lists and not options.operands:
        return FAILURE
    words = options.operands[not lists :]
    query = _common(options, options.operands[: not lists], syntax)
    piped = not words and not lists and _has_input(process)
    query = replace(
        query,
        report=Report.OTHER_FILES if options.has("L") else query.report,
        ignore_case=query.ignore_case or (is_ag and not options.has("s") and _is_lower(query)),
        numbered=not piped,
        counts_zero=not is_ag,
        name_end="\0" if options.has("0", "null", "print0") else None,
    )
    everything = options.has("u", "unrestricted")
    ignore_files = [".gitignore"] * (not options.has("U", "skip-vcs-ignores")) + [".ignore"]
    skipped = [*options.values("ignore", "ignore-dir"), *([] if everything else _ACK_SKIPS[: 3 if is_ag else None])]
    habits = Habits(
        hidden=not is_ag or everything or options.has("hidden"),
        ignore_files=ignore_files if is_ag and not everything else (),
        overrides=[f"!{name}" for name in skipped] + [unknown("a rule")] * options.has("g", "G", "file-search-regex"),
        types=[*options.values("type"), *(name for name, _ in options.given if name in FILE_TYPES and len(name) > 1)],
    )
    takes = by_habits(process, habits)
    scope = Scope(words=words or ["-" if piped else ""], takes=takes, hidden=habits.hidden, breadth=habits.breadth)
    sweep = Sweep(process, scope, query)
    return sweep.list_files() if lists else sweep.search()


def _query(process: Process, options: Options, syntax: Syntax) -> tuple[Query, list[str]] | None:
    """With the operands that are left. None where it has no pattern."""
    patterns, words = options.values("e", "regexp"), options.operands
    for word in options.values("f", "file"):
        if (text := process.files.read(word)) is None:
            return None
        patterns += [text.removesuffix("\n")] * bool(text)
    if not options.has("e", "regexp", "f", "file"):
        if not words:
            return None
        patterns, words = words[:1], words[1:]
    return _common(options, patterns, syntax), words


def _common(options: Options, patterns: list[str], syntax: Syntax) -> Query:
    around = options.value("C", "context")
    return Query(
        patterns=patterns,
        syntax=syntax,
        report=next((report for report, names in _REPORTS.items() if options.has(*names)), Report.LINES),
        ignore_case=options.has("i", "y", "ignore-case"),
        invert=options.has("v", "invert-match"),
        whole_words=options.has("w", "word-regexp"),
        whole_lines=options.has("x", "line-regexp"),
        numbered=options.has("n", "line-number"),
        before=amount(options.value("B", "before-context") or around),
        after=amount(options.value("A", "after-context") or around),
        most=most if (most := amount(options.value("m", "max-count"), -1)) >= 0 else None,
        reads_binary=options.has("a", "text") or options.value("binary-files") == "text",
    )


def _has_input(process: Process) -> bool:
    """A pipe or a file, even an empty one."""
    stdin = process.context.stdin
    return stdin is not None and not isinstance(stdin, NoInput)


def _is_lower(query: Query) -> bool:
    return all(pattern == pattern.lower() for pattern in query.patterns)


def _choice(options: Options, yes: tuple[str, ...], no: tuple[str, ...]) -> bool | None:
    last = options.last(*yes, *no)
    return None if last is None else last in yes
