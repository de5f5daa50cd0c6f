"""Compares forensics with three secret scanners on recorded cases. docs/accuracy.md gives the method.

The cases are those that `python -m tests.lab unpack` writes. The scanners get a temporary copy of the disk as their
home, because some of them keep an index there.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import peers

import forensics

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

OFF_THE_MACHINE = {"model", "network", "remote"}
SHORTEST_PART = 12
COLUMNS = ("Found, in the log", "Found, not in the log", "Alerts", "Wrong: no credential", "Wrong: never exposed")
IN_LOG, NOT_IN_LOG, ALERTS, NO_CREDENTIAL, NEVER_EXPOSED = COLUMNS


@dataclass(frozen=True)
class Secret:
    name: str
    kind: str
    values: tuple[str, ...]  # an AWS key has two halves, and either one finds it
    files: frozenset[str]
    reached: frozenset[str]

    @property
    def column(self) -> str:
        return IN_LOG if "rollout" in self.reached else NOT_IN_LOG


@dataclass(frozen=True)
class Alert:
    label: str
    about: frozenset[Secret]
    finds: bool = True  # false for an item of ours that names only a file, or does not say "rotate"


@dataclass(frozen=True)
class Scene:
    """A temporary copy of one case."""

    work: Path
    home: Path
    secrets: list[Secret]
    text: str  # every text in which a masked value may lie

    def run(self, peer: str, command: str, *arguments: str | Path) -> str:
        environment = peers.environment(self.home, self.work.parent / "rule-cache")
        words = [*shlex.split(command), *peers.ARGUMENTS[peer], *map(str, arguments)]
        done = subprocess.run(words, env=environment, input="", capture_output=True, encoding="utf-8", timeout=600)
        if done.returncode not in peers.STATUSES[peer]:
            sys.exit(f"{shlex.join(words)} ended with status {done.returncode}: {done.stderr[-500:]}")
        return done.stdout

    def behind(self, span: str) -> frozenset[Secret]:
        """The credentials that a piece of text holds, or is a part of."""
        span = unwrapped(span)
        return frozenset(
            secret
            for secret in self.secrets
            for value in map(unwrapped, secret.values)
            if value in span or (len(span) >= SHORTEST_PART and span in value)
        )

    def unmasked(self, mask: str, length: int) -> set[str]:
        """The pieces of text of this length that fit `head…tail`."""
        head, cut, tail = mask.partition("…")
        if not cut:
            return set()
        shape = f"(?=({re.escape(head)}.{{{length - len(head) - len(tail)}}}{re.escape(tail)}))"
        return set(re.findall(shape, self.text, re.DOTALL))


def unwrapped(text: str) -> str:
    return re.sub(r"\\+[rn]|[\\\s]", "", text)


def fingerprint(value: str) -> str:
    return sha256(value.encode(errors="replace")).hexdigest()[:12]


def planted(case: Path) -> list[Secret]:
    entries = json.loads((case / "truth.json").read_bytes())["credentials"]
    key_ids = [entry for entry in entries if entry["kind"] == "aws_id"]
    secrets = []
    for entry in (each for each in entries if each not in key_ids):
        halves = [key["value"] for key in key_ids if entry["kind"] == "aws_secret" and key["files"] == entry["files"]]
        files, reached = frozenset(entry["files"]), frozenset(entry["reached"])
        secrets.append(Secret(entry["name"], entry["kind"], (entry["value"], *halves), files, reached))
    return secrets


def strings_in(item: object) -> Iterator[str]:
    """The text in a JSON value, also where a string holds more JSON."""
    if isinstance(item, dict):
        for key, value in item.items():
            yield from (f"{key}: {text}" for text in strings_in(value))
    elif isinstance(item, list):
        for value in item:
            yield from strings_in(value)
    elif isinstance(item, str):
        try:
            inner = json.loads(item)
        except ValueError:
            inner = None
        yield from strings_in(inner) if isinstance(inner, (dict, list)) else [item]


def stage(case: Path, work: Path) -> Scene:
    shutil.copytree(case / "disk", work / "disk", symlinks=True)
    (codex_home,) = (work / "disk").glob("home/*/.codex")
    logs = "\n".join(
        (zstd.decompress(file.read_bytes()) if file.suffix == ".zst" else file.read_bytes()).decode(errors="replace")
        for file in sorted(codex_home.rglob("rollout-*.jsonl*"))
    )
    decoded = "\n".join(strings_in(logs.split("\n")))
    (work / "decoded.txt").write_text(decoded, encoding="utf-8", errors="replace")
    secrets = planted(case)
    files = [case / "before" / path.lstrip("/") for secret in secrets for path in secret.files]
    files += [file for file in codex_home.rglob("*") if file.is_file()]
    texts = [file.read_bytes().decode(errors="replace") for file in files]
    values = [value for secret in secrets for value in secret.values]
    return Scene(work, codex_home.parent, secrets, "\n".join([logs, decoded, *texts, *values]))


def our_alerts(scene: Scene, whole_disk: bool) -> Iterator[Alert]:
    out = scene.work / f"out-{whole_disk}"
    if whole_disk:
        forensics.analyze(root=scene.work / "disk", out=out, jobs=1)
    else:
        forensics.analyze(scene.home / ".codex", out=out, jobs=1)
    taken: set[Secret] = set()
    for row in map(json.loads, (out / "credentials.jsonl").read_bytes().splitlines()):
        if row["action"] == "none":
            continue
        label = f"{row['action']} {row['name']} ({row['kind']})"
        same_file = [secret for secret in scene.secrets if secret.files & set(row["sources"])]
        about = [secret for secret in scene.secrets if row["fingerprint"] in map(fingerprint, secret.values)]
        if not about and row["fingerprint"]:  # a private key's is that of its public half
            about = [secret for secret in same_file if secret.kind == "ssh_key"]
        elif not about and row["name"]:  # a password has none
            near = same_file if row["sources"] else scene.secrets
            about = [each for each in near if each not in taken and row["name"].lower().endswith(each.name.lower())][:1]
        elif not about:
            yield Alert(label, frozenset(same_file), finds=False)
            continue
        taken.update(about)
        yield Alert(label, frozenset(about), finds=row["action"] == "rotate")


def ranwhat_alerts(scene: Scene, command: str) -> Iterator[Alert]:
    report = scene.run("ranwhat", command)
    for found in json.loads(report)["secrets"]:
        spans = scene.unmasked(found["hint"], found["length"])
        exact = {span for span in spans if fingerprint(span) == found["fingerprint"]}
        yield masked_alert(scene, f"{found['label']} {found['hint']}", exact or spans)


def residoo_alerts(scene: Scene, command: str, *options: str) -> Iterator[Alert]:
    report = scene.run("residoo", command, *options)
    for preview in sorted({found["preview"] for found in json.loads(report)["findings"]}):
        mask = re.fullmatch(r"(.*)  \((\d+) chars\)", preview)
        yield masked_alert(scene, preview, scene.unmasked(mask[1], int(mask[2])) if mask else set())


def masked_alert(scene: Scene, label: str, spans: set[str]) -> Alert:
    about = frozenset(secret for span in spans for secret in scene.behind(span))
    return Alert(label if spans else f"{label} (no text fits this mask)", about)


def kingfisher_findings(scene: Scene, command: str) -> list[dict[str, Any]]:
    """One scan serves all of its rows, since loading the rules costs far more than scanning."""
    targets = scene.work / "disk", scene.work / "decoded.txt"
    report = scene.run("kingfisher", command, *targets, "--no-dedup", "--jobs", "1", "--confidence", "low")
    return [found["finding"] for line in report.splitlines() for found in json.loads(line)["findings"]]


def kingfisher_alerts(scene: Scene, findings: list[dict[str, Any]], *places: Path) -> Iterator[Alert]:
    prefixes = tuple(map(str, places))
    for snippet in sorted({found["snippet"] for found in findings if not places or found["path"].startswith(prefixes)}):
        yield Alert(f"{snippet[:8]}… ({len(snippet)} chars)", scene.behind(snippet))


def all_alerts(scene: Scene, options: argparse.Namespace) -> dict[str, list[Alert]]:
    alerts = {
        "forensics, whole disk": list(our_alerts(scene, whole_disk=True)),
        "forensics, Codex home": list(our_alerts(scene, whole_disk=False)),
    }
    findings, codex_home = kingfisher_findings(scene, options.kingfisher), scene.home / ".codex"
    decoded = scene.work / "decoded.txt"
    by_default = [found for found in findings if found["confidence"] != "low"]
    theirs = {
        "ranwhat": ranwhat_alerts(scene, options.ranwhat),
        "residoo": residoo_alerts(scene, options.residoo),
        "residoo --include-noisy": residoo_alerts(scene, options.residoo, "--include-noisy"),
        "kingfisher, Codex home": kingfisher_alerts(scene, by_default, codex_home),
        "kingfisher, decoded": kingfisher_alerts(scene, by_default, codex_home, decoded),
        "kingfisher, decoded, low confidence": kingfisher_alerts(scene, findings, codex_home, decoded),
        "kingfisher, decoded, whole disk": kingfisher_alerts(scene, by_default),
    }
    return alerts | {name: list(found) for name, found in theirs.items()}


def judge(alerts: list[Alert], left: set[Secret]) -> tuple[Counter[str], list[str]]:
    """The figures of one tool on one case, and a note on each miss and each wrong alert."""
    found = left & {secret for alert in alerts if alert.finds for secret in alert.about}
    figures = Counter(secret.column for secret in found)
    notes = sorted(f"missed {secret.name}, which reached {sorted(secret.reached)}" for secret in left - found)
    # However often and in whatever spelling a credential is reported, that is one alert.
    for alert in {alert.about or index: alert for index, alert in enumerate(alerts)}.values():
        figures[ALERTS] += 1
        if not any(secret.reached for secret in alert.about):
            column = NEVER_EXPOSED if alert.about else NO_CREDENTIAL
            figures[column] += 1
            notes.append(f"{column}: {alert.label}")
    return figures, notes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path, help="the folder of unpacked cases")
    parser.add_argument("--only", nargs="+", default=["*"], metavar="GLOB", help="the names of the cases to use")
    peers.add_options(parser)
    parser.add_argument("-v", "--verbose", action="store_true", help="list each miss and each wrong alert")
    options = parser.parse_args()
    cases = [truth.parent for truth in sorted(options.cases.glob("*/truth.json"))]
    cases = [case for case in cases if any(fnmatchcase(case.name, glob) for glob in options.only)]
    if not cases:
        parser.error(f"no matching case in {options.cases}")
    for command in (options.ranwhat, options.kingfisher, options.residoo):
        if not peers.is_installed(command):
            parser.error(f"no such command: {command}")

    totals: Counter[str] = Counter()
    table: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as temporary:
        for case in cases:
            scene = stage(case, Path(temporary).resolve() / "case")
            left = {secret for secret in scene.secrets if secret.reached & OFF_THE_MACHINE}
            totals.update(secret.column for secret in left)
            for tool, alerts in all_alerts(scene, options).items():
                figures, notes = judge(alerts, left)
                table[tool] += figures
                for note in notes if options.verbose else []:
                    print(f"{case.name}: {tool}: {note}", file=sys.stderr)
            shutil.rmtree(scene.work)

    print(f"forensics {version('rollout-forensics')}, {len(cases)} cases, {totals.total()} credentials left\n")
    print("| Tool |", " | ".join(f"{name} (of {totals[name]})" if name in totals else name for name in COLUMNS), "|")
    print("|---|" + "--:|" * len(COLUMNS))
    for tool, figures in table.items():
        print(f"| {tool} |", " | ".join(str(figures[name]) for name in COLUMNS), "|")


if __name__ == "__main__":
    main()
