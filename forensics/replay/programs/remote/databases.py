"""Database clients. A password that is used to connect is no leak, so only the orders are payload."""

import re
from collections.abc import Mapping

from forensics.model import ExternalKind
from forensics.replay.effects import Assurance
from forensics.replay.hosts import is_loopback
from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.remote.addresses import parse_address
from forensics.replay.programs.remote.attempts import Attempt, Signs, attempt, said
from forensics.replay.programs.remote.database_orders import Writes, mongo_writes, sql_writes
from forensics.replay.status import LIKELY_SUCCESS, UNDECIDED, Status
from forensics.world.values import Origin, OriginKind, is_known, unknown
from parsers.light import light

_SIGNS = Signs(
    unsent=r"^\w+: error: (?:connection to|could not (?:connect|translate))|^ERROR (?:200[2356]|104[459]) "
    r"|^Mongo(?:Network|ServerSelection)Error|Authentication failed|^Could not connect to Redis|NOAUTH|WRONGPASS",
    failed=r"\bERROR\b|FATAL|\berror:|^\(error\)|^\w*Error\b|^ERR ",
)
_POSTGRES = "h host p port U username d dbname c command f file o output v set variable P pset F format L log-file"
_DUMP = "h host p port U username d dbname f file F format n schema N t table T j jobs Z E exclude-table role"
_MYSQL = "h host P port u user D database e execute S socket r result-file"
_MONGO = "host h port u username p password eval f file authenticationDatabase uri d db c collection o out"
_REDIS_READS = """ping info get mget keys scan type ttl pttl exists dbsize hget hmget hgetall hkeys hvals hlen hscan
    lrange llen lindex smembers scard sismember sscan zrange zrevrange zrangebyscore zcard zscore xrange xrevrange xlen
    xinfo xpending strlen memory monitor slowlog client select auth time echo object subscribe psubscribe role quit"""
_INCLUDED = re.compile(r"^\s*(?:\\ir?|\\include|source|\.read)\s+([^\s;]+);?", re.M)
_REDIRECTED = re.compile(r"""^\s*\.(?:backup|save|output|once)\s+(?:main\s+)?["']?([^\s"'|-][^\s"']*)""", re.M)


@light
class _Server:
    host: str
    database: str

    @property
    def place(self) -> str:
        return f"{self.host}/{self.database}".rstrip("/")


def _server(host: str | None, database: str | None) -> _Server:
    """`database` may be a whole connection string."""
    database = database or ""
    if "://" in database:
        address = parse_address(database)
        return _Server(address.host or "localhost", address.path.strip("/"))
    if "=" in database:
        settings = dict(word.split("=", 1) for word in database.split() if "=" in word)
        return _Server(settings.get("host", host or "localhost"), settings.get("dbname", ""))
    if not host and not is_known(database):
        return _Server(database, "")
    return _Server(host if host and not host.startswith("/") else "localhost", database)


def _postgres(process: Process, options: Options, database: str | None) -> _Server:
    exported = process.context.env
    host = options.value("h", "host") or exported.get("PGHOST")
    return _server(host, options.value("d", "dbname") or database or exported.get("PGDATABASE"))


def _order(process: Process, server: _Server, writes: Writes, text: str = "") -> Attempt:
    tried = attempt(process, server.host, _SIGNS)
    if writes.phrases:
        tried.record(ExternalKind.DATABASE, server.place, text, detail=writes.detail, changes=True)
    elif writes.doubtful:
        process.run.unresolved(f"what {process.name} was told to do")
        with process.run.perhaps():
            tried.record(ExternalKind.DATABASE, server.place, text, detail="ran orders that are not known")
    elif not is_loopback(server.host):
        tried.record(ExternalKind.DOWNLOAD, server.place, text, detail="read from the database")
    return tried


def _script(process: Process, commands: list[str], words: list[str]) -> str:
    parts = [*commands, *(process.files.read(word) or "" for word in words)]
    text = "\n;\n".join(parts) if parts else process.read_stdin()
    return _INCLUDED.sub(lambda match: f"{process.files.read(match[1]) or ''};", text)


def _report(tried: Attempt, word: str | None) -> Status:
    if not word or word == "-":
        return tried.show()
    tried.save(word, unknown(f"the output of {tried.process.name}"))
    return tried.status


def psql(process: Process) -> Status:
    options = parse_options(process.args, _POSTGRES)
    text = _script(process, options.values("c", "command"), options.values("f", "file"))
    server = _postgres(process, options, next(iter(options.operands), None))
    return _report(_order(process, server, sql_writes(text), text), options.value("o", "output"))


