"""What git stores is not always what the working file held: line ends are converted, and filters run."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace

from forensics.model import RecoverySource
from forensics.recovery.found import Found, in_snapshot
from parsers import paths
from parsers.git import Repository
from parsers.git.ignore import wildmatch
from parsers.snapshots.interface import Snapshot

_LFS_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\noid sha256:([0-9a-f]{64})\nsize \d+\n")
_GIT_CRYPT = b"\0GITCRYPT"
_CONVERTING = re.compile(r"eol=crlf|ident|(?:filter|working-tree-encoding)=.+")
_LARGEST_ATTRIBUTES = 1 << 20


def as_checked_out(found: Found, path: str, repository: Repository, disk: Snapshot | None, *, sized: bool) -> Found:
    """`found` is in git's form. With `sized`, its length is known to be that of the working file."""
    content = found.load() or b""
    if pointer := _LFS_POINTER.fullmatch(content):
        return _from_lfs(pointer[1].decode(), repository, disk) or replace(found, doubtful=True, proven=False)
    if content.startswith(_GIT_CRYPT):
        return replace(found, doubtful=True, proven=False)
    if sized:
        return found
    if b"\n" in content and b"\r" not in content and _had_carriage_returns(path, repository):
        converted = content.replace(b"\n", b"\r\n")
        return replace(found, load=lambda: converted, size=len(converted), proven=False)
    return replace(found, proven=False) if found.proven and _may_convert(path, repository, disk) else found


def _from_lfs(digest: str, repository: Repository, disk: Snapshot | None) -> Found | None:
    place = f"{repository.common_dir}/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}"
    found = in_snapshot(disk, place, RecoverySource.GIT)
    return found if found and hashlib.sha256(found.load() or b"").hexdigest() == digest else None


def _had_carriage_returns(path: str, repository: Repository) -> bool:
    """The index has the size of the working file."""
    entry = repository.index().get(paths.relative(path, repository.work_tree))
    stored = repository.blob(entry.id, entry.size) if entry else None
    return bool(entry and stored and b"\n" in stored and entry.size == len(stored) + stored.count(b"\n"))


def _may_convert(path: str, repository: Repository, disk: Snapshot | None) -> bool:
    """Git for Windows turns `autocrlf` on in its own settings, which are not read."""
    if repository.config().get("core.autocrlf", str(paths.is_windows(path))).lower() in ("true", "yes", "on", "1"):
        return True
    for folder, file in _attribute_files(path, repository):
        text = (disk and disk.content(file, _LARGEST_ATTRIBUTES)) or b""
        for pattern, *attributes in filter(None, map(str.split, text.decode("utf-8-sig", "replace").splitlines())):
            name = paths.relative(path, folder) if "/" in pattern else paths.basename(path)
            if any(map(_CONVERTING.fullmatch, attributes)) and wildmatch(pattern.removeprefix("/"), name):
                return True
    return False


def _attribute_files(path: str, repository: Repository) -> Iterator[tuple[str, str]]:
    """Each with the folder that its patterns start from."""
    yield repository.work_tree, f"{repository.common_dir}/info/attributes"
    while path != repository.work_tree and path != (path := paths.parent(path)):
        yield path, paths.join(path, ".gitattributes")
