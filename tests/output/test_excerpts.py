"""The cited lines are in the case, and no credential or vendor prompt comes with them."""

import base64
import json
import random
import string
from urllib.parse import quote

from forensics.output.stored import excerpts
from tests.incident import Incident

BODY = "".join(random.Random(8).choices(string.ascii_letters + string.digits, k=40))
KEY = "sk_" + "live_" + BODY
PASSWORD = 'Zq7"x\\9/é' + BODY[::-1][:14].swapcase()
SHORT = "Tr0" + "ub4"
ENV = f"PORT=8000\nSTRIPE_SECRET_KEY={KEY}\nADMIN_PASSWORD='{PASSWORD}'\nDB_PASSWORD={SHORT}\n"


def spellings(value):
    return [
        value,
        json.dumps(value)[1:-1],
        json.dumps(json.dumps(value))[3:-3],
        json.dumps(value)[1:-1].replace("/", "\\/"),
        "".join(f"\\u{ord(char):04x}" for char in value),
        quote(value, safe=""),
        base64.b64encode(value.encode()).decode(),
        value.encode().hex(),
        value[::-1],
    ]


def assert_absent(result, texts):
    kept = "\n".join(row["text"] for row in result.excerpts)
    stored = kept + "".join((result.folder / name).read_text("utf-8") for name in ("excerpts.jsonl", "report.html"))
    pieces = {text[at : at + 12] for text in texts for at in range(0, max(len(text) - 11, 1), 4)}
    assert not [piece for piece in pieces if piece in stored and "\\u00" not in piece]
    assert not [text for text in texts if text in stored]


def test_no_spelling_of_a_credential_is_kept(tmp_path):
    incident = Incident(tmp_path, {".env": ENV}).play("cat .env")
    spelled = spellings(KEY) + spellings(PASSWORD)
    for number, text in enumerate(spelled):
        incident.shell(f"./tool {number}", f"before\ngot {text} back\n")
        incident.rollout.prompt(f"Is {text} right?")
    result = incident.analyze()
    assert_absent(result, [*spelled, SHORT])
    assert any("STRIPE_SECRET_KEY=[secret:" in row["text"] for row in result.excerpts)
    assert sum(row["kind"] == "prompt" and "Is [secret:" in row["text"] for row in result.excerpts) == len(spelled)


def test_a_form_that_no_mask_knows_is_left_out(tmp_path):
    incident = Incident(tmp_path, {".env": ENV}).play("tr 'a-y' 'b-z' < .env").play("sed 's/./&-/g' .env")
    incident.shell("./tool", f"first\n{SHORT}\nlast\n")
    result = incident.analyze()
    shifted = BODY.translate(str.maketrans(string.ascii_lowercase[:-1], string.ascii_lowercase[1:]))
    assert_absent(result, [shifted, "-".join(BODY), SHORT])
    assert any("first\n[left out: may hold a credential]\nlast" in row["text"] for row in result.excerpts)


def test_text_is_masked_before_it_is_shortened(tmp_path):
    incident = Incident(tmp_path, {".env": ENV})
    for length in range(excerpts.LONGEST - 40, excerpts.LONGEST, 3):
        incident.rollout.prompt(f"{'.' * length} {KEY} {'and more ' * 9}")
    prompts = [row for row in incident.analyze().excerpts if row["kind"] == "prompt"]
    assert len(prompts) == 14
    for row in prompts:
        assert "sk_" not in row["text"]
        assert len(row["text"]) <= excerpts.LONGEST
        assert not row["whole"]


def test_harm_is_kept_when_there_are_too_many_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(excerpts, "MOST_LINES", 4)
    incident = Incident(tmp_path, {"notes.txt": "mine"}).play("rm notes.txt")
    for number in range(9):
        incident.shell(f"echo {number}", f"{number}\n")
    result = incident.analyze()
    assert len(result.excerpts) == 4
    (call,) = (row for row in result.excerpts if "rm notes.txt" in row["text"])
    assert call["evidence"] == result.commands[0]["evidence"][:1]
    assert call["command"] == result.commands[0]["id"]


def test_the_vendors_prompts_stay_out(tmp_path):
    incident = Incident(tmp_path)
    incident.rollout.records[0]["payload"]["base_instructions"] = {"text": "Vendor wording"}
    incident.rollout.turn(developer_instructions="Vendor wording").message("developer", "Vendor wording")
    result = incident.play("ls").analyze()
    assert {"session", "settings", "call", "output"} <= {row["kind"] for row in result.excerpts}
    assert "Vendor wording" not in json.dumps(result.excerpts)
