r"""One line of a listing. Each parser returns None for a line that names no file, and raises ValueError on damage.

checksums   9f86d0...0a08  src/a.py          GNU coreutils, `shasum`; `*` before the name marks binary mode
            SHA256 (src/a.py) = 9f86...      BSD, `--tag` and OpenSSL
            SHA256   9F86...   C:\a.py       PowerShell's `Get-FileHash`, as a table or from `Export-Csv`
bodyfile    0|/src/a.py|12|r/rrw-r--r--|0|0|5|0|1700000000|0|0      https://wiki.sleuthkit.org/index.php?title=Body_file
mtree       ./src/a\040b.py type=file size=5 sha256digest=9f86...   mtree(5)
"""

import re
from collections.abc import Sequence

from parsers.snapshots.index import ALGORITHM_BY_LENGTH, MAX_NAME, Member
from parsers.snapshots.interface import Entry, Kind

_FILE = Entry(Kind.FILE)
_LATEST_TIME = 2.5e11  # seconds: nearly the year 10,000
_PLAIN_SUM = re.compile(r"(?P<escaped>\\)?(?P<digest>[0-9a-fA-F]{32,128})(?: [ *]?|\t)(?P<name>.+)")
_TAGGED_SUM = re.compile(r"(?P<escaped>\\)?(?i:MD5|SHA[\d-]+) ?\((?P<name>.+)\) ?= (?P<digest>[0-9a-fA-F]{32,128})\s*")
_FILE_HASH = re.compile(
    r'"?(?:MD5|SHA\d+)"?(?:[,;]| ++)"?(?P<digest>[0-9a-fA-F]{32,128})"?(?:[,;]| ++)"?(?P<name>[^"]+)"?(?P<escaped>)'
)
_FILE_HASH_HEADING = re.compile(r'"?Algorithm\W+Hash\W+Path\W*|-[- ]+')
_SECOND_SUM = re.compile(r"[0-9a-f]{32} [ *]|= [0-9a-f]*+(?:MD5|SHA[\d-]{1,5}) ?\(")  # after a line that lost its end
_SKIPPED_FOLDER = re.compile(r"\w+sum: (.+): Is a directory")
_SUM_ESCAPES = {"\\": "\\", "n": "\n", "r": "\r"}

_BODY_KINDS = {"d": Kind.FOLDER, "l": Kind.LINK, "r": Kind.FILE, "-": Kind.FILE}
_SECOND_BODY = re.compile(r"[0-9a-f]{32}\||[-rwxsStT]{9}\|")
_NOT_ON_DISK = (" (deleted)", " (deleted-realloc)", " ($FILE_NAME)")

_MTREE_KINDS = {"file": Kind.FILE, "dir": Kind.FOLDER, "link": Kind.LINK}
_MOST_MTREE_WORDS = 1000
_LONGEST_DEFAULTS = 1000  # characters, which are read again for each line
_MTREE_KEYWORD = re.compile(r"\s(?:type=(?:file|dir|link)|size=\d+|sha256(?:digest)?=\w+)(?:\s|$)")
_MTREE_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|M-.|M\^.|.)")
_MTREE_LETTERS = {b"s": b" ", b"t": b"\t", b"n": b"\n", b"r": b"\r"}


def plausible(member: Member) -> Member:
    """Raises ValueError for values that no file has. They come of damage, so the name is in doubt too."""
    entry, digests = member.entry, member.digests or {}
    if (
        "\0" in member.name
        or not 0 <= (entry.size or 0) < 2**63
        or not 0 <= (entry.mode or 0) < 2**32
        or not abs(entry.modified or 0) < _LATEST_TIME
        or any(ALGORITHM_BY_LENGTH.get(2 * len(bytes.fromhex(digest))) != name for name, digest in digests.items())
    ):
        raise ValueError(member.name)
    return member


def parse_checksum(line: str) -> Member | None:
    if line.startswith(("#", ";")):
        return None
    match = _PLAIN_SUM.fullmatch(line) or _TAGGED_SUM.fullmatch(line)
    if not match and _FILE_HASH_HEADING.fullmatch(line):
        return None
    if not match and not line.rstrip().endswith(("...", "\u2026")):  # a table cuts long paths short
        match = _FILE_HASH.fullmatch(line.rstrip())
    if not match and (folder := _SKIPPED_FOLDER.fullmatch(line)):  # `sha256sum * > list 2>&1`
        return Member(folder[1].strip("'"), Entry(Kind.FOLDER), unreadable=True)
    if not match or len(match["digest"]) not in ALGORITHM_BY_LENGTH or _SECOND_SUM.search(match["name"]):
        raise ValueError(line)
    name = match["name"]
    if match["escaped"]:
        name = re.sub(r"\\([\\nr])", lambda escape: _SUM_ESCAPES[escape[1]], name)
    elif "/" not in name:
        name = name.replace("\\", "/")  # made on Windows: elsewhere a backslash in a name is escaped
    return Member(name, _FILE, {ALGORITHM_BY_LENGTH[len(match["digest"])]: match["digest"]})


