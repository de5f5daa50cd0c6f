"""What the programs that copy and pack have in common: taking files from one place, and putting them in another."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto

from forensics.model import Cause, FileAction
from forensics.replay.effects import Assurance, FileEffect
from forensics.replay.process import Process
from forensics.replay.programs.destinations import (
    forget_if_new,
    make_parent,
    make_way,
    set_aside,
    uncover,
    unlist,
    write_file,
)
from forensics.replay.status import Odds
from forensics.replay.uncertainty import perhaps_if
from forensics.world.nodes import Node, Presence
from forensics.world.values import Origin, OriginKind, is_known, origins_of, unknown
from parsers import paths
from parsers.light import light_by_name
from parsers.secrets.files import is_credential_file
from parsers.snapshots.interface import Kind

_MOST_MEMBERS = 5_000
_BULKY = (".git", "node_modules", ".venv", "venv", "__pycache__")

Wanted = Callable[[str, bool], bool]
"""Is given a member's name, and whether it is a folder."""


class Links(Enum):
    KEPT = auto()
    NAMED_FOLLOWED = auto()
    FOLLOWED = auto()


@light_by_name
class Member:
    name: str  # beneath the top, whose own name is empty
    kind: Kind
    content: str = ""  # a value: a file's text, a link's target, or what else a folder may hold
    path: str | None = None  # where it came from
    modified: float | None = None
    sure: bool = True
    partial: bool = False  # a folder that may hold more than its members


@light_by_name
class Policy:
    """What a program does where a file is in its way."""

    keeps_time: bool = False
    never_replaces: bool = False
    only_if_newer: bool = False
    only_replaces: bool = False
    may_decline: bool = False  # it asks, and the answers are not known
    skips_equal: bool = False
    unlinks: bool = False  # it replaces a link, where others write through it
    backup: Callable[[str], str] | None = None  # where it sets the old file aside


def beneath(top: str, name: str) -> str:
    return paths.join(top, name) if top and name else top or name


def gather(
    process: Process, word: str, wanted: Wanted | None = None, links: Links = Links.KEPT, *, recursive: bool = True
) -> list[Member]:
    """Read a file, or a folder with what it holds. Empty if the program could not."""
    files = process.files
    source = files.operand(word, follow=links is not Links.KEPT)
    if source is None:
        return [Member(name="", kind=Kind.FILE, content=files.read(word) or "")]
    node, top = source.node, source.path
    if node.kind is Kind.LINK and not source.refusal:
        return [_link("", top, node)] if not wanted or wanted("", False) else []
    is_folder = node.is_folder or (node.kind is None and recursive and _looks_like_a_folder(word))
    if wanted and not wanted("", is_folder):
        return []
    if not is_folder:
        content = files.read("./-" if word == "-" else word)
        if content is None:
            return []
        return [Member(name="", kind=Kind.FILE, content=content, path=top, modified=node.modified)]
    if source.refusal or (node.absent and not process.witnessed):
        process.fail(Odds.SURE if source.refusal else Odds.LIKELY)
        return []
    if process.witnessed and node.kind:
        process.world.learn(top)
    return list(_walk(process, top, wanted, links)) if recursive else [Member(name="", kind=Kind.FOLDER, path=top)]


def named_from(top: str, members: Iterable[Member]) -> list[Member]:
    return [replace(member, name=beneath(top, member.name)) for member in members]


def _looks_like_a_folder(word: str) -> bool:
    name = paths.basename(word)
    return word.endswith(("/", "/.")) or ("." not in name[1:] and not is_credential_file(name))


def _link(name: str, path: str, node: Node) -> Member:
    return Member(name=name, kind=Kind.LINK, content=node.target or unknown("a link's target"), path=path)


