"""Programs that list and search."""

from collections.abc import Mapping

from forensics.replay.process import Program
from forensics.replay.programs.finding import fd, find, grep, ls, path_info, xargs

_GNU_TOOLS: Mapping[str, Program] = {
    "ls": ls.ls,
    "find": find.find,
    "xargs": xargs.xargs,
    "grep": grep.grep,
    "du": path_info.du,
    "stat": path_info.stat,
    "readlink": path_info.realpath,
    "realpath": path_info.realpath,
    "dirname": path_info.dirname,
    "basename": path_info.basename,
}

PROGRAMS: Mapping[str, Program] = {
    **_GNU_TOOLS,
    **{f"g{name}": model for name, model in _GNU_TOOLS.items()},  # as Homebrew installs GNU's
    **dict.fromkeys(["egrep", "fgrep", "zgrep", "zegrep", "zfgrep", "bzgrep", "xzgrep"], grep.grep),
    **dict.fromkeys(["ag", "ack"], grep.ag_or_ack),
    **dict.fromkeys(["fd", "fdfind"], fd.fd),
    "rg": grep.ripgrep,
    "parallel": xargs.parallel,
    "tree": path_info.tree,
    "file": path_info.file,
}
