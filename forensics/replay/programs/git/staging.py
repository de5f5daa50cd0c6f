"""`add`, `rm`, `mv`, `commit` and `apply`."""

import re
from dataclasses import replace

from forensics.model import FileAction
from forensics.replay.effects import Assurance, Committed, Uncommitted
from forensics.replay.programs.git.checking_out import mark_clean
from forensics.replay.programs.git.command import Git
from forensics.replay.programs.git.history import real
from forensics.replay.programs.git.inspection import Inspection
from forensics.replay.programs.git.pathspecs import Pathspec, unquoted
from forensics.replay.programs.git.state import Standing, Version
from forensics.replay.status import FAILURE, LIKELY_FAILURE, SUCCESS, Status
from forensics.world.values import describe, is_known, unknown
from parsers import paths
from parsers.languages.diff import apply_diff, parse_diff
from parsers.snapshots.interface import Kind

_REFUSED = re.compile(r"^The following paths are ignored by .*\n((?:(?!hint: |Use -f).+\n)+)", re.M)
_REMOVED = re.compile(r"^rm '(.+)'\r?$", re.M)
_COMMITTED = re.compile(r"^\[([^\]\n]{1,300}?)(?: \(root-commit\))? ([0-9a-f]{7,64})\] ", re.M)
_SUMMARY = re.compile(r"^ \d+ files? changed.*\n((?: (?:create|delete|rename|mode|rewrite|copy) .*\n)*)", re.M)
_CREATED = re.compile(r"^ create mode \d+ (.+)$", re.M)
_NOTHING = re.compile(r"^(?:nothing (?:added )?to commit|no changes added to commit)", re.M)
_COMMIT_VALUES = "m message F file C reuse-message c reedit-message author date fixup squash t template trailer cleanup"


def add(git: Git) -> Status:
    options, words = git.split("chmod")
    words = options.operands + (words or [])
    forced, only_tracked = options.has("f", "force"), options.has("u", "update")
    if options.has("n", "dry-run", "v", "verbose", "p", "patch", "i"):
        git.chatter()
    if options.has("n", "dry-run") or not (words or only_tracked or options.has("A", "all")):
        return git.expected()
    if not git.succeeds():
        return FAILURE
    spec, refused = git.pathspec(words), set[str]()
    if not forced and (listed := _REFUSED.search(git.process.output)):
        refused = {
            line for line in listed[1].splitlines() if any(f"{each}/".startswith(f"{line}/") for each in spec.literals)
        }
        told = {name + ending: Standing.IGNORED for name in refused for ending in ("", "/")}
        git.update(others={**git.state.others, **told})
    view, added = Inspection(git), dict[str, bool]()
    if not only_tracked:
        added = dict(view.others(spec, Standing.OTHER if forced else Standing.UNTRACKED))
        for name in spec.literals:
            node, standing = git.world.node(git.path(name)), view.standing(name)
            is_file = node.kind is Kind.FILE or (node.kind is None and "." in paths.basename(name))
            if is_file and not node.absent and (forced or standing is not Standing.IGNORED):
                git.files.read(git.path(name))
                added[name] = forced or git.process.witnessed or Standing.IGNORED not in standing
            elif node.exists and not forced and standing is Standing.IGNORED:
                refused.add(name)
    stage(git, spec, added)
    if view.may_have_missed_some(spec):
        git.update(staged_unnamed=True)
    if refused:
        git.chatter()
    return LIKELY_FAILURE if refused else SUCCESS


def stage(git: Git, spec: Pathspec, added: dict[str, bool]) -> None:
    """Stage the changes to tracked files, and new files, each with whether it surely was added."""
    view, changes = Inspection(git), dict[str, Version | None]()
    for name in filter(spec.matches, view.index.files):
        if view.is_dirty(name):
            changes[name] = None if git.world.node(git.path(name)).absent else view.version(name)
    existing = [name for name in added if Standing.TRACKED in view.standing(name) and not view.index.complete]
    git.know_tracked([name for name in existing if git.state.all_others_at == git.epoch])
    changes |= {name: replace(view.version(name), sure=sure) for name, sure in added.items()}
    git.set_index(changes)
    mark_clean(git, changes)


