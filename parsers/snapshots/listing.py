"""Text that lists files: which format it is in, and reading it line by line."""

import io
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from parsers.records import GapKind
from parsers.snapshots import manifest
from parsers.snapshots.compression import DAMAGE, open_compressed, unpacking_limit
from parsers.snapshots.index import Index, Member
from parsers.snapshots.lines import MtreeParser, is_mtree, parse_bodyfile, parse_checksum, plausible
from parsers.snapshots.store import SnapshotError
from parsers.text import wide_encoding

# A parser returns None for a line that names no file, and raises ValueError for one that it cannot read.
_Parser = Callable[[str], Member | None]
_MAX_LINE = 1 << 16
_NULS = re.compile(r"(\0+)")
_SNIFFED_LINES = 50
_SNIFFED_BYTES = 64
_MAX_BAD_LINES = 10_000


def read_listing(path: Path, index: Index) -> None:
    lines = _lines(path, index)
    head = list(islice(lines, _SNIFFED_LINES))
    if not head:
        return
    if manifest.is_header(head[0][1]):
        manifest.read_manifest(chain(head, lines), index)
        return
    parse = _choose_parser(path, [text for _, text in head])
    bad_lines = 0
    for number, text in chain(head, lines):
        try:
            if member := parse(text):
                index.add(plausible(member), number)
        except ValueError:
            index.lose(GapKind.DAMAGED, "This line of the listing cannot be read.", number)
            if (bad_lines := bad_lines + 1) > _MAX_BAD_LINES:
                raise SnapshotError(f"{path} is mostly not a listing. Save the listing by itself.") from None


def _choose_parser(path: Path, head: list[str]) -> _Parser:
    for parse in (parse_checksum, parse_bodyfile):
        if any(_names_a_file(parse, text) for text in head):
            return parse
    if is_mtree(head):
        return MtreeParser()
    raise SnapshotError(
        f"{path} is not a snapshot that can be read. Give a folder, a tar or zip archive, a bodyfile, an mtree file, "
        "the output of sha256sum or Get-FileHash, or that of forensics snapshot."
    )


def _names_a_file(parse: _Parser, text: str) -> bool:
    try:
        return parse(text) is not None
    except ValueError:
        return False


def _lines(path: Path, index: Index) -> Iterator[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    allowance = unpacking_limit(path)
    with open_compressed(path) or path.open("rb") as stream:
        try:
            codec = wide_encoding(stream.read(_SNIFFED_BYTES)) or "utf-8"  # a PowerShell redirect saves UTF-16
            stream.seek(0)
            text = io.TextIOWrapper(stream, codec, "surrogateescape")  # type: ignore[type-var]
            for number, line in enumerate(_entries(text), 1):
                allowance -= len(line)
                if allowance < 0 or number > 4 * index.most_entries:
                    index.lose(GapKind.LIMIT, "The listing is too long, and was not read to the end.", number)
                    return
                if line.startswith("\0"):
                    index.lose(GapKind.DAMAGED, "Zero bytes stand where lines should be, as after a crash.", number)
                elif line.strip("\ufeff\n\t "):
                    yield number, line.removesuffix("\n").removeprefix("\ufeff")
        except (UnicodeError, *DAMAGE):
            index.lose(GapKind.DAMAGED, "The file is damaged or cut short.")


def _entries(text: TextIO) -> Iterator[str]:
    """Each ends a line, or with a NUL as `sha256sum -z` has it. A run of NULs stands for the entry that it cuts."""
    begun = ""
    while line := begun + text.readline(_MAX_LINE):
        if "\0" not in line:
            begun = ""
            yield line
            continue
        *ended, begun = _NULS.split(line)
        yield from (entry if nuls == "\0" else nuls for entry, nuls in zip(ended[::2], ended[1::2], strict=True))
        if begun.endswith("\n"):
            yield begun
            begun = ""
