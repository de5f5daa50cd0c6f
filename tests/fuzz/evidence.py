"""What holds for any bytes in a reflog, a listing or a rollout: nothing is raised, and nothing is lost in silence."""

import hashlib
import json
import pickle
import re
import tempfile
from functools import cache
from pathlib import Path

from parsers.codex import first_session, is_rollout, merge, read_rollout
from parsers.git.config import parse_config
from parsers.git.ignore import IgnoreRules
from parsers.git.index import parse_index
from parsers.git.reflog import parse_reflog
from parsers.records import Gap, HeldText
from parsers.snapshots.index import Index
from parsers.snapshots.listing import read_listing
from parsers.snapshots.store import SnapshotError, child_key
from parsers.text import wide_encoding
from tests.fuzz.languages import nodes, text_of

_BETWEEN_RECORDS = re.compile(r'(?:[\s\0\ufeff,:\[\]}]|\{\s*"session"|"items")*')


@cache
def scratch():
    return tempfile.TemporaryDirectory(prefix="fuzz-")


def saved(data):
    path = Path(scratch().name, "input")
    path.write_bytes(data)
    return path


def check_reflog(data):
    items = list(parse_reflog(data, "HEAD", "log"))
    lines = data.decode(wide_encoding(data) or "utf-8", "replace").split("\n")
    written = {number for number, line in enumerate(lines, 1) if line.strip("\r\ufeff").strip()}
    assert {item.citation.line for item in items} <= written
    first_damage = min((item.citation.line for item in items if isinstance(item, Gap)), default=len(lines) + 1)
    assert {number for number in written if number < first_damage} <= {item.citation.line for item in items}


def check_git_files(data):
    """The same bytes as a config, an ignore file and an index."""
    assert not any(isinstance(item, Gap) for item in list(parse_config(data, "config"))[:-1])
    IgnoreRules.parse(text_of(data)).verdict("docs/" + "a" * 60, is_folder=False)
    assert not any(".." in name.split("/") for name in parse_index(data) or ())


def check_listing(data):
    index = Index("list", len(data))
    try:
        read_listing(saved(data), index)
    except SnapshotError as error:
        assert "\n" not in str(error)
        return
    assert index.complete or index.gaps
    folders = [""]
    for folder in folders:
        for name, entry in index.listing(folder).items():
            assert name not in ("", ".", "..") and "/" not in name and "\0" not in name
            assert 0 <= (entry.size or 0) < 2**63 and 0 <= (entry.mode or 0) < 2**32
            assert abs(entry.modified or 0) < 1e12
            assert len(index.digest(child_key(folder, name), "sha256") or "0" * 64) == 64
            folders.append(child_key(folder, name))


def check_rollout(data):
    path = saved(data)
    is_rollout(path)
    first_session(path, "/log")
    rollout = read_rollout(path, "/log", HeldText)
    assert rollout.source.sha256 == hashlib.sha256(data).hexdigest()
    assert 0 <= rollout.source.lines_read <= rollout.source.lines
    assert rollout.gaps or (rollout.threads and _is_intact(data))
    history = merge([pickle.loads(pickle.dumps(rollout))], [], HeldText)
    assert len({call.key for call in history.calls}) == len(history.calls)
    assert {call.session for call in history.calls} <= {session.id for session in history.sessions}
    for passage in history.passages:
        start, end = passage.unsent_span or (0, 0)
        assert 0 <= start <= end <= len(passage.text.read())
    for node in nodes((history.sessions, history.turns, history.calls, history.passages, history.gaps)):
        for name in node.__dataclass_fields__:
            value = getattr(node, name)
            if isinstance(value, str):
                value.encode()  # half of a surrogate pair could not be written to a case
            elif name == "line":
                assert value is None or 0 < value <= rollout.source.lines + 1


def _is_intact(data):
    """Whether another parser finds only whole records, and the punctuation that stands between them."""
    text, at = data.decode(wide_encoding(data) or "utf-8", "replace"), 0
    decoder = json.JSONDecoder(strict=False, parse_int=str)
    while (at := _BETWEEN_RECORDS.match(text, at).end()) < len(text):
        try:
            record, at = decoder.raw_decode(text, at)
        except ValueError:
            return False
        if not isinstance(record, dict):
            return False
    return True
