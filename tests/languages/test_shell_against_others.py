"""The parser beside shfmt, bash and zsh, none of which runs the source here."""

import random
import shutil
import subprocess
import sys

import pytest

from parsers.languages.shell import parse_prefix
from tests.languages.corpus import AGENT_COMMANDS, AWKWARD
from tests.languages.shfmt import SHFMT, our_outline, their_outline

needs_shfmt = pytest.mark.skipif(not SHFMT, reason="needs shfmt")
UNKNOWN_TO_SHFMT = {"zsh-shortfor"}

VALID = [
    "a b ; c && d || e | f &",
    "if a ; then b ; elif c ; then d ; else e ; fi",
    "for x in a b ; do c ; done > f",
    "while a ; do b ; done | c",
    "case a in b ) c ;; ( d | e ) f ;; esac",
    "f () { a ; } ; ( b ; c ) 2>&1",
    'a $( b ; c ) "d $e" ${x:-y} <( f )',
    "x=1 y=( a b ) c < d",
    "function f { a ; } \n ! b",
]


def accepts(shell, source):
    if sys.platform == "win32" or not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    return subprocess.run([shell, "-f", "-n"], input=f"{source}\n".encode(), capture_output=True).returncode == 0


@needs_shfmt
@pytest.mark.parametrize("name", sorted(AWKWARD.keys() - UNKNOWN_TO_SHFMT))
def test_awkward_source_has_the_outline_that_shfmt_finds(name):
    zsh = name.startswith("zsh")
    assert our_outline(AWKWARD[name], zsh) == their_outline(AWKWARD[name], zsh)


@needs_shfmt
@pytest.mark.parametrize("shell", AGENT_COMMANDS)
def test_commands_of_agents_have_the_outline_that_shfmt_finds(shell):
    source = "\n".join(AGENT_COMMANDS[shell])
    assert our_outline(source, shell == "zsh") == their_outline(source, shell == "zsh")


def test_damaged_source_is_a_syntax_error_where_bash_says_so():
    if not accepts("bash", "coproc { :; }"):
        pytest.skip("needs bash 4 or later")
    rng = random.Random(1)
    for _ in range(200):
        tokens = rng.choice(VALID).split(" ")
        place = rng.randrange(len(tokens))
        tokens[place : place + rng.randrange(2)] = rng.choices(rng.choice(VALID).split(" "), k=rng.randrange(2))
        source = " ".join(tokens)
        assert (parse_prefix(source)[1] is None) == accepts("bash", source), source


@pytest.mark.parametrize("shell", ["bash", "zsh"])
@pytest.mark.parametrize(
    "source",
    [
        "ls app/(auth)/page.tsx",
        "ls *.log(.) (a|b)",
        "{ a }",
        "{a}",
        "echo a}",
        "a; ; b",
        "if a; then fi",
        "for f (a b) c $f",
        "for f in a b; c $f",
        "for k v in a b; do c; done",
        "foreach f (a b)\nc\nend",
        "if [[ -d a ]] { b } else { c }",
        "while (( 0 )) { a }",
        "repeat 3 { a }",
        "{ a } always { b }",
        "case a; in (b|c)d) e;| (f) g;; esac",
        "f() a",
        "a &!",
        "a <1-5>",
        "diff =(a) =(b)",
        "a >",
        "a | | b",
        "echo 'a",
    ],
)
def test_the_dialects_differ_where_the_shells_do(shell, source):
    assert (parse_prefix(source, zsh=shell == "zsh")[1] is None) == accepts(shell, source)
