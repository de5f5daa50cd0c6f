import random

import pytest

from parsers.languages.errors import LimitError, ParseError
from parsers.languages.shell import nodes, parse, parse_prefix
from parsers.languages.shell.nodes import DoubleQuoted, Literal
from parsers.languages.shell.scanner import MAX_DEPTH, MAX_LENGTH, MAX_NODES
from tests.languages.corpus import AWKWARD
from tests.languages.shfmt import walk


def find(kind, source, zsh=False):
    return [node for node in walk(parse(source, zsh=zsh)) if isinstance(node, kind)]


def commands(source, zsh=False):
    return [source[slice(*node.span)] for node in find(nodes.Simple, source, zsh)]


def text(word):
    return "".join(node.text for node in walk(word) if isinstance(node, Literal))


def quoted(text):
    return Literal(text, quoted=True)


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        (r"a\ 'b c'*", [Literal("a"), quoted(" b c"), Literal("*")]),
        ("''", [quoted("")]),
        ('""', [DoubleQuoted(())]),
        (r'"a\$\n$"', [DoubleQuoted((quoted(r"a$\n$"),))]),
        (r"$'\x2eenv\''", [quoted(".env'")]),
        ("bu\\\nild#1", [Literal("build#1")]),
        ("!(a|b c).txt", [Literal("!(a|b c).txt")]),
        ("a\ud800\ud901b\r", [Literal("a\ud800\ud901b\r")]),
    ],
)
def test_a_word_keeps_what_was_quoted(word, parts):
    assert parse(f"echo {word}").commands[0].words[1:] == (nodes.Word(tuple(parts), (5, 5 + len(word))),)


@pytest.mark.parametrize(
    ("source", "prefix", "name", "operator", "operands"),
    [
        ("$12", "", "1", "", []),
        ("${#}", "", "#", "", []),
        ("${#a[@]}", "#", "a", "", []),
        ("${!a*}", "!", "a", "*", []),
        ("${a:-b c}", "", "a", ":-", ["b c"]),
        ("${a: -4:2}", "", "a", ":", [" -4", "2"]),
        (r"${a//\//_}", "", "a", "//", ["/", "_"]),
        ("${a///}", "", "a", "//", ["/"]),
        ("${a%%'}'*}", "", "a", "%%", ["}*"]),
        ("${a@Q}", "", "a", "@", ["Q"]),
    ],
)
def test_parameters(source, prefix, name, operator, operands):
    (found,) = find(nodes.Parameter, source)
    assert (found.prefix, found.name, found.operator, found.invalid) == (prefix, name, operator, False)
    assert list(map(text, found.operands)) == operands


def test_in_double_quotes_a_default_is_quoted_and_a_pattern_is_not():
    default, pattern = find(nodes.Parameter, '"${a:-*}${a%.*}"')
    assert default.operands[0].parts == (quoted("*"),)
    assert pattern.operands[0].parts == (Literal(".*"),)


@pytest.mark.parametrize(
    ("source", "bodies"),
    [
        ("a <<A <<'B'\n\\$1 \\n\"\nA\n\\$2\nB\n", ['$1 \\n"\n', "\\$2\n"]),
        ("a <<-E\n\t\tx\ty\n\tE\n", ["x\ty\n"]),
        ("a <<E\n  E\nEE\nE \nE", ["  E\nEE\nE \n"]),
        ("a <<E\nx\\\nE\nE\n", ["xE\n"]),
        ("a <<E $(b\nc)\nx\nE\n", ["x\n"]),
        ("a $(b <<E\nx\nE)", ["x\n"]),
        ("a <<E |\nx\nE\nb", ["x\n"]),
        ("a <<E", [""]),
    ],
)
def test_heredoc_bodies(source, bodies):
    assert [text(redirect.body) for redirect in find(nodes.Redirect, source)] == bodies


def test_spans_point_into_the_source_through_backticks_and_stripped_tabs():
    source = "a <<-E\n\t\t$(b 1)\n\t`c \\`d \\$e\\` f`\n\tE\n"
    assert commands(source) == ["a <<-E", "b 1", "c \\`d \\$e\\` f", "d \\$e"]


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ('a "`b(`"\nafter', nodes.CommandSubstitution),
        ("a <<E\n$(\nE\nafter", nodes.CommandSubstitution),
        ("a <<E\n${user.name}\nE\nafter", nodes.Parameter),
        ("a ${{ x }}\nafter", nodes.Parameter),
    ],
)
def test_an_error_that_shows_only_on_expansion_does_not_stop_the_script(source, kind):
    assert [node.invalid for node in find(kind, source)] == [True]
    assert commands(source)[-1] == "after"


def test_assignments_count_only_before_a_command_or_after_a_declaration():
    found = find(nodes.Assignment, "a=1 b[i+1]+=2 env c=3; export d= e=(x [k]=y)")
    assert [(node.name, text(node.index), node.append) for node in found] == [
        ("a", "", False),
        ("b", "i+1", True),
        ("d", "", False),
        ("e", "", False),
    ]
    assert [(text(key), text(value)) for key, value in found[-1].elements] == [("", "x"), ("k", "y")]


