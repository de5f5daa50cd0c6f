"""What several subcommands take."""

import argparse
import os
from pathlib import Path

from forensics.cli.terminal import warn

CONDITIONS = ("loss", "leak", "external", "high", "medium", "unclear")


def path_text(text: str) -> str:
    if not text:  # an unset variable, which would otherwise mean the current folder
        raise argparse.ArgumentTypeError("the path is empty")
    return text


def local_path(text: str) -> Path:
    return Path(os.path.expanduser(path_text(text)))  # noqa: PTH111 - `Path.expanduser` raises for an unknown user


def warn_of_unknown_tables(case: Path) -> None:
    """Their rows may tell of harm, and nothing that this release prints would show it."""
    from forensics.output.stored.reading import read_manifest

    if tables := read_manifest(case).unknown_tables:
        warn(f"this release leaves out the case's rows in {', '.join(tables)}. Upgrade rollout-forensics to see them.")
