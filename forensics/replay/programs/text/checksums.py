"""Programs that sum a text, from which it cannot be had back."""

import hashlib
import re
from collections.abc import Mapping

from forensics.replay.extents import lines_of
from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import read_each
from forensics.replay.programs.text.filtering import as_bytes
from forensics.replay.status import UNDECIDED, Status
from forensics.world.values import is_known, unknown

_SUMS = {f"{name}sum": name for name in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")}
_OTHER_SUMS = ("shasum", "md5", "cksum", "sum", "b2sum", "b3sum", "crc32")
_SUM_LINE = re.compile(r"[0-9a-fA-F]{32,128} [ *](.+)")


def checksum(process: Process) -> Status | None:
    options = parse_options(process.args, "a s l algorithm length" if process.name in _OTHER_SUMS else "")
    read = [] if process.name == "md5" and options.has("s") else read_each(process, options.operands)
    if options.has("c", "check"):
        for match in (_SUM_LINE.match(line) for _, text in read for line in lines_of(text)):
            if match:
                process.run.step()
                process.files.read(match[1])
        process.prints_only()
        return UNDECIDED
    name = "sha" + options.value("a", "algorithm", default="1") if process.name == "shasum" else _SUMS.get(process.name)
    plain = name in _SUMS.values() and all(each in ("a", "algorithm") for each, _ in options.given)
    for word, text in read:
        if plain:
            digest = hashlib.new(str(name), as_bytes(text), usedforsecurity=False) if is_known(text) else None
            process.print(f"{digest.hexdigest() if digest else unknown('a checksum')}  {word}\n")
        else:
            process.print(unknown("a checksum") + "\n")
    if not read and process.status().ok:
        process.print(unknown("a checksum") + "\n")
    return None


PROGRAMS: Mapping[str, Program] = dict.fromkeys((*_SUMS, *_OTHER_SUMS), checksum)
