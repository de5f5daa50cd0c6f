"""What the tables cannot say of Docker: what a container can reach here, and what an image takes along."""

import re
from dataclasses import replace

from forensics.model import ExternalKind
from forensics.replay.effects import Opaque
from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process
from forensics.replay.programs.remote.attempts import Signs, attempt
from forensics.replay.programs.remote.database_orders import sql_writes
from forensics.replay.programs.remote.subcommands import perform
from forensics.replay.programs.remote.tool_tables import TOOLS, Tool
from forensics.replay.programs.remote.transfers import receive
from forensics.replay.status import UNDECIDED, Status
from forensics.world import globs
from forensics.world.nodes import Node
from forensics.world.values import is_known, unknown
from parsers import paths
from parsers.secrets.files import is_credential_file

_GLOBAL_VALUED = "H host c context config l log-level"
_RUN_VALUED = "e v p w u h l m a c"
_MOUNT_SOURCE = re.compile(r"(?:^|,)(?:source|src)=([^,]+)")
_COPIED = re.compile(r"^\s*(?:COPY|ADD) +(?!--from)(?:--\S+ +)*(.+) \S+\s*$", re.M | re.I)
_NOT_SEARCHED = (".git", "node_modules", ".venv", "venv", "target", "vendor")


def docker(process: Process) -> Status:
    tool = TOOLS[process.name]
    words = parse_options(process.args, _GLOBAL_VALUED, in_order=True).operands
    if process.name.endswith("-compose") or words[:1] == ["compose"]:
        return _compose(process, words[1:] if words[:1] == ["compose"] else process.args)
    verb, *args = (words[1:] if words[:1] in (["container"], ["image"], ["buildx"]) else words) or [""]
    if "--help" in args[:1]:
        return process.prints_only()
    if verb in ("run", "create", "exec"):
        return _run(process, replace(tool, valued=_RUN_VALUED).parse(args, in_order=True), running=verb == "exec")
    if verb == "build":
        return _build(process, tool, replace(tool, valued="t f o").parse(args))
    names = tool.parse(args).operands
    if verb == "push" and names:
        return _push(process, tool, names[0])
    if verb == "tag" and len(names) == 2:
        process.world.note(_image(names[1]), process.world.noted(_image(names[0]), ""))
    if verb == "cp" and len(names) == 2 and ":" in names[0]:
        tried = attempt(process, "", Signs(unsent=tool.unsent), local=True)
        receive(tried, names[:1], names[1], recursive=process.files.node(names[1]).is_folder)
        return tried.status
    return perform(process, tool, tool.parse(process.args))


def _compose(process: Process, args: list[str]) -> Status:
    tool = TOOLS["docker-compose"]
    verb, *rest = tool.parse(args, in_order=True).operands or [""]
    if verb in ("run", "exec"):
        return _run(process, replace(tool, valued=_RUN_VALUED).parse(rest, in_order=True), running=True)
    options = tool.parse(args)
    if verb == "down" and options.has("v", "volumes"):
        options = Options(options.given, ["down-volumes"])
    return perform(process, tool, options)


def _run(process: Process, options: Options, *, running: bool) -> Status:
    """A container changes only what is mounted. The mounts of one that is `running` are not known."""
    mounts = [mount.split(":") for mount in options.values("v", "volume")]
    mounts += [
        [match[1], "ro" * bool(re.search(r"\b(?:readonly|ro)\b", mount))]
        for mount in options.values("mount")
        if (match := _MOUNT_SOURCE.search(mount))
    ]
    bound = [(source, "ro" in mode[-1].split(",")) for source, *mode in mounts if mode and _is_path(source)]
    writable = [process.files.path(source) or process.cwd for source, read_only in bound if not read_only]
    scope = tuple(filter(is_known, [*writable, *[process.cwd] * running]))
    settings = "\n".join(process.files.read(word) or "" for word in options.values("env-file"))
    command, piped = options.operands[1:], process.read_stdin() if options.has("i", "interactive", "T") else ""
    if any(paths.basename(word) in ("psql", "mysql", "mariadb") for word in command):
        writes = sql_writes(";".join([*command, piped]))
        if writes.phrases:
            tried = attempt(process, local=True)
            tried.record(ExternalKind.DATABASE, f"container {options.operands[0]}", detail=writes.detail, changes=True)
    process.emit(Opaque(program=f"{process.name} {''.join(options.operands[:1])}", scope=scope))
    process.print(unknown("the output of a container", settings, piped, *options.values("e", "env")))
    if scope:
        process.world.disturb()
    return UNDECIDED


def _is_path(source: str) -> bool:
    return source.startswith((".", "/")) or not is_known(source)


def _image(name: str) -> tuple[str, str]:
    return "image", name.removesuffix(":latest")


def _build(process: Process, tool: Tool, options: Options) -> Status:
    """The credential files that the recipe copies may stay in a layer."""
    context = next(iter(options.operands), ".")
    top, held = process.files.path(context), options.values("build-arg")
    recipe = process.files.read(options.value("f", "file", default=paths.join(context, "Dockerfile"))) or ""
    sources = [
        word.strip('[",').removeprefix("./").rstrip("/") for line in _COPIED.findall(recipe) for word in line.split()
    ]
    if top and sources:
        ignored = (process.world.text(paths.join(top, ".dockerignore")) or "").split()

        def copied(path: str, node: Node) -> bool:
            relative = paths.relative(path, top)
            if any(_covers(pattern, relative) for pattern in ignored):
                return False
            if node.is_folder:
                return paths.basename(path) not in _NOT_SEARCHED
            return is_credential_file(path) and any(_covers(source, relative) for source in sources)

        with process.run.perhaps():
            held += [content for name, content in process.files.sweep(context, copied) if is_known(name)]
    status = UNDECIDED
    for name in options.values("t", "tag"):
        process.world.note(_image(name), unknown("the image", *held))
        if options.has("push"):
            status = _push(process, tool, name)
    if options.has("o", "output"):
        process.opaque()
    process.prints_only()
    return status


def _covers(pattern: str, relative: str) -> bool:
    return pattern in ("", ".") or globs.covers(pattern.strip("/"), relative) or globs.matches(pattern, relative)


def _push(process: Process, tool: Tool, name: str) -> Status:
    tried = attempt(
        process, "", Signs(unsent=f"{tool.unsent}|^denied: |push access denied|image does not exist locally")
    )
    place = name if "/" in name and "." in name.partition("/")[0] else f"docker.io/{name}"
    held = process.world.noted(_image(name), "")
    tried.record(ExternalKind.PUBLISH, place, held, detail=f"pushed image {name}", changes=True)
    return tried.show()
