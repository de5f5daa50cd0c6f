"""Private keys: one spelling for each, however it was printed, and the public key that names it."""

import base64
from dataclasses import replace

from parsers.lazy import lazy_regex
from parsers.secrets.found import PRIVATE_KEY, Found

_LABEL = lazy_regex(r"-----(?:BEGIN|END) ([A-Z0-9 ]+)-----")
_TIDY = lazy_regex(r"-----BEGIN [A-Z0-9 ]+-----\n(?:[A-Za-z-]+: .*\n|[A-Za-z0-9+/=]*\n)+-----END [A-Z0-9 ]+-----")
_BASE64 = lazy_regex(r"[A-Za-z0-9+/=]+")
_LINE_BREAK = lazy_regex(r"\\+[nr]|\s")
_SHORTEST_FULL_LINE = 40
_OPENSSH_MAGIC = b"openssh-key-v1\0"


def tidied(found: Found) -> Found:
    """A private key as its file would have it, without line numbers, diff signs or escapes."""
    label = _LABEL.search(found.value) if found.kind == PRIVATE_KEY else None
    if label is None or _TIDY.fullmatch(found.value):
        return found
    words = _LINE_BREAK.split(_LABEL.sub(" ", found.value))
    runs = [max(_BASE64.findall(word), key=len, default="") for word in words]
    full = [index for index, run in enumerate(runs) if len(run) >= _SHORTEST_FULL_LINE and not run.islower()]
    lines = [runs[index] for index in full]
    if full and "-----END" in found.value:
        rest = (_BASE64.findall(word)[-1:] for word in words[full[-1] + 1 :])
        lines += [run for last in rest for run in last if len(run.lstrip("+")) >= 4 and not run.isdigit()][:1]
    if len(lines) > 1 and all(line.startswith("+") for line in lines):
        lines = [line[1:] for line in lines]
    return replace(found, value="\n".join((f"-----BEGIN {label[1]}-----", *lines, f"-----END {label[1]}-----")))


def public_key(private: str) -> bytes | None:
    """In the SSH wire format, which `ssh-keygen -l` hashes too. None if the key is cut, or a passphrase hides it."""
    try:
        return _from_openssh(private) if "OPENSSH" in private[:40] else _from_pem(private)
    except ValueError:
        return None


def _from_openssh(private: str) -> bytes | None:
    """The public key precedes the encrypted part: see PROTOCOL.key in OpenSSH."""
    data = base64.b64decode(_LABEL.sub("", private))
    if not data.startswith(_OPENSSH_MAGIC):
        return None
    position = len(_OPENSSH_MAGIC)
    for _ in ("cipher", "key derivation", "its options"):
        position += 4 + int.from_bytes(data[position : position + 4])
    position += 4  # the number of keys
    length = int.from_bytes(data[position : position + 4])
    key = data[position + 4 : position + 4 + length]
    return key if 0 < length == len(key) else None


def _from_pem(private: str) -> bytes | None:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_private_key

    try:
        key = load_pem_private_key(private.encode(), None, unsafe_skip_rsa_key_validation=True)
        return base64.b64decode(key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).split()[1])
    except (TypeError, UnsupportedAlgorithm):
        return None
