"""The modelled disk, and values that may be unknown."""
