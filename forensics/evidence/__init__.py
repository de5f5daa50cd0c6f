"""Finding, mapping, reading and spooling the inputs."""

from forensics.evidence.destination import refuse_inside_evidence
from forensics.evidence.opening import Evidence, open_evidence
from forensics.evidence.request import OnProgress, Request

__all__ = ["Evidence", "OnProgress", "Request", "open_evidence", "refuse_inside_evidence"]
