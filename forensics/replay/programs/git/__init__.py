"""Git: its own options, aliases, and the model of each subcommand."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace

from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import working_folder
from forensics.replay.programs.git import (
    branches,
    cleaning,
    discarding,
    listing,
    merging,
    remotes,
    settings,
    showing,
    staging,
    stashing,
    submodules,
    worktrees,
)
from forensics.replay.programs.git.command import Git
from forensics.replay.programs.remote.vaults import git_credential
from forensics.replay.status import FAILURE, UNDECIDED, Status
from forensics.world.values import describe, is_known

_MODELS: Mapping[str, Callable[[Git], Status | None]] = {
    name: model
    for names, model in {
        "add stage": staging.add,
        "apply": staging.apply,
        "archive bundle format-patch": showing.export,
        "blame annotate": showing.blame,
        "branch tag": branches.branch,
        "checkout": discarding.checkout,
        "checkout-index": discarding.checkout_index,
        "clean": cleaning.clean,
        "clone": remotes.clone,
        "commit": staging.commit,
        "config": settings.config,
        "diff": showing.diff,
        "fetch ls-remote": remotes.fetch,
        "gc prune reflog repack update-ref symbolic-ref": branches.housekeeping,
        "grep": showing.grep,
        "init": branches.init,
        "ls-files": listing.ls_files,
        "merge pull rebase cherry-pick revert am": merging.join,
        "mv": staging.move,
        "push": remotes.push,
        "read-tree": discarding.read_tree,
        "remote": settings.remote,
        "reset": discarding.reset,
        "restore": discarding.restore,
        "rev-parse": listing.rev_parse,
        "rm": staging.remove,
        "show log cat-file": showing.show,
        "sparse-checkout": submodules.sparse_checkout,
        "stash": stashing.stash,
        "status": listing.status,
        "submodule": submodules.submodule,
        "switch": discarding.switch,
        "worktree": worktrees.worktree,
    }.items()
    for name in names.split()
}
# These change no working file and no branch.
_HARMLESS = """check-attr check-ignore check-mailmap check-ref-format cherry commit-graph commit-tree count-objects
describe diff-files diff-index diff-tree for-each-ref fsck hash-object help ls-tree merge-base merge-tree mktree
name-rev notes pack-refs patch-id range-diff rev-list shortlog show-branch show-ref stripspace update-index
update-server-info var verify-commit verify-pack verify-tag version whatchanged write-tree"""
_HARMLESS_VERBS = {
    "bisect": ("log", "view"),
    "lfs": ("ls-files", "status", "env", "version"),
    "sparse-checkout": ("list",),
    "submodule": ("", "status", "summary", "init", "sync"),
}
_REWRITERS = ("filter-branch", "filter-repo", "bisect")


def git(process: Process) -> Status | None:
    options = parse_options(process.args, "C c git-dir work-tree namespace config-env", in_order=True)
    if not options.operands or options.has("version", "help") or options.operands[1:2] in (["--help"], ["-h"]):
        return process.prints_only()
    subcommand, *args = options.operands
    for folder in filter(None, options.values("C")):
        if f"cannot change to '{folder}'" in process.output:
            return FAILURE
        process.context = replace(process.context, cwd=working_folder(process, folder))
    if subcommand in _HARMLESS.split() or "".join(args[:1]) in _HARMLESS_VERBS.get(subcommand, ()):
        return process.prints_only()
    if subcommand.partition("-")[0] == "credential":
        return git_credential(process)
    if not is_known(process.cwd):
        if subcommand in ("status", "diff", "log", "show", "rev-parse", "ls-files"):
            return process.prints_only()
        return process.opaque(f"git {describe(subcommand)}")
    pairs = (each.partition("=") for each in options.values("c"))
    given = {settings.setting_name(name): value for name, _, value in pairs}
    work_tree = options.value("work-tree") or process.context.env.get("GIT_WORK_TREE")
    command = Git(process, subcommand, args, given, process.files.path(work_tree) if work_tree else None)
    if model := _MODELS.get(subcommand):
        if subcommand not in ("init", "clone"):
            command.catch_up()
        return model(command)
    if alias := command.setting(f"alias.{subcommand}"):
        return _run_alias(command, alias)
    if f"git: '{subcommand}' is not a git command" in process.output:
        return FAILURE
    if subcommand in _REWRITERS:
        command.record(forced=subcommand != "bisect")
    return process.opaque(f"git {describe(subcommand)}")


def _run_alias(command: Git, alias: str) -> Status:
    if alias.startswith("!"):
        return command.process.launch(["sh", "-c", f'{alias[1:]} "$@"', "git", *command.args], cwd=command.top)
    try:
        return command.process.launch(["git", *shlex.split(alias), *command.args])
    except ValueError:
        return UNDECIDED


PROGRAMS: Mapping[str, Program] = {"git": git}
