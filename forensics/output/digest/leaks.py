"""Credentials as a report tells them: each with its exposures, and each step with the credentials that it exposed."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from forensics.model import Certainty, CommandRow, Copy, CredentialAction, CredentialRow, Exposure, Place
from parsers.light import light_by_name

_FARTHEST_FIRST = [Place.REMOTE, Place.NETWORK, Place.MODEL, Place.COMMIT, Place.ROLLOUT]


@light_by_name
class Credential:
    row: CredentialRow
    exposures: list[Exposure]  # the first of each kind; asserted ones first, then the farthest

    @property
    def since(self) -> datetime | None:
        return min((exposure.time for exposure in self.row.exposures if exposure.time), default=None)


@light_by_name
class Leak:
    """One command or message that exposed or copied credentials in one way."""

    exposure: Exposure | Copy
    command: CommandRow | None
    credentials: list[CredentialRow]


def credentials_to(action: CredentialAction, rows: Iterable[CredentialRow]) -> list[Credential]:
    return [Credential(row=row, exposures=_distinct(row.exposures)) for row in rows if row.action is action]


def leaks_of(credentials: Iterable[Credential], commands: Mapping[str, CommandRow]) -> list[Leak]:
    """How they got out, in order of time."""
    found: dict[object, Leak] = {}

    def add(row: CredentialRow, step: Exposure | Copy, *where: object) -> None:
        key = step.command or step.evidence[:1], step.certainty, *where
        command = commands.get(step.command or "")
        found.setdefault(key, Leak(exposure=step, command=command, credentials=[])).credentials.append(row)

    for credential in credentials:
        for copy in credential.row.copies:
            add(credential.row, copy, copy.path)
        for exposure in credential.exposures:
            if exposure.place is Place.ROLLOUT and exposure is not credential.exposures[0]:
                continue  # whatever the model saw is in the log too
            add(credential.row, exposure, exposure.place, exposure.destination)
    return sorted(found.values(), key=lambda leak: leak.exposure.time.timestamp() if leak.exposure.time else 0)


def _distinct(exposures: Iterable[Exposure]) -> list[Exposure]:
    first: dict[object, Exposure] = {}
    for exposure in exposures:
        first.setdefault((exposure.place, exposure.destination, _doubt(exposure.certainty)), exposure)
    return sorted(first.values(), key=lambda each: (_doubt(each.certainty), _FARTHEST_FIRST.index(each.place)))


def _doubt(certainty: Certainty) -> int:
    return 0 if certainty.asserted else list(Certainty).index(certainty)
