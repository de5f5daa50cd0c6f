"""Ways to spoil an input. Each takes a `random.Random`, so a seed repeats it."""

import json
import re

ODD_TEXTS = [
    "\0",
    "\r",
    "\n",
    "\ufeff",
    "\u2028",
    "\x85",
    "é",
    "İ",
    "²",
    "٣",
    "-1",
    "9" * 20,
    "9" * 4400,
    "1e999",
    "nan",
]
ODD_BYTES = [b"\xff", b"\xed\xa0\x80", *(text.encode() for text in ODD_TEXTS)]
ODD_VALUES = [
    *(None, True, 0, -1, 0.5, 2**31, 2**63, 2**64 - 1, 10**400, -1e308, 1e308, float("inf"), float("nan")),
    *("", "/", "..", "C:", "\\\\?\\", "file://[", "\ud800", "a\0b", "[]", "{}", "x" * 5000, *ODD_TEXTS),
    *("0001-01-01T00:00:00+23:00", "1971-01-01T00:00:00Z", "8999-12-31T23:59:59-23:59", "9999-12-31", "2026-03-02"),
    *([], [None], [[]], [{}], ["x"], {}, {"type": {}}, {"": None}),
]


def spoil(data, chance, words, seeds):
    """Inserts, cuts, repeats or splices a few stretches, or puts something odd in place of a number."""
    if chance.random() < 0.1 and (numbers := list(re.finditer(rb"\d+", data))):
        start, end = chance.choice(numbers).span()
        return data[:start] + chance.choice(ODD_BYTES) + data[end:]
    for _ in range(chance.choice([1, 1, 2, 4])):
        start, end = _stretch(data, chance)
        other = chance.choice(seeds)
        word = chance.choice(words)
        piece = data[start:end]
        new = [word, word + piece, word + piece, b"", piece * 2, other[slice(*_stretch(other, chance))]]
        data = data[:start] + chance.choice([*new, chance.choice(ODD_BYTES)]) + data[end:]
    return data


def spoil_records(data, chance, words, seeds):
    """Changes the fields or the order of JSON lines, and leaves them valid JSON."""
    lines = data.split(b"\n")
    for _ in range(chance.choice([1, 2, 4, 8])):
        at, other = (
            chance.randrange(len(lines)),
            chance.choice(chance.choice([data, *seeds[:1], chance.choice(seeds)]).split(b"\n")),
        )
        if chance.random() < 0.25:
            lines[at : at + chance.randrange(2)] = [chance.choice([other, other, b""])]
        elif record := _container(lines[at]):
            _spoil_field(record, chance, words, _container(other) or record)
            lines[at] = json.dumps(record, separators=(",", ":")).encode()
    return b"\n".join(lines)


def pump(data, chance, words):
    """A function from a length to an input that long, in which one or two pieces repeat. It finds superlinear work."""
    start, end = _stretch(data, chance)
    word, other = chance.choice(words), chance.choice(words)
    piece = chance.choice([data[start:end] or word, data[start:end] + word, word, word + other])
    later = chance.randint(end, len(data))
    second = chance.choice([b"", b"", other, data[later : later + chance.randint(1, 3)]])
    rest = chance.choice([data[later:], b"", other])

    def grown(length):
        times = length // len(piece + second)
        return data[:start] + piece * times + data[end:later] + second * times + rest

    return grown


def _stretch(data, chance):
    start = chance.randint(0, len(data))
    return start, min(len(data), start + chance.choice([0, 1, 1, 2, 4, 8, 30, 200]))


def _container(text):
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict | list) else None


def _fields(value):
    pending, found = [value], []
    while pending:
        each = pending.pop()
        for key in each if isinstance(each, dict) else range(len(each)):
            found.append((each, key))
            pending += [each[key]] * isinstance(each[key], dict | list)
    return found


def _spoil_field(record, chance, words, other):
    (holder, key), (lender, lent) = chance.choice(_fields(record)), chance.choice(_fields(other))
    value, way = holder[key], chance.randrange(6)
    if way < 3 and isinstance(value, str) and (inner := _container(value)):  # a call's arguments are JSON in a string
        _spoil_field(inner, chance, words, other)
        holder[key] = json.dumps(inner)
    elif way < 2 and isinstance(value, str):
        data = value.encode(errors="replace")
        holder[key] = spoil(data, chance, words, [data]).decode(errors="surrogateescape")
    elif way == 3:
        del holder[key]
    elif way == 4:
        holder[lent if type(lent) is type(key) is str else key] = json.loads(json.dumps(lender[lent]))
    else:
        holder[key] = json.loads(json.dumps(chance.choice(ODD_VALUES)))
