"""Credentials on the move without a trace in the log: into sends, commits, pushes and other files."""

import re
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from dataclasses import replace

from forensics.credentials.commits import Commits
from forensics.credentials.providers import is_own_service, names_provider
from forensics.credentials.sightings import MODEL_PROVIDER
from forensics.credentials.taint import Carried, Taint
from forensics.credentials.verdicts import Reported
from forensics.credentials.versions import Version
from forensics.model import Certainty, Copy, Exposure, ExternalKind, FileAction, Place, command_id
from forensics.reconcile.certainty import BY_ASSURANCE
from forensics.replay.effects import Assurance, Committed, External, FileEffect, Opaque, Pushed, Replayed
from forensics.replay.hosts import is_loopback
from forensics.world.values import describe, is_known
from parsers import paths
from parsers.records import Passage, Role
from parsers.secrets.files import as_text
from parsers.secrets.found import PASSWORD

MOST_PUSHES_OF_A_COMMIT = 10  # to one remote, where their range is not known. Git sends it only once


class Flow:
    def __init__(
        self,
        taint: Taint,
        commits: Commits,
        passages: Sequence[Passage],
        reported: Reported,
    ) -> None:
        self._taint, self._commits = taint, commits
        self._answered = {each.call for each in passages if each.role is Role.OUTPUT and each.sent}
        # By repository: the commits so far that hold a credential, each with those that the replay says it holds.
        self._made: dict[str, dict[tuple[str | None, Assurance, tuple[Carried, ...]], None]] = defaultdict(dict)
        self._reported = reported
        # For each of the latest pushes of unknown range, how many of those commits came before it.
        self._pushes: dict[Hashable, deque[int]] = defaultdict(lambda: deque([0], maxlen=MOST_PUSHES_OF_A_COMMIT))

    def follow(self, replayed: Replayed) -> None:
        self._taint.begin(replayed)
        for effect in replayed.effects:
            if isinstance(effect, External):
                self._send(replayed, effect)
            elif effect.assurance is Assurance.PREVENTED:
                continue
            elif isinstance(effect, FileEffect):
                self._taint.note(effect)
                self._write(replayed, effect)
            elif isinstance(effect, Committed):
                self._commit(replayed, effect)
            elif isinstance(effect, Pushed):
                self._push(replayed, effect)
            elif isinstance(effect, Opaque):
                self._hand_over(replayed, effect)
        self._print(replayed)

    def _send(self, replayed: Replayed, effect: External) -> None:
        if not (effect.payload or effect.login) or is_loopback(effect.destination or ""):
            return
        how = "given to a tool" if effect.kind is ExternalKind.TOOL else f"sent by {effect.program or 'a command'}"
        for carried in (*self._taint.carried(effect.payload), *self._taint.unseen(effect.payload)):
            _expose(carried, replayed, Place.NETWORK, effect.assurance, effect.destination, how)
        host = re.split("[:/]", effect.destination or "<")[0]
        for carried in self._taint.carried(effect.login):
            found = carried.credential.found
            # A provider's token does not come to belong to a host by being put into its address.
            is_token = found.strong and not found.kind.endswith(PASSWORD) and not carried.credential.stored
            if is_own_service(host, found.kind, found.name, None if is_token else found.host):
                if effect.assurance > Assurance.PREVENTED:
                    login = _exposure(carried, replayed, Place.NETWORK, effect.assurance, host, how)
                    carried.credential.logins.append(login)
            else:
                # A host that is not known may be the credential's own, as may any for what a vault handed out.
                from_vault = not (found.value or carried.inherited or carried.source)
                unsure = "<" in host or (from_vault and not names_provider(found.name))
                assurance = min(effect.assurance, Assurance.POSSIBLE) if unsure else effect.assurance
                _expose(carried, replayed, Place.NETWORK, assurance, effect.destination, how)

    def _hand_over(self, replayed: Replayed, effect: Opaque) -> None:
        if effect.inputs and replayed.call.posture.network is not False:
            program = describe(effect.program) or "a program"
            named = (each for path in effect.scope for each in self._taint.in_named_file(path))
            for carried in (*self._taint.carried(effect.inputs), *named):
                if carried.sure:
                    source = f" from {paths.basename(carried.source)}" if carried.source else ""
                    how = f"given{source} to {program}, which may have sent it"
                    _expose(replace(carried, source=None), replayed, Place.NETWORK, Assurance.POSSIBLE, None, how)

    def _print(self, replayed: Replayed) -> None:
        """The log shows what was printed, unless that was in a form that cannot be read back, such as compressed."""
        call = replayed.call
        if is_known(replayed.printed) or not call.output_whole or call.key not in self._answered:
            return
        carried = [each for each in self._taint.in_holes(replayed.printed) if each.sure and each.credential.found.value]
        seen = any(call.key in each.credential.seen_in_calls for each in carried)
        if carried and not seen and call.output and call.output.read().strip():
            for each in carried:
                if not each.inherited:
                    how = "printed in a form that could not be decoded"
                    _expose(each, replayed, Place.MODEL, Assurance.POSSIBLE, MODEL_PROVIDER, how)

    def _write(self, replayed: Replayed, effect: FileEffect) -> None:
        if effect.action not in (FileAction.CREATED, FileAction.MODIFIED) or not effect.content:
            return
        carried = [each for each in self._taint.carried(effect.content) if each.source != effect.path]
        if not carried:
            return
        node = effect.node
        earlier = node.text or (node.exact and node.load and as_text(node.load() or b"")) or ""
        held = {each.credential for each in self._taint.carried(earlier)}
        for each in carried:
            if each.credential not in held:
                each.credential.copies.append(
                    Copy(
                        path=paths.native(describe(effect.path)),
                        source=each.source and paths.native(each.source),
                        time=replayed.call.time,
                        session=replayed.call.session,
                        command=command_id(replayed.call.key),
                        certainty=_certainty(each, effect.assurance),
                        evidence=replayed.call.evidence[:2],
                    )
                )

    def _commit(self, replayed: Replayed, effect: Committed) -> None:
        staged = [replace(each, source=path) for path, text in effect.files for each in self._taint.carried(text)]
        destination = paths.native(effect.repository)
        files = self._commits.files(effect.repository, effect.commit)
        if staged or any(each for version in files or () for each in self._taint.in_version(version)):
            self._made[effect.repository][effect.commit, effect.assurance, tuple(staged)] = None
        if files is not None:
            self._objects(replayed, files, Place.COMMIT, Assurance.SHOWN, destination, effect.commit)
            return
        for each in staged:
            assurance = min(effect.assurance, Assurance.FOLLOWS)
            _expose(each, replayed, Place.COMMIT, assurance, destination, "committed", effect.commit)

    def _push(self, replayed: Replayed, effect: Pushed) -> None:
        made = list(self._made[effect.repository])
        if effect.commits is None:
            alike = self._pushes[effect.repository, effect.destination, effect.assurance]
            first, last = alike[0], len(made)
            made = made[first:]
            if self._reported(replayed.call.session, replayed.call.time):
                alike.append(last)
        commits = [commit for commit, _, _ in made] if effect.commits is None else list(effect.commits)
        assurance = effect.assurance if effect.commits is not None else min(effect.assurance, Assurance.FOLLOWS)
        unread = []
        for commit in commits:
            if (files := self._commits.files(effect.repository, commit)) is None:
                unread.append(commit)
            else:
                self._objects(replayed, files, Place.REMOTE, assurance, effect.destination, commit)
        for commit, committed, staged in made if unread else ():
            # A commit whose id is not known cannot be ruled out of the range.
            in_range = effect.commits is None or any(_same_commit(commit, each) for each in unread)
            if self._commits.files(effect.repository, commit) is None and (in_range or commit is None):
                level = min(assurance, committed, Assurance.FOLLOWS if in_range else Assurance.POSSIBLE)
                for each in staged:
                    _expose(each, replayed, Place.REMOTE, level, effect.destination, "pushed", commit)

    def _objects(
        self,
        replayed: Replayed,
        files: Sequence[Version],
        place: Place,
        assurance: Assurance,
        destination: str | None,
        commit: str | None,
    ) -> None:
        how = "committed" if place is Place.COMMIT else "pushed"
        for version in files:
            for each in self._taint.in_version(version):
                _expose(each, replayed, place, assurance, destination, how, commit, version)


