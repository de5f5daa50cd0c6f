"""Runs the product on a case folder, and holds what it says against the truth."""
