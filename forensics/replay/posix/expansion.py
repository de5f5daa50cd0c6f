"""From the words of a script to the arguments that a program gets, and why they differ from what was meant."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto

from forensics.model import Cause
from forensics.replay import environment, slips
from forensics.replay.posix.braces import expand_braces
from forensics.replay.posix.parameters import Value, expand_parameter
from forensics.replay.posix.pathnames import matching_paths
from forensics.replay.posix.shell import Shell
from forensics.replay.streams import Stream
from forensics.world import globs
from forensics.world.values import describe, is_known, unknown
from parsers import paths
from parsers.languages.shell import nodes
from parsers.languages.shell.nodes import Literal, Part, Word

_FIRST_PIPE = 63
_SPECIAL = re.compile(r"[*?\[({~^#<]")
_EXTENDED_OPERATORS = {ord(char): f"\\{char}" for char in "^~#<"}


class _Is(Enum):
    QUOTED = auto()
    PLAIN = auto()  # its wildcards count
    SPLIT = auto()  # it is split into words, and their wildcards count
    BREAK = auto()  # between the items of an array


_Segment = tuple[str, _Is]


class Expander:
    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self.quoted = False
        self.causes: list[Cause] = []
        self._emptied: list[nodes.Parameter | nodes.CommandSubstitution] = []

    def words(self, word: Word, *, globbed: bool = True) -> list[str]:
        if (plain := plain_text(word)) is not None:
            return [plain]
        result = []
        for parts in expand_braces(word.parts, self.shell.run.step):
            self.causes, self._emptied = [], []
            fields = self._fields(self._segments(self._with_home(parts)))
            self._explain(word, [_text(field) for field in fields])
            for field in fields:
                text = self.shell.run.bounded(_text(field))
                may_match = globbed and any(kind is not _Is.QUOTED for _, kind in field)
                found = matching_paths(self.shell, _pattern(field, zsh=self._zsh), text) if may_match else [text]
                for each in found if self.causes else ():
                    self.shell.run.explain(each, *self.causes)
                result += found
        return result

    def text(self, word: Word) -> str:
        """As one word, neither split nor matched against paths."""
        outer, self.quoted = self.quoted, True
        segments = self._segments(self._with_home(word.parts))
        self.quoted = outer
        return self.shell.run.bounded(_text(segments))

    def assigned(self, word: Word) -> str:
        """Like `text`, and leaves in `causes` what the variable should carry on."""
        self.causes, self._emptied = [], []
        text = self.text(word)
        self._explain(word, [text])
        return text

    def pattern(self, word: Word) -> str:
        outer, self.quoted = self.quoted, False
        segments = self._segments(self._with_home(word.parts))
        self.quoted = outer
        return _pattern(segments)

    def expression(self, word: Word) -> str:
        """The right side of `=~`."""
        segments = self._segments(word.parts)
        return "".join(re.escape(text) if kind is _Is.QUOTED and not self._zsh else text for text, kind in segments)

    def joined(self, items: Iterable[str]) -> str:
        return self._separators[:1].join(items)

    @property
    def _zsh(self) -> bool:
        return self.shell.state.zsh

    @property
    def _separators(self) -> str:
        separators = self.shell.value("IFS")
        return separators if separators is not None and is_known(separators) else " \t\n"

    def _with_home(self, parts: Sequence[Part]) -> Sequence[Part]:
        first = parts[0] if parts else None
        if not isinstance(first, Literal) or first.quoted or not first.text.startswith("~"):
            return parts
        user, slash, rest = first.text[1:].partition("/")
        if not slash and len(parts) > 1:
            return parts
        shell, home = self.shell, self.shell.home()
        folder = {"": home, paths.basename(home): home, "+": shell.state.cwd, "-": shell.value("OLDPWD")}.get(user)
        if not user and is_known(shell.state.cwd) and shell.run.world.node(paths.join(shell.state.cwd, "~")).exists:
            text = f"`{first.text}` was not quoted, so it meant the home folder and not the folder named `~`."
            self.causes.append(Cause(code="tilde", text=text))
        elif not user and not rest.strip("*"):
            self.causes.append(Cause(code="tilde", text=f"`{first.text}` means the home folder, `{describe(home)}`."))
        return [Literal(folder or unknown(f"~{user}"), quoted=True), Literal(slash + rest), *parts[1:]]

    def _segments(self, parts: Sequence[Part]) -> list[_Segment]:
        segments: list[_Segment] = []
        for part in parts:
            match part:
                case Literal():
                    segments.append((part.text, _Is.QUOTED if part.quoted or self.quoted else _Is.PLAIN))
                case nodes.DoubleQuoted():
                    outer, self.quoted = self.quoted, True
                    segments += self._segments(part.parts) if part.parts else [("", _Is.QUOTED)]
                    self.quoted = outer
                case nodes.Parameter():
                    segments += self._parameter(part)
                case nodes.CommandSubstitution():
                    text = self._output_of(part.body).rstrip("\n").replace("\0", "")
                    self._emptied += [part] * (not text)
                    segments.append((text, _Is.QUOTED if self.quoted else _Is.SPLIT))
                case nodes.ProcessSubstitution():
                    segments.append((self._pipe(part), _Is.QUOTED))
                case nodes.Arithmetic():
                    segments.append((self.shell.calculate(self.text(part.expression)), _Is.QUOTED))
        return segments

    def _parameter(self, node: nodes.Parameter) -> list[_Segment]:
        value = expand_parameter(self, node)
        splits = not self._zsh or node.prefix == "=" or "shwordsplit" in self.shell.state.options
        if not isinstance(value, Value):
            inner = self._segments(self._with_home(value.parts)) or [("", _Is.QUOTED)] * self.quoted
            return [(text, _Is.SPLIT if kind is _Is.PLAIN and splits else kind) for text, kind in inner]
        items = value.items or []
        if len(items) > 1:
            self.shell.run.step(len(items) >> 3)
        self.causes += value.causes
        self._emptied += [node] * (not value.many and not any(items))
        if self.quoted and self._zsh and node.name != "@" and not node.index and "@" not in node.flags:
            items = [self.joined(items)]
        kind = _Is.PLAIN if node.prefix == "~" else _Is.SPLIT if splits and not self.quoted else _Is.QUOTED
        segments = [each for item in items if item or self.quoted for each in ((" ", _Is.BREAK), (item, kind))]
        return segments[1:]

    def _output_of(self, body: nodes.Script) -> str:
        output = Stream()
        self.shell.substituted = self.shell.subshell(self.shell, body, {"1": output})
        return output.text

    def _pipe(self, node: nodes.ProcessSubstitution) -> str:
        memory = self.shell.run.memory
        memory["pipes"] = memory.get("pipes", _FIRST_PIPE - 1) + 1
        word = f"/dev/fd/{memory['pipes']}"
        if node.operator == ">":
            self.shell.subshell(self.shell, node.body, {"0": Stream.of(unknown("what was written to it"))})
        else:
            memory["pipe", word] = self._output_of(node.body)
        return word

    def _fields(self, segments: Sequence[_Segment]) -> list[list[_Segment]]:
        fields: list[list[_Segment]] = [[]]
        plain = _Is.QUOTED if self._zsh else _Is.PLAIN
        for text, kind in segments:
            if kind is _Is.BREAK:
                fields.append([])
            elif kind is not _Is.SPLIT:
                fields[-1] += [(text, kind)] * bool(text or kind is _Is.QUOTED)
            else:
                pieces = split_words(text, self._separators)
                self.shell.run.step((len(pieces) >> 4) + (len(text) >> 11))
                for piece, separator in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
                    fields[-1] += [(piece, plain)] * bool(piece or separator.strip(" \t\n"))
                    fields += [[]] if separator else []
                self._explain_split(text)
        return [field for field in fields if field]

    def _explain_split(self, text: str) -> None:
        cwd, world = self.shell.state.cwd, self.shell.run.world
        if " " not in text or " " not in self._separators or len(text) > 4096 or not is_known(cwd + text):
            return
        for line in text.splitlines()[:20]:
            if " " in line.strip() and world.node(paths.canonical(line, cwd)).exists:
                cause = Cause(code="stray-space", text=f"`{line}` was not quoted, so it was split at each space.")
                for piece in line.split():
                    self.shell.run.explain(piece, cause)

    def _explain(self, word: Word, results: Sequence[str]) -> None:
        shell, result = self.shell, describe(" ".join(results))
        for node in self._emptied if result and ("/" in result or "*" in result) else ():
            name = f"${node.name}" if isinstance(node, nodes.Parameter) else shell.quote(node.span)
            earlier = isinstance(node, nodes.Parameter) and environment.was_assigned_earlier(shell.run, node.name)
            self.causes.append(slips.empty_variable(name, shell.quote(word.span), result, set_earlier=earlier))


def split_words(text: str, separators: str) -> list[str]:
    """The words, with the separators between them."""
    blanks = re.escape("".join(char for char in separators if char in " \t\n"))
    others = re.escape("".join(char for char in separators if char not in " \t\n"))
    space = f"[{blanks}]" if blanks else r"[^\s\S]"
    return re.split(f"({space}*+[{others}]{space}*|{space}+)" if others else f"({space}+)", text)


def plain_text(word: Word) -> str | None:
    """The text of a word in which there is nothing to expand."""
    only = word.parts[0] if len(word.parts) == 1 else None
    if isinstance(only, nodes.DoubleQuoted) and len(only.parts) == 1:
        only = only.parts[0]
    return only.text if isinstance(only, Literal) and (only.quoted or not _SPECIAL.search(only.text)) else None


def _text(segments: Iterable[_Segment]) -> str:
    return "".join(text for text, _ in segments)


def _pattern(segments: Iterable[_Segment], *, zsh: bool = False) -> str:
    quoted = _EXTENDED_OPERATORS if zsh else {}
    return "".join(globs.escape(text).translate(quoted) if kind is _Is.QUOTED else text for text, kind in segments)
