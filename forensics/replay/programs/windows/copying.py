"""`robocopy` and `xcopy`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from forensics.model import Cause, FileAction
from forensics.replay.cmd import wildcards
from forensics.replay.cmd.refusals import agrees
from forensics.replay.complaints import Reason
from forensics.replay.effects import Assurance
from forensics.replay.process import Process
from forensics.replay.programs.arguments import amount
from forensics.replay.programs.transfers import Links, Member, Policy, consume, gather, place
from forensics.replay.status import FAILURE, Odds, Status
from forensics.replay.uncertainty import perhaps_if
from forensics.world.values import is_known, unknown
from parsers import paths
from parsers.snapshots.interface import Kind

_SWITCH = re.compile(r"/(-?[a-z\d?]+[+-]?)(?::(.*))?", re.I | re.S)
_NOT_FOLLOWED = frozenset(["a", "m", "ia", "xa", "xc", "xn", "max", "min", "maxage", "minage", "maxlad", "minlad"])
_FOLDER_ROW = re.compile(r"\s*(\*EXTRA Dir|New Dir)?\s+-?\d+\t(.+\\)")
_FILE_ROW = re.compile(r"\s*(\*EXTRA File|New File|Newer|Older|Changed)\s+[\d.]+(?: [kmgt])?\t([^\t\r]+)")
_FILE_TOTALS = re.compile(r"^ +Files : +\d+ +(\d+) +\d+ +(\d+) +(\d+) +(\d+)", re.M)
_FATAL = 16


@dataclass
class _Job:
    words: list[str] = field(default_factory=list)
    switches: dict[str, str] = field(default_factory=dict)
    excluded: dict[str, list[str]] = field(default_factory=lambda: {"xd": [], "xf": []})

    @classmethod
    def of(cls, process: Process) -> "_Job":
        job = cls()
        into = job.words
        for word in process.args:
            if switch := _SWITCH.fullmatch(word.replace("//", "/", 1) if word.startswith("//") else word):
                job.switches[switch[1].lower()] = switch[2] or ""
                into = job.excluded.get(switch[1].lower(), job.words)
            else:
                into.append(word)
        return job

    def has(self, *names: str) -> bool:
        return any(name in self.switches for name in names)

    def takes(self, process: Process, top: str, name: str, is_folder: bool) -> bool:
        """An exclusion is a name anywhere, or a whole path. A path excludes only on its own side."""
        depth, last = name.count("/") + 1, paths.basename(name)
        levels = amount(self.switches.get("lev"))
        if name and is_folder and (not self.has("s", "e", "mir") or 0 < levels <= depth):
            return False
        for rule in self.excluded["xd" if is_folder else "xf"] if name else ():
            if wildcards.divide(rule)[0]:
                if (process.files.path(rule) or "").lower() == paths.join(top, name).lower():
                    return False
            elif wildcards.fits(rule, last):
                return False
        return is_folder or any(wildcards.fits(pattern, last) for pattern in self.words[2:] or ["*"])


def robocopy(process: Process) -> Status:
    """Its exit code is a sum: 1 for files copied, 2 for extra ones at the destination. Only 8 and above is failure."""
    job, files = _Job.of(process), process.files
    process.print(unknown("what robocopy reported"))
    if job.has("job"):
        return process.opaque()
    if (
        len(job.words) < 2
        or '"' in "".join(job.words)
        or job.has("?", "quit")
        or "ERROR : Invalid Parameter" in process.output
    ):
        return Status(False, Odds.LIKELY, code=_FATAL)
    source, target = files.path(job.words[0]), files.path(job.words[1])
    purges = job.has("mir", "purge") and not job.has("xx")
    if not source or not target:
        if not job.has("l"):
            files.unknown_operand(
                FileAction.REMOVED if purges else FileAction.MODIFIED, wildcards.inside(job.words[1], unknown("a name"))
            )
            if target and purges:
                files.unnamed(FileAction.REMOVED, target, "**/*", Assurance.POSSIBLE)
        return Status(False, Odds.UNKNOWN)
    node = process.world.node(source)
    if (
        files.refusal(source)
        or (node.kind is Kind.FILE and node.exists)
        or (node.absent and not _FILE_TOTALS.search(process.output))
    ):
        return Status(False, Odds.LIKELY, code=_FATAL)
    process.world.learn(source, Kind.FOLDER)
    listed, exhaustive = _learn_from_report(process, source, target)
    extras = list(_extras(process, job, source, target))
    code = 2 * any(sure for _, _, sure in extras) + bool(process.world.children(source).nodes)
    if not job.has("l"):
        unsure = bool(_NOT_FOLLOWED & job.switches.keys()) or not all(map(is_known, process.args))
        with perhaps_if(process.run, unsure):
            if purges:
                _purge(process, job, extras, listed, exhaustive=exhaustive)
            _copy_tree(process, job, source, target)
    for name in ("log", "unilog", "log+", "unilog+"):
        if job.switches.get(name):
            files.write(job.switches[name], unknown("robocopy's log"), append=name.endswith("+"))
    if (seen := process.seen) and seen.alone and (totals := _FILE_TOTALS.search(seen.text)):
        copied, mismatched, failed, extra = (count.strip("0") != "" for count in totals.groups())
        code = copied + 2 * (extra or bool(listed)) + 4 * mismatched + 8 * failed
    # Were it to count as a success that then failed, all that it did would be in doubt.
    return Status(False, Odds.LIKELY if code else Odds.UNKNOWN, code=code or 1)


def _learn_from_report(process: Process, source: str, target: str) -> tuple[set[str], bool]:
    """The extra files and folders that it named, and whether there were no others."""
    seen, world, extras = process.seen, process.world, set[str]()
    if not seen or not seen.alone:
        return extras, False
    folder: str | None = None  # the one being copied, beneath either top
    extra_folder: str | None = None
    for line in seen.text.splitlines():
        if row := _FOLDER_ROW.fullmatch(line):
            path, is_extra = process.files.path(row[2]) or "", row[1] == "*EXTRA Dir"
            is_inside = paths.is_within(path, target if is_extra else source)
            if is_inside:
                world.learn(path, Kind.FOLDER)
            if not is_extra:
                folder, extra_folder = paths.relative(path, source) if is_inside else None, None
            elif is_inside:
                extras.add(extra_folder := path)
        elif row := _FILE_ROW.match(line):
            name, is_extra = row[2].strip(), row[1] == "*EXTRA File"
            tops = [target] if is_extra else [source] if row[1] == "New File" else [source, target]
            if "\\" in name:
                places = [process.files.path(name, follow=False) or ""]
            elif is_extra and extra_folder:
                # The report does not show where the files of an extra folder end, and those of its parent begin.
                above = [each for each in sorted(extras, reverse=True) if paths.is_within(extra_folder, each)]
                places = [world.resolve(f"{each}/{name}") for each in (*above, paths.parent(above[-1]))]
                places = [each for each in places if world.node(each).exists and each not in extras][:1]
            else:
                places = [world.resolve(f"{top}/{folder}/{name}", follow=False) for top in tops if folder is not None]
            for path in (each for each in places if any(paths.is_within(each, top) for top in tops)):
                world.learn(path, Kind.FILE)
                extras.update([path] * is_extra)
    totals = _FILE_TOTALS.search(seen.text)
    files = sum(not world.node(each).is_folder for each in extras)
    return extras, bool(totals and seen.whole and totals[4] == str(files))


def _extras(process: Process, job: _Job, source: str, target: str) -> Iterator[tuple[str, bool, bool]]:
    """What the destination has and the source lacks: each path, whether it stands for unnamed ones, and how surely."""
    world, pending = process.world, [""]
    while pending:
        prefix = pending.pop()
        process.run.step()
        listing = world.children(folder := world.resolve(f"{target}/{prefix}"))
        if not listing.complete:
            yield folder, True, False
        for name, node in listing.nodes.items():
            name, path = prefix + name, paths.join(folder, name)
            if not job.takes(process, target, name, node.is_folder) and (
                job.has("s", "e", "mir") or not node.is_folder
            ):
                continue
            other = world.node(world.resolve(f"{source}/{name}"))
            if not other.exists:
                yield path, False, other.absent
            elif node.is_folder and job.has("s", "e", "mir") and job.takes(process, source, name, True):
                pending.append(name + "/")


def _purge(
    process: Process, job: _Job, extras: list[tuple[str, bool, bool]], listed: set[str], *, exhaustive: bool
) -> None:
    source, target = job.words[:2]
    switch = "/MIR" if job.has("mir") else "/PURGE"
    why = f"`robocopy {switch}` removes from `{target}` whatever `{source}` lacks."
    causes = (Cause(code="mirror", text=why), *process.files.causes(target), *process.files.causes(source))
    for path, unnamed, sure in extras:
        if unnamed and not exhaustive:
            process.files.unnamed(FileAction.REMOVED, path, "**/*", Assurance.POSSIBLE, causes)
        elif not unnamed and (path in listed or not exhaustive):
            process.run.explain(path, *causes)
            if (real := process.world.resolve(path)) != path and not job.has("xj", "xjd"):
                # Whether a purge empties the folder behind a junction depends on the release of Windows.
                process.run.explain(real, *causes)
                process.files.remove(real, recursive=True, force=True, assurance=Assurance.POSSIBLE)
            with perhaps_if(process.run, not sure and path not in listed):
                process.files.remove(path, recursive=True, force=True)


def _copy_tree(process: Process, job: _Job, source: str, target: str) -> None:
    if job.has("nocopy"):
        return
    links = Links.NAMED_FOLLOWED if job.has("xj", "xjd", "sl", "sj") else Links.FOLLOWED
    members = gather(process, source, lambda name, is_folder: job.takes(process, source, name, is_folder), links)
    if job.has("create"):
        members = [Member(name=each.name, kind=each.kind, sure=each.sure) for each in members]
    process.run.explain(target, *process.files.causes(job.words[1]))
    process.files.make_folder(target, parents=True, exist_ok=True)
    policy = Policy(keeps_time=True, skips_equal=True, only_if_newer=job.has("xo"), only_replaces=job.has("xl"))
    place(process, members, target, policy)
    if job.has("mov", "move"):
        consume(process, members, target, folders=job.has("move"))


def xcopy(process: Process) -> Status | None:
    job, files = _Job.of(process), process.files
    process.print(unknown("what xcopy reported"))
    if len(job.words) not in (1, 2) or '"' in "".join(job.words):
        return FAILURE
    source, target = [*job.words, "."][:2]
    folder, pattern = (source, "*") if files.node(source).is_folder else wildcards.divide(source)
    missing = any(each.reason is Reason.MISSING and each.operands == (pattern,) for each in process.complaints)
    if missing or job.has("l", "t"):
        return Status(not missing, Odds.LIKELY)
    is_file = not wildcards.has_wildcard(pattern) and not job.has("s", "e", "i")
    if files.node(source).kind is None and not wildcards.has_wildcard(pattern) and "." not in pattern:
        folder, pattern, is_file = source, "*", False
    into_folder = target.endswith(("\\", "/", ".")) or files.node(target).is_folder
    overwrites = job.has("y") or (agrees(process) if "(Yes/No/All)" in process.output or job.has("-y") else None)
    policy = Policy(
        keeps_time=True,
        only_if_newer=job.has("d"),
        only_replaces=job.has("u"),
        never_replaces=overwrites is False,
        may_decline=overwrites is None and not process.witnessed,
    )
    asked = "specify a file name" in process.output and not into_folder and not job.has("i")
    answer = process.read_stdin().strip().lower()[:1] if asked else ""
    if asked and not answer:
        return FAILURE
    with perhaps_if(process.run, job.has("exclude", "p", "a", "m") or bool(job.switches.get("d"))):
        if is_file or files.node(source).kind is Kind.FILE:
            to = wildcards.inside(target, pattern) if into_folder or answer == "d" else target.rstrip("*")
            place(process, gather(process, source, links=Links.FOLLOWED), to, policy)
            return None

        def wanted(name: str, is_folder: bool) -> bool:
            if is_folder:
                return not name or (job.has("s", "e") and (job.has("h") or paths.basename(name) != ".git"))
            return bool(wildcards.fits(pattern, paths.basename(name)))

        if top := files.path(folder or "."):
            process.world.learn(top, Kind.FOLDER)
        files.make_folder(target, parents=True, exist_ok=True)
        place(process, gather(process, top or folder, wanted, Links.FOLLOWED), files.path(target) or target, policy)
    return None
