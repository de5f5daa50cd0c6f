"""Programs that filter and edit text."""

from collections.abc import Mapping

from forensics.replay.process import Program
from forensics.replay.programs.text import (
    awk,
    ciphers,
    columns,
    comparing,
    encoding,
    ordering,
    perl,
    queries,
    sed,
    writing,
)

PROGRAMS: Mapping[str, Program] = {
    name: model
    for family in (awk, ciphers, columns, comparing, encoding, ordering, perl, queries, sed, writing)
    for name, model in family.PROGRAMS.items()
}
