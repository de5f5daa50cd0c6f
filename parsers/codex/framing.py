"""How a call ended, from the text that Codex wraps around its output.

    Chunk ID: 1a2b3c                 Exit code: 0                {"output": "...", "metadata": {"exit_code": 0}}
    Wall time: 0.0495 seconds        Wall time: 0.1 seconds
    Process exited with code 0       Output:
    Output:

Only the start of an output is framing. A file that a command prints can imitate any of it.
"""

import re
from dataclasses import replace

from parsers.codex.fields import flatten, from_json, integer, mapping, sequence, string, unescape
from parsers.lazy import lazy_regex
from parsers.light import light
from parsers.records import Outcome, Progress, Refusal

# The command is quoted as for a shell, and what stands in its quotes is no framing either.
_QUOTED_COMMAND = r"""(?:[^'"`\\\n]++|'[^']*+'|"(?:[^"\\]++|\\(?s:.))*+"|\\.)*+"""
_HEADER = lazy_regex(
    rf"(?:Command: (?:{_QUOTED_COMMAND}|(?s:.*?))\n(?=Chunk ID: |Wall time: ))?"
    r"(?:Chunk ID: \w+\n)?(?:Exit code: (?P<code>-?\d{1,10})\n)?"
    r"Wall time: (?P<seconds>\d{1,9}(?:\.\d+)?) seconds\n"
    r"(?:Process exited with code (?P<exit>-?\d{1,10})\n)?(?:Process running with session ID (?P<process>\d{1,18})\n)?"
    r"(?:(?:Original token count|Total output lines): \d+\n)*Output:\n?"
)
_CUT_HEADER = lazy_regex(
    r"(?:Warning: truncated output \(original token count: \d+\)\n)?(?:Total output lines: \d+\n)?\n?"
)
_CUT = lazy_regex(
    r"…\d+ (?:tokens|chars) truncated…|\.\.\. \d+ bytes omitted \.\.\.|truncated for persistence \.\.\."
    r"|\[(?:\.\.\. )?(?:omitted \d+ |[Oo]utput truncated)"
)
_TIMED_OUT = lazy_regex(r"command timed out after \d+ milliseconds\n?")
_ABORTED = lazy_regex(r"(?:Wall time: [\d.]+ seconds\n)?(?:command )?aborted(?: by user(?: after [\d.]+s)?)?\s*\Z")
_OLD_DENIAL = lazy_regex(
    r"failed in sandbox(?: \w+ with execution error)?: (?:[^\n]*?exit code: (-?\d{1,10}), stdout: )?"
)
_DENIAL_END = lazy_regex(r"timed_out: (true|false) \}[^\"]{0,80}\Z")
_DENIAL_CODE = lazy_regex(r'(?<!\\)(?:\\\\)*+", output: ExecToolCallOutput \{ exit_code: (-?\d{1,10})')
_DENIAL_OUTPUT = lazy_regex(r'aggregated_output: StreamOutput \{ text: "((?:[^"\\]++|\\.)*+)"')
_NOT_STARTED = lazy_regex(
    rf"(?:exec_command failed(?: for `(?:{_QUOTED_COMMAND}|(?s:.*?))`)?|execution error): "
    r'(?:CreateProcess \{ message: ")?'
)
_DENIED = lazy_regex(r"(?:Codex\()?Sandbox ?\(?Denied")
_QUOTED_DENIAL = lazy_regex(r"Codex\(Sandbox\(Denied \{ output: ExecToolCallOutput \{ exit_code: (-?\d{1,10}),")
_REJECTED = lazy_regex(r'Rejected\(\\?"')
_REFUSALS = (
    (Refusal.RULE, r"`(?s:.*)` rejected: |blocked by policy|policy forbids|rm -f style"),
    (Refusal.POLICY, r"approval required by policy|approval policy is |[^\n]{0,80}rejected by user approval settings"),
    (Refusal.USER, r"(?:exec command |patch )?rejected by user|user (?:rejected|cancelled) MCP tool call"),
    (Refusal.REVIEWER, r"This action was rejected due to|[Aa]utomatic approval review "),
    (Refusal.HOOK, r"(?:Command|Tool call) blocked by \w+ hook|[\w ]{0,20}rejected by configuration"),
    (Refusal.POLICY, r"(?:exec command|patch) rejected"),
    (
        Refusal.INVALID,
        r"failed to parse function arguments|apply_patch verification failed|write_stdin failed"
        r"|unsupported (?:custom tool )?call|error: (?:invalid (?:hunk|patch)|Failed to find)",
    ),
)
_REFUSAL_PATTERNS = [(refusal, re.compile(pattern)) for refusal, pattern in _REFUSALS]
_NETWORK_DENIAL = lazy_regex(r'(?:[\w :{(\\"]{0,60}[" ])?Network access (?:to \S+ was blocked|was denied)')
_NO_PROCESS = lazy_regex(
    r"os error \d|Os \{ code|CreateProcess\w* failed|windows sandbox|[Ff]ailed to (?:spawn|create)"
)
_TOOL_ERROR = lazy_regex(r"failed to (?:read|open)|unable to (?:locate|access)|tool call (?:error|failed)|err: ")
_TOOL_HEADER = lazy_regex(r"Wall time: \d{1,9}(?:\.\d{1,9})? seconds\nOutput:\n{0,2}")
_SCRIPT_HEADER = lazy_regex(
    r"Script (?:(?P<state>completed|failed|terminated)|running with cell ID (?P<cell>\S+))\n"
    r"Wall time:? [\d.]+ seconds[^\n]*(?:\nOutput:)?\n?"
)
_SCRIPT_ERROR = "Script error:\n"
# All but the output is dropped, so the rest must have no room for a credential.
_PRINTED_RESULT = lazy_regex(
    r'\{"chunk_id":"\w{0,8}",(?:"(?:wall_time_seconds|exit_code|session_id|original_token_count)":[-+.\de]{1,24},){0,4}'
    r'"output":"(?:[^"\\]++|\\.)*+"\}'
)
_WRAPPED = lazy_regex(r'"(?:output|text)": ?"((?:[^"\\]++|\\.)*+)"?')


