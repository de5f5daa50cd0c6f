"""A word with wildcards becomes the paths that it matches."""

import re

from forensics.replay.complaints import Complaint, Reason
from forensics.replay.posix.shell import Shell
from forensics.replay.posix.state import NotExpanded
from forensics.replay.run import Run
from forensics.replay.status import LIKELY_FAILURE, UNDECIDED, Odds, Status
from forensics.world import globs
from forensics.world.nodes import ABSENT
from forensics.world.values import further_paths, holes, is_known, known_part, unknown
from parsers import paths
from parsers.snapshots.interface import Kind

_QUALIFIERS = re.compile(r"(?<![\\?*+@!])\((?:#q)?([^()|~]*)\)$|(?<=\*)\((?:#q)?([^()|~]*)\)$")
_KINDS = {".": Kind.FILE, "/": Kind.FOLDER, "@": Kind.LINK}


def matching_paths(shell: Shell, pattern: str, text: str) -> list[str]:
    """`text` is the word as it stays where nothing matches."""
    state, run = shell.state, shell.run
    qualifiers = ""
    if state.zsh and (found := _QUALIFIERS.search(pattern)):
        pattern, qualifiers = pattern[: found.start()], found[1] or found[2] or ""
    if "noglob" in state.options or not (qualifiers or globs.has_magic(pattern)):
        return [text]
    if not is_known(pattern) or not (is_known(state.cwd) or pattern.startswith("/")):
        word = text + unknown("whatever matches") * is_known(text)
        if is_known(state.cwd) and known_part(pattern).startswith("/"):
            run.memory["if empty", word] = _matches(shell, known_part(pattern), qualifiers)
        return [word]
    words = _matches(shell, pattern, qualifiers)
    said, named = _said_to_match_nothing(run, text), any(map(is_known, words))
    if said and words and not run.decide(Status(not named, Odds.LIKELY)):
        run.set_aside(said)
    elif said:
        run.memory.update({("emptied", hole.folder, hole.pattern): True for hole in holes("".join(words))})
        words = []
        if said.reason is Reason.NO_MATCH:
            run.accounts_for(said, plausible=None, witnessed=True)
        elif path := shell.process().files.path(text):
            run.world.restore(path, ABSENT)
    elif words and not named and not state.zsh and not re.search(r"[*?]", text):
        # `app/[id].tsx` may be a name and not a pattern.
        literal = shell.process().files.node(text)
        is_sure = literal.exists and not run.statement.startswith(("rm ", "mv "))  # they would hide another match
        if is_sure or (not literal.absent and run.decide(UNDECIDED)):
            return [text]
    if words or "nullglob" in state.options or "N" in qualifiers:
        return words
    if "failglob" in state.options and (said or not run.decide(LIKELY_FAILURE)):
        raise NotExpanded
    return [text]


def _said_to_match_nothing(run: Run, text: str) -> Complaint | None:
    for complaint in (each for each in run.scene.complaints if text in each.operands):
        is_of_this_command = complaint.reason is Reason.MISSING and complaint.program in run.statement
        if complaint.reason is Reason.NO_MATCH or is_of_this_command:
            return complaint
    return None


def _matches(shell: Shell, pattern: str, qualifiers: str) -> list[str]:
    state, world = shell.state, shell.run.world
    hidden = "dotglob" in state.options or "D" in qualifiers
    recursive = "globstar" in state.options and (not state.zsh or "**/" in pattern)
    cwd = state.cwd if is_known(state.cwd) else "/"
    found = globs.expand(world, pattern, cwd, hidden=hidden, recursive=recursive)
    shell.run.step(len(found.words) >> 8)
    words, tests = found.words, qualifiers.replace("N", "").replace("D", "")
    if tests and tests not in _KINDS:
        return [unknown(f"what {globs.unescape(pattern)}({qualifiers}) matches")]
    if tests:
        nodes = (world.node(world.resolve(paths.absolute(word, cwd), follow=False)) for word in words)
        words = [word for word, node in zip(words, nodes, strict=True) if node.kind in (_KINDS[tests], None)]
    return words + [further_paths(*place) for place in found.unlisted if ("emptied", *place) not in shell.run.memory]
