"""Tells an edit from an overwrite."""

from forensics.world.values import OriginKind, is_known, origins_of

_KEPT_SHARE = 0.75


def keeps_most(path: str, old: str, new: str) -> bool:
    """Whether a file's new content holds nearly all of the old, or was computed from it where that is not known."""
    if not is_known(new) and any(each.kind is OriginKind.FILE and each.name == path for each in origins_of(new)):
        return True
    if not is_known(old):
        return False
    if not is_known(new):
        return any(each.kind is OriginKind.TEXT and each.name == old for each in origins_of(new))
    words, kept = old.split(), set(new.split())
    return sum(word in kept for word in words) >= _KEPT_SHARE * len(words) > 0