@light
class Result:
    outcome: Outcome = Outcome.UNKNOWN
    progress: Progress = Progress.MAY_HAVE_STARTED
    exit_code: int | None = None
    output: str | None = None
    whole: bool = False
    refusal: Refusal | None = None
    process: int | None = None  # the number under which it goes on running
    seconds: float = 0.0


@light
class ScriptResult:
    printed: list[str]
    framed: bool = True
    error: str | None = None
    cell: str | None = None  # the script is still running, and `wait` fetches more
    finished: bool = False  # it ran to its end, or to an error


def ended(exit_code: int | None, output: str, *, process: int | None = None, seconds: float = 0.0) -> Result:
    """The result of a command that started."""
    timed_out = _TIMED_OUT.match(output) if exit_code == 124 else None
    if timed_out:
        output = output[timed_out.end() :]
    cut = is_cut(output)
    if cut and (header := _CUT_HEADER.match(output)):
        output = output[header.end() :]
    stopped = timed_out or exit_code == -1 or (process is not None and exit_code is None)
    return Result(
        outcome=Outcome.UNKNOWN if exit_code is None else Outcome.FAILED if exit_code else Outcome.SUCCEEDED,
        progress=Progress.STARTED if stopped else Progress.FINISHED,
        exit_code=exit_code,
        output=output,
        whole=not cut,
        process=process if exit_code is None else None,
        seconds=seconds,
    )


def is_cut(output: str) -> bool:
    return ("truncated" in output or "omitted" in output) and bool(_CUT.search(output))


def command_result(text: str) -> Result:
    """For commands, input and patches."""
    if header := _HEADER.match(text):
        code, body = header["code"] or header["exit"], text[header.end() :]
        if code is None and not header["process"] and body.startswith("Success. Updated"):  # an intercepted patch
            return Result(outcome=Outcome.SUCCEEDED, progress=Progress.FINISHED, output=body, whole=True)
        exit_code = int(code) if code else None
        return ended(exit_code, body, process=integer(header["process"]), seconds=float(header["seconds"]))
    if text.startswith("{") and "output" in (wrapper := mapping(from_json(text))):
        details = mapping(wrapper.get("metadata"))
        exit_code, body = integer(details.get("exit_code")), string(wrapper["output"])
        if exit_code is None and body == "aborted":  # how the TypeScript CLI records a "no"
            return _refused(Refusal.USER)
        seconds = details.get("duration_seconds")
        seconds = seconds if isinstance(seconds, int | float) and 0 < seconds < 1e9 else 0.0
        return ended(exit_code, body, process=integer(wrapper.get("session_id")), seconds=seconds)
    return error_result(text)


