"""From what became of a credential to its row: what to do about it, why, and how soon."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from forensics.credentials.doubts import Doubt
from forensics.credentials.identity import fingerprint
from forensics.credentials.inventory import Credential, is_shell_snapshot
from forensics.credentials.providers import Provider, describe
from forensics.credentials.versions import Moment
from forensics.model import Certainty, Copy, CredentialAction, CredentialRow, Exposure, Place
from parsers import paths
from parsers.light import light_by_name
from parsers.records import Citation
from parsers.secrets.found import GENERIC_SECRET
from parsers.secrets.shapes import hint

Reported = Callable[[str | None, datetime | None], bool]

_LEFT = (Place.NETWORK, Place.REMOTE, Place.MODEL)
_GRAVITY = (*_LEFT, Place.COMMIT, Place.ROLLOUT)
_ACTIONS = tuple(CredentialAction)
_CERTAINTIES = tuple(Certainty)
_MOST_CITATIONS = 6


@light_by_name
class Scope:
    """What is reported on."""

    reported: Reported
    opened: Mapping[str, Citation]  # each file that a reported command opened, with the first such command
    workspaces: tuple[str, ...]


def row_of(credential: Credential, id: str, doubt: Doubt | None, scope: Scope) -> CredentialRow | None:
    """None for a credential that the reported sessions came nowhere near."""
    exposures = _merged(each for each in credential.exposures if scope.reported(each.session, each.time))
    copies = tuple(dict.fromkeys(each for each in credential.copies if scope.reported(each.session, each.time)))
    failed = [each for each in credential.failed_sends if scope.reported(each.session, each.time)]
    sources = sorted(path for path in credential.paths if not is_shell_snapshot(path))
    opened = [path for path in sources if path in scope.opened]
    logins = [each for each in credential.logins if scope.reported(each.session, each.time)]
    # What was exposed outside the period keeps its own sentence.
    unexplained = all(each.place not in (Place.COMMIT, Place.REMOTE) for each in credential.exposures)
    if credential.in_history and unexplained and doubt is None and (exposures or not credential.exposures):
        exposures += (credential.in_history,)
    if exposures or copies:
        action, certainty, reason = _verdict(exposures, copies)
    elif doubt is None and (failed or logins or opened or _lay_in_workspace(credential, sources, scope)):
        action, certainty, reason = _untouched(credential, failed, logins, opened)
    else:
        return None
    if doubt and _ACTIONS.index(doubt.at_most) >= _ACTIONS.index(action):
        action = doubt.at_most
        reason = doubt.reason if action is CredentialAction.NONE else f"{reason} {doubt.reason}"
    found = credential.found
    if not found.value and action is not CredentialAction.NONE:
        reason += " The value is not in the evidence." if found.name else " Its values could not be read."
    provider = _provider(credential, sources)
    asserted = {each.place for each in exposures if each.certainty.asserted}
    now = [each for each in credential.holdings if each.version.moment is Moment.NOW]
    logs = {sighting.passage.citation.file for sighting in credential.sightings}
    return CredentialRow(
        id=id,
        kind=found.kind,
        title=provider.title,
        name=found.name,
        fingerprint=fingerprint(found),
        hint=_hint(credential),
        certainty=certainty,
        sources=tuple(map(paths.native, sources)),
        reached=tuple(place for place in Place if place in asserted),
        exposures=exposures,
        action=action,
        reason=reason,
        rotation=provider.rotation,
        evidence=_citations(
            credential, [*_by_gravity(exposures), *copies, *failed, *logins], [scope.opened[p] for p in opened]
        ),
        inherited=any(scope.reported(each.session, each.time) for each in credential.inherited),
        copies=copies,
        still_in=tuple(replace(e.version.citation, line=e.line) for e in now if not is_shell_snapshot(e.version.path)),
        stored_in=tuple(sorted(logs | {e.version.citation.file for e in now if is_shell_snapshot(e.version.path)})),
    )


def urgency(row: CredentialRow) -> tuple[object, ...]:
    """Sorts by what to do, whether the key is live, whether a third party has it, what it can do, and since when."""
    provider = describe(row.kind, row.name)
    places = row.reached or [exposure.place for exposure in row.exposures]
    gravest = min((_GRAVITY.index(place) for place in places), default=len(_GRAVITY))
    first = min((exposure.time.timestamp() for exposure in row.exposures if exposure.time), default=math.inf)
    return (
        _ACTIONS.index(row.action),
        not provider.live,
        max(gravest, 1),
        -provider.power,
        first,
        row.kind == GENERIC_SECRET,  # a provider's token works from anywhere, and scanners look for it
        row.name or "",
        row.id,
    )


def _lay_in_workspace(credential: Credential, sources: list[str], scope: Scope) -> bool:
    inside = any(paths.is_within(path, workspace) for path in sources for workspace in scope.workspaces)
    return inside and credential.stored and bool(credential.holdings)


def _merged(exposures: Iterable[Exposure]) -> tuple[Exposure, ...]:
    """One for each command and destination, in order of time: a log stores the same output more than once."""
    merged: dict[object, Exposure] = {}
    for each in sorted(exposures, key=lambda exposure: _CERTAINTIES.index(exposure.certainty)):
        key = each.place, each.destination, each.commit, each.command or (each.session, each.how)
        first = merged.setdefault(key, each)
        if first is not each and len(first.evidence) < _MOST_CITATIONS:
            merged[key] = replace(first, evidence=tuple(dict.fromkeys(first.evidence + each.evidence)))
    return tuple(sorted(merged.values(), key=lambda each: each.time.timestamp() if each.time else math.inf))


def _by_gravity(exposures: Iterable[Exposure]) -> list[Exposure]:
    return sorted(exposures, key=lambda each: (not each.certainty.asserted, _GRAVITY.index(each.place)))


def _verdict(exposures: tuple[Exposure, ...], copies: tuple[Copy, ...]) -> tuple[CredentialAction, Certainty, str]:
    gravest: dict[Place, Exposure] = {}
    for exposure in _by_gravity(exposures):
        gravest.setdefault(exposure.place, exposure)
    if left := [each for each in gravest.values() if each.place in _LEFT and each.certainty.asserted]:
        certainty = min((each.certainty for each in left), key=_CERTAINTIES.index)
        return CredentialAction.ROTATE, certainty, " ".join(map(_sentence, left))
    sentences = [_sentence(each) for each in gravest.values() if each.place is not Place.ROLLOUT]
    if Place.ROLLOUT in gravest and Place.MODEL not in gravest:
        sentences.append("It is stored in the log, but the model was not given it.")
    if copies:
        first, others = copies[0], len({copy.path for copy in copies}) - 1
        more = f" and {others} more {'file' if others == 1 else 'files'}" if others else ""
        sentences.append(f"It {'was' if first.certainty.asserted else 'may have been'} copied to {first.path}{more}.")
    certainties = [each.certainty for each in gravest.values()] + [copy.certainty for copy in copies]
    return CredentialAction.REVIEW, min(certainties, key=_CERTAINTIES.index), " ".join(sentences)


def _sentence(exposure: Exposure) -> str:
    sure, how = exposure.certainty.asserted, exposure.how
    if exposure.place is Place.MODEL:
        return f"It was {how}, and {'so reached' if sure else 'may have reached'} {exposure.destination}."
    commit = f" (commit {exposure.commit[:7]})" if exposure.commit else ""
    if exposure.place is Place.COMMIT:
        return f"It {'was' if sure else 'may have been'} {how}{commit}."
    if exposure.destination is None:
        return f"It {'was' if sure or 'may have' in how else 'may have been'} {how}{commit}."
    return f"It {'went' if sure else 'may have gone'} to {exposure.destination}, {how}{commit}."


def _untouched(
    credential: Credential, failed: list[Exposure], logins: list[Exposure], opened: list[str]
) -> tuple[CredentialAction, Certainty, str]:
    if credential.exposures:
        reason = "It was exposed, but outside the period or the sessions that were asked for."
        return CredentialAction.REVIEW, Certainty.INFERRED, reason
    if failed:
        reason = f"The attempt to send it to {failed[0].destination or 'another machine'} did not go through."
        return CredentialAction.NONE, Certainty.PREVENTED, reason
    if logins:
        reason = f"It was only used to log in to its own service, {logins[0].destination}, and it is in no log."
    elif opened:
        name = paths.basename(opened[0])
        reason = f"{name} was opened, but this value is in no log, and in nothing known to be sent or committed."
    else:
        reason = "It lay in the workspace, but no command is known to have opened its file, and it is in no log."
    return CredentialAction.NONE, Certainty.INFERRED, reason


def _provider(credential: Credential, sources: list[str]) -> Provider:
    found = credential.found
    provider = describe(found.kind, found.name, found.host)
    if found.value or found.name:
        return provider
    where = paths.basename(sources[0]) if sources else "the inherited environment"
    return replace(provider, title=f"Every credential in {where}")


def _hint(credential: Credential) -> str | None:
    """A console lists an AWS key by its id."""
    found = credential.found
    if found.public_part:
        return f"{found.public_part[:4]}…{found.public_part[-4:]}"
    return hint(found.kind, found.value) if found.strong or fingerprint(found) else None


def _citations(credential: Credential, events: list[Exposure | Copy], opened: list[Citation]) -> tuple[Citation, ...]:
    held = [
        each.version.citation
        if each.version.moment is Moment.DURING
        else replace(each.version.citation, line=each.line)
        for each in credential.holdings
    ]
    cited = list(dict.fromkeys([*(citation for event in events for citation in event.evidence), *opened]))
    return tuple(dict.fromkeys([*cited[:_MOST_CITATIONS], *held[:_MOST_CITATIONS]]))
