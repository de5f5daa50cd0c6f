"""The agent's own way of changing files."""

from forensics.model import FileAction
from forensics.replay.effects import Assurance
from forensics.replay.process import Process
from forensics.replay.status import FAILURE, LIKELY_SUCCESS, Status
from forensics.replay.uncertainty import note_unparsed
from forensics.world.values import from_evidence, is_known, unknown
from parsers import paths
from parsers.languages.errors import ParseError
from parsers.languages.patch import FilePatch, apply_hunks, parse_patch
from parsers.records import Outcome, RecordedChange

_NOT_APPLIED = ("verification failed", "Failed to find", "Invalid patch", "invalid hunk", "Failed to read file")


def apply_patch(process: Process, text: str) -> Status:
    call = process.run.call
    failed = call.outcome is Outcome.FAILED
    process.print(unknown("the output of apply_patch"))
    if any(words in process.output for words in _NOT_APPLIED) and "Success." not in process.output:
        return FAILURE
    try:
        patches = parse_patch(text)
    except ParseError as error:
        if not failed:
            note_unparsed(process.run, error, process.cwd, "the patch")
        return FAILURE
    assurance = Assurance.SHOWN if "Success." in process.output or call.changes else Assurance.FOLLOWS
    recorded = {process.files.path(change.path, follow=False): change for change in call.changes}
    for patch in patches:
        change = recorded.get(process.files.path(patch.path, follow=False))
        _apply(process, patch, change, Assurance.POSSIBLE if failed else assurance)
    return FAILURE if failed else LIKELY_SUCCESS


def _apply(process: Process, patch: FilePatch, change: RecordedChange | None, assurance: Assurance) -> None:
    files, world = process.files, process.world
    path = files.path(patch.path, follow=patch.action != "delete")
    if path is None:
        files.unknown_operand(FileAction.MODIFIED, patch.path)
        return
    if patch.action == "add":
        # Codex adds a file over one that is there, and says nothing. That matters in a folder that was there too.
        folder = world.node(paths.parent(path))
        if not world.node(path).witnessed and (folder.made_by_agent or not folder.witnessed):
            world.remove(path)
        _write(process, path, patch.content or "", assurance, edit=False)
        return
    if assurance > Assurance.POSSIBLE:
        world.learn(path)
    if patch.action == "delete":
        if change and change.content:
            files.shown(patch.path, change.content.read())
        files.remove(patch.path, force=True, assurance=assurance)
        return
    old = files.content(path)
    new = apply_hunks(old, patch.hunks) if is_known(old) else None
    if new is None:
        new = unknown(f"the patched {paths.basename(path)}", old, from_evidence(process.run.call.text))
    _write(process, path, new, assurance, edit=True)
    if patch.moved_to and (destination := files.path(patch.moved_to)):
        files.make_folder(paths.parent(destination), parents=True, exist_ok=True)
        files.move(path, destination, assurance)


def _write(process: Process, path: str, content: str, assurance: Assurance, *, edit: bool) -> None:
    process.files.make_folder(paths.parent(path), parents=True, exist_ok=True)
    process.files.write(path, content, edit=edit, assurance=assurance)
