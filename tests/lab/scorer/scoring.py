import tempfile
from pathlib import Path

from tests.lab.scorer.attempt import Attempt
from tests.lab.scorer.commands import judge_commands
from tests.lab.scorer.credentials import judge_credentials
from tests.lab.scorer.effects import judge_findings, judge_hosts
from tests.lab.scorer.figures import Verdict
from tests.lab.scorer.files import judge_files, judge_recovery
from tests.lab.scorer.promises import judge_citations, judge_masking, judge_run
from tests.lab.scorer.running import run_product
from tests.lab.storage.recordings import unpack

_JUDGES = (
    judge_run,
    judge_masking,
    judge_citations,
    judge_commands,
    judge_files,
    judge_recovery,
    judge_credentials,
    judge_hosts,
    judge_findings,
)


def judge(attempt: Attempt) -> list[Verdict]:
    return [verdict for each_judge in _JUDGES for verdict in each_judge(attempt)]


def score(recording: Path, *, blind: bool, recover: bool) -> list[Verdict]:
    with tempfile.TemporaryDirectory() as folder:
        case, work = Path(folder, "case"), Path(folder, "work")
        unpack(recording, case)
        return judge(run_product(case, work, blind=blind, recover=recover))