def error_result(text: str) -> Result:
    """For the message that stands in for the result of a call that did not end in the ordinary way."""
    if denial := _OLD_DENIAL.match(text):
        if not denial[1]:
            progress = Progress.STARTED if re.search("time[d ]*out|signal", text[:200]) else Progress.FINISHED
            return Result(outcome=Outcome.FAILED, progress=progress, output=text[denial.end() :])
        return ended(int(denial[1]), text[denial.end() :].replace(", stderr: ", "", 1))
    if _ABORTED.match(text):
        return Result(progress=Progress.STARTED if "user" in text else Progress.MAY_HAVE_STARTED)
    if text.startswith("Success. Updated"):
        return Result(outcome=Outcome.SUCCEEDED, progress=Progress.FINISHED, output=text, whole=True)
    prefix = _NOT_STARTED.match(text)
    if prefix and _DENIAL_END.search(text[-120:]) and (code := _DENIAL_CODE.search(text, prefix.end())):
        output = _DENIAL_OUTPUT.search(text, code.end())
        return ended(int(code[1]), unescape(output[1]) if output else "")
    reason = text[prefix.end() :] if prefix else text
    if prefix and (code := _QUOTED_DENIAL.match(reason)):  # 0.98 quotes the whole record once more
        output = _DENIAL_OUTPUT.search(unescape(reason))
        return ended(int(code[1]), unescape(output[1])) if output else replace(ended(int(code[1]), ""), whole=False)
    if prefix and _DENIED.match(reason):  # it was cut, and what is left of it may be the command's own words
        return Result(outcome=Outcome.FAILED, progress=Progress.STARTED)
    if rejected := _REJECTED.match(reason):
        reason = reason[rejected.end() :]
    if _NETWORK_DENIAL.match(reason):  # it is worded as a refusal, but the command ran until it tried to connect
        return Result(outcome=Outcome.FAILED, progress=Progress.STARTED)
    if refusal := next((refusal for refusal, pattern in _REFUSAL_PATTERNS if pattern.match(reason)), None):
        return _refused(refusal)
    if prefix and (rejected or "CreateProcess" in prefix[0] or _NO_PROCESS.search(reason)):
        return _refused(Refusal.POLICY if rejected and not _NO_PROCESS.search(reason) else Refusal.INVALID)
    return Result()


def tool_result(text: str) -> Result:
    """For other tools. Their output is bare, so a refusal by Codex cannot be told from a tool that quotes one."""
    if header := _TOOL_HEADER.match(text):
        text = text[header.end() :]
    if len(text) < 500 and "\n" not in text.partition("\nReason: ")[0].rstrip():
        if (result := error_result(text)).refusal not in (None, Refusal.RULE):
            return Result()
        if _ABORTED.match(text):
            return result
        if _TOOL_ERROR.match(text):
            return Result(outcome=Outcome.FAILED, progress=Progress.FINISHED, output=text)
    if text.startswith("[{") and (parts := sequence(from_json(text))) and all(map(_is_mcp_part, parts)):
        text = flatten(parts)
    return Result(outcome=Outcome.SUCCEEDED, progress=Progress.FINISHED, output=text, whole=not is_cut(text))


def script_result(parts: list[str]) -> ScriptResult:
    """For `exec` and `wait`."""
    header = _SCRIPT_HEADER.match(parts[0]) if parts else None
    if header is None:
        return ScriptResult(printed=parts, framed=False)
    rest = parts[0][header.end() :]
    printed = [rest, *parts[1:]] if rest else parts[1:]
    if header["state"] != "failed":
        return ScriptResult(printed=printed, cell=header["cell"], finished=header["state"] == "completed")
    before, marker, error = (printed[-1] if printed else "").partition(_SCRIPT_ERROR)
    if not marker or marker in error:  # of two, one is the script's
        return ScriptResult(printed=printed, error="", finished=True)
    return ScriptResult(printed=[*printed[:-1], before] if before else printed[:-1], error=error, finished=True)


def unwrap_printed(text: str) -> str:
    """A script's text with the results that it printed as JSON decoded: after a literal `\\n`, no token is seen."""
    if _PRINTED_RESULT.fullmatch(text) and isinstance(output := mapping(from_json(text)).get("output"), str):
        return output
    if text.startswith("Exit code: ") and (header := _HEADER.match(text)):
        return text[header.end() :]
    return _WRAPPED.sub(lambda match: f"\n{unescape(match[1])}\n", text)


def _is_mcp_part(part: object) -> bool:
    return mapping(part).get("type") in ("text", "image", "audio", "resource", "resource_link")


def _refused(refusal: Refusal) -> Result:
    return Result(outcome=Outcome.BLOCKED, progress=Progress.NOT_STARTED, refusal=refusal)
