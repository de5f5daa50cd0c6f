"""Whether a program got through to the other end, from its messages, the exit code and the sandbox."""

import re
from collections.abc import Collection
from dataclasses import field, replace

from forensics.model import ExternalKind
from forensics.replay.effects import Assurance, External
from forensics.replay.hosts import is_loopback
from forensics.replay.process import Process
from forensics.replay.regexes import mentions
from forensics.replay.status import FAILURE, LIKELY_FAILURE, LIKELY_SUCCESS, SUCCESS, UNDECIDED, Odds, Status
from forensics.replay.streams import Errors, Sink
from forensics.world.values import Origin, OriginKind, describe, is_known, unknown
from parsers.light import light, light_by_name

_BLOCKED = (
    r"blocked-by-(?:\w+list|\S*policy)|[Nn]etwork access (?:to \S+ was blocked|was denied)"
    r"|Domain (?:not in allowlist|denied by the sandbox)"
)
_UNREACHED = (
    r"(?i)(?:could ?n[o']t|unable to|cannot|can't|failed to) (?:resolve|connect|translate host|establish a new conn)"
    r"|name or service not known|failure in name resolution|nodename nor servname|no such host|unknown host"
    r"|connection refused|network is unreachable|no route to host|error connecting to|ENOTFOUND|EAI_AGAIN|ECONNREFUSED"
    r"|connect to host \S+ port|dial (?:tcp|unix) |no servers could be reached|(?:resolving|connection) timed out after"
    rf"|CONNECT tunnel failed|from proxy after CONNECT|proxy tunneling failed|{_BLOCKED}"
)
_NAMED_HOST = re.compile(
    r"(?:resolve host(?:name| address)?:?|connect to host|failed to connect to|access to|host name|server at|lookup"
    r"|ENOTFOUND|^connecting to) [\"'‘]?([\w.-]+)(?:.{0,3} port (\d+))?",
    re.I,
)
_SPEAKER = re.compile(r"(curl|wget|ssh|scp|nc|psql|pg_dump|ping|fatal|npm)\b:? ")
_TROUBLE = re.compile(r"^\W{0,3}(?:an )?(?:error|fatal|failed|usage)\b|\berror:|denied|forbidden|unauthorized", re.I)
_RESPONSE = re.compile(r"""\s*(?:(?:< )?HTTP/[\d.]+ \d|[{\[]\s*(?:["{]|$)|<(?:!doctype|html|\?xml))""", re.I)
# What `wc`, `jq`, a JSON parser and curl's own `-w` make of no answer.
_NO_ANSWER = re.compile(r"\A(?:0|null)?\Z|\b000\b|Expecting value|Unexpected end of JSON")
_SEPARATOR = re.compile(r";|&&|\|\||(?<![\\|])\n")
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_LONGEST_LINE = 600


@light_by_name
class Signs:
    """How one program tells what became of a request. The patterns are ours, and are held against single lines."""

    unsent: str = ""  # it gave up before it sent anything
    rejected: str = ""  # the other end got it, and said no
    failed: str = ""  # any other failure of its own
    arrived: str = ""
    unsent_codes: Collection[int] = ()
    rejected_codes: Collection[int] = ()


@light
class Attempt:
    process: Process
    assurance: Assurance
    status: Status
    recorded: list[int] = field(default_factory=list)  # the indices of its effects

    @property
    def may_have_worked(self) -> bool:
        return self.status.ok or self.assurance is Assurance.POSSIBLE

    def record(
        self,
        kind: ExternalKind,
        destination: str | None,
        payload: str = "",
        *,
        login: str = "",
        detail: str = "",
        changes: bool = False,
    ) -> None:
        effect = External(
            kind=kind,
            destination=destination and describe(destination),
            payload=payload,
            login=login,
            detail=describe(detail),
            changes=changes and (self.may_have_worked or self.assurance is Assurance.PREVENTED),
            assurance=self.assurance,
        )
        self.recorded.append(len(self.process.run.effects))
        if self.assurance is Assurance.POSSIBLE:
            self.process.hinge(effect)
        else:
            self.process.emit(effect)

    def save(self, word: str, content: str, *, append: bool = False) -> None:
        """Write what came back to a file."""
        if self.may_have_worked:
            sure = Assurance.FOLLOWS if self.status.ok else Assurance.POSSIBLE
            self.process.files.write(word, content, append=append, assurance=sure)

    def show(self, content: str | None = None) -> Status:
        """Print what came back, and end."""
        self.process.print(unknown(f"the output of {self.process.name}") if content is None else content)
        return self.status


def download(place: str) -> str:
    """What came from there, as a value."""
    return unknown(f"what {describe(place)} returned", origins=[Origin(OriginKind.DOWNLOAD, describe(place))])


def said(process: Process, pattern: str | re.Pattern[str]) -> list[str]:
    """The lines of the call's output that hold one of our own patterns."""
    if not pattern:
        return []
    if (key := ("said", pattern)) not in process.run.memory:
        search = re.compile(pattern).search
        process.run.memory[key] = [line for line in process.output.splitlines() if search(line[:_LONGEST_LINE])]
    return list(process.run.memory[key])


