"""curl."""

import re
from dataclasses import replace
from itertools import groupby

from forensics.replay.effects import Assurance
from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process
from forensics.replay.programs.destinations import make_parent
from forensics.replay.programs.remote.addresses import Address, parse_address
from forensics.replay.programs.remote.attempts import Attempt, Signs, attempt, download
from forensics.replay.programs.remote.web import Request, cookies, netrc_password, read_attachment
from forensics.replay.status import FAILURE, LIKELY_SUCCESS, UNDECIDED, Status
from forensics.world.values import is_known, unknown
from parsers import paths

_VALUED = """A b c C d D e E F H K m o P Q r t T u U w x X y Y z abstract-unix-socket alt-svc aws-sigv4 cacert capath
    cert cert-type ciphers config connect-timeout connect-to continue-at cookie cookie-jar create-file-mode crlfile
    curves data data-ascii data-binary data-raw data-urlencode delegation dns-interface dns-servers doh-url dump-header
    engine etag-compare etag-save expect100-timeout form form-string ftp-account ftp-method ftp-port header hsts
    happy-eyeballs-timeout-ms hostpubmd5 hostpubsha256 interface json keepalive-time key key-type libcurl limit-rate
    local-port login-options mail-auth mail-from mail-rcpt max-filesize max-redirs max-time netrc-file noproxy
    oauth2-bearer output output-dir parallel-max pass pinnedpubkey preproxy proto proto-default proto-redir proxy
    proxy-cacert proxy-cert proxy-header proxy-key proxy-pass proxy-user pubkey quote range rate referer request
    request-target resolve retry retry-delay retry-max-time socks4 socks4a socks5 socks5-hostname speed-limit
    speed-time stderr time-cond tls-max tls13-ciphers trace trace-ascii unix-socket upload-file url url-query user
    user-agent variable write-out"""
_SIGNS = Signs(
    unsent=r"curl: \((?:[1-7]|26|35|58|60|67|77|97)\)|curl: option \S+: |curl: .*CONNECT"
    r"|curl: \(28\) (?:Failed to connect|Connection timed out|Resolving)",
    rejected=r"curl: \((?:22|47|52)\)",
    failed=r"curl: \(\d+\)|curl: option ",
    arrived=r"^(?:< )?HTTP/[\d.]+ [23]\d\d (?!Connection established)|completely (?:uploaded|sent off)",
    unsent_codes=(3, 5, 6, 7, 26, 35, 60, 77, 97),
    rejected_codes=(22, 47, 52),
)
_CONFIG_LINE = re.compile(r"""\s*(-{0,2}[\w.-]+)(?:\s*[=:]\s*|\s+|$)(?:"((?:\\.|[^"\\])*)"|(\S*))""")
_FORM_FILE = re.compile(r"""[^=]*=[@<](?:"([^"]*)"|([^;]*))""", re.S)
_OUTPUTS = ("o", "output", "O", "remote-name")


def curl(process: Process) -> Status:
    options = parse_options(process.args, _VALUED)
    if options.has("V", "version", "h", "help", "M", "manual"):
        return process.prints_only()
    options = _with_config(process, options)
    quiet = options.has("s", "silent") and not options.has("S", "show-error", "v", "verbose")
    status = FAILURE
    groups = [options]
    if any(word in ("--next", "-:") for word in process.args):
        parts = groupby(process.args, lambda word: word in ("--next", "-:"))
        groups = [parse_options(list(words), _VALUED) for is_divider, words in parts if not is_divider]
    for group in groups:
        status = _transfers(process, group, quiet)
    return status


def _with_config(process: Process, options: Options) -> Options:
    given = []
    for word in options.values("K", "config"):
        for line in (process.files.read(word) or "").splitlines():
            if match := _CONFIG_LINE.match(line):
                value = re.sub(r"\\(.)", r"\1", match[2]) if match[2] is not None else match[3]
                name = match[1] if match[1].startswith("-") else f"--{match[1]}"
                given += parse_options([name, value], _VALUED).given
            elif not is_known(line) and not line.lstrip().startswith("#"):
                process.run.unresolved(f"the options that curl read from {word}")
                given.append(("header", unknown("its options", line)))
    return Options([*given, *options.given], options.operands)


