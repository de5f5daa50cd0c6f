"""What a permission profile's deny rules cover, and whether they stopped a read of which the output says nothing."""

import re
from dataclasses import replace

from forensics.replay.status import Odds
from parsers import paths
from parsers.git.ignore import wildmatch
from parsers.records import Posture

_WILDCARD = re.compile(r"[*?\[]")


def is_denied(path: str, posture: Posture, glob_depth: int | None = None) -> bool:
    """Whether a canonical path may not be read. The deepest rule wins, and at equal depth a denial does."""
    allowing = (paths.canonical(folder) for folder in (*posture.readable, *posture.writable))
    deepest = max((len(folder) for folder in allowing if paths.is_within(path, folder)), default=0)
    for rule in map(paths.canonical, posture.denied):
        if paths.is_within(path, rule):
            if len(rule) >= deepest:
                return True
        elif _WILDCARD.search(rule) and _glob_covers(rule, path, glob_depth):
            return True
    return False


def odds_of_refusal(path: str, posture: Posture, home: str | None, *, witnessed: bool) -> Odds | None:
    """For a read that drew no complaint. None if it went through. `witnessed`: a complaint would be in the output."""
    if not (home and paths.is_within(path, home)):  # a rule for the root spares system folders that are not logged
        posture = replace(posture, denied=tuple(rule for rule in posture.denied if rule != "/"))
    if not is_denied(path, posture):
        return None
    # How deep a glob reaches is not logged, and no recording shows how well the rules hold on Windows.
    if is_denied(path, posture, glob_depth=1) and not paths.is_windows(path):
        return Odds.UNKNOWN if witnessed else Odds.LIKELY  # `except OSError` keeps quiet too
    return None if witnessed else Odds.UNKNOWN


def top_of(rule: str) -> str:
    """The folder beneath which all lies that a rule can cover. Empty for the root."""
    return _WILDCARD.split(rule)[0].rpartition("/")[0]


def _glob_covers(rule: str, path: str, depth: int | None) -> bool:
    if paths.ignores_case(path):
        rule, path = rule.lower(), path.lower()
    top = top_of(rule)
    names = paths.relative(path, top).split("/")[:depth] if paths.is_within(path, top or "/") else []
    return any(wildmatch(rule, "/".join([top, *names[: count + 1]])) for count in range(len(names)))
