"""Git's version of a file is called whole or proven, and advice is urgent, only where that is so."""

import hashlib

import pytest

from forensics.cli.analyze import summary
from tests.recovery.test_sources import COMMIT, NOTES, Recovered, needs_git, played

pytestmark = needs_git
FILE = "docs/notes.txt"
EDITED = f"{COMMIT}; echo more >> {FILE}"


def test_a_blob_id_from_before_a_pause_proves_nothing(tmp_path):
    incident = played(tmp_path, "git diff", setup=EDITED).by_hand(written={FILE: "by hand\n"})
    assert Recovered(incident.play("git reset --hard")).recovery(FILE) == ("whole", "rollout")


@pytest.mark.parametrize("status", ["git status --short", "git status"])
def test_a_staged_version_is_older_if_a_status_shows_edits_on_top(tmp_path, status):
    incident = played(tmp_path, f"git add {FILE}", setup=EDITED).by_hand(written={FILE: NOTES + "more\nmine\n"})
    back = Recovered(incident.play(status).play("git reset --hard"))
    assert back.text(FILE) is None


@pytest.mark.parametrize("commands", [[f"rm {FILE}"], ["git stash", "git stash drop"]])
def test_converted_line_ends_come_back_unproven(tmp_path, commands):
    files = {FILE: b"a\r\nb\r\n", ".gitattributes": "*.txt text eol=crlf\n"}
    more = "c\r\n" * (len(commands) - 1)
    back = Recovered(played(tmp_path, *commands, files=files, setup=f"{COMMIT}; printf '{more}' >> {FILE}"))
    assert (back.text(FILE), back.recovery(FILE)) == ("a\r\nb\r\n" + more, ("whole", "git"))


def test_a_stash_does_not_prove_a_filtered_file(tmp_path):
    files = {".gitattributes": "docs/*.txt filter=strip\n"}
    back = Recovered(played(tmp_path, "git stash", "git stash drop", files=files, setup=EDITED))
    assert back.recovery(FILE) == ("whole", "git")


@pytest.mark.parametrize("stored", [True, False])
def test_an_lfs_pointer_is_not_the_file(tmp_path, stored):
    digest = hashlib.sha256(b"real").hexdigest()
    files = {"a.bin": f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 4\n"}
    store = f".git/lfs/objects/{digest[:2]}/{digest[2:4]}"
    setup = f"{COMMIT}; printf real > a.bin" + f"; mkdir -p {store}; cp a.bin {store}/{digest}" * stored
    back = Recovered(played(tmp_path, "rm a.bin", files=files, setup=setup))
    assert back.text("a.bin") == ("real" if stored else None)


@pytest.mark.parametrize(
    ("commands", "setup", "warned"),
    [([f"rm {FILE}"], COMMIT, False), ([f"git add {FILE}", "git reset --hard"], EDITED, True)],
)
def test_git_gc_is_a_danger_only_to_what_nothing_leads_to(tmp_path, commands, setup, warned):
    case = played(tmp_path, *commands, setup=setup).analyze(backup=False)
    assert ("Do not run git gc" in summary(case.folder)) is warned
