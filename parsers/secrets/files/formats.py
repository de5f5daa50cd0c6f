"""The names and values in each format of credential file. Whether a value is a credential is judged elsewhere."""

import base64
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from parsers.secrets.files.places import Format


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    value: str
    host: str | None = None


_HOST = re.compile(r"(?:https?:)?(?://)?((?:[\w-]+\.)+[a-z]{2,}|localhost)(?::\d+)?(?:/|$)")


def _host(label: str) -> str | None:
    return match[1] if (match := _HOST.match(label)) else None


def _dotenv(text: str) -> Iterator[Setting]:
    from dotenv.parser import parse_stream

    for binding in parse_stream(io.StringIO(text)):
        if binding.key and binding.value:
            yield Setting(binding.key, binding.value)


_VALUE = r"""(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|%s)"""
_EXPORT = re.compile(
    r"^[ \t]*(?:(?:export|declare|typeset|readonly)(?: -\w+)* |\$env:)?(\w+) ?= ?" + _VALUE % r"([^\s;]+)", re.MULTILINE
)


def _quoted(match: re.Match[str]) -> str:
    double, single, bare = match.groups()[-3:]
    return re.sub(r"\\([\\\"$`])", r"\1", double) if double else single or bare or ""


def _shell(text: str) -> Iterator[Setting]:
    return (Setting(match[1], _quoted(match)) for match in _EXPORT.finditer(text))


_HEADING = re.compile(r"\[+([^\]]+)\]+$|([^\s#;]+):$")
_SETTING = re.compile(r"""(?:- )?(?:(//\S+?):)?["']?([\w.-]+)["']?\s*[=:]\s*""" + _VALUE % r"(\S.*)")


def _settings(text: str) -> Iterator[Setting]:
    host = None
    for line in map(str.strip, text.splitlines()):
        if heading := _HEADING.match(line):
            host = _host(heading[1]) if heading[1] else _host(heading[2]) or host
        elif match := _SETTING.match(line):
            value = re.split(r"\s[#;]", match[5])[0].rstrip() if match[5] else _quoted(match)
            yield from _with_login(Setting(match[2], value, _host(match[1]) if match[1] else host))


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
            yield from _with_login(Setting(name, node, host))
        elif isinstance(node, list):
            pending += ((name, item, host) for item in reversed(node))
        elif isinstance(node, dict):
            # Terraform keeps an output as {"name": {"value": ...}}.
            pending += ((name if k == "value" else k, item, _host(k) or host) for k, item in reversed(node.items()))


def _with_login(setting: Setting) -> Iterator[Setting]:
    """Docker and npm keep `user:password` in base64; the credential is the password."""
    if setting.name in ("auth", "_auth"):
        try:
            password = base64.b64decode(setting.value, validate=True).decode().partition(":")[2]
        except ValueError:
            password = ""
        if password:
            setting = Setting("password", password, setting.host)
    yield setting


_ELEMENT = re.compile(r"<([\w.-]+)>([^<]+)</|\b(?:key|name)=\"([^\"]+)\"\s+(?:value|connectionString)=\"([^\"]+)\"")


def _xml(text: str) -> Iterator[Setting]:
    from html import unescape

    return (Setting(m[1] or m[3], unescape(m[2] or m[4]).strip()) for m in _ELEMENT.finditer(text))


_NETRC = re.compile(r"^[ \t]*#.*|(?<!\S)(machine|login|account|password)\s+" + _VALUE % r"(\S+)", re.MULTILINE)


def _netrc(text: str) -> Iterator[Setting]:
    host = None
    for match in _NETRC.finditer(text):
        if match[1] == "machine":
            host = _quoted(match)
        elif match[1] == "password":
            yield Setting("password", _quoted(match), host)


_PGPASS = re.compile(r"^(?!#)((?:[^:\\\n]|\\.)*)(?::(?:[^:\\\n]|\\.)*){3}:(.+)", re.MULTILINE)


def _pgpass(text: str) -> Iterator[Setting]:
    return (Setting("password", re.sub(r"\\(.)", r"\1", m[2]), _host(m[1])) for m in _PGPASS.finditer(text))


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
        yield Setting("token", words[0])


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
}
