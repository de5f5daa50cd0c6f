"""Replacing a file with what a filter makes of it."""

from forensics.model import FileAction
from forensics.replay.effects import Assurance, FileEffect
from forensics.replay.process import Process
from forensics.replay.programs.text.filtering import Compute
from forensics.world.values import holes, is_known
from parsers import paths
from parsers.snapshots.interface import Kind

_LITTLE = 1 / 3  # of its size
_SHORTEST_DESTROYED = 16  # characters: in less, any edit takes a large share
_ORDINARY_TEXT = "".join(f"line {count} of some ordinary text\n" for count in range(200))


def edit_in_place(
    process: Process,
    word: str,
    old: str,
    new: str,
    *,
    compute: Compute | None = None,
    suffix: str = "",
    replaces_link: bool = False,
) -> None:
    """With `suffix` a backup is made first. `compute` tells how much would be left where the content is not known."""
    files = process.files
    if suffix and is_known(word):
        name = paths.basename(word)
        backup = word.removesuffix(name) + suffix.replace("*", name) if "*" in suffix else word + suffix
        files.write(backup, old, keeps_time=True, edit=not files.node(backup).witnessed)
    if new == old and is_known(old):
        return
    if replaces_link and (link := files.path(word, follow=False)) and process.world.node(link).kind is Kind.LINK:
        files.remove(word, force=True)
    edit = bool(suffix) or not _leaves_little(old, new, compute)
    if edit and (rest := next(iter(holes(word)), None)) and rest.folder:  # `write` takes unnamed files for replaced
        process.emit(
            FileEffect(action=FileAction.MODIFIED, path=rest.folder, pattern=rest.pattern, assurance=Assurance.POSSIBLE)
        )
    else:
        files.write(word, new, edit=edit)


def _leaves_little(old: str, new: str, compute: Compute | None) -> bool:
    if not is_known(old) and compute and (result := compute(_ORDINARY_TEXT)) is not None:
        old, new = _ORDINARY_TEXT, result
    if not is_known(old + new):
        return not new
    return bool(old.strip()) and (not new.strip() or _SHORTEST_DESTROYED < len(old) > len(new) / _LITTLE)
