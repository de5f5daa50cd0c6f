"""`status`, `ls-files` and `rev-parse`: what their real output teaches, and what they print into a pipe."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from forensics.replay.colours import without_colours
from forensics.replay.effects import Uncommitted
from forensics.replay.extents import Shape
from forensics.replay.path_lists import is_only_shown
from forensics.replay.programs.git.checking_out import mark_clean
from forensics.replay.programs.git.command import Git
from forensics.replay.programs.git.inspection import Inspection
from forensics.replay.programs.git.pathspecs import Pathspec, above, unquoted
from forensics.replay.programs.git.state import Standing, Version
from forensics.replay.status import UNDECIDED, Status
from forensics.world.nodes import Source
from forensics.world.values import further_paths, unknown
from parsers import paths
from parsers.snapshots.interface import Kind

_NAME = r'"(?:[^"\\\n]|\\.)+"|[^\s"]+'
_SHORT = re.compile(rf"(\?\?|!!|[MTADRCU][ MTADU]| [MTAD]) (?:({_NAME}) -> )?({_NAME})")
_SHORT_UNQUOTED = re.compile(r"(\?\?|!!) ()(\S.*)")  # older releases do not quote the spaces in these
_ANY_SHORT = re.compile(f"{_SHORT.pattern}|{_SHORT_UNQUOTED.pattern}")
_BRANCH_HEADING = re.compile(r"## .+")
_LONG = re.compile(r"\t(?:(new file|modified|deleted|renamed|typechange|both \w+): +)?(?:(.+) -> )?(.+)")
_SECTIONS = {"Changes to be": "{} ", "Changes not": " {}", "Unmerged": "UU", "Untracked": "??", "Ignored": "!!"}
_LETTERS = {"new file": "A", "deleted": "D", "renamed": "R"}
_BRANCH = re.compile(r"^(?:## (?:No commits yet on )?|On branch )((?:(?!\.\.\.)\S)+)(?:\.\.\..*)?$", re.M)
_SUBMODULE_NOTE = re.compile(r" \((?:new commits|(?:modified|untracked) content)[a-z, ]*\)$")

_Line = tuple[str, str | None, str]  # the two status letters, the name before a rename, and the name


def status(git: Git) -> Status:
    options, words = git.split(attached="u")
    spec = git.pathspec(options.operands + (words or []))
    from_top, short = options.has("porcelain", "z"), options.has("s", "short", "porcelain", "z")
    untracked = options.value("u", "untracked-files")
    expected, seen = git.expected(), git.process.seen
    readable = options.value("porcelain") in (None, "v1", "1") and not options.has("z")
    if short and readable:
        git.process.shape = Shape(_ANY_SHORT, _BRANCH_HEADING if options.has("b", "branch") else None)
    if seen and expected.ok and readable:
        text = without_colours(seen.text)
        # With two in one stretch of output, neither's lines can be told from the other's.
        own = seen.alone or (len(re.findall(r"\bstatus\b", git.run.call.text)) == 1 and not git.run.via)
        lines = list(_short_lines(text) if short else _long_lines(text))
        if not from_top:
            lines = [(code, old and git.name(old), _from_here(git, name)) for code, old, name in lines]
        if own or not git.run.memory.get("git status read"):
            _learn(git, [line for line in lines if _is_name(line[2])], own=own)
        git.run.memory["git status read"] = True
        if own and (branch := _BRANCH.search(text)) and (seen.alone or options.has("b", "branch") or not short):
            git.update(branch=branch[1])
        in_english = short or "On branch" in text or "HEAD detached" in text
        if own and seen.whole and spec.is_everything and in_english and "fatal: " not in git.process.output:
            _know_the_rest(git, lines, others=untracked != "no")
    if is_only_shown(git.process) or not short or options.value("porcelain") in ("v2", "2"):
        git.chatter()
    else:
        _predict(git, spec, from_top=from_top, untracked=untracked, end="\0" if options.has("z") else "\n")
    return expected


def ls_files(git: Git) -> Status:
    options = git.options("x exclude X exclude-from format")
    spec, view = git.pathspec(options.operands, here=True), Inspection(git)
    if options.has("s", "stage", "t", "v", "u", "unmerged", "eol", "debug", "format", "x", "exclude", "X"):
        git.chatter()
        return git.expected()
    others, modified = options.has("o", "others"), options.has("m", "modified")
    deleted, ignored = options.has("d", "deleted"), options.has("i", "ignored")
    cached = options.has("c", "cached") or not (others or modified or deleted)
    wanted = Standing.IGNORED if ignored else Standing.UNTRACKED if options.has("exclude-standard") else Standing.OTHER
    seen = git.process.seen
    if seen and (seen.alone or _follows_status(git)) and cached != others and not options.has("z", "full-name"):
        lines = [line for line in seen.text.splitlines() if seen.alone or re.fullmatch(r"[^\s:]+", line)]
        names = [name for line in lines if (name := _from_here(git, unquoted(line))) and spec.may_match(name)]
        _learn_names(git, names if "fatal: " not in seen.text else [], wanted if others else Standing.TRACKED)
        view = Inspection(git)
    names, complete = [], view.index.complete
    if others:
        found = dict(view.others(spec, wanted))
        names = [name for name, sure in found.items() if sure]
        listed = wanted is Standing.UNTRACKED and git.state.all_others_at == git.epoch
        listed = listed and not any(name.endswith("/") for name in git.state.others)
        complete = all(found.values()) and (listed or not view.unlisted)
    for name in sorted(filter(spec.matches, view.index.files)) if cached or modified or deleted else ():
        dirty = view.is_dirty(name) if modified else deleted and git.world.node(git.path(name)).absent
        complete = complete and dirty is not None
        if (cached or dirty) and (not ignored or view.ignoring.is_ignored(git.path(name), False)):
            names.append(name)
    spelled = names if options.has("full-name") else map(git.spelled, names)
    print_names(git, spec, spelled, complete=complete, end="\0" if options.has("z") else "\n")
    return UNDECIDED if options.has("error-unmatch") else git.expected()


def print_names(git: Git, spec: Pathspec, names: Iterable[str], *, complete: bool, end: str) -> None:
    rest = [] if complete else [further_paths(git.path(root), "**/*") for root in spec.roots]
    if git.process.context.stdout is git.run.terminal:
        git.chatter()
    else:
        git.process.print("".join(name + end for name in (*names, *rest)))


def rev_parse(git: Git) -> Status:
    if git.args == ["--show-toplevel"]:
        seen = git.process.seen
        top = paths.canonical(seen.text.strip()) if seen and seen.exact else git.top
        if top != git.top and paths.is_within(git.process.cwd, top) and seen and seen.text.strip():
            git.world.learn(paths.join(top, ".git"))
            git.process.print(top + "\n")
        else:
            git.process.print(git.top + "\n")
    elif git.args == ["--abbrev-ref", "HEAD"]:
        print_branch(git)
    else:
        git.chatter()
        return UNDECIDED if "--verify" in git.args or not git.repository else git.expected()
    return git.expected()


def print_branch(git: Git) -> None:
    if (seen := git.process.seen) and seen.exact and len(words := seen.text.split()) == 1 and words != ["HEAD"]:
        git.update(branch=words[0])
    git.process.print((git.state.branch or unknown("the current branch")) + "\n")


def mark_dirty(git: Git, name: str) -> None:
    """The output shows that a tracked file differs from the index, so a copy that matches it is an older one."""
    path, version = git.path(name), git.index.files.get(name)
    git.world.learn(path, git.world.node(path).kind or Kind.FILE)
    if version and (text := git.world.text(path, guess=True)) is not None and version.is_of(text):
        git.world.put(path, replace(git.world.node(path), text=None, size=None, exact=False, outdated=True))
    git.update(dirty=git.state.dirty | {name})
    git.process.emit(Uncommitted(path=path))


def _follows_status(git: Git) -> bool:
    """Then a line without a space can only be a name, if these two are all that the call runs."""
    return len(re.findall(r"&&|[;|\n]", git.run.call.text.strip())) == 1 and "git status read" in git.run.memory


def _is_name(name: str) -> bool:
    return bool(name) and not {"", ".", ".."} & set(name.removesuffix("/").split("/"))


def _from_here(git: Git, printed: str) -> str:
    name = git.name(printed) if printed else None
    return name + "/" * printed.endswith("/") if name else ""


def _short_lines(text: str) -> Iterator[_Line]:
    """The first stretch of such lines. What follows is another command's, however like them it looks."""
    begun = False
    for line in text.partition("diff --git ")[0].splitlines():
        if match := _SHORT.fullmatch(line) or _SHORT_UNQUOTED.fullmatch(line):
            begun = True
            yield match[1], match[2] and unquoted(match[2]), unquoted(match[3])
        elif begun and not re.match(r"[ MTADRCU?!][ MTADRCUm?!] \S", line):
            return


