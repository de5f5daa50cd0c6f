"""The cmdlets that build and test paths."""

import posixpath
from collections.abc import Mapping

from forensics.replay.path_lists import DOUBT, real_lines, stands_for_paths
from forensics.replay.powershell.cmdlets import drives
from forensics.replay.powershell.cmdlets.targets import (
    FILTERS,
    LITERAL,
    Given,
    Selection,
    expand,
    full_name,
    givens,
    is_found,
    native,
    other_drive,
    spelled,
    targets,
)
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.powershell.shell import ScriptError
from forensics.replay.powershell.values import Object, to_text
from forensics.replay.powershell.variables import location
from forensics.replay.status import likely
from forensics.world.values import HOLE, is_known, unknown
from parsers import paths
from parsers.snapshots.interface import Kind


def exists(call: Invocation, word: str, *, folder: bool | None = None) -> bool | None:
    """None where the world cannot tell."""
    node = call.process.files.node(word)
    if not node.exists:
        return False if node.absent else None
    return True if folder is None else None if node.kind is None else node.is_folder == folder


def test_path(call: Invocation) -> None:
    if call.input is None and not any(call.named_paths()):
        if call.shell.legacy:
            raise ScriptError("Cannot bind argument to parameter 'Path' because it is null or empty.")
        call.emit(False)
        return
    folder = {"c": True, "l": False}.get(call.text("PathType")[:1].lower())
    plain = not {"NewerThan", "OlderThan", "IsValid"} & set(call.bound)
    for given in givens(call):
        if drive := other_drive(given.word):
            call.emit(drives.has(call, *drive))
            continue
        words = expand(call, given, Selection.of(call))
        answers = {exists(call, word, folder=folder) for word in words}
        answer = None if not plain else True if True in answers else None if None in answers else False
        shown = _printed_answer(call)
        if shown is not None and plain and not given.wild and words and (path := call.process.files.path(words[0])):
            if shown:
                call.world.learn(path, None if folder is None else Kind.FOLDER if folder else Kind.FILE)
            elif folder is None:
                call.world.learn_absence(path)
        call.emit(call.run.decide(likely(answer)) if shown is None else shown)


def _printed_answer(call: Invocation) -> bool | None:
    seen = call.process.seen
    if not seen or not seen.exact or call.input is not None or len(call.named_paths()) > 1:
        return None
    return {"True": True, "False": False}.get("".join(real_lines(call.process)))


def join_path(call: Invocation) -> None:
    parents = [to_text(each) for each in call.values("Path")]
    if not all(parents) or (call.input is None and not parents):
        raise ScriptError("Cannot bind argument to parameter 'Path' because it is null or empty.")
    slash = "\\" if call.shell.windows else "/"
    for parent in parents:
        joined = parent
        for child in [*(call.texts("ChildPath") or [""]), *call.texts("AdditionalChildPath")]:
            causes = call.run.causes.get(joined, ()) + call.run.causes.get(child, ())
            joined = (joined.rstrip("\\/") + slash + child.lstrip("\\/")).replace("/", slash).replace("\\", slash)
            call.run.explain(joined, *causes)
        if call.switch("Resolve"):
            words = expand(call, Given(spelled(call, joined), literal=False))
            call.emit(*(native(call, full_name(call, word)) for word in words if is_found(call, word)))
        else:
            call.emit(call.run.bounded(joined))


def split_path(call: Invocation) -> None:
    texts = call.texts("LiteralPath") or [to_text(each) for each in call.values("Path")]
    if not all(texts) or (call.input is None and not texts):
        raise ScriptError("Cannot bind argument to parameter 'Path' because it is null or empty.")
    for text in texts:
        word = (full_name(call, spelled(call, text)) if call.switch("Resolve") else text).replace("\\", "/")
        parent, slash, leaf = word.rstrip("/").rpartition("/")
        drive = word[:2] if word[1:2] == ":" else ""
        stem, dot, extension = leaf.rpartition(".")
        parts = {
            "Leaf": leaf,
            "LeafBase": stem if dot else leaf,
            "Extension": dot and dot + extension,
            "Qualifier": drive,
            "NoQualifier": word[len(drive) :],
        }
        if HOLE.search(leaf):
            call.emit(unknown("a part of a path"))
        elif call.switch("IsAbsolute"):
            call.emit(bool(drive) or (word.startswith("/") and not call.shell.windows))
        else:
            folder = parent + slash * (parent == drive and call.shell.windows)
            call.emit(native(call, next((part for name, part in parts.items() if call.switch(name)), folder)))


def path_info(call: Invocation, word: str) -> Object:
    text = word + DOUBT if stands_for_paths(word) else native(call, word)
    return location(call.shell, text, doubtful=stands_for_paths(word))


def resolve_path(call: Invocation) -> None:
    for word in targets(call):
        if not is_found(call, word):
            continue
        full, cwd = full_name(call, word), call.shell.cwd
        if call.switch("Relative") and is_known(full + cwd) and paths.split(full)[0] == paths.split(cwd)[0]:
            relative = posixpath.relpath(f"/{full}", f"/{cwd}")
            call.emit(native(call, relative if relative.startswith("..") else f"./{relative}"))
        else:
            call.emit(native(call, full) if call.name == "Convert-Path" else path_info(call, full))


_RESOLVING = Cmdlet(resolve_path, "Path", f"{LITERAL} Credential RelativeBasePath", "Relative Force")
CMDLETS: Mapping[str, Cmdlet] = {
    "Test-Path": Cmdlet(test_path, "Path", f"{FILTERS} PathType|Type OlderThan NewerThan", "IsValid"),
    "Join-Path": Cmdlet(join_path, "Path|PSPath ChildPath AdditionalChildPath...", "Credential", "Resolve"),
    "Split-Path": Cmdlet(
        split_path, "Path", LITERAL, "Parent Leaf LeafBase Extension Qualifier NoQualifier Resolve IsAbsolute"
    ),
    "Resolve-Path": _RESOLVING,
    "Convert-Path": _RESOLVING,
}
