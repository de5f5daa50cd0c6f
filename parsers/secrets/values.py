"""Decides whether a value of no known format is a credential, given its name and where it stands."""

import re
from enum import Enum, auto
from functools import cache

from parsers.lazy import lazy_regex
from parsers.remembering import remembered
from parsers.secrets.catalogue import Shape, catalogue
from parsers.secrets.found import GENERIC_SECRET, PASSWORD, Found
from parsers.secrets.names import Telling, telling
from parsers.secrets.placeholders import is_placeholder, is_public, is_stock_phrase, looks_random

LONGEST_VALUE = 4096


class Setting(Enum):
    """Where a value stands. The less sure it is to be a real setting, the more it must look like a credential."""

    FILE = auto()  # in a credential file
    DATA = auto()  # NAME=value, or the password in a URL
    LITERAL = auto()  # quoted, perhaps in a test
    BARE = auto()  # unquoted, perhaps an expression or prose


_CODE = (Setting.LITERAL, Setting.BARE)
_LOCATION = lazy_regex(
    r"""[a-z][\w+.-]*://|(?:~|\.\.?)[/\\]|[A-Za-z]:[/\\]|/(?:[a-z._][a-z0-9._-]*(?:/|$)|Users/)
    |[\w./\\-]+\.(?:pem|key|json|txt|p8|p12|pfx|jks|crt|pub|env|ya?ml|toml|py|[jt]sx?|md|sh|com|org|net|io|local)$
    |(?:localhost|[\d.]{7,15})(?::\d+)?$|[\w.+-]+@[a-z-]+\.[a-z.]+$|[\^~<>=v]*\d+\.\d+(?:\.\d+\S*)?$""",
    re.VERBOSE,
)
_EXPRESSION = lazy_regex(r"[&*!(\[{]*[A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_][\w$]*+)*+(?:[(\[<].*|[?!:)]*)")
_CALL = lazy_regex(r"[A-Za-z_][A-Za-z_.:]*+[(\[]|[a-z_][a-z0-9_]*+\.[A-Za-z_][\w.]*+$")
_REFERRING = lazy_regex(
    r"[A-Za-z_.:]++(?:[(\[](?:$|[\w.]*[)\]]))|(?:self|this|var|process|os|args|config|settings|env)\."
)
_DIGEST_OR_UUID = lazy_regex(r"[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_BASE64 = lazy_regex(r"/(?!Users/|home/|tmp/|var/|run/|etc/|opt/)[A-Za-z0-9+/]{39,}=*")
_CONSTANT = lazy_regex(r"_?[A-Z][A-Z\d]{0,11}(?:_[A-Z\d]{1,12}){2,}|0x[0-9A-Fa-f]{1,16}[ULul]*")
_IDENTIFIER = lazy_regex(
    r"[a-z][a-z\d]{0,7}(?>[_.:](?:[a-z\d]{1,7}|[A-Z\d]{1,7}|[A-Za-z]{1,10}\d*)(?![^\W_])){3,}"
    r"|\w*[a-z\d](?:Token|Secret|Key)"
)
_TOKEN_CHARACTERS = lazy_regex(r"[\w+/=.~:|%-]+", re.ASCII)


@cache
def _named_shapes() -> tuple[Shape, ...]:
    return tuple(shape for shape in catalogue() if shape.names)


def by_name(name: str, value: str, start: int, setting: Setting) -> Found | None:
    """The credential that `value` is, if it is one. It stands at `start`."""
    level = telling(name)
    if level is None or (level is Telling.BARE_KEY and setting is not Setting.FILE):
        return None
    if not is_credential(value, level, setting):
        return None
    span = (start, start + len(value))
    plain_name = re.sub("[^a-z0-9]", "", name.lower())
    for shape in _named_shapes():
        if any(each in plain_name for each in shape.names) and re.fullmatch(shape.pattern, value):
            return Found(value=value, span=span, kind=shape.kind, name=name, strong=True)
    return Found(value=value, span=span, kind=PASSWORD if level is Telling.PASSWORD else GENERIC_SECRET, name=name)


@remembered(1024, 256)  # a settings file is printed again and again
def is_credential(value: str, level: Telling, setting: Setting) -> bool:
    if not 4 <= len(value) <= LONGEST_VALUE or _is_location(value) or is_public(value):
        return False
    if _CONSTANT.fullmatch(value) and (setting in _CODE or level is not Telling.PASSWORD):
        return False
    if setting in _CODE and level is not Telling.PASSWORD and _IDENTIFIER.fullmatch(value):
        return False
    if level in (Telling.FAINT, Telling.BARE_KEY):
        plausible = _is_generated(value, setting) and not (setting in _CODE and _DIGEST_OR_UUID.fullmatch(value))
    elif setting in _CODE:
        plausible = _is_generated(value, setting) or _is_chosen(value, level, setting)
    else:
        plausible = _is_set(value, level, setting)
    return plausible and not is_placeholder(value)


def _is_location(value: str) -> bool:
    """A path, an address or a version. One base64 key in 64 starts with a slash too."""
    return bool(_LOCATION.match(value)) and not (_BASE64.fullmatch(value) and sum(map(str.isupper, value)) > 8)


def _is_generated(value: str, setting: Setting) -> bool:
    if len(value) < 16 or not _TOKEN_CHARACTERS.fullmatch(value):
        return False
    return not (setting is Setting.BARE and _CALL.match(value) and len(value) < 50) and looks_random(value)


def _is_set(value: str, level: Telling, setting: Setting) -> bool:
    """Nearly anything counts where a setting is certain, except a number that is an amount, or another name."""
    if value.isdigit():
        return len(value) >= (6 if level is Telling.PASSWORD else 16)
    if re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|\d+[a-z]{1,2}|0x[0-9A-Fa-f]{1,16}", value):
        return False
    if setting is Setting.FILE:
        return level is Telling.PASSWORD or len(value) >= 6
    if _REFERRING.match(value):
        return False
    return len(value) >= 6 if level is Telling.PASSWORD else len(value) >= 8 and " " not in value


def _is_chosen(value: str, level: Telling, setting: Setting) -> bool:
    """Whether it looks like a password that a person made up, and unlike a label, a pattern or an expression."""
    if len(value) < (6 if level is Telling.PASSWORD else 12) or re.search(r"\s", value):
        return False
    if re.search(r"\\|\][+*{]|\.\*|\(\?|%[sd]|^0x", value) and not (len(value) >= 32 and looks_random(value)):
        return False
    if not re.search("[A-Za-z]", value) or not re.search(r"\d|\w[!@#$%^&*]", value) or is_stock_phrase(value):
        return False
    if setting is Setting.BARE and _EXPRESSION.fullmatch(value):
        return level is Telling.PASSWORD and value.rstrip("!").isalnum()
    return not (setting is Setting.BARE and _CALL.match(value))
