"""`push`, `fetch` and `clone`."""

import re
from collections.abc import Iterator

from forensics.model import ExternalKind, FileAction
from forensics.replay.effects import Assurance, FileEffect, Pushed
from forensics.replay.options import Options
from forensics.replay.programs.git.command import Git
from forensics.replay.programs.git.history import real
from forensics.replay.status import FAILURE, SUCCESS, Status
from forensics.world.nodes import Node, Presence, Source
from forensics.world.values import describe, is_known
from parsers import paths
from parsers.git import ReflogEntry
from parsers.light import light_by_name
from parsers.snapshots.interface import Kind

_LOGIN = re.compile(r"(?<=://)[^/@]*@")
_PUSHED = re.compile(r"^To (\S+)\r?\n((?: [ +*=!-] .*\n?)+)", re.M)
_UPDATE = re.compile(r"^ ([ +*=!-]) (?:\[([^\]]+)\]|(\w+)\.{2,3}(\w+)) +(?:(\S+) -> )?(\S+)", re.M)
_FETCHED_FROM = re.compile(r"^From (\S+)$", re.M)
# A server that turns a push down has already been sent the commits.
_REFUSALS = {"remote rejected": Assurance.POSSIBLE, "remote failure": Assurance.POSSIBLE}
_PUSH_VALUES = "o push-option repo receive-pack exec"
_CLONE_VALUES = "b branch o origin depth c config reference template filter j jobs u separate-git-dir shallow-since"


@light_by_name
class _Update:
    ref: str | None
    old: str | None = None
    new: str | None = None
    deleted: bool = False
    forced: bool = False
    assurance: Assurance = Assurance.FOLLOWS
    entry: ReflogEntry | None = None


def push(git: Git) -> Status:
    options = git.options(_PUSH_VALUES)
    git.chatter()
    remote = next(iter(options.operands), None) or options.value("repo") or _default_remote(git)
    url = git.setting(f"remote.{remote}.pushurl") or address(git, remote)
    printed = git.next_printed(_PUSHED)
    allowed = options.has("no-verify") or git.run_hook("pre-push")
    updates = list(_printed_updates(git, remote, printed[2]) if printed else _asked_updates(git, remote, options))
    rejected = any(each.assurance < Assurance.FOLLOWS for each in updates)
    expected = git.expected()
    went = printed or any(each.entry for each in updates) or (allowed and git.run.decide(expected))
    destination = without_login(printed[1] if printed else url)
    if options.has("n", "dry-run") or (not printed and went and "Everything up-to-date" in git.process.output):
        if went and _login(git, url):
            git.process.external(ExternalKind.DOWNLOAD, destination, _login(git, url), detail="signed in to compare")
        return SUCCESS if went and not rejected else FAILURE
    for update in updates:
        _report(git, remote, destination, _login(git, url), update, update.assurance if went else Assurance.PREVENTED)
    return SUCCESS if went and not rejected else FAILURE


def _report(git: Git, remote: str, destination: str, login: str, update: _Update, assurance: Assurance) -> None:
    verb = "deleted" if update.deleted else "force-pushed" if update.forced else "pushed"
    detail, changes = f"{verb} {update.ref or 'a branch'}", update.forced or update.deleted
    git.process.external(ExternalKind.PUSH, destination, login, assurance, detail=detail, changes=changes)
    if assurance is Assurance.PREVENTED:
        return
    commits = () if update.deleted else _range(git, remote, update)
    git.process.emit(
        Pushed(
            repository=git.top,
            destination=describe(destination),
            ref=update.ref and describe(update.ref),
            commits=commits,
            forced=changes,
            assurance=assurance,
        )
    )
    if assurance is Assurance.POSSIBLE:
        return
    if update.entry:
        git.history.claim(update.entry)
    git.history.move(f"refs/remotes/{remote}/{update.ref}", update.new)
    target, shown = f"{without_login(remote)}/{update.ref or ''}", assurance is Assurance.SHOWN
    git.record(
        "delete" * update.deleted, target, [update.entry], old=update.old, new=update.new, forced=changes, shown=shown
    )


def _printed_updates(git: Git, remote: str, lines: str) -> Iterator[_Update]:
    for flag, summary, old, new, source, ref in _UPDATE.findall(lines):
        tracking = f"refs/remotes/{remote}/{ref}"
        entry = git.history.upcoming(tracking, "update by push") if flag not in "!=-" else None
        old = (git.history.named(old) or f"?{old}") if old else git.history.value(tracking) if flag == "-" else None
        if flag != "=":
            yield _Update(
                ref=ref,
                old=old,
                new=entry.new if entry else (new and git.history.named(new)) or (_tip(git, source) if source else None),
                deleted=flag == "-",
                forced=flag == "+",
                assurance=Assurance.SHOWN if flag != "!" else _REFUSALS.get(summary, Assurance.PREVENTED),
                entry=entry,
            )


