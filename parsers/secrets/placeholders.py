"""Tells a value that someone could use from one that only stands where a credential would."""

import base64
import re
from itertools import pairwise
from typing import Any

import orjson

from parsers.lazy import lazy_regex

_WORD = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PIECE = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SAMPLE = 512  # characters of a value that are enough to judge it by


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# One of these makes a value a stand-in, unless the value is random and holds the word by chance.
_STAND_IN_WORDS = word_set(
    """your yours example sample dummy fake mock mocked stub placeholder redacted masked hidden removed omitted todo
    tbd fixme insert replace paste enter here goes invalid wrong bogus foo foobar xxx xxxx test testing fixture change
    censored filtered scrubbed"""
)
# Long enough not to turn up by chance, even in a random token.
_STAND_IN_TEXT = lazy_regex(
    "|".join(
        spelling
        for word in word_set(
            "example sample dummy placeholder redacted changeme change_me change-me changeit replaceme your_ your- "
            "notreal notareal not-a-real not_a_real fake_ fake- fakekey faketoken testkey testtoken xxxxxx"
        )
        for spelling in (word, word.upper(), word.title())
    )
)
# The words from which defaults, labels and type names are made.
_STOCK_WORDS = word_set(
    """a an the my some any no not is of to in for new old super very top really real long strong secure insecure
    random good bad valid correct other another same default dev development local localhost demo ci prod production
    staging secret secrets password passwords passwd pass pwd pw passphrase token tokens key keys api apikey access
    auth refresh session client app jwt bearer basic oauth private shared signing credential credentials user username
    admin root guest db database postgres postgresql mysql mariadb mongo redis rabbitmq minio elastic value string str
    text bytes int uint array base utf sha md none null nil undefined true false yes on off set unset empty missing
    present required optional enabled disabled unknown found abc def xyz bar baz qwerty hello world name id me hash
    exists defined configured loaded provided available rotated changed unchanged updated matches from
    hashed encrypted proxy anonymous env inherit read write only use unused sk pk live ghp xoxb glpat proj ant"""
)
_STOCK_PHRASE = lazy_regex(f"(?:{'|'.join(sorted(_STOCK_WORDS | _STAND_IN_WORDS, key=len, reverse=True))})++")
# Which letters commonly follow each letter in English.
_FOLLOWERS = word_set(
    """a:bcdgiklmnprstuvwxy b:aeijlorsuy c:acehiklorstu d:adeilorsu e:acdefgilmnopqrstvwxy f:aefilorstu g:aeghilnorsu
    h:aeiot i:abcdefglmnoprstvxz k:eis l:adeilopstuy m:abeimopsu n:acdefgiklnopstuv o:abcdfgiklmnoprstuvwy
    p:aehiloprstuy q:u r:acdefgiklmnoprstuvy s:acehiklopstuwy t:acdehilmoprstuy u:abcdefgilmnprst v:aeio
    w:aehinors x:ceipt y:inpst z:ei"""
)
_COMMON_PAIRS = frozenset((entry[0], follower) for entry in _FOLLOWERS for follower in entry[2:])
_LEET = str.maketrans("0134@$5", "oieaass")

_REFERENCE = lazy_regex(
    r"""\$\{[A-Za-z_]|\$\([\w./-]+\ |\$\([A-Z_]+\)|\{\{[\ .]|%\(\w+\)s|\{[A-Za-z_][\w.]*(?:![rs])?\}
    |^\d{4}-\d\d-\d\d(?:$|[T\ ]\d\d:)|^(?i:len|length|size|chars)[:=]\d+$|^\\?\|\^?[A-Za-z_]+(?:=|\\?\||$)
    |\.\.\.|…|\*\*\*|[•●█]
    |^(?:\$[({]|\#\{|\{\{|<%|<[A-Za-z]|&lt;|&\#|`|![A-Z][a-z]+\ |[<\[{(].*[>\]})]$|\{[a-z_.]+[\[(])|\[secret:
    |^(?:\$[A-Za-z_]\w*+(?:$|[:./\[$\\-])|\$\d$|%\w+%$|%[sdvrq]$|@\w+@$|__\w+__$)
    |\$[A-Z]+_[A-Z_]+
    |^(?:op|vault|ssm|sm|env|file|keyring|secretref|arn|ref\+\w+):|^ENC[\[(]|^encrypted:""",
    re.VERBOSE,
)
_PUBLIC = lazy_regex(
    r"""pk_(?:live|test)_|pk\.eyJ|pk-lf-|sb_publishable_|phc_|rzp_(?:live|test)_|age1
    |(?:AKIA|ASIA)[A-Z0-9]{16}(?:$|[/%])
    |AWS4-HMAC|(?:AC|SK)[0-9a-f]{32}$|ssh-(?:rsa|dss|ed25519)|ecdsa-sha2|AAAA[BCE][23][NV]|-----BEGIN|LS0tLS1CRUdJTiBDRVJU
    |(?i:sha|md)\d{1,3}[-:=]|\$(?:2[abxy]|[156y]|apr1|argon2\w*|scrypt|pbkdf2[\w-]*)\$|pbkdf2[_:]|SCRAM-SHA""",
    re.VERBOSE,
)
# How keys that providers and the OAuth standards print in their documentation end.
_DOCUMENTED_ENDINGS = tuple(
    word_set(
        """T1zdp7dc lWgH4olfQ2 69Ae178B4a KBHBeksoGMGw== V1u123ew11 K5PALDsaw
        zCsicMWpAA Qx2TlKWIA B5f-4.1JqM gX1fBat3bV h480djs93hd8"""
    )
)


