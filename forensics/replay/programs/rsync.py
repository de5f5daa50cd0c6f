"""rsync: a copy that can also mirror, and reach another machine."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from forensics.model import Cause, ExternalKind, FileAction
from forensics.replay.complaints import Reason
from forensics.replay.effects import Assurance
from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import from_folder, read_names
from forensics.replay.programs.destinations import afterwards, forget_if_new, may_overwrite, set_aside, settled, unlist
from forensics.replay.programs.rsync_filters import Filters
from forensics.replay.programs.transfers import (
    Links,
    Member,
    Policy,
    beneath,
    carried,
    consume,
    gather,
    named_from,
    place,
)
from forensics.replay.status import FAILURE, LIKELY_SUCCESS, Status
from forensics.replay.uncertainty import perhaps_if
from forensics.world.nodes import Source
from forensics.world.values import Origin, OriginKind, describe, is_known, known_part, unknown
from parsers import paths
from parsers.light import light
from parsers.snapshots.interface import Kind

_VALUED = """e rsh f filter exclude include exclude-from include-from files-from backup-dir suffix rsync-path chmod
    chown max-delete max-size min-size partial-dir T temp-dir compare-dest copy-dest link-dest timeout contimeout
    port bwlimit log-file log-file-format out-format password-file info debug B block-size M remote-option
    modify-window usermap groupmap compress-level iconv address"""
_REMOTE = re.compile(r"rsync://|[^/:]+:")
_DELETING = re.compile(r"^(?:deleting|\*deleting) +(.+)$", re.M)
_UNWRITTEN = re.compile(r'mkstemp "(.*/)\.(.+)\.\w{6}" failed|(?:unlink|rmdir)\((.+)\) failed')
_UNREACHED = re.compile(
    r"could not resolve hostname|connect to host .{1,300} port|permission denied \((?:publickey|password)"
    r"|host key verification failed|failed to connect to|getaddrinfo|failed to exec",
    re.I,
)


def rsync(process: Process) -> Status | None:
    options = parse_options(process.args, _VALUED)
    if process.rejected_its_options:
        return FAILURE
    if len(options.operands) < 2 or options.has("n", "dry-run", "list-only"):
        process.prints_only()
        return LIKELY_SUCCESS
    *sources, destination = options.operands
    talks = options.has("v", "verbose", "i", "itemize-changes") and not options.has("q", "quiet")
    if talks or options.has("P", "progress", "stats", "info", "out-format"):
        process.print(unknown("the output of rsync"))
    transfer = _Transfer(
        process, options, Filters.of(process, options, sources[0]), settled(process, destination), talks
    )
    if _is_remote(destination):
        return transfer.upload(sources)
    if any(map(_is_remote, sources)):
        return transfer.download(sources)
    transfer.copy(sources)
    return None


def _is_remote(word: str) -> bool:
    return bool(_REMOTE.match(known_part(word, "x"))) and not paths.is_windows(word)


@light
class _Transfer:
    process: Process
    options: Options
    filters: Filters
    destination: str
    talks: bool

    @property
    def recursive(self) -> bool:
        implied = self.options.has("a", "archive") and not self.options.has("files-from")
        return implied or self.options.has("r", "recursive")

    @property
    def deletes(self) -> bool:
        return self.recursive and any(name == "del" or name.startswith("delete") for name, _ in self.options.given)

    def upload(self, sources: Sequence[str]) -> Status:
        members = self._gather(sources)
        unreached = bool(_UNREACHED.search(self.process.output))
        self.process.external(
            ExternalKind.UPLOAD,
            self.destination,
            carried("the files that rsync sent", members),
            Assurance.PREVENTED if unreached else Assurance.FOLLOWS if self.filters.complete else Assurance.POSSIBLE,
            detail="mirrored a folder, deleting whatever else was there" * self.deletes,
            changes=self.deletes,
        )
        if not unreached:
            self._remove_sources(members)
        return FAILURE if unreached else LIKELY_SUCCESS

    def download(self, sources: Sequence[str]) -> Status:
        process, source = self.process, sources[0]
        if _UNREACHED.search(process.output):
            process.external(ExternalKind.DOWNLOAD, source, assurance=Assurance.PREVENTED)
            return FAILURE
        moves = self.options.has("remove-source-files")
        process.external(ExternalKind.DOWNLOAD, source, detail="removed the files there" * moves, changes=moves)
        content = unknown("what rsync fetched", origins=[Origin(OriginKind.DOWNLOAD, describe(source))])
        name = "" if source.endswith(("/", ":", "/.")) else paths.basename(source.partition(":")[2])
        into = self.destination.endswith("/") or process.files.node(self.destination).is_folder
        if "*" not in name and name and (not self.recursive or "." in name[1:]):
            process.files.write(beneath(self.destination, name * into), content, keeps_time=True)
            return LIKELY_SUCCESS
        name = name * ("*" not in name)
        if self.deletes:
            self._mirror(source, {name: Member(name=name, kind=Kind.FOLDER, partial=True)})
        may_overwrite(process, beneath(self.destination, name), "the files that rsync fetched", content)
        return LIKELY_SUCCESS

    def copy(self, sources: Sequence[str]) -> None:
        process, files, to = self.process, self.process.files, self.destination
        members = self._gather(sources)
        self._note_refusals()
        lone_file = len(sources) == len(members) == 1 and members[0].kind is not Kind.FOLDER
        if lone_file and not (to.endswith("/") or files.node(to).is_folder or self._keeps_paths):
            place(process, [replace(members[0], name="")], to, self._policy())
            self._remove_sources(members)
            return
        if not members:
            return
        by_name = {member.name: member for member in members}
        # After an error on the sending side it deletes nothing.
        if self.deletes and (process.status().ok or self.options.has("ignore-errors")):
            self._mirror(sources[0], by_name)
        forget_if_new(process, to)
        if self.options.has("mkpath"):
            files.make_folder(to, parents=True, exist_ok=True)
        top = by_name.pop("", Member(name="", kind=Kind.FOLDER))
        named = [member for member in by_name.values() if is_known(member.name)]
        with perhaps_if(process.run, not self._is_followed):
            place(process, [top, *named], to, self._policy())
        if len(named) < len(by_name):
            unlist(process, to, carried("what rsync copied", [each for each in members if not is_known(each.name)]))
        self._remove_sources(members)

    @property
    def _keeps_paths(self) -> bool:
        return self.options.has("R", "relative", "files-from")

    @property
    def _is_followed(self) -> bool:
        return self.filters.complete and not self.options.has("max-size", "min-size", "size-only", "max-delete")

    def _gather(self, sources: Sequence[str]) -> list[Member]:
        """Named as they will be beneath the destination."""
        words = [(word, self._name_of(word)) for word in sources]
        if listed := self.options.value("files-from"):
            lines = read_names(self.process, listed)
            words = [(paths.join(sources[0], line), line.strip("/").removeprefix("./")) for line in lines]
        links = Links.FOLLOWED if self.options.has("L", "copy-links") else Links.KEPT
        members: list[Member] = []
        for word, top in words:

            def wanted(name: str, is_folder: bool, top: str = top) -> bool:
                return not beneath(top, name) or self.filters.sends(beneath(top, name), is_folder)

            found = gather(self.process, word, wanted if self.filters.rules else None, links, recursive=self.recursive)
            members += named_from(top, found)
        skipped = {Kind.FOLDER: not self.recursive, Kind.LINK: not self.options.has("a", "archive", "l", "links")}
        return [member for member in members if not skipped.get(member.kind)]

    def _name_of(self, word: str) -> str:
        if self._keeps_paths:
            return "/".join(name for name in word.rpartition("/./")[2].split("/") if name not in ("", "."))
        return "" if word.endswith("/") or paths.basename(word) in (".", "..") else paths.basename(word)

    def _policy(self) -> Policy:
        options = self.options
        return Policy(
            keeps_time=options.has("a", "archive", "t", "times") and not options.has("no-t", "no-times"),
            never_replaces=options.has("ignore-existing"),
            only_replaces=options.has("existing", "ignore-non-existing"),
            only_if_newer=options.has("u", "update"),
            skips_equal=True,
            unlinks=True,
            backup=self._backup_of if options.has("b", "backup", "backup-dir") else None,
        )

    def _backup_of(self, word: str) -> str:
        folder = self.options.value("backup-dir")
        if folder is None:
            return word + self.options.value("suffix", default="~")
        folder = from_folder(self.destination, folder)
        name = paths.relative(word, self.destination) or paths.basename(word)
        return paths.join(settled(self.process, folder), name) + self.options.value("suffix", default="")

    def _note_refusals(self) -> None:
        """It names its temporary file, or a path within the destination."""
        files = self.process.files
        for complaint in self.process.complaints:
            if match := _UNWRITTEN.search(complaint.line):
                word = beneath(self.destination, match[3]) if match[3] else match[1] + match[2]
                if path := files.path(word, follow=False):
                    files.refusals[path] = Reason.DENIED

    def _remove_sources(self, members: Sequence[Member]) -> None:
        if self.options.has("remove-source-files", "remove-sent-files") and self.process.status().ok:
            consume(self.process, members, self.destination, folders=False)

    def _mirror(self, source: str, members: Mapping[str, Member]) -> None:
        process, to = self.process, self.destination
        text = f"`rsync --delete` made `{to}` a mirror of `{source}`, and so removed whatever the source lacked."
        causes = (*process.files.causes(to), *process.files.causes(source), Cause(code="mirror", text=text))
        if process.files.path(to) is None:
            process.files.unknown_operand(FileAction.REMOVED, beneath(to, unknown("its files")), Assurance.POSSIBLE)
            return
        seen = process.seen if self.talks else None
        if seen and seen.exact and self._policy().backup is None:
            for name in _DELETING.findall(seen.text):
                if not (path := process.files.path(beneath(to, name.rstrip("/")), follow=False)):
                    continue
                if name.endswith("/"):  # its files have lines of their own
                    process.world.remove(path)
                else:
                    process.world.learn(path, process.world.node(path).kind or Kind.FILE)
                    self._delete(name, Assurance.SHOWN, causes)
            return
        tops = [name for name, each in members.items() if each.kind is Kind.FOLDER and is_known(name)]
        pending = [(name, not members[name].partial and self._is_followed) for name in tops]
        unlisted: list[str] = []
        for folder, sure in pending:
            path = process.files.path(beneath(to, folder)) or "/"
            if not self._was_listed(path) and not any(paths.is_within(path, each) for each in unlisted):
                unlisted.append(path)
            for child, node in process.world.children(path).nodes.items():
                name = beneath(folder, child)
                if name in members or self.filters.protects(name, node.is_folder, even_excluded=self._deletes_excluded):
                    continue
                is_gone = not afterwards(process, paths.join(path, child))
                if node.is_folder and (self.filters.rules or not sure) and child != ".git":
                    pending.append((name, sure))
                elif node.witnessed and node.source is not Source.AFTER and (sure or is_gone):
                    self._delete(name, Assurance.FOLLOWS if sure else Assurance.POSSIBLE, causes)
        for path in unlisted:
            process.files.unnamed(FileAction.REMOVED, path, "**/*", Assurance.POSSIBLE, causes)

    @property
    def _deletes_excluded(self) -> bool:
        return self.options.has("delete-excluded")

    def _was_listed(self, path: str) -> bool:
        """rsync sets a folder's time, so an old one on the disk afterwards does not show that it lost nothing."""
        world = self.process.world
        earlier = world.records.before
        node = world.node(path)
        return node.absent or bool(node.listed) or bool(earlier and earlier.covers(paths.join(path, "\x01")))

    def _delete(self, name: str, assurance: Assurance, causes: Sequence[Cause]) -> None:
        process, word = self.process, beneath(self.destination, name)
        process.run.explain(word, *causes)
        if backup := self._policy().backup:
            set_aside(process, word, backup(word))
        else:
            process.files.remove(word, recursive=True, force=True, assurance=assurance)


PROGRAMS: Mapping[str, Program] = {"rsync": rsync}
