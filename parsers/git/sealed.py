"""The sealed view: a bare git directory of our own, which borrows the objects of a repository and nothing else.

Git that is pointed at a repository runs the programs that its config names, and rewrites its index.
Here git sees our config, no hooks and no remotes, and is given only commands that read objects.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from parsers import paths
from parsers.git.files import GitFiles, decode_name
from parsers.git.process import GitError, run_git
from parsers.records import GapKind
from parsers.snapshots.interface import Kind

_CONFIG = """\
[core]
bare = true
repositoryFormatVersion = 1
commitGraph = false
multiPackIndex = false
[extensions]
objectFormat = {algorithm}
"""
_OBJECT_FILE = re.compile(r"[0-9a-f]{2}/[0-9a-f]{38,62}|pack/[\w.-]+\.(?:pack|idx)")
_TABLE = re.compile(r"\w[\w.-]*\.(?:ref|log)")


def seal_objects(files: GitFiles, common_dir: str, algorithm: str, scratch: Path) -> Path:
    view = _empty_git_dir(scratch, _CONFIG.format(algorithm=algorithm))
    borrowed = [_borrow(files, store, view) for store in _object_stores(files, paths.join(common_dir, "objects"))]
    (view / "objects/info/alternates").write_bytes(b"".join(_quoted(folder) + b"\n" for folder in borrowed))
    if shallow := files.read(paths.join(common_dir, "shallow")):
        (view / "shallow").write_bytes(shallow)
    return view


def copy_index(files: GitFiles, git_dir: str, view: Path) -> None:
    for name in files.names(git_dir):
        if re.fullmatch(r"index|sharedindex\.[0-9a-f]+", name):
            content = files.read(paths.join(git_dir, name))
            if content is not None:
                (view / name).write_bytes(content)


def unpack_reftable(files: GitFiles, folder: str, algorithm: str, scratch: Path) -> dict[str, bytes]:
    """The files that would hold the same refs and reflogs, by name. Git converts a copy of the tables."""
    view = _empty_git_dir(scratch, _CONFIG.format(algorithm=algorithm) + "refStorage = reftable\n")
    (view / "reftable").mkdir()
    (view / "refs/heads").touch()  # the stub that every reftable repository has, and the conversion removes
    tables = decode_name(files.read(paths.join(folder, "tables.list")) or b"").split()
    for name in tables:
        content = files.read(paths.join(folder, name)) if _TABLE.fullmatch(name) else None
        if content is None:
            raise GitError("one of its tables is missing")
        (view / "reftable" / name).write_bytes(content)
    (view / "reftable/tables.list").write_bytes("".join(f"{name}\n" for name in tables).encode())
    if not tables or not run_git(view, "refs", "migrate", "--ref-format=files")[1]:
        raise GitError("it is damaged, or the installed git is older than 2.48")
    return {file.relative_to(view).as_posix(): file.read_bytes() for file in view.rglob("*") if file.is_file()}


def _empty_git_dir(scratch: Path, config: str) -> Path:
    scratch.mkdir(parents=True, exist_ok=True)
    view = Path(tempfile.mkdtemp(dir=scratch)).absolute()
    (view / "objects/info").mkdir(parents=True)
    (view / "refs").mkdir()
    (view / "HEAD").write_bytes(b"ref: refs/heads/unborn\n")
    (view / "config").write_bytes(config.encode())
    return view


def _object_stores(files: GitFiles, first: str) -> Iterator[str]:
    """A repository's object folder and its alternates, as far as they lie in the evidence."""
    seen: set[str] = set()
    pending = [(first, paths.parent(first))]
    while pending:
        wanted, named_by = pending.pop()
        store = files.find(wanted, Kind.FOLDER)
        if store is None:
            message = f"The git objects at {paths.native(wanted)} are not in the evidence."
            files.report(GapKind.UNREADABLE, named_by, message)
        elif store not in seen:
            seen.add(store)
            yield store
            alternates = paths.join(store, "info/alternates")
            lines = decode_name(files.read(alternates) or b"").splitlines()
            pending += [(paths.canonical(line, store), alternates) for line in lines if line and line[0] != "#"]


def _borrow(files: GitFiles, store: str, view: Path) -> Path:
    """A folder with the store's objects, in which git meets no link, pipe or alternate of the evidence's choosing."""
    contents = dict(files.walk(store))
    local = files.local(store, Kind.FOLDER)
    plain = all(kind is Kind.FILE for kind in contents.values())
    if local and plain and not os.path.lexists(local / "info/alternates"):
        return local.absolute()
    stand_in = Path(tempfile.mkdtemp(dir=view))
    for name in filter(_OBJECT_FILE.fullmatch, contents):
        if source := files.local(paths.join(store, name)):
            (stand_in / name).parent.mkdir(exist_ok=True)
            try:
                (stand_in / name).symlink_to(source.absolute())
            except OSError:  # Windows grants links to few users, and a hard link would change the evidence
                shutil.copyfile(source, stand_in / name)
    return stand_in


def _quoted(folder: Path) -> bytes:
    """In git's C quoting, so that a line break in a folder's name cannot add an alternate."""
    return b'"' + re.sub(rb'["\\\n]', lambda match: b"\\%03o" % match[0][0], os.fsencode(folder)) + b'"'
