"""`git clean`: what it says that it removed, or else what its rules reach."""

import re
from dataclasses import dataclass, field, replace

from forensics.model import Cause, FileAction
from forensics.replay.effects import Assurance, FileEffect
from forensics.replay.programs.git.command import Git
from forensics.replay.programs.git.inspection import Changed, Inspection
from forensics.replay.programs.git.pathspecs import Pathspec, above, unquoted
from forensics.replay.programs.git.state import Standing
from forensics.replay.status import FAILURE, LIKELY_FAILURE, Status
from forensics.world.nodes import Node
from forensics.world.values import is_known
from parsers.git.ignore import IgnoreRules
from parsers.snapshots.interface import Kind

_REMOVED = re.compile(r"^Removing ([^\r\n]+)", re.M)
_WOULD_REMOVE = re.compile(r"^Would remove ([^\r\n]+)", re.M)
_DEEPEST = 100
_IGNORED_TOO = Cause(
    code="ignored-files", text="With `-x` or `-X`, `git clean` also removes the files that git ignores."
)


def clean(git: Git) -> Status | None:
    options = git.options("e exclude")
    dry, forces = options.has("n", "dry-run"), sum(name in ("f", "force") for name, _ in options.given)
    asks = options.has("i", "interactive")
    git.chatter()
    if not (dry or forces or asks or git.setting("clean.requireforce") == "false"):
        return FAILURE
    wanted = Standing.IGNORED if options.has("X") else Standing.OTHER if options.has("x") else Standing.UNTRACKED
    spec, view = git.pathspec(options.operands, here=True), Inspection(git)
    if options.has("X") and (whole := _ignored_folders_above(git, spec, view)):
        spec = git.pathspec([*options.operands, *whole], here=True)
    quiet = options.has("q", "quiet")
    named = {} if quiet else _named(git, spec, _WOULD_REMOVE if dry else _REMOVED)
    for name, kind in named.items():
        git.world.learn(git.path(name), kind)
    if dry:
        told = {name + "/" * (kind is Kind.FOLDER): wanted for name, kind in named.items()}
        git.update(others={**told, **git.state.others})
        return None
    partly_failed = "warning: failed to remove" in git.process.output
    if not git.succeeds(proven=named or partly_failed):
        return FAILURE
    sweep = _Sweep(
        git=git,
        view=view,
        spec=spec,
        wanted=wanted,
        extra=IgnoreRules.parse("\n".join(filter(is_known, options.values("e", "exclude")))),
        folders=options.has("d") or spec.given,
        repositories=forces > 1,
    )
    for name in named:
        sweep.remove(name, Assurance.SHOWN)
    if quiet or not git.to_log:
        for name, sure in sweep.reach("")[0]:
            sweep.remove(name, Assurance.FOLLOWS if sure and not asks and not partly_failed else Assurance.POSSIBLE)
        sweep.admit_the_unnamed()
    return LIKELY_FAILURE if partly_failed else None


def _ignored_folders_above(git: Git, spec: Pathspec, view: Inspection) -> list[str]:
    """With `-X`, git stops at the first ignored folder on the way to a path, and takes all of it."""
    found = []
    for root in spec.roots:
        below_here = [each for each in sorted([*above(root), root], key=len) if len(each) > len(git.prefix)]
        for folder in below_here:
            if git.world.node(git.path(folder)).kind is Kind.FILE or (folder == root and spec.matches(root)):
                break
            if view.standing(folder, is_folder=True) is Standing.IGNORED:
                text = f"`git clean -X` was given a path inside the ignored folder `{folder}`, so it took all of that."
                git.run.explain(git.path(folder), Cause(code="ignored-folder", text=text))
                found.append(git.path(folder))
                break
    return found


def _named(git: Git, spec: Pathspec, line: re.Pattern[str]) -> dict[str, Kind | None]:
    """Other programs also say `Removing`, so a line counts only if it names an untracked path within reach."""
    seen, found = git.process.seen, {}
    taken: set[tuple[str, str]] = git.run.memory.setdefault("git cleaned", set())
    for printed in map(unquoted, line.findall(seen.text if seen and seen.alone else git.process.output)):
        name = git.name(printed)
        if not name or not spec.may_match(name) or name in git.index.files or (line.pattern, name) in taken:
            continue
        if (seen and seen.alone) or " " not in printed or git.world.node(git.path(name)).exists or git.to_log:
            taken.add((line.pattern, name))
            found[name] = Kind.FOLDER if printed.endswith("/") else git.world.node(git.path(name)).kind or Kind.FILE
    return dict(found)


