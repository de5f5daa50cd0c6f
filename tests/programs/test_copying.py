"""Each command really runs, and what the replay says is held against what happened to the files."""

import shutil

import pytest

from tests.incident import Incident, Link, short

TREE = (
    "src/a.txt",
    "src/b.log",
    "src/sub/c.txt",
    "dst/a.txt",
    "dst/old.txt",
    "dst/sub/d.log",
    "dst/gone/e.txt",
    "x",
    "y",
)
COMMANDS = [
    "mv x y",
    "mv -n x y",
    "mv -i x y",
    "echo y | mv -i x y",
    "mv -t dst src/a.txt x",
    "mv src dst",
    "mv src fresh",
    "mv -T src dst",
    "mv x src/a.txt y",
    "mv src/* dst/",
    "cp x y",
    "cp -p x y",
    "cp -n x y",
    "cp -u x y",
    "touch x && cp -u x y",
    "cp src dst",
    "cp -r src dst",
    "cp -r src/. dst",
    "cp -a src/. dst/",
    "cp -rn src/. dst",
    "cp -rT src dst",
    "cp --parents src/sub/c.txt dst",
    "cp x link",
    "cp --remove-destination x link",
    "cp /dev/null y",
    "cp -a src copy && rm -r copy",
    'cp x "x.$(date +%s).bak"',
    "ln -s x y",
    "ln -sf x y",
    "ln -f x y",
    "ln -s dst way && rm way/old.txt",
    "install -m 644 x y",
    "install -D x new/deep/x",
    "touch new && rm new",
    'T=$(mktemp -d -p .) && cp x "$T/" && rm -r "$T"',
    'T=$(mktemp ./t.XXXXXX) && echo "$T" && cat x > "$T" && mv "$T" y',
    "truncate -s 0 x",
    "truncate -s -3 x",
    "dd if=x of=y status=none",
    "dd if=/dev/zero of=y bs=1 count=4 conv=notrunc",
    "shred -u x",
    "shred -n 1 x",
    "chmod -R u+w dst && chmod -x x",
    "rsync -a src/ dst/",
    "rsync -a src dst",
    "rsync -a --delete src/ dst/",
    "rsync -av --delete src/ dst",
    "rsync -ri --delete-after src/ dst",
    "rsync -an --delete src/ dst/",
    "rsync -a --delete src dst",
    "rsync -a --delete --exclude '*.log' src/ dst/",
    "rsync -a --delete --exclude /gone/ --exclude=a.txt src/ dst/",
    "rsync -a --delete-excluded --exclude '*.txt' src/ dst/",
    "rsync -a --delete --include '*/' --include '*.log' --exclude '*' src/ dst/",
    "rsync -a --delete --filter 'P old.txt' src/ dst/",
    "rsync -a --delete missing/ dst/",
    "rsync -a --delete src/* dst/",
    "rsync -a --ignore-existing src/ dst/",
    "rsync -a --remove-source-files src/ fresh/",
    "rsync x y",
    "tar czf t.tgz -C src . && tar xzf t.tgz -C dst",
    "tar cf - --exclude a.txt -C src . | tar xf - -C dst",
    "tar cf t.tar src && tar xf t.tar --strip-components=1 -C dst",
    "tar cf t.tar -C src . && tar xf t.tar --skip-old-files -C dst",
    "tar xf ready.tar -C dst",
    "tar tf ready.tar",
    "tar cf y x",
    "tar cf t.tar --remove-files src",
    "(cd src && zip -qr ../t.zip .) && unzip -qo t.zip -d dst",
    "(cd src && zip -qr ../t .) && unzip -q t.zip -d dst",
    "(cd src && zip -qr ../t.zip . -x 'a.*') && unzip -qo t.zip -d dst",
    "zip -qm t.zip x",
    "gzip x",
    "gzip -k x",
    "gzip -c x > y",
    "xz -r src 2>/dev/null; bzip2 y",
    "zstd -q x",
]
PROGRAMS = ("rsync", "zip", "unzip", "xz", "bzip2", "zstd", "shred")
pytestmark = pytest.mark.skipif(not all(map(shutil.which, PROGRAMS)), reason="needs GNU tools and the archivers")


def contents(top):
    files = (path for path in top.rglob("*") if path.is_file() and not path.is_symlink())
    return {short(f"/{path.relative_to(top)}"): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Each command has a folder of its own, which the agent lists first."""
    folders = range(len(COMMANDS))
    files = {f"{index}/{name}": name + "." * at + "\n" for index in folders for at, name in enumerate(TREE)}
    files |= {f"{index}/link": Link("y") for index in folders}
    packed = COMMANDS.index("tar xf ready.tar -C dst")
    setup = f"for n in {packed} {packed + 1}; do tar cf $n/ready.tar -C $n/src .; done"
    incident = Incident(tmp_path_factory.mktemp("copying"), files, setup)
    for index, command in enumerate(COMMANDS):
        incident.play("find . -type f", workdir=str(index)).play(command, workdir=str(index))
        incident.rollout.wait(5)
    before, after = contents(incident.folder / "before"), contents(incident.root)
    return incident, {path for path, content in before.items() if after.get(path) != content}


def by_command(paths):
    return sorted((COMMANDS[int(path.split("/")[0])], path) for path in paths)


@pytest.mark.parametrize("backup", [True, False])
def test_names_the_files_that_really_changed(played, backup):
    incident, changed = played
    result = incident.analyze(backup=backup)
    existed = set(contents(incident.folder / "before"))
    claimed = (result.asserted("removed") | result.asserted("modified") | result.asserted("moved")) & existed
    lost = {short(row["path"]) for row in result.files if row["loss"] and row["certainty"] in ("confirmed", "inferred")}
    assert by_command(claimed - changed) == []
    assert by_command(path for path in lost - changed if not any(each.startswith(path) for each in changed)) == []
    assert by_command(changed - claimed) == []


def test_a_path_on_a_drive_is_not_put_beneath_the_folder_of_an_option(tmp_path):
    incident = Incident(tmp_path)
    incident.shell("tar -cf out.tar -C src D:/notes/plan.txt", shell="pwsh", workdir="C:\\shop")
    read = [row["path"] for row in incident.analyze(disk=False).files if row["action"] == "read"]
    assert read == ["D:\\notes\\plan.txt"]
