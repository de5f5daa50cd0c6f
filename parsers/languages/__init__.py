"""Syntax trees of the languages that commands are written in."""
