import random

from parsers.snapshots.folder import FolderSnapshot


def test_an_answer_does_not_depend_on_what_was_asked_before(tmp_path):
    for name in ("root/home/dev/a/b", "root/home/dev/c", "root/C/a/B", "mapped/a"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("text")
    (tmp_path / "root/home/dev/b").symlink_to("a")

    def opened():
        return FolderSnapshot(tmp_path / "root", [("/home/dev/a/c/b", tmp_path / "mapped")])

    chance, used = random.Random(1), opened()
    for _ in range(600):
        path = "/".join([chance.choice(["/home/dev", "/srv", "C:"]), *chance.choices("abc", k=chance.randint(1, 4))])
        question = chance.choice(["entry", "covers", "children"])
        assert getattr(used, question)(path) == getattr(opened(), question)(path), (question, path)
        assert used.content(path, 10) == opened().content(path, 10)
