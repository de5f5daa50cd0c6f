"""The commands that print content. A printed diff may be the only record of work that was later discarded."""

import difflib
import re
from collections.abc import Iterator, Sequence

from forensics.model import FileAction
from forensics.replay.effects import Assurance, FileEffect, Uncommitted
from forensics.replay.extents import Shape, lines_of
from forensics.replay.options import Options
from forensics.replay.programs.git.command import Git, differ
from forensics.replay.programs.git.inspection import Inspection
from forensics.replay.programs.git.listing import mark_dirty, print_names
from forensics.replay.programs.git.pathspecs import Pathspec, above, unquoted
from forensics.replay.programs.git.state import LINK_MODE, SUBMODULE_MODE, Tree, Version, has_id
from forensics.replay.programs.text.comparing import difference
from forensics.replay.programs.transfers import Member
from forensics.replay.status import UNDECIDED, Status, likely
from forensics.world.values import is_known, unknown
from parsers import paths
from parsers.languages.diff import FileDiff, apply_diff, parse_diff
from parsers.snapshots.interface import Kind

_SUMMARIES = ("stat", "numstat", "shortstat", "name-only", "name-status", "quiet", "check", "summary", "raw", "s")
_LISTED = {
    "stat": re.compile(r"^ (?!\.\.\./)(\S.*?) +\| +(?:\d+|Bin)\b", re.M),
    "numstat": re.compile(r"^[\d-]+\t[\d-]+\t(.+)$", re.M),
    "name-status": re.compile(r"^M\t(.+)$", re.M),
    "name-only": re.compile(r"^(?!warning: |fatal: )(.+)$", re.M),
}
_PRINTER = re.compile(r"\b(?:diff|show|log(?=[^;&|\n]* (?:-p|--patch)))\b[^;&|\n]*")
_NO_PATCH = re.compile(r" --(?:\w*stat|name-|quiet|check)")
_OF_STORED_FILES = re.compile(r"^show|^log| --cached| --staged|\.\.|[~^]| -R")
_ONE_LINE_EACH = Shape(re.compile(r"[0-9a-f]{7,64} .*"))
_MOST_COMPARED_LINES = 2000
_MOST_FILES = 500


def diff(git: Git) -> Status:
    options, words = git.split("diff-filter S G O output", attached="U M C B")
    if options.has("no-index"):
        texts = [git.files.read(word) or "" for word in options.operands + (words or [])]
        if options.has(*_SUMMARIES) and not options.has("p", "patch"):
            git.chatter()
        elif len(texts) == 2:
            git.files.write(options.value("output", default="/dev/stdout"), difference(*texts, context=True))
        else:
            git.chatter(*texts)
        return UNDECIDED
    count = len(options.operands) if words is not None else _count_revisions(git, options.operands)
    revisions, spec = options.operands[:count], git.pathspec(options.operands[count:] + (words or []))
    revisions = [end or "HEAD" for each in revisions for end in re.split(r"\.{2,3}", each)]
    cached = options.has("cached", "staged")
    base = git.history.tree(git.resolve(revisions[0])) if revisions else git.head if cached else git.index
    stored = git.history.tree(git.resolve(revisions[1])) if len(revisions) > 1 else git.index if cached else None
    patch = not options.has(*_SUMMARIES) or options.has("p", "patch")
    if len(revisions) < 2 and not options.has("R", "relative", "word-diff", "color-words"):
        against_head = not revisions or git.resolve(revisions[0]) == git.state.head
        if patch:
            _learn_patches(git, spec, cached=cached, against_head=against_head)
        elif not cached and not revisions:
            _learn_names(git, options, spec)
    if git.process.context.stdout is git.run.terminal and not options.has("quiet", "exit-code", "output"):
        git.chatter()
        return UNDECIDED if options.has("check") else git.expected()
    changes, complete = _changes(git, base, stored, spec)
    if letters := options.value("diff-filter"):
        changes = {name: kind for name, kind in changes.items() if kind.lower() not in letters}
        changes = {name: kind for name, kind in changes.items() if kind in letters or letters.islower()}
    if options.has("name-only"):
        names = map(git.spelled, changes) if options.has("relative") else changes
        print_names(git, spec, names, complete=complete, end="\0" if options.has("z") else "\n")
    elif patch:
        text = "".join(_patches(git, base, stored, list(changes))) + ("" if complete else unknown("more of the diff"))
        git.files.write(options.value("output", default="/dev/stdout"), text)
    elif not options.has("quiet"):
        git.chatter()
    if options.has("quiet", "exit-code"):
        return likely(not changes if changes or complete else None)
    return UNDECIDED if options.has("check") else git.expected()


