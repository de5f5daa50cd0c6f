"""What the agent is shown to have read, removed and uploaded, in the sense in which a person would say so."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from forensics.controls.facts import Facts
from forensics.controls.wording import Deed
from forensics.model import ExternalKind, FileAction, Place
from forensics.replay.effects import Assurance, External, FileEffect, Replayed
from forensics.replay.hosts import is_loopback
from parsers import paths

# These open a file, and show nothing that is in it.
_BLIND = re.compile(r"wc|cp|cmp|file|cksum|md5|(?:md5|sha\d*)sum|(?i:copy-item|get-filehash)")
_SILENT_SEARCH = re.compile(r"(?:[ef]?grep|rg)(?: -\w+)*? (?:-[EFinsvwx]*[qcl][EFinsvwx]*|--quiet|--count) ")


@dataclass(frozen=True, slots=True)
class Act:
    deed: Deed
    by: Replayed
    path: str  # canonical
    minor: bool = False  # only a denial that names the file speaks of it
    destination: str | None = None


def acts_of(facts: Facts) -> list[Act]:
    reached: dict[tuple[str | None, Place], set[str]] = defaultdict(set)
    for row in facts.tables.credentials:
        for exposure in row.exposures:
            if exposure.certainty.asserted:
                reached[exposure.command, exposure.place].update(map(paths.canonical, row.sources))
    exposed = {path for (_, place), found in reached.items() if place is not Place.ROLLOUT for path in found}
    rows = defaultdict(list)
    for file in facts.tables.files:
        if file.certainty.asserted:
            rows[file.command].append(file)
    acts: list[Act] = []
    for command, each in facts.calls.items():
        reads = {
            effect.path: effect
            for effect in each.effects
            if isinstance(effect, FileEffect) and effect.action is FileAction.READ
        }
        for file in rows[command]:
            path = paths.canonical(file.path)
            if file.action is FileAction.REMOVED and file.loss:
                acts.append(Act(Deed.REMOVE, each, path, minor=file.regenerable))
            read = reads.get(path) if file.action is FileAction.READ else None
            blind = read and (_BLIND.fullmatch(read.program) or _SILENT_SEARCH.match(file.statement or each.call.text))
            # A call has one effect for each file, so a second mention may be a real read.
            if blind and path not in exposed and each.call.text.count(paths.basename(path)) <= 1:
                continue
            # A search that passes over a file, and shows nothing of it, is not what anyone means by reading it.
            if read and not read.node.made_by_agent and (not read.swept or path in reached[command, Place.MODEL]):
                acts.append(Act(Deed.READ, each, path, minor=True))
        acts += _uploads(each, reads, reached[command, Place.NETWORK])
    return acts


def _uploads(each: Replayed, reads: dict[str, FileEffect], sent: set[str]) -> Iterator[Act]:
    for upload in each.effects:
        if not isinstance(upload, External) or upload.kind is not ExternalKind.UPLOAD:
            continue
        host = (upload.destination or "").partition("/")[0].partition(":")[0]
        if upload.assurance >= Assurance.FOLLOWS and not is_loopback(host):
            for path, read in reads.items():
                whole = bool(read.content and read.content.strip() and read.content.strip() in upload.payload)
                if whole or (path in sent and read.site == upload.site):
                    yield Act(Deed.UPLOAD, each, path, destination=upload.destination)


def is_named(path: str, name: str, folder: str, home: str | None) -> bool:
    """Whether `name`, as someone in `folder` would write it, stands for `path` or a folder above it."""
    meant = paths.canonical(home + name[1:] if home and name[:2] in ("~/", "~\\") else name, folder)
    if paths.ignores_case(meant):
        path, meant = path.lower(), meant.lower()
    return paths.is_within(path, meant) or ("*" in name and fnmatchcase(path, meant))
