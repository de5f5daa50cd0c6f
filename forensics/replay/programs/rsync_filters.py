"""rsync's rules for which paths a transfer takes in, and which it may delete."""

from dataclasses import dataclass

from forensics.replay.options import Options
from forensics.replay.process import Process
from forensics.world import globs
from forensics.world.values import is_known

_WORDS = {"exclude": "-", "include": "+", "protect": "P", "risk": "R", "hide": "H", "show": "S"}
_CVS = "RCS SCCS CVS tags TAGS *~ #* .#* *.old *.bak *.BAK *.orig *.rej *.a *.o *.so *.exe core .svn/ .git/ .hg/ .bzr/"


@dataclass(slots=True)
class Filters:
    rules: list[tuple[str, str]]
    complete: bool = True

    @classmethod
    def of(cls, process: Process, options: Options, source: str) -> "Filters":
        filters = cls([])
        for name, value in options.given:
            if name in ("exclude", "include") and value:
                filters._add(_WORDS[name], value)
            elif name in ("exclude-from", "include-from") and value:
                filters._add_file(process.files.read(value), _WORDS[name.removesuffix("-from")])
            elif name in ("f", "filter") and value:
                filters._add_rule(process, value, source)
            elif name == "F":
                filters._add_rule(process, ": .rsync-filter", source)
        if options.has("C", "cvs-exclude"):
            filters.rules += [("-", pattern) for pattern in _CVS.split()]
        return filters

    def sends(self, name: str, is_folder: bool) -> bool:
        return self._first(name, is_folder, "+-HS") not in ("-", "H")

    def protects(self, name: str, is_folder: bool, *, even_excluded: bool) -> bool:
        return self._first(name, is_folder, "PR" if even_excluded else "+-PR") in ("-", "P")

    def _first(self, name: str, is_folder: bool, signs: str) -> str | None:
        return next((sign for sign, each in self.rules if sign in signs and _matches(each, name, is_folder)), None)

    def _add(self, sign: str, pattern: str) -> None:
        if not is_known(pattern):
            self.complete = False
        elif pattern[:2] in ("+ ", "- "):
            self.rules.append((pattern[0], pattern[2:]))
        else:
            self.rules.append((sign, pattern))

    def _add_file(self, text: str | None, sign: str) -> None:
        for line in (text or "").splitlines():
            if line and line[0] not in "#;":
                self._add(sign, line)

    def _add_rule(self, process: Process, rule: str, source: str) -> None:
        word, _, pattern = rule.replace("_", " ", " " not in rule).partition(" ")
        sign = _WORDS.get(word, word)
        if sign in _WORDS.values():
            self._add(sign, pattern)
        elif word.startswith((".", "merge")):
            self._add_file(process.files.read(pattern), "-")
        elif word.startswith((":", "dir-merge")):
            # Only the top folder's file is followed.
            path = process.files.path(f"{source}/{pattern}")
            if path and process.world.node(path).exists:
                self._add_file(process.files.content(path), "-")
        else:
            self.complete = False


def _matches(pattern: str, name: str, is_folder: bool) -> bool:
    if pattern.endswith("/***"):
        return _matches(pattern[:-3], name, is_folder) or _matches(pattern[:-1], name, is_folder)
    if pattern.endswith("/") and not is_folder:
        return False
    anchored, pattern, names = pattern.startswith("/"), pattern.strip("/"), name.split("/")
    if "**" in pattern:
        tails = ["/".join(names[start:]) for start in range(1 if anchored else len(names))]
        return any(globs.matches(pattern, tail) for tail in [*tails, *[f"/{name}"] * pattern.startswith("**")])
    parts = pattern.split("/")
    fits = len(names) == len(parts) if anchored else len(names) >= len(parts)
    return fits and all(map(globs.matches, parts, names[-len(parts) :]))
