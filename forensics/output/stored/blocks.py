"""Files of sorted lines that can be merged as bytes, by the thousand.

A file is a run of blocks, each compressed alone, so that a reader holds one small block and no open file. A block is
its length, then one zstd frame: a JSON list of its rows' sort keys, and the lines of those rows.
"""

import heapq
import sys
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

import orjson

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Row = tuple[Any, ...]  # its key, and its lines

_BLOCK = 48_000  # bytes of lines
_LENGTH = 8


def write_blocks(file: Path, rows: Iterable[tuple[object, bytes]]) -> None:
    """Each row is a key and one or more whole lines, the same number for all."""
    options: dict[int, int] = {
        zstd.CompressionParameter.compression_level: 1,
        zstd.CompressionParameter.checksum_flag: 1,
    }
    compressor = zstd.ZstdCompressor(options=options)
    with file.open("wb") as stream:
        for block in _blocks(rows):
            frame = compressor.compress(block, compressor.FLUSH_FRAME)
            stream.write(len(frame).to_bytes(_LENGTH) + frame)


def _blocks(rows: Iterable[tuple[object, bytes]]) -> Iterator[bytes]:
    keys, texts, size = [], [], 0
    for key, text in rows:
        keys.append(key)
        texts.append(text)
        size += len(text)
        if size >= _BLOCK:
            yield b"".join([orjson.dumps(keys), b"\n", *texts])
            keys, texts, size = [], [], 0
    if keys:
        yield b"".join([orjson.dumps(keys), b"\n", *texts])


def read_blocks(file: Path) -> Iterator[Row]:
    return chain.from_iterable(_read(file))


def _read(file: Path) -> Iterator[Iterable[Row]]:
    offset, end = 0, file.stat().st_size
    while offset < end:
        with file.open("rb", buffering=0) as stream:
            stream.seek(offset)
            length = int.from_bytes(stream.read(_LENGTH))
            header, *lines = BytesIO(zstd.decompress(stream.read(length))).readlines()
        offset += _LENGTH + length
        keys = orjson.loads(header)
        yield zip(keys, *[iter(lines)] * (len(lines) // len(keys)), strict=True)


def merged(streams: Sequence[Iterable[Row]]) -> Iterator[Row]:
    """By key, and then by file. The rows of one file keep their order, whatever their keys."""
    return iter(streams[0]) if len(streams) == 1 else heapq.merge(*streams, key=itemgetter(0))