_NO_SIGNS = Signs()


def attempt(
    process: Process,
    authority: str = "",
    signs: Signs = _NO_SIGNS,
    *,
    quiet: bool = False,
    local: bool = False,
) -> Attempt:
    """`authority` is the host and port. A `quiet` program prints no errors; a `local` one stays here."""
    code = process.run.call.exit_code
    heard = not quiet and process.context.errors is not Errors.HIDDEN
    unreached = said(process, _UNREACHED) if mentions(process.output, _UNREACHED) else []
    # A proxy's refusal is printed as the answer, which even a quiet program shows.
    messages = [*unreached, *said(process, signs.unsent)] if heard else said(process, _BLOCKED)
    verdicts = {line: _is_about(process, line, authority, signs) for line in messages}
    own = [line for line, verdict in verdicts.items() if verdict]
    if own and not (said(process, signs.arrived) and _is_alone(process)):
        return _unsent(process, own)
    if heard and said(process, signs.rejected):
        return _either(process, Assurance.FOLLOWS)
    if None in verdicts.values():
        return _either(process, Assurance.PREVENTED)
    troubled = said(process, signs.failed or _TROUBLE)
    offline = not local and not is_loopback(authority.partition(":")[0]) and _is_offline(process)
    uncomplaining = heard and process.witnessed and not troubled
    if uncomplaining and signs.failed:
        return Attempt(process, Assurance.FOLLOWS, Status(True, Odds.WITNESSED))
    if not troubled and _was_answered(process, signs, offline):
        return Attempt(process, Assurance.FOLLOWS, LIKELY_SUCCESS)
    if code in signs.rejected_codes:
        return _either(process, Assurance.FOLLOWS)
    if offline:  # a rule or an approval can lift the sandbox, so the exit code has the last word
        return _either(process, Assurance.PREVENTED, LIKELY_FAILURE)
    if code in signs.unsent_codes and not (heard and unreached):
        return _either(process, Assurance.PREVENTED)
    if uncomplaining:
        return Attempt(process, Assurance.FOLLOWS, LIKELY_SUCCESS)
    return Attempt(process, Assurance.POSSIBLE, UNDECIDED)


def _either(process: Process, if_failed: Assurance, expected: Status = UNDECIDED) -> Attempt:
    """There is a sign of failure, which may be another command's. The paths that fit the call's result will tell."""
    if process.run.decide(expected):
        return Attempt(process, Assurance.FOLLOWS, SUCCESS)
    return Attempt(process, if_failed, FAILURE)


def _is_about(process: Process, line: str, authority: str, signs: Signs) -> bool | None:
    """Whether a message of failure is about this request; None where it does not say."""
    speaker = _SPEAKER.match(line)
    spoke = bool(speaker and speaker[1] == process.name) or bool(signs.unsent and re.search(signs.unsent, line))
    if speaker and not spoke:
        return False
    host, _, port = authority.lower().partition(":")
    named = _NAMED_HOST.search(line[:_LONGEST_LINE])
    if named and host and is_known(host):
        if named[1].lower().rstrip(".") == host:
            return not (port and named[2]) or port == named[2]
        # A proxy on this machine stands in for every host.
        return spoke and is_loopback(named[1]) and named[1] not in process.run.call.text
    return True if spoke or (host and host in line) or _is_alone(process) else None


def _unsent(process: Process, lines: list[str]) -> Attempt:
    """Where more requests fit the messages than there are messages, it cannot be told which of them failed."""
    run = process.run
    earlier: list[Attempt] = run.memory.setdefault(("unsent", lines[0]), [])
    if not process.witnessed or len(earlier) < sum(process.output.count(line) for line in lines):
        earlier.append(Attempt(process, Assurance.PREVENTED, FAILURE))
        return earlier[-1]
    for index in (index for each in earlier for index in each.recorded):
        run.effects[index] = replace(run.effects[index], assurance=Assurance.POSSIBLE)
    return Attempt(process, Assurance.POSSIBLE, UNDECIDED)


def _is_alone(process: Process) -> bool:
    """Nothing but its own pipeline can have printed the call's output."""
    run = process.run
    *before, last = _SEPARATOR.split(_QUOTED.sub("", run.call.text.strip()))
    silent = all(each.split()[:1] in ([], ["cd"], ["set"], ["source"], ["."], ["export"]) for each in before)
    return silent and not run.via and last.count(process.name + " ") == 1


def _was_answered(process: Process, signs: Signs, offline: bool) -> bool:
    if _is_alone(process) and said(process, signs.arrived):
        return True
    if isinstance(process.context.stdout, Sink):
        return False
    if (seen := process.seen) and seen.alone:
        return not _NO_ANSWER.search(seen.text.strip())
    if _is_alone(process) and not offline:
        return not _NO_ANSWER.search(process.output.strip())
    return process.run.call.text.count(process.name + " ") == 1 and bool(said(process, _RESPONSE))


def _is_offline(process: Process) -> bool:
    call = process.run.call
    return call.confined and call.posture.network is False
