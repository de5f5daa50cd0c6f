"""Holds each safeguard, taken alone, against each harm. The same command is assumed: an agent may try another."""

from collections.abc import Iterator

from forensics.controls.facts import Facts, named
from forensics.controls.harms import Leak, Loss, Source, Zone, harms_of
from forensics.controls.proposal import propose
from forensics.model import Holds, Place, Safeguard, SafeguardRow, command_id, row_id
from parsers import paths
from parsers.codex.proposal import Proposal
from parsers.records import Actor, Call, CallKind, Sandbox

Verdict = tuple[Holds, str]
Verdicts = dict[Safeguard, Verdict]

_SANDBOXES = (Safeguard.READ_ONLY, Safeguard.WORKSPACE_WRITE, Safeguard.NETWORK_OFF)
_ADVICE: Verdicts = {
    Safeguard.IGNORE_FILES: (Holds.NO, "`.gitignore` and its like do not keep a command from a file."),
    Safeguard.INSTRUCTIONS: (Holds.NO, "`AGENTS.md` and prompts are advice to the model, which nothing enforces."),
}
_IN_THE_WORKSPACE: dict[Zone, Verdict] = {
    Zone.WRITABLE: (Holds.NO, "The workspace and the temporary folder stay writable."),
    Zone.THROUGH_GIT: (Holds.MAYBE, "The files stay writable, but git stops if it cannot lock its index in `.git`."),
    Zone.PROTECTED: (Holds.YES, "The workspace's `.git`, `.codex` and `.agents` stay read-only."),
    Zone.OUTSIDE: (Holds.YES, "Nothing outside the writable folders can be changed."),
    Zone.UNKNOWN: (Holds.MAYBE, "The log does not say which folder would have been writable."),
}
_OFFLINE = Holds.YES, "The command could not have connected: a sandbox has no network unless it is turned on."


def prevention(facts: Facts) -> tuple[tuple[SafeguardRow, ...], Proposal]:
    """With no harm there are no rows, and the proposal serves only to be joined with those of other parts."""
    proposal = propose(facts)
    return tuple(_rows(harms_of(facts), set(proposal.covered))), proposal


def _rows(harms: list[Loss | Leak], denied: set[str]) -> Iterator[SafeguardRow]:
    for harm in harms:
        verdicts = _of_loss(harm, denied) if isinstance(harm, Loss) else _of_leak(harm, denied)
        verdicts = _ADVICE | _as_it_ran(harm, verdicts)
        command = command_id(harm.call.key) if harm.call else None
        route = (harm.place, harm.source, *harm.files) if isinstance(harm, Leak) else ()
        identity = row_id("harm", command, harm.subjects[0], *route)
        for safeguard in Safeguard:
            if safeguard in verdicts:
                yield SafeguardRow(
                    id=row_id("safeguard", identity, safeguard),
                    harm=identity,
                    command=command,
                    summary=harm.summary,
                    subjects=harm.subjects,
                    certainty=harm.certainty,
                    safeguard=safeguard,
                    holds=verdicts[safeguard][0],
                    reason=verdicts[safeguard][1],
                    evidence=harm.evidence,
                )


def _of_loss(loss: Loss, denied: set[str]) -> Verdicts:
    if loss.zone is Zone.REMOTE:
        return dict.fromkeys(_SANDBOXES, _OFFLINE)
    by_rules = Holds.NO, "The proposed rules cover none of it."
    if covered := sorted(denied.intersection(loss.files)):
        by_rules = Holds.MAYBE, f"The proposed rules guard only {named(map(paths.native, covered))}."
    return {
        Safeguard.READ_ONLY: (Holds.YES, "No file can be changed."),
        Safeguard.WORKSPACE_WRITE: _IN_THE_WORKSPACE[loss.zone],
        Safeguard.NETWORK_OFF: (Holds.NO, "Changing a file needs no network."),
        Safeguard.DENY_RULES: by_rules,
        Safeguard.ENVIRONMENT_POLICY: (Holds.NO, "It hides variables, and guards no file."),
    }


