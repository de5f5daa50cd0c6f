"""Fake credentials, drawn at run time, and the ways in which programs spell them."""

import base64
import codecs
import gzip
import json
import random
import string
import textwrap
from urllib.parse import quote

from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

ALNUM = string.ascii_letters + string.digits


def drawn(length, seed=0, alphabet=ALNUM):
    return "".join(random.Random(f"{length}/{seed}").choices(alphabet, k=length))


def token(seed=0):
    return "glpat-" + drawn(20, seed)


def stripe_key(seed=0, mode="live"):
    return f"sk_{mode}_" + drawn(32, seed)


def password(seed=0):
    return f"Tundra-{drawn(7, seed, string.ascii_lowercase)}88"


def aws_pair(seed=0):
    return "AKIA" + drawn(16, seed, string.ascii_uppercase + "234567"), drawn(19, seed) + "/" + drawn(20, f"{seed}b")


def private_key(seed=0, form=PrivateFormat.OpenSSH):
    if form is PrivateFormat.OpenSSH:
        key = ed25519.Ed25519PrivateKey.from_private_bytes(random.Random(seed).randbytes(32))
    else:
        key = ec.derive_private_key(random.Random(seed).getrandbits(250), ec.SECP256R1())
    return key.private_bytes(Encoding.PEM, form, NoEncryption()).decode()


def b64(text, encoding="utf-8"):
    return base64.b64encode(text.encode(encoding)).decode()


def xxd(text):
    data = text.encode()
    rows = ((at, data[at : at + 16]) for at in range(0, len(data), 16))
    legible = str.maketrans("\r\n\t", "...")
    return "\n".join(f"{at:08x}: {row.hex(' ', -2):39}  {row.decode('latin-1').translate(legible)}" for at, row in rows)


SPELLINGS = {
    "plain": str,
    "base64": b64,
    "wrapped base64": lambda text: "\n".join(textwrap.wrap(b64(text), 76)),
    "URL-safe base64": lambda text: base64.urlsafe_b64encode(text.encode()).decode().rstrip("="),
    "base64 twice": lambda text: b64(b64(text)),
    "base64 of UTF-16": lambda text: b64(text, "utf-16-le"),
    "base64 of gzip": lambda text: base64.encodebytes(gzip.compress(text.encode(), mtime=0)).decode(),
    "base32": lambda text: "\n".join(textwrap.wrap(base64.b32encode(text.encode()).decode(), 76)),
    "hex": lambda text: text.encode().hex(),
    "capital hex": lambda text: text.encode().hex().upper(),
    "hex with dashes": lambda text: text.encode().hex("-").upper(),
    "xxd": xxd,
    "URL encoding": lambda text: quote(text, safe=""),
    "every byte in percent": lambda text: "".join(f"%{byte:02x}" for byte in text.encode()),
    "JSON": lambda text: json.dumps(text).replace("/", "\\/"),
    "JSON twice": lambda text: json.dumps(json.dumps(text)),
    "UTF-16": lambda text: text.encode("utf-16-le").decode("latin-1"),
    "highlighted": lambda text: "".join(f"\x1b[01;31m{c}\x1b[m" if c.isdigit() else c for c in text),
    "reversed": lambda text: "\n".join(line[::-1] for line in text.split("\n")),
    "ROT13": lambda text: codecs.encode(text, "rot13"),
}
