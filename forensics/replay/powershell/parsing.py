"""From text to a script block, and what follows where that fails."""

import re

from forensics.replay.powershell.shell import ScriptError, Shell
from forensics.replay.powershell.values import Block
from forensics.replay.uncertainty import note_unparsed, was_rejected
from parsers.languages.errors import ParseError
from parsers.languages.powershell import parse
from parsers.languages.powershell.nodes import ScriptBlock
from parsers.remembering import remembered

_REJECTED = re.compile("ParserError|ParseException")


@remembered(entries=256, longest=1000)
def _parse(text: str, legacy: bool) -> ScriptBlock:
    return parse(text, legacy=legacy)


def parse_block(shell: Shell, text: str) -> Block:
    """Where PowerShell rejected it too, none of it ran. Otherwise it is a gap, and the block is empty."""
    shell.run.note_downloads(text)
    shell.run.step(len(text) >> 10)
    try:
        return Block(shell.run.scene.parsed(_parse, text, shell.legacy), text)
    except ParseError as error:
        if was_rejected(shell.run, error, _REJECTED):
            raise ScriptError(error.message) from None
        if shell.legacy:  # a log may say `powershell` of either version
            shell.legacy = False
            return parse_block(shell, text)
        note_unparsed(shell.run, error, shell.cwd)
        return Block(parse(""), "")
