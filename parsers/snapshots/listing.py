"""Text that lists files: which format it is in, and reading it line by line."""

import codecs
import io
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

from parsers.records import GapKind
from parsers.snapshots import manifest
from parsers.snapshots.compression import DAMAGE, open_compressed, unpacking_limit
from parsers.snapshots.index import MAX_ENTRIES, Index, Member
from parsers.snapshots.lines import MtreeParser, is_mtree, parse_bodyfile, parse_checksum
from parsers.snapshots.store import SnapshotError

# A parser returns None for a line that names no file, and raises ValueError for one that it cannot read.
_Parser = Callable[[str], Member | None]
_MAX_LINE = 1 << 16
_SNIFFED_LINES = 50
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
                index.add(member, number)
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
        "the output of sha256sum, or that of forensics snapshot."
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
            wide = stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # from a PowerShell redirect
            stream.seek(0)
            text = io.TextIOWrapper(stream, "utf-16" if wide else "utf-8-sig", "surrogateescape")  # type: ignore[type-var]
            for number, line in enumerate(iter(lambda: text.readline(_MAX_LINE), ""), 1):
                allowance -= len(line)
                if allowance < 0 or number > 2 * MAX_ENTRIES:
                    index.lose(GapKind.LIMIT, "The listing is too long, and was not read to the end.", number)
                    return
                if line.strip("\0\n\t "):
                    yield number, line.removesuffix("\n")
        except (UnicodeError, *DAMAGE):
            index.lose(GapKind.DAMAGED, "The file is damaged or cut short.")
