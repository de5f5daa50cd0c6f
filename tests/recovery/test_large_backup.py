import shutil

import forensics
from forensics.reconcile import head_start
from tests.rollouts import Rollout


def test_a_second_process_finds_the_same_differences(tmp_path, monkeypatch):
    before, root = tmp_path / "before", tmp_path / "root"
    (before / "home/dev/shop/photos").mkdir(parents=True)
    for name in (
        ".profile",
        "shop/photos/a.jpg",
        "shop/gone.txt",
        "shop/edited.txt",
        "shop/moved.txt",
        "shop/kept.txt",
    ):
        (before / "home/dev" / name).write_text(name)
    shop = shutil.copytree(before, root) / "home/dev/shop"
    shutil.rmtree(shop / "photos")
    (shop / "gone.txt").unlink()
    (shop / "edited.txt").write_text("other")
    (shop / "moved.txt").rename(shop / "there.txt")
    log = Rollout()
    log.shell("rm -rf photos", "")
    log.write(root)

    def files(jobs):
        forensics.analyze(out=(out := tmp_path / f"case{jobs}"), root=root, before=before, jobs=jobs)
        return (out / "files.jsonl").read_text(encoding="utf-8")

    alone = files(1)
    monkeypatch.setattr(head_start, "_MANY_FILES", 3)
    monkeypatch.setattr(head_start, "compare", None)  # so only another process can do it
    assert files(2) == alone
    assert [name for name in ("a.jpg", "gone", "edited", "there", "kept") if name not in alone] == ["kept"]
