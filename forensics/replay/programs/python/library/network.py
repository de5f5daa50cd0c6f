"""Requests, sockets and mail."""

from collections.abc import Sequence
from dataclasses import replace

from forensics.model import ExternalKind
from forensics.replay.effects import Assurance
from forensics.replay.process import Process
from forensics.replay.programs.python.errors import Raised, exception
from forensics.replay.programs.python.library import access
from forensics.replay.programs.python.library.files import handle_of, in_memory, read_all
from forensics.replay.programs.python.machine import Call, Library, Machine, under, words
from forensics.replay.programs.python.values import Items, Table, Thing, Value, derived, text_of
from forensics.replay.programs.remote.addresses import parse_address
from forensics.replay.programs.remote.attempts import Attempt, attempt, download
from forensics.replay.programs.remote.web import Request
from forensics.replay.status import FAILURE, UNDECIDED

_VERBS = "get post put patch delete head options"
_UNSENT = words("""URLError ConnectionError ConnectError ConnectionRefusedError gaierror ConnectTimeout ProxyError
    SSLError SSLCertVerificationError MissingSchema InvalidURL PermissionError""")
_BROKEN_OFF = ("Connection aborted", "reset by peer", "Broken pipe", "Remote end closed")


def _try(machine: Machine, authority: str) -> Attempt:
    actor, shown = (
        Process(machine.run, replace(machine.context, stdin=None), machine.process.name),
        machine.crashes.here(),
    )
    machine.risks += 1
    if shown is None:
        return attempt(actor, authority)
    if shown.error == "HTTPError":
        return Attempt(actor, Assurance.FOLLOWS, FAILURE)
    if shown.error in _UNSENT and not machine.loops and not any(each in shown.message for each in _BROKEN_OFF):
        return Attempt(actor, Assurance.PREVENTED, FAILURE)
    return Attempt(actor, Assurance.POSSIBLE, UNDECIDED)


def _conclude(machine: Machine, tried: Attempt) -> None:
    if not tried.status.ok:
        shown = machine.crashes.here()
        if shown and not machine.loops:
            raise Raised(exception(shown.error, shown.message))
        if machine.handles("URLError") or machine.handles("ConnectionError"):
            raise Raised(exception("URLError" if machine.handles("URLError") else "ConnectionError", derived()))
        if tried.assurance is Assurance.PREVENTED and not shown:
            raise Raised(exception("ConnectionError", derived()))


def _contents(machine: Machine, value: Value, depth: int = 0) -> list[str]:
    """The texts in a body, with those of the open files in it."""
    if isinstance(value, Table | Items | tuple) and depth < 3:
        parts = [*value.items(), getattr(value, "rest", "")] if isinstance(value, Table) else value
        found = [text for each in machine.charged(parts) for text in _contents(machine, each, depth + 1)]
        is_pair = isinstance(value, tuple) and len(found) == 2
        joined = "=".join(found) if is_pair else "\n".join(found)
        return [machine.charged(derived(joined) if getattr(value, "doubtful", False) else joined)]
    return [] if value is None else [read_all(machine, value) if handle_of(value) else text_of(value)]


def _request(machine: Machine, url: str, method: str, body: Sequence[Value], headers: Sequence[Value]) -> Thing:
    address = parse_address(url)
    if address.scheme == "file":
        return in_memory(access.read(machine, address.path))
    sent, login = ([text for each in values for text in _contents(machine, each)] for values in (body, headers))
    tried = _try(machine, address.authority)
    Request(address=address, method=method, body=sent, headers=login).record(tried)
    _conclude(machine, tried)
    answer = download(address.place)
    response = in_memory(answer)
    response.fields = {"text": answer, "content": answer, "data": answer, "*": answer}
    return response


def _settings(call: Call) -> dict[str, Value]:
    return call.args[0].fields if isinstance(call.arg(0), Thing) else {}


def _requests(call: Call) -> Thing:
    session = _settings(call) if call.name.startswith("session.") else {}
    method, args = call.method, list(call.args[call.name.startswith("session.") :])
    if method in ("request", "stream"):
        method = text_of(args.pop(0) if args else call.named.get("method"))
    url = text_of(args[0] if args else call.named.get("url"))
    url = url if "://" in url else text_of(session.get("base_url", "")) + url
    extra = args[1:]
    body = [
        *extra * (method != "get"),
        *(call.named.get(name) for name in ("data", "json", "files", "content", "body")),
    ]
    login = [each.get(name) for each in (session, call.named) for name in ("headers", "auth", "params", "cookies")]
    return _request(call.machine, url, method, body, [*login, *extra * (method == "get")])


