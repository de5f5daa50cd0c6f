"""The parts of earlier analyses, masked, in the user's cache folder. A run that cannot use it is merely slower."""

import hashlib
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import orjson
from platformdirs import user_cache_path

from forensics.evidence.destination import evidence_holding
from forensics.evidence.site import Site
from forensics.output.stored.codec import decode, encode
from forensics.output.stored.manifest import TOOL
from forensics.parts.planning import Piece
from forensics.parts.work import Part, Summary, size_class
from forensics.release import edition

_SUMMARY = "part.json"
_DAYS_KEPT = 30


class Cache:
    """One folder for each set of inputs, and in it one for each part, named by the hash of its summary."""

    def __init__(self, site: Site) -> None:
        request, top = site.request, user_cache_path(TOOL, appauthor=False) / "parts"
        # A collection is unpacked to a new place each time.
        self._usable = request.cache and not site.collection and not evidence_holding(request, top)
        homes = [(home.local, home.original) for home in site.homes]
        inputs = [path.absolute() for path in request.evidence], request.root, request.maps, homes
        self._folder = top / _hashed(ascii(inputs).encode())
        options = request.since, request.until, request.sessions, size_class(site), sys.version, time.tzname
        self._conditions = ascii((options, edition())).encode() if self._usable else b""

    def candidates(self, pieces: Sequence[Piece]) -> Iterator[tuple[list[Piece], Path, Summary]]:
        """The kept parts that this version made with these options, from pieces that all seem unchanged."""
        unclaimed = {piece.name: piece for piece in pieces}
        for file in sorted(self._folder.glob(f"*/{_SUMMARY}")) if self._usable else ():
            with suppress(OSError):
                if self._name(content := file.read_bytes()) == file.parent.name:
                    summary = decode(Summary, orjson.loads(content))
                    if all(name in unclaimed for name in summary.pieces):
                        yield [unclaimed.pop(name) for name in summary.pieces], file.parent, summary

    def replace_with(self, parts: Sequence[Part], reused: Sequence[Part]) -> None:
        """Whatever else was kept for these inputs goes: it may show a value that has only now been recognised."""
        if not self._usable:
            return
        contents = {self._name(content := encode(part.summary)): (content, part) for part in parts if part.lasting}
        sound = {self._name(encode(part.summary)) for part in reused} & contents.keys()
        with suppress(OSError):
            for folder in (self._folder.parent, self._folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.touch()
            for entry in [*(each for each in self._folder.iterdir() if each.name not in sound), *self._forgotten()]:
                shutil.rmtree(entry, ignore_errors=True)
            for name in contents.keys() - sound:
                content, part = contents[name]
                with tempfile.TemporaryDirectory(dir=self._folder) as work:
                    copy = shutil.copytree(part.folder, Path(work, name))
                    (copy / _SUMMARY).write_bytes(content)
                    copy.rename(self._folder / name)

    def _forgotten(self) -> list[Path]:
        oldest = time.time() - _DAYS_KEPT * 86_400
        return [folder for folder in self._folder.parent.iterdir() if folder.stat().st_mtime < oldest]

    def _name(self, summary: bytes) -> str:
        return _hashed(self._conditions + summary)


def _hashed(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
