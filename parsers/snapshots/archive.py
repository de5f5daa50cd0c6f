"""Tar and zip archives. Nothing is ever unpacked under a name that the archive chose."""

import hashlib
import stat
import struct
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import IO, cast

from parsers.light import light
from parsers.records import GapKind
from parsers.snapshots.compression import DAMAGE, MAX_RATIO, open_compressed, unpacking_limit
from parsers.snapshots.index import MAX_NAME, Index, Member
from parsers.snapshots.interface import Entry, Kind
from parsers.snapshots.store import SnapshotError

MAX_KEPT_FILE = 64 << 20  # of a larger file only the hash is kept
MAX_KEPT_TOTAL = 4 << 30
_BLOCK = 1 << 20
_PLAIN_HEADER = 4096
_LARGEST_HEADER = 1 << 20
_HEADER_WEIGHT = 256  # parsing an extended header costs so many times as much as reading it
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_TOO_LARGE = f"The archive unpacks to more than {MAX_RATIO} times its size, and was not read to the end."
_ENDLESS_HEADER = "A header in the archive is too long, and the rest was not read."
_ZIP_DAMAGE = (*DAMAGE, zipfile.BadZipFile, RuntimeError, ValueError, struct.error)  # RuntimeError: encrypted
_ZIP_KINDS = {stat.S_IFLNK: Kind.LINK, stat.S_IFDIR: Kind.FOLDER, stat.S_IFREG: Kind.FILE, 0: Kind.FILE}
_ZIP_UTF8_NAME = 0x800
_ZIP_UNIX_TIME = 0x5455


class _PastLimitError(Exception):
    pass


def read_archive(path: Path, index: Index, scratch: Path, stack: ExitStack) -> bool:
    """Fills the index, whose files can be read until `stack` closes. False if the file is no archive."""
    file = stack.enter_context(path.open("rb"))
    if file.read(4) in (b"PK\3\4", b"PK\5\6"):
        _read_zip(path, file, index, stack)
        return True
    unpacked = open_compressed(path)
    stream = stack.enter_context(unpacked) if unpacked else file
    try:
        stream.seek(0)
        tarfile.TarInfo.frombuf(stream.read(tarfile.BLOCKSIZE), "utf-8", "surrogateescape")
        stream.seek(0)
    except (tarfile.HeaderError, *DAMAGE):
        return False
    shelf = _Shelf(stack.enter_context(tempfile.TemporaryFile(dir=scratch, buffering=0)))  # noqa: SIM115
    _read_tar(_Bounded(stream, unpacking_limit(path)), index, shelf, None if unpacked else file)
    return True


@light
class _Extent:
    file: IO[bytes]
    offset: int
    size: int

    def __call__(self) -> bytes | None:
        self.file.seek(self.offset)
        data = self.file.read(self.size)
        return data if len(data) == self.size else None


