"""Credentials across parts: which parts must be joined for one, and how a kept part's values are found again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from forensics.credentials.identity import Secret
from forensics.credentials.versions import disk_text
from forensics.evidence import no_progress
from forensics.evidence.reading import read_history
from forensics.evidence.site import Site
from forensics.model import CredentialAction, CredentialRow
from forensics.parts.planning import sharing
from parsers.light import light_by_name
from parsers.secrets.files import credentials_in
from parsers.snapshots.interface import Snapshot


@light_by_name
class Whereabouts:
    """Where a value can be read again, so that it need not be kept."""

    file: str  # the original path of a rollout, or of a file on the disk
    is_log: bool
    state: str  # changes when the file does
    text: int  # which of the file's texts
    start: int
    length: int


@light_by_name
class Known:
    """A credential that a part knows, without its value."""

    id: str
    names: tuple[str, ...]
    everyday: bool
    sources: tuple[str, ...]
    logged: bool
    met: bool  # it is logged or has a row, and is not merely in a file of the home folder
    at_stake: bool  # it is to be rotated or reviewed
    whereabouts: Whereabouts | None


def known(site: Site, disk: Snapshot | None, secrets: Sequence[Secret], rows: Sequence[CredentialRow]) -> list[Known]:
    actions = {row.id: row.action for row in rows}
    places = _whereabouts(site, disk, secrets) if site.request.cache else {}
    return [
        Known(
            id=secret.id,
            names=secret.names,
            everyday=secret.everyday,
            sources=secret.sources,
            logged=bool(secret.logs),
            met=bool(secret.logs) or secret.id in actions,
            at_stake=actions.get(secret.id, CredentialAction.NONE) is not CredentialAction.NONE,
            whereabouts=places.get(secret.value),
        )
        for secret in secrets
    ]


def values_at(site: Site, disk: Snapshot | None, places: Sequence[Whereabouts]) -> tuple[str, ...]:
    values = {}
    for file, is_log in {(each.file, each.is_log) for each in places}:
        wanted = [each for each in places if (each.file, each.is_log) == (file, is_log)]
        for number, text in enumerate(_texts(site, disk, file, is_log=is_log)):
            values.update({each: text[each.start :][: each.length] for each in wanted if each.text == number})
    return tuple(values.get(each, "") for each in places)


def shared(by_part: Sequence[Mapping[str, Known]], ids_at_stake: Sequence[Iterable[str]]) -> Iterator[tuple[int, int]]:
    """Links each part in which a value is at stake to those that know more of it. Some rows have no value.

    Nor may a part say that a value is in no log when another's has it, as a fixture or outside what was asked for.
    """
    yield from sharing(ids_at_stake)
    knowers = defaultdict(list)
    for place, own in enumerate(by_part):
        for value, each in own.items():
            knowers[value].append((place, each))
    for told in knowers.values():
        if first := next(((place, each) for place, each in told if each.at_stake), None):
            sources = set(first[1].sources)
            more = (place for place, each in told if each.met or not sources.issuperset(each.sources))
            yield from ((first[0], place) for place in more if place != first[0])
        elif logged := next(((place, each) for place, each in told if each.logged), None):
            others = (place for place, each in told if each.sources != logged[1].sources or each.met > each.logged)
            yield from ((logged[0], place) for place in others)


def _whereabouts(site: Site, disk: Snapshot | None, secrets: Sequence[Secret]) -> dict[str, Whereabouts]:
    holders = defaultdict(list)
    for secret in secrets:
        for holder in (*((False, path) for path in secret.sources if disk), *((True, log) for log in secret.logs)):
            holders[holder].append(secret.value)
    sizes = {file.original: file.size for file in site.rollouts}
    found: dict[str, Whereabouts] = {}
    for (is_log, file), values in sorted(holders.items()):
        state = str(sizes.get(file) if is_log or not disk else disk.entry(file))
        wanted = set(values) - found.keys()
        for number, text in enumerate(_texts(site, disk, file, is_log=is_log) if wanted else ()):
            for value in [value for value in wanted if value in text]:
                wanted.remove(value)
                found[value] = Whereabouts(
                    file=file, is_log=is_log, state=state, text=number, start=text.index(value), length=len(value)
                )
    return found


def _texts(site: Site, disk: Snapshot | None, file: str, *, is_log: bool) -> Iterator[str]:
    """A file on the disk may spell a value with quotes and escapes, so what it is read as comes first."""
    if is_log:
        alone = replace(site, rollouts=tuple(each for each in site.rollouts if each.original == file), homes=())
        yield from (passage.text.read() for passage in read_history(alone, no_progress).passages)
    elif disk:
        text = disk_text(disk, file)
        yield from (*(found.value for found in credentials_in(file, text)), text)
