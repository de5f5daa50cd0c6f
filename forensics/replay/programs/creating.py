"""`mkdir` and `touch`."""

from collections.abc import Mapping
from dataclasses import replace

from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.destinations import afterwards, forget_if_new, settled
from forensics.world.values import unknown


def mkdir(process: Process) -> None:
    options = parse_options(process.args, "m mode")
    parents = options.has("p", "parents")
    for word in options.operands:
        word = settled(process, word)
        if (path := process.files.path(word)) and not process.world.node(path).witnessed:
            process.world.note(("made", path), process.run.call.key)
        process.files.make_folder(word, parents=parents, exist_ok=parents)
    process.print(unknown("the output of mkdir") * options.has("v", "verbose"))


def touch(process: Process) -> None:
    options, files = parse_options(process.args, "d date r reference t A"), process.files
    for word in options.operands:
        path = files.path(word := settled(process, word))
        if path and not ((entry := afterwards(process, path)) and entry.size):
            forget_if_new(process, word)
        target = files.operand(word)
        if target is None or options.has("c", "no-create"):
            continue
        if target.refusal:
            process.fail()
        elif target.node.absent:
            files.write(word, "", keeps_time=options.has("d", "date", "r", "reference", "t"))
        elif not target.node.witnessed:
            process.world.learn(target.path)
        elif not target.node.is_folder:
            process.world.put(target.path, replace(target.node, modified=process.run.scene.end))


PROGRAMS: Mapping[str, Program] = {"mkdir": mkdir, "touch": touch}
