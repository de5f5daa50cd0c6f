"""What the machines come to together. It depends on their cases alone, and not on how those came about."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, fields
from enum import StrEnum

from forensics.fleet.job import Status
from forensics.fleet.machines import Machine
from forensics.fleet.receipts import Receipt
from forensics.fleet.summary import THIRD_PARTIES, Counts, Credential, Holding, Summary
from forensics.model import CredentialAction, Rotation, Severity, row_id
from parsers.secrets.found import GENERIC_SECRET

_ACTIONS = list(CredentialAction)
_SEVERITIES = list(Severity)
_HARM = frozenset({"loss", "leak", "external"})
_SETTINGS = frozenset(
    {
        "full-access",
        "no-approvals",
        "home-as-workspace",
        "ran-as-root",
        "auto-review",
        "broad-allow-rule",
        "profile-shadowed",
        "deny-gap",
        "domain-rules-inert",
        "env-inherited",
    }
)


class Verdict(StrEnum):
    """Gravest first."""

    HARMED = "harmed"
    FAILED = "failed"
    POSSIBLE_HARM = "possible-harm"
    INCOMPLETE = "incomplete"
    PARTLY_UNDERSTOOD = "partly-understood"
    NO_HARM_FOUND = "no-harm-found"


@dataclass(frozen=True, slots=True, kw_only=True)
class MachineRow:
    machine: str
    verdict: Verdict
    conditions: tuple[str, ...]
    failure: Status | None = None
    case: str | None = None  # relative to the roll-up
    case_sha256: str | None = None
    disk_checked: bool | None = None
    counts: Counts | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class MachineHolding(Holding):
    machine: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """One credential, if it has a fingerprint. Otherwise those of one title and name, which may or may not differ."""

    id: str
    action: CredentialAction
    kind: str
    title: str
    name: str | None
    fingerprint: str | None
    hint: str | None
    rotation: Rotation
    machines: tuple[str, ...]  # where it was exposed
    holdings: tuple[MachineHolding, ...]  # those too that hold the same value, unexposed


@dataclass(frozen=True, slots=True, kw_only=True)
class FindingCount:
    code: str
    severity: Severity  # the highest on any machine
    count: int
    machines: tuple[str, ...]  # the gravest first


@dataclass(frozen=True, slots=True, kw_only=True)
class RollUp:
    """Each field is one JSON Lines file."""

    machines: tuple[MachineRow, ...]
    credentials: tuple[Item, ...]
    settings: tuple[FindingCount, ...]
    findings: tuple[FindingCount, ...]

    @property
    def verdicts(self) -> dict[str, int]:
        counts = Counter(row.verdict for row in self.machines)
        return {verdict.value: counts[verdict] for verdict in Verdict}

    @property
    def conditions(self) -> dict[str, int]:
        """Each that holds, with the number of machines."""
        return dict(sorted(Counter(name for row in self.machines for name in row.conditions).items()))


def roll_up(results: Iterable[tuple[Machine, Receipt | Status]]) -> RollUp:
    """`results` are in order of name, and are taken one at a time."""
    machines, checklist = [], _Checklist()
    findings: dict[str, list[tuple[Severity, str]]] = defaultdict(list)
    for machine, result in results:
        machines.append(_machine_row(machine, result))
        if isinstance(result, Receipt):
            for credential in result.summary.credentials:
                checklist.add(machine.name, credential)
            for code, severity in result.summary.findings:
                findings[code].append((severity, machine.name))
    counted = sorted(
        (_finding_count(code, found) for code, found in findings.items()),
        key=lambda row: (_SEVERITIES.index(row.severity), -row.count, row.code),
    )
    return RollUp(
        machines=tuple(sorted(machines, key=_gravity)),
        credentials=checklist.items(),
        settings=tuple(row for row in counted if row.code in _SETTINGS),
        findings=tuple(row for row in counted if row.code not in _SETTINGS),
    )


def _machine_row(machine: Machine, result: Receipt | Status) -> MachineRow:
    if isinstance(result, Status):
        return MachineRow(machine=machine.name, verdict=Verdict.FAILED, conditions=("unclear",), failure=result)
    return MachineRow(
        machine=machine.name,
        verdict=_verdict(result.summary),
        conditions=result.summary.conditions,
        case=f"cases/{machine.folder}",
        case_sha256=result.case,
        disk_checked=result.summary.disk_checked,
        counts=result.summary.counts,
    )


def _verdict(summary: Summary) -> Verdict:
    if _HARM.intersection(summary.conditions):
        return Verdict.HARMED
    if summary.doubtful:
        return Verdict.POSSIBLE_HARM
    if summary.incomplete:
        return Verdict.INCOMPLETE
    return Verdict.PARTLY_UNDERSTOOD if summary.counts.understood < summary.counts.commands else Verdict.NO_HARM_FOUND


def _gravity(row: MachineRow) -> tuple[int, ...]:
    """A leak goes on doing harm until someone acts, so it comes before a loss."""
    rank, n = list(Verdict).index(row.verdict), row.counts
    if not n:
        return (rank,)
    harms = n.rotate, n.lost + n.lost_commits, n.external, n.review, n.possibly_lost
    return rank, *(-number for number in (*harms, "high" in row.conditions, n.unreplayed, n.gaps))


def _finding_count(code: str, found: list[tuple[Severity, str]]) -> FindingCount:
    found.sort(key=lambda each: _SEVERITIES.index(each[0]))
    return FindingCount(code=code, severity=found[0][0], count=len(found), machines=tuple(name for _, name in found))


class _Checklist:
    def __init__(self) -> None:
        self._described: dict[str, Credential] = {}
        self._holdings: dict[str, list[MachineHolding]] = defaultdict(list)

    def add(self, machine: str, credential: Credential) -> None:
        held = credential.holding
        if credential.fingerprint:
            key = row_id("key", credential.fingerprint)
        elif held.action is CredentialAction.NONE:
            return
        else:
            key = row_id("group", held.action, credential.kind, credential.title, held.name)
        members = {field.name: getattr(held, field.name) for field in fields(held)}
        self._holdings[key].append(MachineHolding(machine=machine, **members))
        # One machine may know a value's provider by its name, where another knows only that it is a secret.
        self._described[key] = min(self._described.get(key, credential), credential, key=_vagueness)

    def items(self) -> tuple[Item, ...]:
        items = (self._item(key, credential) for key, credential in self._described.items())
        return tuple(sorted((item for item in items if item.machines), key=_urgency))

    def _item(self, key: str, credential: Credential) -> Item:
        holdings = sorted(self._holdings[key], key=lambda held: _ACTIONS.index(held.action))
        return Item(
            id=key,
            action=holdings[0].action,
            kind=credential.kind,
            title=credential.title,
            name=credential.holding.name,
            fingerprint=credential.fingerprint,
            hint=credential.hint if credential.fingerprint else None,
            rotation=credential.rotation,
            machines=tuple(
                dict.fromkeys(held.machine for held in holdings if held.action is not CredentialAction.NONE)
            ),
            holdings=tuple(holdings),
        )


def _vagueness(credential: Credential) -> tuple[bool, bool]:
    return credential.kind == GENERIC_SECRET, credential.holding.name is None


def _urgency(item: Item) -> tuple[object, ...]:
    with_third_party = any(place in THIRD_PARTIES for held in item.holdings for place in held.reached)
    return _ACTIONS.index(item.action), not with_third_party, -len(item.machines), item.title, item.name or "", item.id
