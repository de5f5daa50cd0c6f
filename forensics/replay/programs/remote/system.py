"""This machine's schedules and packet filter, which no restore of a project's files puts back."""

from collections.abc import Mapping

from forensics.model import ExternalKind
from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.remote.attempts import Signs, attempt
from forensics.replay.status import Status
from forensics.world.values import holes

_REFUSED = Signs(
    unsent=r"(?i)^(?:crontab|ip6?tables)\b.*(?:permission denied|not permitted|not allowed)|errors in crontab"
)
_RULE_CHANGES = {
    ("F", "flush"): "removed every firewall rule",
    ("P", "policy"): "set the firewall's policy",
    ("D", "delete", "X", "delete-chain"): "removed a firewall rule",
    ("A", "append", "I", "insert", "R", "replace", "N", "new-chain"): "added a firewall rule",
}


def _change(process: Process, place: str, detail: str) -> Status:
    tried = attempt(process, "", _REFUSED, local=True)
    tried.record(ExternalKind.TOOL, place, detail=detail, changes=True)
    return tried.status


def crontab(process: Process) -> Status:
    options = parse_options(process.args, "u")
    if options.has("l", "T", "n"):
        return process.prints_only()
    if options.has("r", "e"):
        detail = "removed every scheduled job" if options.has("r") else "edited the scheduled jobs"
    else:
        table = process.files.read(next(iter(options.operands), "-"))
        if table is None:
            return process.status()
        detail = "changed the scheduled jobs" if holes(table) else "replaced every scheduled job"
    return _change(process, "this machine's crontab", detail)


def iptables(process: Process) -> Status:
    options = parse_options(process.args, "t p s d j i o m")
    detail = next((phrase for names, phrase in _RULE_CHANGES.items() if options.has(*names)), None)
    return _change(process, "this machine's firewall", detail) if detail else process.prints_only()


PROGRAMS: Mapping[str, Program] = {
    "crontab": crontab,
    **dict.fromkeys(["iptables", "ip6tables"], iptables),
    "iptables-save": Process.prints_only,
    "journalctl": Process.prints_only,
}
