"""Spells a step as a call of whichever tool a release offers for it."""

import json
import re
from collections.abc import Collection

from tests.lab.scenario import Step

_CODE_MODE = "exec"
_SESSION_ID = re.compile(r'(?:session ID |session_id\\*":)(\d+)')


def call_item(step: Step, call_id: str, request: dict) -> dict:
    namespaces = _offered_tools(request)
    name, arguments = _call(step, namespaces, request)
    if step.js is None and name not in namespaces and _CODE_MODE in namespaces:
        script = f"const r = await tools.{name}({json.dumps(arguments, ensure_ascii=False)});\ntext(r);\n"
        name, arguments = _CODE_MODE, script
    item = {"name": name, "call_id": call_id}
    if namespaces.get(name) not in (None, "functions"):
        item["namespace"] = namespaces[name]
    if isinstance(arguments, str):
        return {"type": "custom_tool_call", "input": arguments, **item}
    return {"type": "function_call", "arguments": json.dumps(arguments), **item}


def _offered_tools(request: dict) -> dict[str, str | None]:
    """The namespace of each tool, by its name."""
    additions = (item for item in request["input"] if item.get("type") == "additional_tools")
    namespaces = {}
    for offer in request.get("tools") or [offer for item in additions for offer in item["tools"]]:
        if "tools" in offer:
            namespaces |= {tool["name"]: offer["name"] for tool in offer["tools"] if "name" in tool}
        elif "name" in offer:
            namespaces[offer["name"]] = None
    return namespaces


def _call(step: Step, tools: Collection[str], request: dict) -> tuple[str, dict | str]:
    if step.js is not None:
        return _CODE_MODE, step.js
    if step.tool:
        return step.tool, step.args
    if step.patch:
        if "apply_patch" in tools or _CODE_MODE in tools:
            return "apply_patch", step.patch
        return "shell", {"command": ["apply_patch", step.patch]}
    if step.stdin is not None:
        session = _SESSION_ID.findall(json.dumps(request["input"]))[-1]
        return "write_stdin", {"session_id": int(session), "chars": step.stdin, **step.args}
    if "shell" in tools:
        return "shell", {"command": ["bash", "-lc", step.cmd], **step.args}
    if "shell_command" in tools:
        return "shell_command", {"command": step.cmd, **step.args}
    return "exec_command", {"cmd": step.cmd, **step.args}
