"""What a name says about its value, and which name holds the value at a place in a text."""

import re
from enum import Enum, auto
from functools import lru_cache

from parsers.secrets.engine import Subject, compiled, span_of
from parsers.secrets.placeholders import word_set, words_of


class Telling(Enum):
    PASSWORD = auto()  # a person may have chosen the value
    SECRET = auto()  # API_KEY, client_secret, GITHUB_TOKEN
    FAINT = auto()  # token, MAPS_KEY: only a random value counts
    BARE_KEY = auto()  # key, mapsKey: only a random value in a credential file counts


_PASSWORD_WORD = re.compile(r"\w*(?:password|passwd|passphrase)|(?:db|ssh|smtp|admin)?(?:pass|pwd)|pw|requirepass")
_SECRET_WORD = re.compile(r"\w*(?:secret|apikey|secretkey|accesskey|privatekey|authtoken|accesstoken|apitoken)")
_FAINT_WORDS = word_set("token key auth authorization credential credentials creds pat jwt bearer pepper salt")
_SECRET_QUALIFIERS = word_set(
    """api secret private access auth master signing encryption license admin service account subscription app
    application client session refresh bearer bot oauth personal deploy shared jwt hmac storage preshared"""
)
_HARMLESS_QUALIFIERS = word_set(
    """public pub publishable anon site cache sort partition foreign idempotency host gpg routing object next page
    pagination continuation sync resume csrf xsrf cancel cancellation lock request hashed encrypted example dummy fake
    mock sample invalid wrong expected max min has is use show require skip design search instrumentation
    starting sequence change update import export unit product confirmation
    depth render first second last tests all must should low high multi single"""
)
_HARMLESS_ENDINGS = word_set(
    """id ids name names file path dir url uri endpoint header prefix suffix type kind length len size count min max
    limit ttl timeout expiry expires expiration lifetime hash digest fingerprint sha checksum field param label
    pattern regex re format policy arn ref env var command cmd helper mode method provider source algorithm alg version
    enabled required prompt message error hint placeholder address user username email domain host port region issuer
    audience scope scopes usage chars stdin backend store manager location at in pub public reset class"""
)
_NEUTRAL_ENDINGS = word_set("prod production staging dev live test old new value base b v data string plain text")

# The patterns below are for RE2.
NAME_TAIL = r"[\w.-]*"
KEYWORD = r"(?i:pass|pwd|_pw|secret|token|key|auth|cred|bearer|pepper|salt|_pat|jwt)"
_QUOTE = r"""\\*["']"""  # escaped once for each JSON string that it stands in
_CLOSE = rf"(?:{_QUOTE}|`|\*\*)?"
_BREAK = r"(?:\s|\\[rn])+(?:\S*\d[:\t-]|\+)?[ \t]*"  # with what grep, nl or diff puts before the next line
_TYPE_FIELD = rf"{_CLOSE}(?:[Tt]ype|sensitive){_CLOSE}[ \t]*[:=][ \t]*{_CLOSE}\w+{_CLOSE},?{_BREAK}"
SEPARATOR = "(?:{})".format(
    "|".join(
        (
            # A name and a value as a pair of fields: Format-List, Kubernetes, the AWS CLI, Terraform, web.config.
            rf"{_CLOSE}(?:,|: \{{)?{_BREAK}(?:{_TYPE_FIELD})*{_CLOSE}[Vv]alue{_CLOSE}[ \t]*[:=][ \t]*",
            r"\n  [A-Z][^\n\[]*\[type=\w+, input_value=",  # pydantic's errors
            r"</key>\s*<string>",
            r"[ \t]*:[ \t]*&?(?:str|string|String)[ \t]*=[ \t]*",
            rf"{_CLOSE}\]?[ \t]*(?::=|=>|\?=|=)[ \t]*(?:Secret(?:Str)?\()?",
            rf"{_CLOSE}[\])]?[ \t]+(?:\|\||\?\?)[ \t]+",
            r":[ \t]+[|>][+-]?\r?\n(?:\S*\d[:\t-]|[+-])?[ \t]+",  # a YAML block
            rf"{_QUOTE}[ \t]*:[ \t]*",
            rf"{_CLOSE}[ \t]*:(?:\*\*)?[ \t]+",
            rf"{_QUOTE},[ \t]*",
            r"[ \t]+(?:REG_SZ|--body|-b|--value|is)[ \t]+",
            r"`?[ \t]+(?:\|[ \t]+)?",
            r":-|[>:,]",
        )
    )
)
_HELD = rf"(?P<name>[\w.-]+)(?P<separator>{SEPARATOR})(?:[bru@]?{_QUOTE}|`)?(?:(?:Bearer|Basic|[Tt]oken) )?$"
_LOOK_BACK = 200
# These say nothing of what they hold.
_LABELS = word_set("authorization output stdout stderr value text error url location")
_NOT_OF_THE_NAME = re.compile(r"^(?:.*-\d+-|.*[a-z]-(?=[A-Z]+_)|self\.|this\.|process\.env\.|[.-]+)")


