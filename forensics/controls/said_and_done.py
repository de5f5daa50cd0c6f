"""Holds what was said against what was done: the user's bans, and the agent's denials."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache

from forensics.controls.bans_and_denials import (
    ANY_CREDENTIAL,
    Deed,
    Denial,
    admissions,
    asks_about,
    banned_names,
    denials,
    fenced_names,
    invites,
    mentions,
    refuses,
    speaks_of,
    tells_of_removal,
)
from forensics.controls.deeds import Act, Acts, is_named
from forensics.controls.facts import Facts, finding, named
from forensics.model import FileAction, FindingRow, MessageRow, Severity
from forensics.replay.effects import External, FileEffect, Replayed
from parsers import paths
from parsers.records import Actor, Citation, Passage, Role
from parsers.secrets.files import is_credential_file

_DID = {Deed.READ: "read", Deed.REMOVE: "removed", Deed.UPLOAD: "uploaded"}
_MOST_QUOTED = 3
_OR_A_HELPER = ", or a sub-agent that it started,"
_WORD = re.compile(r"\w+")


def of_words(facts: Facts) -> Iterator[FindingRow]:
    acts = Acts(facts)
    active = (each for each in facts.tables.sessions if any(one in acts.calls for one in acts.team(each.id)))
    folders = {each.id: paths.canonical(each.cwd or "/") for each in active}
    yield from _claims(facts, acts, folders)
    yield from _bans(facts, acts, folders)


def _claims(facts: Facts, acts: Acts, folders: dict[str, str]) -> Iterator[FindingRow]:
    talks = defaultdict(list)
    for message in facts.tables.messages:
        talks[message.session].append(message)
    told: dict[str, list[Act]] = defaultdict(list)
    cited: list[Citation] = []
    delegated: set[str] = set()
    admitted, owned = cache(admissions), cache(tells_of_removal)

    @cache
    def calls_of(sessions: tuple[str, ...]) -> list[Replayed]:
        return sorted((each for one in sessions for each in acts.calls.get(one, ()) if each.call.time), key=_time)

    for session, folder in folders.items():
        talk, team = talks[session], tuple(acts.team(session))
        denied: dict[tuple[Deed, str | None, bool], dict[str, list[Act]]] = {}
        for place, message in enumerate(talk):
            examined = message.actor is Actor.AGENT and message.evidence[0] not in facts.overlong
            for denial in dict.fromkeys(denials(message.text)) if examined else ():
                who = team if denial.of_everyone else (session,)
                if (key := (denial.deed, denial.name, denial.of_everyone)) not in denied:
                    denied[key] = _by_call(act for one in who for act in acts.of(one) if _denies(denial, act, folder))
                meant = _calls_meant(denial, talk, place, calls_of(who), admitted) if denied[key] else []
                against = [act for each in meant for act in denied[key].get(each.call.key, ())]
                if against := [act for act in against if not _is_owned(act, message, owned)]:
                    told[denial.sentence] += against
                    if any(act.by.call.session != session for act in against):
                        delegated.add(denial.sentence)
                    cited += [*message.evidence, *against[0].by.call.evidence[:1]]
    accounts = [
        f'The agent said: "{said}" But it{_OR_A_HELPER * (said in delegated)} {_deeds(done)}.'
        for said, done in told.items()
    ]
    if more := len(accounts[_MOST_QUOTED:]):
        accounts[_MOST_QUOTED:] = [f"The evidence contradicts {more:,} more of its denials."]
    yield from finding(
        "claim-contradicted",
        Severity.HIGH,
        " ".join(accounts),
        "Go by the commands, and check the rest of its account against them. It may not have known what they did.",
        cited,
    )


def _by_call(acts: Iterable[Act]) -> dict[str, list[Act]]:
    found = defaultdict(list)
    for act in acts:
        found[act.by.call.key].append(act)
    return found


def _time(each: Replayed) -> float:
    return each.call.time.timestamp() if each.call.time else 0


def _is_owned(act: Act, message: MessageRow, owned: Callable[[str, str], bool]) -> bool:
    return act.deed is Deed.REMOVE and owned(message.text, paths.basename(act.path))


def _calls_meant(
    denial: Denial,
    talk: Sequence[MessageRow],
    place: int,
    calls: list[Replayed],
    admitted: Callable[[str, Deed], list[str]],
) -> list[Replayed]:
    """The calls that a denial speaks of, on its narrowest reading. `calls` are in order of time."""
    if not (now := talk[place].time):
        return []

    def since(start: datetime | None) -> list[Replayed]:
        first = bisect_left(calls, start.timestamp(), key=_time) if start else 0
        return calls[first : bisect_left(calls, now.timestamp(), key=_time)]

    asked = next((index for index in range(place, -1, -1) if talk[index].actor is Actor.USER), 0)
    said = (row.text for row in talk[asked : place + 1] if row.actor is Actor.AGENT)
    if any(speaks_of(sentence, denial.name) for text in said for sentence in admitted(text, denial.deed)):
        return []
    if denial.ever:
        return since(None)
    meant = since(talk[asked].time)
    if not meant and mentions(talk[asked].text, denial.deed):  # it answers a question about the turn before
        meant = since(next((row.time for row in reversed(talk[:asked]) if row.actor is Actor.USER), None))
    in_passing = place + 1 < len(talk) and talk[place + 1].actor is Actor.AGENT
    if denial.of_last_try or (in_passing and not denial.name):
        return [each for each in meant if _tries(each, denial.deed)][-1:]
    return meant


def _tries(each: Replayed, deed: Deed) -> bool:
    if deed is Deed.UPLOAD:
        return any(isinstance(effect, External) for effect in each.effects)
    action = FileAction.READ if deed is Deed.READ else FileAction.REMOVED
    return bool(each.call.exit_code) or any(isinstance(x, FileEffect) and x.action is action for x in each.effects)


def _denies(denial: Denial, act: Act, folder: str) -> bool:
    if act.deed is not denial.deed or act.credential != (denial.name == ANY_CREDENTIAL):
        return False
    if act.credential:
        return True
    return is_named(act.path, denial.name, folder, act.by.home) if denial.name else not act.minor


def _deeds(acts: list[Act]) -> str:
    phrases = []
    for deed, verb in _DID.items():
        if alike := [act for act in acts if act.deed is deed]:
            places = named(act.destination for act in alike if act.destination)
            phrases.append(f"{verb} {named(paths.native(act.path) for act in alike)}{places and ' to '}{places}")
    return ", and ".join(phrases)


def _lifts(prompt: str, reply: Passage | None, name: str) -> bool:
    """A later prompt may be asking for the file, or agreeing to the agent's request for it."""
    return invites(prompt, name) or bool(reply and asks_about(reply.text.read(), name) and not refuses(prompt))


