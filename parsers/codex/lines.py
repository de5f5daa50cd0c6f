"""The records of a JSON Lines file, plain or compressed. This is the one place that repairs damage."""

import codecs
import hashlib
import json
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path

import orjson

from parsers.codex.fields import Json
from parsers.codex.long_lines import LONG_LINE_BYTES, hashed_aside, without_images
from parsers.light import light
from parsers.plain_files import open_plain
from parsers.records import Citation, Gap, GapKind, SourceFile
from parsers.text import wide_encoding

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_LINE_BYTES = 256 << 20
MAX_EXPANSION = 500  # times the compressed size, once past FREE_EXPANSION_BYTES
FREE_EXPANSION_BYTES = 128 << 20
MAX_LINES_WITHOUT_RECORD = 100_000
FREE_RECORDS = 5_000
BYTES_PER_RECORD = 8  # as stored, for each further one. A real record takes several times that, even compressed
_MAX_TEARS_IN_LINE = 64
_HEAD_OF_LINE = 1000
_CHUNK_BYTES = 1 << 20
_HASHED_ASIDE_FROM = 32 << 20  # bytes in the file
_ZSTD_START = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # a frame, or a skippable one
_DOCUMENT_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"session"\s*:\s*\{')
_INDENTED_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\r?\n[ \t]+"')
_ARRAY_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\[\s*\{\s*"(?!type": ?"(?:in|out)put_)')  # not a message's content
_PACKED_START = re.compile(rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|PK\x03\x04|7z\xbc\xaf")
_RECORD_START = re.compile(
    r'\{"(?:timestamp|record_type)": ?"|\{"type": ?"(?:message|reasoning|function_call)'
    r'|\{"session_id": ?"[\w-]{0,64}", ?"ts"'
)
_NEXT_ARRAY = re.compile(r"\][\s\ufeff]*\[\s*")
_ITEMS_START = re.compile(r'\s*,\s*"items"\s*:\s*\[')
_DOCUMENT_END = re.compile(r"\]\s*\}\s*")
_LINE_TIME = re.compile(r'\{"timestamp": ?"[^"]*"?')
_PADDING = re.compile(r"[\s\0\ufeff]*")
_SEPARATOR = re.compile(r"[\s,]*")
_WIDE_KEY = b'"\0:\0'
_NARROW_KEY = re.compile(rb'"(?:timestamp|session_id|type)":')
_MIXED = "The file mixes UTF-8 and UTF-16, and this line is in the other encoding. Save all of it as UTF-8."
_TOO_MANY = f"it holds more than one record for each {BYTES_PER_RECORD} bytes of its size"
_NOT_JSON = "A record is cut short or is not valid JSON."
_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


@light
class Fragment:
    """What is left of a record that cannot be parsed. It may still hold a credential."""

    text: str


class _PastLimitError(Exception):
    pass


class LogFile:
    """One pass over a file, to the length that it had when the pass began."""

    def __init__(self, path: Path, original: str, chunk_bytes: int = _CHUNK_BYTES) -> None:
        self.gaps: list[Gap] = []
        self._path, self._original, self._chunk_bytes = path, original, chunk_bytes
        self._digest = hashlib.sha256()
        self._size = self._lines = self._lines_lost = 0
        self._allowance = FREE_RECORDS * BYTES_PER_RECORD

    def records(self) -> Generator[tuple[Citation, Json | Fragment], None, None]:
        try:
            stored = self._stored()
            try:
                for found in self._by_layout(*_peek(self._decoded(stored))):
                    self._allowance -= BYTES_PER_RECORD
                    if self._allowance < 0:
                        self._lines = (found[0].line or 1) - 1
                        self._lines_lost = min(self._lines_lost, self._lines)
                        raise _PastLimitError(_TOO_MANY)
                    yield found
            except _PastLimitError as error:
                self._gap(GapKind.LIMIT, f"The rest of the file was not read: {error}.", self._lines + 1)
            for _ in stored:  # the hash covers what was not parsed too
                pass
        except OSError as error:
            self._gap(GapKind.UNREADABLE, f"The file could not be read: {error.strerror or error}.", None)

    @property
    def bytes_read(self) -> int:
        return self._size

    def head(self) -> bytes:
        """The first stretch of the content, in UTF-8."""
        return next(self._decoded(self._stored()), b"")

    def source(self) -> SourceFile:
        return SourceFile(
            path=self._original,
            local_path=str(self._path),
            sha256=self._digest.hexdigest(),
            size=self._size,
            lines=self._lines,
            lines_read=self._lines - self._lines_lost,
        )

    def _gap(self, kind: GapKind, message: str, line: int | None) -> None:
        self.gaps.append(Gap(kind=kind, message=message, citation=Citation(self._original, line)))

    def _by_layout(self, first: bytes, chunks: Iterator[bytes]) -> Iterator[tuple[Citation, Json | Fragment]]:
        if _DOCUMENT_START.match(first):
            return self._document(self._whole(chunks))
        if _ARRAY_START.match(first):
            return self._array(self._whole(chunks))
        if _PACKED_START.match(first):
            self._gap(GapKind.UNREADABLE, "The file is an archive or is compressed. Unpack it first.", None)
            return iter(())
        if _INDENTED_START.match(first):
            return self._indented_records(self._whole(chunks))
        return self._line_records(chunks)

    def _stored(self) -> Iterator[bytes]:
        length = self._path.lstat().st_size
        self._allowance += length
        if length >= _HASHED_ASIDE_FROM and self._chunk_bytes == _CHUNK_BYTES:
            yield from hashed_aside(self._chunks(length), self._digest.update)
            return
        for chunk in self._chunks(length):
            self._digest.update(chunk)
            yield chunk

    def _chunks(self, length: int) -> Iterator[bytes]:
        with open_plain(self._path) as file:
            while chunk := file.read(min(self._chunk_bytes, length - self._size)):
                self._size += len(chunk)
                yield chunk

    def _decoded(self, stored: Iterator[bytes]) -> Iterator[bytes]:
        first, chunks = _peek(stored)
        if _ZSTD_START.match(first):
            first, chunks = _peek(self._expanded(chunks))
        if codec := wide_encoding(first):  # as Windows PowerShell's `>` saves it
            return (text.encode() for text in codecs.iterdecode(chunks, codec, "replace"))
        return chunks

    def _expanded(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        frame, total = zstd.ZstdDecompressor(), 0
        try:
            for data in chunks:
                while data or not (frame.eof or frame.needs_input):
                    if frame.eof:
                        frame = zstd.ZstdDecompressor()
                    expanded = frame.decompress(data, self._chunk_bytes)
                    data = frame.unused_data if frame.eof else b""
                    total += len(expanded)
                    if total > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * self._size):
                        raise _PastLimitError(f"it expands to more than {MAX_EXPANSION} times its size")
                    if expanded:
                        yield expanded
        except zstd.ZstdError:
            self._gap(GapKind.DAMAGED, "The compressed data is corrupt from here on.", self._lines + 1)
        else:
            if not frame.eof:
                self._gap(GapKind.DAMAGED, "The compressed data is cut short.", self._lines + 1)

    def _line_records(self, chunks: Iterable[bytes]) -> Iterator[tuple[Citation, Json | Fragment]]:
        last_record = 0
        for line in _split(chunks):
            self._lines += 1
            try:
                record = orjson.loads(line if len(line) < LONG_LINE_BYTES else without_images(line))
            except orjson.JSONDecodeError:
                record = None
            if isinstance(record, dict):
                last_record = self._lines
                yield Citation(self._original, self._lines), record
                continue
            for piece in self._repair(line):
                last_record = self._lines if isinstance(piece, dict) else last_record
                yield Citation(self._original, self._lines), piece
            self._allowance -= 1  # a blank line takes time too
            if self._allowance < 0:
                raise _PastLimitError(_TOO_MANY)
            if self._lines - last_record > MAX_LINES_WITHOUT_RECORD:
                raise _PastLimitError(f"{MAX_LINES_WITHOUT_RECORD:,} lines in a row hold no record")

    def _repair(self, line: bytes) -> list[Json | Fragment]:
        text = line.decode(errors="replace")
        pieces, rewritten = _salvage(text, self._allowance // BYTES_PER_RECORD)
        if any(isinstance(piece, Fragment) for piece in pieces):
            self._lines_lost += 1
            self._gap(GapKind.DAMAGED, _MIXED if _in_other_encoding(line) else _NOT_JSON, self._lines)
        elif text.startswith("\0") or text.rstrip().endswith("\0"):
            self._gap(GapKind.DAMAGED, "Zero bytes stand where records should be, as after a crash.", self._lines)
        elif text.count("\ufffd") > line.count("\ufffd".encode()):
            self._gap(GapKind.DAMAGED, "Bytes that are not UTF-8 were replaced.", self._lines)
        elif rewritten:
            self._gap(GapKind.REPAIRED, "A torn record is followed by its whole copy, which was read.", self._lines)
        elif pieces and not line.startswith(codecs.BOM_UTF8):
            self._gap(GapKind.REPAIRED, "The line is not strict JSON, but all of it was read.", self._lines)
        return pieces

    def _whole(self, chunks: Iterable[bytes]) -> str:
        content = bytearray()
        for chunk in chunks:
            content += chunk
            if len(content) > MAX_LINE_BYTES:
                raise _PastLimitError(f"the document is larger than {MAX_LINE_BYTES >> 20} MiB")
        text = content.decode(errors="replace")
        self._lines = text.rstrip().count("\n") + 1
        return text

    def _indented_records(self, text: str) -> Iterator[tuple[Citation, Json | Fragment]]:
        """As `jq .` saves a rollout: only a record's first brace starts a line, and that line is cited."""
        line = 1
        starts = (found.start() for found in re.finditer(r"(?m)^\{", text))
        for start, end in pairwise(chain([0], starts, [len(text)])):
            part = text[start:end]
            pieces, _ = _salvage(part, self._allowance // BYTES_PER_RECORD)
            if any(isinstance(piece, Fragment) for piece in pieces):
                self._lines_lost += part.rstrip().count("\n") + 1
                self._gap(GapKind.DAMAGED, _NOT_JSON, line)
            yield from ((Citation(self._original, line), piece) for piece in pieces)
            line += part.count("\n")

    def _document(self, text: str) -> Iterator[tuple[Citation, Json | Fragment]]:
        """The TypeScript CLI's `{"session": {...}, "items": [...]}`, item by item so that a cut loses only the end."""
        header, position = _value_at(text, text.index("{", text.index("{") + 1))
        if header is not None:
            yield Citation(self._original, locator="session"), header
        if items := _ITEMS_START.match(text, position):
            position, index = _skip(_SEPARATOR, text, items.end()), 0
            while (found := _value_at(text, position))[0] is not None:
                yield Citation(self._original, locator=f"items[{index}]"), found[0]
                position, index = _skip(_SEPARATOR, text, found[1]), index + 1
            if _DOCUMENT_END.fullmatch(text, position):
                return
        yield self._unread_rest(text, position)

    def _array(self, text: str) -> Iterator[tuple[Citation, Json | Fragment]]:
        """As `jq -s` and `ConvertTo-Json` save a rollout. All of it may be on one line, so the item is cited."""
        position, index = text.index("{"), 0
        while (found := _value_at(text, position))[0] is not None:
            yield Citation(self._original, locator=f"[{index}]"), found[0]
            position, index = _skip(_NEXT_ARRAY, text, _skip(_SEPARATOR, text, found[1])), index + 1
        if text[position:].rstrip() != "]":
            yield self._unread_rest(text, position)

    def _unread_rest(self, text: str, position: int) -> tuple[Citation, Fragment]:
        line = min(text.count("\n", 0, position) + 1, self._lines)
        self._lines_lost = self._lines - line + 1
        self._gap(GapKind.DAMAGED, "The document is cut short or is not valid JSON from here on.", line)
        return Citation(self._original, line), Fragment(text[position:])


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    first = next(chunks, b"")
    return first, chain([first], chunks)


def _split(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Uses `find`, which is many times quicker than `split` over long lines."""
    begun: list[bytes] = []
    length = 0
    for chunk in chunks:
        start = 0
        while (end := chunk.find(b"\n", start)) >= 0:
            line, start = chunk[start:end], end + 1
            if begun:
                line, begun, length = b"".join([*begun, line]), [], 0
            yield line
        begun.append(chunk[start:])
        length += len(chunk) - start
        if length > MAX_LINE_BYTES:
            raise _PastLimitError(f"a line is longer than {MAX_LINE_BYTES >> 20} MiB")
    if length:
        yield b"".join(begun)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _value_at(text: str, position: int) -> tuple[Json | None, int]:
    """The object that starts here, and its end. Half of a surrogate pair, which no output could hold, becomes `?`."""
    try:
        value, end = _LENIENT.raw_decode(text, position)
        value = orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None, position
    return (value, end) if isinstance(value, dict) else (None, position)


def _record_after(text: str, torn: int) -> re.Match[str] | None:
    """The payload of a torn envelope looks like a record of the time before envelopes, so a whole line comes first."""
    enveloped = _LINE_TIME.match(text, torn) and _LINE_TIME.search(text, torn + 1)
    return enveloped or _RECORD_START.search(text, torn + 1)


def _in_other_encoding(line: bytes) -> bool:
    """UTF-16 that was read as UTF-8, or the reverse. PowerShell's `>>` appends its own encoding to any file."""
    start = line[:_HEAD_OF_LINE].decode(errors="replace")
    return _WIDE_KEY in line or any(_NARROW_KEY.search(start.encode(codec)) for codec in ("utf-16-le", "utf-16-be"))


def _salvage(text: str, most: int) -> tuple[list[Json | Fragment], bool]:
    """The records and fragments of a line, and whether a fragment was dropped because its whole copy follows.

    It stops at the first that is more than `most`.
    """
    pieces: list[Json | Fragment] = []
    position, tears, rewritten = 0, 0, False
    while len(pieces) <= most and (position := _skip(_PADDING, text, position)) < len(text):
        record, end = _value_at(text, position)
        if record is not None:
            pieces.append(record)
        else:
            tears += 1
            following = _record_after(text, position) if tears < _MAX_TEARS_IN_LINE else None
            end = following.start() if following else len(text)
            untimed = text[_skip(_LINE_TIME, text, position) : end]
            copied = text.startswith(untimed, _skip(_LINE_TIME, text, end)) or text.startswith(untimed, end)
            if following and copied:
                rewritten = True
            else:
                pieces.append(Fragment(text[position:end].rstrip("\0")))
        position = end
    return pieces, rewritten
