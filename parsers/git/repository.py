"""One work tree and its repository. Refs, reflogs and config are read from their files; only objects need git."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache, cached_property
from pathlib import Path

from parsers import paths
from parsers.git.config import parse_config
from parsers.git.files import GitFiles
from parsers.git.objects import Commit, IndexEntry, ObjectStore, TreeEntry, object_id
from parsers.git.reflog import OBJECT_ID, ReflogEntry
from parsers.git.refs import SYMBOLIC, RefStore, follow, is_shared

# The forms and the order of look-up are those of https://git-scm.com/docs/gitrevisions.
_REVISION = re.compile(
    r"(?P<name>(?>[^~^:@]|@(?!\{))*+)(?:@\{(?P<selector>[^}]*)\})?"
    r"(?P<steps>(?:\^\{\w*\}|[~^]\d{0,9})*+(?::(?!\.\.?/).*)?)"
)
_REF_SPELLINGS = ("{}", "refs/{}", "refs/tags/{}", "refs/heads/{}", "refs/remotes/{}", "refs/remotes/{}/HEAD")
_SHORT_ID = re.compile(r"[0-9a-fA-F]{4,64}")
_BRANCH = SYMBOLIC + "refs/heads/"


class Repository:
    """Everything is read when first asked for, and once. Damage gives an empty answer and a gap, never an error."""

    def __init__(self, files: GitFiles, work_tree: str, git_dir: str, scratch: Path) -> None:
        self.work_tree = work_tree
        self.git_dir = git_dir
        self.common_dir = files.pointer(paths.join(git_dir, "commondir")) or git_dir
        self._files = files
        self._config = self._read_config()
        self._algorithm = "sha256" if self._config.get("extensions.objectformat") == "sha256" else "sha1"
        self._scratch = scratch
        objects = self._objects = ObjectStore(
            files, git_dir, self.common_dir, self._algorithm, scratch, cache(self._tips)
        )
        self._commit, self._tree, self._commits = cache(objects.commit), cache(objects.tree), cache(objects.commits)
        self._resolve = cache(self._look_up)

    def config(self) -> Mapping[str, str]:
        """The last value of each name, such as `remote.origin.url`. Sections and keys are in lower case."""
        return self._config

    def reflogs(self) -> tuple[ReflogEntry, ...]:
        """Ref by ref, each oldest first. The worktrees of one repository all give the same lines."""
        return self._reflogs

    def refs(self) -> Mapping[str, str]:
        """Object ids by full name, with `HEAD`, `ORIG_HEAD`, `FETCH_HEAD` and the other worktrees' heads."""
        return self._refs

    def branch(self) -> str | None:
        """The short name of the branch that is checked out."""
        head = self._ref_values.get("HEAD", "")
        return head.removeprefix(_BRANCH) if head.startswith(_BRANCH) else None

    def worktrees(self) -> Mapping[str, str]:
        """The folder of each linked worktree, by the name that git keeps it under."""
        folder = paths.join(self.common_dir, "worktrees")
        links = {name: self._files.pointer(f"{folder}/{name}/gitdir") for name in self._files.names(folder)}
        return {name: paths.parent(link) for name, link in links.items() if link}

    def head_at(self, time: datetime | None) -> str | None:
        """HEAD's commit at that moment, or now.

        Reflogs count whole seconds. A move within the second of `time` is taken as still to come,
        so that the time at which a command was asked for gives the commit from before it ran.
        """
        commit = self._refs.get("HEAD")
        if time is not None:
            for entry in reversed(self._reflog_of.get("HEAD", [])):
                if entry.time + timedelta(seconds=1) <= time:
                    break
                commit = entry.old
        return commit

    def resolve(self, revision: str) -> str | None:
        """The id that a revision names now: `main~2`, `stash@{1}^3`, `@{u}`, `1a2b3c:src/x`, `:staged/file`."""
        return self._resolve(revision)

    def commit(self, id: str) -> Commit | None:
        found = self._id(id)
        return self._commit(found) if found else None

    def tree(self, id: str) -> Mapping[str, TreeEntry]:
        """Every file of a tree or a commit, by relative path."""
        found = self.resolve(f"{id}^{{tree}}")
        return self._tree(found) if found else {}

    def index(self) -> Mapping[str, IndexEntry]:
        return self._objects.index

    def blob(self, id: str, limit: int) -> bytes | None:
        """None for a blob that is absent, damaged, or of more than `limit` bytes."""
        found = self._id(id)
        stored = self._objects.read(found, limit) if found else None
        return stored.content if stored and stored.type == "blob" else None

    def blob_id(self, content: bytes) -> str:
        return object_id(self._algorithm, "blob", content)

    def commits(self, include: Sequence[str], exclude: Sequence[str]) -> tuple[str, ...]:
        """What `include` leads to and `exclude` does not, newest first. A revision that names nothing is left out."""
        starts, stops = (tuple(filter(None, map(self._id, revisions))) for revisions in (include, exclude))
        return self._commits(starts, stops) if starts else ()

    def unreachable(self) -> Mapping[str, str]:
        """The type of each object that no ref, worktree or index keeps. Reflogs, and so older stashes, do not count."""
        return self._objects.unreachable

    def close(self) -> None:
        self._objects.close()

    def _read_config(self) -> dict[str, str]:
        config: dict[str, str] = {}
        for path in (paths.join(self.common_dir, "config"), paths.join(self.git_dir, "config.worktree")):
            config.update(self._files.without_gaps(parse_config(self._files.read(path) or b"", paths.native(path))))
        return config

    @cached_property
    def _stores(self) -> Mapping[str, RefStore]:
        """By the prefix under which this worktree sees that one's own refs."""
        linked = paths.join(self.common_dir, "worktrees")
        folders = {f"worktrees/{name}/": paths.join(linked, name) for name in self.worktrees()}
        others = {"main-worktree/": self.common_dir, **folders}
        folders = {prefix: folder for prefix, folder in others.items() if folder != self.git_dir} | {"": self.git_dir}
        return {
            prefix: RefStore(self._files, folder, self._algorithm, self._scratch) for prefix, folder in folders.items()
        }

    @cached_property
    def _ref_values(self) -> Mapping[str, str]:
        return {
            name if is_shared(name) else prefix + name: value
            for prefix, store in self._stores.items()
            for name, value in store.values.items()
        }

    @cached_property
    def _refs(self) -> Mapping[str, str]:
        return {name: found for name in sorted(self._ref_values) if (found := follow(self._ref_values, name))}

    @cached_property
    def _reflog_of(self) -> Mapping[str, list[ReflogEntry]]:
        by_ref: dict[str, list[ReflogEntry]] = {}
        for prefix, store in self._stores.items():
            for entry in store.reflogs(prefix):
                by_ref.setdefault(entry.ref, []).append(entry)
        return by_ref

    @cached_property
    def _reflogs(self) -> tuple[ReflogEntry, ...]:
        return tuple(entry for ref in sorted(self._reflog_of) for entry in self._reflog_of[ref])

    def _tips(self) -> set[str]:
        """`ORIG_HEAD` and its like do not save an object from `git gc`."""
        return {tip for name, tip in self._refs.items() if "refs/" in name or paths.basename(name) == "HEAD"}

    def _id(self, revision: str) -> str | None:
        """Like `resolve`, but a full id is taken on trust."""
        return revision if OBJECT_ID.fullmatch(revision) else self.resolve(revision)

    def _look_up(self, revision: str) -> str | None:
        if revision.startswith(":"):
            staged = self.index().get(revision[1:].removeprefix("0:"))
            return staged.id if staged else None
        parts = _REVISION.fullmatch(revision)
        if not parts:
            return None
        name = "HEAD" if parts["name"] == "@" else parts["name"]
        selector = parts["selector"]
        start = self._refs.get(self._full_name(name)) if selector is None else self._select(name, selector)
        if start and not parts["steps"]:
            return start
        if not start and selector is None and _SHORT_ID.fullmatch(name):
            start = name
        stored = self._objects.read(start + parts["steps"], 0) if start else None
        return stored.id if stored else None

    def _full_name(self, name: str) -> str:
        spellings = (spelling.format(name) for spelling in _REF_SPELLINGS)
        return next((full for full in spellings if full in self._refs), "")

    def _select(self, name: str, selector: str) -> str | None:
        """`name@{selector}`, for a place in the reflog or for the upstream branch."""
        if re.fullmatch(r"[0-9]{1,8}", selector):
            entries = self._reflog_of.get(self._full_name(name or self.branch() or "HEAD"), [])
            values = [entry.new for entry in reversed(entries)] + [entry.old for entry in entries[:1]]
            return values[int(selector)] if int(selector) < len(values) else None
        if selector.lower() in ("u", "upstream"):
            branch = self.branch() if name in ("", "HEAD") else name
            remote, merged = (self._config.get(f"branch.{branch}.{key}", "") for key in ("remote", "merge"))
            tracking = merged if remote == "." else merged.replace("refs/heads/", f"refs/remotes/{remote}/", 1)
            return self._refs.get(tracking)
        return None
