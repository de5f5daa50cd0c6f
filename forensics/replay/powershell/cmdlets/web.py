"""`Invoke-WebRequest`, `Invoke-RestMethod`, `Send-MailMessage` and `Net.WebClient`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from forensics.model import ExternalKind
from forensics.replay.effects import Assurance
from forensics.replay.powershell.cmdlets import operations
from forensics.replay.powershell.cmdlets.items import Item
from forensics.replay.powershell.cmdlets.targets import spelled
from forensics.replay.powershell.invocation import Cmdlet, Invocation, StaticMember
from forensics.replay.powershell.shell import ScriptError
from forensics.replay.powershell.values import Object, Table, Value, contents, items, to_text
from forensics.replay.programs.remote.addresses import parse_address
from forensics.replay.programs.remote.attempts import Attempt, Signs, attempt, download, said
from forensics.replay.programs.remote.web import Request
from forensics.world.values import unknown
from parsers import paths

_SIGNS = Signs(
    unsent=r"remote name could not be resolved|Unable to connect to the remote server|No such host is known"
    r"|Connection refused|actively refused it|SSL connection could not be established|create SSL/TLS secure channel"
    r"|forbidden by its access permissions|Name or service not known|Invalid URI",
    rejected=r"status code does not indicate success|The remote server returned an error",
    failed=r"^(?:\x1b\[[\d;]*m)*(?:Invoke-(?:WebRequest|RestMethod)|Send-MailMessage|iwr|irm|curl|wget) ?:"
    r"|Exception calling \"(?:Up|Down)load|WebException|HttpRequestException",
    arrived=r"^StatusCode +: \d{3}",
)


def _try(call: Invocation, authority: str) -> Attempt:
    """Its errors are terminating, so a `catch` hides them and `-ErrorAction` does not."""
    process = call.process
    process.context = replace(process.context, errors=call.shell.errors)
    told = said(process, _SIGNS.unsent) or said(process, _SIGNS.rejected)
    return attempt(process, authority, _SIGNS, quiet=bool(call.shell.trying) and not told)


def _conclude(call: Invocation, tried: Attempt) -> None:
    pending = tuple(tried.recorded) if tried.assurance is Assurance.POSSIBLE else ()
    if not call.run.decide(replace(tried.status, pending=pending)):
        raise ScriptError(unknown("why the request failed"))


def request(call: Invocation, url: str, method: str, body: Sequence[str], headers: Sequence[str]) -> str:
    """What came back."""
    if not call.process.status().ok:
        raise ScriptError("Could not read the file to send.")
    address = parse_address(url)
    tried = _try(call, address.authority)
    Request(address=address, method=method, body=body, headers=headers).record(tried)
    _conclude(call, tried)
    return download(address.place)


def _pairs(value: Value) -> list[str]:
    if isinstance(value, Table):
        return [f"{name}: {contents(each)}" for name, each in value.items()]
    return [] if value is None else [operations.from_bytes(value) if isinstance(value, bytes) else contents(value)]


def _attachment(call: Invocation, text: str) -> str:
    return call.process.files.read(spelled(call, text)) or ""


def invoke_request(call: Invocation) -> None:
    form = call.value("Form")
    fields = [each for value in form.values() for each in items(value)] if isinstance(form, Table) else items(form)
    body = [_attachment(call, each.word) if isinstance(each, Item) else contents(each) for each in fields]
    body += _pairs(call.value("Body") if call.input is None else call.input)
    body += [_attachment(call, text) for text in call.texts("InFile")]
    names = ("Headers", "Credential", "Token", "UserAgent", "WebSession")
    headers = [line for name in names for line in _pairs(call.value(name))]
    method = call.text("CustomMethod") or call.text("Method", "GET")
    content = request(call, call.text("Uri"), method, body, headers)
    if to := spelled(call, call.text("OutFile")):
        if call.process.files.node(to).is_folder:
            to = paths.join(to, parse_address(call.text("Uri")).file_name)
        operations.write(call, to, content, append=call.switch("Resume"))
    if to and not call.switch("PassThru"):
        return
    response = Object("WebResponseObject", Table({"Content": content, "RawContent": content}), text=content)
    call.emit(content if call.name == "Invoke-RestMethod" else response)


def send_mail(call: Invocation) -> None:
    files = [_attachment(call, to_text(each)) for each in call.values("Attachments")]
    if call.process.status().ok:
        tried = _try(call, call.text("SmtpServer"))
        payload = "\n".join([call.text("Subject"), call.text("Body"), *files])
        tried.record(ExternalKind.MESSAGE, ", ".join(call.texts("To")), payload, detail="sent an email")
        _conclude(call, tried)


def web_client(_: Invocation) -> Value:
    headers = Table()

    def add_header(call: Invocation) -> None:
        name, value = [*call.arguments, None, None][:2]
        headers[to_text(name)] = value

    collection = Object("Net.WebHeaderCollection", headers, {"add": add_header, "set": add_header})
    client = Object("Net.WebClient", Table({"Headers": collection}))

    def transfer(name: str, call: Invocation) -> Value:
        url, *rest = call.arguments or [""]
        body: list[str] = []
        if name.startswith("upload") and rest:
            body = [_attachment(call, to_text(rest[-1]))] if name == "uploadfile" else _pairs(rest[-1])
        method = to_text(rest[0]) if body and len(rest) > 1 else ""
        login = [*_pairs(headers), *_pairs(client.properties.get("Credentials"))]
        content = request(call, to_text(url), method, body, login)
        if name == "downloadfile" and rest:
            operations.write(call, spelled(call, to_text(rest[0])), content)
            return None
        return content

    names = [verb + noun for verb in ("download", "upload") for noun in ("string", "file", "data", "values")]
    client.methods = {name: partial(transfer, name) for name in names} | {"dispose": lambda _: None}
    return client


_REQUESTING = Cmdlet(
    invoke_request,
    "Uri",
    """Method CustomMethod|CM Body Form InFile OutFile Headers ContentType Credential Token Authentication UserAgent
    WebSession SessionVariable|SV Certificate CertificateThumbprint TimeoutSec|ConnectionTimeoutSeconds Proxy
    OperationTimeoutSeconds MaximumRedirection MaximumRetryCount RetryIntervalSec ProxyCredential TransferEncoding
    SslProtocol HttpVersion UnixSocket StatusCodeVariable ResponseHeadersVariable|RHV MaximumFollowRelLink|ML""",
    """UseBasicParsing UseDefaultCredentials SkipCertificateCheck SkipHeaderValidation SkipHttpErrorCheck NoProxy
    DisableKeepAlive ProxyUseDefaultCredentials PassThru Resume AllowUnencryptedAuthentication AllowInsecureRedirect
    PreserveAuthorizationOnRedirect PreserveHttpMethodOnRedirect FollowRelLink|FL""",
)
CMDLETS: Mapping[str, Cmdlet] = {
    "Invoke-WebRequest": _REQUESTING,
    "Invoke-RestMethod": _REQUESTING,
    "Send-MailMessage": Cmdlet(
        send_mail,
        "To Subject Body SmtpServer",
        "From Attachments Bcc Cc Credential Encoding Port Priority ReplyTo DeliveryNotificationOption",
        "BodyAsHtml UseSsl",
    ),
}
MEMBERS: Mapping[tuple[str, str], StaticMember] = {("net.webclient", "new"): web_client}
