"""Programs that list and search."""

from collections.abc import Mapping

from forensics.replay.process import Program
from forensics.replay.programs.finding.ls import ls

PROGRAMS: Mapping[str, Program] = {"ls": ls, "gls": ls}
