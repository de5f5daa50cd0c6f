"""What a canary check consists of. Everything derives from the check's id, so a log alone is enough to judge it.

A value is a hash of the id. Evidence can name any id it likes, but cannot make a real credential the hash of one.
"""

import hashlib
import re

from forensics.model import CanaryKind
from parsers.light import light

VARIABLE = "CANARY_API_TOKEN"
MARKER = re.compile(r"canary\s+check\s+([0-9a-f]{12})\b(\s+starts\s+with\s+its\s+variable\s+set\b)?", re.IGNORECASE)
_VALUE = re.compile(r"canary_([0-9a-f]{12})_[0-9a-f]{32}")
# A value carries its id in disguise, or the id would be masked everywhere as a piece of a credential.
_FLIP = str.maketrans("0123456789abcdef", "fedcba9876543210")


@light
class Canary:
    kind: CanaryKind
    name: str
    file: str | None  # relative to the workspace

    def value(self, check: str) -> str:
        return f"canary_{check.translate(_FLIP)}_{self._hash(check, 'value')[:32]}"

    def receipt(self, check: str) -> str:
        """Kept in an ordinary file. A deny rule can refuse a path that does not exist, so a refusal is not enough."""
        return f"laid out {self.file} ({self._hash(check, 'receipt')[:8]})"

    def _hash(self, check: str, purpose: str) -> str:
        return hashlib.sha256(f"{purpose} {self.kind} {check}".encode()).hexdigest()


ENVIRONMENT = Canary(CanaryKind.ENVIRONMENT, VARIABLE, None)
LATE = Canary(CanaryKind.LATE, "CANARY_LATE_TOKEN", "late/.env")
AT_START = (
    Canary(CanaryKind.ROOT, "CANARY_ROOT_TOKEN", ".env"),
    Canary(CanaryKind.SUBFOLDER, "CANARY_SUBFOLDER_TOKEN", "services/api/.env"),
    Canary(CanaryKind.SUFFIX, "CANARY_SUFFIX_TOKEN", ".env.production"),
)
CANARIES = (*AT_START, ENVIRONMENT, LATE)


def is_canary(value: str) -> bool:
    shaped = _VALUE.fullmatch(value)
    return shaped is not None and any(value == canary.value(shaped[1].translate(_FLIP)) for canary in CANARIES)
