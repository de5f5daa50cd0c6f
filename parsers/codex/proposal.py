"""Spells a permission profile as Codex's `config.toml` wants it. Tried with 0.146 and 0.177.3, on Linux.

Rules name files and never folders: on 0.146, a glob that matches inside a denied folder makes every command fail.
A `read` rule does not reopen what a glob denies, so the globs themselves step around templates.
"""

import re
from collections.abc import Iterable

from parsers.light import light_by_name

PROTECTED_IN_A_WORKSPACE = (".git", ".codex", ".agents")

_NAME = "after-incident"
# Codex has no escape for these. What stands in brackets may be a masked value, and `\udcXX` is one byte.
_NOT_LITERAL = re.compile(r"(?:\[[^/\[\]]*\]|\\udc[0-9a-f]{2}|[*?\[\]{}\\])+")
_HEAD = f"""\
# A proposal. Nothing was changed: merge it into config.toml in your Codex home.
# The first three settings must stand above every [table].
default_permissions = "{_NAME}"
approval_policy = "on-request"
approvals_reviewer = "user"

[permissions.{_NAME}]
extends = ":workspace"

[permissions.{_NAME}.network]
enabled = false
"""
_TAIL = """\
[shell_environment_policy]
inherit = "core"

# In some releases, the shell snapshot brings back the variables that the policy removes.
[features]
shell_snapshot = false

# The profile is discarded by --sandbox, --yolo and --dangerously-bypass-approvals-and-sandbox,
# and by sandbox_mode or default_permissions in a --profile file or a trusted project's .codex/config.toml.
"""


@light_by_name
class Proposal:
    """Paths are canonical."""

    globs: tuple[str, ...] = ()  # names that are denied at any depth of every workspace
    folders: tuple[str, ...] = ()  # each file directly in them is denied
    files: tuple[str, ...] = ()
    covered: tuple[str, ...] = ()  # the known credential files that those rules deny
    matched: tuple[str, ...] = ()  # the files that rely on the globs, with links followed
    templates: tuple[str, ...] = ()  # the file names that any glob must step around
    notes: tuple[str, ...] = ()  # sentences on what else must change


def dotenv_globs(templates: Iterable[str]) -> tuple[str, ...]:
    """`.env` with any suffix, except those that begin with the same two letters as one of these file names."""
    starts = sorted({match[1] for name in templates if (match := re.match(r"\.env\.([A-Za-z]{2})", name))})
    firsts = "".join(dict.fromkeys(start[0] for start in starts))
    seconds = (f".env.{first}[!{''.join(s[1] for s in starts if s[0] == first)}]*" for first in firsts)
    return (".env", f".env.[!{firsts}]*" if firsts else ".env.*", *seconds)


def as_toml(proposal: Proposal) -> str:
    """Holds no backtick and nothing unprintable, so it can stand in a Markdown fence."""
    places = [*(f"{_pattern(folder)}/*" for folder in proposal.folders), *map(_pattern, proposal.files)]
    parts = [
        _HEAD,
        _denials(f"permissions.{_NAME}.filesystem", places),
        _denials(f'permissions.{_NAME}.filesystem.":workspace_roots"', [f"**/{glob}" for glob in proposal.globs]),
        _TAIL + "".join(f"# {_escaped(note)}\n" for note in proposal.notes),
    ]
    return "\n".join(filter(None, parts))


def _denials(table: str, patterns: list[str]) -> str:
    lines = "".join(f'"{_escaped(pattern)}" = "deny"\n' for pattern in sorted(set(patterns)))
    return lines and f"[{table}]\n{lines}"


def _pattern(path: str) -> str:
    return _NOT_LITERAL.sub("*", path)


def _escaped(text: str) -> str:
    return "".join(char if char.isprintable() and char not in '"\\`' else _code_point(ord(char)) for char in text)


def _code_point(number: int) -> str:
    return f"\\u{number:04X}" if number <= 0xFFFF else f"\\U{number:08X}"
