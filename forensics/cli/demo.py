"""`forensics demo`: analyses the two recorded incidents that come with the product."""

import argparse
import shutil
from pathlib import Path

from forensics.cli.analyze import analyze_and_summarise
from forensics.cli.arguments import local_path
from forensics.errors import ForensicsError

_EXAMPLES = """\
examples:
  forensics demo
  forensics demo --out /tmp/demo"""

_NOTE_FILE = "about-this-demo.txt"
_NOTE = """\
`forensics demo` unpacked a made-up machine into disk/, and replaces that folder on every run.
Its credentials are fake. Delete all this when you no longer need the demo's case.
"""


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "demo",
        help="analyse two recorded sample incidents",
        description="Analyse two recorded incidents, a data loss and a leak.\nNeeds no network and no Codex.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--out",
        type=local_path,
        default=Path("demo"),
        metavar="DIR",
        help="the case folder to write (default: demo). The sample evidence is unpacked beside it, in DIR-evidence",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from forensics.evidence import Request
    from forensics.output.stored.destination import check_destination

    check_destination(arguments.out)
    # Not inside the case, which holds no credential and can be passed on.
    disk = _unpack_evidence(Path(f"{arguments.out.resolve()}-evidence"))
    analyze_and_summarise(Request(root=disk), arguments.out)
    return 0


def _unpack_evidence(folder: Path) -> Path:
    from samples import unpack

    disk = folder / "disk"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not (folder / _NOTE_FILE).is_file():
            raise ForensicsError(f"{folder} is not the demo's evidence, and was left alone. Give --out another name.")
        (folder / _NOTE_FILE).write_text(_NOTE, encoding="utf-8")
        if disk.exists():
            shutil.rmtree(disk)
        unpack(disk)
    except OSError as error:
        raise ForensicsError(
            f"Cannot unpack the demo's evidence in {folder}: {error.strerror or error}. Give --out another folder."
        ) from None
    return disk
