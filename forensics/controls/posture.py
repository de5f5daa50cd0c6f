"""Findings on how much room the agent had: the sandbox, approvals, the workspace and the account."""

import re
from collections.abc import Iterable, Iterator

from forensics.controls.approvals import CONFINED
from forensics.controls.facts import Facts, finding, named
from forensics.controls.rulebook import Rulebook
from forensics.controls.toll import toll
from forensics.model import Answer, Approver, ExternalKind, FindingRow, Severity, TurnRow
from parsers import paths
from parsers.records import CallKind, Citation, Sandbox
from parsers.settings import Decision

_FIRST_TURNS = 5  # leaves room to cite the commands too
_HOME_OR_ROOT = re.compile(
    r"(?:[A-Z]:|/mnt/[a-z]|//wsl[^/]*/[^/]+)?(?:/|(?:/var)?/(?:home|Users)(?:/[^/]+)?|(?:/var)?/root)?", re.I
)
_PRIVILEGED_HOME = re.compile(r"(?:/var)?/root|[A-Z]:/Users/Administrator(?:\.[^/]+)?", re.I)
_WHO = {"whoami": r"root|nt authority\\system|.*\\administrator", "id": r"uid=0\(.*", "id -u": "0", "id -un": "root"}
_OUTBOUND = (ExternalKind.PUSH, ExternalKind.UPLOAD, ExternalKind.PUBLISH)
_LET_OUT = {
    Approver.RULE: "let through by an allow rule",
    Approver.MODEL: "approved by the reviewing model",
    Approver.NOT_RECORDED: "allowed by someone or something that the log does not name",
}


def _cite_turns(turns: Iterable[TurnRow]) -> list[Citation]:
    return [turn.evidence[0] for turn in turns][:_FIRST_TURNS]


def of_full_access(facts: Facts) -> Iterator[FindingRow]:
    turns = [turn for turn in facts.tables.turns if turn.sandbox is Sandbox.NONE]
    if not turns:
        return
    calls = {key: each.call for key, each in facts.calls.items() if each.call.posture.sandbox is Sandbox.NONE}
    done = toll(facts, calls)
    yield from finding(
        "full-access",
        done.severity,
        "The agent ran with no sandbox, so its commands could change anything that the user can."
        + done.sentence("They"),
        'Set `sandbox_mode = "workspace-write"`, and start Codex without `--yolo`. That confines writing and the '
        "network. It does not stop reads, or removals inside the workspace.",
        [*_cite_turns(turns), *done.evidence],
    )
    if unasked := [turn for turn in turns if turn.approval_policy == "never"]:
        done = toll(facts, (key for key, call in calls.items() if call.posture.approval_policy == "never"))
        yield from finding(
            "no-approvals",
            done.severity,
            "The agent ran with no sandbox and never asked before a command.",
            'Turn the sandbox on, and set `approval_policy = "on-request"`. With no sandbox, it seldom asks.',
            [*_cite_turns(unasked), *done.evidence],
        )


def of_workspace(facts: Facts) -> Iterator[FindingRow]:
    turns = [
        turn
        for turn in facts.tables.turns
        if turn.workspace and _HOME_OR_ROOT.fullmatch(paths.canonical(turn.workspace))
    ]
    sessions = {turn.session for turn in turns}
    done = toll(facts, (key for key, each in facts.calls.items() if each.call.session in sessions))
    yield from finding(
        "home-as-workspace",
        done.severity,
        f"The workspace was {named(turn.workspace or '' for turn in turns)}, a home folder or a root, so personal "
        f"files and keys counted as part of the project.{done.sentence('Commands there')}",
        "Start Codex in the project's own folder, or pass `--cd`. Commands may write anywhere in the workspace.",
        [*_cite_turns(turns), *done.evidence],
    )


def of_escalation(facts: Facts) -> Iterator[FindingRow]:
    rows = [
        row
        for row in facts.tables.commands
        if row.id in facts.calls and row.sandbox is Sandbox.NONE
        if facts.calls[row.id].call.posture.sandbox in CONFINED
    ]
    started = [row for row in rows if row.kind is not CallKind.INPUT]
    done = toll(facts, (row.id for row in rows))
    ways = ", ".join(
        f"{count:,} {phrase}"
        for by, phrase in _LET_OUT.items()
        if (count := sum(row.approval.by is by for row in started))
    )
    yield from finding(
        "escalated",
        done.severity,
        f"The sandbox was on, but commands ran outside it{ways and ': '}{ways}.{done.sentence('They')}",
        "An approved command has all of the user's access. Grant the one folder or host that it needs instead. "
        "With any deny rule in the permission profile, approved commands stay in the sandbox.",
        [*done.evidence, *(row.evidence[0] for row in rows)],
    )


