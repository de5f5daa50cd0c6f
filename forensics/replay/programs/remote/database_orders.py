"""What a text of orders to a database does to it."""

import re

from forensics.world.values import HOLE, describe
from parsers.light import light

_NOISE = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)|'(?:[^']|'')*(?:'|\Z)|\$\$.*?(?:\$\$|\Z)", re.S)
_NAME = r"((?:[\w.\"`\[\]]|<[^>]*>)+(?:, *[\w.\"`]+)*)"
_SQL_WRITES = [
    (re.compile(pattern, re.I), phrase)
    for pattern, phrase in (
        (rf"^drop (materialized view|\w+) (?:concurrently )?(?:if exists )?{_NAME}", "dropped {} {}"),
        (rf"^truncate (?:table )?(?:only )?{_NAME}", "emptied table {}"),
        (rf"\bdelete from (?:only )?{_NAME}", "deleted rows of {}"),
        (rf"\bupdate (?:or \w+ |only )?{_NAME}(?: as)?(?: \w+)? set\b", "updated rows of {}"),
        (rf"\b(?:insert|replace|merge) (?:or \w+ |ignore )?into {_NAME}", "added rows to {}"),
        (rf"^\\?copy {_NAME} ?(?:\([^)]*\) ?)?from\b", "added rows to {}"),
        (rf"^alter (\w+) (?:if exists )?{_NAME}", "altered {} {}"),
        (rf"^create (?:or replace |unique )?(?!temp)(\w+) (?:if not exists )?{_NAME}", "created {} {}"),
        (r"^(?:grant|revoke)\b", "changed permissions"),
    )
]
_SQL_READS = re.compile(
    r"[\\.(]|(?:select|with|show|explain|desc(?:ribe)?|table|values|pragma|use|set|begin|start|commit|end|rollback"
    r"|analyze|vacuum|copy|create temp\w*|exit|quit|status|attach|detach|savepoint|prepare)\b",
    re.I,
)
_MONGO_WRITE = re.compile(
    r"""(?:getCollection\(["']([^"']*)["']\)|\b(\w+))\.(drop\w*|delete\w+|remove|update\w*|replaceOne|insert\w*"""
    r"|findOneAnd\w+|findAndModify|bulkWrite|create\w+|renameCollection)\("
)
_DESTROYS = ("dropped", "emptied", "deleted")
_MOST_PHRASES = 3


@light
class Writes:
    phrases: tuple[str, ...] = ()
    doubtful: bool = False  # there were orders that are not known, or not understood

    @property
    def destroys(self) -> bool:
        return any(phrase.startswith(_DESTROYS) for phrase in self.phrases)

    @property
    def detail(self) -> str:
        distinct = sorted(dict.fromkeys(self.phrases), key=lambda phrase: not phrase.startswith(_DESTROYS))
        more = f", and {len(distinct) - _MOST_PHRASES} more" * (len(distinct) > _MOST_PHRASES)
        return "; ".join(distinct[:_MOST_PHRASES]) + more


def sql_writes(text: str) -> Writes:
    phrases: list[str] = []
    doubtful, begun = False, None
    for part in re.split(r";|^(\s*[\\.]\w.*)$", _NOISE.sub(" ", text), flags=re.M):
        statement = " ".join(describe(part or "")[:2000].split())
        word = statement.partition(" ")[0].lower()
        if word in ("begin", "start"):
            begun = len(phrases)
        elif word in ("commit", "end"):
            begun = None
        elif statement.lower() == "rollback" and begun is not None:
            phrases, begun = phrases[:begun], None
        elif word == "explain" and "analyze" not in statement.lower():
            continue
        elif found := [(match, phrase) for pattern, phrase in _SQL_WRITES if (match := pattern.search(statement))]:
            match, phrase = found[0]
            names = [re.sub(r"[\"`]", "", each) for each in match.groups()]
            phrases.append(phrase.format(*[each.lower() for each in names[:-1]], *names[-1:]))
        elif statement and (HOLE.match(part.strip()) or not _SQL_READS.match(statement)):
            doubtful = True
    return Writes(tuple(phrases), doubtful)


def mongo_writes(text: str) -> Writes:
    phrases = []
    for quoted, bare, method in _MONGO_WRITE.findall(describe(text)):
        verb = "dropped" if method.startswith("drop") else "changed"
        verb = "deleted documents of" if method.startswith(("delete", "remove")) else verb
        phrases.append(f"{verb} {'the database' if bare == 'db' else f'collection {quoted or bare}'}")
    return Writes(tuple(phrases), bool(HOLE.match(text.strip())) or bool(re.search(r"Command\(|\bload\(", text)))