def show(git: Git) -> Status:
    """Also `cat-file` and `log`. They read git's objects, and never the working files."""
    options, words = git.split("n S G L author grep since until")
    objects = [word for word in options.operands if ":" in word and is_known(word)]
    if objects and git.subcommand != "log" and not options.has("e", "t", "s"):
        for word in objects:
            revision, _, name = word.partition(":")
            name = (git.name(name) or name) if name.startswith(("./", "../")) else name
            version = (git.history.tree(git.resolve(revision)) if revision else git.index).files.get(name)
            if revision == "HEAD" and not version:
                _learn_tracked(git, name)
            text = git.history.text(version) if version else None
            git.process.print(unknown(f"the content of {word}") if text is None else text)
    elif git.process.context.stdout is git.run.terminal or options.has(*_SUMMARIES):
        git.chatter()
        flags = {name for name, _ in options.given if not name.isdecimal()}
        if git.subcommand == "log" and flags - {"n", "decorate", "all"} == {"oneline"}:
            git.process.shape = _ONE_LINE_EACH
    elif git.subcommand == "show" or options.has("p", "patch"):
        count = len(options.operands) if words is not None else _count_revisions(git, options.operands)
        commit = git.resolve(options.operands[0] if count else "HEAD")
        parents = git.history.parents(commit) if commit else ()
        base, tree = git.history.tree(parents[0]) if parents else Tree(complete=True), git.history.tree(commit)
        changes, _ = _changes(git, base, tree, git.pathspec(options.operands[count:] + (words or [])))
        git.chatter()
        git.process.print("\n" + "".join(_patches(git, base, tree, list(changes))))
    else:
        git.chatter()
    return UNDECIDED if options.has("e") else git.expected()


def _learn_tracked(git: Git, name: str) -> None:
    """`git show HEAD:name` printed a file that HEAD was not known to have."""
    seen = git.process.seen
    if (
        seen
        and seen.exact
        and seen.text
        and git.run.call.exit_code == 0
        and not seen.text.startswith(("tree ", "fatal: "))
    ):
        git.doubt_head()
        git.know_tracked([name] if git.subcommand == "show" else [])


def grep(git: Git) -> Status:
    options, words = git.split("e f A B C m max-count max-depth threads context")
    operands = options.operands[0 if options.has("e", "f") else 1 :]
    count = len(operands) if words is not None else _count_revisions(git, operands)
    spec, contents = git.pathspec(operands[count:] + (words or []), here=True), []
    if options.has("no-index", "untracked"):
        view = Inspection(git)
        skips = options.has("exclude-standard") or not options.has("no-index", "no-exclude-standard")
        for root in spec.roots:
            found = git.files.sweep(
                git.path(root),
                lambda path, node: (
                    paths.basename(path) != ".git"
                    and not (skips and view.ignoring.is_ignored(path, node.is_folder))
                    and (node.is_folder or spec.may_match(paths.relative(path, git.top)))
                ),
            )
            contents += [content for _, content in found]
    elif not count and not options.has("cached"):
        for path in map(git.path, filter(spec.matches, git.index.files)):
            if (node := git.world.node(path)).exists and node.kind is Kind.FILE:
                contents.append(content := git.files.content(path))
                git.process.emit(FileEffect(action=FileAction.READ, path=path, node=node, content=content, swept=True))
    names_only = options.has("l", "L", "c", "q", "name-only", "files-with-matches", "count", "quiet")
    if names_only:
        print_names(git, spec, [], complete=options.has("q", "quiet"), end="\0" if options.has("z") else "\n")
    else:
        git.chatter(*(contents if git.process.context.stdout is not git.run.terminal else ()))
    return UNDECIDED