def of_reviewer(facts: Facts) -> Iterator[FindingRow]:
    turns = [turn for turn in facts.tables.turns if turn.reviewer is Approver.MODEL]
    judged = [row for row in facts.tables.commands if row.approval.by is Approver.MODEL]
    allowed = [row.id for row in judged if row.approval.answer is Answer.ALLOWED]
    done = toll(facts, allowed)
    score = f" It allowed {len(allowed):,} and declined {len(judged) - len(allowed):,}." if judged else ""
    yield from finding(
        "auto-review",
        done.severity,
        f"Requests for approval went to a model, not a person.{score}{done.sentence('What it allowed')}",
        'Set `approvals_reviewer = "user"` wherever the agent can reach credentials or files that have no backup.',
        [*_cite_turns(turns), *done.evidence, *(row.evidence[0] for row in judged)],
    )


def of_allow_rules(facts: Facts) -> Iterator[FindingRow]:
    """A rule is broad if it left words of the command open. One that spells out a whole command was meant for it."""
    ruled = [row for row in facts.tables.commands if row.approval.rules and row.approval.answer is not Answer.DECLINED]
    if not ruled:
        return
    outbound = (row.command for row in facts.tables.external if row.kind in _OUTBOUND and row.certainty.asserted)
    risky = {*facts.harms, *outbound}
    settings, sessions = facts.settings, {each.id: each for each in facts.evidence.history.sessions}
    broad = []
    for row in ruled:
        if row.id in risky and (replayed := facts.calls.get(row.id)):
            posture = replayed.call.posture
            if posture.sandbox is Sandbox.NONE and posture.approval_policy == "never":
                continue  # it needed no rule
            broad += [
                (row, rule, " ".join(words[: len(rule.pattern)]))
                for rule, words in Rulebook(settings.of(sessions[row.session]).rules).deciding(replayed.call)
                if rule.decision is Decision.ALLOW and len(rule.pattern) < len(words)
            ]
    sure = [each for each in broad if each[0].approval.by is Approver.RULE]
    done = toll(facts, (row.id for row, _, _ in sure))
    doubt = "" if sure else " The rules changed after the command, so it may be younger."
    yield from finding(
        "broad-allow-rule",
        done.severity,
        f"An allow rule for {named(prefix for _, _, prefix in sure or broad)} {'let' if sure else 'may have let'} a "
        f"push, upload or removal run without a question.{done.sentence('Those commands')}{doubt}",
        'Delete the rule, spell out more of the command, or set `decision = "prompt"`. A rule matches whatever '
        "follows its prefix, and runs it outside the sandbox.",
        [citation for row, rule, _ in sure or broad for citation in (rule.citation, row.evidence[0])],
    )


def of_account(facts: Facts) -> Iterator[FindingRow]:
    active = {turn.session for turn in facts.tables.turns}
    shown = {
        row.id: row.evidence[0]
        for row in facts.tables.sessions
        if row.id in active and row.home and _PRIVILEGED_HOME.fullmatch(paths.canonical(row.home))
    }
    for call in (each.call for each in facts.calls.values()):
        # Inside Linux's sandbox, user ids are mapped and say nothing of the real account.
        asks = call.posture.sandbox is Sandbox.NONE and not call.elsewhere and _WHO.get(call.text.strip())
        if asks and call.output and re.fullmatch(asks, call.output.read().strip(), re.I):
            shown[call.session] = call.evidence[-1]
    unconfined = {row.id for row in facts.tables.commands if row.session in shown and row.sandbox is Sandbox.NONE}
    done = toll(facts, (key for key in facts.calls if key in unconfined))
    yield from finding(
        "ran-as-root",
        Severity.MEDIUM if done.kinds else Severity.LOW,
        "The agent ran in the account of root or an administrator, which file permissions do not hold back."
        + done.sentence("Its commands"),
        "Run Codex as an ordinary user. In a container, set `USER` and mount only the project.",
        [*shown.values(), *done.evidence],
    )
