"""Bytes or text in, frozen records out. Nothing here imports from `forensics`."""
