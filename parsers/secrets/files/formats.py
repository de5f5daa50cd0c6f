"""The names and values in each format of credential file. Whether a value is a credential is judged elsewhere."""

import base64
import csv
import io
import json
import re
from collections.abc import Callable, Iterator

from parsers.lazy import lazy_regex
from parsers.light import light
from parsers.secrets.files.places import Format


@light
class Setting:
    name: str  # empty where the file's name is all there is
    value: str
    host: str | None = None
    spelled: str = ""  # the text that it was read from, where escapes or an encoding make that differ


_HOST = lazy_regex(r"(?:https?:)?(?://)?((?:[\w-]+\.)+[a-z]{2,}|localhost)(?::\d+)?(?:/|$)")


def _host(label: str) -> str | None:
    return match[1] if (match := _HOST.match(label)) else None


def _escaped(spelling: str) -> str:
    return spelling if "\\" in spelling else ""


def _dotenv(text: str) -> Iterator[Setting]:
    from dotenv.parser import parse_stream

    for binding in parse_stream(io.StringIO(text)):
        if binding.key and binding.value:
            yield Setting(binding.key, binding.value, spelled=_escaped(binding.original.string))


_VALUE = r"""(?:"((?:[^"\\\n]|\\.)*)"|'((?:[^'\n]|'')*)'|%s)"""
_EXPORT = lazy_regex(
    r"(?:^|;)[ \t]*(?:(?:export|declare|typeset|readonly|(set))(?: -\w+)* |\$env:)?(\w+)(?(1)[ =]| ?= ?)"
    + _VALUE % r"([^\s;]+)",
    re.MULTILINE,
)


def _quoted(match: re.Match[str]) -> str:
    double, single, bare = match.groups()[-3:]
    return re.sub(r"\\([\\\"$`])", r"\1", double) if double else single.replace("''", "'") if single else bare or ""


def _shell(text: str) -> Iterator[Setting]:
    return (Setting(match[2], _quoted(match), spelled=_escaped(match[0])) for match in _EXPORT.finditer(text))


_HEADING = lazy_regex(r"\[+([^\]]+)\]+$|([^\s#;]+):$")
_SETTING = lazy_regex(r"""(?:- )?(?:(//\S+?):)?["']?([\w.-]+)["']?\s*[=:]\s*""" + _VALUE % r"(\S.*)")
_MEMBER = lazy_regex(r"""(?<![\w.-])["']?([\w.-]+)["']?\s*[=:]\s*""" + _VALUE % r"([^\s,{}]+)")
_QUOTED_ITEM = lazy_regex(r"""- (["'])(\w+=.*)\1""")
_FOLDED = lazy_regex(r": [>|][+-]?\n[ \t]+(\S+)$", re.MULTILINE)
_KUBERNETES_SECRET = lazy_regex(r"^kind: *Secret\b", re.MULTILINE)


def _settings(text: str) -> Iterator[Setting]:
    host = None
    in_base64 = bool(_KUBERNETES_SECRET.search(text))
    for line in map(str.strip, _FOLDED.sub(r": \1", text).splitlines()):
        if item := _QUOTED_ITEM.fullmatch(line):
            line = item[2]
        if heading := _HEADING.match(line):
            host = _host(heading[1]) if heading[1] else _host(heading[2]) or host
        elif (match := _SETTING.match(line)) and (match[5] or "").startswith("{"):
            yield from (Setting(member[1], _quoted(member), host) for member in _MEMBER.finditer(match[5]))
        elif match:
            value = re.split(r"\s[#;]", match[5])[0].rstrip() if match[5] else _quoted(match)
            setting = Setting(match[2], value, _host(match[1]) if match[1] else host, _escaped(line))
            yield _unpacked(setting, in_base64=in_base64)


def _json(text: str) -> Iterator[Setting]:
    try:
        pending: list[tuple[str, object, str | None]] = [("", json.loads(text), None)]
    except (ValueError, RecursionError):
        # Settings files often have comments or trailing commas.
        yield from _settings(text)
        return
    while pending:
        name, node, host = pending.pop()
        if isinstance(node, str):
            yield _unpacked(Setting(name, node, host))
        elif isinstance(node, list):
            pending += ((name, item, host) for item in reversed(node))
        elif isinstance(node, dict):
            # Terraform keeps an output as {"name": {"value": ...}}.
            pending += ((name if k == "value" else k, item, _host(k) or host) for k, item in reversed(node.items()))


def _unpacked(setting: Setting, *, in_base64: bool = False) -> Setting:
    """Kubernetes keeps values in base64. Docker and npm keep `user:password` so, where the password is what counts."""
    is_login = setting.name in ("auth", "_auth")
    if not (in_base64 or is_login or setting.name in ("_password", "client-key-data")):
        return setting
    try:
        plain = base64.b64decode(setting.value, validate=True).decode().strip()
    except ValueError:
        return setting
    name, value = ("password", plain.partition(":")[2]) if is_login else (setting.name, plain)
    return Setting(name, value, setting.host, spelled=setting.value) if value else setting


_ELEMENT = lazy_regex(r"<([\w.-]+)>([^<]+)</|\b(?:key|name)=\"([^\"]+)\"\s+(?:value|connectionString)=\"([^\"]+)\"")


def _xml(text: str) -> Iterator[Setting]:
    from html import unescape

    return (Setting(m[1] or m[3], unescape(m[2] or m[4]).strip()) for m in _ELEMENT.finditer(text))


_NETRC = lazy_regex(r"^[ \t]*#.*|(?<!\S)(machine|login|account|password)\s+" + _VALUE % r"(\S+)", re.MULTILINE)


def _netrc(text: str) -> Iterator[Setting]:
    host = None
    for match in _NETRC.finditer(text):
        if match[1] == "machine":
            host = _quoted(match)
        elif match[1] == "password":
            yield Setting("password", _quoted(match), host)


_PGPASS = lazy_regex(r"^(?!#)((?:[^:\\\n]|\\.)*)(?::(?:[^:\\\n]|\\.)*){3}:(.+)", re.MULTILINE)


def _pgpass(text: str) -> Iterator[Setting]:
    return (Setting("password", re.sub(r"\\(.)", r"\1", m[2]), _host(m[1]), m[2]) for m in _PGPASS.finditer(text))


def _git(text: str) -> Iterator[Setting]:
    """An address is named after its remote."""
    remote = None
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            remote = match[1] if (match := re.match(r'\[remote "(.+)"\]', line)) else None
        for setting in _settings(line):
            yield Setting(remote, setting.value) if remote and setting.name in ("url", "pushurl") else setting


def _bare(text: str) -> Iterator[Setting]:
    if len(words := text.split()) == 1:
        yield Setting("", words[0])


def _table(text: str) -> Iterator[Setting]:
    try:
        names, *rows = list(filter(None, csv.reader(io.StringIO(text)))) or [[]]
    except csv.Error:
        return
    yield from (Setting(name.strip(), cell) for row in rows for name, cell in zip(names, row, strict=False))


READERS: dict[Format, Callable[[str], Iterator[Setting]]] = {
    Format.DOTENV: _dotenv,
    Format.SHELL: _shell,
    Format.SETTINGS: _settings,
    Format.JSON: _json,
    Format.XML: _xml,
    Format.NETRC: _netrc,
    Format.PGPASS: _pgpass,
    Format.GIT: _git,
    Format.BARE: _bare,
    Format.TABLE: _table,
}