def _long_lines(text: str) -> Iterator[_Line]:
    code = None
    for line in text.partition("diff --git ")[0].splitlines():
        if code and (match := _LONG.fullmatch(_SUBMODULE_NOTE.sub("", line))):
            yield code.format(_LETTERS.get(match[1], "M")), match[2] and unquoted(match[2]), unquoted(match[3])
        elif line and not line.startswith("  ("):
            code = next((each for title, each in _SECTIONS.items() if line.startswith(title)), None)


def _learn(git: Git, lines: list[_Line], *, own: bool) -> None:
    """Lines that may be a later command's can show that a file exists, but not that one is gone."""
    git.know_tracked([old or name for code, old, name in lines if code[0] not in "?!A" and code != " A"])
    if own:
        git.know_staged({name: code[0] != "A" for code, _, name in lines if code[0] in "AMU" and code != "AA"})
    view, staged, others = Inspection(git), dict[str, Version | None](), dict[str, Standing]()
    for code, old, name in lines:
        path = git.path(name.removesuffix("/"))
        if not own and (git.world.node(path).absent or "D" in code or code[0] not in " ?!"):
            continue
        if code in ("??", "!!"):
            git.world.learn(path, Kind.FOLDER if name.endswith("/") else Kind.FILE)
            others[name] = Standing.UNTRACKED if code == "??" else Standing.IGNORED
            continue
        if code[1] == "D":
            git.world.learn_absence(path)
        elif code[1] != " ":
            mark_dirty(git, name)
        elif code[0] != "D":
            git.world.learn(path, git.world.node(path).kind or Kind.FILE)
            git.process.emit(Uncommitted(path=path))
        if code[0] == "D":
            staged[name] = None
        elif code[0] != " " or code == " A":
            earlier = git.state.staged.get(name) or Version(text=unknown(f"what was staged of {name}"))
            current = view.version(name) if code[1] == " " else earlier
            staged[name] = replace(current if current.id or not earlier.id else earlier, sure=True)
        if old and code[0] == "R":
            staged[old] = None
    git.set_index(staged)
    git.update(others={**git.state.others, **others})


