"""JSON, encodings, digests, and the readers of other formats."""

import base64
import binascii
import csv
import io
import json
import re
import urllib.parse
from collections.abc import Callable

from forensics.replay.programs.python.library import access
from forensics.replay.programs.python.library.files import handle_of, in_memory, read_all, write_to
from forensics.replay.programs.python.machine import Call, Library, Model, under
from forensics.replay.programs.python.values import (
    Items,
    Named,
    PathValue,
    Table,
    Thing,
    Value,
    derived,
    is_plain,
    is_unknown,
    items_of,
    repr_of,
    text_of,
)
from forensics.world.values import from_evidence, is_known

_BEYOND_ASCII = re.compile("[^\0-\x7f\ud800-\ud97f]")
_WIDEST_INDENT = 16


def _adopt(value: Value) -> Value:
    if isinstance(value, dict):
        return Table((from_evidence(key), _adopt(each)) for key, each in value.items())
    if isinstance(value, list):
        return items_of(map(_adopt, value))
    return from_evidence(value) if isinstance(value, str) else value


def _load_json(call: Call) -> Value:
    text = call.machine.charged(read_all(call.machine, call.arg(0, "s fp")))
    if not is_known(text):
        return derived(text, intact=True)
    call.machine.tick(len(text) >> 7)
    try:
        return _adopt(json.loads(text, parse_int=lambda digits: int(digits) if len(digits) < 60 else derived()))
    except (ValueError, RecursionError):
        return call.machine.error("JSONDecodeError", text)


def _is_whole(value: Value) -> bool:
    if isinstance(value, dict):
        return not (getattr(value, "rest", "") or value.doubtful) and all(map(_is_whole, value.values()))  # type: ignore[attr-defined]
    return not getattr(value, "doubtful", False) and (not isinstance(value, list | tuple) or all(map(_is_whole, value)))


def as_json(call: Call, value: Value) -> str:
    spelled, indent = repr_of(value), call.named.get("indent")  # spelling it bounds its size and depth
    separators = call.named.get("separators")
    tidy = isinstance(separators, tuple) and all(is_plain(each) and len(str(each)) < 4 for each in separators)
    if (
        is_unknown(value)
        or "..." in spelled.replace("'...'", "") * (not isinstance(value, str))
        or not _is_whole(value)
    ):
        return derived(spelled, intact=True)
    try:
        text = json.dumps(
            value,
            ensure_ascii=False,
            default=text_of,
            indent=min(indent, _WIDEST_INDENT) if isinstance(indent, int) else None,
            sort_keys=call.named.get("sort_keys") is True,
            separators=separators if tidy else None,
        )
    except (TypeError, ValueError):
        return derived(spelled, intact=True)
    if call.named.get("ensure_ascii", True):
        text = _BEYOND_ASCII.sub(lambda match: json.dumps(match[0])[1:-1], text)
    return text


def _dump(call: Call) -> Value:
    text = as_json(call, call.arg(0, "obj")) if call.name.startswith("json") else derived(call.arg(0), intact=True)
    target = call.arg(1, "fp stream file f")
    if call.method == "pprint" or call.method == "pp":
        target = target or call.machine.attribute(Named("sys"), "stdout")
    return text if target is None or call.method == "dumps" else write_to(call.machine, target, text)


def _load(call: Call) -> str:
    """A format that is not parsed here. Whatever is taken from it may be anything that it holds."""
    return derived(read_all(call.machine, call.arg(0, "stream fp f")), intact=True)


def _load_path(call: Call) -> str:
    source = call.arg(0, "source")
    return _load(call) if handle_of(source) else derived(access.read(call.machine, text_of(source)), intact=True)


def _recode(compute: Callable[[bytes], bytes | str]) -> Model:
    def model(call: Call) -> Value:
        if not is_known(call.text(0)) or len(call.inputs) > 1:
            return call.unknown(intact=True)
        try:
            result = compute(call.text(0).encode(errors="surrogateescape"))
        except ValueError:
            return call.unknown()
        return from_evidence(result if isinstance(result, str) else result.decode(errors="surrogateescape"))

    return model


def _url_encode(call: Call) -> str:
    fields = call.arg(0)
    if isinstance(fields, Table) and is_known(repr_of(fields)):
        return urllib.parse.urlencode({text_of(key): text_of(each) for key, each in fields.items()}, errors="replace")
    return call.unknown(intact=True)


