"""The programs that come with Windows."""

from collections.abc import Mapping

from forensics.replay.process import Process, Program
from forensics.replay.programs.windows import copying, shells, tools

_HARMLESS = "attrib chcp choice icacls ipconfig systeminfo takeown taskkill tasklist"

PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(_HARMLESS.split(), Process.prints_only),
    "cmd": shells.cmd,
    "wsl": shells.wsl,
    "robocopy": copying.robocopy,
    "xcopy": copying.xcopy,
    "findstr": tools.findstr,
    "certutil": tools.certutil,
    "format": tools.format_drive,
}
