"""The text that hides inside other text: base64 (also of gzip), base32, hex, dumps, escapes and UTF-16.

Decoded bytes become characters one for one (Latin-1), so that a place in them leads back to a place in the source.
"""

import binascii
import re
import string
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate

from parsers.lazy import lazy_regex
from parsers.light import light_by_name
from parsers.secrets.engine import Picker, narrowed

Span = tuple[int, int]
_Piece = tuple[str, int, int]  # decoded characters, and the span that they came from
_Decoder = Callable[[str], Iterator[tuple[str, list[_Piece]]]]

MAX_LAYERS = 3
LARGEST_INFLATED = 1_000_000
_MOST_INFLATION = 200  # times the compressed size


@light_by_name
class Decoded:
    text: str
    encoding: str
    offsets: list[int]  # where each piece starts in `text`, and where the last one ends
    pieces: list[_Piece]
    by_line: bool = False  # a line of a dump shows its bytes twice, so it is only ever located whole
    outer: "Decoded | None" = None

    def locate(self, span: Span) -> Span:
        """The characters of the original text that spell `span`."""
        found = self._source(span[0])[0], self._source(span[1] - 1)[1]
        return self.outer.locate(found) if self.outer else found

    def _source(self, position: int) -> Span:
        index = bisect_right(self.offsets, position) - 1
        text, start, end = self.pieces[index]
        if self.by_line:
            return start, end
        within, width = position - self.offsets[index], end - start
        return start + within * width // len(text), start - (-(within + 1) * width // len(text))


def decodings(text: str, outer: Decoded | None = None, layers: int = MAX_LAYERS) -> Iterator[Decoded]:
    """Each stretch of `text` that decodes to something legible, and what that decodes to in turn."""
    for encoding, pieces in _stretches(text):
        decoded = Decoded(
            text="".join(piece[0] for piece in pieces),
            encoding=outer.encoding if outer else encoding,
            offsets=[0, *accumulate(len(piece[0]) for piece in pieces)],
            pieces=pieces,
            by_line=encoding in ("a hex dump", "a list of bytes", "compressed base64"),
            outer=outer,
        )
        yield decoded
        if layers > 1:
            yield from decodings(decoded.text, decoded, layers - 1)


def _classes(**members: str) -> bytes:
    """A table for `bytes.translate` that gives each character its class: runs are then found at the speed of `find`."""
    table = bytearray(b"." * 256)
    for name, characters in members.items():
        for character in characters:
            table[ord(character)] = ord(name)
    return bytes(table)


_ALPHANUMERIC = _classes(a=string.ascii_letters + string.digits)
_BASE64 = _classes(a=string.ascii_letters + string.digits + "+/-_")
_PRINTABLE = _classes(a=string.printable, z="\0")
_RUN_SEED = b"a" * 20
_LEGIBLE = re.compile(rb"[\t\n\r -~]{14}|(?:[ -~]\0){7}")
# Legible bytes have their top bits clear, which shows in three of each four characters of base64. This rules out
# nearly all long identifiers and paths without decoding them.
_LEGIBLE_BASE64 = lazy_regex("[ACDI-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589]." * 4)
_H = "[0-9A-Fa-f]"


def _is_legible(data: bytes) -> bool:
    classes = data.translate(_PRINTABLE)  # rules out long noise far quicker than the expression
    return (b"a" * 14 in classes or b"az" * 7 in classes) and bool(_LEGIBLE.search(data))


def _stretches(text: str) -> list[tuple[str, list[_Piece]]]:
    picked = _PICKER.pick(narrowed(text))
    return [stretch for index in picked for stretch in _DECODERS[index][1](text)] if picked else []


_WIDE = lazy_regex(r"(?:[^\0]\0){8,}[^\0]?")
_WIDE_SEED = lazy_regex(r"\0(?:[^\0]\0){7}")  # with a fixed start, it passes over long noise far quicker
_NEXT_LINE = lazy_regex(r"(?:\r?\n|(?:\\r)?\\n)[ \t]*([A-Za-z0-9+/_-]+)(?![^\s=\\\"'])")
_NARROWEST_WRAP = 32
_HEX_DIGITS = re.compile(r"[0-9A-Fa-f]+")
_BASE32 = re.compile(r"[A-Z2-7]+")
_AS_DIGITS = str.maketrans(string.ascii_uppercase + "234567", string.digits + string.ascii_lowercase[:22])
_GZIP_IN_BASE64 = "H4sI"
_URL_SAFE = str.maketrans("-_", "+/")


