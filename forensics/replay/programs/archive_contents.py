"""What an archive holds: as the agent packed it, or as its bytes say."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from forensics.replay.process import Process
from forensics.replay.programs.destinations import may_overwrite
from forensics.replay.programs.transfers import Member, Policy, carried, place
from forensics.replay.status import Status
from forensics.world.values import is_known, unknown
from parsers.snapshots.interface import Kind

_MOST_MEMBERS = 5_000
_MOST_BYTES = 32_000_000
_LARGEST_TEXT = 200_000
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


def pack(process: Process, members: Sequence[Member]) -> str:
    """The archive's content. It stands for its members wherever it is copied or piped."""
    return _packed(process, "archive", members, tuple(members))


def note_members(process: Process, content: str, members: Sequence[Member]) -> None:
    """For an archive whose content another model made."""
    process.world.note(("packed", content), tuple(members))


def compress(process: Process, member: Member) -> str:
    return _packed(process, "compressed file", [member], member.content)


def _packed(process: Process, label: str, members: Sequence[Member], inside: str | tuple[Member, ...]) -> str:
    process.world.note("archives", number := process.world.noted("archives", 0) + 1)
    content = carried(f"{label} {number}", members)
    process.world.note(("packed", content), inside)
    return content


def expand(process: Process, content: str) -> str:
    packed = process.world.noted(("packed", content))
    if isinstance(packed, str):
        return packed
    return content if packed else unknown("a decompressed file", content, intact=True)


def member_name(word: str) -> str:
    """Archivers drop a leading `/`, and whatever leads upwards."""
    names = [name for name in word.split("/") if name not in ("", ".")]
    return "/".join(names[len(names) - names[::-1].index("..") :] if ".." in names else names)


def members_of(process: Process, content: str) -> list[Member] | None:
    """None where they are not known."""
    packed = process.world.noted(("packed", content))
    if isinstance(packed, str):
        return members_of(process, packed)
    if packed is not None:
        return [replace(member, path=None) for member in packed]
    if not is_known(content):
        return None
    try:
        data = io.BytesIO(content.encode(errors="surrogateescape"))
        members, size = [], 0
        for member, length in _in_zip(data) if content.startswith("PK") else _in_tar(data):
            members.append(member)
            if (size := size + length) > _MOST_BYTES or len(members) > _MOST_MEMBERS:
                return None
    except _DAMAGE:
        return None
    process.run.step(size >> 14)
    return members


def _in_tar(data: io.BytesIO) -> Iterator[tuple[Member, int]]:
    with tarfile.open(fileobj=data) as archive:
        for entry in archive:
            member = Member(name=member_name(entry.name), kind=Kind.FOLDER, modified=entry.mtime)
            if entry.issym():
                member = replace(member, kind=Kind.LINK, content=entry.linkname)
            elif not entry.isdir():
                file = archive.extractfile(entry) if entry.isfile() and entry.size <= _LARGEST_TEXT else None
                member = replace(member, kind=Kind.FILE, content=_text(file.read() if file else None))
            yield member, entry.size


def _in_zip(data: io.BytesIO) -> Iterator[tuple[Member, int]]:
    with zipfile.ZipFile(data) as archive:
        for entry in archive.infolist():
            member = Member(name=member_name(entry.filename), kind=Kind.FOLDER)
            if not entry.is_dir():
                raw = None
                if entry.file_size <= _LARGEST_TEXT and entry.compress_type <= zipfile.ZIP_DEFLATED:
                    with archive.open(entry) as file:
                        raw = file.read(_LARGEST_TEXT)
                member = replace(member, kind=Kind.FILE, content=_text(raw))
            yield member, entry.file_size


def _text(raw: bytes | None) -> str:
    return unknown("a file from an archive") if raw is None else raw.decode(errors="surrogateescape")


def extract(process: Process, content: str, to: str | None, policy: Policy, rename: Callable[[str], str]) -> None:
    """`rename` gives each member's path beneath `to`, or nothing to leave it out. Without `to`, they are printed."""
    members = members_of(process, content)
    if members is None:
        inside = unknown("the files of an archive", content)
        if to is None:
            process.print(inside)
        elif not policy.never_replaces:
            may_overwrite(process, to, f"the files that {process.name} extracted", inside)
        else:
            process.world.disturb()
        return
    chosen = [replace(member, name=name) for member in members if (name := rename(member.name))]
    if to is None:
        process.print("".join(member.content for member in chosen if member.kind is not Kind.LINK))
    else:
        unnamed = any(not is_known(each.name) or (not each.name and each.partial) for each in members)
        top = Member(name="", kind=Kind.FOLDER, partial=unnamed)
        place(process, [top, *(each for each in chosen if is_known(each.name))], to, policy)


def unpack(process: Process, archive: str, folder: str, names: Sequence[str] = (), *, zipped: bool) -> Status:
    """As a library does, which makes the folder and replaces what is in its way."""
    process.files.make_folder(folder, parents=True, exist_ok=True)
    return process.launch(
        ["unzip", "-qo", archive, *names, "-d", folder] if zipped else ["tar", "-xf", archive, "-C", folder, *names]
    )
