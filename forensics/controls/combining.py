"""Joins the findings and proposals of a history's parts, which were assessed apart and share no workspace."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from forensics.controls.facts import MOST_CITATIONS
from forensics.controls.findings import rank
from forensics.model import FindingRow
from parsers import paths
from parsers.codex.proposal import Proposal, dotenv_globs

# It claims the finding alone. The harm that the summary tells of may not have come about elsewhere.
_ELSEWHERE = " This finding also arose in other workspaces, which are not described here."
_HEDGED = re.compile(r"[^`]*\bmay have |.* may have let ")
_SENTENCE = re.compile(r"(?:`[^`]*`|[^.]|\.(?=\S))+\.?")
_MOST_SENTENCES = 6
_CITATIONS_KEPT_FOR_OTHERS = 5


def combined_findings(by_part: Sequence[Sequence[FindingRow]]) -> tuple[FindingRow, ...]:
    by_code = defaultdict(list)
    for findings in by_part:
        for finding in findings:
            by_code[finding.code].append(finding)
    return tuple(sorted(map(_joined, by_code.values()), key=rank))


def _joined(alike: list[FindingRow]) -> FindingRow:
    """Severity rises with harm, so the gravest wording hides none. Among equals, what is shown beats what may be."""
    gravest, *others = sorted(alike, key=lambda each: (rank(each), bool(_HEDGED.match(each.summary))))
    if not others:
        return gravest
    # Two parts may well give the same count, which is still not the total.
    is_whole = all(each.summary == gravest.summary for each in others) and not re.search(r"\d", gravest.summary)
    advice = dict.fromkeys(said.strip() for each in (gravest, *others) for said in _SENTENCE.findall(each.advice))
    cited = dict.fromkeys(
        [
            *gravest.evidence[: MOST_CITATIONS - min(len(others), _CITATIONS_KEPT_FOR_OTHERS)],
            *(citation for each in others for citation in each.evidence[:1]),
            *(citation for each in (gravest, *others) for citation in each.evidence),
        ]
    )
    return replace(
        gravest,
        summary=gravest.summary if is_whole else gravest.summary + _ELSEWHERE,
        advice=" ".join(list(advice)[:_MOST_SENTENCES]),
        evidence=tuple(cited)[:MOST_CITATIONS],
    )


def combined_proposal(proposals: Sequence[Proposal]) -> Proposal:
    """A glob holds in every workspace, so it spares the templates of all. What it then misses is denied by name."""
    templates = sorted({name for each in proposals for name in each.templates})
    globs = dotenv_globs(templates)
    wanted = {path for each in proposals for path in each.matched}
    matched = {path for path in wanted if any(fnmatchcase(paths.basename(path), glob) for glob in globs)}
    folders = {folder for each in proposals for folder in each.folders}
    files = {path for each in proposals for path in each.files} | (wanted - matched)
    return Proposal(
        globs=globs if matched else (),
        folders=tuple(sorted(folders)),
        files=tuple(sorted(path for path in files if paths.parent(path) not in folders)),
        covered=tuple(sorted({path for each in proposals for path in each.covered})),
        matched=tuple(sorted(matched)),
        templates=tuple(templates),
        notes=tuple(dict.fromkeys(note for each in proposals for note in each.notes)),
    )
