"""Rules, and the choice of the one that makes a target."""

from collections.abc import Callable
from dataclasses import dataclass, field

from parsers.languages.make import words
from parsers.languages.make.variables import Source, Variable
from parsers.light import light_by_name


@dataclass(slots=True, eq=False)
class Recipe:
    lines: list[str] = field(default_factory=list)  # not expanded
    first_line: int = 0  # make's errors count on from here, by one for each of `lines`


@light_by_name
class Target:
    name: str
    prerequisites: tuple[str, ...] = ()
    order_only: tuple[str, ...] = ()
    recipe: Recipe = field(default_factory=Recipe)
    stem: str = ""
    separate: bool = False  # of a double-colon rule

    def automatic_variables(self) -> dict[str, Variable]:
        distinct = " ".join(dict.fromkeys(self.prerequisites))
        values = {
            "@": self.name,
            "<": "".join(self.prerequisites[:1]),
            "^": distinct,
            "?": distinct,
            "+": " ".join(self.prerequisites),
            "|": " ".join(self.order_only),
            "*": self.stem,
        }
        for name, text in list(values.items()):
            values[name + "D"] = " ".join(words.folder_of(word)[:-1] for word in text.split())
            values[name + "F"] = " ".join(map(words.name_of, text.split()))
        return {name: Variable(text, Source.AUTOMATIC) for name, text in values.items()}


class Rules:
    def __init__(self, step: Callable[[], None]) -> None:
        self._explicit: dict[str, list[Target]] = {}
        self._patterns: list[Target] = []
        self._step = step

    def add(self, rule: Target) -> None:
        (self._patterns if "%" in rule.name else self._explicit.setdefault(rule.name, [])).append(rule)

    def declares(self, special: str) -> bool:
        return special in self._explicit

    def listed(self, special: str) -> set[str]:
        """The prerequisites of a target such as `.PHONY`."""
        return {name for rule in self._explicit.get(special, ()) for name in rule.prerequisites}

    def plan(self, name: str, may_exist: Callable[[str], bool], *, phony: bool) -> list[Target]:
        """The rules to follow: none, one, or several with double colons."""
        rules = self._explicit.get(name, [])
        if rules and rules[0].separate:
            return rules
        main = next((rule for rule in reversed(rules) if rule.recipe.lines), None)
        main = main or (None if phony else self._by_pattern(name, may_exist))
        ordered = [*filter(None, [main]), *(rule for rule in rules if rule is not main)]
        if not ordered:
            return []
        merged = Target(
            name=name,
            prerequisites=tuple(each for rule in ordered for each in rule.prerequisites),
            order_only=tuple(each for rule in ordered for each in rule.order_only),
            recipe=ordered[0].recipe,
            stem=ordered[0].stem,
        )
        return [merged]

    def _by_pattern(self, name: str, may_exist: Callable[[str], bool], chain: int = 2) -> Target | None:
        fitting = []
        for rule in self._patterns:
            folder = "" if "/" in rule.name else name[: name.rfind("/") + 1]
            if rule.recipe.lines and (stem := words.stem(rule.name, name[len(folder) :])):
                needs, after = (
                    tuple(folder + each.replace("%", stem, 1) if "%" in each else each for each in names)
                    for names in (rule.prerequisites, rule.order_only)
                )
                fitting.append(
                    Target(name=name, prerequisites=needs, order_only=after, recipe=rule.recipe, stem=folder + stem)
                )

        def can_be_had(each: str) -> bool:
            self._step()
            named = each in self._explicit or may_exist(each)
            return named or bool(chain and self._by_pattern(each, may_exist, chain - 1))

        fitting.sort(key=lambda rule: len(rule.stem))
        return next((rule for rule in fitting if all(map(can_be_had, rule.prerequisites))), None)
