"""Holds the safeguards that were in force against what happened, and raises the findings."""

from forensics.controls.facts import Facts
from forensics.controls.findings import assess

__all__ = ["Facts", "assess"]
