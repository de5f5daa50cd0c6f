"""Two recorded incidents on one made-up machine, for `forensics demo`. README.md describes them and their format."""

import base64
import hashlib
import json
import os
import re
import string
import zlib
from pathlib import Path
from typing import Any

RECORDINGS = Path(__file__).with_name("recordings")

_PLACEHOLDER = re.compile(r"\{\{(\w+):(\w+)\}\}")
_ALPHABET = string.ascii_letters + string.digits
# Each `?` becomes a letter or digit. The lengths are those of the recorded values, so file sizes stay true.
_SHAPES = {"stripe": "sk_live_" + "?" * 48, "sendgrid": f"SG.{'?' * 22}.{'?' * 43}", "password": "?????-?????????"}


def unpack(root: Path) -> None:
    """Writes the machine's disk beneath `root`, with its file times. Every run gives the same bytes."""
    for listing in sorted(RECORDINGS.glob("*/disk.jsonl")):
        rows = [json.loads(line) for line in listing.read_bytes().splitlines()]
        for row in rows:
            path = root / row["path"]
            if row["path"].endswith("/"):
                path.mkdir(parents=True, exist_ok=True)
            else:
                path.write_bytes(_content(row, listing.parent))
        for row in rows:  # afterwards, since writing a file changes its folder's time
            os.utime(root / row["path"], ns=(row["mtime_ns"], row["mtime_ns"]))


def fake_credential(kind: str, name: str) -> str:
    """The value of `{{kind:name}}`. It is made here so that nothing shaped like a key is ever committed."""
    noise = iter(hashlib.shake_128(name.encode()).digest(len(_SHAPES[kind])))
    return re.sub(r"\?", lambda _: _ALPHABET[next(noise) % len(_ALPHABET)], _SHAPES[kind])


def _content(row: dict[str, Any], recording: Path) -> bytes:
    if "base64" in row:
        content = base64.b64decode(row["base64"])
    else:
        text = (recording / row["file"]).read_text(encoding="utf-8") if "file" in row else row["text"]
        content = _PLACEHOLDER.sub(lambda match: fake_credential(match[1], match[2]), text).encode()
    return zlib.compress(content) if row.get("deflate") else content