def remove(git: Git) -> Status:
    options, words = git.split()
    spec = git.pathspec(words := options.operands + (words or []))
    git.chatter()
    if not words or not git.succeeds():
        return FAILURE
    said = [name for name in _REMOVED.findall(git.process.output) if spec.may_match(name)]
    git.know_tracked(said)
    if options.has("n", "dry-run"):
        return SUCCESS
    if not options.has("r"):
        git.know_tracked(spec.literals)
    view, cached = Inspection(git), options.has("cached")
    names = sorted({*said, *filter(spec.matches, git.index.files)})
    for name in names if not cached else ():
        if not (node := git.world.node(path := git.path(name))).absent:
            if view.is_dirty(name):
                git.process.emit(Uncommitted(path=path))
            git.world.learn(path, node.kind or Kind.FILE)
            sure = Assurance.SHOWN if name in said else Assurance.FOLLOWS
            git.files.remove(path, recursive=node.is_folder, force=True, assurance=sure)
    if not cached and not said and (spec.is_vague or not git.index.complete):
        for root in (each for each in spec.roots if each not in names):
            sure = Assurance.FOLLOWS if root in spec.literals else Assurance.POSSIBLE
            git.files.unnamed(FileAction.REMOVED, git.path(root), "**/*", sure)
    git.set_index(dict.fromkeys(names))
    git.update(others={**git.state.others, **dict.fromkeys(names, Standing.OTHER)}, dirty=git.state.dirty - {*names})
    return SUCCESS


def move(git: Git) -> Status | None:
    options = git.options()
    if options.has("n", "dry-run"):
        git.chatter()
        return git.expected()
    if len(options.operands) < 2 or not git.succeeds():
        return FAILURE
    *sources, target = options.operands
    into = len(sources) > 1 or target.endswith("/") or git.files.node(target).is_folder
    for source in sources:
        to = paths.join(target, paths.basename(source)) if into else target
        old, new = git.name(source), git.name(to)
        if git.files.move(source, to) and old and new:
            moved = {name: each for name, each in git.index.files.items() if f"{name}/".startswith(f"{old}/")}
            renamed = {name: new + name[len(old) :] for name in moved}
            git.set_index({**dict.fromkeys(moved), **{renamed[name]: each for name, each in moved.items()}})
            git.update(dirty=frozenset(renamed.get(name, name) for name in git.state.dirty))
    return None


def commit(git: Git) -> Status:
    options, words = git.split(_COMMIT_VALUES, attached="S u")
    words = options.operands + (words or [])
    git.chatter()
    if options.has("dry-run", "short", "porcelain"):
        return git.expected()
    message = "\n\n".join(options.values("m", "message"))
    if file := options.value("F", "file"):
        message = git.files.read(file) or ""
    before = git.state
    if words or options.has("a", "all"):
        stage(git, git.pathspec(words), {})
    entry = git.history.upcoming("HEAD", "commit")
    subject = " ".join(message.strip().partition("\n\n")[0].split())
    if entry and subject and is_known(subject) and subject[:20] not in entry.message and not _rewords(git):
        entry = None
    printed = git.next_printed(_COMMITTED) if not options.has("q", "quiet") else None
    passed = options.has("n", "no-verify") or all(map(git.run_hook, ("pre-commit", "commit-msg")))
    empty = _NOTHING.search(git.process.output) and not git.state.staged
    if not entry and not printed and (not passed or empty or not git.succeeds()):
        git.update(staged=before.staged, dirty=before.dirty, clean=before.clean)
        return FAILURE
    spec = git.pathspec(words if not options.has("i", "include") else [])
    staged = _as_summarised(git, printed) if printed else dict(git.state.staged)
    taken = {name: each for name, each in staged.items() if spec.matches(name)}
    made = entry.new if entry else git.history.named(printed[2]) if printed else None
    old, amends = before.head, options.has("amend")
    if made is None:
        parent = next(iter(git.history.parents(old)), None) if amends and old else old
        made = git.history.invent(git.head.changed(taken), parent, printed[2] if printed else None)
    if entry:
        git.history.claim(entry)
    if printed and not printed[1].startswith("detached"):
        git.update(branch=printed[1])
    git.move_head(made)
    git.update(staged={name: each for name, each in staged.items() if name not in taken})
    git.update(staged_unnamed=git.state.staged_unnamed and spec.given)
    if options.has("a", "all"):
        git.update(all_dirty_at=git.epoch)
    contents = tuple((git.path(name), _content(git, name, each)) for name, each in taken.items() if each)
    sure = Assurance.SHOWN if entry or printed else Assurance.FOLLOWS
    git.process.emit(Committed(repository=git.top, commit=real(made), files=contents, assurance=sure))
    git.record("amend" * amends, None, [entry], message=message or None, old=old, new=made, shown=printed)
    git.run_hook("post-commit")
    return SUCCESS


