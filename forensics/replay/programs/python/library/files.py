"""`open`, and what can be done with a file object."""

from dataclasses import dataclass

from forensics.replay.limits import LONGEST_VALUE, OverLimitError
from forensics.replay.programs.python.errors import Raised, exception
from forensics.replay.programs.python.library import access
from forensics.replay.programs.python.machine import Call, Library, Machine, under
from forensics.replay.programs.python.open_files import Draft
from forensics.replay.programs.python.values import Items, Lazy, PathValue, Thing, Value, derived, is_unknown, text_of
from forensics.replay.streams import Stream
from forensics.world.values import decoded, is_known
from parsers import paths

_FLAGS = {"O_RDONLY": 0, "O_WRONLY": 1, "O_RDWR": 2, "O_CREAT": 64, "O_EXCL": 128, "O_TRUNC": 512, "O_APPEND": 1024}


@dataclass(kw_only=True)
class Handle:
    source: Stream
    draft: Draft | None = None
    channel: str = ""  # `stdin`, `stdout`, `stderr` or `memory`
    packed: bool = False  # what is written gets compressed
    updates: bool = False  # mode `r+`
    temporary: bool = False


def in_memory(text: str = "", channel: str = "memory") -> Thing:
    return Thing("file", state=Handle(source=Stream.of(text), channel=channel))


def handle_of(value: Value) -> Handle | None:
    return value.state if isinstance(value, Thing) and isinstance(value.state, Handle) else None


def open_file(machine: Machine, word: str, mode: str, encoding: str = "") -> Thing:
    handle = Handle(source=Stream(), updates="r" in mode and "+" in mode)
    opened = Thing("file", {"name": word}, state=handle)
    if word in ("/dev/stdout", "/dev/stderr"):
        return in_memory(channel=paths.basename(word))
    if not is_known(mode):
        machine.unresolved("whether Python opened a file for writing")
        mode = "r"
    if not set(mode) & set("wax"):
        text = _in_encoding(access.read(machine, word), encoding)
        handle.source = Stream.of(text if "b" in mode else text.replace("\r\n", "\n"))
    if set(mode) & set("wax+"):
        with access.acting(machine, word) as actor:
            if "x" in mode and actor.files.node(word).exists:
                machine.error("FileExistsError")
            elif not actor.files.can_write(word):
                actor.files.write(word, "")
                return opened
            path = actor.files.path(word) or word
            handle.draft = Draft(actor=actor, word=word, path=path, append="a" in mode, doubtful=machine.doubtful)
            if not handle.updates:
                machine.open_files.keep(handle.draft)
    return opened


def _in_encoding(content: str, encoding: str) -> str:
    is_marked = encoding.lower().replace("-", "").replace("_", "").startswith(("utf16", "utf8sig"))
    return decoded(content) if is_marked else content


def _open(call: Call) -> Value:
    target, mode = call.arg(0, "file filename name fileobj"), call.text(1, "mode", "r")
    if isinstance(target, int):
        return in_memory(channel=("stdin", "stdout", "stderr")[target] if 0 <= target < 3 else "memory")
    if handle_of(target):
        return target
    opened = open_file(call.machine, text_of(target), mode, call.text(3, "encoding", ""))
    if call.name.startswith(("gzip", "bz2", "lzma")):
        opened.state.packed = True
        opened.state.source = Stream.of(derived(opened.state.source.text, intact=True))
    elif call.named.get("newline") == "" and "r" in mode and (path := call.machine.actor().files.path(text_of(target))):
        opened.state.source = Stream.of(call.machine.open_files.contents.get(path) or opened.state.source.text)
    return opened


def read_all(machine: Machine, value: Value) -> str:
    """The rest of a file object. Anything else stands for itself."""
    handle = handle_of(value)
    if handle is None:
        return text_of(value)
    return machine.process.read_stdin() if handle.channel == "stdin" else handle.source.read()


def _source(call: Call) -> Stream:
    handle = call.args[0].state
    if handle.channel == "stdin":
        return call.machine.process.context.stdin or Stream.of(call.machine.process.read_stdin())
    return handle.source  # type: ignore[no-any-return]


