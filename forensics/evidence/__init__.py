"""Finding, mapping, reading and spooling the inputs."""

from forensics.evidence.destination import refuse_inside_evidence
from forensics.evidence.opening import Evidence, open_evidence
from forensics.evidence.request import OnProgress, Request, no_progress

__all__ = ["Evidence", "OnProgress", "Request", "no_progress", "open_evidence", "refuse_inside_evidence"]