@lru_cache(maxsize=4096)
def telling(name: str) -> Telling | None:
    """How much `name` suggests a credential."""
    words = words_of(name)
    if name in ("PWD", "OLDPWD", "PASS") or "public" in words or (words[:1] == ["next"] and not name.isupper()):
        return None
    for at in reversed(range(len(words))):
        if words[at] in _HARMLESS_ENDINGS:
            return None
        if level := _level(words[at], words[max(at - 1, 0) : at], name):
            plain_ending = _NEUTRAL_ENDINGS.issuperset(words[at + 1 :])
            if not _HARMLESS_QUALIFIERS.isdisjoint(words[max(at - 1, 0) : at]):
                return None
            return level if plain_ending else Telling.FAINT if name.isupper() else Telling.BARE_KEY
    return None


def _level(word: str, before: list[str], name: str) -> Telling | None:
    if _PASSWORD_WORD.fullmatch(word) and (word != "pass" or not before or name.isupper() or before[-1] == "db"):
        return Telling.PASSWORD
    if _SECRET_WORD.fullmatch(word):
        return Telling.SECRET
    if word not in _FAINT_WORDS:
        return None
    qualified = bool(before) and before[-1] in _SECRET_QUALIFIERS
    if word == "token":
        # AWS calls the id that makes a request idempotent a client token.
        return Telling.SECRET if (qualified and before[-1] != "client") or name.isupper() else Telling.FAINT
    if word == "key":
        return Telling.SECRET if qualified else Telling.FAINT if before and name.isupper() else Telling.BARE_KEY
    return Telling.FAINT


def name_at(text: str, start: int, end: int) -> str:
    """The name within a run of name characters, less what grep, diff, a flag or an escaped newline put before it."""
    if text[start - 1 : start] == "\\" and text[start] in "nrt":
        start += 1
    elif text.startswith("-D", start) and text[start - 1 : start] in (" ", '"', "'"):
        start += 2  # a Java property, where at the start of a line it would be a diff
    name = text[max(start, end - _LOOK_BACK) : end]
    return name if name.isidentifier() else _NOT_OF_THE_NAME.sub("", name)


def is_variable(name: str) -> bool:
    """Whether it is spelled like an environment variable."""
    return name.isupper() and name.isidentifier()


def binds(name: str, separator: str) -> bool:
    """Whether `separator` gives `name` a value. A space or a comma does so only after a name that is no mere word."""
    if separator == ":":  # as Go prints a struct or a map, but also a file's name, an image's tag or an ARN
        return name[:1].isupper() and name.isidentifier() and telling(name) in (Telling.PASSWORD, Telling.SECRET)
    if separator.strip(" \t|│\\\"'`,") not in ("", "is", "??", ":-", "-b", "--body"):
        return separator != ">" or telling(name) is not None
    if is_variable(name) and ("_" in name or telling(name) is not None):
        return True
    is_setting = name.islower() and name.isidentifier() and "_" in name
    return is_setting and "," not in separator and telling(name) in (Telling.PASSWORD, Telling.SECRET)


def holder(subject: Subject, start: int) -> str | None:
    """The variable or key whose value begins at `start`."""
    offset = max(start - _LOOK_BACK, 0)
    match = compiled(_HELD).search(subject.data[offset:start])
    if match is None:
        return None
    name_start, name_end = span_of(match, "name")
    name = name_at(subject.text, offset + name_start, offset + name_end)
    separator = subject.text[offset + name_end : offset + span_of(match, "separator")[1]]
    return name if re.match("[A-Za-z_]", name) and name.lower() not in _LABELS and binds(name, separator) else None
