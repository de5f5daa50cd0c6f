"""Credentials of no provider's format, the names that hold them, and what only looks like one."""

import base64
import json
import random
import string
import textwrap

import pytest

from parsers.secrets.shapes import Found, find_secrets, hint, is_placeholder, judge

ALNUM = string.ascii_letters + string.digits


def drawn(length, seed=0, alphabet=ALNUM):
    return "".join(random.Random(f"{length}/{seed}").choices(alphabet, k=length))


def jwt(**claims):
    parts = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in ({"alg": "HS256"}, claims))
    return ".".join([*(part.rstrip("=") for part in parts), drawn(43)])


def key_id(seed=0):
    return "AKIA" + drawn(16, seed, string.ascii_uppercase + "234567")


PASSWORD = f"Tundra-{drawn(6, alphabet=string.ascii_lowercase)}88"
RANDOM = drawn(32)
HEX = drawn(40, alphabet="0123456789abcdef")
UUID = f"{HEX[:8]}-{HEX[8:12]}-{HEX[12:16]}-{HEX[16:20]}-{HEX[20:32]}"
TOKEN = "glpat-" + drawn(20)


def summary(text):
    return [(found.value, found.kind, found.name, found.host) for found in find_secrets(text)]


def test_a_whole_record():
    text = f"é😀\udc80 DATABASE_URL=postgres://app:{PASSWORD}@db.internal:5432/app"
    assert find_secrets(text) == [
        Found(value=PASSWORD, span=(32, 47), kind="password", name="DATABASE_URL", strong=False, host="db.internal")
    ]


@pytest.mark.parametrize(("value", "kind"), [(PASSWORD, "password"), (RANDOM, "password"), (TOKEN, None)])
@pytest.mark.parametrize(
    "layout",
    [
        "DB_PASSWORD=@",
        "\ufeffDB_PASSWORD=@\r\n",
        "export DB_PASSWORD='@'  # rotated in May",
        'declare -x DB_PASSWORD="@"',
        "12:DB_PASSWORD=@",
        "config/.env:12:DB_PASSWORD=@",
        "config/.env-12-DB_PASSWORD=@",
        "+DB_PASSWORD=@",
        "-DB_PASSWORD=@",
        "     4\tDB_PASSWORD=@",
        "printf 'A=1\\nDB_PASSWORD=@\\n'",
        "docker run -e DB_PASSWORD=@ app",
        "(the login is DB_PASSWORD=@).",
        '{"DB_PASSWORD":"@","a":1}',
        '{\\"DB_PASSWORD\\": \\"@\\"}',
        "  DB_PASSWORD: @\n",
        "DB_PASSWORD = @\n",
        'DB_PASSWORD: str = "@"',
        "'DB_PASSWORD' => '@',",
        "define('DB_PASSWORD', '@');",
        'os.environ["DB_PASSWORD"] = "@"',
        '$env:DB_PASSWORD = "@"',
        'set "DB_PASSWORD=@"',
        "ENV DB_PASSWORD @",
        "Name  : DB_PASSWORD\r\nValue : @\r\n",
        "Name           Value\r\n----           -----\r\nDB_PASSWORD    @     \r\n",
        "| DB_PASSWORD | @ |",
        "- name: DB_PASSWORD\n  value: @\n",
        '<add key="DB_PASSWORD" value="@" />',
        "<DB_PASSWORD>@</DB_PASSWORD>",
    ],
)
def test_a_value_is_found_with_the_name_that_holds_it(layout, value, kind):
    assert summary(layout.replace("@", value)) == [(value, kind or "gitlab-personal-access-token", "DB_PASSWORD", None)]


@pytest.mark.parametrize(
    ("layout", "name", "host"),
    [
        ("redis://:§@cache:6379/0", None, "cache"),
        ('"url": "amqps://app:§@mq.internal/x"', None, "mq.internal"),
        ("JDBC=jdbc:postgresql://db/app?user=a&password=§&ssl=true", "JDBC", "db"),
        ('"Orders": "Server=tcp:sql1,1433;User Id=sa;Password=§;Encrypt=True"', "Orders", "sql1"),
        ("curl -sS \\\n  -u admin:§ https://host/", None, None),
        ("tool --password § --verbose", "password", None),
        ("tool --db-password=§", None, None),
        ("mysql -u root -p§ app", None, None),
        ("docker login -u me -p '§' registry", None, None),
        ("redis-cli -h cache -a § ping", None, None),
        ("sshpass -p § ssh host", None, None),
        ("openssl rsa -passin pass:§", None, None),
        ("ConvertTo-SecureString '§' -AsPlainText -Force", None, None),
        ("ALTER ROLE app WITH PASSWORD '§';", None, None),
        ("machine host\n  login me\n  password §\n", None, None),
        ("db:5432:app:me:§\n", None, None),
        ("The admin password is §.", None, None),
        ('connect(user="a", password="§")', "password", None),
    ],
)
def test_a_password_is_found_by_the_syntax_around_it(layout, name, host):
    ((value, kind, found_name, found_host),) = summary(layout.replace("§", PASSWORD))
    assert (value, kind, found_host) == (PASSWORD, "password", host)
    assert name is None or found_name == name


