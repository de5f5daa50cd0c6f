"""Two recorded incidents on one made-up machine, for `forensics demo`. README.md describes them and their format."""

from pathlib import Path

from samples.listing import read_entries, write_tree

RECORDINGS = Path(__file__).with_name("recordings")


def unpack(root: Path) -> None:
    """Writes the machine's disk beneath `root`, with its file times. Every run gives the same bytes."""
    for listing in sorted(RECORDINGS.glob("*/disk.jsonl")):
        write_tree(listing.parent.name, read_entries(listing.read_bytes(), listing.parent), root)
