"""Turns a case folder into a recording that can be committed, and back."""
