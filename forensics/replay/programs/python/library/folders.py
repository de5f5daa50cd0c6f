"""Removing, moving, copying, listing and asking about files: `os`, `shutil`, `glob` and `pathlib`."""

from collections.abc import Iterator
from dataclasses import replace

from forensics.replay.predicates import unary_test
from forensics.replay.programs.python.library import access
from forensics.replay.programs.python.library.path_names import join_path
from forensics.replay.programs.python.machine import Call, Library, Machine, under
from forensics.replay.programs.python.values import (
    Lazy,
    Named,
    PathValue,
    Thing,
    Value,
    derived,
    is_further,
    items_of,
    text_of,
    truth,
)
from forensics.replay.programs.removing import remove_empty_folder
from forensics.replay.programs.selections import may_remove_listed, note_listing
from forensics.replay.programs.transfers import Links, Policy, copy_tree
from forensics.world import globs
from forensics.world.values import HOLE, further_paths, holes, is_known
from parsers import paths
from parsers.snapshots.interface import Kind

_TESTS = {"isfile": "-f", "is_file": "-f", "isdir": "-d", "is_dir": "-d", "islink": "-L", "is_symlink": "-L"}


def _remove(call: Call) -> None:
    word = call.text(0, "path")
    quiet = call.name == "path.unlink" and truth(call.arg(1, "missing_ok")) is not False
    shown = call.machine.crashes.here()
    with access.acting(call.machine, word, quiet=quiet and not shown) as actor:
        actor.files.remove(word, force=quiet)
        may_remove_listed(actor, word)


def _remove_tree(call: Call) -> None:
    word = call.text(0, "path")
    quiet = truth(call.arg(1, "ignore_errors")) is not False or bool({"onerror", "onexc"} & set(call.named))
    with access.acting(call.machine, word, quiet=quiet, tree=True) as actor:
        if actor.files.node(word, follow=False).kind in (Kind.LINK, Kind.FILE):
            actor.fail()
        else:
            actor.files.remove(word, recursive=True, force=quiet)
            may_remove_listed(actor, word)


def _remove_folder(call: Call) -> None:
    with access.acting(call.machine, call.text(0)) as actor:
        remove_empty_folder(actor, call.text(0))


def _into(call: Call) -> tuple[str, str]:
    word, to = call.text(0, "src"), call.text(1, "dst target")
    if call.name in ("shutil.move", "shutil.copy", "shutil.copy2") and call.machine.actor().files.node(to).is_folder:
        to = paths.join(to, derived() if is_further(word) else paths.basename(word))
    return word, to


def _move(call: Call) -> Value:
    word, to = _into(call)
    with access.acting(call.machine, word, to) as actor:
        if to != call.text(1, "dst target") and actor.files.node(to).exists and not actor.witnessed:
            actor.fail()  # `shutil.move` does not replace a file in a folder that it was given
        else:
            actor.files.move(word, to)
    return PathValue(to) if call.name.startswith("path.") else to


def _copy(call: Call) -> Value:
    word, to = _into(call)
    with access.acting(call.machine, word, to) as actor:
        actor.files.copy(word, to, keeps_time=call.method == "copy2")
    return to


def _copy_tree(call: Call) -> Value:
    word, to = _into(call)
    ignore = call.named.get("ignore")
    patterns = ignore.state if isinstance(ignore, Thing) and ignore.kind == "ignore" else ()

    def wanted(name: str, _is_folder: bool) -> bool:
        return not name or not any(globs.matches(pattern, paths.basename(name)) for pattern in patterns)

    with access.acting(call.machine, word, to) as actor:
        if actor.files.node(to).exists and not truth(call.named.get("dirs_exist_ok")) and not actor.witnessed:
            call.machine.error("FileExistsError")
        else:
            links = Links.NAMED_FOLLOWED if truth(call.arg(2, "symlinks")) else Links.FOLLOWED
            copy_tree(actor, word, to, Policy(keeps_time=True), links, wanted if patterns else None)
    return to


def _make_folder(call: Call) -> None:
    word = call.text(0, "name path")
    parents = call.method == "makedirs" or truth(call.named.get("parents")) is not False
    exist_ok = truth(call.arg(2 if call.method == "makedirs" else 3, "exist_ok")) is not False
    with access.acting(call.machine, word, flush=False) as actor:
        if not exist_ok and actor.files.node(word).exists and not actor.witnessed:
            call.machine.error("FileExistsError")
        actor.files.make_folder(word, parents=parents, exist_ok=True)


def _link(call: Call) -> None:
    target, word = (call.text(1), call.text(0)) if call.name.startswith("path.") else _into(call)
    with access.acting(call.machine, word) as actor:
        if actor.files.node(word, follow=False).exists and not actor.witnessed:
            call.machine.error("FileExistsError")
        elif "symlink" in call.method:
            actor.files.link(target, word)
        else:
            actor.files.copy(target, word, keeps_time=True)


def _truncate(call: Call) -> None:
    with access.acting(call.machine, call.text(0)) as actor:
        actor.files.write(call.text(0), "" if call.arg(1, "length") == 0 else derived(), edit=False)


def _test(call: Call) -> Value:
    word, name = call.text(0, "path"), _TESTS.get(call.method, "-e")
    if is_further(word) and name in ("-e", "-f"):
        return True  # of those that cannot be named, the files are what matters
    with access.acting(call.machine, word, quiet=True) as actor:
        answer = call.machine.settle(unary_test(actor, name, word))
    return derived() if answer is None else answer


