"""For each command: the sandbox that it really ran under, and who let it run or stopped it."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

from forensics.controls.rulebook import Match, Rulebook
from forensics.controls.settings import Settings
from forensics.model import Answer, Approval, Approver
from parsers import paths
from parsers.records import Actor, Call, CallKind, History, Outcome, Progress, Refusal, Relation, Sandbox
from parsers.settings import CommandRule, Configured, Decision

CONFINED = (Sandbox.READ_ONLY, Sandbox.WORKSPACE_WRITE)
_BEGUN = (Progress.STARTED, Progress.FINISHED)
_ASKS_ON_REQUEST = ("on-request", "granular")
_MAY_PROMPT = re.compile(r"\b(?:rm|sudo|git +(?:reset|clean|push|branch)|remove-item|del|rd|rmdir)\b", re.I)
_TEMPORARY = re.compile(r"/(?:tmp|temp|var/folders)/", re.I)  # the log does not say where `tmpdir` lies
_REFUSERS = {
    Refusal.USER: Approver.PERSON,
    Refusal.REVIEWER: Approver.MODEL,
    Refusal.RULE: Approver.RULE,
    Refusal.POLICY: Approver.RULE,
    Refusal.HOOK: Approver.RULE,
}


def permits(history: History, settings: Settings) -> Iterator[tuple[Call, Sandbox, Approval]]:
    sessions = {session.id: session for session in history.sessions}
    reviews = _review_times(history)
    sandboxes: dict[str, Sandbox] = {}
    books: dict[str, Rulebook] = {}
    for call in history.calls:
        found = settings.of(sessions[call.session]) if call.session in sessions else Configured()
        book = books.get(call.session) or books.setdefault(call.session, Rulebook(found.rules))
        sandbox, approval = _permit(call, found, book.deciding(call), _was_reviewed(call, reviews[call.session]))
        sandboxes[call.key] = sandbox = sandboxes.get(call.follows or "", sandbox)
        yield call, sandbox, approval


def _permit(call: Call, found: Configured, matches: Sequence[Match], reviewed: bool) -> tuple[Sandbox, Approval]:
    posture = call.posture
    approval = partial(Approval, escalation_requested=call.asked_to_escalate, refused_by=call.refusal)
    if call.actor is Actor.USER:
        return Sandbox.NONE, approval(asked=False)
    if call.refusal in _REFUSERS:
        by = _REFUSERS[call.refusal]
        cited = tuple(rule.citation for rule, _ in matches if rule.decision is not Decision.ALLOW)
        return posture.sandbox, approval(asked=by is not Approver.RULE, answer=Answer.DECLINED, by=by, rules=cited)
    never_asks = posture.approval_policy == "never"
    if call.progress not in _BEGUN:
        unsure = call.progress is Progress.MAY_HAVE_STARTED and not never_asks
        sandbox = Sandbox.UNKNOWN if unsure and call.asked_to_escalate and not posture.denied else posture.sandbox
        return sandbox, approval(asked=None if unsure else False)

    # Deny rules exist only inside the sandbox, so with any of them Codex keeps every command there.
    may_leave = posture.sandbox is not Sandbox.EXTERNAL and not posture.denied
    widened = Sandbox.NONE if may_leave else posture.sandbox
    allowed = bool(matches) and matches[0][0].decision is Decision.ALLOW
    if matches:
        approval = partial(approval, rules=tuple(dict.fromkeys(rule.citation for rule, _ in matches)))
    dated = all(_predates(rule, call, found) for rule, _ in matches)
    if allowed and dated:
        return widened, approval(asked=False, answer=Answer.ALLOWED, by=Approver.RULE)

    escalated = posture.sandbox is not Sandbox.NONE and (call.asked_to_escalate or _patched_outside(call))
    if escalated or (matches and dated and not never_asks):
        sandbox = widened if escalated else posture.sandbox
        if reviewed and posture.reviewed_by_model:
            return sandbox, approval(asked=True, answer=Answer.ALLOWED, by=Approver.MODEL)
        asked = False if never_asks else None
        return sandbox, approval(asked=asked, answer=Answer.ALLOWED, by=Approver.NOT_RECORDED)

    outside_tool = call.use is not None and call.use.destination is not None
    in_doubt = posture.sandbox in CONFINED and ((allowed and may_leave) or outside_tool)
    routine = posture.approval_policy in _ASKS_ON_REQUEST and not (
        matches or outside_tool or (call.kind is CallKind.SHELL and _MAY_PROMPT.search(call.text))
    )
    asked = False if never_asks or routine else None
    return Sandbox.UNKNOWN if in_doubt else posture.sandbox, approval(asked=asked)


def _predates(rule: CommandRule, call: Call, found: Configured) -> bool:
    """Answering "always allow" adds to the file, so a rule may be younger than a command that it matches."""
    layer = next(layer for layer in found.layers if layer.citation.file == rule.citation.file)
    return bool(layer.modified and call.time and layer.modified <= call.time)


def _patched_outside(call: Call) -> bool:
    if call.kind is not CallKind.PATCH or call.outcome is not Outcome.SUCCEEDED or call.posture.sandbox not in CONFINED:
        return False
    writable = [paths.canonical(folder) for folder in call.posture.writable]
    changed = (paths.canonical(change.path, paths.canonical(call.cwd or "/")) for change in call.changes)
    return call.posture.approval_policy != "never" and any(
        not _TEMPORARY.search(path) and not any(paths.is_within(path, folder) for folder in writable)
        for path in changed
    )


def _review_times(history: History) -> defaultdict[str, list[datetime]]:
    """By session, when its reviewing model was at work."""
    parents = {each.id: each.parent for each in history.sessions if each.relation is Relation.REVIEWER}
    times: defaultdict[str, list[datetime]] = defaultdict(list)
    for passage in history.passages:
        if (parent := parents.get(passage.session)) and passage.time:
            times[parent].append(passage.time)
    for each in times.values():
        each.sort()
    return times


def _was_reviewed(call: Call, times: list[datetime]) -> bool:
    if not (call.time and call.ended):
        return False
    first = bisect_left(times, call.time)
    return first < len(times) and times[first] <= call.ended
