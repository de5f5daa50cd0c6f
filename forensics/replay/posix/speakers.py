"""Recognises a command all of whose output is one program's, which need be replayed only once."""

import re

from forensics.replay.posix.scripts import parse_script
from forensics.replay.scene import Scene
from forensics.world.values import from_evidence
from parsers.languages.shell import nodes
from parsers.languages.shell.words import bare_text
from parsers.records import Dialect

_CUTTERS = frozenset(["head", "sed", "tail"])
_READERS = frozenset(["cat", "git", "grep", "ls", "nl", "rg", "wc"]) | _CUTTERS
_LAUNCHES = re.compile("-exec|-ok")


def has_one_speaker(scene: Scene) -> bool:
    """Whether the call's command prints through one reader of files, perhaps cut by a second, and after a `cd`."""
    commands = scene.parsed(parse_script, from_evidence(scene.call.text), scene.call.dialect is Dialect.ZSH)[0].commands
    if len(commands) != 1:
        return False
    command = commands[0]
    if isinstance(command, nodes.AndOr) and len(command.rest) == 1 and _program(command.first) == "cd":
        command = command.rest[0][1]
    if isinstance(command, nodes.Pipeline) and len(command.commands) == 2 and _program(command.commands[1]) in _CUTTERS:
        command = command.commands[0]
    program = _program(command)
    return program in _READERS or (program == "find" and not _LAUNCHES.search(scene.call.text))


def _program(command: nodes.Command) -> str:
    plain = isinstance(command, nodes.Simple) and not command.redirects and command.words
    return bare_text(plain[0]) if plain and isinstance(plain[0], nodes.Word) else ""