def _read(call: Call) -> str:
    source, size = _source(call), call.arg(1, "size")
    if not isinstance(size, int) or size < 0:
        return source.read()
    if not is_known(source.text[source.offset : source.offset + size]):
        return derived(source.read())
    source.offset += size
    return source.text[source.offset - size : source.offset]


def _read_line(source: Stream) -> str:
    line, ended = source.read_until("\n")
    return derived(line) if is_unknown(line) else line + "\n" * ended


def _lines(call: Call) -> Value:
    source = _source(call)
    if is_unknown(source.text[source.offset :].strip()):
        return source.read()
    lines = iter(lambda: _read_line(source), "")
    return Lazy(lines) if call.method == "__iter__" else call.machine.members(Lazy(lines))


def write_to(machine: Machine, target: Value, text: str, *, firm: bool = False) -> None:
    handle, shown = handle_of(target), machine.crashes.here()
    if shown and (machine.crashes.exact or shown.error == "UnicodeEncodeError"):
        raise Raised(exception(shown.error, shown.message))
    if handle is None:
        machine.call(machine.attribute(target, "write"), text)
    elif handle.channel == "stdout":
        machine.print(text, firm=firm)
    elif handle.channel == "stderr":
        machine.complain(text)
    elif draft := handle.draft:
        if handle.updates and not draft.size and handle.source.offset:
            draft.append = True
        unsure = machine.doubtful and not draft.doubtful
        draft.parts.append(text := derived(text, intact=not unsure) if unsure or handle.packed else text)
        draft.size += len(text) + 1
        if draft.size > LONGEST_VALUE:
            raise OverLimitError(f"it writes more than {LONGEST_VALUE:,} characters")
        machine.open_files.keep(draft)
    else:
        handle.source = Stream.of(machine.charged(handle.source.text + text))


def _write(call: Call) -> Value:
    parts = call.machine.members(call.arg(1)) if call.method == "writelines" else Items([call.arg(1)])
    with call.machine.guessing(parts.doubtful):
        write_to(call.machine, call.arg(0), "".join(map(text_of, parts)))
    return derived()


def _print(call: Call) -> None:
    machine = call.machine
    target = call.named.get("file") or machine.stdout or in_memory(channel="stdout")
    separator, end = (call.named.get(name) for name in ("sep", "end"))
    text = (separator if isinstance(separator, str) else " ").join(map(text_of, call.args))
    text += end if isinstance(end, str) else "\n"
    spelled = call.named.get("spelled out", "")
    if spelled and text.startswith(spelled) and not machine.doubtful:
        write_to(machine, target, spelled, firm=True)
        text = text[len(spelled) :]
    write_to(machine, target, text)


def _close(call: Call) -> None:
    handle: Handle = call.args[0].state
    if handle.draft:
        call.machine.open_files.close(handle.draft)
        if handle.temporary:
            call.machine.actor(quiet=True).files.remove(handle.draft.word, force=True)


def _seek(call: Call) -> None:
    handle: Handle = call.args[0].state
    if handle.draft and handle.draft.parts and not handle.updates:
        handle.source = Stream.of("".join(handle.draft.parts))
    handle.source.offset = 0 if (call.arg(1), call.arg(2, "whence", 0)) == (0, 0) else len(handle.source.text)


def _truncate(call: Call) -> None:
    handle: Handle = call.args[0].state
    if handle.draft and handle.updates and not handle.draft.size and (call.arg(1) == 0 or not handle.source.offset):
        call.machine.open_files.keep(handle.draft)


def _write_text(call: Call) -> Value:
    machine, shown = call.machine, call.machine.crashes.here()
    if shown and shown.error == "UnicodeEncodeError":
        access.write(machine, call.text(0), "")
    if shown and (shown.error == "UnicodeEncodeError" or (machine.crashes.exact and "Errno" not in shown.message)):
        raise Raised(exception(shown.error, shown.message))
    access.write(machine, call.text(0), call.text(1, "data"))
    return derived()


def _read_text(call: Call) -> str:
    text = _in_encoding(access.read(call.machine, call.text(0)), call.text(1, "encoding", ""))
    return text.replace("\r\n", "\n") if call.method == "read_text" else text


def _touch(call: Call) -> None:
    with access.acting(call.machine, call.text(0)) as actor:
        if actor.files.node(call.text(0)).absent:
            actor.files.write(call.text(0), "")


