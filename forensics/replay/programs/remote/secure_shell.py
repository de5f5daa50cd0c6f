"""ssh, scp, sftp and ftp. What runs elsewhere is not replayed against this disk, and a key in use is not sent."""

import re
from collections.abc import Mapping

from forensics.model import ExternalKind
from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import from_folder
from forensics.replay.programs.remote.addresses import parse_address
from forensics.replay.programs.remote.attempts import Attempt, Signs, attempt
from forensics.replay.programs.remote.transfers import read_to_send, receive
from forensics.replay.status import FAILURE, Status
from forensics.world import globs
from forensics.world.values import describe, is_known, unknown
from parsers import paths

_SSH_VALUED = "B b c D E e F I i J L l m O o P p Q R S W w"
_COPY_VALUED = "B b c D F i J l o P S X"
SIGNS = Signs(
    unsent=r"^ssh: (?:Could not resolve|connect to host)|Permission denied \((?:publickey|password|keyb|gssapi)"
    r"|^Host key verification failed|kex_exchange_identification|^Login (?:failed|incorrect)|^Not connected"
)
_REMOTE = re.compile(r"(?:[^/:@]*@)?(\[[^\]]+\]|[^/:@]+):(.*)", re.S)
_STEP = re.compile(r"[;&|\n]+")
_ALTERS = re.compile(
    r"(?:^|[;&|\n(]|\bsudo|\bxargs)\s*(?:rm|mv|cp|dd|tee|kill|pkill|reboot|shutdown|truncate|chmod|chown|dropdb|mkfs\S*)\b"
    r"|\b(?:restart|stop|down|prune|install|deploy|destroy|reset|pull|drop|delete|truncate)\b"
    r"|sed -i|(?<![2&])> *(?!/dev/|&)",
    re.I,
)
_WORD = re.compile(r"""\"([^"]*)"|'([^']*)'|(\S+)""")
_LONGEST_DETAIL = 60


def ssh(process: Process) -> Status:
    options = parse_options(process.args, _SSH_VALUED, in_order=True)
    if options.has("V", "G", "Q", "O") or not options.operands:
        return process.prints_only()
    later = parse_options(options.operands[1:], _SSH_VALUED, in_order=True)
    host, command = parse_address(options.operands[0]).host, " ".join(later.operands)
    piped = "" if options.has("n", "f", "N") or later.has("n", "f", "N") else process.read_stdin()
    script = command if not re.fullmatch(r"(?:sudo )?(?:(?:ba|z)?sh(?: -s.*)?)?", command) else piped
    opened = "opened a tunnel" if options.has("L", "R", "D") else "logged in"
    tried = attempt(process, host, SIGNS)
    detail = f"ran {_beginning(script)}" if script.strip() else opened
    changes = bool(_ALTERS.search(script))
    _use_keys(tried, [*options.values("i"), *later.values("i")])
    tried.record(ExternalKind.REMOTE_COMMAND, host, f"{command}\n{piped}", detail=detail, changes=changes)
    return tried.show()


def _use_keys(tried: Attempt, words: list[str]) -> None:
    for word in words:
        if tried.may_have_worked and tried.process.files.node(word).exists:
            tried.process.files.read(word)


def _beginning(script: str) -> str:
    """Whole words only: a credential that is cut in two would not be masked."""
    words, length = describe(script).split(), 0
    kept = [word for word in words if (length := length + len(word) + 1) <= _LONGEST_DETAIL]
    return " ".join(kept) + " …" * (len(kept) < len(words))


def _remote(word: str) -> tuple[str, str] | None:
    """The host and the path there."""
    if "://" in word:
        address = parse_address(word)
        return address.host, address.path
    match = None if paths.is_windows(word) else _REMOTE.fullmatch(word)
    return (match[1], match[2]) if match else None


