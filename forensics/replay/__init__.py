"""Interprets each call against the world, and never runs it."""
