"""Lists of paths: how a doubtful one is printed, and which lines of the real output may be believed."""

import re

from forensics.replay.colours import without_colours
from forensics.replay.process import Process
from forensics.replay.streams import Viewed
from forensics.world import globs
from forensics.world.values import Hole, further_paths, holes, unknown
from parsers import paths

# After a hole that stands for paths, it makes whatever is done to them only possible.
DOUBT = unknown("if it passed the tests")
UNEXPANDED = unknown("whatever matches")  # ends a glob in a folder that is not known
CUT = re.compile(r"…\d+ \w+ truncated…|\[\.\.\. (?:omitted|output truncated)|^Total output lines: |^Warning: truncated")


def doubtful_path(word: str, path: str) -> str:
    """A known path that the list may or may not hold."""
    return str(Hole(label=word, folder=paths.parent(path), pattern=globs.escape(paths.basename(path)))) + DOUBT


def word_in_doubt(item: str) -> str | None:
    """The word that went into `doubtful_path`."""
    found = holes(item)
    if len(found) == 2 and item == f"{found[0]}{DOUBT}" and found[0].pattern:
        return found[0].label if globs.escape(paths.basename(found[0].label)) == found[0].pattern else None
    return None


def other_paths(folder: str, pattern: str, *, sure: bool) -> str:
    return further_paths(folder, pattern) + DOUBT * (not sure)


def stands_for_paths(item: str) -> bool:
    return any(hole.folder for hole in holes(item))


def is_only_shown(process: Process) -> bool:
    """What it prints goes to the log, and nothing acts on it."""
    stdout = process.context.stdout
    return stdout is process.run.terminal or isinstance(stdout, Viewed)


def real_lines(process: Process, separator: str = "\n") -> list[str]:
    """Its share of the real output, without colours or its own complaints."""
    text = without_colours(process.seen.text) if process.seen else ""
    lines = [line.removesuffix("\r") for line in text.removesuffix(separator).split(separator)] if text else []
    complaint = f"{process.name}: "
    return [line for line in lines if not line.startswith(complaint)]


def shows_everything(process: Process) -> bool:
    """Every line that it printed is in its share, so one that is missing proves something."""
    seen = process.seen
    if seen is None or not seen.whole or process.run.scene.cut_short:
        return False
    # Silence may also mean that it failed, or never ran.
    return bool(seen.text) or (process.witnessed and process.run.call.exit_code == 0)
