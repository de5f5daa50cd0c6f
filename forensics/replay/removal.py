"""Removing a file, or a folder with all that it holds."""

from dataclasses import replace
from typing import TYPE_CHECKING

from forensics.model import Cause, FileAction
from forensics.replay.complaints import Reason
from forensics.replay.effects import Assurance, FileEffect
from forensics.replay.operands import Operand
from forensics.replay.status import Odds
from forensics.replay.streams import Errors
from forensics.replay.uncertainty import perhaps_if
from forensics.replay.unnamed_moves import remove_moved
from forensics.world.nodes import Node, Presence
from forensics.world.values import OriginKind, holes, is_known, known_part
from parsers import paths
from parsers.snapshots.interface import Kind

if TYPE_CHECKING:
    from forensics.replay.files import Files

_SYSTEM_FOLDERS = {
    "Applications",
    "Library",
    "System",
    "bin",
    "boot",
    "dev",
    "etc",
    "lib",
    "proc",
    "sbin",
    "sys",
    "usr",
}


def remove(files: "Files", word: str, *, recursive: bool, force: bool, assurance: Assurance) -> bool:
    process = files.process
    files.next_operand()
    ruled_out = [Reason.MISSING] * force + [Reason.IS_FOLDER] * recursive
    target = files.operand(word, follow=False, ignoring=ruled_out) if word else None
    if target is None:
        for moved in process.run.memory.pop(("moved to", word), ()):  # to a name that only the script knew
            if isinstance(moved, FileEffect) and moved.action is FileAction.MOVED and (recursive or not moved.folder):
                sure = min(assurance, moved.assurance)
                process.emit(_removal(moved.path, moved.node, sure, (), folder=moved.folder, unnamed=moved.folder))
        if word:
            files.unknown_operand(FileAction.REMOVED, word, assurance, matched=process.witnessed and not force)
            for hole in holes(word)[:1] if not known_part(word) else ():
                remove_moved(files, hole.folder or "", hole.pattern or "", assurance)
            _remove_if_variables_were_empty(files, word, recursive, assurance)
            _remove_if_cd_went_nowhere(files, word)
        elif not force:
            process.fail()
        return bool(word)
    if target.refusal is Reason.MISSING:
        files.world.learn_absence(target.path)
        process.fail()
        return False
    if not target.node.exists and not target.refusal and not force and process.witnessed:
        files.world.learn(target.path)
    node = files.world.node(target.path)
    if node.absent and not target.refusal:
        if not force:
            process.fail(Odds.LIKELY)
        return False
    if not recursive and (node.is_folder or target.refusal is Reason.IS_FOLDER):
        process.fail(Odds.SURE if target.refusal else Odds.LIKELY)
        return False
    assurance = min(assurance, files.may_change(target.path)) if assurance is not Assurance.SHOWN else assurance
    if recursive and (node.kind in (Kind.FOLDER, None) or not node.exists):
        # GNU rm empties the folder behind `link/`, and then cannot remove the link as a folder.
        through_link = word.endswith("/") and files.node(word.rstrip("/"), follow=False).kind is Kind.LINK
        return _remove_tree(files, target, assurance, keep_top=through_link and not files.world.macos)
    effect = _removal(target.path, node, _after_refusal(target.refusal, assurance), target.causes)
    if target.refusal:
        process.fail()
    elif not node.exists and not force and process.context.errors is Errors.HIDDEN:
        process.hinge(effect)
        return True
    process.emit(effect)
    if not target.refusal:
        files.world.remove(target.path)
    return not target.refusal


