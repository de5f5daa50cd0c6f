"""The agent's other stores that keep a copy of an exposed value, and want cleaning up with the rollouts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from forensics.credentials.identity import Secret
from forensics.model import CredentialRow
from parsers import paths
from parsers.secrets.known import KnownValues
from parsers.snapshots.interface import Snapshot

LARGEST_STORE = 128_000_000
_STORE = re.compile(r"history\.jsonl?|.*\.sqlite(?:-wal)?|.*\.log")


def with_stores(
    disk: Snapshot | None, homes: Sequence[str], rows: Sequence[CredentialRow], secrets: Sequence[Secret]
) -> list[CredentialRow]:
    logged = {row.id for row in rows if row.stored_in}
    wanted = {secret.value: secret for secret in secrets if secret.id in logged}
    if not wanted or disk is None:
        return list(rows)
    known = KnownValues((value, secret.names) for value, secret in wanted.items())
    found: dict[str, set[str]] = {row.id: set() for row in rows}
    for path in _stores(disk, homes):
        for match in known.find((disk.content(path, LARGEST_STORE) or b"").decode("latin-1")):
            found[wanted[match.value].id].add(paths.native(path))
    return [replace(row, stored_in=tuple(sorted({*row.stored_in, *found[row.id]}))) for row in rows]


def _stores(disk: Snapshot, homes: Sequence[str]) -> Iterator[str]:
    for folder in (*homes, *(paths.join(home, name) for home in homes for name in ("log", ".sandbox"))):
        yield from (paths.join(folder, name) for name in disk.children(folder) if _STORE.fullmatch(name))
