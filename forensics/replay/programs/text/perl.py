"""perl as a filter: `-p` and `-n` with substitutions and plain `print`. Of others, only removals are followed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from forensics.replay.extents import lines_of
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import read_each
from forensics.replay.programs.text.filtering import Filter, NotFollowedError, filtered
from forensics.replay.programs.text.in_place import edit_in_place
from forensics.replay.programs.text.perl_removals import remove_named
from forensics.replay.programs.text.sed_machine import LONGEST_SPACE, substitute
from forensics.replay.regexes import compile_perl, is_searchable
from forensics.replay.status import LIKELY_FAILURE, Status
from forensics.world.values import is_known, unknown
from parsers.light import light

_SWITCH = re.compile(r"0[0-7]*|l[0-7]*|C[0-9A-Z]*|[iFMmI].*|[eE].*|.", re.S)
_QUOTED = r"(?:\\.|(?!(?P=mark))[^\\])*+"
_SUBSTITUTION = re.compile(
    rf"s(?P<mark>[/|#!,@~%:])(?P<pattern>{_QUOTED})(?P=mark)(?P<text>{_QUOTED})(?P=mark)(?P<flags>[a-z]*)", re.S
)
_BRACED = re.compile(r"s\{(?P<pattern>(?:\\.|[^\\{}])*+)\}\s*\{(?P<text>(?:\\.|[^\\{}])*+)\}(?P<flags>[a-z]*)", re.S)
_PRINT = re.compile(r"print(?:\s+(?P<word>if|unless)\s+/(?P<pattern>(?:\\.|[^\\/])*+)/(?P<flags>[a-z]*))?", re.S)
_BETWEEN = re.compile(r"\s*(?:;\s*|\Z)")
_REPLACEMENT_PART = re.compile(r"\$\{([0-9])\}|[$\\]([1-9])|\$(&)|\\(.)|([$@](?=[\w{]))", re.S)
_MAY_ACT = re.compile(
    r"`|\b(?:system|exec|qx|unlink|rename|rmdir|open|sysopen|truncate|eval|require|use|do|chmod|link|symlink|kill)\b"
)
_ENVIRONMENT = re.compile(r"""\$ENV\{['"]?(\w+)""")


@light
class _Script:
    process: Process
    statements: Sequence[re.Match[str]] | None
    prints: bool
    slurps: bool
    chomps: bool

    def compute(self, text: str) -> str | None:
        if self.statements is None or not is_searchable(text):
            return None
        records = [text] if self.slurps else lines_of(text)
        self.process.run.step(len(records) * len(self.statements) >> 7)
        try:
            return "".join(self._record(record, self.statements) for record in records)
        except NotFollowedError:
            return None

    def _record(self, record: str, statements: Sequence[re.Match[str]]) -> str:
        printed, end = "", "\n" * self.chomps
        for statement in statements:
            spelling, flags = statement["pattern"] or "", statement["flags"] or ""
            # re2's `$` does not match before a last line feed, so that is set aside where the pattern cannot want it.
            aside = self.chomps or ("$" in spelling and not re.search(r"\\[nsRWD]|\[\^", spelling) and "s" not in flags)
            body = record.removesuffix("\n") if aside else record
            pattern = compile_perl(f"(?{''.join(set(flags) & set('ims'))}:{spelling})")
            unsure = not aside and "m" not in flags and re.search(r"(?<!\\)\$", spelling)
            if pattern is None or set(flags) - set("gims") or unsure or re.search(r"(?<!\\)[$@][\w{]", spelling):
                raise NotFollowedError
            if statement.re is not _PRINT:
                text = statement["text"]
                changed, _ = substitute(pattern, body, lambda found, text=text: _expanded(text, found), "g" in flags)  # type: ignore[misc]
                record = changed + record[len(body) :]
            elif bool(pattern.search(body)) != (statement["word"] == "unless"):
                printed += record.removesuffix(end) + end
            if len(record) + len(printed) > LONGEST_SPACE:
                raise NotFollowedError
        return printed + (record.removesuffix(end) + end) * self.prints


def _expanded(text: str, found: Any) -> str:
    def part(match: re.Match[str]) -> str:
        group = int(match[1] or match[2] or 0)
        if match[5] or group > found.re.groups or (match[4] and match[4].isalnum() and match[4] not in "ntr"):
            raise NotFollowedError
        return {"n": "\n", "t": "\t", "r": "\r"}.get(match[4], match[4]) if match[4] else found.group(group) or ""

    return _REPLACEMENT_PART.sub(part, text)


def _statements(code: str) -> list[re.Match[str]] | None:
    found, at, code = [], 0, code.strip()
    while at < len(code):
        match = _SUBSTITUTION.match(code, at) or _BRACED.match(code, at) or _PRINT.match(code, at)
        if not match or not (gap := _BETWEEN.match(code, match.end())) or "e" in (match["flags"] or ""):
            return None
        found.append(match)
        at = gap.end()
    return found


def perl(process: Process) -> Status | None:
    words, switches, lines = process.args[::-1], dict[str, str](), []
    while words and words[-1].startswith("-") and words[-1] != "-" and (word := words.pop()) != "--":
        for switch in _SWITCH.findall(word[1:]):
            switches[switch[0]] = switch[1:]
            if switch[0] in "eE":
                lines.append(switch[1:] or (words.pop() if words else ""))
    code, words = "\n".join(lines), words[::-1]
    if "v" in switches and not lines:
        return process.prints_only()
    if not lines or "c" in switches:
        return process.opaque()
    if not switches.keys() & set("pna"):
        plain = switches.get("M", "File::Path").startswith(("File::Path", "strict", "warnings"))
        return None if remove_named(process, code, words) and plain else process.opaque()
    if re.search(r" at -e line \d+.*\n(?:.*\n){0,5}?Execution of -e aborted", process.output):
        return LIKELY_FAILURE
    statements = _statements(code) if switches.get("0", "777") == "777" or switches["0"] == "" else None
    if statements is None and (_MAY_ACT.search(code) or "M" in switches or not is_known(code[:1])):
        process.run.unresolved("what the perl program runs or writes", *filter(is_known, [process.cwd]))
    script = _Script(process, statements, "p" in switches, "0" in switches, "l" in switches and "0" not in switches)
    alike = statements is not None and all(each.re is not _PRINT for each in statements)
    how = Filter(compute=script.compute, probe=script.compute if alike else None, selects=True)
    inputs = [code, *(process.getenv(name) or "" for name in _ENVIRONMENT.findall(code))]
    for word, old in read_each(process, words):
        silent = not script.prints and is_known(code) and not re.search("print|say|write", code)
        new = (
            ""
            if silent
            else filtered(process, old, how, *inputs)
            if statements
            else unknown("the output of perl", old, *inputs)
        )
        if "i" in switches and word != "-":
            edit_in_place(process, word, old, new, compute=script.compute, suffix=switches["i"], replaces_link=True)
        else:
            process.print(new)
    return None


PROGRAMS: Mapping[str, Program] = {"perl": perl}
