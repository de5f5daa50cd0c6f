"""JavaScript given to Node, Bun, Deno or tsx: inline, on standard input, or in a file."""

from collections.abc import Mapping

from forensics.replay.env_files import from_dotenv
from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.status import FAILURE, Status
from forensics.world.nodes import Presence
from forensics.world.values import describe

_VALUED = (
    "e eval p print r require import loader experimental-loader input-type env-file env-file-if-exists C conditions "
    "title tsconfig P project config ext"
)
_ONLY_PRINTS = ("v", "version", "h", "help", "V")


def node(process: Process) -> Status:
    args = ["-p" if word == "-pe" else word for word in process.args]
    args = [word for word, after in zip(args, [*args[1:], ""], strict=False) if (word, after) != ("-p", "-e")]
    options = parse_options(args, _VALUED, in_order=True)
    if options.has(*_ONLY_PRINTS):
        return process.prints_only()
    if options.has("c", "check"):
        process.files.read(next(iter(options.operands), "-"))
        return process.prints_only()
    if options.has("test", "run"):
        task = options.value("run") or "".join(options.operands[:1])
        return (
            process.opaque("node --test")
            if options.has("test")
            else process.launch(["npm", "run", task, "--ignore-scripts"])
        )
    env: dict[str, str | None] = {}
    for word in options.values("env-file", "env-file-if-exists"):
        env |= from_dotenv(process, word)
    if process.name == "bun":
        env = from_dotenv(process, ".env") | env
    from forensics.replay.programs.node.running import Launch, run_script

    preloads, inline = options.values("r", "require", "import"), options.value("e", "eval", "p", "print")
    if inline is not None:
        prints = bool({"-p", "-pe", "--print"} & set(process.args)) or options.has("print")
        return run_script(process, Launch(inline, "[eval]", options.operands, env, preloads, prints=prints))
    word, *arguments = options.operands or ["-"]
    if word == "-":
        if process.context.stdin is None:
            return process.opaque() if process.run.call.interactive else process.prints_only()
        return run_script(process, Launch(process.read_stdin(), "[stdin]", options.operands, env, preloads))
    spellings = [word, f"{word}.js", f"{word}/index.js"]
    nodes = ((each, process.files.node(each)) for each in spellings)
    word = next((each for each, found in nodes if found.presence >= Presence.MAYBE and not found.is_folder), word)
    path = process.files.path(word)
    if f"Cannot find module '{path}'" in process.output:
        return FAILURE
    script = None if path is None or "/node_modules/" in path else process.files.script(word)
    if script is None or path is None:
        return process.opaque(f"{process.name} {describe(word)}")
    with script.running(), process.run.within(word):
        return run_script(process, Launch(script.text, path, [path, *arguments], env, preloads, label=word))


def deno(process: Process) -> Status:
    command, *rest = process.args or [""]
    if command == "eval":
        options = parse_options(rest, "ext", in_order=True)
        process.args = ["-p" if options.has("p", "print") else "-e", *options.operands]
    elif command == "run" or command.endswith((".js", ".mjs", ".ts")) or command.startswith("-"):
        process.args = [word for word in process.args[command == "run" :] if word != "-r"]
    else:
        return process.opaque(describe(f"deno {command}".strip()))
    return node(process)


PROGRAMS: Mapping[str, Program] = {**dict.fromkeys(["node", "nodejs", "tsx", "ts-node"], node), "deno": deno}
