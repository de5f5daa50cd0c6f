"""Opening the files of a command's redirects, and writing what it printed into them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from forensics.model import ExternalKind
from forensics.replay.effects import Assurance
from forensics.replay.posix.expansion import Expander
from forensics.replay.posix.shell import Shell
from forensics.replay.posix.state import NotExpanded
from forensics.replay.redirection import written_to
from forensics.replay.status import FAILURE
from forensics.replay.streams import Sink, Stream
from forensics.world.values import is_known
from parsers.languages.shell.nodes import Redirect

_OWN_STREAMS = {"/dev/stdin": "0", "/dev/stdout": "1", "/dev/stderr": "2", "/dev/fd/1": "1", "/dev/fd/2": "2"}


@contextmanager
def redirected(shell: Shell, redirects: Sequence[Redirect]) -> Iterator[None]:
    outer = shell.streams
    shell.streams = dict(outer) if redirects else outer
    try:
        with ExitStack() as closing:
            open_all(shell, redirects, closing)
            yield
    finally:
        if redirects:
            shell.streams = outer


def open_all(shell: Shell, redirects: Sequence[Redirect], closing: ExitStack) -> None:
    """Raises `NotExpanded` where one cannot be opened."""
    for redirect in redirects:
        operator, expander = redirect.operator, Expander(shell)
        descriptors = [redirect.descriptor or ("0" if operator[0] == "<" else "1"), *["2"] * (operator[0] == "&")]
        stream: Stream | None
        if operator in ("<<", "<<-"):
            stream = Stream.of(expander.text(redirect.body) if redirect.body else "")
        elif operator == "<<<":
            stream = Stream.of(expander.text(redirect.target) + "\n")
        else:
            word = _one_word(shell, expander.words(redirect.target))
            if operator in ("<&", ">&") and (word == "-" or word.rstrip("-").isdigit() or not is_known(word)):
                stream = shell.streams.get(word.rstrip("-"))
            elif word in _OWN_STREAMS or word == "/dev/tty":
                stream = shell.streams.get(_OWN_STREAMS[word]) if word in _OWN_STREAMS else shell.run.terminal
            elif word.startswith(("/dev/tcp/", "/dev/udp/")):
                stream = closing.enter_context(_socket(shell, word))
            elif operator[0] == "<":
                stream = _input(shell, word)
            else:
                descriptors += ["2"] * (operator == ">&")
                stream = closing.enter_context(_output(shell, word, operator))
        shell.streams.update(dict.fromkeys(descriptors, stream))


def _one_word(shell: Shell, words: list[str]) -> str:
    named = [word for word in words if is_known(word)] or words
    if not named or (len(named) > 1 and not shell.state.zsh):
        raise NotExpanded
    return named[0]


def _input(shell: Shell, word: str) -> Stream:
    process = shell.process()
    content = process.files.read(word)
    if content is None and not shell.run.decide(process.status()):
        raise NotExpanded
    return Stream.of(content or "")


@contextmanager
def _output(shell: Shell, word: str, operator: str) -> Iterator[Stream]:
    process, append = shell.process(), operator.endswith(">>")
    files = process.files
    target = None if word.startswith("/dev/") else files.operand(word)
    if target and "noclobber" in shell.state.options and operator == ">" and target.node.exists:
        raise NotExpanded
    if target and not files.can_write(word):
        files.write(word, "", append=append)
        raise NotExpanded(FAILURE)
    with written_to(process, word, target, append=append) as sink:
        yield sink


@contextmanager
def _socket(shell: Shell, word: str) -> Iterator[Stream]:
    process, sink = shell.process(), Sink()
    host = ":".join(word.split("/")[3:5])
    failed = any(word in each.line for each in process.complaints)
    try:
        yield sink
    finally:
        sure = Assurance.PREVENTED if failed else Assurance.FOLLOWS if process.witnessed else Assurance.POSSIBLE
        process.external(ExternalKind.UPLOAD if sink.text else ExternalKind.DOWNLOAD, host, sink.text, sure)
