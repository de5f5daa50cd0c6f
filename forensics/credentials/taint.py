"""Which credentials a replayed value carries: literally, or in a hole that says where it came from."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from forensics.credentials.inventory import Credential, Inventory
from forensics.credentials.search import AS_GOOD_AS_WHOLE, Search
from forensics.credentials.versions import Moment, Version, value_text
from forensics.model import FileAction
from forensics.replay.effects import Assurance, FileEffect, Replayed
from forensics.replay.regexes import compile_perl, is_searchable
from forensics.world.records import CLOCK_SLACK
from forensics.world.values import Hole, Origin, OriginKind, holes, is_known, origins_of
from parsers import paths
from parsers.light import light_by_name
from parsers.secrets.files import is_credential_file, is_key_store
from parsers.secrets.names import Telling, telling

_VARIABLE = re.compile(r"\$(?:env:|\{)?(\w+)\}?", re.IGNORECASE)
_WHOLE_NAME = re.compile(r"\^([A-Z][A-Z\d_]*)=")
_ESCAPE = re.compile(r"\\x\{(5f|3d)\}")  # as the replay spells `_` and `=` in a pattern
_AGENT_SETTINGS = re.compile(r"(?:/\.codex/config\.toml|mcp[^/]*\.json|/\.claude\.json)$")
_CREDENTIAL_FOLDERS = frozenset((".ssh", ".aws", ".azure", ".kube", ".gnupg", "gcloud", "secrets", ".secrets"))


@light_by_name
class Carried:
    credential: Credential
    sure: bool
    source: str | None = None  # the file that it came from
    inherited: bool = False


class Taint:
    """Is told of the calls in order, so that it knows what each file held when it was last read."""

    def __init__(
        self, inventory: Inventory, search: Search, versions: Iterable[Version], unseen: Iterable[str]
    ) -> None:
        """`unseen` are the workspaces of which the evidence has no copy."""
        self._unseen = tuple(unseen)
        self._inventory, self._search = inventory, search
        self._versions: dict[str, list[Version]] = defaultdict(list)
        for version in versions:
            self._versions[version.path].append(version)
        self._last_read: dict[str, str] = {}
        self._key_stores: dict[str, str] = {}  # the content of those that were read
        self._read_at: dict[str, float] = {}
        self._read_by_call: dict[Credential, str] = {}
        self._now = math.inf

    def begin(self, replayed: Replayed) -> None:
        self._now = replayed.end or replayed.start or math.inf
        self._read_by_call = {}

    def note(self, effect: FileEffect) -> None:
        if effect.action is FileAction.READ and effect.assurance > Assurance.PREVENTED:
            self._read_at[effect.path] = self._now
            for credential in self._inventory.by_path.get(effect.path, ()):
                self._read_by_call[credential] = effect.path
            if effect.content is not None and is_known(effect.content):
                self._last_read[effect.path] = effect.content
                if effect.content and is_key_store(effect.path):
                    self._key_stores[effect.path] = effect.content
            else:
                self._last_read.pop(effect.path, None)

    def carried(self, value: str) -> list[Carried]:
        """Each credential once, as surely as any part of the value carries it."""
        found: dict[Credential, Carried] = {}
        for each in (*self._literal(value), *self.in_holes(value)):
            if each.credential not in found or each.sure > found[each.credential].sure:
                found[each.credential] = each
        return list(found.values())

    def in_holes(self, value: str) -> Iterator[Carried]:
        for hole in holes(value):
            yield from self._in_hole(hole)

    def in_version(self, version: Version) -> Iterator[Carried]:
        for credential in self._inventory.by_path.get(version.path, ()):
            if version in credential.versions:
                yield Carried(credential=credential, sure=True, source=version.path)
        yield from self._in_key_store(version.path)

    def in_named_file(self, path: str) -> Iterator[Carried]:
        """What a program could take from a credential file that it was pointed at."""
        if is_credential_file(path) and (self._inventory.by_path.get(path) or is_key_store(path)):
            yield from self._in_file(path)

    def unseen(self, value: str) -> Iterator[Carried]:
        """For a whole project or home, or an agent's settings, that went into a value and that the evidence lacks."""
        for origin in (each for each in origins_of(value) if each.intact):
            path = origin.name
            is_project = origin.kind is OriginKind.FOLDER and any(paths.is_within(each, path) for each in self._unseen)
            is_settings = origin.kind is OriginKind.FILE and _AGENT_SETTINGS.search(path) and path not in self._versions
            if is_project or is_settings:
                yield Carried(credential=self._inventory.unknown(path=path), sure=False, source=path)

    def _in_key_store(self, path: str) -> Iterator[Carried]:
        if is_key_store(path) and not self._inventory.by_path.get(path):
            yield Carried(credential=self._inventory.unknown(path=path), sure=True, source=path)

    def _literal(self, value: str) -> Iterator[Carried]:
        expected = (credential for credential in self._read_by_call if credential.stored)
        for hit in self._search.hits(value_text(value), expected) if self._inventory.by_value else ():
            source = self._read_by_call.get(hit.credential)
            yield Carried(credential=hit.credential, sure=hit.share() >= AS_GOOD_AS_WHOLE, source=source)
        for path, content in self._key_stores.items():
            if content in value:
                yield from self._in_key_store(path)

    def _in_hole(self, hole: Hole) -> Iterator[Carried]:
        # After `source .env`, a variable may come from the file or from the environment.
        if (variable := _VARIABLE.fullmatch(hole.label)) and any(each.kind is OriginKind.FILE for each in hole.origins):
            files = [origin.name for origin in hole.origins if origin.kind is OriginKind.FILE]
            if named := [each for path in files for each in self._in_file(path, variable[1])]:
                yield from named
                return
            hole = replace(hole, origins=tuple(each for each in hole.origins if each.kind is not OriginKind.FILE))
        for origin in hole.origins:
            for each in self._from(origin):
                yield each if origin.intact else replace(each, sure=False)

    def _from(self, origin: Origin) -> Iterator[Carried]:
        match origin.kind:
            case OriginKind.TEXT:
                yield from self._literal(origin.name)
            case OriginKind.FILE:
                yield from self._in_file(origin.name)
            case OriginKind.FOLDER:
                yield from self._in_folder(origin.name)
            case OriginKind.VARIABLE if origin.name != origin.variable:
                yield from self._in_matching_variables(origin.name[1:])
            case OriginKind.VARIABLE:
                yield from self._in_variable(origin.name)
            case OriginKind.VAULT:
                # Tools prefer the variable of that name to their own store.
                known = self._inventory.by_vault.get(origin.name) or self._inventory.by_variable.get(origin.name)
                held = known or [self._inventory.unknown(name=origin.name)]
                yield from (Carried(credential=each, sure=len(held) == 1) for each in held)

    def _in_file(self, path: str, name: str | None = None) -> Iterator[Carried]:
        """All that a file held when it was last read, or the one variable of it that `name` gives."""
        yield from self._in_key_store(path)
        held = [each for each in self._inventory.by_path.get(path, ()) if name is None or name in each.names]
        if path in self._last_read:
            exact = (each for each in self._literal(self._last_read[path]) if name is None or each.credential in held)
            yield from (replace(each, source=path) for each in exact)
            return
        if not held and not is_credential_file(path):
            return
        version = self._version_when_read(path)
        for credential in held:
            in_version = version in credential.versions
            # A file that changed afterwards may have been given a new value since.
            if in_version or version is None or version.moment is not Moment.NOW:
                yield Carried(credential=credential, sure=in_version, source=path)
        if version is None and is_credential_file(path) and (name is None or _is_secret_name(name)):
            yield Carried(credential=self._inventory.unknown(path=path, name=name), sure=True, source=path)
            printed = (each for each in self._inventory.by_value.values() if path in each.presumed_sources)
            yield from (Carried(credential=c, sure=True, source=path) for c in printed if not name or name in c.names)

    def _version_when_read(self, path: str) -> Version | None:
        when = self._read_at.get(path, self._now) + CLOCK_SLACK
        older = [version for version in self._versions.get(path, ()) if version.since <= when]
        return max(older, key=lambda version: (version.moment is Moment.NOW, version.since), default=None)

    def _in_folder(self, folder: str) -> Iterator[Carried]:
        """The files that could be named have holes of their own, so these only may have been among the rest."""
        files = [path for path in self._inventory.by_path if paths.is_within(path, folder)]
        for path in files:
            yield from (Carried(credential=each, sure=False, source=path) for each in self._inventory.by_path[path])
        if not files and paths.basename(folder) in _CREDENTIAL_FOLDERS:
            yield Carried(credential=self._inventory.unknown(path=folder), sure=True, source=folder)

    def _in_variable(self, name: str) -> Iterator[Carried]:
        variables = self._inventory.by_variable
        known = [each for held in variables.values() for each in held] if name == "*" else variables.get(name, [])
        yield from (Carried(credential=credential, sure=True, inherited=True) for credential in known)
        # The variables that the log shows are never known to be all of them.
        if name == "*" or (not known and _is_secret_name(name)):
            unknown = self._inventory.unknown(name=None if name == "*" else name)
            yield Carried(credential=unknown, sure=name != "*", inherited=True)

    def _in_matching_variables(self, regex: str) -> Iterator[Carried]:
        pattern = compile_perl(regex)
        for name, held in self._inventory.by_variable.items():
            for credential in held:
                line = f"{name}={credential.found.value}"
                if not pattern or not is_searchable(line) or "\n" in line:
                    yield Carried(credential=credential, sure=False, inherited=True)
                elif pattern.search(line):
                    yield Carried(credential=credential, sure=True, inherited=True)
                # `export` adds words, and the pattern may match the address around a password.
                elif pattern.search(f"declare -x {line}") or (credential.found.host and "^" not in regex):
                    yield Carried(credential=credential, sure=False, inherited=True)
        plain = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), regex)
        names = list(filter(_is_secret_name, _WHOLE_NAME.findall(plain)))
        for name in names:
            yield from self._in_variable(name) if name not in self._inventory.by_variable else ()
        if len(names) <= regex.count("|"):
            yield Carried(credential=self._inventory.unknown(), sure=False, inherited=True)


def _is_secret_name(name: str) -> bool:
    return telling(name) not in (None, Telling.BARE_KEY)
