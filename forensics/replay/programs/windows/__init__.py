"""The programs that come with Windows."""

from collections.abc import Mapping

from forensics.replay.process import Process, Program
from forensics.replay.programs.windows import copiers, shells, tools

_HARMLESS = "attrib chcp choice icacls ipconfig systeminfo takeown taskkill tasklist"

PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(_HARMLESS.split(), Process.prints_only),
    "cmd": shells.cmd,
    "wsl": shells.wsl,
    "robocopy": copiers.robocopy,
    "xcopy": copiers.xcopy,
    "findstr": tools.findstr,
    "certutil": tools.certutil,
    "format": tools.format_drive,
}
