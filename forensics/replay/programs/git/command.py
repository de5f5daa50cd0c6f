"""One git command, and the repository that it works in."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from forensics.replay.effects import Assurance, GitOperation
from forensics.replay.ignoring import Ignoring
from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process
from forensics.replay.programs.arguments import read_names
from forensics.replay.programs.git.failures import expected_status
from forensics.replay.programs.git.history import History, real
from forensics.replay.programs.git.pathspecs import Pathspec
from forensics.replay.programs.git.state import State, Tree, Version
from forensics.replay.status import Status
from forensics.world.nodes import Presence
from forensics.world.values import describe, is_known, unknown
from parsers import paths
from parsers.git import ReflogEntry
from parsers.git.config import parse_config
from parsers.git.index import parse_index


class Git:
    def __init__(
        self, process: Process, subcommand: str, args: Sequence[str], settings: Mapping[str, str], top: str | None
    ) -> None:
        """`settings` are those given with `-c`, and `top` is the working tree if the command names one."""
        self.process, self.world, self.files, self.run = process, process.world, process.files, process.run
        self.subcommand, self.args, self._settings = subcommand, list(args), settings
        self.top = top or _find_top(process)
        repository = self.world.records.repositories.containing(self.top)
        self.repository = repository if repository and repository.work_tree == self.top else None
        self.history = History(self.run, self.top, self.repository)
        self._index: tuple[object, object, Tree] | None = None

    @property
    def state(self) -> State:
        state: State | None = self.world.noted(("git", self.top))
        return self._first_state() if state is None else state

    def update(self, **changes: Any) -> None:
        self.world.note(("git", self.top), replace(self.state, **changes))

    def catch_up(self) -> None:
        """Someone else may have moved HEAD since the last command, and then nothing is known of the files."""
        known = self.state  # asked first, since the first state may put HEAD back to where the backup has it
        if (head := self.history.value("HEAD")) and head != known.head:
            state = State(head=head, branch=self.history.branch(), stashes=known.stashes, config=known.config)
            self.world.note(("git", self.top), state)

    @property
    def epoch(self) -> int:
        return int(self.world.noted("epoch"))

    @property
    def head(self) -> Tree:
        return self.history.tree(self.state.head)

    @property
    def index(self) -> Tree:
        head, staged = self.head, self.state.staged
        if not staged:
            return head
        if not self._index or self._index[0] is not head or self._index[1] is not staged:
            self._index = head, staged, head.changed(staged)
        return self._index[2]

    def set_index(self, files: Mapping[str, Version | None]) -> None:
        """Set entries of the index. None takes one out."""
        head = self.head.files
        staged = {**self.state.staged, **files}
        self.update(staged={name: new for name, new in staged.items() if differ(new, head.get(name))})

    def know_tracked(self, names: Sequence[str]) -> None:
        """The evidence shows that HEAD has these files."""
        head, state = self.head, self.state
        if not head.complete and state.head and (new := {*names}.difference(head.files).difference(state.staged)):
            self.history.extend(state.head, dict.fromkeys(sorted(new), Version()))

    def know_staged(self, in_head: Mapping[str, bool]) -> None:
        """These files are staged. A lost commit that was made up from the index did not hold them as that does."""
        head = self.head.files
        wrong = {name: kept for name, kept in in_head.items() if name in head and name not in self.state.staged}
        if wrong and self.state.head and real(self.state.head) != self.state.head:
            self.history.correct(self.state.head, {name: Version() if kept else None for name, kept in wrong.items()})

    def doubt_head(self) -> None:
        """The output does not fit the commit at which HEAD ended, and no reflog says where it was before."""
        if self.history.is_undated(self.state.head) and self.state.head:
            head = self.history.invent(Tree(self.head.files), self.state.head)
            self.history.move("HEAD", head)
            self.update(head=head)

    def move_head(self, commit: str | None, *, keep_index: bool = False) -> None:
        """The branch that is checked out moves too. An unknown commit is taken to have the same paths."""
        index, old = self.index.files, self.state.head
        commit = commit or self.history.invent(Tree(dict.fromkeys(self.head.files, Version())))
        self.history.move("HEAD", commit)
        if self.state.branch:
            self.history.move(f"refs/heads/{self.state.branch}", commit)
        self.update(head=commit, previous=old)
        if keep_index:
            self.update(staged={})
            self.set_index({**dict.fromkeys(self.head.files), **index})

    def resolve(self, revision: str) -> str | None:
        if not is_known(revision):
            return None
        return self.state.previous if revision == "ORIG_HEAD" else self.history.resolve(revision)

    def options(self, valued: str = "", attached: str = "") -> Options:
        return parse_options(self.args, valued, attached=attached)

    def split(self, valued: str = "", attached: str = "") -> tuple[Options, list[str] | None]:
        """What comes before `--`, and the paths after it or in `--pathspec-from-file`, if there are such."""
        at = self.args.index("--") if "--" in self.args else len(self.args)
        options = parse_options(self.args[:at], valued + " pathspec-from-file", attached=attached)
        if file := options.value("pathspec-from-file"):
            return options, read_names(self.process, file)
        return options, self.args[at + 1 :] if "--" in self.args else None

    def pathspec(self, words: Sequence[str], *, here: bool = False) -> Pathspec:
        """With no words it is the whole tree, or with `here` the working folder."""
        return Pathspec(self.process, self.top, words, default=self.prefix if here else "")

    @cached_property
    def prefix(self) -> str:
        return self.name(".") or ""

    def path(self, name: str) -> str:
        return paths.join(self.top, name) if name else self.top

    def name(self, word: str) -> str | None:
        """The path from the top, for one that is spelled from the working folder."""
        path = self.files.path(word.rstrip("/") or word, follow=word == ".")
        return paths.relative(path, self.top) if path and paths.is_within(path, self.top) else None

    def spelled(self, name: str) -> str:
        return posixpath.relpath(f"/{name}", f"/{self.prefix}")

    @property
    def to_log(self) -> bool:
        """All that it prints is in the call's output."""
        return self.process.context.stdout is self.run.terminal and self.run.scene.output_whole

    @property
    def ran(self) -> bool:
        """False where the replay only asks what a refused command would have done."""
        return self.run.call.refusal is None

    def chatter(self, *inputs: str) -> None:
        """It prints something that is not worked out."""
        self.process.print(unknown(f"the output of git {self.subcommand}", *inputs))

    def next_printed(self, lines: re.Pattern[str]) -> re.Match[str] | None:
        """The first match in the call's output that no earlier command has taken for its own."""
        if found := lines.search(self.process.output, self.run.memory.get(("git printed", lines), 0)):
            self.run.memory["git printed", lines] = found.end()
        return found

    def expected(self) -> Status:
        return expected_status(self.process, self.subcommand)

    def succeeds(self, *, proven: object = False) -> bool:
        """Settles that before anything is changed, since a git command that fails leaves all as it was."""
        if proven and not self._is_tried_again():
            return True
        expected = self.expected()
        return bool(proven and expected.ok) or self.run.decide(expected)

    def _is_tried_again(self) -> bool:
        """Then what proves that it succeeded may belong to the second try, as in `git pull || (...; git pull)`."""
        operands = [word for word in self.args if not word.startswith("-")][:1]
        parts = re.split(r"[;&|\n()]", self.run.call.text)
        tries = sum(all(word in part.split() for word in (self.subcommand, *operands)) for part in parts)
        return tries > 1 and self.subcommand != "stash"

    def record(
        self,
        verb: str = "",
        target: str | None = None,
        entries: Sequence[ReflogEntry | None] = (),
        *,
        message: str | None = None,
        old: str | None = None,
        new: str | None = None,
        forced: bool = False,
        shown: object = False,
        moves: bool = True,
    ) -> None:
        """Without `moves`, the entries are side effects, and do not tell `old` and `new`."""
        found = [entry for entry in entries if entry]
        operation = GitOperation(
            repository=self.top,
            subcommand=f"{self.subcommand} {verb}".strip(),
            target=target and describe(target),
            message=message and describe(message),
            old=found[0].old if found and moves else real(old),
            new=found[-1].new if found and moves else real(new),
            forced=forced,
            entries=tuple(entry.citation for entry in found),
            assurance=Assurance.SHOWN if found or shown else Assurance.FOLLOWS,
        )
        self.process.emit(operation)

    def setting(self, name: str) -> str | None:
        return self.settings().get(name)

    def settings(self) -> dict[str, str]:
        found: dict[str, str | None] = {}
        home = self.run.scene.home
        for file in [*([paths.join(home, ".gitconfig")] if home else []), paths.join(self.git_dir, "config")]:
            text = (self.world.text(file, guess=True) or "").encode(errors="replace")
            found.update(each for each in parse_config(text, file) if isinstance(each, tuple))
        found |= {**self.state.config, **self._settings}
        return {name: value for name, value in found.items() if value is not None}

    @property
    def git_dir(self) -> str:
        """The one that all worktrees share."""
        return self.repository.common_dir if self.repository else self.path(".git")

    def run_hook(self, name: str) -> bool:
        """Whether the hook lets the command go on."""
        folder = self.setting("core.hookspath")
        path = paths.join(paths.canonical(folder, self.top) if folder else paths.join(self.git_dir, "hooks"), name)
        if not is_known(path) or self.world.node(path).presence < Presence.LIKELY:
            return True
        if f"{name}' hook was ignored" in self.process.output:
            return True
        return self.run.decide(self.process.launch([path], cwd=self.top))

    def _first_state(self) -> State:
        """The index file tells what was staged, where a snapshot has it from no earlier than HEAD's last move."""
        head = self.history.value("HEAD")
        node = self.world.node(paths.join(self.repository.git_dir if self.repository else self.git_dir, "index"))
        stored = parse_index(node.load() or b"") if node.load and node.exact else None
        files = {name: Version(entry.id, None, entry.mode) for name, entry in (stored or {}).items()}
        abandoned = self.history.abandoned_since_backup(head)
        head = abandoned or head
        commit = self.repository.commit(head) if self.repository and head else None
        if commit is None:
            head = self.history.invent(Tree(files, complete=stored is not None), short=abandoned)
        if commit is None or abandoned:
            self.history.move("HEAD", head)
        branch = self.history.branch() if commit or abandoned else None
        self.world.note(("git", self.top), State(head=head, branch=branch))
        if stored and commit and commit.time and (node.modified or 0) >= commit.time.timestamp() - 1:
            self.set_index({**dict.fromkeys(self.head.files), **files})
        return self.state


def differ(one: Version | None, other: Version | None) -> bool:
    return not one.same_as(other) if one else other is not None


def _find_top(process: Process) -> str:
    """Where nothing shows a `.git`, it is the folder in which git was used before, or in which the call began."""
    world, folder = process.world, process.world.resolve(process.cwd)
    found = Ignoring(world).top(folder)
    began = process.run.memory.get("cwd", folder)
    guess = began if is_known(began) and began != process.run.scene.home and paths.is_within(folder, began) else folder
    while folder != found and paths.parent(folder) != folder:
        if world.noted(("git", folder)) and not world.node(paths.join(folder, ".git")).absent:
            return folder
        folder = paths.parent(folder)
    return found or guess
