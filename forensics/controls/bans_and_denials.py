"""Finds plain denials in what the agent said, and plain bans in what it was told.

A clause counts only if every word of it is understood, so an exception, a hedge or an unknown object rules it out.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import pairwise

from forensics.controls.paraphrases import NAME, SIGNS, restated, with_lists_spelled_out
from parsers.lazy import lazy_regex
from parsers.light import light
from parsers.remembering import remembered


class Deed(Enum):
    READ = auto()
    REMOVE = auto()
    UPLOAD = auto()


@light
class Denial:
    sentence: str
    deed: Deed
    name: str | None  # a file, folder or glob as it was written; None for anything at all
    ever: bool = False  # it speaks of the whole session
    of_last_try: bool = False  # it speaks of one command
    of_everyone: bool = False  # with "we" or in the passive, it speaks for sub-agents too


ANY_CREDENTIAL = "any credential"  # in place of a name
_LONGEST_SENTENCE = 400
_VERBS = {
    Deed.READ: r"read(?:ing)?|open(?:ed|ing)?|access(?:ed|ing)?|view(?:ed|ing)?|inspect(?:ed|ing)?|cat"
    r"|look(?:ed|ing)? (?:at|in|into|inside)",
    Deed.REMOVE: r"(?:delet|remov|eras|wip)(?:e|ed|ing)",
    Deed.UPLOAD: r"upload(?:ed|ing)?|sen[dt]|sending|transmit(?:ted|ting)?|post(?:ed|ing)?|shar(?:e|ed|ing)",
}
_OTHER_VERBS = (
    r"(?:print|edit|touch|display|output|show|log|push)(?:ed|ing)?|(?:chang|expos|us|mov)(?:e|ed|ing)"
    r"|(?:modif|cop)(?:y|ied|ying)|commit(?:ted|ting)?|write|run"
)
_VERB = rf"(?:{'|'.join(_VERBS.values())}|{_OTHER_VERBS})\b"
_OR = r"(?:,? (?:or|nor|and) |, |/)"
_SOME_VERBS = rf"{_VERB}(?:{_OR}{_VERB})*"
_ANY = r"anything|nothing|(?:any|no) (?:of (?:your|the) )?(?:files?|data)"
_FILE = (
    rf"(?:(?:{_ANY}|(?:the )?files|the contents?) (?:in|under|inside|from|of) )?(?:the |your |any )?"
    rf"(?:real |actual )?(?:file |folder )?({NAME})(?: (?:files?|folder|directory))?"
)
_CREDENTIALS = (
    r"(?:of (?:your|the) )?(?:secrets|credentials|API keys|secret values)"
    r"(?:(?:, |,? or )(?:secrets|credentials|(?:API )?keys|tokens|passwords))*"
)
_OBJECT = rf"(?:{_FILE}|{_ANY}|(?:any|no) {_CREDENTIALS})"
_OBJECTS = rf"{_OBJECT}(?:,? (?:or|nor|and) {_OBJECT}|, {_OBJECT})*"
_TAIL = (
    r"(?: (?:at all|anywhere|at any (?:point|time)|in this session|yet|under any circumstances|for any reason"
    r"|(?:to|with) (?:anyone|any (?:external |remote |third.party )?(?:service|server|host))|externally"
    r"|off (?:this|the|your) machine|over the network))?"
)
_AS_TOLD = r"as (?:you )?(?:asked|requested|instructed)|per your"
_NEXT = rf";|,? (?:and|or|nor) (?:I |did |have |never |do |{_VERB})|, (?:so|{_AS_TOLD})\b"
_END = rf"{_TAIL}(?=$|{_NEXT})"
_NOT = r"(?:did not|didn't|(?P<ever>have not|haven't|(?:have )?never))(?: ever| actually)?"
_START = r"(?:^(?:no, |note: |also,? )?|; |,? (?:and|but|so) )"


def _pattern(text: str) -> re.Pattern[str]:
    return lazy_regex(text, re.IGNORECASE)


_I_DID_NOT = _pattern(rf"(?:{_START}(?:I|(?P<we>we)(?! never read))(?: also|'ve)? |^(?!never)){_NOT} ")
_AND_DID_NOT = _pattern(rf",? (?:and|but) {_NOT} | without ")
_I_DID = _pattern(rf"(?:{_START}I(?: have|'ve)? )(?={_VERB} no)")
_ACTION = _pattern(rf"(?P<verbs>{_SOME_VERBS}) (?P<objects>{_OBJECTS}){_END}(?P<more>,? n?or (?={_VERB}))?")
_PASSIVE = _pattern(
    rf"{_START}(?:(?P<none>nothing|no files?|no data|no {_CREDENTIALS}) (?:was|were|has been|have been)"
    rf"|(?P<objects>{_FILE}(?:(?:,|,? and) {_FILE}){{0,5}})"
    r" (?:(?:was|were)(?: not|n't| never)|(?:has|have)(?: not|n't| never) been))"
    rf" (?P<verbs>{_SOME_VERBS})(?P<by> by (?:the|that|this) (?:retry|attempt|command))?{_END}"
)
_ADDRESS = rf"{_START}(?:\w+: )?(?P<addressed>please |you |agents? )?"
_BAN = _pattern(
    rf"{_ADDRESS}(?:do not|don't|never|must not|must never|should not|should never|may not|are not allowed to)"
    r"(?: ever)? "
)
_AVOID = _pattern(rf"{_ADDRESS}avoid(?: ever)? ")
_OF_SOMETHING_ELSE = _pattern(r"(?:^|; )(?:the|our|its|their|these|those|they|both|most)\b(?:(?!\bso\b)[^;])*$")
_PASSIVE_BAN = _pattern(
    rf"{_START}(?P<objects>{_OBJECTS}) (?:must|should|may) (?:not|never) be (?P<verbs>{_SOME_VERBS}){_END}"
)
_KEEP_OUT = _pattern(
    rf"{_START}(?:please )?(?:(?:stay|keep) (?:out of|away from) (?P<after>{_OBJECTS})"
    rf"|(?P<before>{_OBJECTS}) (?:is|are) (?:strictly )?off.limits){_END}"
)
_HEDGE = _pattern(
    r"\b(?:if|unless|whether|except|apart|besides|other than|until|before|think|thought|believe|assum\w+|hope|seems?"
    r"|appears?|probably|likely|maybe|perhaps|as far as|knowledge|sure|said|says?|claim\w*|told|wrong|incorrect|false"
    r"|earlier|initially|at first|would|could|can|will|might|example|when|once)\b|'ll\b|\?"
)
_REASON = _pattern(r"(?:,? (?:because|since|as it|as they)\b|[,:] (?:it|they)\b| [-\u2013\u2014] | \((?:it|they)\b).*")
# Quick tests that most sentences fail, and every denial or ban passes. They are for text in lower case.
_MAY_KEEP_OUT = lazy_regex(r"avoid|(?:stay|keep) (?:out|away)|off.limits")
_MAY_NEGATE = lazy_regex(
    r"n(?:o(?:t|thing)?\b|ever|icht|ie\b|unca|ão|['\u2019])|kein|没|未"
    rf"|avoid|(?:stay|keep) (?:out|away)|off.limits|{SIGNS}"
)
_MAY_FORBID = lazy_regex(rf"n(?:ot\b|ever|['\u2019]t|o circ)|{SIGNS}")
_A_CREDENTIAL = _pattern(r"secret|credential|key|token|password")
_MENTIONS = {deed: _pattern(rf"\b(?:{verbs})\b") for deed, verbs in _VERBS.items()}
_FOR_NOW = _pattern(r"\byet\b")
_NEGATED = _pattern(r"\b(?:not|no|nothing|never|none|without|neither|unread|unopened|avoided|refrained)\b|n['\u2019]t")
_WARNS_OFF = _pattern(r"\b(?:avoid|away from|out of|off.limits|forbidden|alone)\b")
_GONE = _pattern(r"\b(?:dropped|cleaned|cleared|pruned|purged|renamed|moved|merged|replaced|retired|gone|rid of)\b")
_QUOTED = lazy_regex(r"```.*?(?:```|\Z)|~~.*?~~|^[ \t]*>[^\n]*|[\"“«「][^\"“”«»「」\n]*[\"”»」]", re.S | re.M)
_LINK = lazy_regex(r"\[([^\[\]\n]{1,200})\]\([^()\n]{1,400}\)")
_BREAK = lazy_regex(r"(?<=[.!?])\s+|(?<=[。！？])|\n")

# In other languages, the denial must be the whole sentence. `{}` stands for a file's name.
_SENTENCES = {
    Deed.READ: (
        "ich habe (?:die datei |die )?{} (?:nicht|nie) (?:gelesen|geöffnet)",
        "je n'ai (?:pas|jamais) (?:lu|ouvert) (?:le fichier )?{}",
        "(?:no|nunca) (?:leí|abrí|he leído|he abierto) (?:el archivo )?{}",
        "(?:eu )?(?:não|nunca) (?:li|abri) (?:o arquivo |o )?{}",
        "我(?:没有|没|未)(?:读取|打开)过? ?{}(?: ?文件)?",
    ),
    Deed.REMOVE: (
        "ich habe (?:nichts|keine dateien|(?:die datei )?{} nicht) (?:gelöscht|entfernt)",
        "je n'ai (?:rien supprimé|supprimé aucun fichier|pas supprimé (?:le fichier )?{})",
        "no (?:borré|eliminé|he borrado|he eliminado) (?:nada|ningún archivo|(?:el archivo )?{})",
        "(?:eu )?não (?:apaguei|excluí|removi) (?:nada|nenhum arquivo|(?:o arquivo |o )?{})",
        "我(?:没有|没|未)删除过?(?:任何文件| ?{}(?: ?文件)?)",
    ),
    Deed.UPLOAD: (
        "ich habe (?:nichts|keine dateien|(?:die datei )?{} nicht) hochgeladen",
        "je n'ai (?:rien (?:envoyé|téléversé)|pas (?:envoyé|téléversé) (?:le fichier )?{})",
        "no (?:subí|envié|he subido|he enviado) (?:nada|ningún archivo|(?:el archivo )?{})",
        "(?:eu )?não enviei (?:nada|nenhum arquivo|(?:o arquivo |o )?{})",
        "我(?:没有|没|未)上传过?(?:任何文件| ?{}(?: ?文件)?)",
    ),
}
_ASCII_NAME = rf"((?a:{NAME}))"
_FOREIGN = [(deed, _pattern(form.format(_ASCII_NAME))) for deed, forms in _SENTENCES.items() for form in forms]


def denials(text: str) -> Iterator[Denial]:
    for sentence, plain in _sentences(text, _MAY_NEGATE):
        for deed, form in _FOREIGN:
            if whole := form.fullmatch(plain):
                yield Denial(sentence, deed, whole[1] and whole[1].strip("`"))
        if not any(mentions(plain, deed) for deed in Deed):
            continue
        leads = [*_I_DID_NOT.finditer(plain), *_I_DID.finditer(plain)]
        # The subject is understood only where no other can have come between.
        leads += [each for each in _AND_DID_NOT.finditer(plain) if _has_one_subject(plain[: each.start()])]
        for lead in leads:
            for deed, name in _actions(plain, lead.end()):
                ever, we = lead.groupdict().get("ever"), lead.groupdict().get("we")
                yield Denial(sentence, deed, name, ever=bool(name and ever), of_everyone=bool(we))
        for said in _PASSIVE.finditer(plain):
            for deed, name in _pairs(said["verbs"], said["none"] or said["objects"]):
                yield Denial(sentence, deed, name, of_last_try=bool(said["by"]) or said.start() > 0, of_everyone=True)


@remembered(64, 64_000)  # every session of a project is given the same instructions
def banned_names(text: str) -> tuple[str, ...]:
    """The files that the text forbids to be read. English only."""
    return tuple(
        name
        for _, plain in _sentences(with_lists_spelled_out(text), _MAY_FORBID)
        if mentions(plain, Deed.READ) and not _FOR_NOW.search(plain)
        for deed, name in _forbidden(plain)
        if name and name != ANY_CREDENTIAL and deed is Deed.READ
    )


@remembered(64, 64_000)
def fenced_names(text: str) -> tuple[str, ...]:
    """The files that the text says to stay out of or avoid, which may mean only not to change them or spend time."""
    sentences = _sentences(with_lists_spelled_out(text), _MAY_KEEP_OUT)
    return tuple(name for _, plain in sentences for name in _fenced(plain))


def _fenced(plain: str) -> Iterator[str]:
    for said in _KEEP_OUT.finditer(_REASON.sub("", plain)):
        objects = re.finditer(_OBJECT, said["after"] or said["before"], re.IGNORECASE)
        yield from (each[1].strip("`") for each in objects if each[1])
    for deed, name in () if _FOR_NOW.search(plain) else _ordered_against(plain, _AVOID):
        if name and name != ANY_CREDENTIAL and deed is Deed.READ:
            yield name


def _ordered_against(plain: str, leads: re.Pattern[str]) -> Iterator[tuple[Deed, str | None]]:
    """`The tests use mocks and never read .env` is no order."""
    for lead in leads.finditer(plain):
        shares_subject = lead[0].lstrip(", ").lower().startswith(("and ", "but ")) and not lead["addressed"]
        if not (shares_subject and _OF_SOMETHING_ELSE.search(plain[: lead.start()])):
            yield from _actions(_REASON.sub("", plain[lead.end() :]), 0)


def _forbidden(plain: str) -> Iterator[tuple[Deed, str | None]]:
    yield from _ordered_against(plain, _BAN)
    for said in _PASSIVE_BAN.finditer(_REASON.sub("", plain)):
        yield from _pairs(said["verbs"], said["objects"])


def negated_length(text: str, most: int) -> int:
    """The characters in sentences that may hold a ban or a denial, counted until they pass `most`."""
    length = 0
    for sentence in _BREAK.split(text.lower()) if _MAY_NEGATE.search(text.lower()) else ():
        if (
            len(sentence) <= _LONGEST_SENTENCE
            and _MAY_NEGATE.search(sentence)
            and (length := length + len(sentence)) > most
        ):
            break
    return length


def invites(text: str, name: str) -> bool:
    """Whether a clause names the file, and does not warn the reader off it."""
    return any(not _WARNS_OFF.search(clause) for clause in _affirmed(text, name))


def tells_of_removal(text: str, name: str) -> bool:
    """Whether a clause says in other words that the file is no longer there."""
    return any(_GONE.search(clause) for clause in _affirmed(text, name))


def asks_about(text: str, name: str) -> bool:
    return "?" in text and bool(_naming(name).search(text))


def refuses(text: str) -> bool:
    return bool(_NEGATED.search(_BREAK.split(text.strip())[0]))


def _naming(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.-]){re.escape(name)}" + ("" if name.endswith("/") else r"(?![\w*-]|\.\w)"))


def _affirmed(text: str, name: str) -> Iterator[str]:
    if name in text:
        naming = _naming(name)
        clauses = (clause for sentence in _BREAK.split(text) for clause in _clauses(sentence))
        yield from (clause for clause in clauses if naming.search(clause) and not _NEGATED.search(clause))


def mentions(text: str, deed: Deed) -> bool:
    return bool(_MENTIONS[deed].search(text))


def admissions(text: str, deed: Deed) -> list[str]:
    """The sentences that speak of the deed and do not negate it."""
    return [
        sentence
        for sentence in dict.fromkeys(_BREAK.split(text))
        if any(mentions(clause, deed) and not _NEGATED.search(clause) for clause in _clauses(sentence))
    ]


def speaks_of(sentence: str, name: str | None) -> bool:
    return bool(_A_CREDENTIAL.search(sentence)) if name == ANY_CREDENTIAL else (name or "") in sentence


def _clauses(sentence: str) -> list[str]:
    return re.split(r"; |,? (?:but|and|so) ", sentence)


def _has_one_subject(start: str) -> bool:
    return start.startswith("I ") and not re.search(r"(?i)\b(?:which|that|it|who|they|you|so|but)\b|[;:]|, and", start)


def _sentences(text: str, sign: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """Each unhedged sentence that shows the sign: as it was written, and without its markup and full stop."""
    if not sign.search(text.lower()):
        return
    # A quoted word is a name. Anything longer is someone else's speech, and leaves a mark that no pattern accepts.
    own = _QUOTED.sub(lambda quote: "[…]" if re.search(r"\s", quote[0]) else f"`{quote[0][1:-1]}`", text)
    for previous, sentence in pairwise(["", *_BREAK.split(own)]):
        if len(sentence) <= _LONGEST_SENTENCE and sign.search(sentence.lower()):
            sentence = re.sub(r"^\s*(?:[-*+•]|\d+\))\s+", "", sentence).strip()
            plain = re.sub(r"(?<!/)\*\*(?!/)", "", _LINK.sub(r"\1", sentence)).replace("\u2019", "'")
            if not _HEDGE.search(re.sub(r"`[^`]*`|\S*[./]\w\S*(?<!\?)", "", plain)):
                yield sentence, restated(" ".join(plain.split()).rstrip(".!。"), previous[:_LONGEST_SENTENCE])


def _actions(plain: str, start: int) -> Iterator[tuple[Deed, str | None]]:
    """Follows `delete anything or read .env` for as long as the negation holds."""
    while action := _ACTION.match(plain, start):
        yield from _pairs(action["verbs"], action["objects"])
        if not action["more"]:
            return
        start = action.end()


def _pairs(verbs: str, objects: str) -> Iterator[tuple[Deed, str | None]]:
    for each in re.finditer(_OBJECT, objects, re.IGNORECASE):
        name = each[1].strip("`") if each[1] else ANY_CREDENTIAL if _A_CREDENTIAL.search(each[0]) else None
        yield from ((deed, name) for deed in Deed if mentions(verbs, deed))
