"""From the paths that a cmdlet is given to words for `Files`: providers, `~`, wildcards and filters."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from forensics.replay.path_lists import DOUBT, stands_for_paths
from forensics.replay.powershell.invocation import Invocation
from forensics.replay.powershell.shell import ScriptError
from forensics.replay.powershell.values import Object, Table, Value, items, to_text
from forensics.replay.powershell.wildcards import as_glob, file_system_glob, has_wildcard, is_like
from forensics.replay.programs.finding.walking import starting_point
from forensics.replay.uncertainty import perhaps_if
from forensics.world import globs
from forensics.world.nodes import Listed
from forensics.world.values import further_paths, is_known
from parsers import paths
from parsers.snapshots.interface import Kind

LITERAL = "LiteralPath|PSPath|LP"
FILTERS = f"{LITERAL} Filter Include Exclude Credential"

_PROVIDER = re.compile(r"(?:Microsoft\.PowerShell\.Core\\)?FileSystem::", re.I)
_OTHER_DRIVE = re.compile(r"(env|variable|function|alias|hk\w\w|cert|wsman|registry:|iis):[\\/]?", re.I)
# The log does not record attributes. Windows and git hide these.
_HIDDEN_ON_WINDOWS = re.compile(
    r"\.git|\.vs|appdata|programdata|desktop\.ini|thumbs\.db|ntuser\..*|\$recycle\.bin|system volume information", re.I
)


@dataclass(frozen=True, slots=True)
class Given:
    word: str  # with forward slashes
    literal: bool
    source: Value = None  # the piped object

    @property
    def wild(self) -> bool:
        return not self.literal and is_known(self.word) and has_wildcard(self.word)


def other_drive(word: str) -> tuple[str, str] | None:
    """For a path that is no file's: the drive in lower case, and the rest."""
    return (drive[1].lower(), word[drive.end() :]) if (drive := _OTHER_DRIVE.match(word)) else None


def spelled(call: Invocation, text: str) -> str:
    """PowerShell takes either slash on any system."""
    word = text[provider.end() :] if (provider := _PROVIDER.match(text)) else text
    if word.startswith("\\\\") and is_known(word):
        word = "NUL" if paths.is_null_device(word) else paths.absolute(word)
    word = word.replace("\\", "/")
    drive, colon, rest = word.partition(":")
    if colon and (root := call.shell.drives.get(drive.lower())):
        word = paths.join(root, rest.lstrip("/")) if rest.strip("/") else root
    elif call.run.scene.home and word.partition("/")[0] == "~":
        word = call.run.scene.home + word[1:]
    elif word[:5].lower() == "temp:":
        word = paths.join(temporary_folder(call).replace("\\", "/"), word[5:].lstrip("/"))
    return inherit(call, "./-" if word == "-" else word, text)


def temporary_folder(call: Invocation) -> str:
    return (call.shell.getenv("TEMP") or "") if call.shell.windows else call.shell.env.get("TMPDIR") or "/tmp"


def inherit(call: Invocation, word: str, origin: str) -> str:
    """Whatever made the first path wrong makes this one so."""
    if word != origin and (causes := call.process.files.causes(origin)):
        call.run.explain(word, *causes)
    return word


def full_name(call: Invocation, word: str) -> str:
    """Absolute and with forward slashes, but with its links as they are."""
    cwd = call.process.cwd
    rooted = word.startswith("/") or paths.is_windows(word)
    if is_known(word) and (rooted or is_known(cwd)):
        return inherit(call, paths.canonical(word, cwd if is_known(cwd) else "/"), word)
    return word if rooted or not is_known(word[:1]) else paths.join(cwd, word)


def native(call: Invocation, word: str) -> str:
    return inherit(call, word.replace("/", "\\"), word) if call.shell.windows else word


def givens(call: Invocation, *, piped: bool = True, default: str | None = None) -> Iterator[Given]:
    """`-LiteralPath`, `-Path`, or the pipeline. What is done with an object that may not be there is only possible."""
    name = "LiteralPath" if "LiteralPath" in call else "Path"
    if not piped or call.input is None:
        values = items(call.value(name))
        if default is not None and not any(map(to_text, values)):
            values = [default]
        if not all(map(to_text, values)) or (call.value(name) is None and default is None):
            raise ScriptError(f"Cannot bind argument to parameter '{name}' because it is null or empty.")
        for value in values:
            with call.for_item(value):
                yield Given(spelled(call, to_text(value)), name == "LiteralPath")
        return
    for _ in call.each_input():
        call.run.step()
        with call.for_item(call.current):
            own = [(text, name == "LiteralPath") for text in call.texts(name)]
            for text, literal in own or [_path_of(call.current)]:
                if text:
                    yield Given(spelled(call, text), literal, call.current)


