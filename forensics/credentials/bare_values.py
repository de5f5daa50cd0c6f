"""Credentials that a command printed without their names. The replay, or the command itself, tells what they are."""

import re
from collections.abc import Iterator, Sequence

from forensics.credentials.inventory import Inventory
from forensics.credentials.lookups import looked_up
from forensics.credentials.versions import Moment
from forensics.model import FileAction
from forensics.replay.effects import Assurance, FileEffect, Replayed
from forensics.world.records import CLOCK_SLACK
from forensics.world.values import HOLE, Origin, OriginKind, holes, is_known, known_part, origins_of
from parsers.records import Outcome
from parsers.secrets.files import credentials_in, is_credential_file
from parsers.secrets.shapes import judge

_NAMED = (OriginKind.VARIABLE, OriginKind.VAULT)


def learn_variables(inventory: Inventory, replayed: Sequence[Replayed]) -> None:
    """Where a command printed a variable or a stored token without its name, the replay tells which it was."""
    for each in replayed:
        if is_known(each.printed) or not each.call.output:
            continue
        _learn_bare_file(inventory, each)
        if any(o.kind in _NAMED and o.variable != "*" for o in origins_of(each.printed)):
            for origin, value in _printed_variables(each.printed, each.call.output.read().replace("\r\n", "\n")):
                if not (found := judge(origin.name, value)):
                    continue
                credential = inventory.add(found)
                if origin.kind is OriginKind.VARIABLE:
                    inventory.inherit(credential, origin.name)
                elif credential not in inventory.by_vault[origin.name]:
                    inventory.by_vault[origin.name].append(credential)


def _learn_bare_file(inventory: Inventory, replayed: Replayed) -> None:
    """A file like `.vault-token` holds a value without a name. With no disk, only its path says what was printed."""
    read = set(files_of(replayed, FileAction.READ))
    if len(read) != 1 or not replayed.call.output:
        return
    (path,) = read
    if is_credential_file(path) and path not in inventory.by_path:
        output = replayed.call.output.read().replace("\r\n", "\n")
        for origin, value in _printed_variables(replayed.printed, output, (OriginKind.FILE,)):
            for found in credentials_in(path, value) if origin.name == path else ():
                inventory.add(found)


def learn_saved_variables(inventory: Inventory, replayed: Sequence[Replayed]) -> None:
    """A file that got nothing but a listing of the environment, and is unchanged since, shows what that held."""
    for each in replayed:
        for effect in each.effects:
            if not isinstance(effect, FileEffect) or effect.action is FileAction.READ or not effect.content:
                continue
            if not (held := inventory.by_path.get(effect.path)):
                continue
            sources = {(origin.kind, origin.variable) for origin in origins_of(effect.content)}
            if sources != {(OriginKind.VARIABLE, "*")} or each.start is None or each.end is None:
                continue
            for credential in held:
                versions = [version for version in credential.versions if version.path == effect.path]
                written = (it.since for it in versions if it.moment is Moment.NOW)
                is_new = credential.found.value not in known_part(effect.content)
                if is_new and any(each.start - CLOCK_SLACK <= time <= each.end + CLOCK_SLACK for time in written):
                    for name in credential.names:
                        inventory.inherit(credential, name)


def learn_lookups(inventory: Inventory, replayed: Sequence[Replayed]) -> None:
    for call in (each.call for each in replayed):
        if call.output and call.outcome is Outcome.SUCCEEDED and (found := looked_up(call.text, call.output)):
            credential = inventory.add(found)
            credential.stored = True
            inventory.by_lookup[call.key].append(credential)


def _printed_variables(
    expected: str, output: str, kinds: Sequence[OriginKind] = _NAMED
) -> Iterator[tuple[Origin, str]]:
    """Lines up the known text with the output, and gives what stood in the place of each variable."""
    first, *known = HOLE.split(expected)
    position = output.find(first)
    if position < 0:
        return
    position += len(first)
    for index, (hole, following) in enumerate(zip(holes(expected), known, strict=True)):
        is_last = index == len(known) - 1 and not following.strip()
        end = len(output.rstrip("\n")) if is_last else output.find(following, position) if following else -1
        if end < position:
            return
        value = output[position:end]
        match hole.origins:
            case [origin] if origin.kind in kinds and origin.intact and not re.search(r"\s", value):
                yield origin, value
        position = end + len(following)


def files_of(call: Replayed, *actions: FileAction) -> list[str]:
    effects = (each for each in call.effects if isinstance(each, FileEffect) and each.assurance > Assurance.PREVENTED)
    return [effect.path for effect in effects if effect.action in actions]
