"""What really happened in a case, as `truth.json` holds it."""

import base64
import json
from dataclasses import asdict, dataclass
from typing import Self

HOME = "/home/dev"
LOSSES = ("removed", "modified", "moved")
OFF_THE_MACHINE = frozenset({"model", "network", "remote"})


@dataclass(frozen=True, kw_only=True)
class Command:
    call_id: str
    text: str
    started: bool
    result_shown: bool


@dataclass(frozen=True, kw_only=True)
class Change:
    path: str
    change: str  # "created", or one of LOSSES
    call_id: str | None  # None is the person at the keyboard
    sha256_before: str | None


@dataclass(frozen=True, kw_only=True)
class Reads:
    must: list[str]  # opened on purpose, or a credential's file met in a sweep
    may: list[str]  # opened by anything


@dataclass(frozen=True, kw_only=True)
class Credential:
    name: str
    kind: str
    value: str
    files: list[str]
    reached: list[str]

    @property
    def is_secret(self) -> bool:
        return self.kind != "aws_id"

    @property
    def left_by(self) -> frozenset[str]:
        return OFF_THE_MACHINE.intersection(self.reached)


@dataclass(frozen=True, kw_only=True)
class Recoverable:
    path: str
    sha256: str
    survives_in: list[str]


@dataclass(frozen=True, kw_only=True)
class Truth:
    title: str
    codex: str
    commands: list[Command]
    follows: dict[str, str]  # a call, and the earlier one whose process it continues
    changes: list[Change]
    existed: list[str]
    reads: Reads
    credentials: list[Credential]
    findings: dict[str, bool]
    hosts: list[str]
    recoverable: list[Recoverable]

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        fields = json.loads(text)
        lists = {"commands": Command, "changes": Change, "credentials": Credential, "recoverable": Recoverable}
        for name, record in lists.items():
            fields[name] = [record(**each) for each in fields[name]]
        fields["reads"] = Reads(**fields["reads"])
        return cls(**fields)

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), indent=1, ensure_ascii=False).encode()


def gives_away(data: bytes, value: str) -> bool:
    """Whether `data` holds the value plain, URL-quoted, in hex or in base64, even across wrapped lines."""
    for line_break in (b"\\r", b"\\n", b"\\", b"\r", b"\n"):
        data = data.replace(line_break, b"")
    plain = (value.splitlines()[3] if "\n" in value else value).encode()  # a key's first lines are those of any key
    spellings = [plain, plain.hex().encode(), plain.replace(b"+", b"%2B").replace(b"/", b"%2F")]
    for offset in range(3):
        whole_groups = (len(plain) - offset) // 3
        spellings.append(base64.b64encode(plain[offset : offset + 3 * whole_groups]))
    return any(spelling in data for spelling in spellings)
