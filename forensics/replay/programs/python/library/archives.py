"""`tarfile`, `zipfile` and `shutil`'s archives. Unpacking is left to the models of `tar` and `unzip`."""

from forensics.replay.programs.archive_contents import member_name, pack, unpack
from forensics.replay.programs.python.library import access
from forensics.replay.programs.python.library.files import handle_of, in_memory, open_file, read_all, write_to
from forensics.replay.programs.python.machine import Call, Library, Machine, under
from forensics.replay.programs.python.values import Named, Thing, Value, derived, text_of
from forensics.replay.programs.transfers import Links, gather, named_from
from forensics.replay.uncertainty import perhaps_if
from parsers import paths

_ENDINGS = {"zip": ".zip", "tar": ".tar", "gztar": ".tar.gz", "bztar": ".tar.bz2", "xztar": ".tar.xz"}


def _open(call: Call) -> Thing:
    target, mode = call.arg(0, "name file") or call.arg(2, "fileobj"), call.text(1, "mode", "r")[:1]
    file = target if handle_of(target) else open_file(call.machine, text_of(target), mode + "b")
    content = read_all(call.machine, file) if mode == "r" else None
    return Thing("archive", {"file": file, "zipped": call.name.startswith("zip"), "*": content})


def _packed(machine: Machine, word: str, name: str, *, zipped: bool, recursive: bool = True) -> str:
    with access.acting(machine, word, flush=False) as actor:
        members = gather(actor, word, links=Links.FOLLOWED if zipped else Links.KEPT, recursive=recursive)
    return pack(actor, named_from(member_name(name), members))


def _add(call: Call) -> None:
    machine, filtered = call.machine, call.named.get("filter") is not None
    if call.method in ("writestr", "addfile"):
        packed = derived(read_all(machine, call.arg(2, "data fileobj")), intact=True)
    else:
        word = call.text(1, "name filename")
        recursive = call.method == "add" and call.named.get("recursive", True) is not False
        with perhaps_if(machine.run, filtered):
            name = call.text(2, "arcname") or word
            packed = _packed(machine, word, name, zipped=call.method == "write", recursive=recursive)
    # Each addition is only a part of the archive, so it cannot stand for the whole.
    write_to(machine, call.args[0].fields["file"], derived(packed, intact=not filtered))


def _unpack(machine: Machine, word: str, folder: str, *, zipped: bool, members: Value = ()) -> None:
    with access.acting(machine, word, folder) as actor:
        unpack(actor, word, folder, [text_of(each) for each in members], zipped=zipped)


def _extract(call: Call) -> None:
    archive, one = call.args[0], call.method == "extract"
    members = [call.arg(1)] if one else call.machine.members(call.arg(2, "members") or ())
    word = text_of(archive.fields["file"].fields.get("name", derived()))
    _unpack(call.machine, word, call.text(1 + one, "path", "."), zipped=archive.fields["zipped"], members=members)


def _unpack_archive(call: Call) -> None:
    word = call.text(0, "filename")
    _unpack(call.machine, word, call.text(1, "extract_dir", "."), zipped=word.endswith(".zip"))


def _make_archive(call: Call) -> str:
    word = call.text(0, "base_name") + _ENDINGS.get(call.text(1, "format"), derived())
    root, base = call.text(2, "root_dir", "."), call.text(3, "base_dir")
    top = paths.join(root, base) if base else f"{root}/."
    access.write(call.machine, word, _packed(call.machine, top, base, zipped=word.endswith(".zip")))
    return word


def _member(call: Call) -> Value:
    content = derived(call.args[0].fields["*"])
    return content if call.method == "read" else in_memory(content)


FUNCTIONS: Library = {
    **dict.fromkeys(["tarfile.open", "tarfile.TarFile", "zipfile.ZipFile"], _open),
    **under("archive", "add write writestr addfile", _add),
    **under("archive", "extract extractall", _extract),
    **under("archive", "read open extractfile", _member),
    **under("archive", "namelist getnames infolist getmembers __iter__", lambda call: derived()),
    **under(
        "archive", "close __exit__", lambda call: call.machine.call(Named("file.close"), call.args[0].fields["file"])
    ),
    "shutil.make_archive": _make_archive,
    "shutil.unpack_archive": _unpack_archive,
}
