"""`chmod` and its kin, which change what is recorded about a file."""

import re
from collections.abc import Mapping

from forensics.replay.complaints import Reason
from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.status import Odds, Status
from forensics.world.values import describe, unknown
from parsers import paths

_MODE = re.compile(r"-[rwxXstugoa,+=-]+")
_SETS = {"chmod": "permissions", "chown": "owners", "chgrp": "groups", "chflags": "flags", "chattr": "attributes"}


def set_attributes(process: Process) -> Status | None:
    """No content changes, so there is no loss. But nothing records what a recursive change replaced."""
    args = [f"={word}" if _MODE.fullmatch(word) and word[1] != "-" else word for word in process.args]
    options = parse_options(args)
    for word in options.operands[not options.has("reference") :]:
        target = process.files.operand(word)
        if target and (target.refusal or (target.node.absent and not process.witnessed)):
            process.fail(Odds.SURE if target.refusal else Odds.LIKELY)
        if target and (target.refusal is Reason.MISSING or target.node.made_by_agent):
            continue
        if target and process.witnessed and not options.has("f", "silent", "quiet"):
            process.world.learn(target.path)
        if options.has("R", "recursive") and (target is None or target.node.is_folder or not target.node.kind):
            place = paths.native(target.path) if target else describe(word)
            what = f"the earlier {_SETS[process.name]} of all beneath {place}, which {process.name} -R replaced"
            process.run.unresolved(what)
    process.print(unknown(f"the output of {process.name}") * options.has("v", "verbose", "c", "changes"))
    return None


PROGRAMS: Mapping[str, Program] = dict.fromkeys(_SETS, set_attributes)
