"""Seeded scripts and trees. No script can name a path outside its own folder: none has `..`, `~` or a leading `/`."""

import random

from tests.incident import Link

FILES = ["a.txt", "b.txt", "c.log", "d.log", ".env.x", "my file.txt", "q[1].csv", "q1.csv", "-v", "é.md"]
FOLDERS = ["src", "out", "out/deep", "old stuff", ".cache2"]
NAMES = ["a.txt", "b.txt", "c.log", "'my file.txt'", "my\\ file.txt", "'q[1].csv'", "new.txt", "none", "é.md", "./-v"]
PLACES = ["src", "out", "out/deep", "'old stuff'", "missing", "link", "."]
GLOBS = ["./*", "*.txt", "*.log", "?.txt", "[ab].txt", "[!a].*", "q[1].csv", "./*/*.log", "./*/", ".[a-z]*", "*.none"]
GLOBS += ["{a,b}.txt", "{c..d}.log", "{src,out}/*.txt", "./**/*.log", "out/*", "link/*", "*\\ *", "src/{a.txt,*.log}"]
VALUES = ["a.txt", "'a.txt b.txt'", "'my file.txt'", "'*.log'", "out", "src/a.txt", "''", "out/deep/c.log"]
USES = ["./$x", '"./$x"', "./${x:-b.txt}", '"./${x%.*}.log"', '"./${x##*/}"', "./${x/a/b}", '"./${x:+c.log}"']
USES += ['"./$x"/*', '"./${x:0:1}.txt"', '"./${y:=out}"', '"${list[@]}"', '"./${list[1]}"', "./${x}.bak", '"./$1"']


def tree(seed):
    pick = random.Random(seed)
    folders = ["", *(f"{name}/" for name in FOLDERS if pick.random() < 0.85)]
    files = {folder + name: f"{folder}{name}\nline\n" for folder in folders for name in FILES if pick.random() < 0.6}
    return {"list.lst": "a.txt\nmy file.txt\nsrc/b.txt\nnone\n", **files, "link": Link("out")}


def script(seed, zsh=False):
    maker = _Maker(random.Random(seed), zsh)
    return "x=a.txt; y=; list=(./a.txt './my file.txt')\n" + maker.block(3, 5, "\n")


class _Maker:
    def __init__(self, pick, zsh):
        self.pick, self.zsh = pick, zsh

    def one(self, *choices):
        choice = self.pick.choice(choices)
        return choice() if callable(choice) else choice

    def name(self):
        return self.one("", "", "", f"{self.one(*PLACES)}/") + self.one(*NAMES)

    def word(self):
        substitution = f"$(echo {self.one(*NAMES)})"
        return self.one(self.name, self.name, self.one(*GLOBS), self.one(*USES), self.one(*PLACES), substitution)

    def test(self):
        return self.one(
            lambda: f"[ {self.one('-f', '-d', '-e', '-s', '! -e', '-L')} {self.one(self.name, *PLACES)} ]",
            lambda: f"[[ $x {self.one('== *.txt', '!= a*', '=~ ^[a-c]', '< b', '== out || -z $y')} ]]",
            lambda: f'test {self.one("-n", "-z")} "$x"',
            lambda: f"(( ${{#list[@]}} {self.one('>', '==', '<')} 2 ))",
            self.one("true", "false"),
            self.action,
        )

    def action(self):
        quiet = self.one("", "", "", " 2>/dev/null")
        return self.one(
            lambda: f"rm {self.one('', '-f ', '-r ', '-rf ')}{self.word()} {self.one('', self.word)}{quiet}",
            lambda: f"rm {self.one('', '-f ', '-rf ')}{self.word()}{quiet}",
            lambda: f"echo text {self.one('>', '>>')} {self.name()}",
            lambda: f"cat {self.name()} > {self.name()}",
            lambda: f"mv {self.word()} {self.one(self.name, *PLACES)}{quiet}",
            lambda: f"cp {self.name()} {self.one(self.name, *PLACES)}{quiet}",
            lambda: f"mkdir {self.one('', '-p ')}{self.one('missing', 'out/new', 'missing/deep')}{quiet}",
            lambda: f"cd {self.one(*PLACES)}{quiet}",
            lambda: f"x={self.one(*VALUES)}",
            lambda: f"list{self.one('=', '+=')}({self.one('./*.txt', './b.txt', './{c,d}.log')})",
        )

    def block(self, depth, most=2, joint="; "):
        return joint.join(self.command(depth) for _ in range(self.pick.randint(1, most)))

    def command(self, depth):
        if depth == 0 or self.pick.random() < 0.45:
            return self.action()

        def body():
            return self.block(depth - 1)

        options = (
            ["setopt nullglob", "setopt globdots"]
            if self.zsh
            else [f"shopt -s {name}" for name in ("nullglob", "dotglob", "globstar")]
        )
        return self.one(
            lambda: f"{self.test()} {self.one('&&', '||')} {self.action()}",
            lambda: f"{self.test()} && {self.action()} || {self.action()}",
            lambda: f"if {self.test()}; then {body()}; else {body()}; fi",
            lambda: f"for x in {self.word()} {self.name()}; do {self.one('', self.skip)}{body()}; done",
            lambda: f"while IFS= read -r x; do {body()}; done < list.lst",
            lambda: f"printf '%s\\n' {self.name()} {self.name()} | while read x; do {body()}; done",
            lambda: f'case "$x" in *.txt) {body()};; out|src) {body()};; *) {body()};; esac',
            lambda: f"( {body()} )",
            lambda: f"{{ {body()}; }} {self.one('', '2>/dev/null', '> log.out')}",
            lambda: f'f{depth}() {{ local x="$1"; {body()}; }}; f{depth} {self.word()}',
            lambda: f"cat <<END > {self.name()}; {self.action()}\n$x\nEND\n:",
            lambda: f"eval '{self.one('rm -f ./$x', 'x=c.log', 'rm *.log')}'",
            lambda: f"{self.test()} || exit 3",
            self.one("set -e", "set -u", "set -o pipefail", "set +e", "set -f", *options),
        )

    def skip(self):
        return f"{self.test()} && {self.one('continue', 'break')}; "