def _walk(process: Process, top: str, wanted: Wanted | None, links: Links) -> Iterator[Member]:
    world, count = process.world, 0
    pending: list[tuple[str, str, tuple[str, ...]]] = [("", top, (top,))]
    while pending:
        prefix, folder, above = pending.pop()
        process.run.step()
        listing = world.children(folder)
        skipped = count > _MOST_MEMBERS or (bool(prefix) and paths.basename(folder) in _BULKY)
        nodes = {name: node for name, node in listing.nodes.items() if not skipped or name == "config"}
        kept = {
            name: node for name, node in nodes.items() if not wanted or wanted(beneath(prefix, name), node.is_folder)
        }
        partial = skipped or not listing.complete
        # The origin of the unnamed rest covers the whole folder, so it would bring back what a filter left out.
        traced = partial and (skipped or not wanted)
        rest = unknown(f"other files in {paths.native(folder)}", origins=[Origin(OriginKind.FOLDER, folder)] * traced)
        own = world.node(folder)
        sure = own.presence is not Presence.MAYBE
        yield Member(name=prefix, kind=Kind.FOLDER, content=rest * partial, path=folder, partial=partial, sure=sure)
        for name, node in kept.items():
            path, name, count = paths.join(folder, name), beneath(prefix, name), count + 1
            if node.kind is Kind.LINK and links is Links.FOLLOWED:
                node = world.node(path := world.resolve(path))
            if node.kind is Kind.LINK:
                yield _link(name, path, node)
            elif path in process.files.refusals:
                process.fail()
            elif node.is_folder:
                pending += [(name, path, (*above, path))] * (path not in above)
            elif not node.absent and not process.files.is_barred(path):
                content, assurance = (
                    process.files.content(path),
                    Assurance.FOLLOWS if node.exists else Assurance.POSSIBLE,
                )
                read = FileEffect(action=FileAction.READ, path=path, node=node, content=content, swept=True)
                process.emit(replace(read, assurance=assurance))
                yield Member(
                    name=name, kind=Kind.FILE, content=content, path=path, modified=node.modified, sure=node.exists
                )


def carried(label: str, members: Sequence[Member]) -> str:
    """A value from which all the members can be had back. Only credential files are spelled out in it."""
    origins, texts = list[Origin](), list[str]()
    for member in members:
        origins += (replace(each, intact=each.intact and member.sure) for each in origins_of(member.content))
        if member.kind is Kind.FILE and member.path:
            origins.append(Origin(OriginKind.FILE, member.path, member.sure))
        if member.kind is Kind.FILE and member.sure and (not member.path or is_credential_file(member.path)):
            texts.append(member.content)
    return unknown(label, *texts, intact=True, origins=origins)


def place(process: Process, members: Sequence[Member], to: str, policy: Policy) -> None:
    """Put the top at exactly `to`, and the rest beneath it."""
    files = process.files
    top = files.path(to)
    if top is None:
        if members:
            write_file(process, to, members[0].content if len(members) == 1 else carried("a copy", members))
        return
    established = process.world.node(top).witnessed and process.world.noted(("made", top)) != process.run.call.key
    failed: list[str] = []
    for member in members:
        word = beneath(to, member.name)
        if any(paths.is_within(word, folder) for folder in failed):
            continue
        if causes := process.run.causes.get(to):
            process.run.explain(word, *causes)
        with perhaps_if(process.run, not member.sure):
            if member.kind is not Kind.FOLDER:
                _place_file(process, member, word, policy, established or not member.name)
            elif not policy.only_replaces and not _place_folder(process, member, word):
                failed.append(word)


def copy_tree(process: Process, word: str, to: str, policy: Policy, links: Links, wanted: Wanted | None = None) -> bool:
    """A library's copy of a file or folder to exactly `to`, with any folders that are missing above that."""
    if process.files.path(word) is None:
        unlist(process, to, process.files.read(word) or "")
        return True
    if members := gather(process, word, wanted, links):
        forget_if_new(process, to)
        make_parent(process, to.rstrip("/"))
        place(process, members, to, policy)
    return bool(members) and process.status().ok