def parse_bodyfile(line: str) -> Member | None:
    if line.startswith("#") or line.upper().startswith("MD5|NAME|"):
        return None
    md5, rest = line.split("|", 1)
    name, _, mode, _, _, size, _, modified, _, _ = rest.rsplit("|", 9)  # the name may hold `|` too
    if "|" in name and _SECOND_BODY.search(name):
        raise ValueError(line)
    permissions = mode.rpartition("/")[2]
    if name.endswith(_NOT_ON_DISK) or permissions[:1] in ("v", "V"):  # V: made up by The Sleuth Kit
        return None
    kind = _BODY_KINDS.get(permissions[:1], Kind.OTHER)
    name, _, target = name.partition(" -> ") if kind is Kind.LINK else (name, "", "")
    entry = Entry(kind, int(size) if kind is Kind.FILE else None, float(modified) or None, target or None)
    hashed = kind is Kind.FILE and len(md5) == 32 and md5.strip("0")
    return Member(name, entry, {"md5": md5} if hashed else None)


def is_mtree(head: Sequence[str]) -> bool:
    return any(line.startswith(("#mtree", "/set ")) or _MTREE_KEYWORD.search(line) for line in head)


class MtreeParser:
    """Reads both layouts: full paths, and names relative to the last folder, which `..` leaves."""

    def __init__(self) -> None:
        self._defaults: dict[str, str] = {}
        self._folders: list[str] = []
        self._continued: list[str] = []

    def __call__(self, line: str) -> Member | None:
        if line.lstrip().startswith("#"):
            return None
        self._continued += line.removesuffix(" \\").split()
        if len(self._continued) > _MOST_MTREE_WORDS:
            self._continued = []
            raise ValueError(line)
        if line.endswith(" \\") or not self._continued:
            return None
        (first, *words), self._continued = self._continued, []
        keywords = {key: value for key, _, value in (word.partition("=") for word in words)}
        if first == "/set":
            if len(str(self._defaults | keywords)) > _LONGEST_DEFAULTS:
                raise ValueError(line)
            self._defaults |= keywords
        elif first == "/unset":
            self._defaults = {key: value for key, value in self._defaults.items() if not {key, "all"} & keywords.keys()}
        elif first == "..":
            del self._folders[-1:]
        else:
            return self._member(first, self._defaults | keywords)
        return None

    def _member(self, word: str, keywords: dict[str, str]) -> Member:
        if not keywords.keys() & {"type", "size", "time", "mode", "sha256", "sha256digest"}:
            raise ValueError(word)
        name = _unescape(word)
        kind = _MTREE_KINDS.get(keywords.get("type", "file"), Kind.OTHER)
        if "/" not in word:
            name = f"{self._folders[-1]}/{name}" if self._folders else name
            if len(name) > MAX_NAME:
                raise ValueError(word)
            if kind is Kind.FOLDER:
                self._folders.append(name)
        seconds, _, nanoseconds = keywords.get("time", "").partition(".")
        entry = Entry(
            kind,
            int(keywords["size"]) if kind is Kind.FILE and "size" in keywords else None,
            float(seconds) + float(nanoseconds or 0) / 1e9 if seconds else None,
            _unescape(keywords["link"]) if "link" in keywords else None,
            int(keywords["mode"], 8) if keywords.get("mode", "").isdigit() else None,
        )
        recorded = (
            (name, keywords.get(name) or keywords.get(f"{name}digest")) for name in ALGORITHM_BY_LENGTH.values()
        )
        digests = {algorithm: digest for algorithm, digest in recorded if digest}
        return Member(name, entry, digests, unreadable="ignore" in keywords)


def _unescape(word: str) -> str:
    """Undoes vis(3), in the octal style of libarchive and FreeBSD or the C style of NetBSD."""

    def byte(match: re.Match[bytes]) -> bytes:
        code = match[1]
        if len(code) == 1:
            return _MTREE_LETTERS.get(code, code)
        if code.startswith(b"M"):
            return bytes([0x80 | (code[2] if code[1:2] == b"-" else code[2] ^ 0x40)])
        return bytes([int(code, 8)])

    return _MTREE_ESCAPE.sub(byte, word.encode(errors="surrogateescape")).decode(errors="surrogateescape")
