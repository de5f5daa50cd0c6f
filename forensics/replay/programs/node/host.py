"""The globals and modules that Node gives a script."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from urllib.parse import urljoin

from forensics.replay import environment
from forensics.replay.env_files import from_dotenv, parse_dotenv
from forensics.replay.programs.node import network
from forensics.replay.programs.node.children import child_process
from forensics.replay.programs.node.files import FileSystem
from forensics.replay.programs.node.path_names import path_module
from forensics.replay.programs.node.runtime import Function, Runtime, foreign, promised, stream
from forensics.replay.programs.node.values import decoded, encoded, from_script, option, text_of, to_script
from forensics.world.values import OriginKind, describe, holes, is_known, unknown
from parsers import paths
from parsers.languages import javascript as js
from parsers.languages.javascript import NOT, UNDEFINED, Exit, HostObject, Machine, Promise, Reach, Unknown, Value

# Nothing in these reaches a file or the network.
_INERT_MODULES = ("assert", "assert/strict", "crypto", "events", "perf_hooks", "querystring", "timers/promises", "zlib")
_INERT_GLOBALS = (
    "AbortController AbortSignal BigInt Intl Symbol TextDecoder TextEncoder Uint8Array WeakMap crypto performance"
)
_GLOBAL_MODULES = ("child_process", "fs", "http", "https", "os", "path", "url", "util")  # in `node -e`


class NodeHost(js.Host):
    def __init__(self, runtime: Runtime, arguments: Sequence[str], load_file: Callable[[Machine, str], Value]) -> None:
        self._runtime, self._load_file = runtime, load_file
        self._files = FileSystem(runtime)
        self.meta: dict[str, Value] = {}  # `import.meta`
        self._built_in = cache(self._make_module)
        self.process = self._process(arguments)
        logs = dict.fromkeys(["log", "info", "error", "warn", "debug", "dir", "table"], self.log)
        self._globals: dict[str, Value] = {
            **dict.fromkeys(_INERT_GLOBALS.split(), Unknown()),
            **dict.fromkeys(["FormData", "Headers", "URLSearchParams", "Blob", "File"], network.form),
            "console": HostObject(logs),
            "process": self.process,
            "fetch": network.fetch(runtime),
            "Buffer": HostObject({"from": _recode(decoded), "concat": _concatenate}),
            "btoa": _recode(encoded, "base64"),
            "atob": _recode(decoded, "base64"),
            "URL": _url,
            "Deno": self._deno(arguments),
            "Bun": self._bun(),
        }

    def lookup(self, name: str) -> Value:
        if name == "import.meta":
            return self.meta
        return self._built_in(name) if name in _GLOBAL_MODULES else self._globals.get(name)

    def module(self, run: Machine, name: str | Unknown) -> Value:
        word = from_script(name).removeprefix("node:")
        if word == "dotenv/config":
            return self._configure(run)
        if (found := self._built_in(word)) is not None:
            return found
        if word.startswith((".", "/")) and (found := self._load_file(run, word)) is not None:
            return found
        self._runtime.unmodelled.append("")
        return foreign(describe(word))

    def decide(self, run: Machine, condition: Unknown) -> bool | None:
        """Whether an inherited variable is set is judged as it is for a shell."""
        hole, *steps = condition.label or [""]
        origins = [origin for each in holes(str(hole)) for origin in each.origins]
        if len(origins) != 1 or origins[0].kind is not OriginKind.VARIABLE or origins[0].variable == "*":
            return None
        tests = [step for step in steps if step != NOT]
        if len(tests) > 1 or (tests and not (isinstance(tests[0], tuple) and tests[0][0] in ("==", "==="))):
            return None
        is_set = environment.is_inherited(self._runtime.process.run, origins[0].name)
        if any(isinstance(test, tuple) and test[-1] not in (UNDEFINED, None) for test in tests):
            return None if is_set else steps.count(NOT) % 2 == 1
        return is_set == (len(steps) % 2 == 0)

    def log(self, run: Machine, *values: Value) -> Value:
        run.known(*values)
        self._runtime.print(run, " ".join(map(from_script, values)) + "\n")
        return UNDEFINED

    def _make_module(self, name: str) -> Value:
        runtime, files = self._runtime, self._files
        makers: dict[str, Callable[[], Value]] = {
            **dict.fromkeys(_INERT_MODULES, Unknown),
            **dict.fromkeys(["fs", "graceful-fs"], files.module),
            **dict.fromkeys(["path", "path/posix"], partial(path_module, runtime)),
            "fs/promises": files.promises,
            "fs-extra": files.extra,
            "rimraf": files.rimraf,
            "child_process": partial(child_process, runtime),
            "http": partial(network.http, runtime, "http"),
            "https": partial(network.http, runtime, "https"),
            "axios": partial(network.axios, runtime),
            "node-fetch": partial(network.fetch, runtime),
            "os": self._os,
            "process": lambda: self.process,
            "buffer": lambda: HostObject({"Buffer": self._globals["Buffer"]}),
            "url": lambda: HostObject({"URL": _url, "fileURLToPath": _url_to_path}),
            "util": lambda: HostObject({"promisify": _promisify, "inspect": _recode(lambda text, _: text)}),
            "module": lambda: runtime.module(name, {"createRequire": lambda run, *_: self.require}),
            "dotenv": lambda: runtime.module(name, {"config": self._configure, "parse": _parse_settings}),
        }
        return makers[name]() if name in makers else None

    def require(self, run: Machine, name: Value = UNDEFINED, *_: Value) -> Value:
        return self.module(run, run.text(name))

    def _os(self) -> HostObject:
        process = self._runtime.process
        home = to_script(process.getenv("HOME") or unknown("the home folder"))
        is_linux = not process.world.macos and not paths.is_windows(process.cwd)
        temporary = to_script(process.context.env.get("TMPDIR") or ("/tmp" if is_linux else unknown("$TMPDIR")))
        return HostObject({"homedir": lambda run, *_: home, "tmpdir": lambda run, *_: temporary, "EOL": "\n"})

    def _process(self, arguments: Sequence[str]) -> dict[str, Value]:
        runtime = self._runtime

        def change_folder(run: Machine, word: Value = UNDEFINED, *_: Value) -> Value:
            with runtime.acting(run) as process:
                path = process.files.path(text_of(run, word)) if run.reach is Reach.CERTAIN else None
            runtime.cwd = path or unknown("the script's working folder")
            return UNDEFINED

        def write(run: Machine, text: Value = "", *_: Value) -> Value:
            runtime.print(run, from_script(text))
            return True

        def read(name: str, run: Machine, *given: Value) -> Value:
            stream(to_script(typed()))[name](run, *given)
            return stdin

        typed, windows = cache(runtime.process.read_stdin), paths.is_windows(runtime.cwd)
        stdin: dict[str, Value] = {
            name: partial(read, name) for name in ("on", "once", "pipe", "setEncoding", "resume")
        }
        output = {"write": write, "end": write, "fd": 1}
        return {
            js.OTHER_KEYS: Unknown(),
            "env": runtime.env,
            "argv": ["node", *map(to_script, arguments)],
            "execPath": "node",
            "platform": "win32" if windows else "darwin" if runtime.process.world.macos else "linux",
            "cwd": lambda run, *_: to_script(runtime.cwd),
            "chdir": change_folder,
            "exit": _exit,
            "exitCode": UNDEFINED,
            "loadEnvFile": lambda run, word=".env", *_: self._configure(run, {"path": word}),
            "stdin": {**stdin, "fd": 0},
            "stdout": output,
            "stderr": output,
        }

    def _configure(self, run: Machine, options: Value = None, *_: Value) -> Value:
        runtime, given = self._runtime, option(options, "path", ".env")
        found: dict[str, str | None] = {}
        with runtime.acting(run) as process:
            for word in given if isinstance(given, list) else [given]:
                found = from_dotenv(process, text_of(run, word)) | found
        replaces = js.truth(option(options, "override"))
        run.change(runtime.env)
        runtime.env.add({name: text for name, text in found.items() if replaces or name not in runtime.env})
        return {"parsed": _settings(found, found.get(environment.SOURCED) or "")}

    def _deno(self, arguments: Sequence[str]) -> HostObject:
        fs, env = self._built_in("fs").members, self._runtime.env
        names = {"readTextFile": "readFile", "writeTextFile": "writeFile", "remove": "rm", "rename": "rename"}
        members = {f"{name}Sync": fs[f"{own}Sync"] for name, own in names.items()}
        members |= {name: promised(fs[f"{own}Sync"]) for name, own in names.items()}
        variables = {"get": lambda run, name="", *_: env.get(text_of(run, name)), "toObject": lambda run, *_: env}
        members |= {
            "env": variables,
            "args": [*map(to_script, arguments[1:])],
            "cwd": self.process["cwd"],
            "exit": _exit,
        }
        return self._runtime.module("Deno", members)

    def _bun(self) -> HostObject:
        fs = self._built_in("fs/promises").members

        def file(run: Machine, word: Value = UNDEFINED, *_: Value) -> Value:
            members = {"text": lambda run, *_: fs["readFile"](run, word), "delete": lambda run, *_: fs["rm"](run, word)}
            return self._runtime.module("Bun", members)

        return self._runtime.module("Bun", {"file": file, "write": fs["writeFile"], "env": self._runtime.env})


def _exit(run: Machine, code: Value = UNDEFINED, *_: Value) -> Value:
    raise Exit(code)


def _recode(convert: Callable[[str, Value], str], fixed: str | None = None) -> Function:
    return lambda run, data="", encoding=None, *_: to_script(convert(from_script(data), fixed or encoding))


def _concatenate(run: Machine, parts: Value = UNDEFINED, *_: Value) -> Value:
    return to_script("".join(map(from_script, run.elements(parts))))


def _url(run: Machine, address: Value = "", base: Value = UNDEFINED, *_: Value) -> Value:
    """A URL is held as its text."""
    text = text_of(run, address)
    if base is not UNDEFINED:
        start = text_of(run, base)
        try:
            text = urljoin(start, text) if is_known(start) else f"{start}/{text.lstrip('/')}"
        except ValueError:
            raise js.error("TypeError") from None
    return to_script(text)


def _url_to_path(run: Machine, address: Value = "", *_: Value) -> Value:
    return to_script(text_of(run, address).removeprefix("file://"))


def _promisify(run: Machine, function: Value = UNDEFINED, *_: Value) -> Function:
    def call(run: Machine, *arguments: Value) -> Promise:
        promise = Promise(Unknown())

        def settle(run: Machine, error: Value = None, value: Value = UNDEFINED, *errors: Value) -> Value:
            promise.rejected = bool(js.truth(error))
            promise.value = error if promise.rejected else {"stdout": value, "stderr": errors[0]} if errors else value
            return UNDEFINED

        if not isinstance(function, Unknown):
            run.call(function, *arguments, settle)
        else:
            promise.value = run.call(function, *arguments)
        return promise

    return call


def _parse_settings(run: Machine, text: Value = "", *_: Value) -> Value:
    content = from_script(text)
    return _settings({**parse_dotenv(content)}, "" if is_known(content) else content)


def _settings(found: dict[str, str | None], unread: str) -> dict[str, Value]:
    own: dict[str, Value] = {name: to_script(text or "") for name, text in found.items() if name[0] != "="}
    return own | ({js.OTHER_KEYS: to_script(unknown("a setting", unread))} if unread else {})
