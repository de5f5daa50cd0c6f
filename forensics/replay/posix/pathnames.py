"""A word with wildcards becomes the paths that it matches."""

import re
from collections.abc import Sequence

from forensics.replay.complaints import Complaint, Reason
from forensics.replay.path_lists import UNEXPANDED, other_paths
from forensics.replay.posix.extended_globs import translate
from forensics.replay.posix.number_ranges import spell_ranges
from forensics.replay.posix.qualifiers import Qualifiers, parse_qualifiers
from forensics.replay.posix.shell import Shell
from forensics.replay.posix.state import NotExpanded
from forensics.replay.run import Run
from forensics.replay.status import LIKELY_FAILURE, UNDECIDED, Odds, Status
from forensics.world import globs
from forensics.world.nodes import ABSENT
from forensics.world.values import describe, holes, is_known, known_part, unknown
from parsers import paths

_QUALIFIERS = re.compile(r"(?<![\\?*+@!])\((?:#q)?([^()|~]*)\)$|(?<=\*)\((?:#q)?([^()|~]*)\)$")
_EXTENDED = re.compile(r"(?<!\\)[~^#]")
_NEGATION = re.compile(r"(?:^|/)\^|[^\\]~[^/]")


def matching_paths(shell: Shell, pattern: str, text: str) -> list[str]:
    """`text` is the word as it stays where nothing matches."""
    state, run = shell.state, shell.run
    if "noglob" in state.options:
        return [text]
    spelled = ""
    if state.zsh and (found := _QUALIFIERS.search(pattern)):
        pattern, spelled = pattern[: found.start()], found[1] or found[2] or ""
    extended = state.zsh and ("extendedglob" in state.options or _needs_extended_glob(shell, pattern, text))
    patterns = translate(pattern) if extended and _EXTENDED.search(pattern) else [pattern]
    if patterns and state.zsh and "<" in pattern:
        patterns = [*map(spell_ranges, patterns)]
    if patterns and not (spelled or patterns[1:] or globs.has_magic(patterns[0])):
        return [text]
    qualifiers = parse_qualifiers(spelled)
    if not patterns or not qualifiers:
        return [unknown(f"what {describe(text)} matches")]
    pattern, *excluded = patterns
    if not is_known(pattern) or not (is_known(state.cwd) or pattern.startswith("/")):
        word = text + UNEXPANDED * is_known(text)
        if is_known(state.cwd) and known_part(pattern).startswith("/"):
            run.memory["if empty", word] = _matches(shell, known_part(pattern), excluded, qualifiers)
        return [word]
    words = _matches(shell, pattern, excluded, qualifiers)
    said, named = _said_to_match_nothing(run, text), any(map(is_known, words))
    if said and words and not run.decide(Status(not named, Odds.LIKELY)):
        run.set_aside(said)
    elif said:
        run.memory.update({("emptied", hole.folder, hole.pattern): True for hole in holes("".join(words))})
        words = []
        if said.reason is Reason.NO_MATCH:
            run.accounts_for(said, plausible=None, witnessed=True)
        elif "*" in text and (path := shell.process().files.path(text)):
            run.world.restore(path, ABSENT)
    elif words and not named and not state.zsh and not re.search(r"[*?]|[!@+]\(", text):
        # `app/[id].tsx` may be a name and not a pattern.
        literal = shell.process().files.node(text)
        is_sure = literal.exists and not run.statement.startswith(("rm ", "mv "))  # they would hide another match
        if is_sure or (not literal.absent and run.decide(UNDECIDED)):
            return [text]
    if words or "nullglob" in state.options or qualifiers.may_be_empty:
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


def _needs_extended_glob(shell: Shell, pattern: str, text: str) -> bool:
    """A person's own settings may turn the option on. Without it, zsh would have said that nothing matches."""
    run = shell.run
    if not (_NEGATION.search(pattern) and globs.has_magic(pattern) and is_known(pattern + shell.state.cwd)):
        return False
    if "failglob" not in shell.state.options or not run.scene.output_whole or _said_to_match_nothing(run, text):
        return False
    return not globs.expand(run.world, pattern, shell.state.cwd).words and run.call.exit_code == 0


def _matches(shell: Shell, pattern: str, excluded: Sequence[str], qualifiers: Qualifiers) -> list[str]:
    state, run, world = shell.state, shell.run, shell.run.world
    hidden = "dotglob" in state.options or qualifiers.hidden
    recursive = "globstar" in state.options and (not state.zsh or "**/" in pattern)
    cwd = state.cwd if is_known(state.cwd) else "/"
    found = globs.expand(world, pattern, cwd, hidden=hidden, recursive=recursive)
    run.step((len(found.words) >> 8) + found.revisits)
    words = [word for word in found.words if not any(globs.matches(each, word) for each in excluded)]
    if qualifiers.tests or qualifiers.orders or qualifiers.span:
        places = {word: world.resolve(paths.absolute(word, cwd), follow=False) for word in words}
        words = qualifiers.select(run, places, complete=not found.unlisted)
    sure = qualifiers.only_kinds and not excluded
    return words + [other_paths(*place, sure=sure) for place in found.unlisted if ("emptied", *place) not in run.memory]