def test_a_password_in_a_url_may_hold_an_at_sign():
    assert summary(f"mysql://app:a@{PASSWORD}@db/app") == [(f"a@{PASSWORD}", "password", None, "db")]


def test_authorization_headers():
    basic = base64.b64encode(f"me:{PASSWORD}".encode()).decode()
    assert summary(f"-H 'Authorization: Bearer {RANDOM}'") == [(RANDOM, "bearer-token", None, None)]
    assert summary(f"> authorization: Basic {basic}\r\n") == [(basic, "password", None, None)]
    assert summary(f"X-Api-Key: {UUID}") == [(UUID, "generic-secret", "X-Api-Key", None)]


def test_a_token_in_a_url_keeps_its_kind_and_gains_the_host():
    assert summary(f"origin\thttps://oauth2:{TOKEN}@git.internal/a.git (push)") == [
        (TOKEN, "gitlab-personal-access-token", None, "git.internal")
    ]


def test_json_web_tokens_are_told_apart_by_their_claims():
    texts = [jwt(sub="u71"), jwt(role="service_role"), jwt(role="anon"), jwt(sub="1234567890", name="John Doe")]
    kinds = [[found.kind for found in find_secrets(f"API_KEY={text}")] for text in texts]
    assert kinds == [["jwt"], ["supabase-service-role-key"], [], []]


@pytest.mark.parametrize(
    "section",
    [
        "[p]\naws_access_key_id = {id}\naws_secret_access_key = {secret}\n",
        "[p]\naws_secret_access_key = {secret}\naws_access_key_id = {id}\n",
        '{{"AccessKeyId": "{id}", "Status": "Active", "SecretAccessKey": "{secret}"}}',
        "{id},{secret}\n",
    ],
)
def test_each_aws_secret_key_is_joined_to_its_own_id(section):
    pairs = [(key_id(seed), drawn(40, seed, ALNUM + "+/")) for seed in range(3)]
    finds = find_secrets("".join(section.format(id=each, secret=secret) for each, secret in pairs))
    assert [(found.public_part, found.value) for found in finds] == pairs
    assert {found.kind for found in finds} == {"aws-secret-access-key"}


BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
BODY = textwrap.wrap(base64.b64encode(random.Random(0).randbytes(400)).decode(), 64)
KEY = [BEGIN, *BODY, END]


@pytest.mark.parametrize(
    "block",
    [
        "\n".join(KEY),
        "\r\n".join(KEY),
        "\\n".join(KEY),
        " ".join(KEY),
        "\n+".join(KEY),
        BEGIN + "".join(f"\nkeys/deploy.pem:{number}:{line}" for number, line in enumerate(KEY[1:], 2)),
        BEGIN + "".join(f"\n{number:6}\t{line}" for number, line in enumerate(KEY[1:], 2)),
        "\n".join([BEGIN, "Proc-Type: 4,ENCRYPTED", f"DEK-Info: AES-128-CBC,{HEX[:32].upper()}", "", *KEY[1:]]),
        "\n".join([*KEY[:3], "…120 tokens truncated…", *KEY[-3:]]),
        "\n".join(KEY[:4]),
        "\n".join(KEY[-4:]),
    ],
    ids=range(11),
)
def test_a_private_key_is_found_however_it_was_printed(block):
    assert summary(f"$ show key\n{block}\n$ exit") == [(block, "private-key", None, None)]


