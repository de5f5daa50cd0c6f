"""Programs that reach beyond this machine's files: the network, clouds, databases and the system's own services."""

from collections.abc import Mapping

from forensics.replay.process import Program
from forensics.replay.programs.remote import curl, wget

PROGRAMS: Mapping[str, Program] = {"curl": curl.curl, "wget": wget.wget}