def _same_commit(one: str | None, other: str | None) -> bool:
    return bool(one and other and (one.startswith(other) or other.startswith(one)))


def _certainty(carried: Carried, assurance: Assurance) -> Certainty:
    return BY_ASSURANCE[assurance if carried.sure else min(assurance, Assurance.POSSIBLE)]


def _exposure(
    carried: Carried,
    replayed: Replayed,
    place: Place,
    assurance: Assurance,
    destination: str | None,
    how: str,
    commit: str | None = None,
    blob: Version | None = None,
) -> Exposure:
    call, credential = replayed.call, carried.credential
    if blob is None and place is Place.NETWORK and credential.found.value not in call.text:
        # The output can show that something was sent, but what it held is the replay's reckoning.
        assurance = min(assurance, Assurance.FOLLOWS)
    if carried.source:
        how += f" {'in' if place in (Place.COMMIT, Place.REMOTE) else 'from'} {paths.basename(carried.source)}"
    return Exposure(
        place=place,
        time=call.time,
        session=call.session,
        command=command_id(call.key),
        destination=destination and describe(destination),
        certainty=_certainty(carried, assurance),
        how=how,
        evidence=(*call.evidence[:2], *([blob.citation] if blob else [])),
        commit=commit,
    )


def _expose(
    carried: Carried,
    replayed: Replayed,
    place: Place,
    assurance: Assurance,
    destination: str | None,
    how: str,
    commit: str | None = None,
    blob: Version | None = None,
) -> None:
    credential = carried.credential
    exposure = _exposure(carried, replayed, place, assurance, destination, how, commit, blob)
    if assurance is Assurance.PREVENTED:
        credential.failed_sends.append(exposure)
        return
    credential.exposures.append(exposure)
    if carried.inherited:
        credential.inherited.append(exposure)