class _Shelf:
    """Keeps files from a compressed stream, in which going back means starting again."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = 0

    def has_room(self, size: int) -> bool:
        return size <= MAX_KEPT_FILE and self._size + size <= MAX_KEPT_TOTAL

    def put(self, data: bytes) -> _Extent:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise SnapshotError(
                f"The archive cannot be unpacked ({error.strerror}). Free some space, or set TMPDIR to another disk."
            ) from None
        self._size += len(data)
        return _Extent(self._file, self._size - len(data), len(data))


class _Bounded:
    """The stream as `tarfile` sees it, which would otherwise believe any size that a header claims."""

    def __init__(self, stream: BufferedIOBase, limit: int) -> None:
        self.limit = limit
        self.last_read = b""
        self.in_header = True
        self._stream = stream

    def read(self, size: int) -> bytes:
        if not 0 <= size <= MAX_KEPT_FILE or self.tell() + size > self.limit:
            raise _PastLimitError
        self.last_read = self._stream.read(size)
        if self.in_header and size > _PLAIN_HEADER:
            self.limit -= size * _HEADER_WEIGHT
            # In some releases of `tarfile`, a run of digits takes the square of its length.
            if size > _LARGEST_HEADER or b"0" * 256 in self.last_read.translate(_DIGITS_AS_ZEROS):
                raise _PastLimitError(_ENDLESS_HEADER)
        return self.last_read

    def seek(self, offset: int) -> int:
        if offset > self.limit:
            raise _PastLimitError
        return self._stream.seek(offset)

    def tell(self) -> int:
        return self._stream.tell()

    def seekable(self) -> bool:
        return True


def _read_tar(stream: _Bounded, index: Index, shelf: _Shelf, plain: IO[bytes] | None) -> None:
    try:
        with tarfile.TarFile(fileobj=cast(IO[bytes], stream), encoding="utf-8") as archive:
            for header in _tar_headers(archive, stream, index):
                if _is_finder_metadata(header.name):
                    index.skip()
                else:
                    index.add(_tar_member(archive, header, stream, shelf, plain))
            stream.in_header = False
            while plain is None and stream.read(_BLOCK):  # a compressor's checksum comes last
                pass
    except _PastLimitError as error:
        index.lose(GapKind.LIMIT, str(error) or _TOO_LARGE)
    except (tarfile.TarError, ValueError, RecursionError, *DAMAGE):  # RecursionError: endless extended headers
        index.lose(GapKind.DAMAGED, "The archive is damaged or cut short.")


def _tar_headers(archive: tarfile.TarFile, stream: _Bounded, index: Index) -> Iterator[tarfile.TarInfo]:
    while True:
        while header := archive.next():
            if header.size < 0:
                raise tarfile.ReadError("negative size")
            stream.in_header = False
            yield header
            stream.in_header = True
            archive.members.clear()  # type: ignore[attr-defined]  # it would keep every header
        # `tarfile` takes a damaged header for the end. The real end is a block of zeros.
        if archive.ignore_zeros or stream.last_read == bytes(tarfile.BLOCKSIZE):
            return
        index.lose(GapKind.DAMAGED, f"The archive is damaged or cut short at byte {archive.offset:,}.")
        archive.ignore_zeros = True


def _tar_member(
    archive: tarfile.TarFile, header: tarfile.TarInfo, stream: _Bounded, shelf: _Shelf, plain: IO[bytes] | None
) -> Member:
    name, modified, mode = header.name, header.mtime, stat.S_IMODE(header.mode & 0xFFFF)
    if header.issym():
        return Member(name, Entry(Kind.LINK, None, modified, header.linkname))
    if header.islnk():
        return Member(name, Entry(Kind.FILE, None, modified, None, mode), same_as=header.linkname)
    if not header.isreg():
        is_folder = header.isdir() or header.type == b"D"  # as GNU tar writes one in an incremental backup
        return Member(name, Entry(Kind.FOLDER if is_folder else Kind.OTHER, None, modified, None, mode))
    entry = Entry(Kind.FILE, header.size, modified, None, mode)
    if plain and not header.issparse() and header.size <= MAX_KEPT_FILE:
        return Member(name, entry, read=_Extent(plain, header.offset_data, header.size))
    if header.issparse():  # its holes take time to hash, though they are never read
        stream.limit -= header.size
    if stream.tell() + (0 if header.issparse() else header.size) > stream.limit:
        raise _PastLimitError
    content = cast(BufferedIOBase, archive.extractfile(header))
    if shelf.has_room(header.size):
        return Member(name, entry, read=shelf.put(content.read()))
    return Member(name, entry, {"sha256": hashlib.file_digest(content, "sha256").hexdigest()})


def _read_zip(path: Path, file: IO[bytes], index: Index, stack: ExitStack) -> None:
    try:
        archive = stack.enter_context(zipfile.ZipFile(file))
    except _ZIP_DAMAGE:
        raise SnapshotError(f"{path} is a damaged or incomplete zip archive. Repair it with zip -FF.") from None
    allowance = unpacking_limit(path)
    unread = 0
    for info in archive.infolist():
        name = _zip_name(info)
        if _is_finder_metadata(name):
            continue
        mode = info.external_attr >> 16
        kind = Kind.FOLDER if name.endswith("/") else _ZIP_KINDS.get(stat.S_IFMT(mode), Kind.OTHER)
        allowance -= info.file_size
        # Unpacked once now, since damage must be known before anything is concluded from the bytes.
        digest = _zip_digest(archive, info) if kind in (Kind.FILE, Kind.LINK) and allowance >= 0 else None
        read = partial(_zip_content, archive, info) if digest and info.file_size <= MAX_KEPT_FILE else None
        if kind is Kind.FILE:
            unread += digest is None and allowance >= 0
            entry = Entry(kind, info.file_size, _zip_time(info), None, stat.S_IMODE(mode) or None)
            index.add(Member(name, entry, {"sha256": digest} if digest else None, read))
        else:
            target = read().decode(errors="surrogateescape") if read and info.file_size <= MAX_NAME else None
            index.add(Member(name, Entry(kind, None, _zip_time(info), target)))
    if allowance < 0:
        index.note(GapKind.LIMIT, f"{_TOO_LARGE} Of the remaining files only names and sizes are known.")
    if unread:
        cause = f"{unread:,} of its files are damaged, encrypted or packed by a rare method."
        index.note(GapKind.DAMAGED, f"{cause} Only their names and sizes are known.")


def _zip_digest(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> str | None:
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return None  # `zipfile` unpacks the other methods without any bound
    try:
        with archive.open(info) as content:
            digest = hashlib.sha256()
            while block := content.read(_BLOCK):
                digest.update(block)
    except _ZIP_DAMAGE:
        return None
    return digest.hexdigest()


def _zip_content(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with archive.open(info) as content:
        return content.read(info.file_size)


def _zip_name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _ZIP_UTF8_NAME:
        with suppress(UnicodeError):  # macOS and Info-ZIP write UTF-8 without saying so
            name = name.encode("cp437").decode()
    return name.replace("\\", "/") if info.create_system == 0 else name  # as Compress-Archive writes them


def _zip_time(info: zipfile.ZipInfo) -> float | None:
    """Only the extended field will do: the ordinary one is local time, in a zone that is not recorded."""
    extra = info.extra
    while len(extra) >= 9:
        tag, size, flags, modified = struct.unpack_from("<HHBi", extra)
        if tag == _ZIP_UNIX_TIME and flags & 1:
            return float(modified)
        extra = extra[4 + size :]
    return None


def _is_finder_metadata(name: str) -> bool:
    """macOS adds these to an archive. They were never files on its disk."""
    return name.startswith("__MACOSX/") or name.rpartition("/")[2].startswith("._")
