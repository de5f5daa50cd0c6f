"""The removals that a perl one-liner spells out: of quoted names, of a glob, or of its arguments."""

import re
from collections.abc import Iterator, Sequence

from forensics.replay.path_lists import other_paths
from forensics.replay.process import Process
from forensics.replay.uncertainty import perhaps_if
from forensics.world import globs
from forensics.world.values import is_known

_QUOTED = r"""(?:"[^"$@\\\n]{1,500}+"|'[^'\\\n]{1,500}+')"""
_ITEM = rf"glob\s*+(?:\(\s*+{_QUOTED}\s*+\)|{_QUOTED})|<[^<>$@\\\n]{{1,500}}+>|{_QUOTED}|@ARGV\b"
_LIST = rf"(?:{_ITEM})(?:\s*+,\s*+(?:{_ITEM})){{0,100}}+"
_REMOVAL = re.compile(
    rf"(?:File::Path::)?\b(?P<verb>unlink|remove_tree|rmtree)\s*+(?P<open>\()?\s*+(?P<items>{_LIST})\s*+"
    r"(?(open)\)|(?=[;}]|\Z|(?:or|if|unless)\b))"
)
_INERT = re.compile(r"(?:[\s;]|use (?:strict|warnings|File::Path)\b[\w \t()/'\",]*+)*+")


def remove_named(process: Process, code: str, arguments: Sequence[str]) -> bool:
    """Whether that is all that the program does. If not, the removals are only possible."""
    removals = list(_REMOVAL.finditer(code))
    is_all = bool(removals) and bool(_INERT.fullmatch(_REMOVAL.sub("", code)))
    with perhaps_if(process.run, not is_all or " at -e line " in process.output):
        for removal in removals:
            recursive = removal["verb"] != "unlink"
            for word in _words(process, removal["items"], arguments):
                if recursive or not process.files.node(word, follow=False).is_folder:
                    process.files.remove(word, recursive=recursive, force=True)
    return is_all


def _words(process: Process, items: str, arguments: Sequence[str]) -> Iterator[str]:
    for item in re.findall(_ITEM, items):
        if item == "@ARGV":
            yield from arguments
        elif item[0] in "\"'":
            yield item[1:-1]
        else:
            for pattern in item.removeprefix("glob").strip("( )")[1:-1].split():
                yield from _matches(process, pattern)


def _matches(process: Process, pattern: str) -> list[str]:
    if not is_known(process.cwd + pattern) or "{" in pattern or pattern.startswith("~"):
        process.opaque()
        return []
    found = globs.expand(process.world, pattern, process.cwd)
    process.run.step((len(found.words) >> 8) + found.revisits)
    return [*found.words, *(other_paths(*place, sure=True) for place in found.unlisted)]
