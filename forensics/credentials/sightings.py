"""Credentials in the logs: stored there, and for the most part sent to the model."""

import re
from collections.abc import Iterator, Sequence

from forensics.credentials.bare_values import files_of
from forensics.credentials.inventory import Credential, Inventory, Sighting
from forensics.credentials.search import AS_GOOD_AS_WHOLE, Hit, Search
from forensics.model import Certainty, Exposure, FileAction, Place, command_id
from forensics.replay.effects import FileEffect, Replayed
from forensics.world.values import OriginKind, is_known, origins_of
from parsers.records import Actor, Passage, Role
from parsers.secrets.files import is_credential_file

MODEL_PROVIDER = "the model's provider"
_HOW = {
    Role.PROMPT: "typed in a prompt",
    Role.REPLY: "repeated in a reply",
    Role.INSTRUCTIONS: "written in the agent's instructions",
    Role.CONTEXT: "part of the conversation's context",
    Role.CALL: "written out in a command",
    Role.OUTPUT: "printed by a command",
    Role.METADATA: "recorded among the session's details",
}
_PATH_BEFORE_LINE = re.compile(r"([\w./\\-]+\.\w+)[:-]")


def follow_passages(
    inventory: Inventory, search: Search, passages: Sequence[Passage], replayed: Sequence[Replayed]
) -> None:
    if not inventory.by_value:
        return
    calls = {each.call.key: each for each in replayed}
    for passage in passages:
        call = calls.get(passage.call or "")
        text, is_output = passage.text.read(), passage.role is Role.OUTPUT
        expected = _expected(inventory, call, text) if call and is_output and search.needs_expected else ()
        for hit in search.hits(text, expected):
            exposures = list(_exposures(hit, passage))
            hit.credential.exposures += exposures
            hit.credential.sightings.append(_sighting(hit, passage, text, call))
            hit.credential.seen_in_calls.add(passage.call)
            if call and is_output:
                _attribute(inventory, hit.credential, call, exposures)


def _variables(call: Replayed) -> set[str]:
    return {origin.variable for origin in origins_of(call.printed) if origin.kind is OriginKind.VARIABLE}


def _expected(inventory: Inventory, call: Replayed, output: str) -> list[Credential]:
    """A search prints words from many files, so from those that it swept a value counts only as a line of its own."""
    reads = (each for each in call.effects if isinstance(each, FileEffect) and each.action is FileAction.READ)
    held = ((read.swept, each) for read in reads for each in inventory.by_path.get(read.path, ()) if each.stored)
    expected = [each for swept, each in held if not swept or _is_line_of(output, each.found.value)]
    expected += inventory.by_lookup.get(call.call.key, ())
    return expected + [credential for name in _variables(call) for credential in inventory.by_variable.get(name, ())]


def _is_line_of(text: str, value: str) -> bool:
    return value in text and value in (line.strip(" \t\"'") for line in text.splitlines())


def _exposures(hit: Hit, passage: Passage) -> Iterator[Exposure]:
    encoding = hit.matches[0].encoding if all(match.encoding for match in hit.matches) else None
    how = _HOW[passage.role] + (f", as {encoding}" if encoding and encoding != "escapes" else "")
    shares = (Place.MODEL, hit.share(passage.unsent_span) if passage.sent else 0), (Place.ROLLOUT, hit.share())
    for place, share in shares:
        if share:
            yield Exposure(
                place=place,
                time=passage.time,
                session=passage.session,
                command=command_id(passage.call) if passage.call else None,
                destination=MODEL_PROVIDER if place is Place.MODEL else passage.citation.file,
                certainty=Certainty.CONFIRMED if share >= AS_GOOD_AS_WHOLE else Certainty.POSSIBLE,
                how=how if share >= AS_GOOD_AS_WHOLE else f"{how}, in part",
                evidence=(passage.citation,),
            )


def _sighting(hit: Hit, passage: Passage, text: str, call: Replayed | None) -> Sighting:
    start = hit.matches[0].span[0]
    line_start = text.rfind("\n", 0, start) + 1
    if prefix := _PATH_BEFORE_LINE.match(text, line_start, min(start, line_start + 300)):
        files = [prefix[1].replace("\\", "/")]
    elif call and passage.role is Role.CALL:
        files = files_of(call, FileAction.CREATED, FileAction.MODIFIED)
    else:
        files = files_of(call, FileAction.READ) if call else []
    by_user = call is not None and call.call.actor is Actor.USER
    by_agent = passage.role in (Role.CALL, Role.REPLY) and not by_user
    return Sighting(passage=passage, by_agent=by_agent, paths=tuple(files))


def _attribute(inventory: Inventory, credential: Credential, call: Replayed, exposures: list[Exposure]) -> None:
    """Works out whether a printed value came from a file or from the environment."""
    read, variables = files_of(call, FileAction.READ), _variables(call)
    if any(path in credential.held_in or path in credential.presumed_sources for path in read):
        return
    unread = [path for path in read if is_known(path) and is_credential_file(path) and path not in inventory.by_path]
    names = credential.names if "*" in variables and not unread else credential.names & variables
    if names or credential.in_environment:
        credential.inherited += exposures
        for name in names:
            inventory.inherit(credential, name)
    elif len(set(unread)) == 1 and not credential.holdings:
        credential.presumed_sources.add(unread[0])
        credential.stored = True