def _runs(text: str) -> Iterator[tuple[str, list[_Piece]]]:
    """Unbroken base64 or hex, with the lines that it is wrapped onto."""
    data = narrowed(text)
    seeds = data.translate(_ALPHANUMERIC)
    seed = seeds.find(_RUN_SEED)
    alphabet = data.translate(_BASE64) + b"." if seed >= 0 else b""
    while seed >= 0:
        lines = _wrapped_from(text, alphabet.rfind(b".", 0, seed) + 1, alphabet.find(b".", seed))
        run = "".join([text[start:end] for start, end in lines])
        if _BASE32.fullmatch(run):
            yield from _base32(run, lines)
        if _HEX_DIGITS.fullmatch(run):
            yield from _hex(run, lines)
        elif run.startswith(_GZIP_IN_BASE64) or _LEGIBLE_BASE64.search(run):
            yield from _base64(run.translate(_URL_SAFE), lines)
        seed = seeds.find(_RUN_SEED, lines[-1][1])


def _wrapped_from(text: str, start: int, end: int) -> list[Span]:
    """The lines of a run, given its first."""
    lines = [(start, end)]
    narrowest = None
    while end - start >= _NARROWEST_WRAP and (more := _NEXT_LINE.match(text, end)):
        narrowest = narrowest or next(each for each in (_HEX_DIGITS, _BASE32, _LINE) if each.fullmatch(text[start:end]))
        if not narrowest.fullmatch(more[1]):
            break
        start, end = more.span(1)
        lines.append((start, end))
    return lines


def _hex(run: str, lines: list[Span]) -> Iterator[tuple[str, list[_Piece]]]:
    for skip in range(2):
        data = bytes.fromhex(run[skip : len(run) - (len(run) - skip) % 2])
        if _is_legible(data):
            yield "hex", list(_spread(data, lines, skip, bits=4))


def _base64(run: str, lines: list[Span]) -> Iterator[tuple[str, list[_Piece]]]:
    """A cut or a prefix hides where the groups of four begin, so each start is tried."""
    for skip in range(4):
        data = binascii.a2b_base64(run[skip : len(run) - ((len(run) - skip) % 4 == 1)] + "==")
        if _is_legible(data):
            yield "base64", list(_spread(data, lines, skip, bits=6))
        if not skip and run.startswith(_GZIP_IN_BASE64) and (inflated := _inflated(data)):
            yield "compressed base64", [(inflated.decode("latin-1"), lines[0][0], lines[-1][1])]


def _inflated(data: bytes) -> bytes:
    """As much as can be had: the end is often cut off."""
    try:
        limit = min(LARGEST_INFLATED, _MOST_INFLATION * len(data))
        return zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(data[:-8], limit)
    except zlib.error:
        return b""


def _base32(run: str, lines: list[Span]) -> Iterator[tuple[str, list[_Piece]]]:
    for skip in range(8):
        digits = run[skip:].translate(_AS_DIGITS)
        size, spare = divmod(len(digits) * 5, 8)
        data = (int(digits, 32) >> spare).to_bytes(size)  # many times quicker than `b32decode`
        if _is_legible(data):
            yield "base32", list(_spread(data, lines, skip, bits=5))


def _spread(data: bytes, lines: list[Span], skip: int, bits: int) -> Iterator[_Piece]:
    """Share out decoded bytes among their lines, where each character held `bits` bits."""
    characters, done = -skip, 0
    for start, end in lines:
        characters += end - start
        reached = characters * bits // 8
        if piece := data[done:reached]:
            yield piece.decode("latin-1"), start, end
        done = reached


_LINE = re.compile(r"[^\r\n]+")
_XXD = lazy_regex(r"(?<!\w)[0-9a-f]{4,16}:((?: [0-9A-Fa-f]{2,64})+)(?:  |$)")
_WORDS = lazy_regex(r"[0-9a-f]{7}((?: [0-9a-f]{4})+) *$")
_CHARACTERS = lazy_regex(r"(?:[0-9a-f]{7})?((?:   .|  \\.| [0-7]{3})+) *$")
_BYTES = lazy_regex(r"(?<!\w)[0-9A-Fa-f]{2}(?:(?:  ?|[:-])[0-9A-Fa-f]{2}(?!\w))*(?!\w)")
_DUMP_ROW = lazy_regex(r"\s*[0-9A-Fa-f]{6,16} +((?:[0-9A-Fa-f]{2}(?:  ?|$)){1,16})")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}


def _dumps(text: str) -> Iterator[list[_Piece]]:
    rows: list[_Piece] = []
    for line in _LINE.finditer(text + "\n."):
        if row := _dump_row(line[0]):
            rows.append((row, *line.span()))
        elif rows:
            if _LEGIBLE.search("".join(piece[0] for piece in rows).encode("latin-1", "replace")):
                yield rows
            rows = []


