"""Programs that change no file."""

from collections.abc import Mapping

from forensics.replay import environment
from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.status import LIKELY_SUCCESS, Status
from forensics.world.values import unknown

# Their status answers a question.
_ASKING = """which whereis whence where type hash pgrep pidof lsof fuser kill pkill killall man info whatis apropos help
    tty getent mountpoint ss netstat jobs open xdg-open"""
_REPORTING = """id groups who w users last logname uname hostname uptime df free vm_stat vmstat iostat top pstree nproc
    lscpu lsblk lsusb lspci blkid findmnt lsb_release sw_vers system_profiler getconf locale cal clear reset tput stty
    sync uuidgen say notify-send renice nvidia-smi times"""


def _reports(process: Process) -> Status:
    process.prints_only()
    return LIKELY_SUCCESS


def date(process: Process) -> Status:
    """The log has the time but not the zone, so the text is not worked out."""
    process.print(unknown("the date") + "\n")
    return LIKELY_SUCCESS


def whoami(process: Process) -> Status:
    process.print(unknown("the user's name") + "\n")
    return LIKELY_SUCCESS


def ps(process: Process) -> Status:
    """`ps eww`, and `-E` on macOS, show each process's environment."""
    options = parse_options(process.args, "o O p u U C g G t sort format pid ppid")
    first = "".join(options.operands[:1])
    shows_variables = options.has("E") or ("e" in first and first.isalpha())
    return process.prints_only(environment.listing(process.context.env) * shows_variables)


def copy_to_clipboard(process: Process) -> Status:
    options = parse_options(process.args)
    if options.has("o", "output"):
        return paste(process)
    process.world.note("clipboard", process.read_stdin())
    return LIKELY_SUCCESS


def paste(process: Process) -> Status:
    process.print(unknown("the clipboard", process.world.noted("clipboard", "")))
    return LIKELY_SUCCESS


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(_ASKING.split(), Process.prints_only),
    **dict.fromkeys(_REPORTING.split(), _reports),
    **dict.fromkeys(["pbcopy", "wl-copy", "xclip", "xsel"], copy_to_clipboard),
    **dict.fromkeys(["pbpaste", "wl-paste"], paste),
    **dict.fromkeys(["date", "gdate"], date),
    "whoami": whoami,
    "ps": ps,
}
