"""What the HTTP clients share: one request, and the files that go into it."""

import re
from collections.abc import Sequence

from forensics.model import ExternalKind
from forensics.replay.hosts import is_loopback
from forensics.replay.process import Process
from forensics.replay.programs.remote.addresses import Address
from forensics.replay.programs.remote.attempts import Attempt, said
from forensics.replay.programs.remote.vaults import in_home
from forensics.world.values import Origin, OriginKind, is_known, unknown
from parsers.light import light_by_name

_UNREADABLE = r"(?i)(?:can't|couldn't|cannot|failed to) (?:open|read)|error encountered when reading|file .* missing"
_CHANGING_METHODS = ("PUT", "PATCH", "DELETE")


@light_by_name
class Request:
    address: Address
    method: str = ""
    body: Sequence[str] = ()
    headers: Sequence[str] = ()  # with whatever else says who is asking

    def record(self, tried: Attempt) -> None:
        method = (self.method.upper() if is_known(self.method) else self.method) or ("POST" if self.body else "GET")
        sends = bool(self.body) or method not in ("GET", "HEAD", "OPTIONS")
        if is_loopback(self.address.host) and not sends:
            return
        login = [*self.headers, self.address.disclosed]
        encrypted = self.address.encrypted
        tried.record(
            ExternalKind.UPLOAD if sends else ExternalKind.DOWNLOAD,
            self.address.place,
            "\n".join([*self.body, *([] if encrypted else login)]),
            login="\n".join(login) if encrypted else "",
            detail=f"made a {method} request" if sends else "",
            changes=method in _CHANGING_METHODS,
        )


def read_attachment(process: Process, word: str, *, quiet: bool = False) -> str:
    """A file to send. These programs complain in words of their own, and some do not name the file."""
    node, code = process.files.node(word), process.run.call.exit_code
    complaints = said(process, _UNREADABLE)
    if word != "-" and any(re.search(rf"(?<![\w./-]){re.escape(word)}(?![\w./-])", line) for line in complaints):
        return ""
    unnamed = any("local data" in line for line in complaints) or (quiet and code != 0)
    if word == "-" or not unnamed or node.exists:
        return process.files.read(word) or ""
    if node.absent:
        return ""
    with process.run.perhaps():
        return process.files.read(word) or ""


def netrc_password(process: Process, address: Address, word: str | None = None) -> str:
    """The entry that goes with a request. One for this very host is only being used, unless it goes in the clear."""
    text = (process.files.read(word) if word else in_home(process, ".netrc")) or ""
    if not is_known(text):
        return "" if address.encrypted else unknown("a login", text)
    entries = re.split(r"(?<!\S)(?=machine\s|default\s)", text)
    if own := next((entry for entry in entries if entry.split()[:2] == ["machine", address.host]), None):
        return "" if address.encrypted else own
    return next((entry for entry in entries if entry.startswith("default")), "")


def cookies(process: Process, word: str) -> str:
    """Only those of the host that is asked are sent."""
    path = process.files.path(word)
    if path is None or not process.files.node(word).exists or process.files.read(word) is None:
        return ""
    return unknown("cookies", origins=[Origin(OriginKind.FILE, path, intact=False)])
