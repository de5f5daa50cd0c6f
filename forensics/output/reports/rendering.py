"""Fills the templates of `report_templates`.

Every value that a template prints is escaped for that template's format, unless a filter here or a macro made it.
That lets one file of phrases serve HTML, Markdown and the terminal. `Markup` means "ready" in all three.
"""

import base64
import hashlib
import os
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from pathlib import Path, PurePath
from urllib.parse import quote

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

import report_templates
from forensics.errors import ForensicsError
from forensics.model import CommandRow
from forensics.output.digest.incident import graver_doubt, incident_of, leading, left_at
from forensics.output.digest.prospects import lots_of
from forensics.output.inert import markdown_code, markdown_text, shorten, visible, visible_lines
from forensics.output.names import Names
from forensics.output.reports.web_page import WebPage
from forensics.output.stored.tally import Sample
from parsers.light import light
from parsers.records import CallKind
from parsers.remembering import remembered

_FOLDER = Path(report_templates.__file__).parent
_LONGEST_PHRASE = 60  # most of what is printed is the same few words
_PATCH_HEADER = re.compile(r"^\*\*\* (\w+ (?:File|to): .*)", re.MULTILINE)


@light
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


def render_own(template: Path, zone: tzinfo, **values: object) -> str:
    """A user's template, in Jinja's sandbox. It may include those in its own folder."""
    from jinja2.sandbox import SandboxedEnvironment

    if not template.is_file():
        raise ForensicsError(f"{template} is not a file. Give --template a Jinja template.")
    suffixes = (".html" if suffix == ".htm" else suffix for suffix in map(str.lower, template.suffixes))
    form = next((_FORMATS[suffix] for suffix in suffixes if suffix in _FORMATS), _FORMATS[".txt"])
    environment = SandboxedEnvironment(
        loader=FileSystemLoader(template.parent, encoding="utf-8-sig"),
        autoescape=True,
        finalize=pass_context(lambda _context, value: form.value("" if value is None else value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )

    def time(text: str | None, pattern: str = "%Y-%m-%d %H:%M:%S %Z") -> str:
        return datetime.fromisoformat(text).astimezone(zone).strftime(pattern) if text else "time not recorded"

    environment.filters.update(time=time, code=lambda text: Markup(form.code(text or "")))
    try:
        return environment.get_template(template.name).render(values)
    except Exception as error:  # noqa: BLE001 - a template is a program, and the fault is its own
        line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
        reason = f"{type(error).__name__}: {str(error).rstrip('.')}"
        raise ForensicsError(f"The template {template}{line} failed ({reason}). Correct it.") from None


@cache
def _environment(suffix: str) -> Environment:
    form = _FORMATS[suffix]
    text = remembered(1024, _LONGEST_PHRASE)(form.value)
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        bytecode_cache=_compiled_templates(suffix),
        autoescape=True,
        # Asking for the context keeps Jinja from escaping constants as HTML while it compiles.
        finalize=pass_context(lambda _context, value: value if isinstance(value, Markup) else text(str(value))),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(asset=_asset, asset_hash=_asset_hash, web_page=WebPage)
    environment.filters.update(
        code=lambda text: Markup(form.code(text)),
        prose=form.prose,
        series=form.series,
        counted=_counted,
        total=lambda items: items.total if isinstance(items, Sample) else len(items),
        lots=lots_of,
        utc=_utc,
        duration=_duration,
        incident=incident_of,
        leading=leading,
        graver_doubt=graver_doubt,
        left_at=left_at,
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
    folder = str(_FOLDER / "__pycache__")
    writable = os.name != "nt" and os.access(folder, os.W_OK)  # on Windows, `access` says yes to every folder
    # Compiled code depends on how the filters here are called, and Jinja notices only a change of template.
    edition = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
    return FileSystemBytecodeCache(folder, f"%s-{edition}{suffix}.jinja") if writable else None


def _counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@pass_context
def _utc(context: Context, time: datetime, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    """In UTC, unless `forensics report` was given another zone."""
    return time.astimezone(context["names"].zone if "names" in context else UTC).strftime(pattern)


def _duration(span: timedelta) -> str:
    minutes, seconds = divmod(span.seconds, 60)
    parts = zip((span.days, *divmod(minutes, 60), seconds), ("d", "h", "min", "s"), strict=True)
    return " ".join([f"{number} {unit}" for number, unit in parts if number][:2]) or "under 1 s"


def _one_line(text: str, length: int) -> str:
    return shorten(" ".join(text[: 4 * length].split()) + ("..." if len(text) > 4 * length else ""), length)


def _outline(command: CommandRow) -> str:
    """A patch is told by the files that it names."""
    headers = _PATCH_HEADER.findall(command.text) if command.kind is CallKind.PATCH else []
    return f"patch: {'; '.join(map(str.strip, headers))}" if headers else command.text.strip()


def _asset(name: str) -> Markup:
    return Markup((_FOLDER / name).read_text(encoding="utf-8"))


def _asset_hash(name: str) -> str:
    """How a content security policy names an inline style or script."""
    return "sha256-" + base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()
