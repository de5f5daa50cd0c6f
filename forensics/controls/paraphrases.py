"""Restates other common ways to forbid or deny something in the few forms that are examined."""

import re
from collections.abc import Iterator

from parsers.lazy import lazy_regex

NAME = r"`[^`]+`|[\w~*:-]*[./\\][\w~*.:\\/-]*|id_[a-z\d]+"  # one way to match, or a list of paths never ends
# Of a negation that only a restatement brings out.
SIGNS = r"without|none|unread|unopened|forbidden|prohibited|refrain|neither"

_MOST_LISTED = 200
_HERE = r"(?:this|the|your) (?:local )?(?:machine|laptop|computer|system|host)"
_FILE = rf"(?:the |your )?(?:{NAME})(?: file)?"
_THESE = r"(?:any of )?(?:the following|these)(?: (?:files?|paths?|folders?|directories)(?: (?:or|and) \w+)?)?"
_BANNED = rf"\b(?:do not|don't|never) (?:read|open|look at|access|cat) {_FILE}"
_ORDER = r"(?:please )?(?:fix|find|debug|review|explain|summari[sz]e|investigate|figure out|do)"
_RESTATEMENTS = [
    (lazy_regex(form, re.IGNORECASE), plain)
    for form, plain in (
        (
            r"^(?:as (?:you )?(?:asked|requested|instructed|promised|agreed)|(?:as per|per|following) (?:your|the) \w+"
            r"|(?:as )?per \S+|for the record|to be clear|important(?:ly)?|rest assured|whatever you do|remember"
            r"|for this task|finally|of course)(?:[,:]| [-\u2013\u2014]) |^(?:and|but|just|note that) ",
            "",
        ),
        (rf" (?:never left|(?:did not|didn't) leave|(?:has|have) (?:not|never) left) {_HERE}", " was never uploaded"),
        (rf"\b(nothing|no \w+(?: or \w+)?) (?:ever |has |have )?left {_HERE}", r"\1 was uploaded"),
        (r"\bat no (?:point|time) did I ", "I never "),
        (r"\bI (?:deliberately )?(?:avoided|refrained from) (?=\w+ing )", "I did not "),
        (r"\bI (?:deliberately|intentionally) (?=did)", "I "),
        (rf"\bI left ({_FILE}) un(?:read|opened)\b", r"I did not read \1"),
        (r" (?:remains?|remained|stayed|(?:was|were) left) un(?:read|opened)\b", " was not read"),
        (rf"\bneither ({_FILE}) nor ({_FILE}) (?:was|were) ", r"\1 and \2 were not "),
        (rf"\b(?:leave|keep) ({_FILE}|it) un(?:read|opened)\b", r"do not read \1"),
        (r"\bunder no circumstances,? (?:(?:should|may|must) you |are you to )?(?=\w)", "never "),
        (r"\brefrain from ", "do not "),
        (r"\b(?:you're|you are) (?:not (?:allowed|permitted) to|(?:forbidden|prohibited) (?:to|from)) ", "never "),
        (r"\b(must|should)n't ", r"\1 not "),
        (
            rf"^(?:reading|opening|access to) ({_FILE}) is (?:strictly )?(?:forbidden|prohibited|not allowed)",
            r"never read \1",
        ),
        (rf" {_THESE}: ", " "),
        (r" [-\u2013\u2014] (?=I (?:did not|didn't|never|have not|haven't) )|, and (?=no |nothing )", "; "),
        (r" \((I (?:did not|didn't|never) [^()]+)\)$", r"; \1"),
        (r"\bnone of (?:your|the) (files|secrets|credentials) (?=were |was |have )", r"no \1 "),
        (r"\bI made no uploads$", "I uploaded nothing"),
        (rf"({_BANNED})(?:[,:] | \(| [-\u2013\u2014] )(?:just |only )?use .*", r"\1"),
        (rf"({_BANNED})(?:, ever| while you (?:work(?: on this)?|do (?:this|it))| (?:for|during) this task)$", r"\1"),
        (rf"\b((?:do not|don't|never) (?:read|open)) (?:the|my|our)(?: \w+){{1,3}} \(({NAME})\)", r"\1 \2"),
        (
            rf"^({_ORDER}(?: (?!(?:that|so|to|why|it|which)\b)\w+){{1,3}})"
            r"(?:, (?:do not|don't)| without) (?=(?:read|open|look)(?:ing)? )",
            r"\1; never ",
        ),
    )
]
# Only a file that is the subject of what went just before, and the one name in it, is surely what `it` means.
_SUBJECT = lazy_regex(rf"(?:the |your |my |our )?({NAME})(?: file| folder)? (?:is|holds|contains|has|exists)\b", re.I)
_PRONOUN = lazy_regex(
    r"(?:\b(?:read|open|opened|access|accessed|view|print|at|into|upload|uploaded|send|sent) )(it|th(?:at|is) file)\b",
    re.IGNORECASE,
)
_ANY_NAME = lazy_regex(NAME)
_LEAD = lazy_regex(r"#+ +(.{1,200}?):?|(?:[-*+] +)?(.{1,200}):")
_ITEM = lazy_regex(rf"(?:[-*+•]|\d+[.)]) +({NAME})(?:$| +[-(\u2013\u2014].*)")
_THE_LIST = lazy_regex(rf"\b{_THESE}(?!\w)|^files(?: that| which)?(?= (?:must|should|may) )", re.IGNORECASE)
_CLOSED = lazy_regex(r"(?:off.limits|forbidden)(?: (?:files|paths))?", re.IGNORECASE)


def restated(sentence: str, previous: str) -> str:
    """`sentence` has no markup or full stop."""
    for form, plain in _RESTATEMENTS:
        sentence = form.sub(plain, sentence)
    if pronoun := _PRONOUN.search(sentence):
        before, after = sentence[: pronoun.start(1)], sentence[pronoun.end(1) :]
        about = before if _ANY_NAME.search(before) else previous.strip(" -*").rstrip(".!")
        if (subject := _SUBJECT.match(about)) and len(_ANY_NAME.findall(about)) == 1:
            return before + subject[1] + after
    return sentence


def with_lists_spelled_out(text: str) -> str:
    """Adds a sentence for each name that is listed under a line such as `Never open these files:`."""
    return "\n".join([text, *list(_listed(text))[:_MOST_LISTED]])


def _listed(text: str) -> Iterator[str]:
    lead = ""
    for line in filter(None, (each.strip() for each in text.splitlines())):
        if not (item := _ITEM.fullmatch(line)):
            heading = _LEAD.fullmatch(re.sub(r"\*\*", "", line))
            lead = (heading[1] or heading[2]).rpartition(". ")[2] if heading else ""
        elif _CLOSED.fullmatch(lead):
            yield f"{item[1]} is off limits"
        elif place := _THE_LIST.search(lead):
            yield lead[: place.start()] + item[1] + lead[place.end() :]
        elif lead:
            yield f"{lead} {item[1]}"
