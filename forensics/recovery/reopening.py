"""From a case back to its evidence, which must be what was analysed."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.evidence import Request
from forensics.evidence.homes import SESSION_FOLDERS
from forensics.evidence.unpacking import require_same_logs
from forensics.model import Inputs
from parsers.plain_files import open_plain
from parsers.records import SourceFile

_BLOCK = 1 << 20
_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")


def request_for(inputs: Inputs) -> tuple[Request, list[str]]:
    """The request, and the stores that have changed. A running Codex rewrites those, so they are only left out."""
    if inputs.root and {file.local_path for file in inputs.files} == {inputs.root}:  # a collection
        require_same_logs(_local(inputs.root), inputs.files)
        return replace(_request(inputs, (_local(inputs.root),)), root=None), []
    problems = {_local(file.local_path): problem for file in inputs.files if (problem := _problem(file))}
    local = [_local(file.local_path) for file in inputs.files]
    changed_homes = {_home(path) for path in problems if _is_store(path)}
    named = (_home(path) if _is_store(path) else path for path in local)  # a store is read through its home
    evidence = tuple(path for path in dict.fromkeys(named) if path not in changed_homes)
    for path, problem in problems.items():
        if not _is_store(path) or not evidence:
            raise ForensicsError(f"{path} {problem}. Put it back as it was, or analyse the evidence again.")
    if not evidence:  # which would mean this machine
        raise ForensicsError("The case names no evidence. Analyse the evidence again.")
    return _request(inputs, evidence), list(map(str, problems))


def _request(inputs: Inputs, evidence: tuple[Path, ...]) -> Request:
    return Request(
        evidence=evidence,
        root=None if inputs.root is None else _local(inputs.root),
        before=None if inputs.before is None else _local(inputs.before),
        maps=tuple((original, _local(folder)) for original, folder in inputs.maps),
        since=inputs.since,
        until=inputs.until,
        sessions=inputs.sessions,
    )


def homes_of(inputs: Inputs) -> tuple[Path, ...]:
    """The local Codex homes that hold the case's rollouts."""
    folders = (folder for file in inputs.files for folder in _local(file.local_path).parents)
    return tuple({folder.parent for folder in folders if folder.name in SESSION_FOLDERS})


def _local(stored: str) -> Path:
    """A case spells each byte of a name that is not UTF-8 as an escape."""
    return Path(_ESCAPED_BYTE.sub(lambda escape: chr(int(escape[1], 16)), stored))


def _is_store(path: Path) -> bool:
    name = path.name.lower()
    return ".sqlite" in name or name == "history.jsonl" or path.parent.name.lower() == ".sandbox"


def _home(store: Path) -> Path:
    return store.parents[1] if store.parent.name.lower() == ".sandbox" else store.parent


def _problem(file: SourceFile) -> str | None:
    """A session that was still open may have added lines since, which does no harm."""
    digest, left = hashlib.sha256(), file.size
    path = _local(file.local_path)
    try:
        if not path.is_file():
            return "is no longer there"
        with open_plain(path) as stream:
            while left > 0 and (block := stream.read(min(left, _BLOCK))):
                digest.update(block)
                left -= len(block)
    except OSError as error:
        return f"cannot be read ({error.strerror})"
    return None if digest.hexdigest() == file.sha256 else "has changed since it was analysed"