def words_of(text: str) -> list[str]:
    """`dbPassword`, `DB_PASSWORD` and `db-password2` all give `db` and `password`."""
    return [word.lower() for word in _WORD.findall(text)]


def looks_random(value: str) -> bool:
    """Whether a machine drew these characters, as against a person joining words."""
    value = value[:_SAMPLE]
    pieces = _PIECE.findall(value)
    length = sum(map(len, pieces))
    if length < 10 or _is_patterned(value):
        return False
    words = [piece for piece in pieces if len(piece) > 2 and _is_wordlike(piece.lower())]
    return sum(map(len, words)) < 0.55 * length


def _is_wordlike(piece: str) -> bool:
    rare = sum(pair not in _COMMON_PAIRS for pair in pairwise(piece))
    return rare <= len(piece) // 6 and not re.fullmatch("[a-f]+", piece)


def _is_patterned(value: str) -> bool:
    """Whether most of it repeats or counts: `0000…`, `abcdef123456`, `a1b2c3d4`, `deadbeefdeadbeef`."""
    codes = [ord(character) for character in value[:_SAMPLE].lower() if character.isalnum()]
    if len(codes) < 6:
        return len(set(codes)) < 2
    if len(set(zip(codes, codes[1:], codes[2:], strict=False))) <= (len(codes) - 2) * 0.6:
        return True
    steps = (list(pairwise(codes)), list(zip(codes, codes[2:], strict=False)))
    return any(sum(0 <= after - before <= 1 for before, after in pairs) > 0.64 * len(pairs) for pairs in steps)


def jwt_claims(value: str) -> dict[str, Any]:
    """The claims of a JSON Web Token; none if it is not one."""
    if not value.startswith("eyJ") or value.count(".") != 2:
        return {}
    try:
        claims = orjson.loads(base64.urlsafe_b64decode(value.split(".")[1] + "=="))
    except ValueError:
        return {}
    return claims if isinstance(claims, dict) else {}


def is_dummy_token(value: str, prefix: str = "") -> bool:
    """For a value in a provider's format: whether it was typed by hand or taken from documentation."""
    claims = jwt_claims(value)
    if claims.get("sub") == "1234567890" or claims.get("iss") == "supabase-demo":
        return True
    body = value.removeprefix(prefix)
    return value.endswith(_DOCUMENTED_ENDINGS) or bool(_STAND_IN_TEXT.search(body)) or _is_patterned(body)


def is_public(value: str) -> bool:
    """Publishable keys, key ids, public keys and hashes."""
    return bool(_PUBLIC.match(value)) or jwt_claims(value).get("role") == "anon"


def is_stock_phrase(value: str) -> bool:
    """Whether it is everyday words with at most a number or some disguise: `Password123!`, `s3cr3t`."""
    plain = value.lower().rstrip("0123456789!")
    spellings = ("".join(words_of(value)), "".join(words_of(plain.translate(_LEET))))
    return any(_STOCK_PHRASE.fullmatch(each) for each in spellings) and not looks_random(value)


def is_placeholder(value: str) -> bool:
    """Whether `value` is empty, a reference, a redaction, an instruction, a stock default or a documented example."""
    value = value.strip()
    if _REFERENCE.search(value[:_SAMPLE]) or is_dummy_token(value):
        return True
    if looks_random(value):
        return False
    words = words_of(value)
    if not _STAND_IN_WORDS.isdisjoint(words):
        return True
    return bool(re.fullmatch(r"[A-Za-z_. -]+", value) and _STOCK_PHRASE.fullmatch("".join(words)))
