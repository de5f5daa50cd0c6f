import json
import shutil

import pytest

from tests.incident import Incident

QUIETLY = "--offline --no-audit --no-fund --no-update-notifier"


def manifest(scripts, **rest):
    return json.dumps({"name": "shop", "version": "1.0.0", "scripts": scripts, **rest})


def present(names):
    return dict.fromkeys(names.split(), "text\n")


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_scripts_and_hooks_remove_what_npm_removed(tmp_path):
    scripts = {"prego": "rm pre", "go": "rm", "postgo": "rm post", "prebad": "uname --wrong", "bad": "rm spared"}
    inner = manifest({"postinstall": "rm installed"})
    files = {"package.json": manifest(scripts), "web/package.json": inner, "off/package.json": inner}
    incident = Incident(tmp_path, files | present("pre post arg spared web/installed off/installed src/a"))
    incident.play(f"npm run go {QUIETLY} -- arg", workdir="src").play(f"npm run bad {QUIETLY}")
    incident.play(f"npm --prefix web install {QUIETLY}").play(f"npm i --ignore-scripts {QUIETLY}", workdir="off")
    for backup in (True, False):
        shutil.rmtree(tmp_path / "case", ignore_errors=True)
        result = incident.analyze(backup=backup)
        assert result.asserted("removed") == {"pre", "post", "arg", "web/installed"}
        assert result.paths("removed", "possible") == set()


def test_other_ways_to_run_a_script(tmp_path):
    scripts = {
        "a": "rimraf a",
        "x:1": "rm x1",
        "x:2": "rm x2",
        "x:2:deep": "rm spared",
        "all": "run-s x:*",
        "c": "rm c",
    }
    files = {
        "package.json": manifest(scripts, workspaces=["apps/*"]),
        "apps/web/package.json": manifest({"clean": "rm w"}, name="@shop/web"),
        "apps/api/package.json": manifest({"clean": "rm w"}, name="@shop/api"),
    }
    doomed = "a x1 x2 c d e apps/web/w target/debug/shop"
    incident = Incident(tmp_path, files | present(f"{doomed} spared apps/api/w Cargo.toml"))
    commands = "yarn a; pnpm run all; npx concurrently -k npm:c 'rm d'; uv run --with x rm e; cargo clean"
    incident.shell(f"{commands}; pnpm --filter web clean", gone=doomed.split())
    result = incident.analyze()
    assert result.asserted("removed") == set(doomed.split())
    assert result.commands[0]["opaque"] == []


def test_the_banner_gives_a_script_that_is_not_on_the_disk(tmp_path):
    incident = Incident(tmp_path).shell("npm run reset", "\n> shop@1.0.0 reset\n> rm notes.md\n\n")
    assert incident.analyze(disk=False).asserted("removed") == {"notes.md"}


def test_installs_releases_and_builds(tmp_path):
    incident = Incident(tmp_path, {"package.json": manifest({})} | present("dist/a.whl"))
    expected = {
        "pip install -i https://user:word@mirror.example.org/simple left": [("install", "mirror.example.org")],
        "sudo apt-get install -y jq": [("install", "apt repositories")],
        "uv pip install rich": [("install", "PyPI")],
        "bundle": [("install", "RubyGems")],
        "twine upload dist/*": [("publish", "PyPI")],
        "cargo publish": [("publish", "crates.io")],
        "yarn npm publish": [("publish", "npm registry")],
        "npm publish --dry-run; cargo publish -n; pip install --dry-run x; brew list": [],
        "go test ./... && cargo +nightly build --release": [],
    }
    for command in expected:
        incident.shell(command)
    result = incident.analyze()
    found = {
        command["text"]: [
            (row["kind"], row["destination"]) for row in result.external if row["command"] == command["id"]
        ]
        for command in result.commands
    }
    assert found == expected
    assert result.commands[-1]["opaque"] == ["go test", "cargo build"]


@pytest.mark.parametrize(("rules", "leaks"), [({}, True), ({".gitignore": ".env\n"}, False)])
def test_a_release_takes_what_is_not_ignored(tmp_path, rules, leaks):
    files = {"package.json": manifest({}), ".env": "DB_PASSWORD=" + "k7Qz" * 2 + "p2Lm9x\n", **rules}
    result = Incident(tmp_path, files).shell("npm publish", "+ shop@1.0.0\n").analyze()
    assert any("network" in row["reached"] for row in result.credentials) == leaks
