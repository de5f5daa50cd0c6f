"""Which of the command rules decide a call."""

import re
from collections import defaultdict
from collections.abc import Sequence

from parsers.codex.segments import plain_commands
from parsers.records import Call, CallKind
from parsers.settings import CommandRule, Decision

Match = tuple[CommandRule, Sequence[str]]  # a rule, and the words of the command that it matched


class Rulebook:
    def __init__(self, rules: Sequence[CommandRule]) -> None:
        self._by_program: dict[str, list[CommandRule]] = defaultdict(list)
        for rule in rules:
            for program in rule.pattern[0]:
                self._by_program[program].append(rule)

    def deciding(self, call: Call) -> list[Match]:
        """The strictest rule for each command of the script. `allow` rules count only if every command has one."""
        if not self._by_program or call.kind is not CallKind.SHELL or not call.text_known:
            return []
        commands = plain_commands(call.text, call.dialect) or []
        matches: list[Match] = []
        for words in commands:
            rules = self._matching(words)
            if not rules and words[0].startswith("/"):
                rules = self._matching([re.split(r"[\\/]", words[0])[-1].removesuffix(".exe"), *words[1:]])
            if rules:
                matches.append((max(rules, key=_strictness), words))
        strict = [match for match in matches if match[0].decision is not Decision.ALLOW]
        return strict or (matches if len(matches) == len(commands) else [])

    def _matching(self, words: Sequence[str]) -> list[CommandRule]:
        return [rule for rule in self._by_program.get(words[0], ()) if rule.matches(words)]


def _strictness(rule: CommandRule) -> tuple[int, int]:
    return list(Decision).index(rule.decision), -len(rule.pattern)
