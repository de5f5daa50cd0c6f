"""Fills the templates of `report_templates`.

Every value that a template prints is escaped for that template's format, unless a filter here or a macro made it.
That lets one file of phrases serve HTML, Markdown and the terminal. `Markup` means "ready" in all three.
"""

import base64
import hashlib
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from pathlib import PurePath
from urllib.parse import quote

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined, pass_context
from markupsafe import Markup, escape

from forensics.model import CommandRow
from forensics.output.inert import markdown_code, markdown_text, shorten, visible, visible_lines
from forensics.output.names import Names
from parsers.records import CallKind

_PACKAGE = "report_templates"
_PATCH_HEADER = re.compile(r"^\*\*\* (\w+ (?:File|to): .*)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class _Format:
    text: Callable[[str], str]
    code: Callable[[str], str]
    link: str  # with `{0}` for the address

    def value(self, value: object) -> Markup:
        return value if isinstance(value, Markup) else Markup(self.text(str(value)))

    def prose(self, sentence: str) -> Markup:
        """A sentence of the analysis, which has code between backticks."""
        pieces = sentence.split("`")
        if len(pieces) % 2 == 0:
            return self.value(sentence)
        return Markup("".join((self.code if place % 2 else self.text)(piece) for place, piece in enumerate(pieces)))

    def address(self, url: str) -> Markup:
        """A provider's console. Addresses from evidence are never links."""
        if not url.startswith("https://"):
            return self.value(url)
        return Markup(self.link.format(quote(url, safe=":/?#=&%@+,;")))

    def series(self, values: Iterable[object], limit: int = 5) -> Markup:
        """`a, b and c`, or `a, b and 7 more`."""
        items = [str(self.value(value)) for value in values]
        if len(items) > limit:
            items[limit:] = [f"{len(items) - limit:,} more"]
        return Markup(" and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]])))


def _html_text(text: str) -> str:
    return str(escape(visible(text)))


def _terminal_text(text: str) -> str:
    return visible(text).replace("…", "...")  # not every console has the character


_FORMATS = {
    ".html": _Format(_html_text, lambda text: f"<code>{_html_text(text)}</code>", '<a href="{0}">{0}</a>'),
    ".md": _Format(markdown_text, markdown_code, "<{0}>"),
    ".txt": _Format(_terminal_text, _terminal_text, "{0}"),
}


def render(template: str, names: Names, **values: object) -> str:
    return _environment(PurePath(template).suffix).get_template(template).render(names=names, **values)


@cache
def _environment(suffix: str) -> Environment:
    form = _FORMATS[suffix]
    environment = Environment(
        loader=PackageLoader(_PACKAGE, "."),
        bytecode_cache=_compiled_templates(suffix),
        autoescape=True,
        # Asking for the context keeps Jinja from escaping constants as HTML while it compiles.
        finalize=pass_context(lambda _context, value: form.value(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(asset=_asset, asset_hash=_asset_hash)
    environment.filters.update(
        code=lambda text: Markup(form.code(text)),
        prose=form.prose,
        series=form.series,
        counted=_counted,
        utc=_utc,
        shorten=shorten,
        one_line=_one_line,
        outline=_outline,
        script_lines=lambda text: visible_lines(text.strip()).split("\n"),
        lines=lambda text: escape(visible_lines(text)),
        link=form.address,
    )
    return environment


def _compiled_templates(suffix: str) -> FileSystemBytecodeCache | None:
    """Compiling takes longer than a small analysis, so the result is kept where Python keeps its own."""
    folder = str(files(_PACKAGE) / "__pycache__")
    writable = os.name != "nt" and os.access(folder, os.W_OK)  # on Windows, `access` says yes to every folder
    return FileSystemBytecodeCache(folder, f"%s{suffix}.jinja") if writable else None


def _counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _utc(time: datetime, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    return time.astimezone(UTC).strftime(pattern)


def _one_line(text: str, length: int) -> str:
    return shorten(" ".join(text[: 4 * length].split()) + ("..." if len(text) > 4 * length else ""), length)


def _outline(command: CommandRow) -> str:
    """A patch is told by the files that it names."""
    headers = _PATCH_HEADER.findall(command.text) if command.kind is CallKind.PATCH else []
    return f"patch: {'; '.join(map(str.strip, headers))}" if headers else command.text.strip()


def _asset(name: str) -> Markup:
    return Markup(files(_PACKAGE).joinpath(name).read_text(encoding="utf-8"))


def _asset_hash(name: str) -> str:
    """How a content security policy names an inline style or script."""
    return "sha256-" + base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()
