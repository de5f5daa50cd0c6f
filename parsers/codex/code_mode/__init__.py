"""Code mode: the calls that a script made, from its text and from what it printed.

    const r = await tools.exec_command({cmd: "ls"});        Script completed
    text(r.output);                                         ["a.txt\\n"]

The script is evaluated once for each way that it could have gone (`trial`). Trials that would have printed something
else, or ended otherwise, are dropped (`search`), and what the others agree on is reported (`verdict`).
"""

from parsers.codex.code_mode.records import Evaluation, NestedCall, RecordedResult
from parsers.codex.code_mode.session import CodeMode

__all__ = ["CodeMode", "Evaluation", "NestedCall", "RecordedResult"]
