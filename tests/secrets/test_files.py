"""Credential files, as people and programs save them."""

import base64
import hashlib
import json
import shutil
import subprocess

import pytest
from cryptography.hazmat.primitives.serialization import PrivateFormat

from parsers.secrets.files import as_text, credentials_in, format_of, is_credential_file
from parsers.secrets.files.keys import public_key
from tests.secrets.fakes import aws_pair, b64, drawn, password, private_key, token

P, R, T = password(), drawn(32), token()
KEY_ID, AWS = aws_pair()
SSH, PEM = private_key(), private_key(form=PrivateFormat.PKCS8)

FILES = [
    (
        ".env",
        f"# keys\n\nDEBUG=true\nexport DB_PASSWORD={P} # prod\nAPI_KEY = '{R}'\n",
        {P: "DB_PASSWORD", R: "API_KEY"},
    ),
    (".env", f'DB_PASSWORD="a b#{P}"\nPORT=3000\nAPI_KEY=\nJWT_SECRET=changeme\n', {f"a b#{P}": "DB_PASSWORD"}),
    (".env", f"DATABASE_URL=postgres://app:{P}@db.internal/app", {P: "DATABASE_URL"}),
    (".env", f"# OLD_API_KEY={R}\n#DB_PASSWORD={P}\n", {R: "OLD_API_KEY", P: "DB_PASSWORD"}),
    (".env", f'GREETING="unclosed\nDB_PASSWORD=lantern\nAPI_KEY="{R}"\n', {"lantern": "DB_PASSWORD", R: "API_KEY"}),
    (".env", f"DB_PASSWORD: {P}\n", {P: "DB_PASSWORD"}),
    (".env", f'SIGNING_KEY="{PEM}"\n', {PEM.strip(): "SIGNING_KEY"}),
    (".env", f"SIGNING_KEY={json.dumps(PEM)}\n", {PEM.strip(): "SIGNING_KEY"}),
    (".env", f"DB_PASSWORD={P}\nDATABASE_URL=postgres://app:${{DB_PASSWORD}}@db/app\n", {P: "DB_PASSWORD"}),
    (".ENV.Local", f"db_password=Größe-{P}\n", {f"Größe-{P}": "db_password"}),
    (
        ".envrc",
        f"use nix\nexport API_KEY='{R}'; export DB_PASSWORD=lantern\n",
        {R: "API_KEY", "lantern": "DB_PASSWORD"},
    ),
    (".codex/shell_snapshots/1.sh", f'declare -x DB_PASSWORD="{P}\\$1"\n', {f"{P}$1": "DB_PASSWORD"}),
    (".config/fish/config.fish", f"set -gx API_KEY {R}\nset -x EDITOR vim\n", {R: "API_KEY"}),
    (
        ".aws/credentials",
        f"[default]\naws_access_key_id = {KEY_ID}\naws_secret_access_key = {AWS}\n",
        {AWS: "aws_secret_access_key"},
    ),
    (
        "Downloads/dev_accessKeys.csv",
        f"Access key ID,Secret access key\n{KEY_ID},{AWS}\n",
        {AWS: "Secret access key"},
    ),
    (".npmrc", f"registry=https://npm.corp.io/\n//npm.corp.io/:_authToken={R}\n", {R: "_authToken"}),
    (".npmrc", f"//npm.corp.io/:_auth={b64('me:' + P)}\n//b.io/:_authToken=${{NPM_TOKEN}}\n", {P: "password"}),
    (".pypirc", f"[corp]\nusername: me\npassword: {P}\n", {P: "password"}),
    (".netrc", f"machine a.io login me password {P}\nmachine b.io\n\tpassword {R}\n", {P: "password", R: "password"}),
    (".pgpass", f"# host:port:db:user:password\ndb.internal:5432:*:app:{P}\\:x\n", {f"{P}:x": None}),
    (".my.cnf", f'[client]\nuser=root\npassword="{P}"\n', {P: "password"}),
    (".git-credentials", f"https://me:{P}@git.corp.io\n", {P: None}),
    ("shop/.git/config", f'[remote "origin"]\n\turl = https://oauth2:{T}@gitlab.com/a/b.git\n', {T: "origin"}),
    (".config/gh/hosts.yml", f"github.com:\n    user: me\n    oauth_token: {R}\n", {R: "oauth_token"}),
    (".docker/config.json", json.dumps({"auths": {"r.io": {"auth": b64("me:" + P)}}}, indent=1), {P: "password"}),
    (".kube/config", f"users:\n- name: me\n  user:\n    token: {R}\n", {R: "token"}),
    (".kube/config", f"users:\n- user:\n    client-key-data: {b64(PEM)}\n", {PEM.strip(): "client-key-data"}),
    ("k8s/secret.yaml", f"kind: Secret\ndata:\n  DB_PASSWORD: {b64(P)}\n", {P: "DB_PASSWORD"}),
    (
        "config/secrets.yml",
        f"production:\n  api_key: >-\n    {R}\n  password: 'it''s{P}'\n",
        {R: "api_key", f"it's{P}": "password"},
    ),
    ("docker-compose.yml", f'services:\n  db:\n    environment:\n      - "DB_PASSWORD={P}"\n', {P: "DB_PASSWORD"}),
    ("prod.tfvars", f'region = "eu-west-1"\ndb_password = "{P}" // rotate yearly\n', {P: "db_password"}),
    ("terraform.tfstate", json.dumps({"outputs": {"db_password": {"value": P, "type": "string"}}}), {P: "db_password"}),
    (
        "service-account.json",
        json.dumps({"private_key_id": drawn(40, alphabet="0123456789abcdef"), "private_key": PEM}, indent=2),
        {PEM.strip(): "private_key"},
    ),
    (".codex/auth.json", json.dumps({"OPENAI_API_KEY": None, "tokens": {"refresh_token": R}}), {R: "refresh_token"}),
    (".codex/config.toml", f'[mcp_servers.db]\nenv = {{ DB_PASSWORD = "{P}", A = "b" }}\n', {P: "DB_PASSWORD"}),
    (".vscode/mcp.json", f'{{\n  // mine\n  "env": {{\n    "API_KEY": "{R}",\n  }},\n}}\n', {R: "API_KEY"}),
    (".m2/settings.xml", f"<server>\n<password>{P}&amp;</password>\n</server>\n", {f"{P}&": "password"}),
    (
        "appsettings.json",
        json.dumps({"ConnectionStrings": {"Main": f"Server=db;User Id=a;Password={P};"}}),
        {P: "Main"},
    ),
    ("application.properties", f"spring.datasource.password={P}\n", {P: "spring.datasource.password"}),
    (".vault-token", f"{R}\n", {R: "vault-token"}),
    ("secrets/db_password.txt", f"{P}\n", {P: "db_password"}),
    ("api_key.txt", f"{R}\n", {R: "api_key"}),
    (".ssh/id_ed25519", SSH, {SSH.strip(): None}),
    (".ssh/config", "Host a\n  IdentityFile ~/.ssh/id_rsa\n  PasswordAuthentication no\n", {}),
    (".env.example", "API_KEY=your-key-here\nDB_PASSWORD=<password>\nSECRET_KEY=\n", {}),
]
SAVINGS = [
    lambda text: text.encode(),
    lambda text: text.rstrip("\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: ("\n\n" + text + "\n\n").encode(),
    lambda text: text.encode("cp1252"),
]


@pytest.mark.parametrize(("path", "text", "expected"), FILES, ids=[path for path, _, _ in FILES])
def test_a_file_gives_the_same_credentials_however_it_was_saved(path, text, expected):
    assert format_of(f"/home/dev/{path}")
    for save in SAVINGS:
        assert {each.value: each.name for each in credentials_in(f"/home/dev/{path}", as_text(save(text)))} == expected


def test_the_halves_of_an_aws_key_are_one():
    text = f"AWS_ACCESS_KEY_ID={KEY_ID}\nAWS_SECRET_ACCESS_KEY={AWS}\n"
    assert [(each.value, each.public_part) for each in credentials_in("/a/.env", text)] == [(AWS, KEY_ID)]


def test_a_login_knows_its_host():
    assert [each.host for each in credentials_in("/a/.netrc", f"machine a.io login me password {P}")] == ["a.io"]


@pytest.mark.parametrize("name", [".env", ".env.production", "prod.env", ".ssh/id_rsa", ".aws/credentials", "tls.key"])
def test_names_of_credential_files(name):
    assert is_credential_file(f"/home/dev/{name}")


@pytest.mark.parametrize(
    "name", [".env.example", ".ssh/id_rsa.pub", "env.py", ".env.d.ts", "credentials.py", "public_key.pem", "README.md"]
)
def test_names_of_other_files(name):
    assert not is_credential_file(f"/home/dev/{name}")


@pytest.mark.parametrize("path", sorted({path for path, _, _ in FILES}))
def test_a_damaged_file_is_no_error(path):
    for text in ("", "\0\xff" * 50, "[" * 2000, '"' * 999, "a=" * 999, "-----BEGIN OPENSSH PRIVATE KEY-----\n"):
        assert credentials_in(f"/home/dev/{path}", text) == []


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH")
@pytest.mark.parametrize("options", [["-t", "ed25519", "-N", "a passphrase"], ["-t", "ecdsa", "-m", "PEM", "-N", ""]])
def test_a_private_key_is_named_by_the_public_key_that_openssh_hashes(tmp_path, options):
    subprocess.run(["ssh-keygen", "-q", "-f", tmp_path / "key", *options], check=True)
    listed = subprocess.run(["ssh-keygen", "-lf", tmp_path / "key.pub"], check=True, capture_output=True, text=True)
    [found] = credentials_in("/a/id_rsa", (tmp_path / "key").read_text())
    digest = base64.b64encode(hashlib.sha256(public_key(found.value)).digest()).decode().rstrip("=")
    assert listed.stdout.split()[1] == f"SHA256:{digest}"
