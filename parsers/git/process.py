"""Starting the examiner's own git, through GitPython, with nothing inherited that could redirect it."""

import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, cast

MAX_OUTPUT_BYTES = 128 * 2**20  # a million files; a few nested trees can spell out billions

_ENVIRONMENT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": "/dev/null",  # git's own spelling, on Windows too
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_ALLOW_PROTOCOL": "",
}


class GitError(Exception):
    """Git could not answer. The message is a clause that says why."""


class GitProcess:
    """One run of git in a git directory of our own making."""

    def __init__(self, git_dir: Path, arguments: Sequence[str]) -> None:
        executable = _find_git()
        try:
            with _environment(GIT_PYTHON_GIT_EXECUTABLE=executable):
                from git import CommandError, Git  # the import runs `git version`
        except ImportError as error:
            raise GitError("the installed git does not run") from error
        # Git before 2.32 knows no GIT_CONFIG_GLOBAL, and looks in the home folder.
        places = dict.fromkeys(("GIT_DIR", "HOME", "XDG_CONFIG_HOME"), str(git_dir))
        try:
            with _environment(**_ENVIRONMENT, **places):
                command = [executable, *arguments]
                self._handle = Git(git_dir).execute(command, istream=subprocess.PIPE, as_process=True)
        except (CommandError, OSError) as error:
            raise GitError("the installed git does not run") from error
        self._process = cast("subprocess.Popen[bytes]", self._handle.proc)
        self._input = cast("IO[bytes]", self._process.stdin)
        self._errors = cast("IO[bytes]", self._process.stderr)
        self.output = cast("IO[bytes]", self._process.stdout)
        # A damaged repository draws more complaints than a pipe holds, and git would wait for them to be read.
        self._drain = threading.Thread(target=deque, args=(self._errors, 0), daemon=True)
        self._drain.start()

    def send(self, line: bytes) -> None:
        """If git has died, the missing answer shows it."""
        with suppress(OSError):
            self._input.write(line + b"\n")
            self._input.flush()

    def finish(self) -> tuple[bytes, bool]:
        """All that git prints, and whether it succeeded."""
        with suppress(OSError):
            self._input.close()
        printed = self.output.read(MAX_OUTPUT_BYTES + 1)
        if len(printed) > MAX_OUTPUT_BYTES:
            raise GitError(f"git's answer is over {MAX_OUTPUT_BYTES >> 20} MiB")
        return printed, self._process.wait() == 0

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        # On Windows, `git.exe` is a launcher. The real git outlives it, and ends when its pipes close.
        for stream in (self._input, self.output):
            with suppress(OSError):
                stream.close()
        self._drain.join()
        self._errors.close()


def run_git(git_dir: Path, *arguments: str, lines: Sequence[str] = ()) -> tuple[bytes, bool]:
    """What git prints once it has read all of `lines`, and whether it succeeded."""
    with closing(GitProcess(git_dir, arguments)) as process:
        if lines:
            process.send("\n".join(lines).encode())
        return process.finish()


def _find_git() -> str:
    """`shutil.which` would look in the current folder, which may be evidence."""
    name = "git.exe" if sys.platform == "win32" else "git"
    for folder in map(Path, os.get_exec_path()):
        if folder.is_absolute() and os.access(folder / name, os.X_OK) and (folder / name).is_file():
            return str(folder / name)
    raise GitError("git is not installed")


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    """GitPython can add to the environment that it passes on, but cannot take the inherited `GIT_*` out of it."""
    saved = {name: value for name, value in os.environ.items() if name.startswith("GIT_") or name in variables}
    for name in saved:
        del os.environ[name]
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(saved)