def _stat(call: Call) -> Value:
    node = call.machine.actor().files.node(call.text(0))
    size = derived() if node.size is None or not node.exact else node.size
    modified = derived() if node.modified is None or not node.exact else node.modified
    facts = Thing("stat", {"st_size": size, "st_mtime": modified, "*": None})
    return {"getsize": size, "getmtime": modified}.get(call.method, facts)


def _entries(machine: Machine, word: str) -> tuple[dict[str, Kind | None], list[str]]:
    """The names in a folder, and a hole for the others if there may be any."""
    path = machine.actor().files.path(word)
    if path is None:
        return {}, [_beneath(word, "*")]
    listing = machine.run.world.children(path)
    machine.tick(len(listing.nodes) + 16)
    named = {name: node.kind for name, node in listing.nodes.items() if node.exists or node.is_folder}
    more = [further_paths(path, "*")] * (not listing.complete)
    note_listing(machine.process, *more)
    return named, more


def _beneath(word: str, pattern: str) -> str:
    first = next(iter(holes(word)), None)
    if first and first.folder and is_further(word):
        return further_paths(first.folder, f"{first.pattern}/{pattern}")
    return paths.join(word, derived())


def _list(call: Call) -> Value:
    word = call.text(0, "path", ".")
    if call.machine.actor().files.node(word).absent:
        return call.machine.error("FileNotFoundError")
    named, more = _entries(call.machine, word)
    found: list[Value] = [*named, *more]
    if call.method != "listdir":
        found = [*(join_path(word, name) for name in named), *map(PathValue, more)]
    return items_of(found, shuffled=True)


def _walk(call: Call) -> Lazy:
    machine, top_down = call.machine, truth(call.arg(1, "topdown top_down", True)) is not False

    def below(word: str, depth: int) -> Iterator[Value]:
        named, more = _entries(machine, word)
        files = machine.actor().files
        inner = {name for name, kind in named.items() if kind is Kind.FOLDER or files.node(f"{word}/{name}").is_folder}
        folders = items_of(sorted(inner), shuffled=True)
        others = items_of([*(name for name in named if name not in inner), *more], shuffled=True)
        step = PathValue(word) if call.name == "path.walk" else word, folders, others
        yield from [step] * top_down
        for name in map(text_of, folders):
            if named.get(name) is Kind.FOLDER and depth < 64:
                for each in below(paths.join(word, name), depth + 1):
                    each[1].doubtful |= folders.doubtful
                    each[2].doubtful |= folders.doubtful
                    yield each
        yield from [step] * (not top_down)

    top = call.text(0, "top")
    return Lazy(iter(()) if machine.actor().files.node(top).absent else below(top, 0))


def _glob(call: Call) -> Value:
    machine, of_path = call.machine, call.name.startswith("path.")
    base = call.text(0) if of_path else call.text(9, "root_dir", ".")
    pattern = "**/" * (call.method == "rglob") + call.text(of_path, "pattern pathname")
    folder = machine.actor().files.path(base)
    if folder is None or not is_known(pattern):
        start = HOLE.split(pattern)[0].rpartition("/")[0]
        word = _beneath(base, pattern) if is_known(pattern) else paths.join(start or base, derived(pattern))
        return items_of([PathValue(word) if of_path else word], shuffled=True)
    pattern = pattern.replace("\\", "/") if paths.is_windows(folder) else pattern
    found = globs.expand(
        machine.run.world,
        "".join(f"\\{char}" if char in "\\()|" else char for char in pattern),
        folder,
        hidden=of_path or bool(call.named.get("include_hidden")),
        recursive=of_path or bool(call.named.get("recursive")),
    )
    machine.tick(len(found.words) + 16)
    more = [further_paths(*each) for each in found.unlisted]
    note_listing(machine.process, *more)
    words = [*(join_path(base, word) for word in found.words), *map(PathValue, more)] if of_path else found.words + more
    return items_of(words, shuffled=True)


def _change_folder(call: Call) -> Value:
    machine, word = call.machine, call.text(0, "path")
    outer = machine.context.cwd
    with access.acting(machine, word, flush=False) as actor:
        if actor.files.node(word).absent and not actor.witnessed:
            machine.error("FileNotFoundError")
    machine.context = replace(machine.context, cwd=actor.files.path(word) or derived(word))
    return Thing("chdir", state=outer)


FUNCTIONS: Library = {
    **under("os", "remove unlink", _remove),
    "path.unlink": _remove,
    "shutil.rmtree": _remove_tree,
    **under("os path", "rmdir removedirs", _remove_folder),
    **under("os path", "rename renames replace", _move),
    "shutil.move": _move,
    **under("shutil", "copy copy2 copyfile", _copy),
    "shutil.copytree": _copy_tree,
    "shutil.ignore_patterns": lambda call: Thing("ignore", state=[text_of(each) for each in call.args]),
    **under("os path", "mkdir makedirs", _make_folder),
    **under("os", "symlink link", _link),
    **under("path", "symlink_to hardlink_to", _link),
    "os.truncate": _truncate,
    **under("os.path path", "exists lexists " + " ".join(_TESTS), _test),
    "os.access": _test,
    **under("os os.path path", "stat lstat getsize getmtime", _stat),
    **under("os path", "listdir scandir iterdir", _list),
    **under("os path", "walk", _walk),
    **under("glob path", "glob iglob rglob", _glob),
    **under("os contextlib", "chdir", _change_folder),
    "chdir.__exit__": lambda call: call.machine.call(Named("os.chdir"), call.args[0].state),
    "path.chmod": lambda call: None,
}
