"""PowerShell 5.1 and 7, after Microsoft's `about_Parsing` and the language specification."""

from parsers.languages.errors import LimitError
from parsers.languages.powershell import nodes
from parsers.languages.powershell.statements import Parser

LONGEST_SCRIPT = 1_000_000


def parse(text: str, *, legacy: bool = False) -> nodes.ScriptBlock:
    """`legacy` is 5.1. Raises `ParseError`, upon which PowerShell runs none of the script."""
    if len(text) > LONGEST_SCRIPT:
        raise LimitError(f"it is longer than {LONGEST_SCRIPT:,} characters")
    try:
        return Parser(text, legacy=legacy).script_block(0, "")
    except RecursionError:
        raise LimitError("it nests too deeply") from None
