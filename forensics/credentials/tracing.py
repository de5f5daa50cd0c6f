"""The stage from end to end: collect the values, search for them, follow them, and judge."""

from collections import Counter
from collections.abc import Iterator, Sequence

from forensics.credentials.bare_values import learn_lookups, learn_saved_variables, learn_variables
from forensics.credentials.commits import Commits
from forensics.credentials.doubts import Doubts
from forensics.credentials.flow import Flow
from forensics.credentials.history import GitHistory
from forensics.credentials.identity import Secret, credential_id
from forensics.credentials.inventory import Credential, Inventory
from forensics.credentials.search import AS_GOOD_AS_WHOLE, Search, is_distinctive
from forensics.credentials.sightings import follow_passages
from forensics.credentials.stores import with_stores
from forensics.credentials.taint import Taint
from forensics.credentials.verdicts import Reported, Scope, row_of, urgency
from forensics.credentials.versions import Version, gather, workspaces_of
from forensics.evidence import Evidence
from forensics.model import CredentialRow, FileAction
from forensics.replay.effects import Assurance, FileEffect, Replayed
from parsers.light import light_by_name
from parsers.records import Citation, Gap


@light_by_name
class Tracing:
    rows: tuple[CredentialRow, ...]  # the most urgent first
    secrets: tuple[Secret, ...]  # every value that was met, with a row or without
    gaps: tuple[Gap, ...]
    files: tuple[tuple[str, bool], ...]  # each that is meant for settings or credentials, and whether it held any


def trace(evidence: Evidence, replayed: Sequence[Replayed], reported: Reported) -> Tracing:
    """`reported(session, time)` says whether something lies within the period and the sessions that were asked for."""
    passages = evidence.history.passages
    gathered = list(gather(evidence, replayed))
    commits = Commits(evidence.repositories, replayed)
    versions = [*(each for each in gathered if isinstance(each, Version)), *commits.versions()]

    inventory = Inventory()
    inventory.read_files(versions)
    learn_variables(inventory, replayed)
    learn_lookups(inventory, replayed)
    for passage in passages:
        inventory.survey(passage.text.read(), passage.citation)
    workspaces = _reported_workspaces(evidence, reported)
    history = GitHistory(evidence, replayed, workspaces)
    history.collect(inventory)

    search = Search(inventory)
    history.follow(search)
    _find_holders(inventory, search, versions)
    history.find_staged(inventory)
    learn_saved_variables(inventory, replayed)
    follow_passages(inventory, search, passages, replayed)
    unseen = workspaces_of(evidence) if evidence.after is None and evidence.before is None else ()
    flow = Flow(Taint(inventory, search, versions, unseen), commits, passages, reported)
    for each in replayed:
        flow.follow(each)

    unread = (each for each in gathered if isinstance(each, Gap))
    gaps = tuple(dict.fromkeys([*unread, *inventory.gaps, *commits.gaps, *history.gaps]))
    known = inventory.has_credentials
    files = tuple({(each.path, known[each]): None for each in gathered if isinstance(each, Version) and each in known})
    if not (ids := _ids(inventory)):
        return Tracing(rows=(), secrets=(), gaps=gaps, files=files)
    written = {effect.to or effect.path for _, effect in _on_files(replayed) if effect.action is not FileAction.READ}
    doubts = Doubts(workspaces_of(evidence), written, evidence.repositories)
    scope = Scope(reported=reported, opened=_opened(replayed, reported), workspaces=workspaces)
    rows = [row for each in inventory if (row := row_of(each, ids[each], doubts.about(each), scope))]
    secrets = tuple(_secrets(inventory, ids, "\n".join(workspaces_of(evidence))))
    if evidence.site.whole:  # for the parts of a history, the stores are searched once, at the end
        rows = with_stores(evidence.after, evidence.codex_homes, rows, secrets)
    rows.sort(key=urgency)
    return Tracing(rows=tuple(rows), secrets=secrets, gaps=gaps, files=files)


def _find_holders(inventory: Inventory, search: Search, versions: Sequence[Version]) -> None:
    """A copy under any name holds a credential too."""
    for version in versions if inventory.by_value else ():
        text = version.read()
        for hit in search.hits(text):
            if hit.share() >= AS_GOOD_AS_WHOLE:
                inventory.hold(hit.credential, version, text, hit.matches[0].span[0])


def _ids(inventory: Inventory) -> dict[Credential, str]:
    ids = {}
    taken: Counter[str] = Counter()
    for credential in inventory:
        logs = (sighting.passage.citation.file for sighting in credential.sightings)
        first = min(credential.paths, default=None) or next(logs, "")
        base = credential_id(credential.found, first)
        taken[base] += 1
        ids[credential] = base if taken[base] == 1 else f"{base}-{taken[base]}"
    return ids


def _secrets(inventory: Inventory, ids: dict[Credential, str], folders: str) -> Iterator[Secret]:
    for value, each in inventory.by_value.items():
        everyday = not is_distinctive(each.found) and value in folders
        yield Secret(
            id=ids[each],
            value=value,
            names=tuple(sorted(each.names)),
            everyday=everyday,
            sources=tuple(sorted(each.paths)),
            logs=tuple(sorted({sighting.passage.citation.file for sighting in each.sightings})),
        )


def _on_files(replayed: Sequence[Replayed]) -> Iterator[tuple[Replayed, FileEffect]]:
    for each in replayed:
        effects = (effect for effect in each.effects if isinstance(effect, FileEffect))
        yield from ((each, effect) for effect in effects if effect.assurance > Assurance.PREVENTED)


def _opened(replayed: Sequence[Replayed], reported: Reported) -> dict[str, Citation]:
    opened: dict[str, Citation] = {}
    for each, effect in _on_files(replayed):
        if effect.action is FileAction.READ and reported(each.call.session, each.call.time):
            opened.setdefault(effect.path, each.call.evidence[0])
    return opened


def _reported_workspaces(evidence: Evidence, reported: Reported) -> tuple[str, ...]:
    active = {passage.session for passage in evidence.history.passages if reported(passage.session, passage.time)}
    return tuple(folder for folder, sessions in workspaces_of(evidence).items() if sessions & active)