def _csv_rows(call: Call) -> Value:
    source = call.arg(0)
    text = read_all(call.machine, source) if handle_of(source) else derived(source)
    if not is_known(text) or set(call.named) - {"delimiter"} or len(call.text(9, "delimiter", ",")) != 1:
        return derived(text, intact=True)
    try:
        rows = [Items(row) for row in csv.reader(io.StringIO(text), delimiter=call.text(9, "delimiter", ","))]
    except (csv.Error, ValueError):
        return derived(text)
    call.machine.tick(len(rows))
    if call.method == "reader":
        return items_of(rows)
    return items_of(Table(zip(rows[0], row, strict=False)) for row in rows[1:] if row)


def _write_row(call: Call) -> None:
    write_to(call.machine, call.args[0].state, derived(*call.args[1:], intact=True) + "\n")


def _read_settings(call: Call) -> None:
    settings, given = call.args[0], call.arg(1, "filenames")
    if call.method == "read":
        words = [given] if isinstance(given, str | PathValue) else call.machine.members(given)
        texts = [access.read(call.machine, text_of(word), quiet=True) for word in words]
    else:
        texts = [read_all(call.machine, each) for each in call.args[1:]]
    settings.text = derived(settings.text, *texts, intact=True)


def _parse_xml(call: Call) -> Thing:
    return Thing("settings", text=_load_path(call))


def _write_settings(call: Call) -> None:
    target = call.arg(1)
    if handle_of(target):
        write_to(call.machine, target, text_of(call.args[0]))
    else:
        access.write(call.machine, text_of(target), text_of(call.args[0]))


def _log_to_file(call: Call) -> Value:
    word = call.arg(0 if call.method != "basicConfig" else 9, "filename")
    if word is not None:
        call.machine.call(Named("builtins.open"), word, call.text(9, "filemode mode", "a"))
    return derived()


def _connect(call: Call) -> Value:
    """Its statements are left to the model of the `sqlite3` program."""
    return Thing("database", state=call.text(0, "database").removeprefix("file:").partition("?")[0])


def _query(call: Call) -> Value:
    machine, word = call.machine, call.args[0].state
    statement = call.text(1).replace("?", "NULL")
    if word == ":memory:":
        return derived(*call.args[1:])
    result = machine.call(Named("subprocess.getoutput"), Items(["sqlite3", word, statement]))
    call.args[0].fields["*"] = result
    return derived(result, *call.args[2:])


_ENCODINGS: dict[str, Callable[[bytes], bytes | str]] = {
    "base64.b64encode": base64.b64encode,
    "base64.b64decode": base64.b64decode,
    "base64.urlsafe_b64encode": base64.urlsafe_b64encode,
    "base64.urlsafe_b64decode": base64.urlsafe_b64decode,
    "base64.b32encode": base64.b32encode,
    "binascii.hexlify": binascii.hexlify,
    "binascii.unhexlify": binascii.unhexlify,
    "builtins.bytes.fromhex": binascii.unhexlify,
    "str.hex": bytes.hex,
    "urllib.parse.quote": urllib.parse.quote,
    "urllib.parse.quote_plus": urllib.parse.quote_plus,
}
_DIGESTS = "md5 sha1 sha224 sha256 sha384 sha512 blake2b blake2s sha3_256 new digest file_digest crc32 pbkdf2_hmac"

FUNCTIONS: Library = {
    **under("json", "load loads", _load_json),
    **under("json yaml toml tomli_w pickle plistlib", "dump dumps safe_dump", _dump),
    **under("pprint", "pprint pp pformat", _dump),
    **under("yaml toml tomllib tomli plistlib pickle", "load loads safe_load safe_load_all full_load", _load),
    "toml.load": _load_path,
    **{name: _recode(compute) for name, compute in _ENCODINGS.items()},
    **under("gzip zlib bz2 lzma codecs", "compress decompress encode decode", lambda call: call.unknown(intact=True)),
    **under("hashlib hmac zlib", _DIGESTS, lambda call: Thing("digest")),
    **under("digest", "update digest hexdigest", lambda call: derived()),
    "urllib.parse.urlencode": _url_encode,
    **under("csv", "reader DictReader", _csv_rows),
    **under("csv", "writer DictWriter", lambda call: Thing("rows", state=call.arg(0, "f") or in_memory())),
    **under("rows", "writerow writerows writeheader", _write_row),
    **under("configparser", "ConfigParser RawConfigParser", lambda call: Thing("settings", text=derived())),
    **under("settings", "read read_file read_string set", _read_settings),
    "settings.write": _write_settings,
    "xml.etree.ElementTree.parse": _parse_xml,
    "xml.etree.ElementTree.ElementTree": lambda call: Thing("settings", text=call.unknown(intact=True)),
    **under("logging", "basicConfig FileHandler", _log_to_file),
    "sqlite3.connect": _connect,
    "database.cursor": lambda call: call.args[0],
    **under("database", "execute executemany executescript", _query),
}