def _know_the_rest(git: Git, lines: list[_Line], *, others: bool) -> None:
    dirty = {name for code, _, name in lines if code[1] not in " ?!"}
    staged = {each for code, old, name in lines if code[0] not in " ?!" or code == " A" for each in (old, name)}
    git.update(staged={name: each for name, each in git.state.staged.items() if name in staged})
    git.update(dirty=frozenset(dirty), all_dirty_at=git.epoch)
    if others:
        listed = {name for code, _, name in lines if code == "??"}
        kept = {name: each for name, each in git.state.others.items() if name in listed or each is Standing.IGNORED}
        git.update(others=kept, all_others_at=git.epoch)
    if not git.index.complete:
        mark_clean(git, [name for name in git.index.files if name not in dirty])
    else:
        written = (name for name in git.state.clean if git.world.node(git.path(name)).source is Source.AGENT)
        mark_clean(git, [name for name in written if name not in dirty])


def _learn_names(git: Git, names: list[str], standing: Standing) -> None:
    if standing is Standing.TRACKED:
        git.know_tracked(names)
    else:
        git.update(others={**dict.fromkeys(names, standing), **git.state.others})
    for name in names:
        node = git.world.node(path := git.path(name.removesuffix("/")))
        if not node.exists and (standing is not Standing.TRACKED or not node.absent):
            git.world.learn(path, Kind.FOLDER if name.endswith("/") else Kind.FILE)


def _predict(git: Git, spec: Pathspec, *, from_top: bool, untracked: str | None, end: str) -> None:
    view, staged, lines = Inspection(git), git.state.staged, {}
    complete = view.index.complete or git.state.all_dirty_at == git.epoch
    for name in sorted(filter(spec.matches, {*view.index.files, *staged})):
        first = " " if name not in staged else "D" if not staged[name] else "M" if name in git.head.files else "A"
        dirty = first != "D" and view.is_dirty(name)
        second = " " if not dirty else "D" if git.world.node(git.path(name)).absent else "M"
        complete = complete and dirty is not None
        if first + second != "  ":
            lines[name] = first + second
    for name, sure in view.others(spec, Standing.UNTRACKED) if untracked != "no" else ():
        folders = [each + "/" for each in above(name)[:-1] if each not in view.tracked_folders]
        complete = complete and sure
        if sure:
            lines[folders[-1] if folders and untracked not in ("all", "") else name] = "??"
    for name, code in lines.items():
        spelled = name if from_top else git.spelled(name) + "/" * name.endswith("/")
        git.process.print(f'{code} "{spelled}"{end}' if " " in spelled and end == "\n" else f"{code} {spelled}{end}")
    if not complete or (view.unlisted and git.state.all_others_at != git.epoch):
        git.process.print(further_paths(git.top, "**/*") + end)
