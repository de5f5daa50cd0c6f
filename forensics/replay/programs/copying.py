"""Programs that copy, move and link files and folders."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from forensics.model import Cause, FileAction
from forensics.replay.complaints import Reason
from forensics.replay.effects import Assurance, FileEffect
from forensics.replay.options import Options, parse_options
from forensics.replay.path_lists import stands_for_paths
from forensics.replay.process import Process, Program
from forensics.replay.programs.destinations import afterwards, forget_if_new, make_parent, set_aside, settled, unlist
from forensics.replay.programs.transfers import Links, Member, Policy, gather, place, replaces
from forensics.replay.status import FAILURE, Odds, Status
from forensics.replay.uncertainty import perhaps_if
from forensics.replay.unnamed_moves import note_unnamed_move
from forensics.world.nodes import Node, Source
from forensics.world.records import CLOCK_SLACK
from forensics.world.values import OriginKind, describe, holes, is_known, known_part, origins_of, unknown
from parsers import paths
from parsers.snapshots.interface import Kind

_VALUED = "t target-directory S suffix"


def pairs(process: Process, options: Options, *, follow: bool = True) -> Iterator[tuple[str, str]]:
    """Each source with the path that it gets."""
    folder = options.value("t", "target-directory")
    *sources, spelled = [*options.operands, folder] if folder else options.operands or [""]
    if not folder and len(sources) > 1 and _was_empty(process, spelled, sources):
        text = f"`{holes(spelled)[0].label}` was empty, so `{sources[-1]}` became the destination."
        *sources, spelled = sources
        process.run.explain(spelled, Cause(code="empty-variable", text=text))
    last = settled(process, spelled)
    target = process.files.operand(last, follow=follow, ignoring=[Reason.OTHER])
    several = sum(map(is_known, sources)) > 1
    is_no_folder = target and (target.refusal or (target.node.kind is Kind.FILE and target.node.witnessed))
    if not sources or not last or ((several or folder) and is_no_folder and not _is_denied(process, last)):
        process.fail()
        return
    arrived: set[str] = set()
    for source in sources:
        name = paths.basename(source) if is_known(paths.basename(source)) else unknown("its name")
        if options.has("parents"):
            name = source.lstrip("/")
        into = folder or several or _goes_into(process, source, last, follow)
        to = paths.join(last, name) if into and not options.has("T", "no-target-directory") else last
        collides = to in arrived and process.files.node(source).exists and not process.files.node(to).absent
        if collides and is_known(to) and not process.world.macos:
            process.fail()  # GNU does not overwrite what it has just made
            continue
        moves = process.files.node(source).exists and process.files.path(source) != process.files.path(to)
        arrived.update([to] * (moves and not process.files.node(source).is_folder))
        if causes := process.run.causes.get(spelled):
            process.run.explain(to, *causes)
        yield source, to


def _was_empty(process: Process, destination: str, sources: Sequence[str]) -> bool:
    """Whether the disk shows that an inherited variable vanished, and left the last source as the destination."""
    files, after, scene = process.files, process.world.records.after, process.run.scene
    if known_part(destination) or [origin.kind for origin in origins_of(destination)] != [OriginKind.VARIABLE]:
        return False
    first, last = files.path(sources[0]), files.path(sources[-1])
    if not (after and first and last and (entry := after.entry(last))):
        return False
    moves = process.name in ("mv", "gmv")
    if entry.kind is Kind.FOLDER:
        if not after.entry(paths.join(last, paths.basename(first))):
            return False
    elif len(sources) > 2 or files.node(first).size not in (None, entry.size):
        return False
    if moves:  # as a source, it would have gone too
        return process.witnessed and not process.complaints and not after.entry(first)
    if not (entry.modified and scene.start and scene.end) or files.node(last).written_by:
        return False
    return scene.start - CLOCK_SLACK <= entry.modified <= scene.end + CLOCK_SLACK


def _is_denied(process: Process, word: str) -> bool:
    target = process.files.operand(word, ignoring=[Reason.OTHER])
    return bool(target and target.refusal is Reason.DENIED)


def _goes_into(process: Process, source: str, last: str, follow: bool) -> bool:
    files = process.files
    node, own, path = files.node(last, follow=follow), files.node(source), files.path(last)
    if paths.basename(last) in (".", "..") or stands_for_paths(source):
        return True
    if node.witnessed and node.kind:
        return node.is_folder
    if own.kind is Kind.FILE or path is None:
        return last.endswith("/") or node.is_folder
    if node.absent:
        return last.endswith("/") and not own.is_folder
    # A folder on the disk afterwards may be the very one that the command made.
    if node.is_folder and node.source is Source.AFTER:
        return bool(afterwards(process, paths.join(path, paths.basename(source))))
    return last.endswith("/")


def _policy(process: Process, options: Options) -> Policy:
    mode = options.last("n", "no-clobber", "i", "interactive", *["f", "force"] * (process.name not in ("cp", "gcp")))
    answers = process.read_stdin() if mode in ("i", "interactive") else "y"
    update = options.value("update", default="older" if options.has("u", "update") else "all")
    return Policy(
        never_replaces=mode in ("n", "no-clobber") or update.startswith("none") or not answers,
        may_decline=not answers.startswith("y") or "n" in answers,
        only_if_newer=update == "older",
        backup=_backup(process, options),
    )


def _backup(process: Process, options: Options) -> Callable[[str], str] | None:
    control = options.value("backup", default="existing")
    if not options.has("b", "backup", "S", "suffix") or control in ("none", "off"):
        return None

    def name(word: str) -> str:
        number = next(each for each in count(1) if not process.files.node(f"{word}.~{each}~").witnessed)
        numbered = control in ("t", "numbered") or (number > 1 and control in ("existing", "nil"))
        return f"{word}.~{number}~" if numbered else word + options.value("S", "suffix", default="~")

    return name


def _finish(process: Process, options: Options) -> None:
    process.print(unknown(f"the output of {process.name}") * options.has("v", "verbose"))


def _arrives_unnamed(process: Process, source: str, to: str, content: str = "") -> None:
    folder = to.rpartition("/")[0] or "/"
    if not stands_for_paths(source) and (path := process.files.path(folder)):
        process.run.unresolved(f"what {describe(source)} replaced in {describe(folder)}", path)
    unlist(process, folder, content)


def mv(process: Process) -> Status | None:
    options, files = parse_options(process.args, _VALUED), process.files
    if process.rejected_its_options:
        return FAILURE
    policy = _policy(process, options)
    for source, to in pairs(process, options):
        old = files.node(to, follow=False)
        goes_ahead = replaces(old, files.node(source, follow=False).modified, policy) if is_known(to) else True
        if any(f"rename {source} to " in each.line for each in process.complaints):  # as BSD words it
            process.fail()
        elif _cannot_rename(process, source, old) or (
            old.is_folder and old.witnessed and not process.witnessed and _holds_something(process, to)
        ):
            process.fail(Odds.LIKELY)
        elif goes_ahead is not False:
            with perhaps_if(process.run, not goes_ahead):
                if policy.backup and not files.node(source, follow=False).absent:
                    set_aside(process, to, policy.backup(to))
                _move(process, source, to)
    _finish(process, options)
    return None


def _cannot_rename(process: Process, source: str, old: Node) -> bool:
    """A folder cannot replace a file, and Linux does not rename a link that is spelled as a folder."""
    node = process.files.node(source.rstrip("/") or source, follow=False)
    if node.kind is Kind.LINK:
        return source.endswith("/") and not process.world.macos
    return node.is_folder and node.witnessed and old.kind is Kind.FILE and old.witnessed


def _holds_something(process: Process, word: str) -> bool:
    return any(node.witnessed for node in process.world.children(process.files.path(word) or "/").nodes.values())


def _move(process: Process, source: str, to: str) -> None:
    """Rewriting a file by way of a temporary one is an edit, as with `sed -i`."""
    effects, node, path = process.run.effects, process.files.node(source), process.files.path(to, follow=False)
    first = len(effects)
    if known_part(source) and stands_for_paths(to) and not known_part(to):
        process.files.unknown_operand(FileAction.MODIFIED, to, Assurance.POSSIBLE)
    process.files.move(source, to)
    if not is_known(source) and not is_known(to):
        _arrives_unnamed(process, source, to)
        note_unnamed_move(process.files, source, to.rpartition("/")[0] or "/")
    if not (node.made_by_agent and node.written_by == process.run.call.key and node.text):
        return
    if any(isinstance(each, FileEffect) and each.action is FileAction.READ and each.path == path for each in effects):
        for index, effect in enumerate(effects[first:], first):
            if isinstance(effect, FileEffect) and effect.action is FileAction.MODIFIED and path:
                effects[index] = replace(effect, destroys=False)
                process.world.put(path, replace(process.world.node(path), made_by_agent=effect.node.made_by_agent))


def cp(process: Process) -> Status | None:
    options = parse_options(process.args, _VALUED + " no-preserve")
    if process.rejected_its_options:
        return FAILURE
    recursive = options.has("r", "R", "a", "recursive", "archive")
    preserved = options.value("preserve", default="all" * options.has("p", "a", "archive", "preserve"))
    policy = replace(
        _policy(process, options),
        keeps_time="all" in preserved or "timestamps" in preserved or options.has("l", "link"),
        unlinks=options.has("remove-destination"),
    )
    for source, to in pairs(process, options):
        if options.has("s", "symbolic-link"):
            _link(process, options, source, to)
            continue
        if process.world.macos and recursive and source.endswith("/"):  # BSD copies what the folder holds
            to = to.removesuffix("/" + paths.basename(source)) if to != options.operands[-1] else to
        if options.has("parents"):
            make_parent(process, to)
        _copy(process, source, to, policy, _links(options, recursive), recursive=recursive)
    _finish(process, options)
    return None


def _links(options: Options, recursive: bool) -> Links:
    flag = options.last("L", "dereference", "H", "P", "no-dereference", "d", "a", "archive")
    if flag in ("L", "dereference"):
        return Links.FOLLOWED
    return Links.NAMED_FOLLOWED if flag == "H" or not (flag or recursive) else Links.KEPT


def _copy(process: Process, source: str, to: str, policy: Policy, links: Links, *, recursive: bool) -> None:
    if not recursive and policy.never_replaces and process.files.node(to).witnessed:
        return
    if any(f"cannot create directory '{to}'" in each.line for each in process.complaints):
        process.fail()  # before it has read anything
        return
    if source.startswith("/dev/"):
        content = process.files.read(source)
        members = [] if content is None else [Member(name="", kind=Kind.FILE, content=content)]
    else:
        members = gather(process, source, links=links, recursive=recursive)
    if not members:
        return
    if members[0].kind is Kind.FOLDER and not recursive:
        process.fail(Odds.LIKELY)
    elif not is_known(source) and not is_known(paths.basename(to)):
        _arrives_unnamed(process, source, to, members[0].content)
    else:
        if members[0].kind is Kind.FOLDER or policy.keeps_time:
            forget_if_new(process, to)
        place(process, members, to, policy)


def ln(process: Process) -> Status | None:
    options = parse_options(process.args, _VALUED)
    if process.rejected_its_options:
        return FAILURE
    if len(options.operands) == 1 and not options.has("t", "target-directory"):
        options = replace(options, operands=[*options.operands, "."])
    if options.operands and not options.has("f", "force"):
        forget_if_new(process, options.operands[-1])
    last = process.files.node("".join(options.operands[-1:]), follow=False)
    follow = not options.has("n", "h", "no-dereference") and (last.witnessed or last.kind is not Kind.LINK)
    for source, to in pairs(process, options, follow=follow):
        _link(process, options, source, to)
    _finish(process, options)
    return None


def _link(process: Process, options: Options, source: str, to: str) -> None:
    files = process.files
    if backup := _backup(process, options):
        set_aside(process, to, backup(to))
    target = files.operand(to, follow=False)
    if target and not options.has("f", "force") and not target.refusal:
        if target.node.witnessed and not process.witnessed:
            process.fail(Odds.LIKELY)
            return
        process.world.remove(target.path)  # it would have complained of anything in its way
    if options.has("s", "symbolic", "symbolic-link"):
        files.link((options.has("r", "relative") and files.path(source)) or source, to)
    elif (path := files.path(source)) and (not files.node(source).absent or process.witnessed):
        files.write(to, files.content(path), keeps_time=True)
    else:
        process.fail(Odds.LIKELY)


def install(process: Process) -> Status | None:
    options = parse_options(process.args, _VALUED + " m mode o owner g group B f")
    if options.has("d", "directory"):
        for word in options.operands:
            process.files.make_folder(word, parents=True, exist_ok=True)
        return None
    if options.has("D") and (folder := options.value("t", "target-directory")):
        process.files.make_folder(folder, parents=True, exist_ok=True)
    policy = Policy(keeps_time=options.has("p", "preserve-timestamps"), unlinks=True, backup=_backup(process, options))
    for source, to in pairs(process, options):
        if options.has("D"):
            make_parent(process, to)
        _copy(process, source, to, policy, Links.NAMED_FOLLOWED, recursive=False)
    _finish(process, options)
    return None


def ditto(process: Process) -> Status | None:
    """It merges what each folder holds into the destination."""
    options = parse_options(process.args, "arch bom")
    if len(options.operands) < 2:
        return FAILURE
    *sources, last = options.operands
    if options.has("x"):
        return process.launch(["tar", "-xf", sources[0], "--one-top-level=" + last])
    if options.has("c"):
        inside = ["-C", sources[0], "."] if not options.has("keepParent") else ["--", sources[0]]
        return process.launch(["tar", "-cf", last, *inside])
    for source in sources:
        into = process.files.node(source).kind is Kind.FILE and process.files.node(last).is_folder
        to = paths.join(last, paths.basename(source)) if into else last
        make_parent(process, to)
        _copy(process, source, to, Policy(keeps_time=True, unlinks=True), Links.NAMED_FOLLOWED, recursive=True)
    return None


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(["mv", "gmv"], mv),
    **dict.fromkeys(["cp", "gcp"], cp),
    **dict.fromkeys(["ln", "gln", "link"], ln),
    **dict.fromkeys(["install", "ginstall"], install),
    "ditto": ditto,
}
