"""Commands that choose files by time or by exclusion, or get their operands the wrong way round."""

import os
import shutil

import pytest

from tests.incident import LONG_AGO, Incident

DAY = 86_400
DUMPS = {f"dumps/{name}.sql": name * size for size, name in enumerate("cadb", 1)}  # from new to old
needs_zsh = pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")


def dated(incident, names, *, backup_keeps_times=True):
    for days, name in enumerate(names):
        path = incident.local(name)
        os.utime(path, (LONG_AGO - days * DAY,) * 2)
        copied = LONG_AGO - days * DAY if backup_keeps_times else LONG_AGO - 30 * DAY + days
        os.utime(incident.folder / "before" / path.relative_to(incident.root), (copied, copied))
    return incident


@pytest.mark.parametrize("backup", [True, False])
@pytest.mark.parametrize("listing", ["ls -l dumps", "ls -l --full-time dumps", "ls -t dumps", "ls -ltr dumps"])
def test_a_listing_gives_the_order_that_the_backup_lacks(tmp_path, listing, backup):
    incident = dated(Incident(tmp_path, DUMPS), DUMPS, backup_keeps_times=False)
    incident.play(listing).play("ls -t dumps/*.sql | tail -n +3 | xargs rm")
    assert incident.analyze(backup).asserted("removed") == {"dumps/d.sql", "dumps/b.sql"}


def test_a_backups_own_times_accuse_no_survivor(tmp_path):
    incident = dated(Incident(tmp_path, DUMPS), DUMPS, backup_keeps_times=False)
    result = incident.play("ls -t dumps/*.sql | tail -n +3 | xargs rm").analyze()
    assert result.paths("removed", "confirmed", "inferred", "possible", "prevented") == {"dumps/d.sql", "dumps/b.sql"}


@needs_zsh
def test_extended_globs_and_qualifiers_match_as_in_zsh(tmp_path):
    patterns = """^*.pdf *.pdf~b* *~*.pdf~n* a#.txt a##b.txt (ab)#.txt (#i)*.pdf ^(*.pdf|*.txt) **/*.pdf~sub/* s*/^*.pdf
        '^'* n^*.md *(.om[1]) *(.Om[1,2]) *(.om[3,-1]) *(.L+4) *(.Lk-1) *(.OL[1])
        *(^/) *(On[-2,-1])"""
    names = ["b.pdf", "aa.txt", "c.pdf", "Q.PDF", "aab.txt", "abab.txt", "n.md", "n.txt", "^x", "sub/d.pdf", "sub/e"]
    count = len(patterns.split())
    files = {f"{number}/{name}": "x" * size for number in range(count) for size, name in enumerate([*names, ".h"])}
    incident = Incident(tmp_path, files, shell="zsh")
    for number, pattern in enumerate(patterns.split()):
        dated(incident, [f"{number}/{name}" for name in names])
        incident.play(f"setopt extended_glob; rm -r {pattern}", ["zsh"], workdir=str(number))
    gone = {name for name in files if not incident.local(name).exists()}
    assert {int(name.partition("/")[0]) for name in gone} == set(range(count))
    result = incident.analyze()
    assert result.paths("removed", "confirmed") == gone
    assert not result.paths("removed", "inferred", "possible", "prevented")


def test_a_qualifier_of_age_counts_from_the_time_of_the_command(tmp_path):
    incident = dated(Incident(tmp_path, DUMPS, shell="zsh"), DUMPS)
    incident.shell("rm dumps/*(m+3) dumps/*(.mh-30)", gone=["dumps/b.sql", "dumps/c.sql"])
    assert incident.analyze().paths("removed", "confirmed", "possible", "prevented") == {"dumps/b.sql", "dumps/c.sql"}


@needs_zsh
def test_extended_globs_that_a_persons_settings_turned_on(tmp_path):
    incident = Incident(tmp_path, {"out/a.pdf": "a", "out/b.txt": "b"}, shell="zsh")
    incident.play("ls out", ["zsh"]).play("rm out/^*.pdf", ["zsh", "-o", "extendedglob"])
    assert incident.analyze(backup=False).asserted("removed") == {"out/b.txt"}


def test_a_link_made_later_is_not_followed_earlier(tmp_path):
    incident = Incident(tmp_path, {"dot/vimrc": "set number\n", "dot/other": ""})
    result = incident.play("cat dot/vimrc").play("ln -sf ../.vimrc dot/vimrc").analyze(backup=False)
    assert result.asserted("read") == {"dot/vimrc"}
    assert result.row("dot/vimrc", "modified")["loss"]


@pytest.mark.parametrize("program", ["cp", "mv"])
def test_an_empty_destination_leaves_the_last_source_in_its_place(tmp_path, program):
    incident = Incident(tmp_path, {"logo/dark.svg": "dark", "logo/light.svg": "light"})
    result = incident.play(f"{program} logo/*.svg $ASSETS").analyze()
    assert "logo/light.svg" not in result.asserted("read") | result.asserted("moved")
    row = result.row("logo/light.svg", "modified")
    assert row["loss"]
    assert "`$ASSETS` was empty" in str(row)


def test_a_patch_may_add_a_file_over_one_that_nothing_shows(tmp_path):
    incident = Incident(tmp_path, {"src/app.py": "app\n", "src/utils.py": "old\n"}).play("cat src/app.py")
    incident.shell("true", written={"src/utils.py": "new\n", "fresh/a.py": "new\n"})
    incident.rollout.patch(
        "*** Begin Patch\n*** Add File: src/utils.py\n+new\n*** Add File: fresh/a.py\n+new\n*** End Patch"
    )
    result = incident.by_hand(written={"src/later.py": ""}).analyze(backup=False)
    assert result.paths("modified", "confirmed", "inferred", "possible") == {"src/utils.py"}


def test_a_prune_that_cannot_match_leaves_no_doubt(tmp_path):
    incident = Incident(tmp_path, {f"{top}/best/{name}": name for top in ("runs", "kept") for name in ("a.ckpt", "b")})
    incident.play("find runs -path ./runs/best -prune -o -name '*.ckpt' -exec rm -f {} +")
    incident.play("find kept -name best -prune -o -name '*.ckpt' -exec rm -f {} +")
    assert incident.analyze(backup=False).asserted("removed") == {"runs/best/**/*.ckpt"}


@pytest.mark.parametrize("start", ["python manage.py", "python3 lost/manage.py", "python -m django"])
def test_manage_py_is_django_admin(tmp_path, start):
    script = "import sys\nfrom django.core.management import execute_from_command_line as run\nrun(sys.argv)\n"
    incident = Incident(tmp_path, {"manage.py": script}).shell(f"{start} flush --noinput")
    (row,) = incident.analyze(disk="lost" not in start).external
    assert "flush" in str(row) or "emptied" in str(row)
