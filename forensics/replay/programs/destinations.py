"""What lay where a program is about to write. The disk afterwards shows the program's own work, so it can mislead."""

from dataclasses import replace

from forensics.model import FileAction
from forensics.replay.effects import Assurance, FileEffect
from forensics.replay.process import Process
from forensics.world import globs
from forensics.world.nodes import Listed, Node, Presence, Source
from forensics.world.records import CLOCK_SLACK
from forensics.world.values import HOLE, describe, holes, is_known
from parsers import paths
from parsers.snapshots.interface import Entry, Kind

_UNIQUE_LABELS = ("the date", "$$", "$RANDOM", "the output of uuidgen")


def afterwards(process: Process, path: str) -> Entry | None:
    after = process.world.records.after
    return after.entry(path) if after else None


def changed_in_this_call(process: Process, path: str) -> bool:
    entry, scene = afterwards(process, path), process.run.scene
    if not entry or entry.modified is None or scene.start is None or scene.end is None:
        return False
    slack = CLOCK_SLACK if entry.modified == int(entry.modified) else 0.02
    return scene.start - slack <= entry.modified <= scene.end + slack


def forget_if_new(process: Process, word: str) -> None:
    """Nothing shows that it was there before, and its folder gained a name during the call: it is that name."""
    path = process.files.path(word, follow=False)
    if path and not process.world.node(path).witnessed and changed_in_this_call(process, paths.parent(path)):
        process.world.remove(path)


def settled(process: Process, word: str) -> str:
    """A name that is made unique, as by `$(date +%s)`, spelled as the one new name on the disk that fits it."""
    if is_known(word) or not _is_unique(word):
        return word
    done: list[str] = []
    for part in word.split("/"):
        if not is_known(part):
            folder = process.files.path("/".join(done) + "/" if done else ".")
            if folder is None:
                return word
            key = "settled", folder, part
            if key not in process.run.memory:
                pattern = "?*".join(map(globs.escape, HOLE.split(part)))
                names = [name for name in process.world.records.names_after(folder) if globs.matches(pattern, name)]
                new = [name for name in names if not process.world.node(paths.join(folder, name)).witnessed]
                timed = [name for name in new if changed_in_this_call(process, paths.join(folder, name))]
                found = timed or (new if changed_in_this_call(process, folder) else [])
                if len(found) != 1:
                    return word
                process.run.memory[key] = found[0]
                process.world.remove(paths.join(folder, found[0]))
            part = process.run.memory[key]
        done.append(part)
    return "/".join(done)


def _is_unique(word: str) -> bool:
    return all(hole.label in _UNIQUE_LABELS for hole in holes(word))


def write_file(process: Process, word: str, content: str) -> bool:
    """Where the name is not known, the rest of the call can still read the content back by the same word."""
    word, spelled = settled(process, word), word
    if not is_known(spelled):
        process.run.memory["pipe", spelled] = content
    return process.files.write(word, content, append=not is_known(word) and _is_unique(word))


def uncover(process: Process, path: str, content: str, modified: float | None, *, may_have_been_there: bool) -> None:
    """A copy that keeps its source's time looks as if it had always been there. Take that for no evidence."""
    world, node, entry = process.world, process.world.node(path), afterwards(process, path)
    if not entry or node.kind is not Kind.FILE or node.source in (Source.AGENT, Source.BEFORE) or node.text is not None:
        return
    if not node.exact or not ((modified and entry.modified == modified) or world.text(path) == content):
        return
    earlier = world.records.from_before(path)
    if earlier.exists:
        world.put(path, earlier)
    elif node.source is not Source.AFTER:
        world.put(path, Node(presence=node.presence, kind=Kind.FILE, source=node.source))
    elif earlier.absent or not may_have_been_there:
        world.remove(path)
    else:
        world.put(path, Node(presence=Presence.MAYBE, kind=Kind.FILE, source=Source.AFTER))


def make_parent(process: Process, word: str) -> None:
    process.files.make_folder(word.rpartition("/")[0] or ".", parents=True, exist_ok=True)


def set_aside(process: Process, word: str, to: str) -> None:
    node = process.files.node(word, follow=False)
    if node.witnessed:
        make_parent(process, to)
        process.files.move(word, to)
    elif path := process.files.path(word, follow=False):
        process.world.remove(path)  # whatever was there is safe


def make_way(process: Process, word: str) -> None:
    if process.files.node(word, follow=False).kind is Kind.LINK and (path := process.files.path(word, follow=False)):
        process.world.remove(path)


def unlist(process: Process, word: str, content: str = "") -> None:
    """A folder has gained files that cannot be named."""
    if (path := process.files.path(word)) and paths.parent(path) != path:
        process.world.learn(path, Kind.FOLDER)
        node = process.world.node(path)
        process.world.put(path, replace(node, listed=Listed.NO))
        if content and paths.basename(path) != "__pycache__":
            process.emit(FileEffect(action=FileAction.CREATED, path=path, folder=True, content=content))


def may_overwrite(process: Process, word: str, what: str, content: str = "") -> None:
    """Files that cannot be named were put into a folder."""
    path = process.files.path(word)
    if path is None:
        process.files.unknown_operand(FileAction.MODIFIED, word, Assurance.POSSIBLE)
        return
    listings = list(process.world.walk(path, lambda folder: paths.basename(folder) not in (".git", "node_modules")))
    theirs = any(node.witnessed and not node.made_by_agent for _, each in listings for node in each.nodes.values())
    if theirs:
        process.run.unresolved(describe(what), path)
        process.files.unnamed(FileAction.MODIFIED, path, "**/*", Assurance.POSSIBLE, process.files.causes(word))
    unlist(process, word, content)
    process.world.disturb()
