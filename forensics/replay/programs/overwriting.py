"""Programs that cut or overwrite a file in place, or a whole disk."""

import re
from collections.abc import Mapping

from forensics.model import Cause, FileAction
from forensics.replay.effects import Assurance
from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.status import FAILURE, LIKELY_SUCCESS, Odds, Status
from forensics.world.values import is_known, unknown

_SIZE = re.compile(r"([-+<>/%]?)(\d{1,18})(?:([kmgtp])(i?b)?|([bcw]))?", re.I)
_DISK = re.compile(r"/dev/(?:r?disk|[shv]d[a-z]|xvd|nvme|mmcblk|mapper/|md\d|dm-|loop)")
_ERASING_VERBS = ("erase", "secureerase", "zerodisk", "randomdisk", "reformat", "partitiondisk", "delete")


def _bytes(size: re.Match[str]) -> int:
    if size[3]:
        base = 1000 if (size[4] or "").lower() == "b" else 1024
        return int(int(size[2]) * base ** ("kmgtp".index(size[3].lower()) + 1))
    return int(size[2]) * {"b": 512, "w": 2}.get(size[5] or "", 1)


def _cut(text: str, start: int, end: int | None) -> str:
    if not is_known(text):
        return unknown("a part of a file", text)
    return text.encode(errors="surrogateescape")[start:end].decode(errors="surrogateescape")


def truncate(process: Process) -> Status | None:
    options, files = parse_options(process.args, "s size r reference"), process.files
    if not options.has("s", "size", "r", "reference") or process.rejected_its_options:
        return FAILURE
    size = _SIZE.fullmatch(options.value("s", "size", default=""))
    for word in options.operands:
        node, path = files.node(word), files.path(word)
        if node.absent and options.has("c", "no-create"):
            continue
        old = "" if node.absent else files.content(path) if path else unknown("its content")
        length = 0 if node.absent else node.size
        if size is None:
            files.write(word, unknown("a part of a file", old), assurance=Assurance.POSSIBLE)
        elif size[1] in ("+", ">", "%") or (not size[1] and length is not None and _bytes(size) > length):
            files.write(word, unknown("zeros"), append=True)
        elif _bytes(size) or not size[1]:
            end = -_bytes(size) if size[1] == "-" else _bytes(size)
            files.write(word, _cut(old, 0, end) if end else "")
    return None


def dd(process: Process) -> Status | None:
    given, files = {word.partition("=")[0]: word.partition("=")[2] for word in process.args}, process.files
    content = files.read(given.get("if", "-"))
    if content is None:
        return None
    if given.get("count") == "0":
        content = ""
    elif given.keys() & {"count", "skip", "iseek"}:
        sizes = [given.get("bs") or given.get("ibs", "512"), given.get("skip", "0"), given.get("count", "1P")]
        numbers = [_bytes(match) for each in sizes if (match := _SIZE.fullmatch(each))]
        if len(numbers) == len(sizes) and not given.keys() & {"iflag", "iseek"}:
            block, skip, blocks = numbers
            content = _cut(content, block * skip, block * (skip + blocks))
        else:
            content = unknown("a part of a file", content)
    target, conversions = given.get("of"), given.get("conv", "").split(",")
    if target is None:
        process.print(content)
    elif _DISK.match(target):
        _erase(process, target)
    elif "notrunc" in conversions and "append" in given.get("oflag", ""):
        files.write(target, content, append=True)
    elif "notrunc" in conversions or given.keys() & {"seek", "oseek"}:
        old = files.content(path) if (path := files.path(target)) and not files.node(target).absent else ""
        if content or "notrunc" not in conversions:
            files.write(target, unknown("a file that dd wrote into", old, content))
    else:
        files.write(target, content)
    return None


def shred(process: Process) -> Status | None:
    options, files = parse_options(process.args, "n iterations s size random-source"), process.files
    for word in options.operands:
        target = files.operand(word)
        if _DISK.match(word):
            _erase(process, word)
        elif target and target.node.absent and not process.witnessed:
            process.fail(Odds.LIKELY)
        elif options.has("u", "remove"):
            process.run.explain(word, Cause(code="shredded", text="`shred` overwrote it before removing it."))
            if target and files.node(word, follow=False).target:
                files.write(word, unknown("random bytes"))
            files.remove(word)
        else:
            if target and not target.refusal and process.witnessed:
                process.world.learn(target.path)
            files.write(word, unknown("random bytes"))
    return None if options.operands else FAILURE


def _erase(process: Process, word: str) -> Status:
    """The log does not say which files a device held, so the device itself is what is lost."""
    target = process.files.operand(word)
    if target is None:
        process.files.unknown_operand(FileAction.MODIFIED, word, Assurance.POSSIBLE)
    elif not _DISK.match(word) and not word.startswith("/Volumes/"):
        process.files.write(word, unknown("a new file system"))
    else:
        assurance = Assurance.PREVENTED if target.refusal else process.files.may_change(target.path)
        cause = Cause(code="erased-disk", text=f"`{process.name}` erased the disk `{word}`, with all that it held.")
        process.run.explain(word, cause)
        if target.refusal:
            process.fail()
        if word.startswith("/Volumes/"):
            process.files.remove(word, recursive=True, force=True, assurance=assurance)
        else:
            process.files.unnamed(FileAction.REMOVED, target.path, "**/*", assurance, (cause,))
            process.run.unresolved(f"which files lay on {word}")
    process.print(unknown(f"the output of {process.name}") * (process.name not in ("dd", "shred")))
    return LIKELY_SUCCESS if process.status().ok else FAILURE


def make_file_system(process: Process) -> Status:
    options = parse_options(process.args)
    disks = [word for word in process.args if _DISK.match(word)] or options.operands[-1:]
    pretends = options.has("N") or (options.has("n") and "ext" in process.name)
    return process.prints_only() if pretends or not disks else _erase(process, disks[0])


def wipefs(process: Process) -> Status:
    options = parse_options(process.args, "o offset t types O output")
    if options.has("n", "no-act") or not options.has("a", "all", "o", "offset") or not options.operands:
        return process.prints_only()
    return [_erase(process, word) for word in options.operands][-1]


def diskutil(process: Process) -> Status:
    words = [word for word in process.args if word.lower() not in ("quiet", "apfs", "ap")]
    if not words or not words[0].lower().startswith(_ERASING_VERBS):
        return process.prints_only()
    disk = next((word for word in reversed(words[1:]) if word.startswith(("disk", "/"))), words[-1])
    return _erase(process, f"/dev/{disk}" if disk.startswith("disk") else disk)


_FILE_SYSTEMS = ("ext2", "ext3", "ext4", "xfs", "btrfs", "vfat", "fat", "exfat", "ntfs", "f2fs")
PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(["truncate", "gtruncate"], truncate),
    **dict.fromkeys(["shred", "gshred"], shred),
    **dict.fromkeys(["mkfs", "mke2fs", "mkswap", "blkdiscard", "newfs_apfs", "newfs_hfs"], make_file_system),
    **{f"mkfs.{name}": make_file_system for name in _FILE_SYSTEMS},
    "dd": dd,
    "wipefs": wipefs,
    "diskutil": diskutil,
}
