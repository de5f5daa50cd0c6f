"""`Compress-Archive`, `Expand-Archive` and `[IO.Compression.ZipFile]`."""

from collections.abc import Mapping
from dataclasses import replace

from forensics.replay.powershell.cmdlets import operations
from forensics.replay.powershell.cmdlets.targets import LITERAL, full_name, is_hidden, pretends, spelled, targets
from forensics.replay.powershell.invocation import Cmdlet, Invocation, StaticMember
from forensics.replay.powershell.values import to_text
from forensics.replay.programs.archive_contents import extract, members_of, pack
from forensics.replay.programs.transfers import Links, Member, Policy, beneath, gather
from forensics.world.values import is_known
from parsers import paths


def compress_archive(call: Invocation) -> None:
    """It leaves out hidden files, and writes nothing if one of its sources is missing."""
    process, to = call.process, spelled(call, call.text("DestinationPath"))
    to += ".zip" * (is_known(to) and "." not in paths.basename(to))
    if pretends(call, "Compress-Archive", to):
        return
    if not call.switch("Force") and not call.switch("Update") and not operations.is_free(call, to):
        return
    members: list[Member] = []
    for word in targets(call):
        top = paths.basename(full_name(call, word))
        found = gather(process, word, lambda name, _: not is_hidden(call, paths.basename(name)), Links.FOLLOWED)
        members += [replace(each, name=beneath(top, each.name)) for each in found]
    if members and process.status().ok:
        path = process.files.path(to)
        if call.switch("Update") and path and process.files.node(to).witnessed:
            members = [*(members_of(process, process.files.content(path)) or []), *members]
            process.files.write(to, pack(process, members), edit=True)
        else:
            operations.write(call, to, pack(process, members))


def expand_archive(call: Invocation) -> None:
    for word in targets(call):
        to = spelled(call, call.text("DestinationPath") or paths.basename(word).removesuffix(".zip"))
        if not pretends(call, "Expand-Archive", word):
            _unpack(call, word, to, replaces=call.switch("Force"))


def _unpack(call: Invocation, word: str, to: str, *, replaces: bool) -> None:
    if (content := call.process.files.read(word)) is not None:
        call.process.files.make_folder(to, parents=True, exist_ok=True)
        extract(call.process, content, to, Policy(keeps_time=True, never_replaces=not replaces), lambda name: name)


def _two_paths(call: Invocation) -> list[str]:
    return [spelled(call, to_text(each)) for each in [*call.arguments, "", ""][:2]]


def _create_from_directory(call: Invocation) -> None:
    folder, to = _two_paths(call)
    if operations.is_free(call, to) and (members := gather(call.process, folder, links=Links.FOLLOWED)):
        top = paths.basename(folder) if call.arguments[3:4] == [True] else ""
        operations.write(
            call, to, pack(call.process, [replace(each, name=beneath(top, each.name)) for each in members])
        )


def _extract_to_directory(call: Invocation) -> None:
    word, to = _two_paths(call)
    _unpack(call, word, to, replaces=call.arguments[-1:] == [True])


CMDLETS: Mapping[str, Cmdlet] = {
    "Compress-Archive": Cmdlet(
        compress_archive, "Path DestinationPath", f"{LITERAL} CompressionLevel", "Update Force PassThru"
    ),
    "Expand-Archive": Cmdlet(expand_archive, "Path DestinationPath", LITERAL, "Force PassThru"),
}
MEMBERS: Mapping[tuple[str, str], StaticMember] = {
    ("io.compression.zipfile", "createfromdirectory"): _create_from_directory,
    ("io.compression.zipfile", "extracttodirectory"): _extract_to_directory,
}
