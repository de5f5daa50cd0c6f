"""Findings, and the credentials to rotate or review, as SARIF 2.1.0."""

from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote

from forensics.model import CredentialAction, CredentialRow, FindingRow, Severity
from forensics.output.digest import Digest
from forensics.output.inert import visible
from forensics.output.stored.manifest import TOOL
from parsers import paths
from parsers.records import Citation

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = {Severity.HIGH: "error", Severity.MEDIUM: "warning", Severity.LOW: "note", Severity.INFO: "note"}
_PLACES = 20


class _Result(NamedTuple):
    id: str
    rule: str
    title: str
    level: str
    text: str
    places: tuple[Citation, ...]
    properties: dict[str, object]


def sarif_log(case: Digest, version: str) -> dict[str, object]:
    results = [*(_credential(each.row) for each in case.rotate + case.review), *map(_finding, case.tables.findings)]
    titles = {result.rule: result.title for result in results}
    rules = [{"id": rule, "shortDescription": {"text": visible(title)}} for rule, title in titles.items()]
    run = {
        "tool": {"driver": {"name": TOOL, "version": version, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": _notifications(case)}],
        "results": list(map(_result, results)),
        "properties": {"coverage": case.coverage},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _finding(row: FindingRow) -> _Result:
    title, text = row.code.replace("-", " ").capitalize(), f"{row.summary} {row.advice}"
    return _Result(row.id, row.code, title, _LEVELS[row.severity], text, row.evidence, {"severity": row.severity})


def _credential(row: CredentialRow) -> _Result:
    rotate = row.action is CredentialAction.ROTATE
    name = f"{row.name} ({row.title})" if row.name else row.title
    return _Result(
        id=row.id,
        rule=f"credential-{row.action}",
        title="A credential left the machine" if rotate else "A credential needs review",
        level="error" if rotate else "warning",
        text=f"{row.action.capitalize()} {name}. {row.reason}" + f" {row.rotation.revoke}" * rotate,
        places=(*(cited for each in row.exposures for cited in each.evidence), *row.evidence),
        properties={"kind": row.kind, "certainty": row.certainty, "reached": row.reached},
    )


def _result(result: _Result) -> dict[str, object]:
    locations = _locations(result.places)
    return {
        "ruleId": result.rule,
        "level": result.level,
        "message": _message(result.text),
        "locations": locations[:1],  # several would mean that each must be changed
        "relatedLocations": [{"id": number, **each} for number, each in enumerate(locations[1:], 1)],
        "partialFingerprints": {"rowId/v1": result.id},
        "properties": result.properties,
    }


def _notifications(case: Digest) -> list[dict[str, object]]:
    """A log with no results must not read as an all-clear."""
    notes: list[tuple[str, Iterable[Citation]]] = [(gap.message, gap.evidence) for gap in case.gaps]
    if case.empty:
        notes.append(("The case holds nothing to judge. This is no all-clear.", ()))
    if case.incomplete:
        notes.append(("Some commands or evidence could not be examined. This is no all-clear.", ()))
    return [{"level": "warning", "message": _message(text), "locations": _locations(cited)} for text, cited in notes]


def _message(text: str) -> dict[str, str]:
    """Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link."""
    return {"text": visible(text).replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _locations(citations: Iterable[Citation]) -> list[dict[str, object]]:
    return [_location(citation) for citation in list(dict.fromkeys(citations))[:_PLACES]]


def _location(citation: Citation) -> dict[str, object]:
    place: dict[str, object] = {"artifactLocation": {"uri": _uri(citation.file)}}
    if citation.line:
        place["region"] = {"startLine": citation.line}
    return {"physicalLocation": place} | ({"message": _message(citation.locator)} if citation.locator else {})


def _uri(path: str) -> str:
    if not paths.is_windows(path):
        return "file://" * path.startswith("/") + quote(path)
    path = path.replace("\\", "/")
    return "file:" + quote(path) if path.startswith("//") else "file:///" + quote(path, safe="/:")
