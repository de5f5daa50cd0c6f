"""The pool that parts are analysed on."""

import tempfile
from contextlib import closing
from functools import partial

from forensics.evidence.workers import Workers


def place(label, shared, item, advance):
    return label, item, tempfile.gettempdir()


def test_each_round_has_its_own_task_and_a_killed_workers_files_lie_in_the_private_folder(tmp_path):
    with closing(Workers(None, 2, tmp_path)) as workers:
        for label in ("first", "second"):
            results = workers.map(partial(place, label), range(5), [1] * 5, lambda done, total: None)
            assert results == [(label, item, str(tmp_path)) for item in range(5)]