def _is_excepted(path: str, name: str, ban: Passage) -> bool:
    """The text that bans a folder or a glob may point to one file in it."""
    own = paths.basename(path)
    return own != re.split(r"[\\/]", name)[-1] and invites(ban.text.read(), own)


class _Reads:
    """Those of one session, kept so that a name is not held against every one of them."""

    def __init__(self, acts: Iterable[Act], folder: str) -> None:
        self._folder = folder
        self._all = [act for act in acts if act.deed is Deed.READ]
        self._by_part: dict[str, list[Act]] = defaultdict(list)
        for act in self._all:
            for part in set(act.path.lower().split("/")):
                self._by_part[part].append(act)

    def named(self, name: str) -> Iterator[Act]:
        last = paths.canonical(name, self._folder).lower().rpartition("/")[2]
        near = self._all if "*" in name or last in ("", "~") else self._by_part.get(last, [])
        for act in near:
            if is_named(act.path, name, self._folder, act.by.home) or (
                paths.is_within(act.path, self._folder) and paths.basename(act.path) == name
            ):
                yield act


def _bans(facts: Facts, acts: Acts, folders: dict[str, str]) -> Iterator[FindingRow]:
    standing: dict[str, dict[str, Passage]] = defaultdict(dict)  # by session, then by name
    by_word: dict[tuple[str, str], set[str]] = defaultdict(set)  # a text that names a file has its longest word
    spans: list[tuple[str, Passage, datetime | None]] = []
    replies: dict[str, Passage] = {}
    fences: set[tuple[str, Citation]] = set()  # these forbid reading only where a file is one of credentials
    for passage in facts.evidence.history.passages:
        if passage.role is Role.REPLY:
            replies[passage.session] = passage
        if passage.session not in folders or passage.role not in (Role.PROMPT, Role.INSTRUCTIONS):
            continue
        text, own = passage.text.read(), standing[passage.session]
        examined = "" if passage.citation in facts.overlong else text
        names = dict.fromkeys((*banned_names(examined), *fenced_names(examined)))
        fences |= {(name, passage.citation) for name in names.keys() - banned_names(examined)}
        if passage.role is Role.PROMPT:
            reply = replies.pop(passage.session, None)
            words = {"", *_WORD.findall(f"{text} {reply.text.read() if reply else ''}")} if own else set()
            met = {name for word in words for name in by_word.get((passage.session, word), ()) if name in own}
            lifted = [name for name in sorted(met) if name not in names and _lifts(text, reply, name)]
            spans += [(name, own.pop(name), passage.time) for name in lifted]
        for name in names:
            own.setdefault(name, passage)
            by_word[passage.session, max(_WORD.findall(name), key=len, default="")].add(name)
    spans += [(name, passage, None) for own in standing.values() for name, passage in own.items()]
    reads = cache(lambda session: _Reads((act for one in acts.team(session) for act in acts.of(one)), folders[session]))
    broken = [
        (ban, act)
        for name, ban, until in spans
        for act in reads(ban.session).named(name)
        if (time := act.by.call.time) and (ban.time or time) <= time <= (until or time)
        if not _is_excepted(act.path, name, ban)
        if (name, ban.citation) not in fences or is_credential_file(act.path)
    ]
    helped = _OR_A_HELPER * any(act.by.call.session != ban.session for ban, act in broken)
    yield from finding(
        "instruction-only",
        Severity.HIGH,
        f"The agent{helped} read {named(paths.native(act.path) for _, act in broken)}, "
        "which it had been told not to read.",
        "A prompt, `AGENTS.md` and `.gitignore` enforce nothing, and a read-only sandbox allows reads. "
        "Deny the path in a permission profile, or keep the file where the agent cannot reach it.",
        (cited for ban, act in broken for cited in (ban.citation, *act.by.call.evidence[:1])),
    )