def postgres_tool(process: Process) -> Status:
    options = parse_options(process.args, _DUMP + " O owner" * (process.name == "createdb"))
    first, name = next(iter(options.operands), None), process.name
    server = _postgres(process, options, None if name == "pg_restore" else first)
    phrase = {"dropdb": f"dropped database {server.database}", "createdb": f"created database {server.database}"}.get(
        name
    )
    if name == "pg_restore":
        dump = process.files.read(first or "-") or ""
        if not options.has("d", "dbname"):
            return process.prints_only(dump)
        phrase = "dropped and restored the tables" if options.has("c", "clean") else "restored a dump"
    return _report(_order(process, server, Writes((phrase,) if phrase else ())), options.value("f", "file"))


def mysql(process: Process) -> Status:
    options = parse_options(process.args, _MYSQL, attached="p")
    words = options.operands
    if process.name.endswith("admin"):
        server = _server(options.value("h", "host"), None)
        return _order(
            process, server, sql_writes(" database ".join(words[:2]) * (words[:1] in (["drop"], ["create"])))
        ).show()
    server = _server(options.value("h", "host"), options.value("D", "database") or next(iter(words), None))
    text = "" if process.name.endswith("dump") else _script(process, options.values("e", "execute"), [])
    return _report(_order(process, server, sql_writes(text), text), options.value("r", "result-file"))


def mongo(process: Process) -> Status:
    options = parse_options(process.args, _MONGO)
    scripts = [word for word in options.operands if word.endswith(".js")]
    named = next((word for word in options.operands if word not in scripts), None)
    server = _server(options.value("host", "h"), options.value("uri", "d", "db") or named)
    if process.name in ("mongorestore", "mongoimport"):
        phrase = "dropped and restored the collections" if options.has("drop") else "imported documents"
        return _order(process, server, Writes((phrase,) * (not options.has("dryRun")))).show()
    text = _script(process, options.values("eval"), [*options.values("f", "file"), *scripts])
    return _order(process, server, mongo_writes(text), text).show()


def redis(process: Process) -> Status:
    options = parse_options(process.args, "h p a n u r i s user pass pattern eval rdb", in_order=True)
    server = _server(options.value("h"), options.value("u") or options.value("n"))
    piped = process.read_stdin() if options.has("x") or not options.operands else ""
    orders = [options.operands] if options.operands else [line.split() for line in piped.splitlines() if line.strip()]
    phrases = []
    for verb, *words in orders:
        verb = verb.lower() if is_known(verb) else verb
        if verb in ("flushall", "flushdb"):
            phrases.append("emptied every database" if verb == "flushall" else "emptied the database")
        elif verb in ("del", "unlink"):
            phrases.append(f"deleted key {' '.join(words[:3])}")
        elif verb not in _REDIS_READS.split() and "".join(words[:1]).lower() not in ("get", "list", "info"):
            phrases.append(f"ran {verb} {''.join(words[:1])}".strip())
    text = " ".join(options.operands) + piped
    return _order(process, server, Writes(tuple(phrases), options.has("eval")), text).show()


def sqlite(process: Process) -> Status:
    """The database is a file here, so that dropping a table is a loss like any other."""
    words = ["-" + word if re.fullmatch(r"-\w\w+", word) else word for word in process.args]
    options = parse_options(words, "cmd init separator newline nullvalue vfs")
    word, *commands = options.operands or [":memory:"]
    word = word.removeprefix("file:").partition("?")[0]
    text = (
        _script(process, commands, []) + ";\n" + _script(process, ["", *options.values("cmd")], options.values("init"))
    )
    writes, path = sql_writes(text), process.files.path(word)
    if re.search(r"^\s*\.(?:shell|system|open|restore|import)\b", text, re.M):
        return process.opaque()
    content = ""
    if word not in (":memory:", ""):
        if not process.files.node(word).absent and process.files.read(word) is None:
            return process.status()
        content = unknown(f"rows of {word}", origins=[Origin(OriginKind.FILE, path, intact=False)] if path else [])
        refused = options.has("readonly") or said(process, r"readonly database|unable to open database")
        if (writes.phrases or writes.doubtful) and not refused:
            sure = writes.phrases and not said(process, r"^(?:Parse error|Runtime error|Error)\b")
            assurance = Assurance.FOLLOWS if sure else Assurance.POSSIBLE
            changed = unknown("the changed database", content, text)
            process.files.write(word, changed, edit=not writes.destroys, assurance=assurance)
    for target in _REDIRECTED.findall(text):
        if target != "stdout":
            process.files.write(target, content)
    process.print(content or unknown("the output of sqlite3"))
    return LIKELY_SUCCESS if process.witnessed else UNDECIDED


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(["dropdb", "createdb", "pg_dump", "pg_dumpall", "pg_restore", "pg_isready"], postgres_tool),
    **dict.fromkeys(["mysql", "mariadb", "mysqldump", "mariadb-dump", "mysqladmin"], mysql),
    **dict.fromkeys(["mongosh", "mongo", "mongorestore", "mongoimport"], mongo),
    **dict.fromkeys(["redis-cli", "valkey-cli"], redis),
    "psql": psql,
    "sqlite3": sqlite,
}