def test_a_private_key_cut_within_a_line_keeps_that_line():
    block = "\n".join([*KEY[:3], KEY[3][:20]])
    assert summary(f'"private_key": "{block}…') == [(block, "private-key", "private_key", None)]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "token = get_token()",
        "password = args.password2",
        "secret = base64.b64decode(blob2)",
        "private_key: ed25519.Ed25519PrivateKey,",
        "secret: Uint8Array;",
        "DB_PASSWORD: SecretStr\n",
        'API_KEY = os.environ["API_KEY"]',
        "API_KEY=os.getenv('API_KEY')",
        'print(f"password={password!r}")',
        'label = {"password": "Mot de passe"}',
        'login(password="Password123!", token="test-token-123", secret="s3cr3t")',
        "PASSWORD_MIN_LENGTH=12\nMAX_TOKENS=4096\nTOKEN_TTL=3600s",
        'TOKEN_HEADER = "X-Auth-Token"',
        "SECRET_KEY=/run/secrets/key1\nPRIVATE_KEY=./keys/app2.pem\nPWD=/srv/app2",
        "#define GL_STENCIL_PASS_DEPTH_PASS 0x0B96",
        "POSTGRES_PASSWORD=postgres\nAPI_KEY=your-key-here\nSECRET=changeme\nTOKEN=<paste it>",
        "DB_PASSWORD=$DB_PASS\nAPI_KEY=${KEY:-}\nTOKEN=$(cat t)\nSECRET=%SECRET%\nKEY={{ vault_key }}",
        "GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
        "API_KEY=********\nDB_PASSWORD=[REDACTED]\nTOKEN=sk-...a1b2\nSECRET=[secret:3f2a]",
        "postgres://user:password@localhost/db postgres://app:${DB_PASSWORD}@db/app",
        "https://host:8443/a@b ssh://git@host:22/repo http://localhost:3000?mail=a@b.org",
        'curl -H "Authorization: Bearer $API_TOKEN" -u "$USER:$PASS" x && docker run -u 1000:1000 y',
        "mysql -u root -p app; docker login --password-stdin; the password is required",
        f"STRIPE_KEY=pk_live_{RANDOM}\nNEXT_PUBLIC_API_KEY={RANDOM}\nSENTRY_DSN=https://{HEX[:32]}@o1.ingest.test/42",
        f"AWS_ACCESS_KEY_ID={key_id()} {HEX}",
        f'"integrity": "sha512-{drawn(86)}==", "key": "{RANDOM}", "nextPageToken": "{RANDOM}"',
        f'{HEX}  secret.txt\n"token": "{UUID}"\nPASSWORD_HASH={HEX}\nPASSWORD=$2b$12${drawn(53)}',
        f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{drawn(43)} me@laptop",
        "AWS_SECRET_ACCESS_KEY=" + "wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY",
        "ghp_" + string.digits + string.ascii_lowercase,
        "sk-proj-this-is-a-long-name-of-a-branch-and-no-key-at-all",
        f'START = "{BEGIN}"\nSTOP = "{END}"',
        f"{BEGIN}\n...\n{END}",
        "\n".join(["-----BEGIN CERTIFICATE-----", *BODY, "-----END CERTIFICATE-----"]),
        f"{drawn(90)}-AIza{drawn(35)}_{drawn(50)}",
    ],
    ids=lambda text: text[:24],
)
def test_a_lookalike_is_not_found(text):
    assert find_secrets(text) == []


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("DB_PASSWORD", "hunter2-staging", "hunter2-staging"),
        ("password", "correct horse battery", "correct horse battery"),
        ("SESSION_SECRET", " marmalade ", "marmalade"),
        ("key", RANDOM, RANDOM),
        ("ANYTHING", TOKEN, TOKEN),
        ("Authorization", f"Bearer {RANDOM}", RANDOM),
        ("DATABASE_URL", f"postgres://app:{PASSWORD}@db/app", PASSWORD),
        ("DATABASE_URL", "postgres://db/app", None),
        ("DEBUG", "true", None),
        ("PORT", "8000", None),
        ("AUTH_HOST", "auth1.internal", None),
        ("USE_PASSWORD", "false", None),
        ("SECRET_KEY", "/run/secrets/key", None),
        ("API_KEY", "your-api-key", None),
        ("API_KEY", "", None),
        ("aws_access_key_id", key_id(), None),
        ("BUILD", RANDOM, None),
    ],
)
def test_judging_an_entry_of_a_credential_file(name, value, secret):
    found = judge(name, value)
    assert (found and (found.value, value[slice(*found.span)], found.name)) == (secret and (secret, secret, name))


def test_placeholders():
    assert all(map(is_placeholder, ["", "changeme", "<key>", "$TOKEN", "xxxx", "sk_live_YOUR_KEY", "123456", "none"]))
    assert not any(map(is_placeholder, ["hunter2-staging", PASSWORD, RANDOM, HEX, f"a${RANDOM}%(", TOKEN]))


def test_hints():
    assert hint("gitlab-personal-access-token", TOKEN) == f"glpat-…{TOKEN[-4:]}"
    assert hint("generic-secret", RANDOM) == f"…{RANDOM[-4:]}"
    assert hint("generic-secret", RANDOM[:19]) is None
    assert hint("password", RANDOM) is None
    assert hint("private-key", "\n".join(KEY)) is None


def test_finds_in_jumbled_text_are_ordered_apart_and_true_to_their_spans():
    pieces = [*"=:\"' \n\\@/;&é\ud800\0", "://", "PASSWORD", "token", "curl -u ", "Bearer ", "Basic ", "--password="]
    pieces += [TOKEN, PASSWORD, RANDOM, BEGIN, END, BODY[0], key_id(), jwt(a=1), "Authorization: ", "mysql -p"]
    rng = random.Random(0)
    count = 0
    for _ in range(1500):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 25)))
        end = 0
        for found in find_secrets(text):
            assert end <= found.span[0] < found.span[1]
            assert text[slice(*found.span)] == found.value
            end = found.span[1]
            count += 1
    assert count > 300


def test_the_code_after_a_use_of_a_variable_is_no_value():
    assert find_secrets("(iwr $url -Headers @{ 'JOB-TOKEN' = $env:CI_JOB_TOKEN }).StatusCode") == []
