"""Undoing an edit, given what the file held after it."""

from forensics.recovery.lines import to_bytes, to_text
from forensics.recovery.versions import Version
from forensics.world.values import HOLE, Origin, OriginKind, holes
from parsers import paths
from parsers.languages import diff, patch
from parsers.records import CallKind


def is_reversible(version: Version) -> bool:
    return bool(_surroundings(version) or _recorded_diff(version) or patch_hunks(version))


def undo(version: Version, after: bytes) -> bytes | None:
    """None where the edit does not fit, or does not tell all that it replaced."""
    new = to_text(after)
    old = None
    if around := _surroundings(version):
        head, tail = around
        fits = new.startswith(head) and new[len(head) :].endswith(tail)
        old = new[len(head) : len(new) - len(tail)] if fits else None
    elif hunks := _recorded_diff(version):  # unlike the patch, it has line numbers and exact white space
        old = diff.apply_diff(new, hunks, reverse=True)
    if old is None and (asked := patch_hunks(version)):
        old = patch.revert_hunks(new, asked)
    return None if old is None else to_bytes(old)


def patch_hunks(version: Version) -> tuple[patch.Hunk, ...]:
    """Of the patch that ended a version, which may stand in a script's here-document."""
    if not version.ended or not version.next:
        return ()
    files = [each for each in version.ended.call.patched if _names(version, each.path)]
    return files[0].hunks if len(files) == 1 else ()


def _recorded_diff(version: Version) -> tuple[diff.Hunk, ...]:
    changes = version.ended.replayed.call.changes if version.ended else ()
    texts = [each.content for each in changes if each.action == "update" and _names(version, each.path)]
    return diff.parse_hunks(texts[0].read()) if len(texts) == 1 and texts[0] else ()


def _names(version: Version, name: str) -> bool:
    """A script may have changed its folder first."""
    cwd = paths.canonical((version.ended and version.ended.replayed.call.cwd) or "/")
    is_script = version.ended is not None and version.ended.replayed.call.kind is not CallKind.PATCH
    return paths.canonical(name, cwd) == version.path or (is_script and version.path.endswith(paths.canonical(name)))


def _surroundings(version: Version) -> tuple[str, str] | None:
    """The known text that a command put before and after the old content, as `>>` does."""
    content = (version.change and version.change.content) or ""
    unknowns = holes(content)
    if len(unknowns) != 1 or not version.change:
        return None
    is_old = unknowns[0].origins == (Origin(OriginKind.FILE, version.path),)
    is_old = is_old and unknowns[0].label.startswith("the content of ")
    earlier = version.change.node.text
    if earlier and earlier in content:
        head, _, tail = content.partition(earlier)
    elif is_old and not earlier:
        head, tail = HOLE.split(content)
    else:
        return None
    return head, tail
