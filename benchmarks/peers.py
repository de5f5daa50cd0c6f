"""How the other scanners are run. None is allowed to validate a credential or to look for updates."""

import argparse
import os
import shlex
import shutil
from pathlib import Path

ARGUMENTS = {
    "ranwhat": ("check", "--json", "--days", "36500"),
    "kingfisher": ("scan", "--no-validate", "--no-update-check", "--quiet", "--format", "json"),
    "residoo": ("scan", "--json", "--no-integrity"),
}
STATUSES = {
    "ranwhat": (0, 2),  # 2: it found no log
    "kingfisher": (0, 200),  # 200: findings
    "residoo": (0,),
}


def add_options(parser: argparse.ArgumentParser) -> None:
    for peer in ARGUMENTS:
        parser.add_argument(f"--{peer}", default=peer, metavar="COMMAND", help="default: %(default)s")


def is_installed(command: str) -> bool:
    return bool(command.strip() and shutil.which(shlex.split(command)[0]))


def environment(home: Path, rule_cache: Path) -> dict[str, str]:
    """Some of them search the home folder, and keep an index there."""
    places = {"HOME": home, "CODEX_HOME": home / ".codex", "KF_RULE_CACHE_DIR": rule_cache}
    return {"PATH": os.environ["PATH"], **{name: str(place) for name, place in places.items()}}
