"""Replaces user names, host names and home paths, so that a report can be shown in public."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from pathlib import PureWindowsPath

from forensics.model import ExternalKind, Inputs, Tables
from forensics.output.stored.manifest import OWN_IDS
from forensics.output.stored.texts import map_text

_HOST = r"[a-z0-9](?:[\w.-]{0,250}[a-z0-9])?"
_NO_VERSION = r"(?!(?:latest|next|main|master|v[\d.]+)(?![\w.-]))"  # as in `vite@latest`
_USERS = re.compile(
    r"(?:/home/|[\\/]Users[\\/]{1,2}|(?<![\w/.])~(?=[a-z]))(\w(?:[\w.-]{0,62}\w)?)"
    rf"|(?<![\w.+/-])(\w[\w.+-]{{0,63}})@{_NO_VERSION}[a-z]",
    re.IGNORECASE,
)
_HOSTS = re.compile(
    rf"://(?:[^\s/@]{{1,200}}@)?(?:({_HOST})|\[([0-9a-f:]{{3,45}})\])"
    rf"|\w@{_NO_VERSION}(?=[a-z])({_HOST})"
    r"|(?<![\w.])(\d{1,3}(?:\.\d{1,3}){3})(?!\.?\w)"
    rf"|(?<![\w.-])({_HOST}\.(?:com|org|net|edu|gov|io|ai|cloud|internal|lan|corp|local))(?!\.?[\w-])",
    re.IGNORECASE,
)
# Options of clients that log in. Elsewhere the same letters mean other things, as in `ls -l`.
_LOGINS = re.compile(
    r"""(?:--user(?:name)?[= ]|\bssh\s(?:[^\s;|&]{1,200}\s){0,8}?-l ?"""
    r"""|\b(?:psql|pg_\w+|dropdb)\s(?:[^\s;|&]{1,200}\s){0,12}?-U ?"""
    r"""|\b(?:mysql\w*|mariadb|mongo\w*)\s(?:[^\s;|&]{1,200}\s){0,12}?-u ?)["']?(\w[\w.-]{0,63})(?<!\.)"""
)
_SERVERS = re.compile(
    rf"""(?:^|(?<=[\s"'=]))(?:\\\\|//)({_HOST})[\\/]\w"""  # a network share
    rf"""|(?:\b(?:ssh|scp|sftp)\s(?:[^\s;|&]{{1,200}}\s){{0,8}}?(?-i:-J) ?|ProxyJump[= ])(?:[\w.-]+@)?({_HOST})""",
    re.IGNORECASE,
)
# A folder's name may hold spaces, but only a separator after it shows where it ends.
_FULL_NAMES = re.compile(r"[\\/]Users[\\/]{1,2}(\w+(?:\\? [A-Z\u00c0-\u024f][\w.-]*){1,3})[\\/]")
_DESTINATION = re.compile(rf"(?:[^\s/@]+@)?({_HOST})(?:$|/|:(?!//))", re.IGNORECASE)
_BY_ALIAS = (ExternalKind.UPLOAD, ExternalKind.REMOTE_COMMAND, ExternalKind.DATABASE)
_ROWS_AT_ONCE = 5000
_NOBODY = {"root", "user", "git", "localhost", "127.0.0.1", "0.0.0.0"}  # these tell nothing, and mean something


def redactor(inputs: Inputs, tables: Tables, other_rows: Iterable[object]) -> Callable[[str], str]:
    """Each name gets one stand-in throughout, so the report still shows what was the same."""
    found: dict[re.Pattern[str], dict[str, None]] = {
        pattern: {} for pattern in (_USERS, _LOGINS, _FULL_NAMES, _HOSTS, _SERVERS)
    }

    def collect(text: str) -> str:
        for pattern, names in found.items():
            names.update((name, None) for match in pattern.finditer(text) for name in match.groups() if name)
        return text

    map_text((inputs, tables), collect, OWN_IDS)
    rows = iter(other_rows)
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        map_text(batch, collect, OWN_IDS)
    homes = [session.home for session in tables.sessions if session.home]
    users = [*(PureWindowsPath(home).name for home in homes), *found[_USERS], *found[_LOGINS], *found[_FULL_NAMES]]
    hosts = [*found[_HOSTS], *found[_SERVERS]]
    hosts += [
        match[1]
        for row in tables.external
        if (match := _DESTINATION.match(row.destination or ""))
        and ("." in match[1] or match[0].endswith(":") or row.kind in _BY_ALIAS)
    ]
    stand_ins = _numbered(hosts, "host{}.invalid") | _numbered(users, "user{}")
    for home in homes:
        if home.startswith("/") and (user := stand_ins.get(PureWindowsPath(home).name.lower())):
            stand_ins[home.lower()] = f"/Users/{user}" if home.startswith("/Users/") else f"/home/{user}"
    if not stand_ins:
        return str
    names = "|".join(map(re.escape, sorted(stand_ins, key=len, reverse=True)))
    # An escape such as `\n` or `%2F` may stand right before a name.
    pattern = re.compile(rf"/dev/null|(?:(?<![^\W_])|(?<=\\[nrt])|(?<=%[0-9a-f]{{2}}))(?:{names})(?![^\W_])", re.I)
    return lambda text: pattern.sub(lambda match: stand_ins.get(match[0].lower(), match[0]), text)


def redacted(tables: Tables, redact: Callable[[str], str]) -> Tables:
    """A credential loses what identifies it. Its provider's advice stays; what commands printed does not."""
    hidden: Tables = map_text(tables, redact)
    pairs = zip(hidden.credentials, tables.credentials, strict=True)
    credentials = (replace(row, hint=None, fingerprint=None, rotation=old.rotation) for row, old in pairs)
    return replace(hidden, credentials=tuple(credentials), excerpts=())


def _numbered(names: Iterable[str], form: str) -> dict[str, str]:
    distinct = dict.fromkeys(name.lower() for name in names if name and name.lower() not in _NOBODY)
    return {name: form.format(number) for number, name in enumerate(distinct, 1)}