def _session(call: Call) -> Thing:
    return Thing("session", {"headers": Table(), **call.named})


def _prepare(call: Call) -> Thing:
    fields = {"full_url": call.text(0, "url"), "data": call.arg(1, "data"), "method": call.text(5, "method")}
    return Thing("request", {**fields, "headers": call.arg(2, "headers")}, state=[])


def _open_url(call: Call) -> Thing:
    shift = call.name.startswith("opener.")
    target, data = call.arg(shift, "url"), call.arg(shift + 1, "data")
    if not isinstance(target, Thing) or target.kind != "request":
        return _request(call.machine, text_of(target), "", [data], [])
    fields = target.fields
    body, headers = [data, fields["data"]], [fields["headers"], *target.state]
    return _request(call.machine, text_of(fields["full_url"]), text_of(fields["method"]), body, headers)


def _retrieve(call: Call) -> Value:
    answer = read_all(call.machine, _request(call.machine, call.text(0, "url"), "", [], []))
    if word := call.text(1, "filename"):
        access.write(call.machine, word, answer)
    return word or derived(), derived()


def _authority(host: Value, port: Value = None) -> str:
    if isinstance(host, tuple) and len(host) > 1:
        host, port = host[:2]
    return text_of(host) + (f":{port}" if isinstance(port, int) else "")


def _connection(call: Call) -> Thing:
    scheme = "https" if "HTTPS" in call.method else "http"
    return Thing("connection", state=f"{scheme}://{_authority(call.arg(0, 'host'), call.arg(1, 'port'))}")


def _send_request(call: Call) -> None:
    connection, body, headers = call.args[0], [call.arg(3, "body")], [call.arg(4, "headers")]
    url = connection.state + call.text(2, "url")
    connection.fields["response"] = _request(call.machine, url, call.text(1, "method"), body, headers)


def _socket(call: Call) -> Thing:
    if call.method in ("socket", "create_connection"):
        return Thing("channel", state=_authority(call.arg(0, "address")) if call.method != "socket" else derived())
    return Thing("channel", state=_authority(call.arg(0, "host", derived()), call.arg(1, "port")))


def _connect(call: Call) -> Value:
    call.args[0].state = _authority(call.arg(1), call.arg(2))
    call.machine.risks += 1
    return derived()


def _send(call: Call) -> Value:
    machine, is_mail = call.machine, call.method in ("sendmail", "send_message")
    authority = _authority(call.args[-1]) if call.method == "sendto" else call.args[0].state
    payload = "\n".join(text for each in call.inputs[1:] for text in _contents(machine, each))
    tried = _try(machine, authority)
    tried.record(ExternalKind.MESSAGE if is_mail else ExternalKind.UPLOAD, authority, payload)
    _conclude(machine, tried)
    return derived()


def _answer(call: Call) -> Value:
    return call.args[0].fields.get("text") or derived(call.args[0])


FUNCTIONS: Library = {
    **under("requests httpx session", f"{_VERBS} request stream", _requests),
    **under("requests httpx aiohttp urllib3", "Session session Client AsyncClient ClientSession PoolManager", _session),
    **under("file", "json iter_content iter_lines iter_bytes", _answer),
    "urllib.request.Request": _prepare,
    "request.add_header": lambda call: call.args[0].state.append(tuple(call.args[1:])),
    **dict.fromkeys(["urllib.request.urlopen", "opener.open"], _open_url),
    "urllib.request.build_opener": lambda call: Thing("opener"),
    "urllib.request.urlretrieve": _retrieve,
    **under("http.client", "HTTPConnection HTTPSConnection", _connection),
    "connection.request": _send_request,
    "connection.getresponse": lambda call: call.args[0].fields.get("response", derived()),
    **under("socket smtplib ftplib", "socket create_connection SMTP SMTP_SSL FTP FTP_TLS", _socket),
    **under("channel", "connect connect_ex", _connect),
    **under("channel", "send sendall sendto sendfile sendmail send_message storbinary storlines", _send),
    "channel.recv": lambda call: download(call.args[0].state),
    **under(
        "email.mime.text email.mime.application", "MIMEText MIMEApplication", lambda call: call.unknown(intact=True)
    ),
}
