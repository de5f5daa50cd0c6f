"""What a tool call asks for, from its name and its arguments."""

import re
import shlex
from dataclasses import field, replace

from parsers import paths
from parsers.codex.fields import Json, flatten, integer, mapping, sequence, string, strings, to_json
from parsers.codex.places import resolve
from parsers.light import light
from parsers.records import CallKind, Dialect, Posture, ToolUse

SHELL_TOOLS = frozenset({"shell", "container.exec", "local_shell", "shell_command", "exec_command", "unified_exec"})
WEB_TOOL = "web_search"
_PATCH_PROGRAMS = ("apply_patch", "applypatch")
_WEB_TOOLS = (WEB_TOOL, "web__run", "web.run")
# These run nothing and send nothing, so only their text is kept.
_BOOKKEEPING = re.compile(
    r"(?:\w{1,99}__)?(?:update_plan|request_user_input\w*|send_message_to_user\w*|tool_search|\w+_goal|js_repl_reset"
    r"|wait|wait_agent|list_agents|list_agent_models|close_agent)|clock__\w+"
)
_READING_MCP_TOOL = re.compile(r"read(?:_text|_media|_multiple)?_files?")
_POSIX_SCRIPT_FLAGS = re.compile(r"(?:(?:-l|--login) )?-l?cl?")
_POWERSHELL_SCRIPT_FLAGS = re.compile(r"(?:-no\w+ |-executionpolicy \w+ )*-c(?:ommand)?")
_SCRIPT_FLAGS = {
    Dialect.BASH: _POSIX_SCRIPT_FLAGS,
    Dialect.ZSH: _POSIX_SCRIPT_FLAGS,
    Dialect.POWERSHELL: _POWERSHELL_SCRIPT_FLAGS,
    Dialect.PWSH: _POWERSHELL_SCRIPT_FLAGS,
    Dialect.CMD: re.compile(r"(?:/[dsq] )*/c"),
}
_DIALECTS = {
    "bash": Dialect.BASH,
    "sh": Dialect.BASH,
    "dash": Dialect.BASH,
    "zsh": Dialect.ZSH,
    "powershell": Dialect.POWERSHELL,
    "pwsh": Dialect.PWSH,
    "cmd": Dialect.CMD,
}


@light
class Setting:
    """Where and under what rules a call is made."""

    cwd: str | None = None
    shell: str = ""
    posture: Posture = field(default_factory=Posture)

    def dialect(self, shell: str = "") -> Dialect:
        windows = paths.is_windows(self.cwd or "")
        named = _dialect_of(shell) or _dialect_of(self.shell)
        if named is Dialect.POWERSHELL and self.cwd and not windows:
            return Dialect.PWSH
        return named or (Dialect.POWERSHELL if windows else Dialect.BASH)


@light
class Request:
    kind: CallKind
    tool: str
    text: str
    cwd: str | None
    dialect: Dialect = Dialect.BASH
    text_known: bool = True
    interactive: bool = False
    elsewhere: str | None = None
    escalated: bool = False
    process: int | None = None  # for input: Codex's number for the process
    use: ToolUse | None = None

    @property
    def is_poll(self) -> bool:
        return self.kind is CallKind.INPUT and self.text_known and not self.text


def tool_name(name: str, namespace: str) -> str:
    """The name as code mode spells it."""
    return name if namespace in ("", "functions") else f"{namespace.removesuffix('__')}__{name}"


def request_of(tool: str, arguments: object, setting: Setting) -> Request | None:
    """None for a tool that only keeps the agent's own books."""
    fields = mapping(arguments)
    cwd = resolve(string(fields.get("workdir") or fields.get("working_directory")), setting.cwd)
    if tool == "write_stdin" or (tool == "unified_exec" and fields.get("session_id")):
        typed = string(fields.get("chars")) or " ".join(strings(fields.get("input")))
        return Request(kind=CallKind.INPUT, tool=tool, text=typed, cwd=cwd, process=integer(fields.get("session_id")))
    if tool in SHELL_TOOLS:
        return _shell_request(tool, arguments, cwd, setting)
    if tool in _PATCH_PROGRAMS:
        patch = string(arguments) or string(fields.get("input") or fields.get("patch"))
        elsewhere = re.match(r"\s*\*\*\* Begin Patch\s+\*\*\* Environment ID: (\S+)", patch)
        return Request(
            kind=CallKind.PATCH, tool=tool, text=patch, cwd=cwd, elsewhere=_remote(elsewhere and elsewhere[1])
        )
    if not tool.startswith("mcp__") and _BOOKKEEPING.fullmatch(tool):
        return None
    return Request(
        kind=CallKind.TOOL,
        tool=WEB_TOOL if tool in _WEB_TOOLS else tool,
        text=string(arguments) or to_json(arguments),
        cwd=cwd,
        elsewhere=_remote(fields.get("environment_id")),
        use=_use(tool, fields),
    )


