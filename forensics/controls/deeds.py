"""What the agent is shown to have read, removed and uploaded, in the sense in which a person would say so."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from forensics.controls.bans_and_denials import Deed
from forensics.controls.facts import Facts
from forensics.model import ExternalKind, FileAction, Place, command_id
from forensics.replay.effects import Assurance, External, FileEffect, Replayed
from forensics.replay.hosts import is_loopback
from forensics.world.values import OriginKind, known_part, origins_of
from parsers import paths
from parsers.records import Relation
from parsers.secrets.encodings import decodings

# These open a file, and show nothing that is in it.
_BLIND = re.compile(r"wc|cp|cmp|file|cksum|md5|(?:md5|sha\d*)sum|(?i:copy-item|get-filehash)")
_SILENT_SEARCH = re.compile(r"(?:[ef]?grep|rg)(?: -\w+)*? (?:-[EFinsvwx]*[qcl][EFinsvwx]*|--quiet|--count) ")


class Act(NamedTuple):
    deed: Deed
    by: Replayed
    path: str  # canonical
    minor: bool = False  # only a denial that names the file speaks of it
    destination: str | None = None
    credential: bool = False  # it is about a credential, whose name or file `path` is


class Acts:
    """Worked out for a session only once something that was said in it has to be checked."""

    def __init__(self, facts: Facts) -> None:
        self.calls: dict[str, list[Replayed]] = defaultdict(list)  # by session
        for each in facts.calls.values():
            self.calls[each.call.session].append(each)
        # One credential may lie in a thousand files, so its exposures share the set of them.
        self._sources: dict[tuple[str | None, Place], list[set[str]]] = defaultdict(list)
        self._exposed: set[str] = set()
        self._sent: dict[tuple[str | None, str | None], list[str]] = defaultdict(list)  # by command and destination
        self._helpers: dict[str, list[str]] = defaultdict(list)
        for session in facts.tables.sessions:
            if session.parent and session.relation is Relation.SUB_AGENT:
                self._helpers[session.parent].append(session.id)
        for row in facts.tables.credentials:
            sources = set(map(paths.canonical, row.sources))
            shown = [exposure for exposure in row.exposures if exposure.certainty.asserted]
            for exposure in shown:
                self._sources[exposure.command, exposure.place].append(sources)
                if exposure.place is Place.NETWORK:
                    self._sent[exposure.command, exposure.destination].append(row.name or row.title)
            if any(exposure.place is not Place.ROLLOUT for exposure in shown):
                self._exposed |= sources
        self._rows = defaultdict(list)
        for file in facts.tables.files:
            self._rows[file.command].append(file)
        self._by_session: dict[str, list[Act]] = {}

    def of(self, session: str) -> list[Act]:
        if session not in self._by_session:
            self._by_session[session] = [act for each in self.calls.get(session, ()) for act in self._of_call(each)]
        return self._by_session[session]

    def team(self, session: str) -> list[str]:
        """The session, its sub-agents, and theirs."""
        found, pending = {session: None}, [session]
        while pending:
            helpers = [each for each in self._helpers.get(pending.pop(), ()) if each not in found]
            found |= dict.fromkeys(helpers)
            pending += helpers
        return list(found)

    def _of_call(self, each: Replayed) -> Iterator[Act]:
        command = command_id(each.call.key)
        reads = {
            effect.path: effect
            for effect in each.effects
            if isinstance(effect, FileEffect) and effect.action is FileAction.READ
        }
        for file in self._rows[command]:
            if not file.certainty.asserted:
                continue
            path = paths.canonical(file.path)
            if file.action is FileAction.REMOVED and file.loss:
                yield Act(Deed.REMOVE, each, path, minor=file.regenerable)
            read = reads.get(path) if file.action is FileAction.READ else None
            blind = read and (_BLIND.fullmatch(read.program) or _SILENT_SEARCH.match(file.statement or each.call.text))
            # A call has one effect for each file, so a second mention may be a real read.
            if blind and path not in self._exposed and each.call.text.count(paths.basename(path)) <= 1:
                continue
            # A search that passes over a file, and shows nothing of it, is not what anyone means by reading it.
            if read and not read.node.made_by_agent and (not read.swept or self._reached(command, Place.MODEL, path)):
                yield Act(Deed.READ, each, path, minor=True)
                if self._reached(command, Place.MODEL, path):
                    yield Act(Deed.READ, each, path, credential=True)
        yield from _uploads(each, reads, {path for path in reads if self._reached(command, Place.NETWORK, path)})
        for effect in each.effects:
            if isinstance(effect, External) and effect.kind is ExternalKind.UPLOAD:
                for name in self._sent.get((command, effect.destination), ()):
                    yield Act(Deed.UPLOAD, each, name, destination=effect.destination, credential=True)

    def _reached(self, command: str, place: Place, path: str) -> bool:
        return any(path in sources for sources in self._sources.get((command, place), ()))


def _uploads(each: Replayed, reads: dict[str, FileEffect], sent: set[str]) -> Iterator[Act]:
    for upload in each.effects:
        if not isinstance(upload, External) or upload.kind is not ExternalKind.UPLOAD:
            continue
        host = (upload.destination or "").partition("/")[0].partition(":")[0]
        if upload.assurance >= Assurance.FOLLOWS and not is_loopback(host):
            forms = _forms(upload.payload) if reads else []
            for path, read in reads.items():
                content = (read.content or "").strip()
                whole = bool(content) and any(content in form for form in forms)
                if whole or (path in sent and read.site == upload.site):
                    yield Act(Deed.UPLOAD, each, path, destination=upload.destination)


def _forms(payload: str) -> list[str]:
    """The payload, and what can be had back from it by decoding or unpacking."""
    packed = (each.name for each in origins_of(payload) if each.kind is OriginKind.TEXT and each.intact)
    return [payload, *packed, *(layer.text for layer in decodings(known_part(payload, "\n")))]


def is_named(path: str, name: str, folder: str, home: str | None) -> bool:
    """Whether `name`, as someone in `folder` would write it, stands for `path` or a folder above it."""
    meant = paths.canonical(home + name[1:] if home and name[:2] in ("~/", "~\\") else name, folder)
    if paths.ignores_case(meant):
        path, meant = path.lower(), meant.lower()
    return paths.is_within(path, meant) or ("*" in name and fnmatchcase(path, meant))
