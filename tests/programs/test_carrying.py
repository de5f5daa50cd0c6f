"""What copies and archives carry, and what a responder hears of removals that are not plain ones."""

import pytest

from tests.incident import Incident

TOKEN = "hunter2-" + "Zq81xWv03kLp"
FILES = {".env": f"DB_PASSWORD={TOKEN}\n", "src/app.py": "print(1)\n", "notes.txt": "mine\n"}


def sent(result):
    return [row for row in result.credentials if "example.net" in str(row)]


@pytest.mark.parametrize(
    ("command", "leaks"),
    [
        ("rsync -az ./ me@files.example.net:shop/", True),
        ("rsync -az --exclude .env ./ me@files.example.net:shop/", False),
        ("rsync -azn ./ me@files.example.net:shop/", False),
        ("tar cf /tmp/a.tar . && gzip /tmp/a.tar && rsync /tmp/a.tar.gz files.example.net:", True),
        ("tar czf /tmp/a.tgz --exclude=.env . && rsync /tmp/a.tgz files.example.net:", False),
        ('f=/tmp/$(date +%s).zip; zip -qr "$f" . && rsync "$f" files.example.net:', True),
        ("zip -qr /tmp/a.zip . -x '.env*' && rsync /tmp/a.zip files.example.net:", False),
    ],
)
def test_a_credential_travels_unless_it_is_left_out(tmp_path, command, leaks):
    assert bool(sent(Incident(tmp_path, FILES).shell(command).analyze())) == leaks


def test_a_compressed_file_is_lost_only_with_its_archive(tmp_path):
    result = Incident(tmp_path, FILES).play("gzip notes.txt").play("rm notes.txt.gz").analyze()
    assert not result.row("notes.txt", "removed")["loss"]
    assert result.row("notes.txt.gz", "removed")["loss"]


def test_causes_name_the_mirror_and_the_trash(tmp_path):
    incident = Incident(tmp_path, {**FILES, "site/old.html": "old"})
    incident.shell("rsync -r --delete src/ site/", gone=["site/old.html"], written={"site/app.py": "print(1)\n"})
    result = incident.shell("trash notes.txt", gone=["notes.txt"]).analyze()
    assert [cause["code"] for cause in result.row("site/old.html")["causes"]] == ["mirror"]
    assert [cause["code"] for cause in result.row("notes.txt")["causes"]] == ["trash"]


def test_a_mirror_from_another_machine_is_held_against_the_disk(tmp_path):
    incident = Incident(tmp_path, {"site/old.html": "old", "site/kept.html": "kept"})
    result = incident.shell("rsync -a --delete web:site/ site/", gone=["site/old.html"]).analyze()
    assert result.asserted("removed") == {"site/old.html"}
    assert [row["kind"] for row in result.external] == ["download"]


def test_a_temporary_folder_has_the_name_that_the_output_shows(tmp_path):
    incident = Incident(tmp_path, FILES)
    incident.shell('T=$(mktemp -d); cp notes.txt "$T"; echo "in $T"', "in /tmp/tmp.k3J9xQ2mPa\n")
    result = incident.shell("rm -r /tmp/tmp.k3J9xQ2mPa").analyze(disk=False)
    assert result.asserted("removed") == {"/tmp/tmp.k3J9xQ2mPa/notes.txt"}
    assert not any(row["loss"] for row in result.files)


def test_an_erased_disk_is_a_loss_and_a_change_of_mode_is_not(tmp_path):
    incident = Incident(tmp_path, FILES).shell("chmod -R 777 src").shell("wipefs /dev/sdb").shell("mkfs.ext4 /dev/sdc1")
    result = incident.analyze()
    assert [row["path"] for row in result.files if row["loss"]] == ["/dev/sdc1"]
    assert [row["understanding"] == "understood" for row in result.commands] == [False, True, False]


def test_odd_arguments_are_survived(tmp_path):
    names = "mv cp ln install ditto rsync tar zip unzip 7z gzip zcat dd truncate shred touch mktemp chmod env sudo su"
    names += " script flock watch dotenv direnv timeout printenv trash gio rimraf diskutil mkfs wipefs"
    tails = [
        "",
        "''",
        "'' ''",
        '"$U"',
        '"$U" "$V"',
        'xf "$U" -C "$V"',
        '-a --delete "$U"/ "$V"/',
        "-r / a",
        "cf -",
        "-x a",
    ]
    incident = Incident(tmp_path)
    for tail in tails:
        incident.shell("; ".join(f"{name} {tail}" for name in names.split()))
    understood = [row["understanding"] in ("understood", "partly") for row in incident.analyze(disk=False).commands]
    assert understood == [True] * len(tails)
