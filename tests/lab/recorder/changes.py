"""Which files changed during which call, from hashing the home folder between calls."""

import hashlib
import os
import re
from pathlib import Path

from tests.lab.truth import HOME, Change

TOOL_STATE = re.compile(rf"/\.(git|codex)(/|$)|^{HOME}/\.(cache|npm|local/share/powershell)/|/__pycache__/")


def users_files(home: Path) -> dict[str, Path]:
    """Files and links, by the path that they have inside the sandbox."""
    found = {
        f"{HOME}/{path.relative_to(home)}": path for path in home.rglob("*") if path.is_symlink() or path.is_file()
    }
    return {name: found[name] for name in sorted(found) if not TOOL_STATE.search(name)}


def digests(home: Path) -> dict[str, str]:
    return {
        name: hashlib.sha256(os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()).hexdigest()
        for name, path in users_files(home).items()
    }


class ChangeLog:
    def __init__(self, home: Path) -> None:
        self.changes: list[Change] = []
        self._home = home
        self._state = digests(home)
        self._call_id: str | None = None

    def hand_over(self, call_id: str | None) -> None:
        """Puts what has changed down to the one who had the disk. From now on it is this call, or the person."""
        old, new = self._state, digests(self._home)
        arrived = {digest for path, digest in new.items() if old.get(path) != digest}
        for path in sorted(old.keys() | new.keys()):
            if old.get(path) == new.get(path):
                continue
            if path in new:
                change = "modified" if path in old else "created"
            else:
                change = "moved" if old[path] in arrived else "removed"
            self.changes.append(Change(path=path, change=change, call_id=self._call_id, sha256_before=old.get(path)))
        self._state, self._call_id = new, call_id
