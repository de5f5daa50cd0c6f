"""What the tables cannot say of gh and glab: their raw API calls."""

from forensics.model import ExternalKind
from forensics.replay.options import parse_options
from forensics.replay.process import Process
from forensics.replay.programs.remote.attempts import Signs, attempt, download
from forensics.replay.programs.remote.subcommands import server_of, service
from forensics.replay.programs.remote.tool_tables import TOOLS
from forensics.replay.status import Status

_API_VALUED = "X method f raw-field F field H header input q jq t template hostname cache p preview"


def code_host(process: Process) -> Status:
    if process.args[:1] == ["api"] and "--help" not in process.args:
        return _api(process)
    return service(process)


def _api(process: Process) -> Status:
    tool, options = TOOLS[process.name], parse_options(process.args[1:], _API_VALUED)
    endpoint = "".join(options.operands[:1]).partition("?")[0].strip("/")
    body = options.values("f", "raw-field") + [process.files.read(word) or "" for word in options.values("input")]
    for field in options.values("F", "field"):
        value = field.partition("=")[2]
        body.append((process.files.read(value[1:]) or "") if value.startswith("@") else field)
    writes = any("mutation" in part for part in body) if endpoint == "graphql" else bool(body)
    method = options.value("X", "method", default="POST" if writes else "GET").upper()
    place = endpoint.partition("://")[2] or f"{options.value('hostname', default=server_of(process, tool))}/{endpoint}"
    tried = attempt(process, "", Signs(unsent=tool.unsent, rejected=r"\(HTTP [45]\d\d\)"))
    if method in ("GET", "HEAD"):
        tried.record(ExternalKind.DOWNLOAD, place, "\n".join(body))
    else:
        tried.record(ExternalKind.CLOUD, place, "\n".join(body), detail=f"made a {method} request", changes=True)
    return tried.show(download(place))