def _dump_row(line: str) -> str:
    """The bytes in a line of `xxd`, `hexdump`, `od`, `Format-Hex` or `BitConverter`."""
    if match := _CHARACTERS.match(line):
        cells = (match[1][at : at + 4].lstrip() or " " for at in range(0, len(match[1]), 4))
        return "".join(chr(int(c, 8)) if len(c) == 3 else _CONTROLS.get(c[1:], c[-1]) for c in cells)
    if match := _WORDS.match(line):
        digits = "".join(word[2:] + word[:2] for word in match[1].split())
    elif match := _DUMP_ROW.match(line) or (_XXD.search(line) if ": " in line else None):
        digits = match[1].replace(" ", "")
    else:
        longest = max(_BYTES.findall(line), key=len, default="")
        digits = re.sub("[ :-]", "", longest) if 2 * len(longest) > min(len(line), 40) else ""
    return "" if len(digits) % 2 else bytes.fromhex(digits).decode("latin-1")


_BYTE_LIST = lazy_regex(r"(?<![\w.])(?:(?:0x[0-9A-Fa-f]{2}|\d{2,3})(?![\w.])[,\s]*+){14,}+", re.ASCII)


def _byte_lists(text: str) -> Iterator[list[_Piece]]:
    """Numbers, as `xxd -i`, `od -An -tu1` and Python's `list` print them."""
    for run in _BYTE_LIST.finditer(text):
        codes = [int(number, 16 if "x" in number else 10) for number in re.findall(r"\w+", run[0])]
        if max(codes) < 256 and _LEGIBLE.search(bytes(codes)):
            yield [(bytes(codes).decode("latin-1"), *run.span())]


_PERCENT = re.compile(r"%([0-9A-Fa-f]{2})")
_BACKSLASH = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|x([0-9A-Fa-f]{2})|([nrt\"/\\]))")


def _unescaped(text: str, escape: re.Pattern[str]) -> Iterator[list[_Piece]]:
    """The lines that hold an escape, as one text."""
    pieces: list[_Piece] = []
    done = line_end = 0
    for match in escape.finditer(text):
        if match.start() >= line_end:
            pieces += _plain(text, done, line_end)
            done = text.rfind("\n", 0, match.start()) + 1
            line_end = text.find("\n", match.end()) + 1 or len(text)
        code = match[match.lastindex or 0]
        pieces += _plain(text, done, match.start())
        pieces.append((chr(int(code, 16)) if len(code) > 1 else _CONTROLS.get(code, code), *match.span()))
        done = match.end()
    if pieces:
        yield [*pieces, *_plain(text, done, line_end)]


_COLOUR = lazy_regex(r"\x1b\[[0-9;?]*[A-Za-z]")


def _without_colours(text: str) -> Iterator[_Piece]:
    """A search that highlights its match cuts a value in pieces."""
    done = 0
    for match in _COLOUR.finditer(text):
        yield from _plain(text, done, match.start())
        done = match.end()
    yield from _plain(text, done, len(text))


def _plain(text: str, start: int, end: int) -> Iterable[_Piece]:
    return [(text[start:end], start, end)] if start < end else ()


def _wide(text: str) -> Iterator[list[_Piece]]:
    return ([(run[0][::2], *run.span())] for run in _WIDE.finditer(text)) if _WIDE_SEED.search(text) else iter(())


def _uncoloured(text: str) -> Iterator[list[_Piece]]:
    if _COLOUR.search(text) and (pieces := list(_without_colours(text))):
        yield pieces


def _named(encoding: str, decode: Callable[[str], Iterator[list[_Piece]]]) -> _Decoder:
    return lambda text: ((encoding, pieces) for pieces in decode(text))


# Each with a pattern that a text must hold for it to be worth running.
_DECODERS: tuple[tuple[str, _Decoder], ...] = (
    ("[A-Za-z0-9]{20}", _runs),
    (
        rf"(?:{_H}{{2}}[ :-]){{6}}{_H}{{2}}|(?:{_H}{{4}}[ :-]){{3}}{_H}{{4}}|\n(?:0000020 |(?:   [^ \n]){{6}})",
        _named("a hex dump", _dumps),
    ),
    (r", 0x|[ ,]\d{3}[ ,]\d\d", _named("a list of bytes", _byte_lists)),
    (_PERCENT.pattern, _named("URL encoding", partial(_unescaped, escape=_PERCENT))),
    (_BACKSLASH.pattern, _named("escapes", partial(_unescaped, escape=_BACKSLASH))),
    (r"\x1b\[", _named("escapes", _uncoloured)),
    (r"\x00", _named("UTF-16", _wide)),
)
_PICKER = Picker([trigger for trigger, _ in _DECODERS], literal=False)
