"""Programs that filter and edit text."""

from collections.abc import Mapping

from forensics.replay.process import Program
from forensics.replay.programs.text import sed

PROGRAMS: Mapping[str, Program] = {**sed.PROGRAMS}
