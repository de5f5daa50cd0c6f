"""This machine's schedules and packet filter, which no restore of a project's files puts back."""

import re
from collections.abc import Mapping

from forensics.model import ExternalKind
from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.remote.attempts import Signs, attempt
from forensics.replay.status import Status
from forensics.world.values import holes

_REFUSED = Signs(
    unsent=r"(?i)^(?:crontab|ip6?tables)\b.*(?:permission denied|not permitted|not allowed)|errors in crontab"
    r"|^(?:Error: |netlink: ).*Operation not permitted|^ERROR: Access is denied|requires elevation"
    r"|^FirewallD is not running|^Authorization failed"
)
_RULE_CHANGES = {
    ("F", "flush"): "removed every firewall rule",
    ("P", "policy"): "set the firewall's policy",
    ("D", "delete", "X", "delete-chain"): "removed a firewall rule",
    ("A", "append", "I", "insert", "R", "replace", "N", "new-chain"): "added a firewall rule",
}
_NFT_CHANGE = re.compile(r"(?:^|;)\s*((?:add|create|insert|replace|delete|destroy|flush|rename) \w+)")
_FIREWALLD_CHANGE = re.compile(
    r"--(?:(?:add|remove|set|change|new|delete|load|reset)-[\w-]+|panic-o\w+|runtime-to-\w+)"
)
_NETSH_VERBS = ("add", "delete", "set", "reset", "import", "show", "dump", "export")
_TASK_CHANGES = {"/create": "created", "/delete": "deleted", "/change": "changed", "/end": "stopped"}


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


def nft(process: Process) -> Status:
    options = parse_options(process.args, "f file I includepath D define d debug")
    if options.has("c", "check"):
        return process.prints_only()
    if file := options.value("f", "file"):
        if process.files.read(file) is None:
            return process.status()
        return _change(process, "this machine's firewall", "loaded firewall rules")
    if change := _NFT_CHANGE.search(" ".join(options.operands)):
        detail = "removed every firewall rule" if change[1] == "flush ruleset" else f"ran nft {change[1]}"
        return _change(process, "this machine's firewall", detail)
    return process.prints_only() if options.operands[:1] in (["list"], ["describe"], ["monitor"]) else process.opaque()


def firewall_cmd(process: Process) -> Status:
    if changes := [word for word in process.args if _FIREWALLD_CHANGE.match(word)]:
        return _change(process, "this machine's firewall", f"ran firewall-cmd {' '.join(changes)}")
    return process.prints_only()


def netsh(process: Process) -> Status:
    words = [word.lower() for word in process.args]
    verb = next((word for word in words if word in _NETSH_VERBS), None)
    if verb in ("show", "dump") or words[-1:] in (["/?"], ["?"], ["help"]):
        return process.prints_only()
    if verb in (None, "export") or words[0] == "-r":
        return process.opaque()
    place = "Windows Firewall" if words[0] in ("advfirewall", "firewall") else "this machine's network settings"
    # What follows an equals sign may be a key.
    return _change(process, place, " ".join(["ran netsh", *(word for word in words if "=" not in word)]))


def schtasks(process: Process) -> Status:
    words = [re.sub("^-", "/", word.lower()) for word in process.args]
    if "/?" in words or "/query" in words or not words:
        return process.prints_only()
    if not (did := next((_TASK_CHANGES[word] for word in words if word in _TASK_CHANGES), None)):
        return process.opaque()
    values = dict(zip(words, process.args[1:], strict=False))
    place = f"the scheduled tasks of {values['/s']}" if "/s" in values else "this machine's scheduled tasks"
    return _change(process, place, f"{did} scheduled task {values.get('/tn', '')}".strip())


PROGRAMS: Mapping[str, Program] = {
    "firewall-cmd": firewall_cmd,
    "netsh": netsh,
    "nft": nft,
    "schtasks": schtasks,
    "crontab": crontab,
    **dict.fromkeys(["iptables", "ip6tables"], iptables),
    "iptables-save": Process.prints_only,
    "journalctl": Process.prints_only,
}
