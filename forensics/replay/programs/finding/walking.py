"""The paths beneath a starting point, as a program that searches meets them."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from forensics.replay.complaints import Reason
from forensics.replay.process import Process
from forensics.replay.status import Odds
from forensics.world.nodes import Listed, Listing, Node
from forensics.world.values import is_known
from parsers import paths
from parsers.snapshots.interface import Kind

# Past these many names, the folders that are left count as unlisted.
MOST_NAMES_TO_SHOW = 300  # where only the log gets the result, and so has it
MOST_NAMES_TO_LOOK_AT = 5_000
MOST_NAMES_TO_ACT_ON = 50_000
_BULKY = frozenset([".git", "node_modules", ".venv", "venv", "site-packages", "target", ".cache", "Library"])


@dataclass(slots=True)  # never changed, but a frozen one is slow to make
class Entry:
    word: str  # as the program spells it
    path: str
    node: Node
    depth: int = 0

    @property
    def name(self) -> str:
        return paths.basename(self.word) or self.word


@dataclass(slots=True)
class Tree:
    entries: list[Entry] = field(default_factory=list)  # each folder before what it holds
    entered: list[Entry] = field(default_factory=list)
    unlisted: list[Entry] = field(default_factory=list)  # the folders that may hold more

    def topmost_unlisted(self) -> list[Entry]:
        found: list[Entry] = []
        for entry in self.unlisted:
            if not found or not paths.is_within(entry.path, found[-1].path):
                found.append(entry)
        return found


def starting_point(process: Process, word: str, *, follow: bool = True) -> Entry | None:
    """What a known operand names. None, and the process fails, where the program could not use it."""
    operand = process.files.operand(word, follow=follow) if word else None
    if operand is None:
        return None
    refusal = operand.refusal
    if refusal is Reason.MISSING and not operand.node.absent and _may_be_of_another_run(process, word):
        return Entry(word, operand.path, operand.node)
    if refusal is Reason.MISSING:
        process.world.learn_absence(operand.path)
    elif not refusal and process.witnessed and not process.complaints and not operand.node.absent:
        process.world.learn(operand.path)
    node = process.world.node(operand.path)
    if refusal or node.absent:
        process.fail(Odds.SURE if refusal else Odds.LIKELY)
        return None
    return Entry(word, operand.path, node)


def _may_be_of_another_run(process: Process, word: str) -> bool:
    """In `ls x; rm -r x; ls x`, the complaint is not the first listing's."""
    text = process.run.call.text
    complaints = sum(any(word in each for each in complaint.operands) for complaint in process.complaints)
    return min(text.count(f"{process.name} "), text.count(paths.basename(word))) > complaints


def is_placed(process: Process, word: str) -> bool:
    """Whether it can be told which path the word names."""
    return is_known(word) and process.files.path(word) is not None


def walk(
    process: Process,
    top: Entry,
    enters: Callable[[Entry], bool],
    *,
    follow: bool = False,
    needs: Listed = Listed.ALL,
    limit: int = MOST_NAMES_TO_LOOK_AT,
    children: Callable[[str], Listing] | None = None,
) -> Tree:
    """Shallow folders come first and bulky ones last, so that the limit spares a person's own files."""
    world, tree = process.world, Tree([top])
    near, bulky = deque([top]), deque[Entry]()
    while near or bulky:
        queue = near or bulky
        folder = queue.popleft()
        may_be_folder = folder.node.is_folder or (folder.node.kind is None and folder is top)
        if not may_be_folder or process.files.refusals.get(folder.path) is Reason.DENIED or not enters(folder):
            continue
        if len(tree.entries) > limit:
            tree.unlisted.append(folder)
            continue
        listing = (children or world.children)(folder.path)
        tree.entered.append(folder)
        if listing.listed < needs:
            tree.unlisted.append(folder)
        base, spelled = paths.join(folder.path, ""), folder.word and paths.join(folder.word, "")
        for name, node in listing.nodes.items():
            path = base + name
            if follow and node.kind is Kind.LINK:
                target = world.resolve(path)
                if not paths.is_within(folder.path, target) and not world.node(target).absent:
                    path, node = target, world.node(target)
            if node.is_folder:
                tree.entries.append(entry := Entry(spelled + name, path, node, folder.depth + 1))
                (bulky if name in _BULKY else queue).append(entry)
            elif node.exists:
                tree.entries.append(Entry(spelled + name, path, node, folder.depth + 1))
    process.run.step(len(tree.entries) >> 3)
    for entries in (tree.entries, tree.entered, tree.unlisted):
        entries.sort(key=lambda entry: entry.word.split("/"))
    return tree
