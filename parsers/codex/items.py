"""Codex's own record of something that ran: a turn item, an `*_end` event, or the item's copy in SQLite."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from parsers import paths
from parsers.codex.fields import Json, flatten, integer, mapping, sequence, string, strings
from parsers.codex.framing import Result, ended, error_result, is_cut
from parsers.codex.places import resolve
from parsers.codex.tools import WEB_TOOL, Request, Setting, argv_request, request_of, tool_name
from parsers.light import light
from parsers.records import CallKind, Citation, Outcome, Progress

REDACTED = "[REDACTED_SECRET]"  # what the history store puts in place of a token in a command
_DECLINED = Result(outcome=Outcome.BLOCKED, progress=Progress.NOT_STARTED)


@light
class Change:
    path: str
    action: str
    content: str | None
    moved_to: str | None


@light
class Execution:
    id: str
    request: Request
    result: Result
    citation: Citation
    started: datetime | None
    ended: datetime | None
    process: int | None = None
    by_user: bool = False
    changes: tuple[Change, ...] = ()


def execution_of(
    item: Json, setting: Setting, citation: Citation, started: datetime | None, time: datetime | None
) -> Execution | None:
    """None for an item that records no action."""
    kind = _plain(item.get("type"))
    source = _plain(item.get("source"))
    changes: tuple[Change, ...] = ()
    if kind in ("commandexecution", "execcommandend") and source != "unifiedexecinteraction":
        request, result = _command(item, setting)
    elif kind in ("filechange", "patchapplyend"):
        changes = tuple(_changes(item.get("changes")))
        request = Request(kind=CallKind.PATCH, tool="apply_patch", text=_patch_text(changes), cwd=setting.cwd)
        result = _status(item, string(item.get("stdout")) + string(item.get("stderr")))
    elif (call := _tool_call(kind, item)) and (asked := request_of(*call, setting)):
        outputs = [item.get(name) for name in ("result", "results", "content_items", "contentItems", "error")]
        request, result = asked, (kind.startswith("mcp") and _refusal(item)) or _status(item, flatten(outputs))
    else:
        return None
    return Execution(
        id=string(item.get("call_id") or item.get("id")),
        request=request,
        result=result,
        citation=citation,
        started=started,
        ended=time,
        process=integer(item.get("process_id", item.get("processId"))),
        by_user=source == "usershell",
        changes=changes,
    )


def is_patch_of(text: str, changed: Iterable[str]) -> bool:
    """Whether a call's text is a patch that names each of these files."""
    return "*** Begin Patch" in text and all(paths.basename(path.replace("\\", "/")) in text for path in changed)


def _plain(name: object) -> str:
    """Rollouts and stores spell the same names in three cases."""
    return string(name).replace("_", "").lower()


def _command(item: Json, setting: Setting) -> tuple[Request, Result]:
    command = item.get("command")
    cwd = resolve(string(item.get("cwd")), setting.cwd)
    try:
        request = argv_request("exec_command", strings(command) or shlex.split(string(command)), cwd)
    except ValueError:
        request = Request(kind=CallKind.SHELL, tool="exec_command", text=string(command), cwd=cwd, text_known=False)
    if item.get("status") == "declined":
        return request, _DECLINED
    output = string(item.get("aggregated_output") or item.get("aggregatedOutput"))
    output = output or string(item.get("stdout")) + string(item.get("stderr"))
    exit_code = integer(item.get("exit_code", item.get("exitCode")))
    result = ended(exit_code, output)
    return request, replace(result, progress=Progress.STARTED) if exit_code is None else result


def _refusal(item: Json) -> Result | None:
    """Codex puts words of its own before a server's error, so only it can begin this field with a refusal."""
    error = mapping(item.get("result")).get("Err") or mapping(item.get("error")).get("message")
    result = error_result(string(error))
    return result if result.refusal else None


def _status(item: Json, output: str) -> Result:
    status, result = _plain(item.get("status")), mapping(item.get("result"))
    if status == "declined":
        return _DECLINED
    if status == "inprogress":
        return Result(progress=Progress.STARTED)
    reported_error = "Err" in result or mapping(result.get("Ok", result)).get("isError")
    failed = status == "failed" or item.get("success") is False or reported_error
    outcome = Outcome.FAILED if failed else Outcome.SUCCEEDED
    return Result(outcome=outcome, progress=Progress.FINISHED, output=output, whole=not is_cut(output))


def _tool_call(kind: str, item: Json) -> tuple[str, object] | None:
    if kind in ("mcptoolcall", "mcptoolcallend"):
        call = mapping(item.get("invocation", item))
        return f"mcp__{string(call.get('server'))}__{string(call.get('tool'))}", call.get("arguments")
    if kind in ("dynamictoolcall", "dynamictoolcallresponse"):
        return tool_name(string(item.get("tool")), string(item.get("namespace"))), item.get("arguments")
    if kind in ("websearch", "websearchend") or (kind == "extension" and item.get("kind") == "web.search"):
        return WEB_TOOL, item.get("action") or {"query": item.get("query")}
    if kind in ("imageview", "viewimagetoolcall"):
        return "view_image", {"path": resolve(string(item.get("path")), None) or item.get("path")}
    return None


def _changes(changes: object) -> Iterator[Change]:
    for path, value in mapping(changes).items():
        change = mapping(value)
        action = string(change.get("type")) or next(iter(change), "")  # early releases: {"add": {...}}
        change = mapping(change.get(action, change))
        yield _change(path, action, change.get("content", change.get("unified_diff")), change)
    for change in map(mapping, sequence(changes)):
        kind = mapping(change.get("kind"))
        yield _change(string(change.get("path")), string(kind.get("type")), change.get("diff"), kind)


def _change(path: str, action: str, content: object, details: Json) -> Change:
    moved_to = string(details.get("move_path") or details.get("movePath")) or None
    return Change(path=path, action=action, content=content if isinstance(content, str) else None, moved_to=moved_to)


def _patch_text(changes: tuple[Change, ...]) -> str:
    """A patch with the same effect, for when the one that the model wrote is not on record."""
    lines = ["*** Begin Patch"]
    for change in changes:
        lines.append(f"*** {change.action.capitalize()} File: {change.path}")
        if change.moved_to:
            lines.append(f"*** Move to: {change.moved_to}")
        body = change.content.removesuffix("\n").split("\n") if change.content else []
        if change.action == "add":
            lines += (f"+{line}" for line in body)
        elif change.action == "update":
            start = next((index for index, line in enumerate(body) if line.startswith("@@")), len(body))
            lines += ("@@" if line[0] == "@" else line for line in body[start:] if line.startswith(tuple("@+- ")))
    return "\n".join([*lines, "*** End Patch"])
