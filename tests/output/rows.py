"""Builders of small cases. Times are seconds after noon; a command's id is its line in the log."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from forensics import model
from forensics.model import Certainty, CredentialAction, FileAction, Place, Understanding
from forensics.output.case_folder import write_case
from forensics.output.stored.masking import Masker, masked
from forensics.output.stored.part_folder import write_part
from parsers.records import Actor, CallKind, Citation, GapKind, Outcome, Sandbox, SourceFile

LOG = "/home/ann/.codex/sessions/rollout.jsonl"


def at(seconds):
    return None if seconds is None else datetime(2026, 3, 1, 12, tzinfo=UTC) + timedelta(seconds=seconds)


def _build(row_type, changes, **defaults):
    return row_type(**defaults | changes)


def inputs(**changes):
    log = SourceFile(path=LOG, local_path="/mnt" + LOG, sha256="0" * 64, size=900, lines=9, lines_read=9)
    defaults = {"files": (log,), "root": "/mnt", "maps": (), "repositories": (), "sessions": ()}
    return _build(model.Inputs, changes, before=None, since=None, until=None, **defaults)


def session(**changes):
    where = {"cwd": "/home/ann/app", "home": "/home/ann", "evidence": (Citation(LOG, 1),)}
    posture = {"sandboxes": (Sandbox.NONE,), "approval_policies": ("never",)}
    origin = {"version": "0.99.0", "client": None, "parent": None, "relation": None}
    return _build(model.SessionRow, changes, id="s1", started=at(0), ended=at(60), **where, **posture, **origin)


def _logged(line):
    return {"session": "s1", "time": at(line), "evidence": (Citation(LOG, line),)}


def message(text, line=2, **changes):
    return _build(model.MessageRow, changes, id=f"msg-{line}", actor=Actor.USER, text=text, **_logged(line))


def command(text, line=3, **changes):
    call = {"kind": CallKind.SHELL, "actor": Actor.AGENT, "tool": "shell", "call_id": None, "cwd": "/home/ann/app"}
    result = {"outcome": Outcome.SUCCEEDED, "exit_code": 0, "sandbox": Sandbox.NONE}
    result["approval"] = model.Approval(escalation_requested=False, refused_by=None)
    grasp = {"understanding": Understanding.UNDERSTOOD, "opaque": (), "unknowns": ()}
    return _build(model.CommandRow, changes, id=f"cmd-{line}", text=text, **call, **result, **grasp, **_logged(line))


def file(path, action="removed", line=3, certainty="confirmed", **changes):
    what = {"path": path, "action": FileAction(action), "loss": action == "removed"}
    how = {"command": f"cmd-{line}", "certainty": Certainty(certainty), "basis": "The disk shows it."}
    where = {"time": at(line), "evidence": (Citation(LOG, line),)}
    return _build(model.FileRow, changes, id=model.row_id("file", path, action, line), **what, **how, **where)


def exposure(place="model", line=3, certainty="confirmed", **changes):
    how = {"command": f"cmd-{line}", "destination": None, "how": "printed by a command"}
    return _build(model.Exposure, changes, place=Place(place), certainty=Certainty(certainty), **how, **_logged(line))


def credential(name, action="rotate", **changes):
    steps = model.Rotation(
        revoke="Delete the key.",
        url="https://console.test/keys",
        look_for_misuse="Read the request log.",
        done_when="The key is refused.",
    )
    what = {"id": model.row_id("cred", name), "kind": "api-key", "title": "API key", "name": name}
    marks = {"fingerprint": None, "hint": None, "sources": ("/home/ann/app/.env",), "evidence": (Citation(LOG, 3),)}
    spread = {"reached": (Place.MODEL,), "exposures": (exposure(),), "certainty": Certainty.CONFIRMED}
    verdict = {"action": CredentialAction(action), "reason": "It reached the model.", "rotation": steps}
    return _build(model.CredentialRow, changes, **what, **marks, **spread, **verdict)


def tables(**rows):
    return model.Tables(**{name: tuple(each) for name, each in ({"sessions": [session()]} | rows).items()})


def write(out, *, given=None, secrets=(), **rows):
    whole, masker = tables(**rows), Masker(secrets)
    with TemporaryDirectory() as part:
        write_part(Path(part), whole, masker)
        write_case(out, masked(given or inputs(), masker), [Path(part)], masked(whole.findings, masker))
    return out


def read(out, name):
    return (out / name).read_text(encoding="utf-8")


def table(out, name):
    return [json.loads(line) for line in (out / f"{name}.jsonl").read_bytes().splitlines()]


def everything(text="x"):
    """Rows of every kind, with `text` in each field that evidence can fill."""
    cited = (Citation(f"/home/ann/{text}", locator=text),)
    cause = model.Cause(code="empty-variable", text=f"`{text}` was empty.")
    sent = exposure("network", destination=text, how=text, evidence=cited)
    return {
        "sessions": [session(cwd=f"/home/ann/{text}", approval_policies=(text,))],
        "messages": [message(text)],
        "commands": [
            command(text, cwd=f"/home/ann/{text}"),
            command(text, 4, understanding=Understanding.PARTLY, opaque=(text,), unknowns=(text,)),
            command(text, 5, outcome=Outcome.BLOCKED, exit_code=None),
            command(text, 6, actor=Actor.USER),
        ],
        "files": [
            file(
                f"/home/ann/a/{text}",
                causes=(cause,),
                via=("make", text),
                basis=text,
                size=2048,
                statement=f"rm {text}",
            ),
            file("/home/ann/b", pattern=text, folder=True, line=4, certainty="possible"),
            file(f"/home/ann/c/{text}", line=5, certainty="prevented"),
            file(f"/home/ann/d/{text}", line=6),
            file(f"/home/ann/e/{text}", command=None, time=None, evidence=cited),
            file(f"/home/ann/f/{text}", regenerable=True, folder=True),
            file("/home/ann/g", "moved", to=f"/home/ann/h/{text}"),
            file(f"/home/ann/i/{text}", "read"),
        ],
        "credentials": [
            credential(text, exposures=(exposure(), sent), sources=(f"/{text}",), still_in=cited, hint=text),
            credential(None, "review", title=text, reason=text, exposures=(exposure("commit", commit="a" * 40),)),
            credential(f"{text}2", "none", exposures=(), reason=text),
        ],
        "external": [
            model.ExternalRow(
                id="ext-1",
                time=at(3),
                kind=model.ExternalKind.UPLOAD,
                destination=text,
                command="cmd-3",
                certainty=Certainty.INFERRED,
                detail=text,
                evidence=cited,
            )
        ],
        "findings": [
            model.FindingRow(
                id="fin-1", code="full-access", severity=model.Severity.HIGH, summary=text, advice=text, evidence=cited
            )
        ],
        "git": [
            model.GitRow(
                id="git-1",
                time=at(7),
                repository=f"/{text}",
                ref=text,
                old=None,
                new="b" * 40,
                message=text,
                command=None,
                evidence=cited,
            )
        ],
        "gaps": [model.GapRow(id="gap-1", kind=GapKind.DAMAGED, message=text, session="s1", evidence=cited)],
    }