def _place_folder(process: Process, member: Member, word: str) -> bool:
    if not process.files.make_folder(word, parents=bool(member.name), exist_ok=True):
        return False
    if member.partial:
        unlist(process, word, member.content)
    return True


def _place_file(process: Process, member: Member, word: str, policy: Policy, established: bool) -> None:
    files = process.files
    path = files.path(word, follow=not policy.unlinks and member.kind is Kind.FILE)
    if path is None:
        write_file(process, word, member.content)
        return
    if path == member.path:
        process.fail(Odds.LIKELY)
        return
    if policy.keeps_time and member.kind is Kind.FILE:
        uncover(process, path, member.content, member.modified, may_have_been_there=established)
    old = process.world.node(path)
    goes_ahead = replaces(old, member.modified, policy)
    if goes_ahead is False or (policy.skips_equal and _looks_equal(process, member, path)):
        return
    if policy.never_replaces:
        process.world.remove(path)  # if it wrote, nothing was there
    with perhaps_if(process.run, not goes_ahead):
        if policy.backup:
            set_aside(process, word, policy.backup(word))
        if member.kind is Kind.LINK:
            if not (old.is_folder and old.witnessed):
                files.link(member.content, word)
            return
        if policy.unlinks:
            make_way(process, word)
        # Another file that happens to be alike, such as a template, is no edit of this one.
        is_draft = member.path is not None and process.world.node(member.path).made_by_agent
        files.write(word, member.content, edit=None if is_draft else False, keeps_time=policy.keeps_time)
    if policy.keeps_time and (new := process.world.node(path)).written_by == process.run.call.key:
        process.world.put(path, replace(new, modified=member.modified or new.modified))


def _looks_equal(process: Process, member: Member, path: str) -> bool:
    """rsync goes by size and time."""
    old = process.world.node(path)
    if not old.witnessed or not is_known(member.content):
        return False
    size = len(member.content.encode(errors="replace"))
    same_stamp = member.modified is not None and (old.size, old.modified) == (size, member.modified)
    return same_stamp or member.content in (old.target, process.world.text(path))


def replaces(old: Node, modified: float | None, policy: Policy) -> bool | None:
    """Whether the program writes where `old` is. None if that cannot be told."""
    if old.absent:
        return not policy.only_replaces
    if policy.never_replaces:
        return False if old.witnessed else None
    if policy.only_if_newer:
        return modified > old.modified if modified and old.modified and old.witnessed else None
    return None if policy.may_decline or (policy.only_replaces and not old.witnessed) else True


def consume(process: Process, members: Sequence[Member], into: str, *, folders: bool = True) -> None:
    """Remove the files that have gone into another place. They are lost only if that is."""
    first = len(process.run.effects)
    for member in reversed(members):
        if member.path and member.kind is not Kind.FOLDER:
            process.files.remove(member.path, force=True)
        elif member.path and folders and (member.partial or not process.world.children(member.path).nodes):
            left = process.world.children(member.path).nodes.values()
            if paths.basename(member.path) in _BULKY or not any(node.exists for node in left):
                process.files.remove(member.path, recursive=True, force=True)
    cause = Cause(code="packed", text=f"`{process.name}` removed it after putting its content into `{into}`.")
    holder = process.files.path(into)
    node = process.world.node(holder) if holder else None
    is_kept = bool(node and node.exists)
    effects = process.run.effects
    for index, effect in enumerate(effects[first:], first):
        if isinstance(effect, FileEffect):
            effects[index] = replace(effect, destroys=effect.destroys and not is_kept, causes=(*effect.causes, cause))
            if holder and node and is_kept and not effect.node.made_by_agent:
                for each in (holder, *_files_beneath(process, holder)) if node.made_by_agent else ():
                    process.world.put(each, replace(process.world.node(each), made_by_agent=False))
                node = replace(node, made_by_agent=False)


def _files_beneath(process: Process, top: str) -> list[str]:
    listings = process.world.walk(top)
    return [paths.join(at, name) for at, each in listings for name, node in each.nodes.items() if node.made_by_agent]