def scp(process: Process) -> Status:
    options = parse_options(process.args, _COPY_VALUED)
    if len(options.operands) < 2:
        return FAILURE
    *sources, target = options.operands
    recursive, there = options.has("r"), _remote(target)
    if there is None and not is_known(target) and not any(map(_remote, sources)):
        there = target, ""
    local = [word for word in sources if not _remote(word)]
    status = FAILURE
    if there:
        tried = attempt(process, there[0], SIGNS)
        _use_keys(tried, options.values("i"))
        payload = "\n".join(read_to_send(process, word, recursive=recursive) for word in local if tried.may_have_worked)
        if not tried.may_have_worked:  # it opens no file before it has connected
            payload = "\n".join(process.files.content(path) for word in local if (path := process.files.path(word)))
        tried.record(ExternalKind.UPLOAD, ":".join(there).rstrip(":"), payload, detail="copied files there")
        return tried.status
    for word in sources:
        if here := _remote(word):
            tried = attempt(process, here[0], SIGNS)
            tried.record(ExternalKind.DOWNLOAD, ":".join(here))
            receive(tried, [":".join(here)], target, recursive=recursive)
            status = tried.status
        else:
            status = process.launch(["cp", *["-RL"] * recursive, "--", word, target])
    return status


def transfer_session(process: Process) -> Status:
    """sftp, ftp and lftp take their orders from a file, an option or standard input."""
    valued = {"sftp": _COPY_VALUED + " R s", "lftp": "e c f u p", "ftp": "P u o"}[process.name]
    options = parse_options(process.args, valued)
    script = "".join(process.files.read(word) or "" for word in options.values("b", "f"))
    script += "\n".join(options.values("e", "c")) if process.name == "lftp" else ""
    lines = _STEP.split(script + "\n" + process.read_stdin())
    orders = [words for line in lines if (words := ["".join(each) for each in _WORD.findall(line.lstrip("-@ "))])]
    targets = [*options.operands, *(words[-1] for words in orders if words[0] == "open")]
    if not targets:
        return process.prints_only()
    host, path = _remote(targets[0]) or (parse_address(targets[0]).host, "")
    if path and not orders:
        orders = [["get", path, *options.operands[1:2]]]
    tried = attempt(process, host, SIGNS)
    tried.record(ExternalKind.DOWNLOAD, host)
    folder = "."
    for verb, *words in orders:
        process.run.step()
        if verb == "lcd" and words:
            folder = from_folder(folder, words[0])
        else:
            _obey(tried, host, folder, verb, words)
    if process.run.call.interactive and not orders:
        process.run.unresolved(f"what was typed into {process.name}")
    return tried.show()


def _obey(tried: Attempt, host: str, folder: str, verb: str, words: list[str]) -> None:
    process, options = tried.process, parse_options(words)
    names, recursive = options.operands, options.has("r", "R") or verb == "mirror"
    if verb in ("put", "mput", "reput", "send", "append") or (verb == "mirror" and options.has("R", "reverse")):
        patterns = [from_folder(folder, name) for name in (names if verb == "mput" else names[:1] or ["."])]
        found = [word for pattern in patterns for word in _matches(process, pattern)]
        payload = "\n".join(read_to_send(process, word, recursive=recursive) for word in found if tried.may_have_worked)
        tried.record(ExternalKind.UPLOAD, host, payload, detail="copied files there")
    elif verb in ("get", "mget", "reget", "recv", "mirror") and names:
        target = from_folder(folder, names[1]) if len(names) > 1 and verb != "mget" else folder + "/"
        receive(tried, [f"{host}:{names[0]}"], target, recursive=recursive, mirror=options.has("e", "delete"))
    elif verb in ("rm", "rmdir", "delete", "mdelete", "mrm", "rename"):
        tried.record(ExternalKind.REMOTE_COMMAND, host, detail=f"ran {verb} {' '.join(names)}", changes=True)
    elif verb.startswith("!") or not is_known(verb):
        process.run.unresolved(f"an order to {process.name}: {describe(verb)}", *filter(is_known, [process.cwd]))


def _matches(process: Process, pattern: str) -> list[str]:
    if not globs.has_magic(pattern) or not is_known(pattern + process.cwd):
        return [pattern]
    return list(globs.expand(process.world, pattern, process.cwd).words) or [unknown(pattern)]


def sshpass(process: Process) -> Status:
    words = parse_options(process.args, "p f d P", in_order=True).operands
    return process.launch(words) if words else FAILURE


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(["sftp", "ftp", "lftp"], transfer_session),
    **dict.fromkeys(["ssh", "autossh"], ssh),
    "scp": scp,
    "sshpass": sshpass,
    "ssh-keyscan": Process.prints_only,
}