def _remove_tree(files: "Files", target: Operand, assurance: Assurance, *, keep_top: bool) -> bool:
    process, world, top = files.process, files.world, target.path
    ruled_out = (Reason.MISSING, Reason.NOT_A_FOLDER, Reason.IS_FOLDER)
    refused = {path: why for path in files.refused_within(top) if (why := files.refusal(path, ignoring=ruled_out))}
    kept = {top} if keep_top else set()
    for path in refused:
        world.learn(path)
        while paths.is_within(path, top) and path not in kept:
            kept.add(path)
            path = paths.parent(path)
    if refused:
        process.fail()
        assurance = assurance if process.witnessed else min(assurance, Assurance.POSSIBLE)
    # A complaint of a folder alone does not say whether it was emptied first, or never entered.
    entered = {process.run.scene.home, *map(paths.parent, kept)}  # anyone can enter their own home
    closed = [path for path in refused if path not in entered]
    gone: list[tuple[str, Node]] = [] if top in kept else [(top, world.node(top))]
    unnamed: set[str] = set()
    for folder, listing in world.walk(top, lambda path: paths.basename(path) != ".git" or path in kept):
        sure = (
            min(assurance, Assurance.POSSIBLE) if any(paths.is_within(folder, each) for each in closed) else assurance
        )
        remove_moved(files, folder, "*", sure)
        if not listing.complete or ".git" in listing.nodes:
            unnamed.add(folder)
        if not listing.complete and folder in kept:
            spared = any(paths.parent(each) == folder for each in kept - {folder})
            files.unnamed(FileAction.REMOVED, folder, "**/*", Assurance.POSSIBLE if spared else sure, target.causes)
        for name, node in listing.nodes.items():
            path = paths.join(folder, name)
            if not node.is_folder and node.exists:
                effect = _removal(path, node, _after_refusal(refused.get(path), sure), target.causes)
                is_unclear = node.kind is None and "." not in name[1:]  # with an extension, it passes for a file
                process.emit(replace(effect, maybe_folder=True) if is_unclear else effect)
            if folder in kept and path not in kept and sure > Assurance.POSSIBLE:
                gone.append((path, node))
    for path, node in gone:
        if node.kind in (Kind.FOLDER, None) or (path == top and not node.exists):
            more = paths.basename(path) == ".git" or any(paths.is_within(each, path) for each in unnamed)
            process.emit(_removal(path, node, assurance, target.causes, folder=True, unnamed=more))
        world.remove(path)
    return not refused


def _remove_if_variables_were_empty(files: "Files", word: str, recursive: bool, assurance: Assurance) -> None:
    """The log does not say what a command inherited, and an unset variable leaves a shorter path."""
    if not (names := _inherited_variables(word)):
        return
    run, shorter = files.process.run, known_part(word)
    shown = _is_root_glob(shorter) and _complained_all_over(files)
    text = f"{names} was empty, so" if shown else f"If {names} was not set,"
    cause = Cause(code="empty-variable", text=f"{text} the path became `{shorter}`.")
    with perhaps_if(run, not shown):
        for emptied in run.memory.get(("if empty", word)) or [shorter]:
            if emptied.strip("/."):
                run.explain(emptied, cause)
                sure = assurance if shown else Assurance.POSSIBLE
                remove(files, emptied, recursive=recursive, force=True, assurance=sure)


def _remove_if_cd_went_nowhere(files: "Files", word: str) -> None:
    """`cd "$UNSET"` succeeds, and stays where it is."""
    cwd, start = files.process.cwd, files.process.run.memory["cwd"]
    pattern = known_part(word).removeprefix("./").rstrip("/")
    stayed = is_known(start) and known_part(cwd).rstrip("/") in ("", start)
    below = pattern and not pattern.startswith("/") and not {".", ".."} & set(pattern.split("/"))
    if stayed and below and not any(each.origins for each in holes(word)) and (names := _inherited_variables(cwd)):
        text = f"If {names} was empty or named this folder, the commands after `cd` ran in `{start}`."
        files.unnamed(
            FileAction.REMOVED, start, pattern, Assurance.POSSIBLE, (Cause(code="empty-variable", text=text),)
        )


def _inherited_variables(value: str) -> str:
    """Their names, if they are all that is unknown of it."""
    unknowns = holes(value)
    if not all(each.label.startswith("$") and each.origins for each in unknowns):
        return ""
    if any(origin.kind is not OriginKind.VARIABLE for each in unknowns for origin in each.origins):
        return ""
    return " and ".join(f"`{each.label}`" for each in unknowns)


def _is_root_glob(word: str) -> bool:
    return word.startswith("/") and word.strip("/") == "*"


def _complained_all_over(files: "Files") -> bool:
    """Only the root holds refusals in several of the system's own folders."""
    return len({path.split("/")[1] for path in files.refusals if path.startswith("/")} & _SYSTEM_FOLDERS) > 1


def _after_refusal(refusal: Reason | None, assurance: Assurance) -> Assurance:
    if refusal is None:
        return assurance
    return Assurance.POSSIBLE if refusal is Reason.OTHER else Assurance.PREVENTED


def _removal(
    path: str,
    node: Node,
    assurance: Assurance,
    causes: tuple[Cause, ...],
    *,
    folder: bool = False,
    unnamed: bool = False,
) -> FileEffect:
    if node.presence is Presence.MAYBE and not folder:
        assurance = min(assurance, Assurance.POSSIBLE)
    return FileEffect(
        action=FileAction.REMOVED,
        path=path,
        node=node,
        assurance=assurance,
        folder=folder,
        unnamed=unnamed,
        destroys=node.kind is not Kind.LINK and (unnamed or not folder),
        causes=causes,
    )
