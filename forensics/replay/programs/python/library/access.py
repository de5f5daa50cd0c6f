"""One operation on files, held against the `OSError`s that the real output shows."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from forensics.replay.complaints import Reason, parse_complaints
from forensics.replay.files import Files
from forensics.replay.process import Process
from forensics.replay.programs.python.errors import Raised, exception, lineage
from forensics.replay.programs.python.machine import Machine
from forensics.replay.programs.python.values import derived
from forensics.replay.status import UNDECIDED, Odds
from parsers import paths
from parsers.languages.python import refused_paths

_ERRORS = {
    Reason.MISSING: "FileNotFoundError",
    Reason.DENIED: "PermissionError",
    Reason.EXISTS: "FileExistsError",
    Reason.IS_FOLDER: "IsADirectoryError",
    Reason.NOT_A_FOLDER: "NotADirectoryError",
}
_MOST_MESSAGES = 200


class _Files(Files):
    """Python names a refused path in an exception, and not in a complaint."""

    def refusal(self, path: str, *, ignoring: Collection[Reason] = ()) -> Reason | None:
        return self.refusals.get(path)


@contextmanager
def acting(
    machine: Machine, *words: str, quiet: bool = False, tree: bool = False, flush: bool = True
) -> Iterator[Process]:
    """Raises what the script got. A `quiet` operation ignores errors; one on a `tree` may fail on any file in it."""
    actor = machine.actor(quiet=quiet)
    actor.files = _Files(actor)
    places = [place for word in words for follow in (False, True) if (place := actor.files.path(word, follow=follow))]
    for place in places if flush else ():
        machine.open_files.flush(place)
    actor.files.refusals = refused = {} if quiet else _refusals(machine, actor, places, tree)
    yield actor
    status, shown = actor.status(), machine.crashes.here()
    if refused:
        name = _ERRORS.get(next(iter(refused.values())), "OSError")
        raise Raised(exception(shown.error if shown else name, derived()))
    if not status.ok and not quiet:
        absent = not places or actor.world.node(places[0]).absent or actor.world.node(paths.parent(places[-1])).absent
        machine.error("FileNotFoundError" if absent else "OSError")
    machine.risks += status.odds is UNDECIDED.odds or (status.odds < Odds.WITNESSED and not places)


def _refusals(machine: Machine, actor: Process, places: list[str], tree: bool) -> dict[str, Reason]:
    shown = machine.crashes.here()
    if shown:
        messages = _messages(shown.message)
    elif machine.handles("PermissionError"):
        if "python refusals" not in actor.run.memory:
            actor.run.memory["python refusals"] = [each for each in _messages(actor.output) if each[1] is Reason.DENIED]
        messages = actor.run.memory["python refusals"]
    else:
        return {}
    found = {}
    for word, reason in messages:
        path = actor.files.path(word, follow=False)
        if path and (path in places or (tree and places and paths.is_within(path, places[0]))):
            found[path] = reason
    is_ours = shown and machine.crashes.exact and "OSError" in lineage(exception(shown.error))
    if tree and places and is_ours and not found and messages and "/" not in messages[0][0]:
        found[places[0]] = Reason.OTHER  # `rmtree` names only the last part of the path that stopped it
    return found


def _messages(text: str) -> list[tuple[str, Reason]]:
    found = refused_paths(text)[:_MOST_MESSAGES]
    return [(word, parse_complaints(f"python: {reason}")[0].reason) for word, reason in found]


def read(machine: Machine, word: str, *, quiet: bool = False) -> str:
    with acting(machine, word, quiet=quiet) as actor:
        content = machine.process.read_stdin() if word == "/dev/stdin" else actor.files.read(word)
        if content is not None and (path := actor.files.path(word)):
            machine.open_files.contents.setdefault(path, "")
            machine.open_files.contents[path] = content or machine.open_files.contents[path]
    return derived() if content is None else content


def write(machine: Machine, word: str, content: str) -> None:
    with acting(machine, word) as actor:
        actor.files.write(word, content, edit=machine.open_files.edits(actor.files.path(word) or "", content) or None)