def _transfers(process: Process, options: Options, quiet: bool) -> Status:
    urls = [*options.operands, *options.values("url")]
    if any(map(is_known, urls)):  # a hole beside a real address is likelier to be more options
        urls = [url for url in urls if is_known(url) or "/" in url or "." in url]
    body, headers = _body(process, options, quiet), _headers(process, options, quiet)
    uploads = options.values("T", "upload-file")
    outputs = [value for name, value in options.given if name in _OUTPUTS]
    status = FAILURE
    for index, url in enumerate(urls):
        process.run.step()
        address = parse_address(url)
        output = outputs[index] if index < len(outputs) else None if options.has("remote-name-all") else "-"
        sent = [read_attachment(process, word, quiet=quiet) for each in uploads[index:][:1] for word in _files(each)]
        if address.scheme == "file":
            tried = Attempt(process, Assurance.FOLLOWS, LIKELY_SUCCESS)
            if sent:
                tried.save(address.path, "".join(sent))
            else:
                _deliver(tried, options, address, output, process.files.read(address.path) or "")
            status = tried.status
            continue
        if options.has("unix-socket", "abstract-unix-socket"):
            address = replace(address, authority="localhost")
        signs = _SIGNS
        if options.has("L", "location") and quiet:  # the failure may be that of the second request
            signs = replace(signs, unsent_codes=(3, 26)) if body or sent else signs
        tried = attempt(process, address.authority, signs, quiet=quiet)
        _request(process, options, address, [*body, *sent], headers).record(tried)
        _deliver(tried, options, address, output, download(address.place))
        for word in options.values("D", "dump-header", "c", "cookie-jar", "trace", "trace-ascii"):
            if word not in ("-", "%"):
                tried.save(word, unknown("what curl noted"))
        status = tried.status
    if not urls and options.has("K", "config"):
        return UNDECIDED
    return status


def _request(process: Process, options: Options, address: Address, body: list[str], headers: list[str]) -> Request:
    if options.has("n", "netrc", "netrc-optional", "netrc-file"):
        headers = [*headers, netrc_password(process, address, options.value("netrc-file"))]
    method = options.value("X", "request", default="PUT" if options.has("T", "upload-file") else "")
    if options.has("G", "get"):  # the data goes into the address
        return Request(address=address, method=method, headers=[*headers, *body])
    return Request(address=address, method=method, body=body, headers=headers)


def _files(word: str) -> list[str]:
    """`-T` has braces of its own, and two names for standard input."""
    before, brace, rest = word.partition("{")
    names, closed, after = rest.partition("}")
    return [before + name + after for name in names.split(",")] if brace and closed else ["-" if word == "." else word]


def _body(process: Process, options: Options, quiet: bool) -> list[str]:
    parts = []
    for name, value in options.given:
        if value is None:
            continue
        files: list[str] = []
        if name in ("d", "data", "data-ascii", "data-binary", "json"):
            files = [value[1:]] * value.startswith("@")
        elif name in ("data-urlencode", "url-query", "variable"):
            field, at, word = value.partition("@")
            files = [word] * bool(at and "=" not in field)
        elif name in ("F", "form"):
            if match := _FORM_FILE.match(value):
                files = [match[1]] if match[1] else match[2].split(",")
        elif name not in ("data-raw", "form-string"):
            continue
        parts += [read_attachment(process, word, quiet=quiet) for word in files] or [value]
    return parts


def _headers(process: Process, options: Options, quiet: bool) -> list[str]:
    headers = options.values("oauth2-bearer", "A", "user-agent", "e", "referer", "request-target")
    if not options.has("aws-sigv4", "digest", "ntlm", "negotiate"):  # these prove a password without sending it
        headers += options.values("u", "user")
    for value in options.values("H", "header"):
        headers.append(read_attachment(process, value[1:], quiet=quiet) if value.startswith("@") else value)
    for value in options.values("b", "cookie"):
        headers.append(value if "=" in value or not is_known(value) else cookies(process, value))
    return headers


def _deliver(tried: Attempt, options: Options, address: Address, output: str | None, content: str) -> None:
    process = tried.process
    if output == "-":
        process.print(content if tried.may_have_worked else "")
    elif name := output or (unknown("the name that the server gave") if options.has("J") else address.file_name):
        folder = options.value("output-dir")
        word = paths.join(folder, name) if folder else name
        if options.has("create-dirs") and "/" in word.lstrip("/") and tried.may_have_worked:
            make_parent(process, word)
        if not (options.has("no-clobber", "skip-existing") and process.files.node(word).exists):
            tried.save(word, content, append=options.has("C", "continue-at"))
    if options.has("w", "write-out"):
        process.print(unknown("what curl reported"))
