"""Light records and lazy expressions, against the standard ones that they stand in for."""

import pickle
import re
from dataclasses import dataclass, field, replace

import pytest

from parsers.lazy import lazy_regex
from parsers.light import light, light_by_name


@light
class Single:
    value: int


@light_by_name
class Named:
    value: int
    rest: tuple[Single, ...] = ()


def observed(decorator):
    @decorator
    class Record:
        name: str
        secret: str = field(default="hidden", repr=False)
        place: int = field(default=0, compare=False)

    records = [Record(name="a"), Record(name="a", place=1), Record(name="a", secret="other"), Record(name="b")]
    return [(repr(one), hash(one), [one == other for other in (*records, ("a", "hidden"))]) for one in records]


@pytest.mark.parametrize("decorator", [light, light_by_name])
def test_records_compare_hash_and_print_as_frozen_ones_do(decorator):
    assert observed(decorator) == observed(dataclass(frozen=True))


def test_records_can_be_pickled_and_replaced():
    record = Named(value=1, rest=(Single(2),))
    assert pickle.loads(pickle.dumps(record)) == record != replace(record, rest=(Single(3),))


def test_an_expression_is_compiled_on_first_use():
    broken = lazy_regex("(")
    with pytest.raises(re.error):
        broken.match("")
    assert lazy_regex("a(b)", re.IGNORECASE).findall("AB ab") == ["B", "b"]
