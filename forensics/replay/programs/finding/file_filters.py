"""Which files a search of a folder passes over."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from forensics.replay.ignoring import Ignoring
from forensics.replay.process import Process
from forensics.replay.programs.finding.walking import Entry
from forensics.world import globs
from forensics.world.values import is_known
from parsers import paths
from parsers.git.ignore import IgnoreRules

Filter = Callable[[Entry], bool | None]
"""Whether the search takes a file or enters a folder; None if that cannot be told."""

_BRACES = re.compile(r"\{([^{}]*)\}")
_MOST_ALTERNATIVES = 256
_TYPE_TABLE = """
    py,python *.py *.pyi; js *.js *.jsx *.mjs *.cjs *.vue; ts,typescript *.ts *.tsx *.mts *.cts; go *.go; rust *.rs;
    java *.java *.jsp *.jspx *.properties; kotlin *.kt *.kts; swift *.swift; c *.[chH] *.[chH].in *.cats;
    cpp *.[ChH] *.cc *.[ch]pp *.[ch]xx *.hh *.inl; cs,csharp *.cs; php *.php *.php[3-8] *.phtml;
    ruby *.rb *.rbw *.gemspec Gemfile Rakefile config.ru .irbrc; html *.htm *.html *.ejs; css *.css *.scss;
    md,markdown *.md *.markdown *.mdown *.mdx *.mkd *.mkdn; json *.json composer.lock; yaml *.yaml *.yml;
    toml *.toml Cargo.lock; xml *.xml *.xsd *.xsl *.xslt *.dtd; sql *.sql *.psql; txt *.txt; log *.log; csv *.csv;
    config *.cfg *.conf *.config *.ini; tf *.tf; docker *Dockerfile*; lua *.lua; dart *.dart;
    make [Mm]akefile GNUmakefile *.mk *.mak;
    sh *.sh *.bash *.bashrc *.zsh *.ksh *.csh .bash_profile .bash_login .profile .zshrc .zshenv .zprofile .zlogin"""
FILE_TYPES = {
    name: row.split()[1:] for row in _TYPE_TABLE.split(";") for name in row.split()[0].split(",")
}  # fmt: skip


def alternatives(pattern: str) -> list[str]:
    """`*.{a,b}` as `*.a` and `*.b`."""
    found = [pattern]
    while len(found) <= _MOST_ALTERNATIVES and (group := _BRACES.search(found[0])):
        first = found.pop(0)
        found += [first[: group.start()] + each + first[group.end() :] for each in group[1].split(",")]
    return found


class Habits(NamedTuple):
    """How ripgrep and its kin choose files."""

    hidden: bool = False
    ignore_files: Sequence[str] = ()  # weakest first
    overrides: Sequence[str] = ()  # as in an ignore file, but a plain pattern takes and `!` leaves out
    caseless: bool = False  # of the overrides
    types: Sequence[str] = ()
    not_types: Sequence[str] = ()

    @property
    def breadth(self) -> Hashable:
        return self.hidden, len(self.ignore_files), bool(self.overrides or self.types)


def by_habits(process: Process, habits: Habits) -> Filter:
    """The first of these that speaks decides: overrides, ignore files, types, and a leading dot."""
    ignoring = Ignoring(process.world, habits.ignore_files, process.run.scene.home)
    patterns = [each for pattern in filter(is_known, habits.overrides) for each in alternatives(pattern)]
    text = "\n".join(patterns)
    overrides = IgnoreRules.parse(text.lower() if habits.caseless else text)
    only_overrides = any(not pattern.startswith("!") for pattern in patterns)
    unsure = not all(map(is_known, habits.overrides)) or any(name not in FILE_TYPES for name in habits.types)
    wanted, unwanted = (
        [glob for name in names for glob in FILE_TYPES.get(name, ())] for names in (habits.types, habits.not_types)
    )

    def takes(entry: Entry) -> bool | None:
        is_folder = entry.node.is_folder
        if patterns:
            relative = entry.word.removeprefix(paths.join(process.cwd, "")).removeprefix("./").lstrip("/")
            if (verdict := overrides.verdict(relative.lower() if habits.caseless else relative, is_folder)) is not None:
                return verdict
        if only_overrides and not is_folder:
            return None if unsure else False
        ignored = ignoring.verdict(entry.path, is_folder) if habits.ignore_files else None
        if ignored or (unwanted and not is_folder and any(globs.matches(glob, entry.name) for glob in unwanted)):
            return False
        if wanted and not is_folder and any(globs.matches(glob, entry.name) for glob in wanted):
            return True
        if entry.name.startswith(".") and not habits.hidden and ignored is None:
            return False
        if not is_folder and (unsure or habits.types):
            return None if unsure else False
        return None if not is_folder and ignoring.lacks_rules(entry.path) else True

    return takes