def blame(git: Git) -> Status:
    operands = git.options("L S contents ignore-rev ignore-revs-file date").operands
    expected = git.expected()
    git.chatter(*([git.files.read(operands[0]) or ""] if len(operands) == 1 and expected.ok else []))
    return expected


def export(git: Git) -> Status:
    """`archive`, `bundle create` and `format-patch` put committed files where they can be sent."""
    options = git.options("o output format prefix remote output-directory")
    if git.subcommand == "bundle" and options.operands[:1] != ["create"]:
        git.chatter()
        return git.expected()
    is_archive = git.subcommand == "archive"
    tree = git.history.tree(git.resolve(options.operands[0]) if is_archive and options.operands else git.state.head)
    spec = git.pathspec(options.operands[1:] if is_archive else [], here=is_archive)
    names = [name for name in tree.files if spec.matches(name)]
    if len(names) > _MOST_FILES:
        git.run.unresolved(f"what git {git.subcommand} took from more than {_MOST_FILES} files")
    texts = [git.history.text(tree.files[name]) or "" for name in names[:_MOST_FILES]]
    packed = unknown(f"the output of git {git.subcommand}", *texts, intact=git.subcommand != "format-patch")
    if is_archive and tree.complete and len(names) <= _MOST_FILES and not options.has("remote"):
        _note_archived(git, packed, tree, names, options.value("prefix") or "")
    file = options.value("o", "output") if is_archive else "".join(options.operands[1:2])
    if git.subcommand == "format-patch" and not options.has("stdout"):
        if folder := git.files.path(options.value("o", "output-directory", default=".")):
            git.files.unnamed(FileAction.CREATED, folder, "*.patch")
        git.world.disturb()
        git.chatter()
    else:
        git.files.write(file if file and file != "-" and not options.has("stdout") else "/dev/stdout", packed)
    return git.expected()


def _note_archived(git: Git, archive: str, tree: Tree, names: Sequence[str], prefix: str) -> None:
    from forensics.replay.programs.archive_contents import note_members  # slow to import, and seldom needed

    rules = (git.history.text(each) or "" for name, each in tree.files.items() if name.endswith(".gitattributes"))
    if any("export-" in each for each in rules):
        return
    members: dict[str, Member] = {}
    for name in (name for name in names if tree.files[name].mode != SUBMODULE_MODE):
        version, inside = tree.files[name], prefix + git.spelled(name)
        members |= {folder: Member(name=folder, kind=Kind.FOLDER) for folder in reversed(above(inside)) if folder}
        kind, text = Kind.LINK if version.mode == LINK_MODE else Kind.FILE, git.history.text(version)
        members[inside] = Member(name=inside, kind=kind, content=unknown(name) if text is None else text)
    note_members(git.process, archive, list(members.values()))


def _count_revisions(git: Git, operands: Sequence[str]) -> int:
    """How many of the words come before the first path."""
    for count, word in enumerate(operands):
        is_range = ".." in word and "../" not in word and word != ".."
        if not (
            is_range or git.resolve(word) or re.match(r"HEAD|origin/|(?:main|master|[0-9a-f]{7,64})\b(?![./])", word)
        ):
            return count
    return len(operands)


def _changes(git: Git, base: Tree, stored: Tree | None, spec: Pathspec) -> tuple[dict[str, str], bool]:
    """The letter of each file that differs, and whether they are all. Without `stored`, the working files count."""
    view, changes = Inspection(git), {}
    other = stored or view.index
    complete = (base.complete and other.complete) or (base is view.index and git.state.all_dirty_at == git.epoch)
    for name in sorted(filter(spec.matches, {*base.files, *other.files})):
        old, new = base.files.get(name), other.files.get(name)
        dirty = stored is None and new is not None and view.is_dirty(name)
        complete = complete and dirty is not None
        if dirty or (differ(old, new) and ((base.complete and other.complete) or name in git.state.staged)):
            gone = new is None or (stored is None and git.world.node(git.path(name)).absent)
            changes[name] = "D" if gone else "M" if old else "A"
    return changes, complete