def _temporary(call: Call) -> Value:
    """Its name is random, so it gets one that nothing else can have."""
    machine, memory = call.machine, call.machine.run.memory
    memory["python temporaries"] = count = memory.get("python temporaries", 0) + 1
    folder = call.text(9, "dir") or "/tmp"
    word = paths.join(folder, f"{call.text(9, 'prefix', 'tmp')}(random {count}){call.text(9, 'suffix')}")
    actor = machine.actor(quiet=True)
    if path := actor.files.path(word):
        actor.world.remove(path)
    if call.method in ("mkdtemp", "TemporaryDirectory"):
        actor.files.make_folder(word, parents=True, exist_ok=True)
        return word if call.method == "mkdtemp" else Thing("tempdir", {"name": word})
    if call.method == "mktemp":
        return word
    opened = open_file(machine, word, "w")
    opened.state.temporary = call.method != "mkstemp" and call.named.get("delete", True) is True
    return (opened, word) if call.method == "mkstemp" else opened


def _clean_up(call: Call) -> None:
    call.machine.open_files.flush()
    call.machine.actor(quiet=True).files.remove(call.args[0].fields["name"], recursive=True, force=True)


def _file_input(call: Call) -> Value:
    machine, given = call.machine, call.arg(0, "files")
    words = [given] if isinstance(given, str | PathValue) else machine.members(given or Items(machine.argv[1:] or "-"))

    def lines() -> Value:
        for word in map(text_of, words):
            source = in_memory(machine.process.read_stdin() if word == "-" else access.read(machine, word))
            outer = machine.stdout
            if call.arg(1, "inplace"):
                machine.stdout = open_file(machine, word, "w")
            yield from machine.members(source)
            machine.stdout = outer

    return Lazy(lines())


def _descriptor(call: Call) -> Value:
    flags = call.arg(1, "flags")
    mode = derived() if not isinstance(flags, int) else "w" if flags & _FLAGS["O_TRUNC"] else "a" if flags & 3 else "r"
    return open_file(call.machine, call.text(0), mode)


def _standard(call: Call) -> Value:
    return (call.method == "stdout" and call.machine.stdout) or in_memory(channel=call.method)


FUNCTIONS: Library = {
    **under("builtins io codecs gzip bz2 lzma path", "open", _open),
    **dict.fromkeys(["os.fdopen", "io.FileIO", "gzip.GzipFile", "bz2.BZ2File", "lzma.LZMAFile"], _open),
    "os.open": _descriptor,
    **under("io", "StringIO BytesIO", lambda call: in_memory(call.text(0))),
    "io.TextIOWrapper": lambda call: call.arg(0),
    "builtins.print": _print,
    "builtins.input": lambda call: _read_line(call.machine.context.stdin or Stream.of(derived())).rstrip("\n"),
    "file.read": _read,
    "file.getvalue": lambda call: call.args[0].state.source.text,
    "file.readline": lambda call: _read_line(_source(call)),
    **under("file", "readlines __iter__", _lines),
    **under("file", "write writelines", _write),
    "os.write": _write,
    **under("file", "close __exit__", _close),
    "file.seek": _seek,
    "file.truncate": _truncate,
    "file.fileno": lambda call: call.args[0],
    **under("file", "flush reconfigure", lambda call: None),
    "shutil.copyfileobj": lambda call: write_to(call.machine, call.arg(1), read_all(call.machine, call.arg(0))),
    **under("path", "read_text read_bytes", _read_text),
    **under("path", "write_text write_bytes", _write_text),
    "path.touch": _touch,
    **under("tempfile", "mkdtemp mkstemp mktemp NamedTemporaryFile TemporaryDirectory", _temporary),
    **under("tempfile", "TemporaryFile SpooledTemporaryFile", lambda call: in_memory()),
    "tempfile.gettempdir": lambda call: "/tmp",
    "tempdir.__enter__": lambda call: call.args[0].fields["name"],
    **under("tempdir", "cleanup __exit__", _clean_up),
    **under("fileinput", "input FileInput", _file_input),
}
PROPERTIES: Library = {
    **under("sys", "stdin stdout stderr", _standard),
    **under("os", " ".join(_FLAGS), lambda call: _FLAGS[call.method]),
    "file.buffer": lambda call: call.args[0],
}