def apply(git: Git) -> Status | None:
    options = git.options("p C directory exclude include whitespace")
    patch = "".join(git.files.read(word) or "" for word in options.operands or ["-"])
    git.chatter()
    if options.has("check", "stat", "numstat", "summary", "cached") and not options.has("apply"):
        return git.expected()
    if not git.succeeds():
        return FAILURE
    reverse, folder = options.has("R", "reverse"), options.value("directory", default="")
    for diff in parse_diff(patch):
        old, new = (
            name and paths.canonical(paths.join(folder or ".", name), git.top) if name and is_known(name) else None
            for name in ((diff.new_path, diff.old_path) if reverse else (diff.old_path, diff.new_path))
        )
        text = git.files.read(old) if old else ""
        if old and new and old != new and not diff.copied:
            git.files.move(old, new)
        if new is None:
            git.files.remove(old or "", force=True)
        elif text is not None:
            result = apply_diff(text, diff.hunks, reverse=reverse) if is_known(text) and diff.complete else None
            added = "".join(line for hunk in diff.hunks for line in (hunk.old_lines if reverse else hunk.new_lines))
            git.files.make_folder(paths.parent(new), parents=True, exist_ok=True)
            patched = unknown("the patched file", text, added, intact=True) if result is None else result
            git.files.write(new, patched, edit=not reverse)
    if not is_known(patch):
        git.run.unresolved(f"the files patched by git apply: {describe(patch)[:80]}", git.top)
        git.world.disturb()
    return None


def _rewords(git: Git) -> bool:
    """A hook may have changed the message."""
    hooks = paths.join(git.git_dir, "hooks")
    return any(git.world.node(paths.join(hooks, name)).exists for name in ("commit-msg", "prepare-commit-msg"))


def _as_summarised(git: Git, printed: re.Match[str]) -> dict[str, Version | None]:
    """The summary names each new file, which settles those that may have been ignored."""
    staged = dict(git.state.staged)
    if not (summary := _SUMMARY.search(git.process.output, printed.end())):
        return staged
    created, view = {*map(unquoted, _CREATED.findall(summary[1]))}, Inspection(git)
    for name, version in list(staged.items()):
        if version and not version.sure and name not in created and git.to_log:
            was_edited = git.world.node(git.path(name)).written_by and not git.head.complete
            staged[name] = version if was_edited else git.head.files.get(name)
    for name in sorted(created):
        staged[name] = replace(staged.get(name) or view.version(name), sure=True)
    return staged


def _content(git: Git, name: str, version: Version) -> str:
    text = git.history.text(version)
    text = git.files.content(git.path(name)) if text is None else text
    return text if version.sure else unknown(f"{name}, unless git ignores it", text)
