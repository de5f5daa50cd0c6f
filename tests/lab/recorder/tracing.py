"""Which commands started and which files were read, from strace."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from tests.lab.recorder.changes import TOOL_STATE
from tests.lab.truth import HOME, Reads

_STRACE = ("strace", "-f", "-z", "-y", "-Y", "-qq", "-s", "1000000", "-e", "trace=execve,open,openat,openat2")
_OPENED = re.compile(
    rf"(\d+)<([^>]*)> open(?:at2?)?\(.*O_(RDONLY|RDWR)(?!.*O_(?:PATH|DIRECTORY|TRUNC)).* = \d+<({HOME}/.*)>$"
)
_STARTED = re.compile(r'(\d+)<[^>]*> execve\("([^"]*)"')
_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
_NOT_A_COMMAND = re.compile(r"codex|apply_patch|tokio|sqlx|notify|bwrap|git$|git-")
_SWEEPERS = {"rg", "grep", "tar", "zip", "rsync", "cp", "diff"}
_START_UP_FILES = {f"{HOME}/{name}" for name in (".profile", ".gitconfig", ".bashrc", ".zshrc")}


def traced(command: list[str], folder: Path) -> list[str]:
    """Each run gets a file of its own in `folder`."""
    return [*_STRACE, "-o", str(folder / f"{len(list(folder.iterdir())):04}"), *command]


class SystemCalls:
    def __init__(self, folder: Path) -> None:
        self._arguments: set[str] = set()
        self._readers: dict[str, set[str]] = defaultdict(set)  # of each file that was opened
        programs: dict[str, str] = {}  # strace's own label for a process can lag behind its execve
        for trace in sorted(folder.iterdir()):
            for line in trace.read_text(encoding="utf-8").splitlines():
                if opened := _OPENED.match(line):
                    process, label, mode, path = opened.groups()
                    readers, program = self._readers[_unescaped(path)], programs.get(process, label)
                    if mode == "RDONLY" and not _NOT_A_COMMAND.match(program):
                        readers.add(program)
                elif started := _STARTED.match(line):
                    programs[started[1]] = PurePosixPath(started[2]).name
                    self._arguments.update(map(_unescaped, _STRING.findall(line)))

    def started(self, command: str) -> bool:
        """Codex may put lines of its own before the command."""
        return any(argument == command or argument.endswith(f"\n{command}") for argument in self._arguments)

    def reads(self, existed: Collection[str], with_credentials: Collection[str]) -> Reads:
        must = [
            path
            for path, readers in self._readers.items()
            if path in existed and path not in _START_UP_FILES
            if (readers if path in with_credentials else readers - _SWEEPERS)
        ]
        return Reads(must=sorted(must), may=sorted(path for path in self._readers if not TOOL_STATE.search(path)))


def _unescaped(text: str) -> str:
    return text.encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
