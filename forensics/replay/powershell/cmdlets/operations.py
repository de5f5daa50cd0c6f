"""What the cmdlets and .NET both do to files."""

from forensics.replay.complaints import Reason
from forensics.replay.powershell.invocation import Invocation
from forensics.replay.powershell.values import Object, Table, Value, to_text
from forensics.replay.programs.destinations import settled
from forensics.replay.programs.transfers import Links, Policy, gather, place
from forensics.replay.status import Odds
from forensics.world.values import decoded, from_evidence, is_known, unknown
from parsers.snapshots.interface import Kind


def read_text(call: Invocation, word: str, *, swept: bool = False) -> str | None:
    content = call.process.files.read(word, swept=swept)
    return content and decoded(content)


def as_bytes(content: str) -> Value:
    """Bytes that are not known stay a hole, so that they can be followed."""
    return content.encode(errors="surrogateescape") if is_known(content) else content


def from_bytes(value: Value) -> str:
    if isinstance(value, list) and all(isinstance(each, int) and 0 <= each < 256 for each in value):
        value = bytes(each for each in value if isinstance(each, int))
    return from_evidence(value.decode(errors="surrogateescape")) if isinstance(value, bytes) else to_text(value)


def write(call: Invocation, word: str, content: str, *, append: bool = False) -> bool:
    """Where the name is not known, the rest of the call can still read the content back by the same word."""
    if not is_known(word):
        call.run.memory["pipe", word] = content
    return call.process.files.write(settled(call.process, word), content, append=append)


def met_no_trouble(call: Invocation) -> bool:
    """An error would have been printed, and none was."""
    return call.process.witnessed and not call.run.scene.complaints and call.run.call.exit_code == 0


def is_free(call: Invocation, word: str) -> bool:
    """For an operation that never replaces a file. If it goes ahead, nothing was there."""
    process = call.process
    target = process.files.operand(word, follow=False)
    if target is None:
        return True
    if target.refusal is Reason.EXISTS:
        call.world.learn(target.path)
    if target.node.witnessed and met_no_trouble(call):
        call.world.learn_absence(target.path)
    elif target.refusal is Reason.EXISTS or target.node.witnessed:
        process.fail(Odds.SURE if target.refusal else Odds.LIKELY)
        return False
    if not target.refusal:
        call.world.remove(target.path)
    return True


def move(call: Invocation, word: str, to: str, *, replace: bool) -> bool:
    files, to = call.process.files, settled(call.process, to)
    source = files.path(word, follow=False)
    if source and source == files.path(to, follow=False):
        return True  # at most the letter case changes
    old = files.node(to, follow=False)
    replaces = replace and not old.is_folder and not files.node(word).is_folder
    return (replaces or is_free(call, to)) and files.move(word, to)


def copy_file(call: Invocation, word: str, to: str, *, replace: bool) -> None:
    if replace or is_free(call, to):
        members = gather(call.process, word, links=Links.FOLLOWED, recursive=False)
        place(call.process, members, to, Policy(keeps_time=True))


def remove_folder(call: Invocation, word: str, *, recursive: bool) -> None:
    """A link goes, and not what it leads to. Without `recursive`, only an empty folder goes."""
    files, word = call.process.files, word.rstrip("/") or word
    path = files.path(word, follow=False)
    if recursive or files.node(word, follow=False).kind is Kind.LINK:
        files.remove(word, recursive=recursive)
    elif path:
        listing = call.world.children(path)
        if files.refusal(path) or any(node.exists for node in listing.nodes.values()):
            call.process.fail(Odds.LIKELY)
        elif listing.complete:
            files.remove(word, recursive=True)


def reader(call: Invocation, word: str) -> Object:
    """A stream or a `StreamReader`. Its text is the file's, for whatever it is handed to."""
    text = read_text(call, word) or ""
    methods = {
        "readtoend": lambda _: text,
        "readline": lambda _: unknown("a line", text),
        **dict.fromkeys(["close", "dispose"], lambda _: None),
    }
    return Object("IO.StreamReader", Table({"Content": text}), methods, text=text, shown=unknown("a stream"))


def writer(call: Invocation, word: str, *, append: bool) -> Object:
    """Opening it is what empties the file."""
    write(call, word, "", append=append)

    def add(inner: Invocation, end: str = "") -> None:
        write(inner, word, "".join(map(from_bytes, inner.arguments[:1])) + end, append=True)

    methods = {
        "write": add,
        "writeline": lambda inner: add(inner, inner.shell.newline),
        **dict.fromkeys(["close", "dispose", "flush"], lambda _: None),
    }
    return Object("IO.StreamWriter", methods=methods)
