"""Small trees, written from a dictionary: text is a file, None a folder, and `Link` a link."""

from dataclasses import dataclass


@dataclass
class Link:
    target: str


def plant(top, tree):
    top.mkdir(parents=True, exist_ok=True)
    for name, value in tree.items():
        path = top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if value is None:
            path.mkdir(exist_ok=True)
        elif isinstance(value, Link):
            path.symlink_to(value.target)
        else:
            path.write_bytes(value.encode())
    return top


def files(*names):
    return {name: f"content of {name.rpartition('/')[2]}" for name in names}