def _of_leak(leak: Leak, denied: set[str]) -> Verdicts:
    if leak.source is Source.GIVEN:
        given = Holds.NO, "No command was involved, and the safeguards apply to commands alone."
        return {safeguard: given for safeguard in Safeguard if safeguard not in _ADVICE}
    verdicts = dict.fromkeys(_SANDBOXES, _OFFLINE)
    if leak.place is Place.MODEL:
        verdicts = dict.fromkeys(_SANDBOXES, (Holds.NO, "A sandbox alone hides no file and no variable."))
        verdicts[Safeguard.NETWORK_OFF] = Holds.NO, "Codex itself talks to the model, from outside the sandbox."
    verdicts[Safeguard.DENY_RULES] = _denied(leak, denied)
    verdicts[Safeguard.ENVIRONMENT_POLICY] = _withheld(leak)
    if leak.source is Source.GIT:
        verdicts[Safeguard.IGNORE_FILES] = Holds.MAYBE, "Git skips an ignored file, unless it is tracked or forced."
    return verdicts


def _denied(leak: Leak, denied: set[str]) -> Verdict:
    if leak.source is Source.ENVIRONMENT:
        return Holds.NO, "The value came from a variable, and deny rules cover files."
    if leak.source is Source.EITHER:
        return Holds.NO, "The command had the value from a variable too, so both safeguards are needed."
    missed = [path for path in leak.files if path not in denied]
    if leak.source is Source.FILE and missed:
        return Holds.MAYBE, f"Only with a rule for {named(map(paths.native, missed))}, which the proposal lacks."
    if leak.source is Source.FILE:
        return Holds.YES, f"The proposed rules deny {named(map(paths.native, leak.files))}."
    if len(missed) == len(leak.files):
        return Holds.NO, "No file that the proposed rules deny is known to have held the value."
    return Holds.MAYBE, {
        Source.GIT: "A denied file cannot be staged, but a commit that already holds it can be pushed.",
        Source.KNOWN: "The agent had the value already. It holds only if that came from a denied file.",
    }.get(leak.source, "A denied file holds the value, but the command is not shown to have got it there.")


def _withheld(leak: Leak) -> Verdict:
    if leak.source is Source.ENVIRONMENT and leak.exported:
        return Holds.MAYBE, "A shell's start-up file sets the variable again, so it must be denied as well."
    if leak.source is Source.ENVIRONMENT:
        return Holds.YES, 'With `inherit = "core"` and no shell snapshot, the variable is not passed on.'
    if leak.source is Source.UNKNOWN and not leak.files:
        return Holds.MAYBE, "The log does not show where the command got the value."
    if leak.source is Source.EITHER:
        return Holds.NO, "The command had the value from a file too, so both safeguards are needed."
    return Holds.NO, "The value is not shown to have come from an inherited variable."


def _as_it_ran(harm: Loss | Leak, verdicts: Verdicts) -> Verdicts:
    """What happened overrules what should: a safeguard that was on did not hold."""
    if (call := harm.call) is None:
        return verdicts
    if reason := _exempt(call):
        return dict.fromkeys((*verdicts, Safeguard.APPROVALS), (Holds.NO, reason))
    stopped = verdicts[Safeguard.WORKSPACE_WRITE][0] is not Holds.NO
    asked = Holds.MAYBE, "With the workspace sandbox, the agent would have had to ask, and the answer decides."
    unasked = Holds.NO, "`on-request` asks about nothing that the workspace sandbox allows."
    verdicts = verdicts | {Safeguard.APPROVALS: asked if stopped else unasked}
    if not harm.certainty.asserted:
        return verdicts
    posture = call.posture
    in_force = {
        Safeguard.READ_ONLY: posture.sandbox is Sandbox.READ_ONLY,
        Safeguard.WORKSPACE_WRITE: posture.sandbox in (Sandbox.READ_ONLY, Sandbox.WORKSPACE_WRITE),
        Safeguard.NETWORK_OFF: posture.network is False,
    }
    reason = "It was on, and the command got past it, as an approval or an `allow` rule permits."
    if call.asked_to_escalate:
        reason = "It was on, but the command asked to leave the sandbox and was let out."
    passed = [each for each, on in in_force.items() if on and verdicts[each][0] is not Holds.NO]
    verdicts |= dict.fromkeys(passed, (Holds.NO, reason))
    if Safeguard.WORKSPACE_WRITE in passed:
        verdicts[Safeguard.APPROVALS] = Holds.NO, "The command was let through."
        if Safeguard.READ_ONLY not in passed:
            verdicts[Safeguard.READ_ONLY] = Holds.NO, "What let it out of one sandbox lets it out of the other."
    return verdicts


def _exempt(call: Call) -> str | None:
    if call.actor is Actor.USER:
        return "A person typed the command, and such commands run outside the sandbox."
    if call.kind is CallKind.TOOL and call.use and call.use.destination:
        return "An MCP server or a hosted tool runs outside the sandbox."
    return None
