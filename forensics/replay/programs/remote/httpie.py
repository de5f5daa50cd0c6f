"""HTTPie and xh."""

import re

from forensics.replay.options import parse_options
from forensics.replay.process import Process
from forensics.replay.programs.remote.addresses import parse_address
from forensics.replay.programs.remote.attempts import Signs, attempt, download
from forensics.replay.programs.remote.web import Request, netrc_password, read_attachment
from forensics.replay.status import FAILURE, Status

_VALUED = """a auth A auth-type o output p print s style P history-print session session-read-only pretty raw proxy
    timeout verify cert cert-key ssl max-redirects default-scheme boundary format-options bearer"""
_SIGNS = Signs(rejected=r"warning: HTTP \d{3}", failed=r"^(?:https?|xhs?): error", arrived=r"^HTTP/[\d.]+ \d{3}")
_ITEM = re.compile(r"((?:\\.|[^\\:=@])*)(:=@|==@|=@|:@|:=|==|[=@:])(.*)", re.S)


def httpie(process: Process) -> Status:
    options = parse_options(process.args, _VALUED)
    words = list(options.operands)
    method = words.pop(0) if len(words) > 1 and words[0].isalpha() and words[0] != "localhost" else ""
    if not words:
        return FAILURE
    url = "localhost" + words[0] if words[0].startswith(":") and not words[0].startswith("://") else words[0]
    scheme = "https" if process.name.endswith("s") else "http"
    address = parse_address(url if "://" in url[1:] else f"{scheme}://{url.removeprefix('://')}")
    body, headers = options.values("raw"), options.values("a", "auth", "bearer")
    for word in words[1:]:
        item = _ITEM.fullmatch(word)
        separator = item[2] if item else "="
        value = read_attachment(process, item[3].partition(";")[0]) if item and "@" in separator else word
        (headers if separator in (":", ":@", "==", "==@") else body).append(value)
    if process.context.stdin and not options.has("I", "ignore-stdin"):
        body += filter(None, [process.read_stdin()])
    if options.has("offline"):
        return process.prints_only(*headers, *body)
    if not options.has("a", "auth", "bearer", "ignore-netrc"):
        headers.append(netrc_password(process, address))
    tried = attempt(process, address.authority, _SIGNS)
    Request(address=address, method=method, body=body, headers=headers).record(tried)
    if output := options.value("o", "output"):
        tried.save(output, download(address.place))
    elif options.has("d", "download") and not process.files.node(address.file_name).exists:
        tried.save(address.file_name, download(address.place))
    else:
        process.print(download(address.place))
    return tried.status
