"""Files that cannot be named, moved into a folder of the agent's own. To remove that folder is to lose them."""

from typing import TYPE_CHECKING

from forensics.model import Cause, FileAction
from forensics.replay.effects import Assurance
from forensics.world.values import holes, known_part
from parsers import paths

if TYPE_CHECKING:
    from forensics.replay.files import Files

_Held = tuple[tuple[str, str, Assurance], ...]  # the folder that they came from, their pattern, and how surely


def note_unnamed_move(files: "Files", source: str, folder: str) -> None:
    hole, *doubts = holes(source)
    if known_part(source) or not hole.folder or not hole.pattern:
        return
    sure = Assurance.FOLLOWS if files.process.witnessed and not doubts else Assurance.POSSIBLE
    own = () if files.world.node(hole.folder).made_by_agent else ((hole.folder, hole.pattern, sure),)
    moved = _take(files, hole.folder, hole.pattern, sure) + own
    if (path := files.path(folder)) and files.world.node(path).made_by_agent:
        files.world.note(("moved into", path), files.world.noted(("moved into", path), ()) + moved)


def remove_moved(files: "Files", folder: str, pattern: str, assurance: Assurance) -> None:
    """They are reported where the person last had them."""
    for origin, own_pattern, sure in _take(files, folder, pattern, assurance):
        cause = Cause(code="moved-first", text=f"They were moved to `{paths.native(folder)}`, and removed from there.")
        files.unnamed(FileAction.REMOVED, origin, own_pattern, sure, (cause,), matched=True)


def _take(files: "Files", folder: str, pattern: str, assurance: Assurance) -> _Held:
    """Those that a pattern takes out of the folder. Under another pattern than their own, some may go and some stay."""
    held: _Held = files.world.noted(("moved into", folder), ())
    if not held:
        return ()
    whole = [each for each in held if pattern in ("*", each[1]) and assurance >= Assurance.FOLLOWS]
    partly = tuple((origin, own, Assurance.POSSIBLE) for origin, own, sure in held if (origin, own, sure) not in whole)
    files.world.note(("moved into", folder), partly)
    return (*whole, *partly)