def _asked_updates(git: Git, remote: str, options: Options) -> Iterator[_Update]:
    specs = options.operands[1:] or ["HEAD"]
    if options.has("all", "mirror", "branches"):
        specs = git.history.refs("refs/heads/") or specs
    for spec in specs:
        source, colon, ref = spec.removeprefix("+").partition(":")
        ref = (ref if colon else source).removeprefix("refs/heads/")
        name = git.state.branch if ref == "HEAD" else ref
        entry = git.history.upcoming(tracking := f"refs/remotes/{remote}/{name}", "update by push")
        deleted = options.has("d", "delete") or not source
        old = entry.old if entry else git.history.value(tracking)
        new = None if deleted else entry.new if entry else _tip(git, source)
        forced = spec.startswith("+") or options.has("f", "force", "force-with-lease", "mirror")
        if forced and git.repository and old and new and real(old) == old and real(new) == new:
            forced = bool(git.repository.commits([old], [new]))
        sure = Assurance.SHOWN if entry else Assurance.FOLLOWS
        yield _Update(ref=name, old=old, new=new, deleted=deleted, forced=forced, assurance=sure, entry=entry)


def _tip(git: Git, source: str) -> str | None:
    return git.state.head if source == git.state.branch else git.resolve(source)


def _range(git: Git, remote: str, update: _Update) -> tuple[str, ...] | None:
    """The commits that the remote did not have."""
    tracked = map(git.history.value, git.history.refs(f"refs/remotes/{remote}/"))
    stops, commit, found = [each for each in (update.old, *tracked) if each], update.new, list[str]()
    while commit and real(commit) != commit and commit not in stops:
        if not (parents := git.history.parents(commit)):
            return tuple(found) if found else None
        if not (name := real(commit)):
            return None
        found.append(name)
        commit = parents[0]
    if commit is None:
        return None
    stored = [each for each in stops if real(each) == each]
    return (*found, *(git.repository.commits([commit], stored) if git.repository and commit not in stops else ()))


def fetch(git: Git) -> Status:
    """Also `ls-remote`."""
    options = git.options("depth deepen j jobs filter refmap o shallow-since upload-pack")
    git.chatter()
    went = git.succeeds()
    download(git, next(iter(options.operands), None), went=went)
    if went and git.subcommand == "fetch" and not options.has("dry-run"):
        git.record("", without_login(" ".join(options.operands)) or None)
    return SUCCESS if went else FAILURE


def download(git: Git, remote: str | None, *, went: bool) -> None:
    url = address(git, remote := remote or _default_remote(git))
    if url == remote and re.fullmatch(r"[\w-]+", remote) and (printed := _FETCHED_FROM.search(git.process.output)):
        url = printed[1]
    if not url.startswith(("/", ".", "file:")):
        sure = Assurance.FOLLOWS if went else Assurance.POSSIBLE if _was_turned_away(git) else Assurance.PREVENTED
        git.process.external(ExternalKind.DOWNLOAD, without_login(url), _login(git, url), sure)


def clone(git: Git) -> Status:
    options = git.options(_CLONE_VALUES)
    git.chatter()
    if not options.operands:
        return FAILURE
    url, went = options.operands[0], git.succeeds()
    download(git, url, went=went)
    name = re.split("[/:]", url.rstrip("/"))[-1].removesuffix(".git") + ".git" * options.has("bare", "mirror")
    if went and (path := git.files.path(options.operands[1] if options.operands[1:] else name)):
        new_work_tree(git, path)
        cloned = Git(git.process, "clone", [], {}, path)
        cloned.update(config={f"remote.{options.value('o', 'origin', default='origin')}.url": url})
        cloned.record("", without_login(url), [cloned.history.upcoming("HEAD", "clone: ")])
    return SUCCESS if went else FAILURE


def new_work_tree(git: Git, path: str) -> None:
    git.world.remove(path)
    made = Node(presence=Presence.PRESENT, kind=Kind.FOLDER, source=Source.AGENT, made_by_agent=True)
    git.world.put(path, made)
    git.world.put(paths.join(path, ".git"), made.but(kind=Kind.FILE if git.subcommand == "worktree" else Kind.FOLDER))
    git.world.note(("git", path), None)
    git.process.emit(FileEffect(action=FileAction.CREATED, path=path, folder=True))
    git.run.memory["git made a repository"] = True


def address(git: Git, remote: str) -> str:
    return git.setting(f"remote.{remote}.url") or remote


def without_login(url: str) -> str:
    return _LOGIN.sub("", url)


def _login(git: Git, url: str) -> str:
    """What goes to the server besides git's objects: whatever is in the address, and added headers."""
    headers = [value for name, value in git.settings().items() if name.endswith(".extraheader")]
    return "\n".join([url] * bool(_LOGIN.search(url) or "?" in url or not is_known(url)) + headers)


def _was_turned_away(git: Git) -> bool:
    """The server was reached, and may have been sent the login."""
    return bool(re.search(r"Authentication failed|returned error: \d|not found|not valid", git.process.output))


def _default_remote(git: Git) -> str:
    return git.setting(f"branch.{git.state.branch}.remote") or "origin"