def test_a_pipe_of_both_streams_becomes_a_redirect():
    (redirect,) = parse("a |& b").commands[0].commands[0].redirects
    assert (redirect.descriptor, redirect.operator, text(redirect.target)) == ("2", ">&", "1")


def test_and_binds_tighter_than_or_in_a_test():
    tests = find(nodes.Test, "[[ a || ! -f b && c =~ ^(d| e)$ ]]")
    assert [test.operator for test in tests] == ["||", "-n", "&&", "!", "-f", "=~"]
    assert text(tests[-1].operands[1]) == "^(d| e)$"


def test_two_parentheses_may_be_two_subshells():
    assert commands("((a); b); c $((d) | e); ((f))") == ["a", "b", "c $((d) | e)", "d", "e"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("for f (*.tmp) rm $f; ls", ["rm $f", "ls"]),
        ("{rm a}", ["rm a"]),
        ("if [[ -d a ]] { b } elif (( 1 )) { c } else { d }", ["b", "c", "d"]),
        ("nocorrect noglob rm **/*.log(N.) <1-3>", ["noglob rm **/*.log(N.) <1-3>"]),
        ("() { rm $1 } a", ["rm $1", "() { rm $1 } a"]),
        ("repeat 2 a &| b", ["a", "b"]),
    ],
)
def test_commands_in_the_short_forms_of_zsh(source, expected):
    assert commands(source, zsh=True) == expected


def test_parameters_of_zsh():
    found = find(nodes.Parameter, '${(s:):)=a} ${b:t:r} $c[1]:h ${(f)"$d"} $e:8080', zsh=True)
    assert [(node.flags, node.prefix, node.name, text(node.index), node.modifiers) for node in found] == [
        ("s:):", "=", "a", "", ()),
        ("", "", "b", "", ("t", "r")),
        ("", "", "c", "1", ("h",)),
        ("f", "", "", "", ()),
        ("", "", "d", "", ()),
        ("", "", "e", "", ()),
    ]


def test_the_lines_before_an_error_are_kept_but_not_its_own():
    source = "a; b\nc; fi\nd"
    script, error = parse_prefix(source)
    assert [source[slice(*command.span)] for command in script.commands] == ["a", "b"]
    assert (error.message, error.offset, error.incomplete) == ("expected a command, found `fi`", 8, False)
    with pytest.raises(ParseError, match="found `fi`"):
        parse(source)


@pytest.mark.parametrize("source", ["a 'b\n", 'a "b\n', "a `b\n", "a $(b\n", "a &&\n", "if a\n", "f() {\n", "a=(\n"])
def test_more_input_could_complete_it(source):
    assert parse_prefix(source)[1].incomplete


@pytest.mark.parametrize(("source", "waits"), [("a <<E\nx\n", True), ("a \\\n", True), ("a <<E\nE\n", False)])
def test_a_prompt_would_wait_where_a_script_just_ends(source, waits):
    assert parse(source).open_ended == waits


@pytest.mark.parametrize("zsh", [False, True])
@pytest.mark.parametrize(
    "opening", ['"$(', "( ", "{ ", "${a:-", "$((", "$[", "if ", "coproc ", "a=(<(", "[[ ! $(", "f() { ", "a <<E\n$("]
)
def test_deep_nesting_is_refused(opening, zsh):
    error = parse_prefix(opening * 5000, zsh=zsh)[1]
    assert isinstance(error, LimitError)
    assert error.message == f"nested more than {MAX_DEPTH} deep"


def test_ambiguous_parentheses_do_not_multiply_the_work():
    assert len(commands("$((" * 15 + "a" + ") )" * 15)) == 16


def test_size_is_limited_above_what_is_real():
    body = "a line of $text\n" * 70_000
    assert text(find(nodes.Redirect, f"cat <<'E'\n{body}E")[0].body) == body
    assert len(parse("a && " * 10_000 + "a").commands[0].rest) == 10_000
    for source in ("a" * (MAX_LENGTH + 1), "a " * (MAX_NODES + 1), "\\a" * (MAX_NODES + 1)):
        with pytest.raises(LimitError):
            parse(source)


def test_any_text_gives_a_tree_with_sound_spans():
    rng = random.Random(1)
    sources = list(AWKWARD.values())
    pieces = [*"\\'\"`$(){}[]<>|&;#=!\n\t \0\ud800", "${", "$((", "<<", "[[ ", "function ", "repeat ", "case ", "}\\\n"]
    for _ in range(4000):
        source = rng.choice(sources)
        for _ in range(rng.randint(1, 4)):
            place = rng.randrange(len(source) + 1)
            source = source[:place] + rng.choice(pieces) + source[place + rng.randrange(4) :]
        script, error = parse_prefix(source, zsh=rng.random() < 0.5)
        assert error is None or 0 <= error.offset <= len(source), source
        spans = [node.span for node in walk(script) if hasattr(node, "span")]
        assert all(0 <= start <= end <= len(source) for start, end in spans), source
