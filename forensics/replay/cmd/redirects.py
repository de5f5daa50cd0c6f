"""Opening the files of a command's redirects."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from forensics.replay.cmd import switches, wildcards
from forensics.replay.cmd.expansion import expand_late
from forensics.replay.cmd.refusals import is_illegal, is_refused
from forensics.replay.cmd.shell import Shell
from forensics.replay.complaints import Reason
from forensics.replay.redirection import written_to
from forensics.replay.streams import Sink, Stream
from parsers import paths
from parsers.languages import cmd as nodes


class NotOpened(Exception):
    """A redirect failed, so its command does not run."""


@contextmanager
def redirected(shell: Shell, redirects: Sequence[nodes.Redirect]) -> Iterator[None]:
    outer, shell.streams = shell.streams, dict(shell.streams)
    try:
        with ExitStack() as closing:
            for redirect in redirects:
                shell.streams[redirect.descriptor] = _open(shell, redirect, closing)
            yield
    finally:
        shell.streams = outer


def _open(shell: Shell, redirect: nodes.Redirect, closing: ExitStack) -> Stream | None:
    if redirect.target.startswith("&"):
        return shell.streams.get(redirect.target[1:])
    word, process = switches.operand(shell, expand_late(shell, redirect.target)), shell.process()
    if paths.is_null_device(word):
        return Sink()
    if word.lower() == "con":
        return None if redirect.operator == "<" else shell.run.terminal
    if redirect.operator == "<":
        content = None if is_refused(process, word) else process.files.read(word)
        if content is None:
            raise NotOpened
        return Stream.of(content)
    folder = wildcards.divide(word)[0] or "."
    refused = is_refused(process, folder, [Reason.MISSING]) or is_refused(process, word, [Reason.DENIED])
    if refused or is_illegal(word) or not process.files.can_write(word):
        raise NotOpened
    return closing.enter_context(
        written_to(process, word, process.files.operand(word), append=redirect.operator == ">>")
    )
