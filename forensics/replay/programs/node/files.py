"""The modules `fs` and `fs/promises`, and the best known packages that stand in for them."""

import posixpath
from functools import partial

from forensics.replay.complaints import Reason
from forensics.replay.process import Process
from forensics.replay.programs.node.runtime import Function, Runtime, failure, nothing, promised, stream, with_callback
from forensics.replay.programs.node.traces import REASONS
from forensics.replay.programs.node.values import decoded, encoded, from_script, option, text_of, to_script
from forensics.replay.programs.removing import remove_empty_folder
from forensics.replay.programs.selections import may_remove_listed, note_listing
from forensics.replay.programs.transfers import Links, Policy, copy_tree
from forensics.replay.status import likely
from forensics.replay.uncertainty import perhaps_if
from forensics.world.nodes import Node
from forensics.world.values import further_paths, holes, is_known, unknown
from parsers import paths
from parsers.languages.javascript import UNDEFINED, HostObject, Machine, Perhaps, Unknown, Value, truth
from parsers.languages.javascript.library.json import JSON
from parsers.snapshots.interface import Kind


class FileSystem:
    """Each operation takes a process, the evaluator, the path, and then the script's other arguments."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        operations: dict[str, Function] = {
            "readFile": _read,
            "writeFile": _write,
            "appendFile": partial(_write, append=True),
            "truncate": _truncate,
            "rm": _remove,
            "unlink": _remove,
            "rmdir": _remove_folder,
            "mkdir": _make_folder,
            "mkdtemp": _make_temporary,
            "rename": lambda process, run, word, to="", *_: process.files.move(word, _destination(process, run, to)),
            "copyFile": _copy,
            "cp": _copy,
            "symlink": lambda process, run, target, word="", *_: process.files.link(target, text_of(run, word)),
            "readdir": _list,
            "stat": _stat,
            "lstat": partial(_stat, follow=False),
            "access": _stat,
            "realpath": lambda process, run, word, *_: to_script(process.files.path(word) or word),
            **dict.fromkeys(["chmod", "utimes"], lambda *_: UNDEFINED),
        }
        self._operations: dict[str, Function] = {
            name: partial(self._operate, each) for name, each in operations.items()
        }

    def promises(self) -> HostObject:
        return self._runtime.module("fs", {name: promised(each) for name, each in self._operations.items()})

    def module(self) -> HostObject:
        members: dict[str, Value] = {f"{name}Sync": each for name, each in self._operations.items()}
        members |= {name: with_callback(each) for name, each in self._operations.items()}
        others = {
            "promises": self.promises(),
            "constants": HostObject(),
            "existsSync": partial(self._operate, _exists, answers=True),
            "createReadStream": lambda run, *given: stream(self._operations["readFile"](run, *given)),
            "createWriteStream": self._write_stream,
        }
        return self._runtime.module("fs", {**members, **others})

    def extra(self) -> HostObject:
        """fs-extra."""
        own, force = self._operations, {"recursive": True, "force": True}
        added: dict[str, Function] = {
            "remove": lambda run, word=UNDEFINED, *_: own["rm"](run, word, force),
            "emptyDir": partial(self._operate, _empty),
            "ensureDir": lambda run, word=UNDEFINED, *_: own["mkdir"](run, word, force),
            "copy": lambda run, word=UNDEFINED, to=UNDEFINED, *_: own["cp"](run, word, to, force),
            "pathExists": partial(self._operate, _exists, answers=True),
            "readJson": lambda run, *given: JSON.members["parse"](run, own["readFile"](run, *given)),
        }
        module = self.module()
        module.members |= {name: promised(each) for name, each in {**own, **added}.items()}
        module.members |= {f"{name}Sync": each for name, each in added.items()}
        return module

    def rimraf(self) -> HostObject:
        remove = self.extra().members["removeSync"]
        members = {"sync": remove, "rimrafSync": remove, "rimraf": promised(remove)}
        return HostObject(members, call=promised(remove))

    def _operate(
        self, operation: Function, run: Machine, path: Value = UNDEFINED, *rest: Value, answers: bool = False
    ) -> Value:
        """Unless it `answers`, an operation that returns False has failed."""
        if path is UNDEFINED or path is None:
            if answers:
                return False
            raise failure("ERR_INVALID_ARG_TYPE")
        word = {0: "/dev/stdin", 1: "/dev/stdout", 2: "/dev/stderr"}.get(path) if isinstance(path, int) else None
        word = word or text_of(run, path).removeprefix("file://")
        with self._runtime.acting(run) as process:
            word = _unnamed_entries(process, word)
            result = operation(process, run, word, *rest)
            process.flush()
            if result is False and not answers:
                reason = process.files.refusals.get(process.files.path(word) or "")
                self._runtime.said_to_fail |= reason is not None
                reason = reason or (Reason.MISSING if process.files.node(word).absent else Reason.IS_FOLDER)
                raise failure(next(code for code, each in REASONS.items() if each is reason))
        return UNDEFINED if result is True and not answers else result

    def _write_stream(self, run: Machine, path: Value = UNDEFINED, options: Value = None, *_: Value) -> Value:
        self._operations["writeFile"](run, path, "", {"flag": option(options, "flags")})

        def write(run: Machine, data: Value = "", *_: Value) -> Value:
            return UNDEFINED if callable(data) else self._operations["appendFile"](run, path, data)

        return {"write": write, "end": write, "close": nothing, "on": lambda run, *given: run.call(Unknown(), *given)}


def _unnamed_entries(process: Process, word: str) -> str:
    """A folder joined to the hole for its unnamed entries is that hole."""
    folder, _, name = word.rpartition("/")
    listed = next((hole.folder for hole in holes(name) if hole.folder), None)
    if listed is None:
        return word
    return name if process.files.path(folder or ".") == listed else word.removesuffix(name) + unknown("a name")


def _destination(process: Process, run: Machine, to: Value) -> str:
    return _unnamed_entries(process, text_of(run, to))


def _encoding(options: Value) -> Value:
    return options if isinstance(options, str) else option(options, "encoding")


def read_file(process: Process, word: str) -> str | None:
    process.run.memory["read by node", process.files.path(word)] = True
    return process.files.read(word)


def _read(process: Process, run: Machine, word: str, options: Value = None, *_: Value) -> Value:
    content = read_file(process, word)
    return content is not None and to_script(encoded(content, _encoding(options)))


def _write(
    process: Process, run: Machine, word: str, data: Value = "", options: Value = None, *_: Value, append: bool = False
) -> bool:
    flag, path = text_of(run, option(options, "flag", "w")), process.files.path(word)
    if "x" in flag and process.files.node(word).witnessed:
        return False
    # A script that writes back what it has read is editing the file.
    was_read = process.run.memory.get(("read by node", path), False)
    content = decoded(from_script(data), _encoding(options))
    return process.files.write(word, content, append=append or flag.startswith("a"), edit=was_read and bool(content))


def _truncate(process: Process, run: Machine, word: str, length: Value = 0, *_: Value) -> bool:
    return process.files.write(word, "" if length in (0, UNDEFINED) else unknown("the start of the file"))


def _remove(process: Process, run: Machine, word: str, options: Value = None, *_: Value) -> bool:
    recursive, force = (truth(option(options, name)) is not False for name in ("recursive", "force"))
    removed = process.files.remove(word, recursive=recursive, force=force)
    may_remove_listed(process, word)
    return removed or process.status().ok


def _remove_folder(process: Process, run: Machine, word: str, options: Value = None, *_: Value) -> bool:
    return (
        _remove(process, run, word, options)
        if truth(option(options, "recursive"))
        else remove_empty_folder(process, word)
    )


def _empty(process: Process, run: Machine, word: str, *_: Value) -> bool:
    process.files.make_folder(word, parents=True, exist_ok=True)
    for name in run.elements(_list(process, run, word) or []):
        text = from_script(name.value if isinstance(name, Perhaps) else name)
        process.files.remove(_unnamed_entries(process, f"{word}/{text}"), recursive=True, force=True)
    return True


def _make_folder(process: Process, run: Machine, word: str, options: Value = None, *_: Value) -> bool:
    recursive = truth(option(options, "recursive")) is not False
    return process.files.make_folder(word, parents=recursive, exist_ok=recursive)


def _make_temporary(process: Process, run: Machine, prefix: str, *_: Value) -> Value:
    """The real name is random, and nothing that was there before can have it."""
    serial = process.world.noted("mkdtemp", 0)
    process.world.note("mkdtemp", serial + 1)
    if path := process.files.path(word := f"{prefix}XXXXXX{serial or ''}"):
        process.world.remove(path)
        process.world.make_folder(path)
    return to_script(word)


def _copy(process: Process, run: Machine, word: str, to: Value = "", options: Value = None, *_: Value) -> bool:
    target, keeps = (
        _destination(process, run, to),
        any(option(options, name) is False for name in ("force", "overwrite")),
    )
    with perhaps_if(process.run, callable(option(options, "filter"))):
        if truth(option(options, "recursive")) is False and not keeps:
            return process.files.copy(word, target)
        policy = Policy(never_replaces=keeps, keeps_time=bool(truth(option(options, "preserveTimestamps"))))
        return copy_tree(
            process, word, target, policy, Links.FOLLOWED if truth(option(options, "dereference")) else Links.KEPT
        )


def _exists(process: Process, run: Machine, word: str, *_: Value) -> bool:
    node = process.files.node(word)
    return process.run.decide(likely(node.exists if node.exists or node.absent else None))


def _stat(process: Process, run: Machine, word: str, options: Value = None, *_: Value, follow: bool = True) -> Value:
    asks = not process.witnessed or option(options, "throwIfNoEntry") is False
    if (asks and is_known(word) and not _exists(process, run, word)) or process.files.path(
        word
    ) in process.files.refusals:
        return UNDEFINED if option(options, "throwIfNoEntry") is False else False
    node = process.files.node(word, follow=follow)
    return HostObject({**_kind_tests(node), "size": Unknown(kind="number") if node.size is None else node.size})


def _kind_tests(node: Node) -> dict[str, Value]:
    def test(kind: Kind, run: Machine, *_: Value) -> Value:
        return Unknown(kind="boolean") if node.kind is None else node.kind is kind

    kinds = {"isFile": Kind.FILE, "isDirectory": Kind.FOLDER, "isSymbolicLink": Kind.LINK}
    return {name: partial(test, kind) for name, kind in kinds.items()}


def _list(process: Process, run: Machine, word: str, options: Value = None, *_: Value) -> Value:
    top = process.files.path(word)
    if top is None:
        return Unknown(kind="object")
    if process.world.node(top).absent or top in process.files.refusals:
        return False
    recursive, typed = (bool(truth(option(options, name))) for name in ("recursive", "withFileTypes"))
    found: list[Value] = []
    complete = True
    for folder, listing in process.world.walk(top, lambda _: recursive):
        complete = complete and listing.complete
        run.spend(len(listing.nodes))
        parent = to_script(posixpath.join(word, paths.relative(folder, top)).rstrip("/") or "/")
        for name, node in listing.nodes.items():
            entry: Value = paths.relative(paths.join(folder, name), top)
            if typed:
                entry = HostObject({**_kind_tests(node), "name": name, "parentPath": parent, "path": parent})
            found.append(entry if node.exists else Perhaps(entry))
    if not complete:
        note_listing(process, others := further_paths(top, "**/*" if recursive else "*"))
        rest = to_script(others)
        found.append(Perhaps(HostObject({"name": rest}) if typed else rest))
    return found
