"""Replays a subcommand of any tool in the tables."""

import re

from forensics.model import ExternalKind
from forensics.replay.effects import Assurance
from forensics.replay.options import Options
from forensics.replay.process import Process
from forensics.replay.programs.remote.addresses import parse_address
from forensics.replay.programs.remote.attempts import Attempt, Signs, attempt, download
from forensics.replay.programs.remote.tool_tables import TOOLS, Subcommand, Tool
from forensics.replay.programs.remote.vaults import from_own_store, handed_out, served
from forensics.replay.status import LIKELY_SUCCESS, Status
from forensics.world.values import is_known, unknown
from parsers import paths

_KINDS = {"messages": ExternalKind.MESSAGE, "uploads": ExternalKind.UPLOAD, "publishes": ExternalKind.PUBLISH}
_KINDS |= {"runs": ExternalKind.REMOTE_COMMAND, "databases": ExternalKind.DATABASE}
_LOGIN_OPTION = re.compile(
    r"(?:[\w-]+-)?(?:token|auth|url|uri|server|profile|kubeconfig|account-key|connection-string|client-key|api-key)"
)
_NAMING_OPTION = re.compile(r"(?:[\w-]+-)?(?:name|ids?|identifier|bucket)")
_FILE_REFERENCE = re.compile(r"(?:[^=]*=)?(?:fileb?://|@(?=[\w.~-]*[./]|-$))(.+)", re.S)
_TAKES_INPUT = re.compile(r"secret.(?:set|put|bulk|import)|secrets import|env add|variable set|gist|snippet|exec$")
_PAST = {"rm": "removed", "rmi": "removed image", "rb": "removed bucket", "mb": "made bucket", "up": "deployed"}
_PAST |= {"down": "took down", "run": "ran", "exec": "ran a command in", "send": "sent", "undo": "undid"}
_PAST |= {"stop": "stopped", "drop": "dropped", "rollback": "rolled back", "cancel": "cancelled", "del": "deleted"}
_PAST |= {"submit": "submitted", "transfer": "transferred", "tag": "tagged", "ssh": "ran a command on"}
_PAST |= {verb: verb for verb in ("put", "set", "unset", "reset")}
_MOST_NAMES = 4


def service(process: Process) -> Status:
    tool = TOOLS[process.name]
    return perform(process, tool, tool.parse(process.args))


def perform(process: Process, tool: Tool, options: Options) -> Status:
    if options.has("help", "version") or "-h" in process.args[-1:] or "help" in options.operands[-1:]:
        return process.prints_only()
    if (status := from_own_store(process, list(options.operands))) is not None:
        return status
    command = tool.subcommand(options.operands)
    if command is None or command.does == "opaque":
        return process.opaque()
    if command.does == "token":
        process.print(handed_out(tool.token) + "\n")
        return LIKELY_SUCCESS
    sent = _sent(process, tool, options, command)
    if command.does == "settles" or is_dry_run(tool, options) or (command.does == "reads" and tool.local):
        return process.prints_only(sent if is_dry_run(tool, options) else "")
    tried, place = connect(process, tool, options)
    if command.does == "reads":
        tried.record(ExternalKind.DOWNLOAD, place, detail=f"read with {process.name} {command.phrase}")
        if command.phrase in tool.saves:
            tried.save(next(iter(command.rest), tool.saves[command.phrase]), download(place))
        return tried.show(served(process, command.phrase, command.rest) if tried.may_have_worked else None)
    kind = _KINDS.get(command.does) or ExternalKind(tool.kind)
    changes = command.does not in ("runs", "starts")
    payload = "" if tool.local else sent
    tried.record(kind, place, payload, detail=_detail(process, tool, options, command), changes=changes)
    if tried.may_have_worked and tool.state and process.files.node(tool.state).exists:
        process.files.write(tool.state, unknown("the new state"), edit=True, assurance=Assurance.POSSIBLE)
    if tool.runs_project_code:  # whose database may be a file
        process.opaque()
    return tried.show()


def connect(process: Process, tool: Tool, options: Options) -> tuple[Attempt, str]:
    """The attempt, and where it leads."""
    chosen = options.value(*tool.place_options.split())
    address = parse_address(chosen) if chosen and "://" in chosen else None
    server = server_of(process, tool)
    place = address.place if address else f"{server} ({chosen})" if chosen else server
    host = address.authority if address else ""
    return attempt(process, host, Signs(unsent=tool.unsent), local=tool.local), place


def server_of(process: Process, tool: Tool) -> str:
    """Only what the script itself set counts, since the log does not say what was inherited."""
    given = next(filter(None, map(process.context.env.get, tool.place_variables.split())), None)
    return parse_address(given).place if given else tool.place


def is_dry_run(tool: Tool, options: Options) -> bool:
    names = ("dry-run", "dryrun", *tool.dry_options.split())
    return any(name in names and value not in ("none", "false") for name, value in options.given)


def _sent(process: Process, tool: Tool, options: Options, command: Subcommand) -> str:
    """Its arguments, short of those that say where to go and who is asking, and the files that they name."""
    first_file = tool.file_operands.get(command.phrase, len(command.rest))
    values, connecting = command.rest[:first_file], f"{tool.place_options} {tool.login_options}".split()
    files = [word.partition("#")[0] for word in command.rest[first_file:]]
    for name, value in options.given:
        if value and name in tool.file_options.split() and "://" not in value:
            files.append(value.rpartition("=")[2])
        elif value and not _LOGIN_OPTION.fullmatch(name) and name not in connecting:
            values.append(value)
    files += [match[1] for value in values if (match := _FILE_REFERENCE.fullmatch(value))]
    contents = [content for word in files for content in _contents(process, word)]
    # Any other subcommand leaves its input to the loop that it stands in.
    piped = process.context.stdin and not files and _TAKES_INPUT.search(command.phrase) and not options.has("b", "body")
    return "\n".join([*values, *contents, process.read_stdin() if piped else ""])


def _contents(process: Process, word: str) -> list[str]:
    node = process.files.node(word)
    if node.is_folder:
        return [content for _, content in process.files.sweep(word)]
    # One letter means a file to one subcommand, and something else to the next.
    if word == "-" or node.exists or (not node.absent and ("." in word or "/" in word or not is_known(word))):
        return [process.files.read(word) or ""]
    return [word]


def _detail(process: Process, tool: Tool, options: Options, command: Subcommand) -> str:
    named = [
        value
        for name, value in options.given
        if value and (_NAMING_OPTION.fullmatch(name) or name in tool.name_options.split())
    ]
    # What follows an equals sign, or the name of a secret, is a value.
    rest = command.rest[: 1 if command.does == "runs" or re.search("secret|env|config", command.phrase) else None]
    names = [word.partition("=")[0] for word in (*rest, *named) if " " not in word][:_MOST_NAMES]
    if command.phrase in tool.phrases:
        return " ".join([tool.phrases[command.phrase], *names])
    *groups, last = command.words[:-1] + command.words[-1].split(":")
    verb, *nouns = last.split("-")
    subject = [*groups, *nouns, *names] or [tool.object.format(folder=paths.basename(process.cwd))]
    return " ".join([_past(verb), *subject]).strip()


def _past(verb: str) -> str:
    return _PAST.get(verb) or re.sub(r"(?<=[^aeiou])y$", "i", verb).removesuffix("e") + "ed"
