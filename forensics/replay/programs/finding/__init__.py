"""Programs that list and search."""

from collections.abc import Mapping

from forensics.replay.process import Program
from forensics.replay.programs.finding import facts, fd, find, grep, ls, xargs

_GNU_TOOLS: Mapping[str, Program] = {
    "ls": ls.ls,
    "find": find.find,
    "xargs": xargs.xargs,
    "grep": grep.grep,
    "du": facts.du,
    "stat": facts.stat,
    "readlink": facts.realpath,
    "realpath": facts.realpath,
    "dirname": facts.dirname,
    "basename": facts.basename,
}

PROGRAMS: Mapping[str, Program] = {
    **_GNU_TOOLS,
    **{f"g{name}": model for name, model in _GNU_TOOLS.items()},  # as Homebrew installs GNU's
    **dict.fromkeys(["egrep", "fgrep", "zgrep", "zegrep", "zfgrep", "bzgrep", "xzgrep"], grep.grep),
    **dict.fromkeys(["ag", "ack"], grep.ag_or_ack),
    **dict.fromkeys(["fd", "fdfind"], fd.fd),
    "rg": grep.ripgrep,
    "parallel": xargs.parallel,
    "tree": facts.tree,
    "file": facts.file,
}
