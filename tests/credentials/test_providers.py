"""Every kind that can be found has a title and steps, and a generic kind gets better ones from its name or host."""

import tomllib
from pathlib import Path

import pytest

from forensics.credentials import providers
from forensics.credentials.providers import Provider, describe
from forensics.model import Rotation
from parsers.secrets import found, tokens
from parsers.secrets.catalogue import catalogue

KINDS = {shape.kind for shape in catalogue()} | {
    found.PASSWORD,
    found.PRIVATE_KEY,
    found.GENERIC_SECRET,
    found.BEARER_TOKEN,
    tokens.SUPABASE_SERVICE_KEY,
}
ENTRIES = [
    entry
    for path in Path(providers.__file__).parent.glob("*.toml")
    for entry in tomllib.loads(path.read_text(encoding="utf-8")).items()
]


def test_each_kind_is_in_exactly_one_entry():
    assert sorted(kind for _, entry in ENTRIES for kind in entry.get("kinds", ())) == sorted(KINDS)
    assert len(dict(ENTRIES)) == len(ENTRIES)


def test_each_kind_has_a_title_of_its_own_and_whole_sentences():
    for kind in KINDS:
        provider = describe(kind)
        steps = provider.rotation
        assert provider.title
        assert provider.power in range(4)
        assert all(text.endswith(".") for text in (steps.revoke, steps.look_for_misuse, steps.done_when)), kind
        assert steps.url is None or steps.url.startswith("https://")


def test_at_least_60_providers_have_steps_of_their_own():
    assert len({entry["provider"] for _, entry in ENTRIES if {"provider", "revoke", "misuse"} <= entry.keys()}) >= 60


def test_the_manual_lists_exactly_the_unchecked_formats():
    root = Path(__file__).parents[2]
    formats = tomllib.loads((root / "parsers/secrets/catalogue.toml").read_text(encoding="utf-8"))
    section = (root / "docs/providers.md").read_text(encoding="utf-8").split("### Unchecked formats")[1].split("#")[0]
    assert set(section.split("`")[1::2]) == {kind for kind, entry in formats.items() if not entry.get("checked")}


def test_a_whole_description():
    assert describe("stripe-live-secret-key", "SESSION_SECRET", "github.com") == Provider(
        title="Stripe live secret key",
        rotation=Rotation(
            revoke="Stripe Dashboard > API keys. Rotate the key and expire the old one now. "
            "Whatever still uses it stops working at that moment.",
            url="https://dashboard.stripe.com/apikeys",
            look_for_misuse="Stripe's request log for the key, and refunds, payouts and new webhook endpoints.",
            done_when="Stripe shows the old key as expired.",
        ),
        power=3,
        live=True,
    )


def test_only_test_mode_keys_are_not_live():
    assert {kind for kind in KINDS if not describe(kind).live} == {kind for kind in KINDS if "-test-" in kind}


@pytest.mark.parametrize("registry", ["npm", "pypi", "rubygems", "crates", "nuget", "clojars", "docker", "huggingface"])
def test_a_registry_has_a_menu_path_and_no_address(registry):
    (kind, *_) = sorted(kind for kind in KINDS if kind.startswith(registry))
    steps = describe(kind).rotation
    assert steps.url is None
    assert " > " in steps.revoke


@pytest.mark.parametrize(
    ("kind", "name", "host", "title"),
    [
        ("password", "PGPASSWORD", None, "PostgreSQL password"),
        ("password", "DATABASE_URL", "10.0.0.5", "Database password"),
        ("password", "DATABASE_URL", "postgres.internal", "PostgreSQL password"),
        ("password", "URI", "cluster0.ab1cd.mongodb.net", "MongoDB password"),
        ("password", "AWS_RDS_PASSWORD", None, "Database password"),
        ("password", "smtpPassword", None, "Mail password"),
        ("password", "ADMIN_PASSWORD", None, "Password"),
        ("password", None, "github.com.attacker.test", "Password"),
        ("generic-secret", "SESSION_SECRET", None, "Session or signing secret"),
        ("generic-secret", "AWS_SESSION_TOKEN", None, "AWS secret"),
        ("generic-secret", "GITHUB_CLIENT_SECRET", None, "OAuth client secret"),
        ("generic-secret", "GITHUB_TOKEN", None, "GitHub secret"),
        ("generic-secret", "HIGH_TOKEN", None, "Secret"),
        ("bearer-token", None, "API.GitHub.com", "GitHub token"),
        ("some-new-kind", None, None, "Some new kind"),
    ],
)
def test_a_name_or_host_refines_a_generic_kind(kind, name, host, title):
    assert describe(kind, name, host).title == title


def test_refined_steps_are_those_of_the_system():
    assert "\\password ROLE in psql" in describe("password", "PGPASSWORD").rotation.revoke