@dataclass(kw_only=True)
class _Sweep:
    git: Git
    view: Inspection
    spec: Pathspec
    wanted: Standing
    extra: IgnoreRules
    folders: bool
    repositories: bool
    unlisted: list[str] = field(default_factory=list)

    def reach(self, folder: str) -> tuple[list[tuple[str, bool]], bool]:
        """What goes from a folder, each with whether it surely does, and whether that is all that it holds."""
        self.git.run.step()
        listing, going, everything = self.git.world.children(self.git.path(folder)), [], True
        for child, node in listing.nodes.items():
            name = f"{folder}/{child}" if folder else child
            if not node.exists and not node.is_folder:
                continue
            found = [] if (child == ".git" and not self.repositories) or name == ".git" else self._child(name, node)
            everything = everything and found == [(name, True)]
            going += found
        if not listing.complete:
            self.unlisted.append(folder)
        return going, everything

    def remove(self, name: str, assurance: Assurance) -> None:
        path = self.git.path(name)
        is_folder = self.git.world.node(path).is_folder
        if Standing.IGNORED in self.wanted and self.view.standing(name, is_folder=is_folder) is Standing.IGNORED:
            self.git.run.explain(path, _IGNORED_TOO)
        self.git.files.remove(path, recursive=is_folder, force=True, assurance=assurance)

    def admit_the_unnamed(self) -> None:
        git = self.git
        if self.wanted is Standing.UNTRACKED and git.state.all_others_at == git.epoch:
            return
        for root in self.spec.roots:
            reached = any(root == folder or root in above(folder) for folder in self.unlisted)
            unseen = (
                any(folder in above(root) for folder in self.unlisted) and not git.world.node(git.path(root)).exists
            )
            if (reached or unseen) and not git.world.node(git.path(root)).absent:
                effect = FileEffect(action=FileAction.REMOVED, path=git.path(root), pattern="**/*", destroys=True)
                tracked = frozenset(map(git.path, git.index.files))
                git.process.emit(replace(effect, assurance=Assurance.POSSIBLE, spared=tracked))

    def _child(self, name: str, node: Node) -> list[tuple[str, bool]]:
        standing = self._standing(name, node.is_folder)
        sure = standing in self.wanted and self.spec.matches(name)
        if not node.is_folder:
            goes = standing & self.wanted and self.spec.may_match(name)
            return [(name, sure)] if goes and self.view.changed(name) is not Changed.BEFORE else []
        if not self.spec.may_enter(name) or name.count("/") > _DEEPEST or name in self.view.index.files:
            return []
        is_outside = name == self.git.prefix or name in above(self.git.prefix)
        if self.view.is_repository(name):
            return [(name, sure)] * (self.repositories and self.folders and sure)
        if standing is Standing.IGNORED and Standing.IGNORED not in self.wanted:
            return []
        if standing is self.wanted is Standing.IGNORED and not sure and self.spec.has_wildcards:
            # Some releases take a whole ignored folder when a wildcard could match within it.
            return [*self.reach(name)[0], (name, False)]
        only_ignored = self.wanted is Standing.IGNORED and standing is not Standing.IGNORED
        if not self.folders and Standing.TRACKED not in standing and not is_outside and not only_ignored:
            return []
        known = len(self.unlisted)
        going, everything = self.reach(name)
        if only_ignored and Standing.TRACKED not in standing and everything and going and known == len(self.unlisted):
            return [(name, True)] if self.folders and self.spec.matches(name) else going * self.folders
        if everything and sure and not is_outside and node.exists and self.view.changed(name) is not Changed.BEFORE:
            del self.unlisted[known:]
            return [(name, True)]
        return going

    def _standing(self, name: str, is_folder: bool) -> Standing:
        """A pattern given with `-e` is one more ignore rule, and with `-x` the only one."""
        standing = self.view.standing(name, is_folder=is_folder)
        if standing is Standing.TRACKED:
            return standing
        verdict = any(self.extra.verdict(each, True) for each in above(name)[:-1]) or self.extra.verdict(
            name, is_folder
        )
        if self.wanted is Standing.OTHER:
            return Standing.TRACKED if verdict else standing
        if verdict is None:
            return standing
        return standing & Standing.TRACKED | (Standing.IGNORED if verdict else Standing.UNTRACKED)
