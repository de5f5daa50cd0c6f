"""Finding a project's folder and files, and working there."""

from collections.abc import Iterable, Mapping, Sequence

from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import working_folder
from forensics.replay.reads import Script
from forensics.replay.status import Status
from forensics.world.nodes import Presence
from forensics.world.values import is_known
from parsers import paths


def in_folder(process: Process, word: str, model: Program, env: Mapping[str, str | None] | None = None) -> Status:
    """Go on in another folder, as `-C` does."""
    cwd = working_folder(process, word)
    moved = Process(process.run, process.child_context(cwd=cwd, env=env), process.name, process.args)
    first = len(process.run.effects)
    return moved.finish(model(moved), first)


def first_present(process: Process, words: Iterable[str]) -> str | None:
    return next((word for word in words if process.files.node(word).presence >= Presence.MAYBE), None)


def nearest(process: Process, names: Sequence[str]) -> str | None:
    """The path of such a file in the working folder or above it."""
    folders = paths.upwards(process.cwd) if is_known(process.cwd) else ()
    return first_present(process, (paths.join(folder, name) for folder in folders for name in names))


def load(process: Process, word: str, *, runs: bool = True) -> Script | None:
    """A file of recipes. Reading it for a dry run is not running it."""
    if runs:
        return process.files.script(word)
    content, path = process.files.read(word), process.files.path(word)
    text = process.world.text(path, guess=True) if path and content is not None else None
    return None if text is None else Script(text, True, process.run)


def say(process: Process, text: str) -> None:
    """Print what the real output must hold, if this path is the one that was taken."""
    process.flush()
    speaker = Process(process.run, process.context, process.name)
    speaker.print(text, firm=True)
    speaker.flush()


def is_heard(process: Process) -> bool:
    """All that it prints is in the log."""
    return process.context.stdout is process.run.terminal and process.run.scene.output_whole
