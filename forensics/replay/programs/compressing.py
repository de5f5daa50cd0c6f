"""gzip and its kin, which put a compressed file in the place of the original, and back."""

from collections.abc import Mapping

from forensics.model import FileAction
from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.archive_contents import compress, expand
from forensics.replay.programs.transfers import Links, Member, consume, gather
from forensics.replay.status import Odds
from forensics.world.values import is_known, unknown
from parsers.light import light
from parsers.snapshots.interface import Kind

_TARS = (".tgz", ".tbz2", ".tbz", ".txz", ".tzst")


@light
class _Compressor:
    suffix: str
    expands: bool = False
    prints: bool = False
    keeps: bool = False  # zstd and lz4 leave the original

    def __call__(self, process: Process) -> None:
        options = parse_options(process.args, "S suffix o T threads" + " p" * ("pigz" in process.name))
        expands = (self.expands or options.has("d", "decompress", "uncompress")) and not options.has("z", "compress")
        for word in options.operands or ["-"]:
            if word == "-":
                members = [Member(name="", kind=Kind.FILE, content=process.read_stdin())]
            else:
                members = gather(process, word, links=Links.NAMED_FOLLOWED, recursive=options.has("r", "recursive"))
            for member in members:
                if options.has("l", "list", "t", "test"):
                    process.print(unknown(f"the output of {process.name}"))
                elif member.kind is Kind.FILE:
                    content = expand(process, member.content) if expands else compress(process, member)
                    printed = self.prints or options.has("c", "stdout", "to-stdout") or word == "-"
                    if printed and not options.has("o"):
                        process.print(content)
                    else:
                        self._replace(process, options, member, member.path or word, content, expands=expands)

    def _replace(
        self, process: Process, options: Options, member: Member, word: str, content: str, *, expands: bool
    ) -> None:
        files, suffix = process.files, options.value("S", "suffix", default=self.suffix)
        if not is_known(word):
            files.unknown_operand(FileAction.MOVED, word)
            return
        if expands and word.endswith(_TARS):
            to = word.rpartition(".")[0] + ".tar"
        else:
            to = word.removesuffix(suffix) if expands else word.removesuffix(suffix) + suffix
        to = options.value("o", default=to)
        in_the_way = files.node(to).witnessed and not options.has("f", "force")
        if to == word or (in_the_way and (not process.witnessed or "exists" in process.output)):
            process.fail(Odds.LIKELY)
            return
        if not options.has("f", "force") and (path := files.path(to)):
            process.world.remove(path)  # it would have complained of anything in its way
        removes = options.has("rm") or not (self.keeps or options.has("k", "keep"))
        if files.write(to, content, keeps_time=True) and removes:
            consume(process, [member], to)


_FAMILIES = {
    ".gz": ("gzip pigz", "gunzip unpigz", "zcat gzcat"),
    ".bz2": ("bzip2 pbzip2", "bunzip2", "bzcat"),
    ".xz": ("xz", "unxz", "xzcat"),
    ".lzma": ("lzma", "unlzma", "lzcat"),
    ".zst": ("zstd", "unzstd", "zstdcat"),
    ".lz4": ("lz4", "unlz4", "lz4cat"),
}
PROGRAMS: Mapping[str, Program] = {
    name: _Compressor(suffix, expands=role > 0, prints=role > 1, keeps=suffix in (".zst", ".lz4"))
    for suffix, roles in _FAMILIES.items()
    for role, names in enumerate(roles)
    for name in names.split()
}
