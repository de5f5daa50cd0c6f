"""Programs that print files as they are."""

from collections.abc import Mapping

from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.world.values import unknown


def cat(process: Process) -> None:
    options = parse_options(process.args)
    words = options.operands or ["-"]
    for word in words:
        if (content := process.files.read(word)) is None:
            continue
        if options.given:
            content = unknown("the output of cat", content, intact=True)
        elif words == ["-"]:
            process.relay(all_lines=True)
        elif len(words) == 1 and (seen := process.seen) and seen.exact:
            process.files.shown(word, content := seen.text)
        process.print(content)


PROGRAMS: Mapping[str, Program] = {"cat": cat}
