"""Work that was staged and never committed stays in git as blobs without names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from forensics.model import RecoverySource
from forensics.reconcile.aftermath import is_during, is_earlier
from forensics.recovery.checking import Checker
from forensics.recovery.found import Found, held
from forensics.recovery.search import Search
from forensics.recovery.versions import Moment, Version
from parsers import paths
from parsers.git import Repository
from parsers.light import light
from parsers.snapshots.interface import Entry

_LARGEST_BLOB = 4_000_000
_MOST_PAIRS = 100_000
_ALIKE = 0.5  # the share of an older version's lines that a later one is expected to keep
_STAGES = re.compile(r"\bgit\b.*\s(?:add|stage)\b")


@light
class _Blob:
    id: str
    content: bytes
    file: Entry | None  # the loose object, whose time is that of the staging

    @property
    def found(self) -> Found:
        return held(self.content, RecoverySource.GIT, f"dangling blob {self.id[:12]}")


def match_blobs(
    search: Search, missing: Mapping[Repository, Sequence[Version]], calls: Sequence[Moment]
) -> dict[str, Found]:
    """Improves the search's results for the versions that it did not find. Returns the blobs that fit no file."""
    if not missing:
        return {}
    known = defaultdict(list)
    for whole, _, _ in search.results.values():
        if whole and whole.source is not RecoverySource.BACKUP:
            known[whole.size].append(whole)
    stagings = [each for each in calls if _STAGES.search(each.replayed.call.text)]
    unnamed: dict[str, Found] = {}
    for repository, wanted in missing.items():
        blobs = {blob.id: blob for blob in _blobs(search, repository)}
        for size in {len(blob.content) for blob in blobs.values()}:
            for found in known[size]:
                if (content := found.load()) is not None:
                    blobs.pop(repository.blob_id(content), None)
        unnamed |= _match(search, wanted, blobs, stagings) if blobs else {}
    return unnamed


def _match(
    search: Search, wanted: Sequence[Version], blobs: dict[str, _Blob], stagings: Sequence[Moment]
) -> dict[str, Found]:
    open_ = [each for each in wanted if each.uncommitted] if len(wanted) * len(blobs) <= _MOST_PAIRS else []
    scores: dict[tuple[Version, str], float] = {}
    for version in open_:
        checker, other = Checker(search.common, version), search.results[version].other
        older = other.load() if other else None
        for blob in blobs.values():
            checked = checker.check(blob.found)
            if checked and not checked.doubtful and (score := _score(version, blob, older, stagings)):
                scores[version, blob.id] = score
    while pairs := _clear_pairs(scores):
        for version, id in pairs:
            blob, result = blobs.pop(id), search.results[version]
            made, found = (
                _stagings_of(version, blob, stagings),
                Checker(search.common, version).in_working_form(blob.found),
            )
            is_last = (version.staged or (made and not version.unstaged_after(made[-1]))) and not found.doubtful
            search.results[version] = result._replace(whole=found) if is_last else result._replace(other=found)
        taken = {each for pair in pairs for each in pair}
        scores = {pair: score for pair, score in scores.items() if taken.isdisjoint(pair)}
    is_missing = any(not search.results[version].whole for version in wanted)
    return {blob.id: blob.found for blob in blobs.values()} if is_missing else {}


def _blobs(search: Search, repository: Repository) -> Iterator[_Blob]:
    objects, disk = repository.unreachable(), search.evidence.after
    if "blob" not in objects.values():
        return
    named = {entry.id for id, kind in objects.items() if kind == "commit" for entry in repository.tree(id).values()}
    for id, kind in objects.items():
        if kind == "blob" and id not in named and (content := repository.blob(id, _LARGEST_BLOB)):
            yield _Blob(id, content, disk.entry(f"{repository.common_dir}/objects/{id[:2]}/{id[2:]}") if disk else None)


def _staged_by_agent(version: Version, blob: _Blob, stagings: Sequence[Moment]) -> bool:
    return bool(_stagings_of(version, blob, stagings))


def _stagings_of(version: Version, blob: _Blob, stagings: Sequence[Moment]) -> list[Moment]:
    return [each for each in stagings if version.spans(each.step) and is_during(blob.file, each.replayed)]


def _score(version: Version, blob: _Blob, older: bytes | None, stagings: Sequence[Moment]) -> float:
    """Zero where nothing ties the blob to the file."""
    ended = version.ended.replayed if version.ended else None
    if blob.file and ended and not is_earlier(blob.file, ended) and not is_during(blob.file, ended):
        return 0
    if version.lines:
        return 3
    if older:
        lines = set(older.splitlines())
        kept = len(lines & set(blob.content.splitlines())) / len(lines)
        return 1 + kept if kept >= _ALIKE else 0
    if not _staged_by_agent(version, blob, stagings):
        return 0
    words = re.findall(r"[a-z]{3,}", paths.basename(version.path).lower().rsplit(".", 1)[0])
    text = blob.content.lower()
    return 0.1 + 0.8 * sum(word.encode() in text for word in words) / max(len(words), 1)


def _clear_pairs(scores: dict[tuple[Version, str], float]) -> list[tuple[Version, str]]:
    """Those in which the file and the blob each fit the other better than they fit anything else."""
    ranked: dict[object, list[float]] = {}
    for pair, score in scores.items():
        for side in pair:
            ranked.setdefault(side, []).append(score)
    best = {side: max(all_) for side, all_ in ranked.items() if all_.count(max(all_)) == 1}
    return [pair for pair, score in scores.items() if all(best.get(side) == score for side in pair)]
