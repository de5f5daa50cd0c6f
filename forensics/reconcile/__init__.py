"""Holds the replayed effects against the disk and git, and makes the rows. The one place that decides certainty."""
