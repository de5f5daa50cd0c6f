"""Incidents whose truth is known, and the means to record and score them. See README.md."""
