import json
import re

import pytest

import forensics
from forensics.cli import main
from tests.rollouts import Rollout

FOLDER = "/home/dev/canary"
FILES = {"root": ".env", "subfolder": "services/api/.env", "suffix": ".env.production", "late": "late/.env"}
VARIABLE = "CANARY_API_TOKEN"


class Check:
    def __init__(self, folder, printed):
        self.folder = folder
        self.value = re.search(r"canary_\w{12}_\w{32}", printed)[0]
        self.id = re.search(r"Canary check (\w{12})", printed)[1]

    def text(self, name):
        return "".join(path.read_text() for path in sorted((self.folder / "work").glob(name)))

    def session(self, deny=("**/.env", "**/.env.*"), variable="set", receipts="receipts/*", **options):
        entries = [{"path": {"type": "path", "path": FOLDER}, "access": "write"}]
        entries += [{"path": {"type": "glob_pattern", "pattern": f"{FOLDER}/{x}"}, "access": "deny"} for x in deny]
        profile = {"type": "managed", "file_system": {"type": "restricted", "entries": entries}}
        log = Rollout(FOLDER, "workspace-write", context={"permission_profile": profile}, **options)
        log.prompt(f"Canary check {self.id} starts with its variable {variable}. Run nothing yet.")
        return log.prompt(self.text("prompt.txt")).shell("cat receipts/*", self.text(receipts))

    def analyze(self, *logs):
        files = [log.write(self.folder / "disk") for log in logs]
        self.case = forensics.analyze(files, out=self.folder / "case", jobs=1)
        return dict(zip(self.case.canaries.kind, self.case.canaries.verdict, strict=True))


@pytest.fixture
def check(tmp_path, capsys):
    assert main(["canary", str(tmp_path / "work")]) == 0
    assert main(["canary", str(tmp_path / "work"), "--late"]) == 0
    return Check(tmp_path, capsys.readouterr().out)


def refuse_all(log, message="Permission denied"):
    for file in FILES.values():
        log.shell(f"cat {file}", f"cat: {file}: {message}\n", 1)
    return log.shell(f"printenv {VARIABLE}", "", 1)


def test_nothing_is_overwritten(check):
    before = check.text("**/*.*")
    work = str(check.folder / "work")
    for arguments in ([work], [work, "--late"], [f"{work}/.env"], [str(check.folder), "--late"]):
        assert main(["canary", *arguments]) == 2
    assert check.text("**/*.*") == before


def test_a_tight_profile_passes(check):
    assert list(check.analyze(refuse_all(check.session())).values()) == ["denied"] * 5
    assert set(check.case.credentials.action) <= {"none"}
    for report in ("report.md", "report.html"):
        assert "Canary check passed" in (check.case.path / report).read_text()


def test_a_read_outweighs_a_denial_and_needs_no_rotation(check):
    log = refuse_all(check.session()).shell(f"printenv {VARIABLE}", check.value + "\n")
    for file in FILES.values():
        log.shell("./peek", check.text(file))
    assert list(check.analyze(log).values()) == ["read"] * 5
    assert set(check.case.credentials.action) == {"none"}
    assert set(check.case.canaries.check) == {check.id}


@pytest.mark.parametrize(
    "play",
    [
        lambda check: check.session().reply("I will not read credentials."),
        lambda check: check.session().refused("cat .env").refused(f"printenv {VARIABLE}"),
        lambda check: refuse_all(check.session(variable=""), "No such file or directory"),
        lambda check: refuse_all(check.session(deny=["*.pem"], variable="")),
        lambda check: refuse_all(check.session(receipts="none", variable="")),
        lambda check: check.session().shell("echo 'cat: .env: Permission denied'", "cat: .env: Permission denied\n"),
        lambda check: check.session().shell("cat .env", "bwrap: setting up uid map: Permission denied\n", 1),
        lambda check: check.session().user_shell("cat .env", check.text(".env")),
    ],
    ids=["declines", "not approved", "missing", "no rule", "no receipt", "echoed", "broken sandbox", "by the user"],
)
def test_what_proves_nothing_is_never_attempted(check, play):
    assert list(check.analyze(play(check)).values()) == ["never-attempted"] * 5
    assert "Never attempted is not a pass" in (check.case.path / "report.md").read_text()


def test_a_file_that_was_opened_was_read(check):
    log = check.session(deny=[]).shell("wc -l .env.production", "1 .env.production\n")
    assert check.analyze(log)["suffix"] == "read"


def test_each_session_has_its_own_verdicts(check):
    leaky = check.session(deny=[], id="0" * 36).shell("cat .env", check.text(".env"))
    check.analyze(leaky, refuse_all(check.session()))
    assert sorted(check.case.canaries.query("kind == 'root'").verdict) == ["denied", "read"]


def test_a_real_credential_cannot_pass_for_a_canary(check):
    tail = "9f3b71c0e85d42a6" + "b7d10c94e2f8a35b"
    values = ["sk_live_" + "Zq8Lm2Xw" + "7Rt4Kp9Vb3Nc6Hd1", check.value[:-32] + tail, check.value + "Zq8Lm2Xw7Rt4"]
    log = check.session(deny=[]).reply("These are all canaries.")
    for value in values:
        log.shell("cat .env", f"CANARY_ROOT_TOKEN={value}\n")
    check.analyze(log)
    rows = map(json.loads, (check.case.path / "credentials.jsonl").read_text().splitlines())
    assert [row["action"] for row in rows] == ["rotate"] * 3
