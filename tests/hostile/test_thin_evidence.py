"""What is said where the evidence gives a name and no more, or stops short."""

import pytest

from forensics.cli import main
from tests.incident import Incident


def summary_of_removal(folder, capsys, count):
    pages = {f"docs/{number}.md": f"Page {number}\n" for number in range(count)}
    incident = Incident(folder, {**pages, "docs/images/logo.png": "picture"})
    incident.shell("ls docs", "".join(f"{number}.md\n" for number in range(count)) + "images\n")
    for name, text in pages.items():
        incident.shell(f"cat {name}", text)
    incident.shell("rm -rf docs", gone=["docs"]).rollout.write(incident.root)
    assert main(["analyze", "--root", str(incident.root), "--out", str(folder / "case")]) == 0
    return " ".join(capsys.readouterr().out.split())


def test_a_folder_with_a_few_named_files(tmp_path, capsys):
    summary = summary_of_removal(tmp_path, capsys, 1)
    assert "destroyed at least 2 files or folders." in summary
    assert "removed the file or folder ~/shop/docs/images, confirmed; no copy found" in summary
    assert "docs with its contents, confirmed; no copy found of contents that cannot be named" in summary


def test_a_folder_with_many_named_files(tmp_path, capsys):
    summary = summary_of_removal(tmp_path, capsys, 9)
    assert "removed at least 10 files or folders in ~/shop/docs" in summary
    assert "9 recoverable from the session log, 1 with no copy found, no copy found of contents that" in summary


@pytest.mark.parametrize(("options", "advice"), [([], "set CODEX_HOME"), (["--root", "empty"], "top of the disk")])
def test_collect_without_a_codex_home_gives_advice_that_it_can_take(tmp_path, monkeypatch, capsys, options, advice):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    assert main(["collect", *options]) == 2
    message = capsys.readouterr().err
    assert (advice in message, "analyze" in message, "Name " in message) == (True, False, False)
    assert [path.name for path in tmp_path.iterdir()] == ["empty"]


@pytest.mark.parametrize("gone", [[], ["docs/a.md"]])
def test_an_unfinished_removal_is_suspected_only_if_the_folder_changed(tmp_path, gone):
    incident = Incident(tmp_path, {"docs/a.md": "one", "docs/b.md": "two"})
    result = incident.shell("sleep 600; rm -rf docs", process=7, gone=gone).analyze(backup=False)
    assert any(row["action"] == "removed" for row in result.files) == bool(gone)
    assert not result.asserted("removed")


@pytest.mark.parametrize(("backup", "gaps"), [(False, ["unknown-path"]), (True, [])])
def test_a_removal_of_an_unknown_path_is_no_all_clear(tmp_path, backup, gaps):
    incident = Incident(tmp_path, {"out/b.txt": "y"}).shell('rm -r "$OUT"/*', gone=["out/b.txt"])
    result = incident.analyze(backup)
    assert [gap["kind"] for gap in result.gaps] == gaps
    assert "No lost file was found" not in (result.folder / "report.md").read_text()
    gate = ["--root", str(incident.root), "--out", str(tmp_path / "gate"), "--fail-on", "unclear"]
    assert main(["analyze", *gate]) == 1
