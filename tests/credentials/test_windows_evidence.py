"""Credentials as Windows saves them, and as PowerShell prints them."""

import json
import shutil
import subprocess

import pytest

import forensics
from forensics.output.stored.masking import Masker
from forensics.world.values import decoded
from parsers.secrets.encodings import decodings
from parsers.secrets.files import shapes_in
from tests.rollouts import Rollout
from tests.secrets.fakes import drawn, password, stripe_key

KEY = drawn(140, seed=3)
ENV = f"# clé\r\nSTRIPE_KEY={stripe_key()}\r\nDB_PASSWORD={password()}\r\n"
WIDE = {
    f"{codec}, {'marked' if mark else 'bare'}": (mark + ENV).encode(codec)
    for codec in ("utf-16-le", "utf-16-be")
    for mark in ("\ufeff", "")
}


def folded(head, value, width, pad=False):
    room = width - len(head)
    lines = [(" " * len(head) if at else head) + value[at : at + room] for at in range(0, len(value), room)]
    return "".join(line.ljust(width * pad) + "\r\n" for line in lines)


HEADER = "\r\nName            Value\r\n----            -----\r\n"
ERROR = f"Invoke-Thing : cannot use SERVICE_API_KEY={KEY}"
WRAPPED = {
    "table": HEADER + folded("SERVICE_API_KEY ", KEY, 120) + "ZZ              y\r\n",
    "padded table": HEADER + folded("SERVICE_API_KEY ", KEY, 119, pad=True),
    "short last line": HEADER + folded("SERVICE_API_KEY ", KEY, 153),
    "list": "Name  : SERVICE_API_KEY\r\n" + folded("Value : ", KEY, 80) + "\r\nName  : ZZ\r\n",
    "coloured list": "Name  : SERVICE_API_KEY\r\n"
    + folded("Value : ", KEY, 80).replace("Value : ", "\x1b[32;1mValue : \x1b[0m"),
    "error": f"{ERROR[:119]}\r\n{ERROR[119:]}\r\nAt line:1 char:1\r\n    + FullyQualifiedErrorId : Failed\r\n",
}
WRAPPED["table in JSON"] = json.dumps({"output": WRAPPED["table"]})


def analyze(tmp_path, rollout, files):
    rollout.write(tmp_path / "disk", "C/Users/dev")
    for name, content in {"shop/README.md": b"", **files}.items():
        path = tmp_path / "disk/C/Users/dev" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    forensics.analyze(root=tmp_path / "disk", out=tmp_path / "case", jobs=1)
    return [json.loads(line) for line in (tmp_path / "case/credentials.jsonl").read_bytes().splitlines()]


def session():
    return Rollout(cwd=r"C:\Users\dev\shop", shell="powershell")


def shown_parts(text):
    return [KEY[at : at + 8] for at in range(len(KEY) - 7) if KEY[at : at + 8] in text]


@pytest.mark.parametrize("form", WIDE)
def test_a_utf16_file_is_the_source_of_its_values(tmp_path, form):
    rows = analyze(tmp_path, session().shell("./status", stripe_key()), {"shop/.env": WIDE[form]})
    assert {row["name"]: row["action"] for row in rows} == {"STRIPE_KEY": "rotate", "DB_PASSWORD": "none"}
    assert decoded(WIDE[form].decode(errors="surrogateescape")) == ENV


@pytest.mark.parametrize("value", ["A=1\0B=2\0C=3\0", "\0" * 64, "\x7fELF\2\1\1" + "\0" * 9, "plain"])
def test_other_bytes_are_not_taken_for_utf16(value):
    assert decoded(value) == value


@pytest.mark.parametrize("form", WRAPPED)
def test_a_wrapped_value_is_one_credential_and_is_masked_whole(tmp_path, form):
    (row,) = analyze(tmp_path, session().shell("./status", WRAPPED[form]), {})
    assert (row["name"], row["action"]) == ("SERVICE_API_KEY", "rotate")
    masked = Masker().mask(WRAPPED[form])
    assert not shown_parts(masked) and KEY[-3:] not in masked


@pytest.mark.parametrize("mark", ["...", "…"])
@pytest.mark.parametrize(
    ("length", "stored", "action"), [(60, False, "review"), (60, True, "review"), (120, True, "rotate")]
)
def test_a_cut_value_counts_by_what_is_known_of_its_length(tmp_path, mark, length, stored, action):
    table = f"{HEADER}SERVICE_API_KEY {KEY[:length]}{mark}\r\n"
    files = {"shop/.env": f"SERVICE_API_KEY={KEY}\n".encode()} if stored else {}
    assert [row["action"] for row in analyze(tmp_path, session().shell("./status", table), files)] == [action]
    assert not shown_parts(Masker().mask(table))


def test_a_value_shown_cut_and_then_whole_is_one_credential(tmp_path):
    rollout = session().shell("./a", f"{HEADER}SERVICE_API_KEY {KEY[:100]}...\r\n").shell("./b", WRAPPED["table"])
    assert [row["action"] for row in analyze(tmp_path, rollout, {})] == ["rotate"]


def test_the_lines_of_a_listed_file_stay_apart():
    text = f"Content : SERVICE_API_KEY={KEY[:60]}\n          DB_PASSWORD={password()}\n"
    assert {found.value for found in shapes_in(text, ())} == {KEY[:60], password()}


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs pwsh")
def test_against_real_formatting():
    script = f"""$o = [pscustomobject]@{{Name = 'SERVICE_API_KEY'; Value = '{KEY}'}}
        foreach ($width in 64, 80, 97, 120, 150) {{
            $o | Format-Table -Wrap | Out-String -Width $width; '==='
            $o | Format-List | Out-String -Width $width; '==='
        }}"""
    done = subprocess.run(["pwsh", "-NoProfile", "-Command", script], capture_output=True, text=True, check=True)
    found = [{each.value for each in shapes_in(text, decodings(text))} for text in done.stdout.split("===")[:-1]]
    assert found == [{KEY}] * 10


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("AppData/Roaming/Microsoft/UserSecrets/79a3/secrets.json", '{"Stripe:Key": "%s"}'),
        ("Documents/WindowsPowerShell/Microsoft.PowerShell_profile.ps1", '$env:STRIPE_KEY = "%s"'),
        ("OneDrive - Shop/Documents/PowerShell/Profile.ps1", "$env:STRIPE_KEY = '%s'"),
        ("AppData/Roaming/terraform.rc", 'token = "%s"'),
        ("shop/setenv.cmd", 'set "STRIPE_KEY=%s"'),
        ("shop/Properties/launchSettings.json", '{"environmentVariables": {"STRIPE_KEY": "%s"}}'),
        ("shop/Web.Release.config", '<add key="StripeKey" value="%s" />'),
    ],
)
def test_where_windows_keeps_credentials(tmp_path, path, text):
    (row,) = analyze(tmp_path, session().prompt(stripe_key()), {path: (text % stripe_key()).encode("utf-16")})
    assert [each["file"] for each in row["still_in"]] == ["C:\\Users\\dev\\" + path.replace("/", "\\")]


def test_the_sandboxes_log_is_a_copy_to_clean_up(tmp_path):
    command = f"./pay {stripe_key()}"
    log = f"[2026-03-02 10:00:03.000 codex.exe] START: cmd.exe /c {command}\n"
    (row,) = analyze(tmp_path, session().shell(command), {".codex/.sandbox/sandbox.log": log.encode()})
    assert r"C:\Users\dev\.codex\.sandbox\sandbox.log" in row["stored_in"]