def written_text(request: Request | None, arguments: object) -> str:
    """All that the model wrote in a call, decoded."""
    if request is None or request.kind is CallKind.TOOL:
        return flatten(arguments)
    fields = mapping(arguments)
    if "justification" not in fields and "env" not in fields:
        return request.text
    remarks = flatten([fields.get("justification"), fields.get("env")])
    return f"{request.text}\n{remarks}" if remarks else request.text


def argv_request(tool: str, argv: list[str], cwd: str | None) -> Request:
    """A script without the shell that wraps it, a patch, or else the arguments as one quoted line."""
    if len(argv) == 2 and argv[0] in _PATCH_PROGRAMS:
        return Request(kind=CallKind.PATCH, tool=tool, text=argv[1], cwd=cwd)
    dialect = _dialect_of(argv[0]) if len(argv) > 2 else None
    flags = " ".join(argv[1:-1]).lower()
    if dialect is Dialect.CMD and argv[1].lower() == "/c":
        text = " ".join(argv[2:])
    elif dialect and _SCRIPT_FLAGS[dialect].fullmatch(flags):
        text = argv[-1]
    else:
        text, dialect = shlex.join(argv), Dialect.BASH
    return Request(kind=CallKind.SHELL, tool=tool, text=text, cwd=cwd, dialect=dialect)


def _shell_request(tool: str, arguments: object, cwd: str | None, setting: Setting) -> Request:
    fields = mapping(arguments)
    command = fields.get("cmd", fields.get("command", fields.get("input")))
    if argv := strings(command):
        request = argv_request(tool, argv, cwd)
    else:
        known = isinstance(command, str)
        request = Request(
            kind=CallKind.SHELL,
            tool=tool,
            text=string(command) if known else string(arguments) or to_json(arguments),
            cwd=cwd,
            dialect=setting.dialect(string(fields.get("shell"))),
            text_known=known,
        )
    interactive = fields.get("tty") is True or tool == "unified_exec"
    elsewhere = _remote(fields.get("environment_id"))
    escalated = (
        fields.get("sandbox_permissions") == "require_escalated" or fields.get("with_escalated_permissions") is True
    )
    if interactive or elsewhere or escalated:
        return replace(request, interactive=interactive, elsewhere=elsewhere, escalated=escalated)
    return request


def _dialect_of(shell: str) -> Dialect | None:
    return _DIALECTS.get(shell.lower().replace("\\", "/").rpartition("/")[2].removesuffix(".exe"))


def _remote(environment: object) -> str | None:
    return None if environment == "local" else string(environment) or None


def _use(tool: str, fields: Json) -> ToolUse | None:
    named = tuple(filter(None, strings([fields.get("file_path"), fields.get("path"), *sequence(fields.get("paths"))])))
    if tool in ("read_file", "view_image"):
        return ToolUse(reads=named)
    if tool == "grep_files":
        return ToolUse(searches=named or (".",))
    if tool == "list_dir":
        return ToolUse()
    if tool == "multi_env_copy_file":
        local = _remote(fields.get("source_environment_id")) is None
        reads = tuple(strings([fields.get("source_path")])) if local else ()
        return ToolUse(reads=reads, destination=_remote(fields.get("target_environment_id")))
    if tool in _WEB_TOOLS:
        opened = (mapping(page).get("ref_id") for page in sequence(fields.get("open")))
        return ToolUse(destination=_first_url([fields.get("url"), *opened]) or "web search")
    if tool.startswith("mcp__"):
        server, _, name = tool.removeprefix("mcp__").rpartition("__")
        reads = named if _READING_MCP_TOOL.fullmatch(name) else ()
        return ToolUse(reads=reads, destination=_first_url([fields.get("url"), fields.get("uri")]) or server or name)
    if "mcp_resource" in tool:
        return ToolUse(destination=string(fields.get("server")) or None)
    return None


def _first_url(values: list[object]) -> str | None:
    return next((url for url in strings(values) if url.startswith(("http://", "https://"))), None)
