import shutil

import pytest

from tests.formats.stored import V1


@pytest.fixture
def case(tmp_path):
    """A copy, to change."""
    return shutil.copytree(V1 / "case", tmp_path / "case")
