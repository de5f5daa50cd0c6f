"""Plays a scenario with a real Codex release, and takes its truth."""
