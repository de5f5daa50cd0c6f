"""Copies between this disk and a store or machine elsewhere."""

from collections.abc import Callable, Sequence

from forensics.model import Cause, FileAction
from forensics.replay.effects import Assurance
from forensics.replay.process import Process
from forensics.replay.programs.remote.attempts import Attempt, download
from forensics.world.nodes import Node
from forensics.world.values import describe, is_known
from parsers import paths

Wanted = Callable[[str], bool]  # sees a file's path from the top of the copy


def read_to_send(process: Process, word: str, *, recursive: bool, wanted: Wanted | None = None) -> str:
    """Read what is to be sent."""
    if not recursive or word == "-" or (top := process.files.path(word)) is None:
        return process.files.read(word) or ""

    def chosen(path: str, node: Node) -> bool:
        return node.is_folder or wanted is None or wanted(paths.relative(path, top))

    return "\n".join(content for _, content in process.files.sweep(word, chosen))


def receive(tried: Attempt, sources: Sequence[str], target: str, *, recursive: bool, mirror: bool = False) -> None:
    """Write what was fetched. The files of a whole folder cannot be named."""
    process, files = tried.process, tried.process.files
    if not tried.may_have_worked:
        return
    for source in sources:
        name = source.rpartition("/")[2].rpartition(":")[2]
        if target == "-":
            process.print(download(source))
        elif (recursive and not files.node(target).exists) or mirror or not name or any(c in name for c in "*?["):
            _receive_folder(tried, source, target, mirror=mirror)
        else:
            into = target.endswith("/") or files.node(target).is_folder or len(sources) > 1
            word = paths.join(target, name) if into else target
            if recursive and (files.node(word).is_folder or not files.node(word).exists):
                _receive_folder(tried, source, target, mirror=False)
            else:
                tried.save(word, download(source))


def _receive_folder(tried: Attempt, source: str, target: str, *, mirror: bool) -> None:
    process = tried.process
    folder = process.files.path(target)
    held_files = folder is not None and not process.world.node(folder).absent
    process.run.unresolved(f"the files that {process.name} fetched from {describe(source)}", *filter(None, [folder]))
    process.world.disturb()
    if folder and held_files and mirror and is_known(target):
        cause = Cause(code="mirror", text=f"`{process.name}` removes whatever `{describe(source)}` does not hold.")
        process.files.unnamed(FileAction.REMOVED, folder, "**/*", Assurance.POSSIBLE, (cause,))
