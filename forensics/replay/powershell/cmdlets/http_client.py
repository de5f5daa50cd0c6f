"""`Net.Http.HttpClient`, with its contents and messages."""

from collections.abc import Mapping
from functools import partial

from forensics.replay.powershell.cmdlets.web import request
from forensics.replay.powershell.invocation import Invocation, StaticMember
from forensics.replay.powershell.values import Object, Table, Value, contents, to_text
from forensics.world.values import unknown

_METHODS = ("Get", "GetString", "GetByteArray", "GetStream", "Post", "Put", "Patch", "Delete")
_CONTENTS = ("string", "bytearray", "stream", "formurlencoded", "multipartformdata")
_HEADER_VALUES = ("authentication", "mediatype")


def _holder(call: Invocation, parts: list[Value]) -> Object:
    """All that matters of a content or of headers is the text that was put into it."""

    def add(inner: Invocation) -> None:
        parts.extend(inner.arguments)

    methods = {"add": add, "tryaddwithoutvalidation": add, "dispose": lambda _: None}
    return Object(call.name, Table({"Parts": parts}), methods)


def _content(call: Invocation) -> Value:
    content = _holder(call, list(call.arguments))
    content.properties["Headers"] = _holder(call, [])
    return content


def _message(call: Invocation) -> Value:
    method, address = [*call.arguments, None, None][:2]
    properties = Table({"Method": method, "RequestUri": address, "Headers": _holder(call, [])})
    return Object("Net.Http.HttpRequestMessage", properties)


def _task(result: Value) -> Object:
    awaiter = Object("TaskAwaiter", methods={"getresult": lambda _: result})
    return Object("Task", Table({"Result": result}), {"getawaiter": lambda _: awaiter, "wait": lambda _: None})


def _send(client: Object, method: str, call: Invocation) -> Value:
    address, body = [*call.arguments, None, None][:2]
    headers = [contents(client.properties["DefaultRequestHeaders"])]
    if isinstance(address, Object) and "RequestUri" in address.properties:
        message = address.properties
        address, body, method = message["RequestUri"], message.get("Content"), to_text(message["Method"])
        headers.append(contents(message["Headers"]))
    url = to_text(address)
    if "://" not in url and (base := to_text(client.properties.get("BaseAddress"))):
        url = f"{base.rstrip('/')}/{url.lstrip('/')}"
    sent = [contents(body)] if isinstance(body, Object) else []
    text = request(call, url, "GET" if method.startswith("Get") else method.upper(), sent, [*filter(None, headers)])
    if method.startswith("Get") and method != "Get":
        return _task(text)
    content = Object("Net.Http.HttpContent", methods={"readasstringasync": lambda _: _task(text)})
    methods = dict.fromkeys(["ensuresuccessstatuscode", "dispose"], lambda _: None)
    return _task(Object("Net.Http.HttpResponseMessage", Table({"Content": content}), methods, shown=unknown("a reply")))


def _client(call: Invocation) -> Value:
    client = Object("Net.Http.HttpClient", Table({"DefaultRequestHeaders": _holder(call, [])}))
    senders = {f"{method.lower()}async": partial(_send, client, method) for method in (*_METHODS, "Send")}
    client.methods = {**senders, "dispose": lambda _: None}
    return client


def _method(name: str, _: Invocation) -> Value:
    return name


MEMBERS: Mapping[tuple[str, str], StaticMember] = {
    ("net.http.httpclient", "new"): _client,
    ("net.http.httprequestmessage", "new"): _message,
    **{("net.http.httpmethod", name.lower()): partial(_method, name) for name in _METHODS},
    **{(f"net.http.{kind}content", "new"): _content for kind in _CONTENTS},
    **{(f"net.http.headers.{kind}headervalue", "new"): _content for kind in _HEADER_VALUES},
}
