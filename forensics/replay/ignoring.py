"""Which paths git's ignore rules cover, by the ignore files as they were at this moment of the replay."""

from collections.abc import Sequence

from forensics.world.disk import World
from forensics.world.values import is_known, known_part
from parsers import paths
from parsers.git.config import parse_config
from parsers.git.ignore import IgnoreRules

_GITIGNORE = ".gitignore"
_MOST_LINES = 5_000  # each is tried on every path

_Link = tuple[str, str]  # a folder, and an ignore file that speaks of it


class Ignoring:
    """It remembers its answers, so make one for each run of a program.

    `names` are the ignore files, weakest first. A `.gitignore` counts only within a repository, up to its top;
    any other counts in every folder above a path. Paths are canonical.
    """

    def __init__(
        self, world: World, names: Sequence[str] = (_GITIGNORE,), home: str | None = None, top: str | None = None
    ) -> None:
        """`top` is a working tree that the caller knows of, though the disk may not show it."""
        self._world, self._names, self._home = world, tuple(names), home
        self._rules: dict[str, IgnoreRules | None] = {}
        self._tops: dict[str, str | None] = {top: top} if top else {}
        self._chains: dict[str, list[_Link]] = {}
        self._inherited: dict[str, dict[str, list[_Link]]] = {name: {} for name in names}
        self._users_files: dict[str, str | None] = {}
        self._folders: dict[str, bool] = {}
        self.unread: set[str] = set()  # ignore files that were consulted, and whose text is not all known

    def is_ignored(self, path: str, is_folder: bool) -> bool:
        """Whether the rules name the path or a folder above it. That git tracks a file makes no difference."""
        above = []
        folder = path
        while (parent := paths.parent(folder)) != folder and (folder := parent) not in self._folders:
            above.append(folder)
        for each in reversed(above):
            self._folders[each] = self.top(each) != each and self._is_covered(each, True)
        return self._is_covered(path, is_folder)

    def names_itself(self, path: str, is_folder: bool) -> bool:
        """Whether the rules name this very path, as a search that starts within an ignored folder would ask."""
        return bool(self.verdict(path, is_folder))

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """True if a rule ignores this very path, False if one includes it again, None if none names it."""
        for base, file in self._chain(paths.parent(path)):
            rules = self._rules[file]
            if rules and (verdict := rules.verdict(paths.relative(path, base), is_folder)) is not None:
                return verdict
        return None

    def lacks_rules(self, path: str) -> bool:
        """Whether an ignore file that speaks of the path is not all known."""
        return bool(self.unread) and any(file in self.unread for _, file in self._chain(paths.parent(path)))

    def top(self, folder: str) -> str | None:
        """The working tree that holds the folder."""
        below = []
        while folder not in self._tops:
            below.append(folder)
            parent = paths.parent(folder)
            if self._is_top(folder):
                self._tops[folder] = folder
            elif parent == folder:
                self._tops[folder] = None
            else:
                folder = parent
        self._tops.update(dict.fromkeys(below, self._tops[folder]))
        return self._tops[folder]

    def _is_top(self, folder: str) -> bool:
        """Git keeps touching `.git`, so the disk's times seldom show that it was there already."""
        if not self._world.may_know(folder, ".git"):
            return False
        node, after = self._world.node(marker := paths.join(folder, ".git")), self._world.records.after
        return node.exists or bool(after and not node.absent and after.entry(marker))

    def _is_covered(self, path: str, is_folder: bool) -> bool:
        return self._folders.get(paths.parent(path), False) or self.names_itself(path, is_folder)

    def _chain(self, folder: str) -> list[_Link]:
        """The ignore files for a folder's entries, strongest first."""
        if folder not in self._chains:
            self._chains[folder] = [link for name in reversed(self._names) for link in self._named(name, folder)]
        return self._chains[folder]

    def _named(self, name: str, folder: str) -> list[_Link]:
        """The files of one name. A folder has its own, and those of its parent."""
        known, below = self._inherited[name], []
        top = self.top(folder) if name == _GITIGNORE else None
        if name == _GITIGNORE and top is None:
            return []
        while folder not in known:
            below.append(folder)
            if folder in (top, parent := paths.parent(folder)):
                break
            folder = parent
        links = known[folder] if folder in known else self._of_repository(top) if top else []
        for each in reversed(below):
            if self._world.may_know(each, name) and self._counts(file := paths.join(each, name)):
                links = [(each, file), *links]
            known[each] = links
        return links

    def _of_repository(self, top: str) -> list[_Link]:
        """These come after every `.gitignore`, which is the weakest name."""
        repository = self._world.records.repositories.containing(top)
        common = repository.common_dir if repository and repository.work_tree == top else paths.join(top, ".git")
        files = paths.join(common, "info/exclude"), self._users_file(top, common)
        return [(top, file) for file in files if file and self._counts(file)]

    def _users_file(self, top: str, git_dir: str) -> str | None:
        """`core.excludesFile`, from the last of git's settings that has it."""
        if top not in self._users_files:
            own = [paths.join(self._home, name) for name in (".config/git/config", ".gitconfig")] if self._home else []
            settings: dict[str, str] = {}
            for file in (*own, paths.join(git_dir, "config")):
                text = known_part(self._world.text(file, guess=True) or "", "\n").encode(errors="replace")
                settings.update(each for each in parse_config(text, file) if isinstance(each, tuple))
            name = settings.get("core.excludesfile", "~/.config/git/ignore")
            if name.startswith("~/"):
                name = paths.join(self._home, name[2:]) if self._home else ""
            self._users_files[top] = self._world.resolve(paths.canonical(name, top)) if name else None
        return self._users_files[top]

    def _counts(self, file: str) -> bool:
        """Whether it has rules, known or not."""
        if file not in self._rules:
            text = self._world.text(file, guess=True)
            text = None if text and text.count("\n") > _MOST_LINES else text
            if (text is None or not is_known(text)) and self._world.node(file).exists:
                self.unread.add(file)
            self._rules[file] = IgnoreRules.parse(known_part(text, "\n")) if text else None
        return self._rules[file] is not None or file in self.unread
