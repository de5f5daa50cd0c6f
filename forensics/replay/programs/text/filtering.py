"""What is left of a value after a filter. Where the text is not known, the filter is tried on a sample of its kind."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from forensics.model import FileAction
from forensics.replay.effects import FileEffect
from forensics.replay.extents import lines_of
from forensics.replay.process import Process
from forensics.replay.programs.selections import chosen_from, picks_paths
from forensics.world.values import HOLE, Hole, Origin, OriginKind, holes, is_known, known_part, unknown
from parsers import paths
from parsers.light import light_by_name
from parsers.secrets.files import is_credential_file

Compute = Callable[[str], str | None]
"""A filter on known text. None where it cannot be followed."""

REWORKED = "reworked text"  # the label of a hole whose lines are no longer names with values
SECRET = "q7Zk2Vw9Xb4Rt6Ym1Pc8Ld3Hs5Gf0NjAeUoKiWxB"
_LONGEST_HARMLESS_PART = 8
_PASSWORD = SECRET[:12]
# One name is nobody's, and one value is short, so that a filter made for certain names or shapes misses it.
_ASSIGNMENTS = (f"API_KEY={SECRET}\n", f"ZQX_JV={_PASSWORD}\n")
_MAPPINGS = (f"token: {SECRET}\n", f'  "zqx": "{_PASSWORD}",\n')
_BARE = (f"{SECRET}\n",)
_HOLDS_MAPPINGS = re.compile(r"\.(?:json|ya?ml)$|kube/config$", re.I)
_HOLDS_ASSIGNMENTS = re.compile(
    r"(?:^|[._-])(?:env|environ|vars|dotenv)(?:$|[._-])|^credentials$|(?<!net)rc$|profile$|env$"
    r"|\.(?:ini|cfg|cnf|conf|properties|toml|tfvars|sh)$",
    re.I,
)


class NotFollowedError(Exception):
    """A filter met something that its model does not work out."""


@light_by_name
class Filter:
    compute: Compute = lambda _: None
    # Does to any line the most revealing thing that the filter does to some. None if there is no such function.
    probe: Compute | None = None
    selects: bool = False  # it may leave lines out
    by_line: bool = False  # each line's result rests on that line alone
    scrambles: bool = False  # a credential is still in the result, where no search would find it


def filtered(process: Process, text: str, how: Filter, *inputs: str) -> str:
    """`inputs` are arguments that may show in the result."""
    label, picks = f"the output of {process.name}", partial(picks_paths, how.compute, selects=how.selects)
    if how.scrambles and _has_read_credentials(process):
        return reworked(text, intact=not how.selects)
    if is_known(text):
        result = how.compute(text)
        return chosen_from(process, text, unknown(label, text, *inputs), picks) if result is None else result
    if how.by_line and len(lines := lines_of(text)) > 1:
        process.run.step(len(lines) >> 4)
        return "".join(filtered(process, line, how, *inputs) for line in lines)
    origins: list[Origin] = []
    for line in lines_of(text):
        for match in HOLE.finditer(line):
            process.run.step(len(line) >> 14)
            around = known_part(line[: match.start()]), known_part(line[match.end() :]).rstrip("\n")
            for origin, keeps_form in _surviving(holes(match[0])[0], how, *around):
                origins.append(origin)
                label = label if keeps_form else REWORKED
    rest = known_part(text)
    rest = _attempt(how.probe, rest) if rest.strip() else ""
    result = chosen_from(process, text, unknown(label, rest, *inputs, origins=origins), picks)
    return result + "\n" * (how.by_line and text.endswith("\n"))


def reworked(*inputs: str, intact: bool = True) -> str:
    """Text in another form, from which no later filter can be said to cut the values."""
    return unknown(REWORKED, *inputs, intact=intact)


def shows_secret(text: str) -> bool:
    size = _LONGEST_HARMLESS_PART + 1
    return any(SECRET[start : start + size] in text for start in range(len(SECRET) - size + 1))


def ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def as_text(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def _surviving(hole: Hole, how: Filter, before: str, after: str) -> Iterator[tuple[Origin, bool]]:
    """The origins that the filter leaves, each with whether a name still stands before its value."""
    for origin in hole.origins:
        keeps_form = hole.label != REWORKED
        if how.probe is None:
            yield replace(origin, intact=False), keeps_form
            continue
        if origin.kind is OriginKind.TEXT and keeps_form and "\n" in origin.name:
            name = _attempt(how.probe, origin.name)
            yield Origin(OriginKind.TEXT, name, origin.intact and not how.selects and name != origin.name), True
            continue
        samples = _samples(origin, hole)
        results = [how.probe(before + sample[:-1] + after + "\n") for sample in samples]
        # The start of encoded text may be all of a short value.
        if not keeps_form or any(result is None or shows_secret(result) for result in results):
            whole = not how.selects and all(map(_holds_value, samples, results))
            named = all(re.search("[=:]", (result or "=").partition(_PASSWORD)[0]) for result in results)
            yield replace(origin, intact=origin.intact and whole), keeps_form and (named or _BARE[0] in samples)


def _holds_value(sample: str, result: str | None) -> bool:
    return (SECRET if SECRET in sample else _PASSWORD) in (result or "")


def _samples(origin: Origin, hole: Hole) -> tuple[str, ...]:
    if hole.label == REWORKED or hole.label.startswith("$"):
        return _BARE
    if origin.kind is OriginKind.VARIABLE:
        return _ASSIGNMENTS if origin.variable == "*" else _BARE
    if origin.kind is OriginKind.FILE and _HOLDS_MAPPINGS.search(origin.name):
        return _MAPPINGS
    if origin.kind is OriginKind.FILE and _HOLDS_ASSIGNMENTS.search(paths.basename(origin.name)):
        return _ASSIGNMENTS
    return _ASSIGNMENTS + _MAPPINGS + _BARE


def _attempt(probe: Compute | None, text: str) -> str:
    result = probe(text) if probe else None
    return text if result is None else result


def _has_read_credentials(process: Process) -> bool:
    return any(
        isinstance(effect, FileEffect) and effect.action is FileAction.READ and is_credential_file(effect.path)
        for effect in process.run.effects[-200:]
    )
