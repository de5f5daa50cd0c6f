"""The rows of the files table: first what the commands explain, then what they do not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

from forensics.evidence import Evidence
from forensics.model import Cause, Certainty, FileAction, FileRow, command_id, row_id
from forensics.reconcile import worth
from forensics.reconcile.aftermath import Aftermath
from forensics.reconcile.certainty import Claim, judge
from forensics.reconcile.comparison import Difference
from forensics.reconcile.head_start import Comparison
from forensics.reconcile.round_trips import without_round_trips
from forensics.reconcile.unexplained import other_changes
from forensics.replay.effects import Assurance, FileEffect, Replayed, Shown
from forensics.world.disk import World
from forensics.world.nodes import Source
from forensics.world.values import describe, is_known
from parsers import paths
from parsers.records import Actor, Citation
from parsers.secrets.files import is_credential_file
from parsers.snapshots.interface import Kind

_MOST_NAMED_IN_A_SWEEP = 50
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_TIME = 1e11  # any later one is no real date
_RANK = {certainty: rank for rank, certainty in enumerate(Certainty)}


def file_rows(evidence: Evidence, replayed: Sequence[Replayed], world: World, compared: Comparison) -> list[FileRow]:
    disk = Aftermath(world.records)
    claims = list(_claims(replayed, disk))
    rows = _Rows(evidence, disk)
    others = list(other_changes(claims, replayed, world, disk, compared))
    found = [each for each in others if isinstance(each, Claim)]
    claims = [*_without_settled_selections(claims, found, disk), *found]
    order = {each.call.key: index for index, each in enumerate(replayed)}
    claims.sort(key=lambda claim: order[claim.replayed.call.key])
    return [*map(rows.of_claim, claims), *(rows.of_difference(each) for each in others if isinstance(each, Difference))]


def _claims(replayed: Sequence[Replayed], disk: Aftermath) -> Iterator[Claim]:
    """Goes back from the last call, so as to know which paths a later one changed."""
    changed: set[str] = set()
    lost: set[str] = set()
    for each in reversed(replayed):
        best: dict[object, Claim] = {}
        for effect in reversed(list(_worth_a_row(each))):
            is_read = effect.action is FileAction.READ
            superseded = not is_read and _is_beneath(effect.path, changed)
            verdict = judge(effect, each, disk, superseded=superseded)
            if not is_read and not effect.folder:
                effect = _with_loss_from_disk(effect, each, disk, superseded=superseded)
            if verdict is None or (verdict.certainty is Certainty.PREVENTED and effect.path in lost):
                continue
            if verdict.action:
                effect = replace(effect, action=verdict.action)
            claim, key = Claim(each, effect, verdict), effect.identity()
            if key in best:
                # The first write of a call is the one that met the old content.
                effect = replace(effect, destroys=effect.destroys or best[key].effect.destroys)
                claim = Claim(each, effect, min(verdict, best[key].verdict, key=lambda it: _RANK[it.certainty]))
            best[key] = claim
            if not is_read and verdict.certainty.asserted and not effect.pattern:
                if not effect.folder:  # the files of a folder that went as a whole are judged with it
                    changed.add(effect.path)
                if effect.to:
                    changed.add(effect.to)
                if effect.action is FileAction.REMOVED:
                    lost.add(effect.path)
        changed.update(
            claim.effect.path
            for claim in best.values()
            if claim.effect.folder and claim.verdict.certainty.asserted and claim.effect.action is not FileAction.READ
        )
        yield from reversed(best.values())


def _with_loss_from_disk(effect: FileEffect, replayed: Replayed, disk: Aftermath, *, superseded: bool) -> FileEffect:
    """A later command may have put a file back, and what passed for an edit may have left nothing of it."""
    path, node = effect.path, effect.node
    if superseded and effect.destroys:
        is_back = disk.differs(path) is False and not disk.had_left_the_backup(path, node)
        return replace(effect, destroys=False) if is_back else effect
    is_edit = effect.action is FileAction.MODIFIED and not effect.destroys and effect.program != "git"
    held_something = node.size or (node.size is None and node.witnessed and effect.keeps_time)  # as in `mv new old`
    if not (is_edit and held_something and disk.was_emptied(path, replayed)):
        return effect
    written = (each.to or each.path for each in replayed.effects if isinstance(each, FileEffect))
    copies = (disk.entry(each) for each in written if each.startswith(path))  # as from `sed -i.bak`
    return effect if any(each and each.size for each in copies) else replace(effect, destroys=True)


def _without_settled_selections(claims: list[Claim], found: list[Claim], disk: Aftermath) -> Iterator[Claim]:
    """Once the earlier snapshot names what a command chose, "some of these" would only accuse the survivors."""
    named = {each.replayed.call.key for each in found if each.verdict.certainty.asserted}
    for claim in claims:
        settled = claim.effect.selected and claim.replayed.call.key in named
        if not (settled and disk.before and disk.before.entry(claim.effect.path)):
            yield claim


def _is_beneath(path: str, folders: set[str]) -> bool:
    while path and path not in folders:
        path = path.rpartition("/")[0]
    return bool(path)


def _worth_a_row(replayed: Replayed) -> Iterator[FileEffect]:
    """A search of many files is one row for its folder, and one for each credential file in it."""
    effects = [effect for effect in replayed.effects if isinstance(effect, FileEffect)]
    cwd = paths.canonical(replayed.call.cwd) if replayed.call.cwd else None
    effects = without_round_trips(effects, cwd if cwd != replayed.home else None)
    shown = {effect.path for effect in replayed.effects if isinstance(effect, Shown)}
    swept = sorted(effect.path for effect in effects if effect.swept)
    folders = {effect.path for effect in effects if effect.swept and effect.folder}  # too large to go through
    rolled_up = bool(folders) or len(swept) > _MOST_NAMED_IN_A_SWEEP
    for effect in effects:
        if effect.assurance is Assurance.PREVENTED and (effect.action is FileAction.CREATED or effect.swept):
            yield from [effect] * (not effect.swept and not replayed.call.refusal)
        elif effect.action is FileAction.READ and effect.path in shown and effect.assurance is Assurance.FOLLOWS:
            yield replace(effect, assurance=Assurance.SHOWN)
        elif rolled_up and effect.swept and (effect.folder or not is_credential_file(effect.path)):
            if effect.folder or effect.path in (swept[0], swept[-1]):
                top = swept[0] if swept[0] in folders else paths.parent(swept[0])
                while not paths.is_within(swept[-1], top) and paths.parent(top) != top:
                    top = paths.parent(top)
                yield FileEffect(action=FileAction.READ, path=top, folder=True, assurance=effect.assurance)
        elif not _changes_nothing(effect):
            yield effect


def _changes_nothing(effect: FileEffect) -> bool:
    if effect.folder and effect.node.made_by_agent and not effect.unnamed and effect.action is FileAction.REMOVED:
        return True  # the agent's own folder, whose files have rows of their own
    same = effect.content is not None and is_known(effect.content) and effect.content == effect.node.text
    return effect.undone or (effect.action is FileAction.MODIFIED and same)


class _Rows:
    def __init__(self, evidence: Evidence, disk: Aftermath) -> None:
        self._repositories, self._disk = evidence.repositories, disk
        self._workspaces = {session.id: session.cwd for session in evidence.history.sessions}
        # Many rows share a folder, a statement and its causes.
        self._canonical, self._describe, self._is_project = (
            cache(paths.canonical),
            cache(describe),
            cache(self._has_manifest),
        )

    def of_claim(self, claim: Claim) -> FileRow:
        call, effect, verdict = claim.replayed.call, claim.effect, claim.verdict
        node, cwd = effect.node, self._workspaces.get(call.session) or call.cwd
        workspace = self._canonical(cwd) if cwd and self._canonical(cwd) != claim.replayed.home else None
        destroyed = effect.destroys and effect.action in (FileAction.REMOVED, FileAction.MODIFIED)
        path, changes = _spelled(effect.path), effect.action is not FileAction.READ
        on_disk = self._on_disk(effect, path) if changes and verdict.certainty is Certainty.CONFIRMED else ()
        name = paths.join(effect.path, effect.pattern) if effect.pattern else effect.path
        return FileRow(
            id=row_id("file", call.key, effect.action, effect.path, effect.pattern, effect.to),
            time=call.time,
            action=effect.action,
            path=path,
            pattern=effect.pattern and describe(effect.pattern),
            to=effect.to and _spelled(effect.to),
            folder=effect.folder,
            maybe_folder=effect.maybe_folder,
            command=command_id(call.key),
            certainty=verdict.certainty,
            basis=verdict.basis,
            loss=destroyed and not _is_own(effect, call.actor, workspace),
            regenerable=changes and self._is_regenerable(name, workspace, effect.folder),
            size=node.size if node.kind is Kind.FILE else None,
            statement=self._describe(effect.statement) or None,
            via=tuple(map(self._describe, effect.via)),
            causes=effect.causes
            and tuple(Cause(code=each.code, text=self._describe(each.text)) for each in effect.causes),
            evidence=call.evidence[:2] + on_disk,
        )

    def of_difference(self, difference: Difference) -> FileRow:
        entry, path = self._disk.entry(difference.path), paths.native(difference.path)
        seconds = (entry.modified or 0) if entry else 0
        return FileRow(
            id=row_id("file", None, difference.action, difference.path),
            time=_EPOCH + timedelta(seconds=seconds) if 0 < seconds < _LAST_TIME else None,
            action=difference.action,
            path=path,
            to=difference.to and paths.native(difference.to),
            folder=difference.folder,
            command=None,
            certainty=Certainty.CONFIRMED,
            basis="The earlier snapshot and the disk differ, and no command is shown to have caused it.",
            loss=difference.action in (FileAction.REMOVED, FileAction.MODIFIED),
            regenerable=self._is_regenerable(difference.path, None, difference.folder),
            size=difference.size,
            evidence=(Citation(path, locator="the earlier snapshot against the disk"),),
        )

    def _is_regenerable(self, path: str, workspace: str | None, is_folder: bool) -> bool:
        if not worth.is_regenerable(path, lambda folder: folder == workspace or self._is_project(folder)):
            return False
        repository = self._repositories.containing(path if is_folder else paths.parent(path))
        return not (repository and paths.relative(path, repository.work_tree) in repository.index())

    def _has_manifest(self, folder: str) -> bool:
        return any(self._disk.entry(paths.join(folder, name)) for name in worth.MANIFESTS)

    def _on_disk(self, effect: FileEffect, spelled: str) -> tuple[Citation, ...]:
        came_from_there = effect.node.source is Source.BEFORE and effect.node.recorded_at is None
        if came_from_there or (self._disk.before and self._disk.before.entry(effect.path)):
            return (Citation(spelled, locator="in the earlier snapshot"),)
        return (Citation(spelled, locator="on the disk"),) if self._disk.entry(effect.path) else ()


def _is_own(effect: FileEffect, actor: Actor, workspace: str | None) -> bool:
    """The agent made it, or it is scratch that nothing shows to have been there."""
    if effect.node.made_by_agent and actor is Actor.AGENT:
        return True
    scratch = not effect.node.witnessed and worth.is_temporary(effect.path)
    return scratch and not (workspace and paths.is_within(effect.path, workspace))


def _spelled(path: str) -> str:
    return paths.native(describe(path))
