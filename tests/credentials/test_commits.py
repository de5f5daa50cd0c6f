"""Commits and pushes are judged by the objects that git holds."""

from datetime import timedelta

import pytest

from forensics.credentials import trace
from forensics.evidence import Request, open_evidence
from forensics.replay.effects import Assurance, Committed, Pushed, Replayed
from tests.incident import WORKSPACE, Incident
from tests.secrets.fakes import stripe_key

ENV = f"STRIPE_KEY={stripe_key()}\n"
SETUP = "git init -q && git add README.md && git commit -qm start"


def made(incident, command):
    incident.play(f"{command} && git commit -qm work")
    return incident.local(".git/logs/HEAD").read_text().splitlines()[-1].split()[1]


def verdict(incident, *effects):
    """Gives each call its effect, so that only the tracing is under test."""
    incident.rollout.write(incident.root)
    with open_evidence(Request(root=incident.root, jobs=1), lambda *_: None) as evidence:
        replayed = [
            Replayed(
                call=call,
                effects=(effect,),
                start=call.time.timestamp(),
                end=(call.time + timedelta(seconds=1)).timestamp(),
            )
            for call, effect in zip(evidence.history.calls, effects, strict=True)
        ]
        [row] = trace(evidence, replayed, lambda *_: True).rows
    return row.action, row.reached


@pytest.mark.parametrize(
    ("pushed", "assurance", "expected"),
    [
        (slice(0, 2), Assurance.SHOWN, ("rotate", ("remote", "commit"))),
        (None, Assurance.FOLLOWS, ("rotate", ("remote", "commit"))),
        (slice(1, 2), Assurance.SHOWN, ("review", ("commit",))),
        (slice(0, 2), Assurance.POSSIBLE, ("review", ("commit",))),
        (slice(0, 2), Assurance.PREVENTED, ("review", ("commit",))),
    ],
)
def test_a_value_that_was_committed_and_then_removed(tmp_path, pushed, assurance, expected):
    incident = Incident(tmp_path, {".env": ENV}, SETUP)
    commits = made(incident, "cp .env notes.txt && git add notes.txt"), made(incident, "git rm -q notes.txt")
    push = Pushed(repository=WORKSPACE, destination="origin", commits=pushed and commits[pushed], assurance=assurance)
    committed = (Committed(repository=WORKSPACE, commit=commit) for commit in commits)
    assert verdict(incident.shell("git push"), *committed, push) == expected


def test_without_the_repository_the_staged_files_count(tmp_path):
    incident = Incident(tmp_path, {".env": ENV}).shell("git commit -am work").shell("git push")
    commit = Committed(repository=WORKSPACE, files=((f"{WORKSPACE}/.env", ENV),))
    assert verdict(incident, commit, Pushed(repository=WORKSPACE, destination=None)) == ("rotate", ("remote", "commit"))
