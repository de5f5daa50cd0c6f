"""Invented code bases, and what an agent does in them. Each output is worked out from the files as they are then."""

import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from random import Random

_NOUNS = """account address alert archive audit badge basket batch booking branch budget carrier channel chart client
    comment contract coupon customer delivery device draft event export feed filter folder group invoice label ledger
    member message meter note order parcel payment plan policy price profile queue rating receipt refund region report
    route schedule shelf shipment stock supplier survey task team tenant ticket tour vehicle vendor visit"""
_VERBS = "add build check close count create fetch find format list load merge parse render save send sort sync update"
_JOINING_WORDS = "the a each every its one that this and or but so when before after with without for from into of to"
NOUNS, VERBS = _NOUNS.split(), _VERBS.split()
_WORDS = [*NOUNS, *VERBS, *_JOINING_WORDS.split() * 4]
_SOURCE_LINES = (
    'import {{ {call} }} from "../{noun}/{name}";',
    "export async function {call}({name}: {type}) {{",
    "  const {name} = await {call}({noun}.id);",
    "  if (!{name} || {name}.length > {number}) {{",
    '    throw new Error("Cannot {verb} the {noun}");',
    "    return {name}.map(({noun}) => {noun}.key);",
    "  // {verb} the {noun} before the {name}",
    "  {name}?: {type} | null;",
    '    {name}: "/api/{noun}/{number}",',
    "  expect({call}({number})).toEqual({name});",
    "      <{type} value={{{name}}} />",
    "  }}",
    "}}",
    "",
)


@dataclass(frozen=True)
class Step:
    command: str
    output: str = ""
    exit_code: int = 0
    is_patch: bool = False


