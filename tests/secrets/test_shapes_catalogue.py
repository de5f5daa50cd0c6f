"""A fake token of every format in the catalogue, built at run time, is found wherever it stands."""

import random
import string
import sys
import zlib

import pytest

from parsers.secrets import engine, shapes
from parsers.secrets.catalogue import Fixed, catalogue
from parsers.secrets.shapes import find_secrets, hint, is_placeholder, judge

BASE62 = string.digits + string.ascii_uppercase + string.ascii_lowercase
NAMELESS = [shape for shape in catalogue() if not shape.names]


def fake(shape, rng):
    pieces = []
    for part in shape.parts:
        if isinstance(part, Fixed):
            pieces.append(rng.choice(part.choices))
        else:
            length = rng.randint(part.shortest, part.longest or part.shortest + 20)
            run = rng.choices(part.alphabet, k=length - 1)
            pieces.append("".join(run) + rng.choice([each for each in part.alphabet if each.isalnum()]))
    if shape.checksum:
        body = pieces[1][:-6]
        crc = zlib.crc32(body.encode())
        pieces[1] = body + "".join(BASE62[crc // 62**place % 62] for place in range(5, -1, -1))
    return "".join(pieces)


def name_for(shape):
    return f"{shape.names[0].upper()}_SECRET" if shape.names else "APP_SETTING"


def every_token(seed):
    rng = random.Random(seed)
    return [f"{name_for(shape)}={fake(shape, rng)}" for shape in catalogue()]


def test_the_catalogue_has_at_least_150_kinds():
    assert len({shape.kind for shape in catalogue()}) >= 150


@pytest.mark.parametrize("shape", catalogue(), ids=lambda shape: shape.kind)
def test_every_format_is_found_whole_under_its_name(shape):
    rng = random.Random(shape.kind)
    name = name_for(shape)
    for layout in ("{}={}\n", 'é\ud800 "{}": "{}",', "12:export {}='{}'\r\n", "{}      {}   \r\n"):
        token = fake(shape, rng)
        text = layout.format(name, token)
        (found,) = find_secrets(text)
        assert (found.kind, found.value, found.name, found.strong) == (shape.kind, token, name, True)
        assert text[slice(*found.span)] == token
        assert judge(name, token).kind == shape.kind
        assert not is_placeholder(token)


@pytest.mark.parametrize(
    "layout", ["{}", "use {} now", "line\\n{}\\n", "\x1b[01;31m\x1b[K{}\x1b[m", "a%3D{}&b", "({})"]
)
def test_a_format_of_its_own_needs_no_name(layout):
    rng = random.Random(layout)
    for shape in NAMELESS:
        token = fake(shape, rng)
        assert [found.value for found in find_secrets(layout.format(token))] == [token], shape.kind


def test_a_format_filled_with_one_character_is_a_placeholder():
    for shape in NAMELESS:
        token = "".join(
            part.choices[0] if isinstance(part, Fixed) else ("x" if "x" in part.alphabet else "0") * part.shortest
            for part in shape.parts
        )
        assert find_secrets(f"API_KEY={token}") == [], shape.kind


def test_a_failed_checksum_weakens_a_find_but_keeps_it():
    shape = next(shape for shape in catalogue() if shape.checksum)
    token = fake(shape, random.Random(1))
    altered = token[:10] + token[10:20][::-1] + token[20:]
    assert [(found.value, found.strong) for found in find_secrets(f"{token} {altered}")] == [
        (token, True),
        (altered, False),
    ]


def test_a_hint_never_shows_more_than_four_random_characters():
    rng = random.Random(2)
    for shape in catalogue():
        token = fake(shape, rng)
        if shown := hint(shape.kind, token):
            prefix, _, end = shown.partition("…")
            assert end == token[-4:]
            assert prefix in {each.prefix_of(token) for each in catalogue() if each.kind == shape.kind}
            assert token.startswith(prefix) or not prefix


@pytest.mark.parametrize("has_hyperscan", [True, False])
def test_results_do_not_change_once_much_text_has_been_seen(monkeypatch, has_hyperscan):
    if has_hyperscan:
        pytest.importorskip("hyperscan")
    else:
        monkeypatch.setitem(sys.modules, "hyperscan", None)
    texts = [*every_token(3), "", "\0", "postgres://app:Tundra-vole88@db/app", "mysql -pTundra-vole88", "token = f()"]
    results = []
    for threshold in (sys.maxsize, 0):
        monkeypatch.setattr(engine, "HYPERSCAN_PAYS_AFTER", threshold)
        shapes._rules.cache_clear()
        results.append([find_secrets(text) for text in texts])
    shapes._rules.cache_clear()
    assert results[0] == results[1]
    assert sum(map(len, results[0])) == len(catalogue()) + 2
