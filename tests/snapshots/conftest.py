from contextlib import ExitStack

import pytest

from parsers.snapshots.opening import open_snapshot


@pytest.fixture
def opened(tmp_path_factory):
    with ExitStack() as stack:

        def open_it(path, workspaces=("/home/ana/site",), after=None, maps=()):
            return stack.enter_context(open_snapshot(path, maps, tmp_path_factory.mktemp("scratch"), workspaces, after))

        yield open_it
