"""What each kind of credential is, and how to rotate it. The steps are data, in the TOML files beside this one."""

import re
import tomllib
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any

from forensics.model import Rotation
from parsers.light import light_by_name
from parsers.secrets.found import GENERIC_SECRET, PASSWORD

__all__ = ["Provider", "describe", "is_own_service", "names_provider"]

_WORD = re.compile(r"[A-Z0-9]+(?![a-z])|[A-Z]?[a-z0-9]+")


@light_by_name
class Provider:
    title: str  # "Stripe live secret key"
    rotation: Rotation
    power: int  # 0: nothing real; 1: one narrow thing; 2: an account's data or bill; 3: money, code or infrastructure
    live: bool  # False for a test-mode key


@cache
def _entries() -> dict[str, dict[str, Any]]:
    entries: dict[str, dict[str, Any]] = {}
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        entries |= tomllib.loads(path.read_text(encoding="utf-8"))
    return entries


def describe(kind: str, name: str | None = None, host: str | None = None) -> Provider:
    """The title and rotation steps for a kind. For a generic kind, `name` and `host` may tell whose it is."""
    entries = _entries()
    general = entries["general"]
    entry = next((entry for entry in entries.values() if kind in entry.get("kinds", ())), general)
    details = entry["kinds"].get(kind, {"title": kind.replace("-", " ").capitalize()})
    if entry is general and (guess := _guess(kind, name, host)):
        noun = details.get("noun", "credential")
        entry, details = guess, {"title": guess.get("title") or f"{guess['provider']} {noun}"}
    facts = general | entry | details
    return Provider(
        title=facts["title"],
        rotation=Rotation(
            revoke=facts["revoke"],
            url=facts.get("url"),
            look_for_misuse=facts["misuse"],
            done_when=facts["done"],
        ),
        power=facts["power"],
        live=facts.get("live", True),
    )


def is_own_service(destination: str, kind: str, name: str | None = None, host: str | None = None) -> bool:
    """Whether a host is the one that a credential was stored for, or its provider's API."""
    entries = _entries().values()
    entry = next((entry for entry in entries if kind in entry.get("kinds", ())), {})
    provider = entry.get("provider") or (_guess(kind, name, host) or {}).get("provider")
    domains = [
        each for entry in entries if provider and entry.get("provider") == provider for each in entry.get("api", ())
    ]
    destination = destination.lower()
    stored_for = (host.lower(), f"api.{host.lower()}") if host else ()
    return destination in stored_for or any(f".{destination}".endswith(f".{each}") for each in domains)


def names_provider(name: str | None) -> bool:
    """Whether a name alone tells whose credential it is."""
    return "provider" in (_guess(GENERIC_SECRET, name, None) or {})


def _guess(kind: str, name: str | None, host: str | None) -> dict[str, Any] | None:
    """The entry that the host belongs to, or else the one that a word of the name or host speaks of."""
    entries = [entry for entry in _entries().values() if kind in entry.get("only", (kind,))]
    dotted_host = f".{host or ''}".lower()
    for entry in entries:
        if any(dotted_host.endswith(f".{domain}") for domain in entry.get("hosts", ())):
            return entry

    def fit(entry: dict[str, Any]) -> tuple[int, int] | None:
        # A provider's steps are for its tokens: AWS_RDS_PASSWORD is a database's password.
        if "provider" in entry and kind == PASSWORD:
            return None
        text = name if "provider" in entry else f"{name or ''} {host or ''}"
        words = "_".join(_WORD.findall(text or "")).lower()
        lengths = [len(word) for word in entry.get("names", ()) if f"_{word}_" in f"_{words}_"]
        return (entry.get("precedence", int("provider" in entry)), max(lengths)) if lengths else None

    fits = [(score, entry) for entry in entries if (score := fit(entry))]
    return max(fits, key=itemgetter(0))[1] if fits else None
