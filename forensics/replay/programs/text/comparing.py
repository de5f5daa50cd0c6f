"""diff, cmp and patch."""

from collections.abc import Mapping
from dataclasses import replace

from forensics.replay.effects import Assurance
from forensics.replay.extents import lines_of
from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import from_folder, number, read_each
from forensics.replay.programs.destinations import make_parent
from forensics.replay.status import FAILURE, LIKELY_FAILURE, UNDECIDED, Odds, Status, likely
from forensics.world import globs
from forensics.world.values import is_known, unknown
from parsers import paths
from parsers.languages.diff import FileDiff, apply_diff, parse_diff

_DIFF_VALUED = "U C x X I L W S F label exclude exclude-from ignore-matching-lines width"
_EXACT = {"u", "U", "c", "C", "q", "r", "s", "N", "a", "y", "brief", "recursive", "unified", "color", "label", "L"}
_PATCH_VALUED = "p i d o r z F B D V Y strip input directory output reject-file suffix fuzz"


def diff(process: Process) -> Status | None:
    options = parse_options(process.args, _DIFF_VALUED)
    if len(options.operands) != 2:
        return process.prints_only()
    words, files = options.operands, process.files
    folders = [files.node(word).is_folder for word in words]
    if all(folders):
        left, right = (_contents(process, word, options) for word in words)
        names = left.keys() | right.keys() if options.has("N", "new-file") else left.keys() & right.keys()
        pairs = [(left.get(name, ""), right.get(name, "")) for name in sorted(names)]
        pairs += [(side[name], "") for side in (left, right) for name in side if not is_known(name)]
    else:
        words = [
            paths.join(word, paths.basename(words[1 - at])) if folders[at] else word for at, word in enumerate(words)
        ]
        texts = [text for _, text in read_each(process, words)]
        if len(texts) != 2:
            return LIKELY_FAILURE
        pairs = [(texts[0], texts[1])]
    known = not all(folders) and is_known("".join(pairs[0])) and all(name in _EXACT for name, _ in options.given)
    if not known or pairs[0][0] != pairs[0][1] or options.has("s", "y"):
        brief, context = (
            options.has("q", "brief"),
            options.has("u", "U", "c", "C", "y", "unified", "context", "side-by-side"),
        )
        process.print(
            "".join(difference(*pair, context=context, whole=options.has("y")) for pair in pairs if not brief)
            or unknown("the output of diff")
        )
    return likely(pairs[0][0] == pairs[0][1] if known else None)


def _contents(process: Process, word: str, options: Options) -> dict[str, str]:
    excluded, deep = options.values("x", "exclude"), options.has("r", "recursive")
    found = process.files.sweep(
        word,
        lambda path, node: (
            (deep or not node.is_folder) and not any(globs.matches(each, paths.basename(path)) for each in excluded)
        ),
    )
    return {name.removeprefix(word).lstrip("/"): content for name, content in found}


def difference(old: str, new: str, *, context: bool, whole: bool = False) -> str:
    """Lines that only one side has are surely shown, and others may be, as context."""
    label = "the output of diff"
    if old == new and not whole:
        return ""
    if not is_known(old + new):
        return unknown(label, old, new)
    left, right = lines_of(old), lines_of(new)
    shared = set(left) & set(right)
    changed = "".join(line for line in (*left, *right) if line not in shared)
    return unknown(label, changed, intact=True) + unknown(label, old) * context


def cmp(process: Process) -> Status:
    options = parse_options(process.args, "i n ignore-initial bytes")
    texts = [text for _, text in read_each(process, [*options.operands, "-"][:2])]
    if len(texts) != 2:
        return LIKELY_FAILURE
    known = is_known("".join(texts)) and not options.has("i", "n", "ignore-initial", "bytes")
    if not options.has("s", "silent", "quiet") and (not known or texts[0] != texts[1]):
        process.prints_only()
    return likely(texts[0] == texts[1] if known else None)


def patch(process: Process) -> Status | None:
    options = parse_options(process.args, _PATCH_VALUED)
    folder = options.value("d", "directory", default=".")
    source = options.value("i", "input") or (options.operands[1] if len(options.operands) > 1 else "-")
    text = process.files.read(source if source == "-" else from_folder(folder, source))
    process.print(unknown("the output of patch"))
    if text is None or process.rejected_its_options:
        return FAILURE
    if options.has("dry-run", "C", "check", "version"):
        return UNDECIDED
    diffs = parse_diff(text)
    if not diffs and not options.operands:
        process.run.unresolved("the files that patch changed", *filter(None, [process.files.path(folder)]))
        return UNDECIDED
    reverse = options.has("R", "reverse")
    for each in diffs or [FileDiff(old_path="", new_path="", complete=False)]:
        process.run.step()
        each = replace(each, old_path=each.new_path, new_path=each.old_path) if reverse else each
        word = from_folder(folder, options.operands[0] if options.operands else _target(process, each, folder, options))
        _patch_file(process, word, each, text, options)
    return None


def _target(process: Process, change: FileDiff, folder: str, options: Options) -> str:
    """The names may have lost git's `a/` and `b/` already, so the output or the disk decides among them."""
    strip = number(options.value("p", "strip"))
    counts = (-1,) if strip is None else (max(strip - 1, 0), strip)
    names = [name.split("/") for name in (change.new_path, change.old_path) if name is not None]
    words = ["/".join(parts[count:]) for count in counts for parts in names] or [""]
    told = (word for word in words if any(f"patching file {q}{word}{q}\n" in process.output for q in ("", "'")))
    there = (word for word in words if word and process.files.node(from_folder(folder, word)).exists)
    return next(told, None) or next(there, words[0])


def _patch_file(process: Process, word: str, change: FileDiff, text: str, options: Options) -> None:
    files = process.files
    old = "" if change.old_path is None and not files.node(word).exists else files.read(word)
    if old is None:
        return
    followed = is_known(old) and change.complete
    new = apply_diff(old, change.hunks, reverse=options.has("R", "reverse")) if followed else None
    troubled = any(sign in process.output for sign in ("FAILED", "hunks failed", "ignored", "malformed", "Skipping"))
    assurance = Assurance.POSSIBLE if troubled and new is None else Assurance.FOLLOWS
    if troubled:
        process.fail(Odds.LIKELY)
    result = unknown("a patched file", old, text) if new is None else new
    if target := options.value("o", "output"):
        process.print(result) if target == "-" else files.write(target, result)
        return
    if options.has("b", "backup"):
        files.write(word + options.value("z", "suffix", default=".orig"), old, keeps_time=True)
    if change.new_path is None:
        files.remove(word, force=True, assurance=assurance)
        return
    if change.old_path is None and "/" in word:
        make_parent(process, word)
    files.write(word, result, edit=not options.has("R", "reverse"), assurance=assurance)


PROGRAMS: Mapping[str, Program] = {"cmp": cmp, "colordiff": diff, "diff": diff, "patch": patch}
