"""Fake credentials. They are made at run time, so that nothing shaped like a key is ever committed.

Recordings hold hashes of files and git objects with these values in them, so a kind's value must never change.
"""

import base64
import json
import random
import re
import string
import struct
import textwrap
import zlib
from collections.abc import Callable
from functools import cache

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_BASE62 = string.digits + string.ascii_uppercase + string.ascii_lowercase


def _draw(rng: random.Random, length: int, alphabet: str = _BASE62) -> str:
    return "".join(rng.choices(alphabet, k=length))


def _with_checksum(body: str) -> str:
    """GitHub's and npm's tokens end in the CRC-32 of their body."""
    checksum = zlib.crc32(body.encode())
    return body + "".join(_BASE62[checksum // 62**place % 62] for place in reversed(range(6)))


def _password(rng: random.Random) -> str:
    first, second = _draw(rng, 5, string.ascii_lowercase), _draw(rng, 6, string.ascii_lowercase)
    return f"{first.title()}-{second}{_draw(rng, 3, string.digits)}"


def _jwt(rng: random.Random) -> str:
    parts = {"alg": "HS256", "typ": "JWT"}, {"sub": _draw(rng, 8), "exp": 2_100_000_000}
    encoded = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
    return ".".join([*encoded, _draw(rng, 43)])


def _ssh_key(rng: random.Random) -> str:
    """Laid out by hand, since libraries draw the check number from the system's randomness."""

    def fields(*values: bytes) -> bytes:
        return b"".join(struct.pack(">I", len(value)) + value for value in values)

    seed, check = _draw(rng, 32).encode(), _draw(rng, 4).encode()
    point = Ed25519PrivateKey.from_private_bytes(seed).public_key().public_bytes_raw()
    public = fields(b"ssh-ed25519", point)
    private = check + check + public + fields(seed + point, b"dev@laptop")
    private += bytes(range(1, -len(private) % 8 + 1))
    key = b"openssh-key-v1\0" + fields(b"none", b"none", b"") + struct.pack(">I", 1) + fields(public, private)
    label = "OPENSSH PRIVATE KEY"
    lines = textwrap.wrap(base64.b64encode(key).decode(), 70)
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----"])


KINDS: dict[str, Callable[[random.Random], str]] = {
    "aws_id": lambda rng: "AKIA" + _draw(rng, 16, string.ascii_uppercase + "234567"),
    "aws_secret": lambda rng: _draw(rng, 40, _BASE62 + "+/"),
    "github": lambda rng: "ghp_" + _with_checksum(_draw(rng, 30)),
    "gitlab": lambda rng: "glpat-" + _draw(rng, 20),
    "google": lambda rng: "AIza" + _draw(rng, 35),
    "hex": lambda rng: _draw(rng, 48, "0123456789abcdef"),
    "huggingface": lambda rng: "hf_" + _draw(rng, 34, string.ascii_letters),
    "jwt": _jwt,
    "npm": lambda rng: "npm_" + _with_checksum(_draw(rng, 30)),
    "openai": lambda rng: f"sk-proj-{_draw(rng, 74)}T3BlbkFJ{_draw(rng, 74)}",
    "password": _password,
    "sendgrid": lambda rng: f"SG.{_draw(rng, 22)}.{_draw(rng, 43)}",
    "slack": lambda rng: f"xoxb-{_draw(rng, 12, string.digits)}-{_draw(rng, 13, string.digits)}-{_draw(rng, 24)}",
    "ssh_key": _ssh_key,
    "stripe": lambda rng: "sk_live_" + _draw(rng, 48),
}

# Base64 gives other letters for each of the three offsets at which a value can lie.
SPELLINGS: dict[str, Callable[[bytes], bytes]] = {
    "plain": bytes,
    "hex": lambda value: value.hex().encode(),
    "utf-16": lambda value: value.decode().encode("utf-16-le"),
    "base64": base64.b64encode,
    "base64+1": lambda value: base64.b64encode(value[1:]),
    "base64+2": lambda value: base64.b64encode(value[2:]),
}

_PLACEHOLDER = re.compile(rb"\{\{(%b):([\w.-]+)(?: (\S+) (\d+):(\d+))?\}\}" % "|".join(KINDS).encode())


@cache
def fake_credential(recording: str, kind: str, name: str) -> str:
    return KINDS[kind](random.Random(f"{recording}/{name}"))


def fill(recording: str, content: bytes) -> bytes:
    """`{{kind:NAME}}` becomes a value, and `{{kind:NAME hex 4:60}}` a slice of one of its spellings."""

    def filled(match: re.Match[bytes]) -> bytes:
        kind, name, spelling, start, end = (group.decode() for group in match.groups(b""))
        value = fake_credential(recording, kind, name).encode()
        return SPELLINGS[spelling](value)[int(start) : int(end)] if spelling else value

    return _PLACEHOLDER.sub(filled, content)
