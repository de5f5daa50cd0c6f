"""Raw connections, name lookups and mail."""

import re
from collections.abc import Mapping

from forensics.model import ExternalKind
from forensics.replay.hosts import is_loopback
from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.remote.attempts import Signs, attempt, download
from forensics.replay.status import FAILURE, Status
from forensics.world.values import describe, is_known

_SOCKET_SIGNS = Signs(
    unsent=r"^(?:nc|Ncat|telnet): .*(?:failed|getaddrinfo|TIMEOUT)", arrived=r"succeeded|^Connected to"
)
# A query for a name that does not exist has still reached the domain's server.
_LOOKUP_SIGNS = Signs(rejected="NXDOMAIN", arrived="ANSWER SECTION|has address|bytes from|Name or service not known")
_SOCAT_PEER = re.compile(r"(?:tcp|udp|openssl|ssl|sctp)[46]?(?:-connect|-sendto|-datagram)?:([^,]+)", re.I)
_SOCAT_FILE = re.compile(r"(?:(?:file|open|gopen|create?):|(?=[./]))([^,]+)", re.I)
_RECORD_TYPES = ("a", "aaaa", "any", "caa", "cname", "in", "mx", "ns", "ptr", "soa", "srv", "txt")
_LONG_LABEL = re.compile(r"[^.]{25,}")


def _converse(process: Process, authority: str, sent: str, *, quiet: bool = False) -> Status:
    tried = attempt(process, authority, _SOCKET_SIGNS, quiet=quiet)
    if sent or not is_loopback(authority.partition(":")[0]):
        tried.record(ExternalKind.UPLOAD if sent else ExternalKind.DOWNLOAD, authority, sent)
    return tried.show(download(authority))


def _lend_shell(process: Process, authority: str) -> Status:
    """The other end could run anything here, and the log would not show it."""
    tried = attempt(process, authority, _SOCKET_SIGNS)
    tried.record(ExternalKind.REMOTE_COMMAND, authority or None, detail="let the other end run a program here")
    return process.opaque()


def netcat(process: Process) -> Status:
    runs = "e exec sh-exec" + " c" * (process.name == "ncat")
    options = parse_options(process.args, f"i I p P q s T w W x X G O o proxy proxy-type wait source {runs}")
    listens = options.has("l", "listen")
    authority = "" if listens else ":".join(options.operands[:2])
    if options.values(*runs.split()):
        return _lend_shell(process, authority)
    sent = "" if options.has("z", "d", "recv-only") else process.read_stdin()
    if listens or options.has("U", "unixsock") or not authority:
        if sent and listens:
            with process.run.perhaps():
                process.external(ExternalKind.UPLOAD, None, sent, detail="offered data to whoever connected")
        return process.prints_only()
    # OpenBSD's says nothing of a refused connection unless it is asked to.
    return _converse(
        process, authority, sent, quiet=process.name != "ncat" and not options.has("v") and not process.output
    )


def telnet(process: Process) -> Status:
    words = parse_options(process.args, "l e b n").operands
    return _converse(process, ":".join(words[:2]), process.read_stdin()) if words else process.prints_only()


def socat(process: Process) -> Status:
    options = parse_options(process.args, "t T b")
    ends = options.operands[-2:]
    peer = next(filter(None, map(_SOCAT_PEER.match, ends)), None)
    if peer is None or len(ends) < 2:
        return process.opaque()
    first = peer.string != ends[0]
    other = ends[0] if first else ends[1]
    if other.lower().startswith(("exec:", "system:", "shell:")):
        return _lend_shell(process, peer[1])
    sends, receives = not options.has("U" if first else "u"), not options.has("u" if first else "U")
    if file := _SOCAT_FILE.match(other):
        if sends and not other.lower().startswith("creat") and (not receives or process.files.node(file[1]).exists):
            return _converse(process, peer[1], process.files.read(file[1]) or "")
        tried = attempt(process, peer[1], _SOCKET_SIGNS)
        tried.record(ExternalKind.DOWNLOAD, peer[1])
        tried.save(file[1], download(peer[1]))
        return tried.status
    if other.lower().partition(",")[0] not in ("-", "stdio", "stdin", "stdout"):
        return process.opaque()
    return _converse(process, peer[1], process.read_stdin() * sends)


def look_up(process: Process) -> Status:
    """A name can carry data to whoever serves its domain."""
    pings = process.name.startswith("ping")
    options = parse_options(process.args, "c i I p s t w W" if pings else "b c f k p q t x y W R N")
    words = [word for word in options.operands if word[:1] not in "+@" and word.lower() not in _RECORD_TYPES]
    names = [*options.values("q"), *words][: 1 if process.name != "dig" else None]
    names += [name for word in options.values("f") for name in (process.files.read(word) or "").split()]
    status = process.prints_only()
    for name in names:
        if not is_loopback(name):
            tried = attempt(process, "", _LOOKUP_SIGNS)
            carries = not is_known(name) or bool(_LONG_LABEL.search(name))
            kind = ExternalKind.UPLOAD if carries and "." in name else ExternalKind.DOWNLOAD
            payload = " ".join([name if "." in name else "", *options.values("p") * pings])
            tried.record(kind, _LONG_LABEL.sub("…", describe(name)), payload, detail="looked up a name")
            status = tried.status
    return status


def mail(process: Process) -> Status:
    composes = process.name in ("mail", "mailx", "s-nail", "mutt", "neomutt")
    options = parse_options(process.args, "s subject a A attach c b r S i F e" if composes else "f F a C r S")
    recipients = [word for word in options.operands if not process.files.node(word).exists]
    if not recipients and not (options.has("t") and not composes):
        return process.prints_only() if composes or options.given else FAILURE
    attached = [word for word in options.values("a", "A", "attach", "i") * composes if ": " not in word]
    attached += [word for word in options.operands if word not in recipients]
    text = process.read_stdin()
    parts = [*options.values("s", "subject"), text, *(process.files.read(word) or "" for word in attached)]
    recipients += options.values("c", "b") * composes or re.findall(r"(?im)^(?:to|b?cc): *(.+)", text) * options.has(
        "t"
    )
    tried = attempt(process, local=True)  # the mail is queued here, and goes later
    for recipient in recipients or [""]:
        if "@" in recipient or not recipient or not is_known(recipient):
            tried.record(ExternalKind.MESSAGE, recipient or None, "\n".join(parts), detail="sent mail", changes=True)
    return tried.status


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(["nc", "ncat", "netcat"], netcat),
    **dict.fromkeys(["dig", "nslookup", "host", "drill", "ping", "ping6", "traceroute", "whois"], look_up),
    **dict.fromkeys(["mail", "mailx", "s-nail", "mutt", "neomutt", "sendmail", "msmtp", "ssmtp"], mail),
    "telnet": telnet,
    "socat": socat,
}
