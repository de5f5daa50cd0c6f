import hashlib
import tarfile

import pytest

from parsers.records import GapKind
from parsers.snapshots.folder import FolderSnapshot
from parsers.snapshots.store import SnapshotError
from tests.snapshots.trees import files, plant

SITE = "/home/ana/site"
PROJECT = (".env", "README.md", "site/models.py", "home/views.py", "data/a.csv", "data/b.csv", "data/lost.csv")


def project(prefix=""):
    return files(*(prefix + name for name in PROJECT))


@pytest.fixture
def after(tmp_path):
    tree = project("home/ana/site/") | files("home/ana/.profile", "home/ana/blog/README.md", "home/ana/blog/post.md")
    del tree["home/ana/site/data/lost.csv"]
    return FolderSnapshot(plant(tmp_path / "after", tree))


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("prefix", ["", "site/", "site.bak/", "ana/site/", "home/ana/site/", "monday/home/ana/site/"])
def test_a_copy_is_placed_however_it_was_made(tmp_path, opened, after, prefix, packed):
    path = plant(tmp_path / "copy", project(prefix))
    if packed:
        with tarfile.open(tmp_path / "copy.tgz", "w:gz") as tar:
            tar.add(path, ".")
        path = tmp_path / "copy.tgz"
    before = opened(path, [SITE, "/home/ana/blog"], after)
    assert before.content(f"{SITE}/data/lost.csv", 99) == b"content of lost.csv"
    assert (before.gaps, before.covers(f"{SITE}/new"), before.covers("/home/ana/blog/post.md")) == ((), True, False)


def test_a_project_that_repeats_its_own_path_is_not_taken_for_a_root(tmp_path, opened):
    tree = files("pyproject.toml", "src/site/a.py")
    after = FolderSnapshot(None, [("C:/src/site", plant(tmp_path / "after", tree))])
    assert opened(plant(tmp_path / "copy", tree), ["C:/src/site"], after).entry("C:/src/site/pyproject.toml")


def test_a_copy_of_one_subfolder_says_nothing_of_the_rest(tmp_path, opened, after):
    before = opened(plant(tmp_path / "copy", files("data/a.csv", "data/b.csv", "data/lost.csv")), [SITE], after)
    assert before.entry(f"{SITE}/data/lost.csv")
    assert not before.covers(f"{SITE}/README.md")


def test_names_picked_by_a_glob_do_not_vouch_for_the_top(tmp_path, opened, after):
    digest = hashlib.sha256().hexdigest()
    (tmp_path / "sums").write_text(f"{digest}  README.md\n{digest}  data/a.csv\n")
    before = opened(tmp_path / "sums", [SITE], after)
    assert (before.covers(f"{SITE}/.env"), before.covers(f"{SITE}/data/new")) == (False, True)


def test_without_a_disk_the_name_of_the_folder_decides(tmp_path, opened):
    before = opened(plant(tmp_path, project("site/")), [SITE, "/home/ana/blog"])
    assert (bool(before.entry(f"{SITE}/.env")), before.gaps) == (True, ())


def test_a_guess_at_the_only_workspace_is_stated(tmp_path, opened):
    before = opened(plant(tmp_path, project()), [SITE])
    assert before.entry(f"{SITE}/.env")
    assert [gap.kind for gap in before.gaps] == [GapKind.NOT_UNDERSTOOD]


def test_a_copy_of_another_project_is_not_taken_for_the_workspace(tmp_path, opened, after):
    with pytest.raises(SnapshotError, match="not clear which folder"):
        opened(plant(tmp_path / "copy", files("README.md", "main.c", "Makefile")), [SITE], after)


def test_an_ambiguous_copy_names_a_way_out_that_works(tmp_path, opened):
    path, workspaces = plant(tmp_path / "copy", project("site/")), [SITE, "/srv/site"]
    with pytest.raises(SnapshotError) as refusal:
        opened(path, workspaces)
    assert f"--map ORIGINAL={path / 'site'}," in str(refusal.value)
    assert opened(path, workspaces, maps=[("/srv/site", path / "site")]).entry("/srv/site/.env")
    with pytest.raises(SnapshotError, match="holds no folder typo"):
        opened(path, workspaces, maps=[("/srv/site", path / "typo")])
