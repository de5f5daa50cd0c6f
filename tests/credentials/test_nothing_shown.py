"""Values planted in every field and spelling of the evidence appear in nothing that the product writes or prints."""

import html
import random

import pytest

from forensics.cli import main
from parsers.secrets.encodings import decodings
from tests.rollouts import Rollout
from tests.secrets.fakes import SPELLINGS, drawn, password, stripe_key, token


def planted(rng, values):
    def plain():
        return rng.choice(values)

    def spelled():
        return rng.choice(list(SPELLINGS.values()))(f"{drawn(rng.randrange(5))} {plain()}\n")

    def padded():
        """Somewhere across the point at which a report shortens its text."""
        return f"{'word ' * rng.randrange(70)}{plain()}"

    header = {"git": {"repository_url": f"https://me:{plain()}@git.example.com/a", "branch": plain()}}
    rollout = Rollout(cwd=f"/home/dev/{plain()}", version=plain(), header={**header, "originator": plain()})
    rollout.instructions(f"Never read {plain()}.txt").turn(approval_policy=plain())
    for _ in range(4):
        cut = stripe_key(1)
        rollout.prompt(spelled()).prompt(padded()).reply(spelled()).reply(f"{cut[:26]}…3 tokens truncated…{cut[27:]}")
        rollout.shell(f"echo '{spelled()}' > {plain()}.txt").shell(f"rm -r ~/{plain()} # {padded()}")
        rollout.shell(f"cat {plain()}", f"cat: {plain()}: No such file or directory\n", exit_code=1)
        rollout.shell(f"{plain()} --go", spelled(), workdir=f"/srv/{plain()}").shell(f"if then ( {padded()}")
        rollout.shell(f'rm -r "${{{plain()}}}" $({padded()})/x').shell(
            f"curl http://example.com/{plain()} -d {plain()}"
        )
        rollout.shell("python3", process=7).stdin(7, spelled(), spelled(), exit_code=0).user_shell(padded(), spelled())
        rollout.patch(f"*** Add File: {plain()}.py\n+{plain()}").patch(f"*** {padded()}", "error", exit_code=1)
        rollout.refused(f"mv a {plain()}", reason=plain()).tool(f"mcp__{plain()}__post", {plain(): spelled()})
        rollout.tool("exec", f"await tools.exec_command({{cmd: 'ls {padded()}'}}); {plain()}(", "Script failed")
        rollout.record(plain(), {"type": plain()}).item(plain(), text=spelled()).event(plain())
        rollout.record("x" * rng.randrange(20, 90) + " " + plain(), {})
    return rollout


@pytest.mark.parametrize("seed", range(3))
def test_no_value_is_shown(tmp_path, capsys, seed):
    values = [token(seed), stripe_key(1), password(seed), drawn(32, seed)]
    root, case = tmp_path / "disk", tmp_path / "case"
    log = planted(random.Random(seed), values).write(root)
    log.write_bytes(log.read_bytes() + f'{{"type": "{values[0]}", "torn {values[2]}'.encode())
    log.rename(log.with_stem(f"{log.stem}-{values[0]}"))
    (root / "home/dev/.env").write_text("".join(f"N{at}_PASSWORD={value}\n" for at, value in enumerate(values)))

    assert main(["analyze", "--root", str(root), "--out", str(case), "--jobs", "1"]) == 0
    main(["why", str(case), "/home/dev"])

    outputs = {path.name: path.read_text(encoding="utf-8") for path in case.rglob("*") if path.is_file()}
    outputs["terminal"] = "".join(capsys.readouterr())
    assert outputs["credentials.jsonl"].count('"action":"rotate"') == len(values)
    pieces = {value[at : at + 12] for value in values for at in range(4, len(value) - 11)}
    pieces |= {form for piece in pieces for form in (piece[::-1], SPELLINGS["ROT13"](piece), piece.lower())}
    for name, output in outputs.items():
        text = html.unescape(output)
        legible = "\n".join((text, text.replace("\\", ""), *(each.text for each in decodings(text))))
        assert [legible[max(legible.find(each) - 80, 0) :][:120] for each in pieces if each in legible] == [], name


def test_a_crash_does_not_quote_the_evidence(tmp_path, capsys, monkeypatch):
    def crash(*_):
        raise KeyError(password())

    monkeypatch.setattr("forensics.analysis.trace", crash)
    log = Rollout().prompt(f"DB_PASSWORD={password()}").write(tmp_path / "disk")
    assert main(["analyze", str(log), "--out", str(tmp_path / "case"), "--jobs", "1"]) != 0
    printed = "".join(capsys.readouterr())
    assert "KeyError" in printed
    assert password() not in printed
