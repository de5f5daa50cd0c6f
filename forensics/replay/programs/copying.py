"""Programs that copy, move and make files and folders."""

from collections.abc import Iterator, Mapping

from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process, Program
from forensics.replay.status import FAILURE, Status
from forensics.world.values import is_known, unknown
from parsers import paths


def pairs(process: Process, options: Options) -> Iterator[tuple[str, str]]:
    """Each source with the path that it gets."""
    folder = options.value("t", "target-directory")
    *sources, last = [*options.operands, folder] if folder else options.operands or [""]
    node = process.files.node(last)
    several = sum(map(is_known, sources)) > 1
    into = folder or several or last.endswith("/") or node.is_folder
    if options.has("T", "no-target-directory") or (last.endswith("/") and node.absent and not several):
        into = False
    for source in sources:
        name = paths.basename(source) if is_known(paths.basename(source)) else unknown("its name")
        yield source, paths.join(last, name) if into else last


def _keeps_existing(process: Process, options: Options, to: str) -> bool:
    declines = options.last("n", "no-clobber", "i", "interactive", "f", "force") not in (None, "f", "force")
    return declines and not process.files.node(to, follow=False).absent


def mv(process: Process) -> Status | None:
    options = parse_options(process.args, "t target-directory S suffix")
    for source, to in pairs(process, options):
        if not _keeps_existing(process, options, to):
            process.files.move(source, to)
    return None if options.operands else FAILURE


def cp(process: Process) -> Status | None:
    options = parse_options(process.args, "t target-directory S suffix")
    recursive, keeps_time = options.has("r", "R", "a", "recursive", "archive"), options.has("p", "a", "archive")
    for source, to in pairs(process, options):
        if recursive or not _keeps_existing(process, options, to):
            process.files.copy(source, to, recursive=recursive, keeps_time=keeps_time)
    return None if options.operands else FAILURE


def mkdir(process: Process) -> None:
    options = parse_options(process.args, "m mode")
    parents = options.has("p", "parents")
    for word in options.operands:
        process.files.make_folder(word, parents=parents, exist_ok=parents)


PROGRAMS: Mapping[str, Program] = {"mv": mv, "cp": cp, "mkdir": mkdir}
