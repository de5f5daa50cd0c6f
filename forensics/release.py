"""The version, which packaging reads from here. Asking `importlib.metadata` for it would slow every start."""

from pathlib import Path

VERSION = "0.1.0"
INSTALLED_IN = Path(__file__).parents[1]
_PACKAGES = ("forensics", "parsers", "report_templates")


def edition() -> str:
    """The version, and a hash of the code: installs from a clone differ under one version number."""
    import hashlib  # `--help` imports this module

    digest = hashlib.sha256()
    files = (file for package in _PACKAGES for file in (INSTALLED_IN / package).rglob("[!.]*"))
    for file in sorted(files, key=Path.as_posix):
        if "__pycache__" not in file.parts and file.is_file():
            digest.update(hashlib.sha256(file.read_bytes()).digest())
    return f"{VERSION}+{digest.hexdigest()[:12]}"
