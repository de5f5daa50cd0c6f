"""Temporary files and folders that the next run removes, should this one be killed.

Each is locked while in use. The system releases a lock when its process dies, whereas a process id may be given out
again.
"""

import os
import shutil
import stat
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

if sys.platform == "win32":
    _LOCK = "lock"

    def hold(make: Callable[[], Path], stack: ExitStack) -> Path:
        """An open file cannot be removed, so one that is being written needs no more."""
        if (path := make()).is_dir():
            stack.enter_context((path / _LOCK).open("xb"))
        return path

    def _claim(path: Path, _stack: ExitStack) -> None:
        if path.is_dir():
            (path / _LOCK).unlink(missing_ok=True)

else:
    import fcntl

    def hold(make: Callable[[], Path], stack: ExitStack) -> Path:
        """What `make` creates, locked until `stack` is closed."""
        while True:
            path = make()
            with suppress(FileNotFoundError):  # another run took it for stale, before it was locked
                descriptor = _opened(path, stack)
                with suppress(OSError):  # on a share without locks, no other run can claim it either
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                path.lstat()
                return path

    def _claim(path: Path, stack: ExitStack) -> None:
        fcntl.flock(_opened(path, stack), fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _opened(path: Path, stack: ExitStack) -> int:
        access = os.O_RDONLY if path.is_dir() else os.O_RDWR  # NFS locks a file only for a writer
        descriptor = os.open(path, access | os.O_NOFOLLOW | os.O_NONBLOCK)
        stack.callback(os.close, descriptor)
        return descriptor


def remove_stale(folder: Path, prefix: str) -> None:
    for path in folder.glob(f"{prefix}*"):
        with suppress(OSError), ExitStack() as stack:  # in use, or someone else's
            mode = path.lstat().st_mode
            if stat.S_ISDIR(mode):
                _claim(path, stack)
                shutil.rmtree(path)
            elif stat.S_ISREG(mode):
                _claim(path, stack)
                path.unlink()