def prose(random: Random, words: int) -> str:
    sentences = (" ".join(random.choices(_WORDS, k=random.randint(7, 17))) for _ in range(words // 12 + 1))
    return " ".join(f"{sentence.capitalize()}." for sentence in sentences)


class Project:
    def __init__(self, random: Random, number: int, windows: bool) -> None:
        self.random, self.windows = random, windows
        name = f"{random.choice(NOUNS)}-{number}"
        self.folder = f"C:\\Users\\dev\\code\\{name}" if windows else f"/home/dev/code/{name}"
        self._serial = count(1)
        self._key = "ghp_" + "".join(random.choices(string.ascii_letters + string.digits, k=36))
        self._lines = [self._source_line() for _ in range(1200)]
        self._folders = {
            f"{random.choice(('src', 'apps/web/src', 'packages/core/src'))}/{noun}": {
                f"{self._name(VERBS)}.ts": self._source() for _ in range(random.randint(3, 14))
            }
            for noun in random.sample(NOUNS, random.randint(8, 30))
        }

    def steps(self) -> Iterator[Step]:
        habits = _POWERSHELL_HABITS if self.windows else _POSIX_HABITS
        while True:
            for habit in self.random.choices(list(habits), list(habits.values()), k=10):
                yield habit(self)

    def _name(self, first_words: list[str]) -> str:
        return self.random.choice(first_words) + self.random.choice(NOUNS).title()

    def _source_line(self) -> str:
        choice = self.random.choice
        names = {"call": self._name(VERBS), "name": self._name(NOUNS), "type": choice(NOUNS).title()}
        words = {"noun": choice(NOUNS), "verb": choice(VERBS), "number": self.random.randrange(500)}
        return choice(_SOURCE_LINES).format(**names, **words)

    def _source(self) -> list[str]:
        return self.random.choices(self._lines, k=5 + int(self.random.lognormvariate(4.5, 1)))

    def _some_folder(self) -> str:
        return self.random.choice(list(self._folders))

    def _some_file(self) -> tuple[str, list[str]]:
        folder = self._some_folder()
        name = self.random.choice(list(self._folders[folder]))
        return f"{folder}/{name}", self._folders[folder][name]

    def _files(self, top: str) -> Iterator[tuple[str, list[str]]]:
        for folder, files in self._folders.items():
            if top in ("", folder):
                yield from ((f"{folder}/{name}", lines) for name, lines in files.items())

    def _range(self, lines: list[str]) -> tuple[int, int]:
        first = 1 if self.random.random() < 0.7 else self.random.randint(1, len(lines))
        return first, first - 1 + self.random.randrange(80, 280, 20)

    def _text(self, lines: list[str]) -> str:
        return "".join(line + ("\r\n" if self.windows else "\n") for line in lines)

    def page(self) -> Step:
        path, lines = self._some_file()
        first, last = self._range(lines)
        return Step(f"sed -n '{first},{last}p' {path}", self._text(lines[first - 1 : last]))

    def page_with_numbers(self) -> Step:
        path, lines = self._some_file()
        first, last = self._range(lines)
        numbered = [f"{n:6}\t{line}" if line else f"{n:6}\t" for n, line in enumerate(lines[first - 1 : last], first)]
        return Step(f"nl -ba {path} | sed -n '{first},{last}p'", self._text(numbered))

    def page_twice(self) -> Step:
        first, second = self.page(), self.page()
        return Step(f"{first.command} && echo '---' && {second.command}", f"{first.output}---\n{second.output}")

    def show_whole(self) -> Step:
        path, lines = self._some_file()
        return Step(f"Get-Content -LiteralPath '{path}'" if self.windows else f"cat {path}", self._text(lines))

    def miss(self) -> Step:
        path = f"{self._some_folder()}/index{next(self._serial)}.ts"
        return Step(f"sed -n '1,200p' {path}", f"sed: can't read {path}: No such file or directory\n", 2)

    def search(self) -> Step:
        top = self.random.choice(("", self._some_folder(), self._some_folder()))
        word = self.random.choice(NOUNS).title() if top else self._name(VERBS)
        found = [
            f"{path}:{number}:{line}"
            for path, lines in self._files(top)
            for number, line in enumerate(lines, 1)
            if word in line
        ]
        return Step(f'rg -n "{word}" {top}'.rstrip(), self._text(found), 0 if found else 1)

    def list_folder(self) -> Step:
        folder = self._some_folder()
        command = f"Get-ChildItem {folder} -Name" if self.windows else f"ls {folder}"
        return Step(command, self._text(sorted(self._folders[folder])))

    def list_files(self) -> Step:
        folder = self._some_folder()
        command = self.random.choice(("rg --files {} -g '*.ts'", "find {} -maxdepth 2 -type f | head -n 50"))
        return Step(command.format(folder), self._text([path for path, _ in self._files(folder)]))

    def git(self) -> Step:
        log = [f"{self.random.getrandbits(28):07x} {prose(self.random, 1)}" for _ in range(8)]
        status = [f" M {path}" for path in sorted({self._some_file()[0] for _ in range(3)})]
        command, lines = self.random.choice((("git log --oneline -n 8", log), ("git status --short", status)))
        return Step(command, self._text(lines))

    def test(self) -> Step:
        command = self.random.choice(("npm test", "pnpm lint", "npx tsc --noEmit", "cargo test", "go test ./..."))
        lines = [f"  ok {number} - {prose(self.random, 1)}" for number in range(1, self.random.randint(2, 40))]
        return Step(command, self._text(lines), int(self.random.random() < 0.25))

    def script(self) -> Step:
        path, lines = self._some_file()
        code = f"from pathlib import Path\ntext = Path('{path}').read_text()\nprint(len(text.splitlines()))"
        return Step(f"python3 - <<'PY'\n{code}\nPY", f"{len(lines)}\n")

    def fetch(self) -> Step:
        url = f"http://localhost:3000/api/{self.random.choice(NOUNS)}/{next(self._serial)}"
        return Step(f"curl -s {url} 2>/dev/null || true", f'{{"note":"{prose(self.random, 30)}"}}\n')

    def tidy(self) -> Step:
        folder = f"tmp/run-{next(self._serial)}"
        return Step(f"mkdir -p {folder} && cp {self._some_file()[0]} {folder}/ && rm -r {folder}")

    def show_settings(self) -> Step:
        return Step("cat .env", f"PORT=3000\nGITHUB_TOKEN={self._key}\n")

    def edit(self) -> Step:
        path, lines = self._some_file()
        at = self.random.randrange(len(lines) - 3)
        added = [self._source_line() for _ in range(self.random.randint(1, 25))]
        hunk = [*(f" {line}" for line in lines[max(at - 3, 0) : at]), f"-{lines[at]}", *(f"+{line}" for line in added)]
        hunk += [f" {line}" for line in lines[at + 1 : at + 4]]
        lines[at : at + 1] = added
        return _patch([f"*** Update File: {path}", "@@", *hunk], f"M {path}")

    def add(self) -> Step:
        folder, name = self._some_folder(), f"{self._name(VERBS)}{next(self._serial)}.ts"
        lines = self._folders[folder][name] = self._source()[:80]
        return _patch([f"*** Add File: {folder}/{name}", *(f"+{line}" for line in lines)], f"A {folder}/{name}")


def _patch(lines: list[str], change: str) -> Step:
    text = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
    return Step(text, f"Success. Updated the following files:\n{change}\n", is_patch=True)


# Roughly the percentages in published rollouts.
_POSIX_HABITS: dict[Callable[[Project], Step], float] = {
    Project.page: 36,
    Project.search: 16,
    Project.edit: 8,
    Project.list_folder: 7,
    Project.page_with_numbers: 6,
    Project.git: 5,
    Project.test: 5,
    Project.page_twice: 4,
    Project.list_files: 3,
    Project.show_whole: 2,
    Project.add: 2,
    Project.miss: 2,
    Project.script: 2,
    Project.fetch: 1.5,
    Project.tidy: 0.4,
    Project.show_settings: 0.1,
}
_POWERSHELL_HABITS: dict[Callable[[Project], Step], float] = {
    Project.show_whole: 55,
    Project.list_folder: 12,
    Project.search: 10,
    Project.git: 10,
    Project.edit: 9,
    Project.test: 4,
}
