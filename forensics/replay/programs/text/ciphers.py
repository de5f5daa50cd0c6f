"""openssl, gpg and age. Whoever is sent a ciphertext may hold its key, so it may carry what went into it."""

import base64
from collections.abc import Mapping
from itertools import pairwise

from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import read_all, read_each
from forensics.replay.programs.text.encoding import decoded, deliver, wrapped
from forensics.replay.programs.text.filtering import as_bytes, reworked
from forensics.replay.status import FAILURE, LIKELY_FAILURE, LIKELY_SUCCESS, Status
from forensics.world.values import is_known, unknown

_KEY_COMMANDS = ("rsa", "ec", "dsa", "pkey", "pkcs8", "pkcs12")
_DIGESTS = ("dgst", "md5", "sha1", "sha256", "sha384", "sha512")
_CIPHERS = ("enc", "aes", "des", "chacha", "pkeyutl", "rsautl", "smime", "cms")
_MAKERS = ("rand", "genrsa", "genpkey", "ecparam", "dhparam", "req", "passwd", "version", "list", "ciphers", "prime")
_INSPECTORS = ("x509", "crl", "verify", "asn1parse")
_KEY_FILES = (
    "-key",
    "-sign",
    "-inkey",
    "-signkey",
    "-CAkey",
    "-CA",
    "-CAfile",
    "-cert",
    "-certfile",
    "-config",
    "-extfile",
    "-kfile",
)
_DIGEST_VALUED = ("-out", "-hmac", "-sign", "-verify", "-signature", "-macopt", "-mac", "-sigopt", "-passin")
_BASE64_FLAGS = {"-base64", "-a", "-A", "-d", "-e", "-in", "-out"}
_GPG_VALUED = (
    "o r u output recipient local-user passphrase passphrase-file passphrase-fd cipher-algo homedir pinentry-mode "
    "keyserver keyid-format default-key trust-model keyring"
)
_GPG_LISTS = ("k", "K", "list-keys", "list-secret-keys", "list-public-keys", "fingerprint", "version", "card-status")


def openssl(process: Process) -> Status | None:
    command, *args = process.args or ["version"]
    named = {name: value for name, value in pairwise(args) if name.startswith("-")}
    source, label = named.get("-in", "-"), "the output of openssl"
    if command not in ("base64", *_KEY_COMMANDS, *_DIGESTS, *_MAKERS, *_INSPECTORS) and not command.startswith(
        _CIPHERS
    ):
        return process.opaque()
    keys = "".join(process.files.read(named[name]) or "" for name in _KEY_FILES if named.get(name, "-")[:1] != "-")
    if command in _DIGESTS:
        words = [word for before, word in pairwise(["", *args]) if word[:1] != "-" and before not in _DIGEST_VALUED]
        read_each(process, words)
    text = "" if command in _DIGESTS or (command in _MAKERS and source == "-") else process.files.read(source)
    if text is None or not process.status().ok:
        return FAILURE
    only_encodes = command == "base64" or (
        command == "enc" and set(args) - {source, named.get("-out")} <= _BASE64_FLAGS
    )
    if only_encodes and "-d" in args:
        result = decoded(text)
    elif only_encodes and is_known(text):
        result = wrapped(base64.b64encode(as_bytes(text)).decode(), "0" if "-A" in args else "64")
    elif only_encodes or command.startswith(_CIPHERS):
        result = reworked(text, intact=only_encodes)
    elif command in _KEY_COMMANDS and _prints_private_key(args):
        result = reworked(text, keys, intact=command != "pkcs12")
    else:
        result = unknown(label) + "\n"
    if target := named.get("-keyout"):
        process.files.write(target, unknown("a new key"))
    if source != "-" and named.get("-out") == source and command in _KEY_COMMANDS:
        process.files.write(source, result, edit=_prints_private_key(args))
    else:
        deliver(process, named.get("-out"), result)
    return LIKELY_SUCCESS if process.status().ok else None


def _prints_private_key(args: list[str]) -> bool:
    if any(flag in args for flag in ("-pubin", "-nokeys", "-text_pub")):
        return False
    return "-text" in args or not any(flag in args for flag in ("-noout", "-pubout", "-RSAPublicKey_out"))


def gpg(process: Process) -> Status | None:
    options = parse_options(process.args, _GPG_VALUED)
    words, target = options.operands, options.value("o", "output")
    if options.has(*_GPG_LISTS):
        return process.prints_only()
    if options.has("export-secret-keys", "export-secret-key", "export-secret-subkeys"):
        home = options.value("homedir") or process.getenv("HOME") or "~"
        ring = ("" if options.has("homedir") else "/.gnupg") + "/private-keys-v1.d"
        result = reworked(*(content for _, content in process.files.sweep(home + ring)), intact=False)
    elif options.has("export"):
        result = unknown("public keys")
    elif options.has("verify", "import", "list-packets", "show-keys"):
        read_each(process, words)
        return process.prints_only()
    elif options.has(
        "d", "decrypt", "e", "encrypt", "c", "symmetric", "s", "sign", "clearsign", "b", "detach-sign", "dearmor"
    ):
        for word in options.values("passphrase-file"):
            process.files.read(word)
        text, detached = read_all(process, words[:1]), options.has("b", "detach-sign")
        result = unknown("a signature") if detached else reworked(text, intact=False)
        if target is None and words and not options.has("d", "decrypt"):
            suffix = ".asc" if options.has("a", "armor", "clearsign") else ".sig" if detached else ".gpg"
            target = words[0] + suffix
    else:
        return process.opaque()
    # Without `--yes` it asks before it replaces a file, and no one is there to answer.
    if not process.status().ok or (target and process.files.node(target).witnessed and not options.has("yes")):
        return LIKELY_FAILURE
    deliver(process, target, result)
    return None


def age(process: Process) -> Status | None:
    options = parse_options(process.args, "o r R i output recipient recipients-file identity")
    if options.has("version"):
        return process.prints_only()
    for word in options.values("i", "identity", "R", "recipients-file"):
        process.files.read(word)
    text = read_all(process, options.operands[:1])
    if process.status().ok:
        deliver(process, options.value("o", "output"), reworked(text, intact=False))
    return None


PROGRAMS: Mapping[str, Program] = {"age": age, "gpg": gpg, "gpg2": gpg, "openssl": openssl}