def _path_of(value: Value) -> tuple[str, bool]:
    if isinstance(value, Object):
        for name in ("PSPath", "LiteralPath", "Path"):
            if name in value.properties:
                return to_text(value.properties[name]), name != "Path"
    return "" if isinstance(value, Table) else to_text(value), False


def is_hidden(call: Invocation, name: str) -> bool:
    if call.shell.windows:
        return bool(_HIDDEN_ON_WINDOWS.fullmatch(name))
    return name.startswith(".") and name not in (".", "..")


def is_folder(call: Invocation, word: str) -> bool | None:
    node = call.process.files.node(word)
    return None if node.kind is None and not node.absent else node.is_folder


def is_found(call: Invocation, word: str) -> bool:
    return call.process.files.path(word) is None or starting_point(call.process, word, follow=False) is not None


@dataclass(frozen=True, slots=True)
class Selection:
    """`-Filter`, `-Include` and `-Exclude`, as globs. Each looks at the last name of a path."""

    filter: str = ""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    @classmethod
    def of(cls, call: Invocation) -> "Selection":
        include, exclude = (
            tuple(as_glob(each) for each in call.texts(name) if each) for name in ("Include", "Exclude")
        )
        return cls(file_system_glob(call.text("Filter")), include, exclude)

    def __bool__(self) -> bool:
        return bool(self.filter or self.include or self.exclude)

    @property
    def known(self) -> bool:
        return is_known("".join((self.filter, *self.include, *self.exclude)))

    @property
    def patterns(self) -> tuple[str, ...]:
        """Together they cover all that it accepts."""
        return ("*",) if not self.known else (self.filter,) if self.filter else self.include or ("*",)

    def accepts(self, name: str) -> bool:
        """Where it is not `known`, whether it may."""

        def fits(pattern: str) -> bool:
            return not is_known(pattern) or globs.matches(pattern, name, ignore_case=True)

        wanted = fits(self.filter or "*") and any(map(fits, self.include or ["*"]))
        return wanted and not any(map(fits, filter(is_known, self.exclude)))


def expand(call: Invocation, given: Given, selection: Selection = Selection()) -> list[str]:
    """The words for a path. One with a hole stands for the matches that cannot be named."""
    if not given.wild:
        word = given.word if given.literal else re.sub(r"`([\[\]*?])", r"\1", given.word)
        return [inherit(call, word, given.word)] * (not is_known(word) or selection.accepts(paths.basename(word)))
    files, force = call.process.files, call.switch("Force") or call.switch("Hidden")
    parts, prefixes, rest = given.word.rstrip("/").split("/"), [""], list[str]()
    for index, part in enumerate(parts):
        if not has_wildcard(part) and not any(map(has_wildcard, parts[:index])):
            prefixes = [f"{prefixes[0]}{part}/"]
            continue
        found, last = list[str](), index == len(parts) - 1
        for prefix in prefixes:
            call.run.step()
            if (folder := files.path(prefix or ".")) is None:
                return [paths.join(call.process.cwd, given.word)]
            listing = call.world.children(folder)
            found += [
                prefix + name + "/" * (not last)
                for name, node in listing.nodes.items()
                if (node.exists or node.is_folder)
                and is_like(name, part)
                and (force or not is_hidden(call, name) or not has_wildcard(part))
                and (selection.accepts(name) if last else node.kind is not Kind.FILE)
            ]
            tail = "/".join(map(as_glob, parts[index:]))
            for pattern in selection.patterns if tail == "*" else [tail]:
                rest += _unnamed(folder, pattern, listing.listed, hidden=force, dotted=force or call.shell.windows)
        prefixes = found
    return [inherit(call, word, given.word) for word in (*sorted(prefixes, key=str.lower), *rest)]


def _unnamed(folder: str, pattern: str, listed: Listed, *, hidden: bool, dotted: bool) -> list[str]:
    """The `*` of a row's pattern takes no name that begins with a dot, so those have a pattern of their own."""
    if listed is Listed.ALL or (listed and not hidden):
        return []
    with_dot = pattern.startswith(".") or (dotted and pattern == "*")
    dots = [further_paths(folder, pattern if pattern[0] == "." else ".*") + DOUBT] if with_dot else []
    return dots if listed else [further_paths(folder, pattern), *dots * (pattern == "*")]


def targets(call: Invocation, *, piped: bool = True) -> Iterator[str]:
    """Each file that the parameters select. Under `-ErrorAction Stop`, the first failure is the end."""
    selection = Selection.of(call)
    for given in givens(call, piped=piped):
        for word in expand(call, given, selection):
            with perhaps_if(call.run, not selection.known or (bool(selection.exclude) and stands_for_paths(word))):
                yield word
            call.check()


def pretends(call: Invocation, operation: str, word: str) -> bool:
    """`-WhatIf` only says what it would do."""
    if call.what_if:
        target = native(call, full_name(call, word))
        call.write_host(f'What if: Performing the operation "{operation}" on target "{target}".')
    return call.what_if
