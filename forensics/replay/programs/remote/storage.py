"""Copies to and from object stores. The other subcommands of these tools are in the tables."""

import re
from collections.abc import Mapping

from forensics.model import ExternalKind
from forensics.replay.effects import Assurance
from forensics.replay.options import Options
from forensics.replay.process import Process, Program
from forensics.replay.programs.remote.attempts import Attempt, download, said
from forensics.replay.programs.remote.subcommands import connect, is_dry_run, perform
from forensics.replay.programs.remote.tool_tables import TOOLS, Tool
from forensics.replay.programs.remote.transfers import Wanted, read_to_send, receive
from forensics.replay.status import Status
from forensics.world import globs
from forensics.world.values import is_known, unknown
from parsers import paths

_COPYING = {
    "aws": ("s3 cp", "s3 mv", "s3 sync"),
    "gsutil": ("cp", "mv", "rsync"),
    "gcloud": ("storage cp", "storage mv", "storage rsync"),
    "rclone": ("copy", "copyto", "move", "moveto", "sync", "rcat"),
    "kubectl": ("cp",),
}
_REMOTE = re.compile(r"[a-z0-9]+://|[\w:][\w ,=.-]*(?:/[\w.-]+)?:")
_DELETED = "delete: "


def store(process: Process) -> Status:
    tool = TOOLS[process.name]
    options = tool.parse(process.args)
    words = options.operands
    phrase = next((each.split() for each in _COPYING[process.name] if words[: each.count(" ") + 1] == each.split()), [])
    if process.name == "rclone" and len(words) > 1 and words[0] in ("delete", "purge") and not _is_remote(words[1]):
        return process.opaque()
    if process.name == "aws" and words[:2] == ["s3api", "get-object"] and len(words) > 2:
        tried, place = connect(process, tool, options)
        tried.record(ExternalKind.DOWNLOAD, place)
        tried.save(words[2], download(place))
        return tried.show()
    if not phrase or options.has("help") or "help" in words[-1:]:
        return perform(process, tool, options)
    if is_dry_run(tool, options) or (process.name == "gsutil" and phrase == ["rsync"] and options.has("n")):
        return process.prints_only()
    ends = ["-"] * (phrase == ["rcat"]) + words[len(phrase) :]
    if len(ends) < 2 or not any(map(_is_remote, ends)):
        return process.opaque()
    return _copy(process, tool, options, phrase[-1], ends)


def _is_remote(word: str) -> bool:
    return bool(_REMOTE.match(word)) and not paths.is_windows(word)


def _copy(process: Process, tool: Tool, options: Options, verb: str, ends: list[str]) -> Status:
    *sources, target = ends
    by_rclone = process.name == "rclone"
    recursive = options.has("recursive", "r", "R") or verb in ("sync", "rsync", "copy", "move")
    recursive = recursive or process.name == "kubectl"
    mirror = options.has("delete", "d", "delete-unmatched-destination-objects") or (by_rclone and verb == "sync")
    moves = verb.startswith("m")
    tried, place = connect(process, tool, options)

    def located(word: str) -> str:
        return word if place == tool.place else f"{word} at {place}"

    if not _is_remote(target):
        for word in sources:
            kind = ExternalKind.CLOUD if moves else ExternalKind.DOWNLOAD
            tried.record(kind, located(word), detail=f"moved {word} away" * moves, changes=moves)
        _remove_as_reported(tried, mirror)
        receive(tried, sources, target, recursive=recursive and process.name != "kubectl", mirror=mirror)
        return tried.status if target == "-" else tried.show()
    local, wanted = [word for word in sources if not _is_remote(word)], _filter(process, options)
    payload = "\n".join(read_to_send(process, word, recursive=recursive, wanted=wanted) for word in local)
    if options.has("x", "filter", "filter-from", "files-from", "exclude-from", "include-from"):
        payload = unknown("the files that its filters let through", payload)
    detail = f"{'moved' if moves else 'copied'} {'files' if local else sources[0]} to {target}"
    detail += ", and deleted the others there" * mirror
    kind = ExternalKind.UPLOAD if local else ExternalKind.CLOUD
    tried.record(kind, located(target), payload, detail=detail, changes=mirror or (moves and not local))
    for word in local if moves and tried.may_have_worked else ():
        sure = Assurance.POSSIBLE if options.has("exclude", "include") else tried.assurance
        process.files.remove(word, recursive=recursive, assurance=sure)
    return tried.show()


def _remove_as_reported(tried: Attempt, mirror: bool) -> None:
    for line in said(tried.process, f"^{_DELETED}(?!s3://)") if mirror else ():
        tried.process.files.remove(line.removeprefix(_DELETED).rstrip(), force=True, assurance=Assurance.SHOWN)


def _filter(process: Process, options: Options) -> Wanted:
    rules = [(name == "include", value) for name, value in options.given if name in ("include", "exclude") and value]
    rules = [(keeps, pattern) for keeps, pattern in rules if is_known(pattern)]

    if process.name != "rclone":  # the last rule that fits wins
        return lambda path: next((keeps for keeps, pattern in reversed(rules) if globs.matches(pattern, path)), True)
    # The first does, at any depth, and to include something is to exclude the rest.
    anchored = [(keeps, pattern if pattern.startswith("/") else f"*/{pattern}") for keeps, pattern in rules]
    return lambda path: next(
        (keeps for keeps, each in anchored if globs.matches(each, f"/{path}")), not options.has("include")
    )


PROGRAMS: Mapping[str, Program] = dict.fromkeys(_COPYING, store)
