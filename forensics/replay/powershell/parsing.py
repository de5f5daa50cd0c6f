"""From text to a script block, and what follows where that fails."""

import re

from forensics.replay.effects import Unresolved
from forensics.replay.powershell.shell import ScriptError, Shell
from forensics.replay.powershell.values import Block
from forensics.world.values import is_known
from parsers.languages.errors import LimitError, ParseError
from parsers.languages.powershell import parse
from parsers.languages.powershell.nodes import ScriptBlock
from parsers.remembering import remembered

_REJECTED = re.compile("ParserError|ParseException")


@remembered(entries=256, longest=1000)
def _parse(text: str, legacy: bool) -> ScriptBlock:
    return parse(text, legacy=legacy)


def parse_block(shell: Shell, text: str) -> Block:
    """Where PowerShell rejected it too, none of it ran. Otherwise the fault may be ours, and the block is empty."""
    shell.run.note_downloads(text)
    shell.run.step(len(text) >> 10)
    try:
        return Block(shell.run.scene.parsed(_parse, text, shell.legacy), text)
    except ParseError as error:
        if not isinstance(error, LimitError) and _REJECTED.search(shell.run.scene.output):
            raise ScriptError(error.message) from None
        if shell.legacy:  # a log may say `powershell` of either version
            shell.legacy = False
            return parse_block(shell, text)
        scope = (shell.cwd,) * is_known(shell.cwd)
        shell.run.emit(Unresolved(what=f"the script: {error.message}", scope=scope, parsed=False))
        return Block(parse(""), "")
