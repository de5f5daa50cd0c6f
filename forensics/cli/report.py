"""`forensics report`: a report made again, from the case alone."""

import argparse
import re
import sys
from datetime import UTC, datetime, tzinfo

from forensics.cli.arguments import local_path, warn_of_unknown_tables
from forensics.cli.terminal import warn

_DESCRIPTION = """\
Make a report again from a case, and print it. The case is not changed, and
its evidence is not needed."""

_EXAMPLES = """\
examples:
  forensics report case --timezone Europe/Berlin --out post-mortem.md
  forensics report case --redact --out public.html
  forensics report case --template ticket.md"""


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "report",
        help="make the report again: in another time zone, redacted, or from your template",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("case", type=local_path, metavar="CASE", help="a folder that forensics analyze wrote")
    add("--timezone", type=_zone, default=UTC, metavar="ZONE", help="such as Europe/Berlin or +05:30 (default: UTC)")
    add("--template", type=local_path, metavar="FILE", help="your own Jinja template, in place of the post-mortem")
    add("--redact", action="store_true", help="replace user names, host names and home paths")
    add("--out", type=local_path, metavar="FILE", help="a new .md or .html file (default: standard output)")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from forensics.evidence.new_file import new_file
    from forensics.output.reports.remaking import retell

    warn_of_unknown_tables(arguments.case)
    as_page = bool(arguments.out) and arguments.out.suffix.lower() in (".html", ".htm")
    text = retell(arguments.case, arguments.timezone, arguments.template, redact=arguments.redact, as_page=as_page)
    if arguments.out:
        with new_file(arguments.out) as (file, _):
            file.write(text.encode(errors="backslashreplace"))
    else:
        sys.stdout.write(text)
    if arguments.redact:
        warn("read it before you publish it. Prompts, commands and file names remain.")
    return 0


def _zone(text: str) -> tzinfo:
    from zoneinfo import ZoneInfo, available_timezones

    if text.upper() in ("UTC", "Z"):
        return UTC
    if offset := re.fullmatch(r"(?:UTC)?([+-])([01]?\d)(?::?([0-5]\d))?", text, re.IGNORECASE):
        return datetime.strptime(f"{offset[1]}{offset[2]:0>2}{offset[3] or '00'}", "%z").tzinfo or UTC
    for name in available_timezones():
        if name.lower() == text.lower():
            return ZoneInfo(name)
    raise argparse.ArgumentTypeError(f"{text!r} is not a time zone. Write it like Europe/Berlin, +05:30 or UTC-8")