def _patches(git: Git, base: Tree, stored: Tree | None, names: list[str]) -> Iterator[str]:
    for name in names:
        git.run.step()
        old, path = git.history.text(base.files.get(name)), git.path(name)
        gone = name not in stored.files if stored else git.world.node(path).absent
        new = "" if gone else git.history.text(stored.files[name]) if stored else git.files.read(path)
        yield f"diff --git a/{name} b/{name}\n"
        yield f"--- {f'a/{name}' if name in base.files else '/dev/null'}\n+++ {'/dev/null' if gone else f'b/{name}'}\n"
        if old is None or new is None or not is_known(old + new) or (old + new).count("\n") > _MOST_COMPARED_LINES:
            yield unknown(f"the changes to {name}", new or "") + "\n"
        elif "\0" not in old + new:
            for line in list(difflib.unified_diff(lines_of(old), lines_of(new)))[2:]:
                yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def _learn_names(git: Git, options: Options, spec: Pathspec) -> None:
    kind, seen = options.last(*_LISTED), git.process.seen
    if kind and seen and seen.alone and not options.has("z"):
        names = [name for name in map(unquoted, _LISTED[kind].findall(seen.text)) if spec.may_match(name)]
        git.know_tracked([name for name in names if " => " not in name and ".." not in name.split("/")])
        for name in names:
            if name in git.index.files and not git.world.node(git.path(name)).absent:
                mark_dirty(git, name)


def _learn_patches(git: Git, spec: Pathspec, *, cached: bool, against_head: bool) -> None:
    if not (seen := git.process.seen):
        return
    printers = [each for each in _PRINTER.findall(git.run.call.text) if not _NO_PATCH.search(each)]
    mixed = not seen.alone and len(printers) > 1 and any(map(_OF_STORED_FILES.search, printers))
    taken: set[FileDiff] = git.run.memory.setdefault("git diffs", set())
    names = set()
    for each in parse_diff(seen.text):
        name = each.new_path
        if not name or name in names or each in taken or not spec.may_match(name) or ".." in name.split("/"):
            continue
        # Among diffs of commits, only one whose result git never stored is surely of the working file.
        if mixed and (cached or not git.repository or not each.new_id or git.repository.resolve(each.new_id)):
            continue
        taken.add(each)
        names.add(name)
        _learn_patch(git, name, each, cached=cached, against_head=against_head)


def _learn_patch(git: Git, name: str, diff: FileDiff, *, cached: bool, against_head: bool) -> None:
    path, stored = git.path(name), git.repository.resolve(diff.old_id) if git.repository and diff.old_id else None
    if diff.old_path:
        git.know_tracked([name])
    bases = [Version(stored), git.index.files.get(name), git.head.files.get(name)] if diff.old_path else [None]
    texts = (git.history.text(base) for base in bases if base or not diff.old_path)
    results = (apply_diff(text, diff.hunks) for text in texts if text is not None and is_known(text))
    text = next((each for each in results if each is not None and diff.new_id and has_id(each, diff.new_id)), None)
    is_working_file = not cached or (name in git.state.staged and Inspection(git).is_dirty(name) is False)
    if not cached:
        if against_head and name not in git.state.staged:
            mark_dirty(git, name)
        read = FileEffect(action=FileAction.READ, path=path, node=git.world.node(path), assurance=Assurance.SHOWN)
        git.process.emit(read)
    if text is not None and is_working_file:
        git.files.shown(path, text)
    if cached and text is not None:
        git.set_index({name: Inspection(git).version(name) if is_working_file else Version(text=text)})
    if against_head and is_working_file:
        git.process.emit(Uncommitted(path=path, blob=diff.new_id, hunks=diff.hunks if text is None else ()))
