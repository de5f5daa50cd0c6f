"""Python and Node copy and pack a tree by the same rules as `cp` and `tar`."""

import shutil
import sys

import pytest

from tests.incident import Incident, Link

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs bash and GNU's programs")
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
FILES = {"new/a.txt": "new\n", "new/b.log": "new\n", "old/a.txt": "mine\n", "old/b.log": "mine\n", "real/c.txt": "c\n"}


def python(code):
    return f'python3 -c "import shutil; {code}"'


def node(code):
    return f'node -e "{code}"'


def lost(result):
    return {row["path"].partition("shop/")[2] for row in result.files if row["loss"] and row["command"]}


@pytest.mark.parametrize(
    ("command", "replaced"),
    [
        (python("shutil.copytree('new', 'old', dirs_exist_ok=True, ignore=shutil.ignore_patterns('*.log'))"), "a.txt"),
        (python("shutil.make_archive('x', 'tar', 'new'); shutil.unpack_archive('x.tar', 'old')"), "a.txt b.log"),
        ("cd new && python3 -m zipfile -c ../x.zip a.txt && python3 -m zipfile -e ../x.zip ../old", "a.txt"),
        pytest.param(node("fs.cpSync('new', 'old', {recursive: true})"), "a.txt b.log", marks=needs_node),
        pytest.param(node("fs.cpSync('new', 'old', {recursive: true, force: false})"), "", marks=needs_node),
    ],
)
def test_only_what_a_copy_replaced_is_lost(tmp_path, command, replaced):
    assert lost(Incident(tmp_path, FILES).play(command).analyze()) == {f"old/{name}" for name in replaced.split()}


def test_a_copied_link_still_leads_to_its_target(tmp_path):
    incident = Incident(tmp_path, {**FILES, "new/link": Link("../real")})
    incident.play(python("shutil.copytree('new', 'copy', symlinks=True)") + " && rm copy/link/c.txt")
    assert incident.analyze().asserted("removed") == {"real/c.txt"}
