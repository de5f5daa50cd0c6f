"""wget."""

from forensics.replay.effects import Assurance
from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process
from forensics.replay.programs.remote.addresses import Address, parse_address
from forensics.replay.programs.remote.attempts import Attempt, Signs, attempt, download, said
from forensics.replay.programs.remote.web import Request, cookies, netrc_password, read_attachment
from forensics.replay.status import FAILURE, Status
from forensics.world.values import describe, is_known, unknown
from parsers import paths

_VALUED = """a A B D e i I l o O P Q R t T U w X execute output-file append-output input-file base config tries timeout
    output-document progress dns-timeout connect-timeout read-timeout wait waitretry quota bind-address limit-rate user
    password directory-prefix cut-dirs http-user http-password header proxy-user proxy-password referer user-agent
    load-cookies save-cookies post-data post-file method body-data body-file certificate private-key ca-certificate
    ca-directory ftp-user ftp-password level accept reject accept-regex reject-regex domains exclude-domains
    include-directories exclude-directories max-redirect secure-protocol restrict-file-names retry-on-http-error"""
_SIGNS = Signs(
    unsent=r"^Connecting to .*\.\.\. failed|^ERROR: (?:cannot verify|The certificate)|^Unable to establish SSL"
    r"|^wget: (?:bad address|unable to resolve|can't connect|unrecognized option)|^BODY data file .* missing",
    rejected=r" ERROR \d{3}: |^wget: server returned error|Authentication Failed",
    failed=r"^wget: |\bfailed[:.]|ERROR|^Giving up",
    arrived=r"awaiting response\.\.\. \d{3}",
    unsent_codes=(2,),
    rejected_codes=(6, 8),
)
_IDENTITY = ("header", "password", "http-password", "ftp-password", "user", "http-user", "U", "user-agent", "referer")


def wget(process: Process) -> Status:
    options = parse_options(process.args, _VALUED, attached="n")
    if options.has("V", "version", "h", "help"):
        return process.prints_only()
    quiet = options.has("q", "quiet", "o", "output-file", "a", "append-output", "b", "background")
    body = options.values("post-data", "body-data")
    body += [read_attachment(process, word, quiet=quiet) for word in options.values("post-file", "body-file")]
    headers = [*options.values(*_IDENTITY), *(cookies(process, word) for word in options.values("load-cookies"))]
    listed = [url for word in options.values("i", "input-file") for url in (process.files.read(word) or "").split()]
    document, status = options.value("O", "output-document"), FAILURE
    for index, url in enumerate([*options.operands, *listed]):
        process.run.step()
        address = parse_address(url)
        tried = attempt(process, address.authority, _SIGNS, quiet=quiet)
        # It looks in .netrc unasked, but sends what it finds only to a server that demands a login.
        login = "" if options.has("no-netrc", "user", "http-user") else netrc_password(process, address)
        sent = [*headers, unknown("a login", login, intact=options.has("auth-no-challenge")) if login else ""]
        Request(address=address, method=options.value("method", default=""), body=body, headers=sent).record(tried)
        content = download(address.place) if tried.may_have_worked else ""
        if document == "-":
            process.print(content)
        elif document and not _keeps_existing(process, options, document):
            # It empties the file before it connects.
            process.files.write(document, content, append=index > 0 or options.has("c", "continue"))
        elif not document and not options.has("spider", "delete-after") and tried.may_have_worked:
            _save(tried, options, address, content)
        status = tried.status
    if not quiet:
        process.print(unknown("the progress of wget") * (process.context.stdout is process.run.terminal))
    for word in options.values("o", "output-file", "save-cookies"):
        if word != "-":
            process.files.write(word, unknown("what wget noted"))
    return status


def _keeps_existing(process: Process, options: Options, word: str) -> bool:
    return (options.has("no-clobber") or "c" in options.values("n")) and process.files.node(word).exists


def _save(tried: Attempt, options: Options, address: Address, content: str) -> None:
    process, folder = tried.process, options.value("P", "directory-prefix", default=".")
    process.files.make_folder(folder, parents=True, exist_ok=True)
    if options.has("r", "recursive", "m", "mirror", "p", "page-requisites", "x", "content-disposition"):
        scope = filter(None, [process.files.path(folder)])
        process.run.unresolved(f"the files that wget saved from {describe(address.place)}", *scope)
        return
    word = paths.join(folder, (address.file_name or "index.html") + address.query)
    if _keeps_existing(process, options, word):
        return
    if options.has("N", "timestamping"):
        fetched = not process.files.node(word).exists or said(process, r" saved \[")
        process.files.write(word, content, assurance=Assurance.FOLLOWS if fetched else Assurance.POSSIBLE)
        return
    # It numbers the new file sooner than replace an old one.
    name, number = word, 0
    while is_known(name) and not options.has("c", "continue") and process.files.node(name).witnessed:
        number += 1
        name = f"{word}.{number}"
    tried.save(name, content, append=True)
