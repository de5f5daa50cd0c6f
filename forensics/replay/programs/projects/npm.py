"""npm, pnpm, yarn and bun."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from forensics.model import ExternalKind, FileAction
from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.children import shell_code
from forensics.replay.programs.node import node
from forensics.replay.programs.projects import manifests
from forensics.replay.programs.projects.managers import install, is_dry_run, publish
from forensics.replay.programs.projects.manifests import Manifest, find_manifest, has_script, run_scripts
from forensics.replay.programs.projects.places import in_folder
from forensics.replay.status import FAILURE, SUCCESS, UNDECIDED, Status
from forensics.world import globs
from forensics.world.values import describe, is_known, known_part, unknown
from parsers import paths
from parsers.light import light

_VALUED = (
    "prefix C dir cwd workspace filter F registry tag access otp loglevel reporter cache userconfig omit include "
    "package call script-shell store-dir workspace-concurrency"
)
_SHORTCUTS = {"t": "test", "tst": "test", "run-script": "run", "rum": "run", "urn": "run", "x": "exec", "i": "install"}
_INSTALLS = ("install", "ci", "clean-install", "add", "update", "up", "upgrade", "install-test", "it")
_UNINSTALLS = ("uninstall", "remove", "rm", "un", "prune", "dedupe", "link", "unlink", "rebuild")
_CHANGES_REGISTRY = ("unpublish", "deprecate", "dist-tag", "owner")
_ONLY_PRINTS = "ls list ll why explain view info show outdated whoami root prefix bin help search ping fund licenses"
_BUILT_IN = (
    *_INSTALLS,
    *_UNINSTALLS,
    *_CHANGES_REGISTRY,
    "audit",
    "cache",
    "config",
    "create",
    "init",
    "login",
    "pack",
)
_ON_INSTALL = ("preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare")
_BEFORE_RELEASE = ("prepublishOnly", "prepack", "prepare", "postpack")
_SOURCE_FILES = (".js", ".mjs", ".cjs", ".ts", ".mts", ".tsx", ".jsx")


@light
class _Request:
    options: Options
    command: str
    words: list[str]  # after the command

    def ignores_scripts(self, process: Process, manifest: Manifest) -> bool:
        if self.options.has("ignore-scripts"):
            return self.options.value("ignore-scripts") != "false"
        env = process.context.env
        if setting := env.get("npm_config_ignore_scripts") or env.get("NPM_CONFIG_IGNORE_SCRIPTS"):
            return setting != "false"
        folders = filter(is_known, filter(None, (manifest.folder, process.run.scene.home)))
        for text in (process.world.text(paths.join(folder, ".npmrc")) or "" for folder in folders):
            for line in text.replace(" ", "").split():
                if line.startswith("ignore-scripts="):
                    return line.endswith("true")
        return False


def package_manager(process: Process) -> Status:
    request = _request(process.name, process.args)
    options = request.options
    if options.has("v", "version", "h", "help"):
        return process.prints_only()
    if process.name == "bun" and (options.has("e", "eval", "p", "print") or request.command.endswith(_SOURCE_FILES)):
        return node(process)
    is_global = options.has("g", "global")
    folder = "." if is_global else options.value("prefix", "C", "dir", "cwd", default=".")
    return in_folder(process, folder, partial(_in_each_package, request=request))


def _request(tool: str, args: Sequence[str]) -> _Request:
    """npm takes options from anywhere before `--`. The others leave what follows a script's name to the script."""
    options = parse_options(args, _VALUED + " w c" * (tool == "npm"), in_order=tool != "npm")
    given, (command, *words) = options.given, options.operands or ["install" if tool == "yarn" else "help"]
    if tool == "yarn" and command == "workspace" and words:
        inner = _request(tool, words[1:])
        return replace(inner, options=Options([*given, ("workspace", words[0]), *inner.options.given], []))
    if tool == "yarn" and command in ("npm", "global") and words:
        given, (command, *words) = [*given, (command, None)], words
    command = _SHORTCUTS.get(command, command)
    if tool != "npm" and command in ("run", "exec", "dlx", "publish", *_BUILT_IN):
        rest = parse_options(words, _VALUED, in_order=command in ("run", "exec", "dlx"))
        given, words = given + rest.given, rest.operands
    return _Request(Options(given, []), command, words)


def _in_each_package(process: Process, request: _Request) -> Status:
    options = request.options
    wanted = options.values("workspace", "filter", "F", *["w"] * (process.name == "npm"))
    everywhere = options.has("workspaces", "recursive", "r") or "-ws" in process.args
    if not (wanted or everywhere) or request.command in (*_INSTALLS, *_UNINSTALLS):
        return _in_package(process, request)
    root = find_manifest(process)

    def is_wanted(package: Manifest) -> bool:
        name = package.text("name") or ""
        spellings = (name, name.rpartition("/")[2], paths.relative(package.folder, root.folder))
        chosen = [each.removeprefix("./").removesuffix("...").rstrip("/") for each in wanted]
        left_out = any(globs.matches(each[1:], one) for each in chosen if each[:1] == "!" for one in spellings)
        named = [each for each in chosen if each[:1] != "!"] or ["*"]
        return not left_out and any(globs.matches(each, one) for each in named for one in spellings)

    packages = list(filter(is_wanted, manifests.workspaces(process, root)))
    if not packages:
        if request.command == "publish" and not is_dry_run(options):
            return publish(process, _registry(options), "publish")
        return process.opaque(_label(process, request))
    request = replace(request, options=Options([*options.given, ("if-present", None)], []))
    ok = [
        process.run.decide(in_folder(process, each.folder, partial(_in_package, request=request))) for each in packages
    ]
    return SUCCESS if all(ok) else FAILURE


def _in_package(process: Process, request: _Request) -> Status:
    command, words, options = request.command, request.words, request.options
    if command in ("exec", "dlx"):
        return _execute(process, options, words, fetches=command == "dlx")
    if command == "config" and words[:1] in (["get"], ["list"], ["ls"]):
        return process.prints_only()
    if command in _ONLY_PRINTS.split() or (command == "audit" and not words) or (command == "run" and not words):
        return process.prints_only()
    if command in (*_INSTALLS, *_UNINSTALLS, *_CHANGES_REGISTRY) and is_dry_run(options):
        return process.prints_only()
    if command in _INSTALLS:
        return _install(process, request)
    if command == "publish":
        return _publish(process, request)
    if command in _CHANGES_REGISTRY and words[:1] not in (["ls"], ["list"]):
        detail = describe(" ".join([command, *words[:2]]))
        process.external(ExternalKind.PUBLISH, _registry(options), detail=detail, changes=True)
        return process.prints_only()
    if command == "run":
        return _run(process, request, words[0], words[1:])
    is_script = command in ("test", "start", "stop", "restart") if process.name == "npm" else command not in _BUILT_IN
    if is_script and not (process.name == "bun" and command in ("test", "build")):
        return _run(process, request, command, words)
    return process.opaque(_label(process, request))


def _run(process: Process, request: _Request, name: str, arguments: list[str]) -> Status:
    manifest, tool = find_manifest(process), process.name
    if manifests.is_said_to_be_missing(process, name):
        return FAILURE
    if not has_script(process, manifest, name):
        if manifest.path and request.options.has("if-present"):
            return SUCCESS
        if tool == "bun" and name.endswith(_SOURCE_FILES):
            return process.launch(["bun", name, *arguments])
        if tool != "npm" and manifest.path and manifest.exact and name in process.run.scene.programs:
            return process.launch([name, *arguments])
        return process.opaque(_label(process, request))
    # Yarn dropped the hooks in its second release.
    is_new_yarn = tool == "yarn" and process.files.node(paths.join(manifest.folder, ".yarnrc.yml")).exists
    hooked = not is_new_yarn and not request.ignores_scripts(process, manifest)
    arguments = arguments[1:] if tool in ("yarn", "bun") and arguments[:1] == ["--"] else arguments
    names = [f"pre{name}", name, f"post{name}"] if hooked else [name]
    return run_scripts(process, manifest, names, {name: arguments})


def _install(process: Process, request: _Request) -> Status:
    options, is_global = request.options, request.options.has("g", "global")
    manifest = Manifest(folder=process.cwd) if is_global else find_manifest(process)
    first, modules = len(process.run.effects), paths.join(manifest.folder, "node_modules")
    if request.command in ("ci", "clean-install") and process.files.node(modules).witnessed:
        process.files.unnamed(FileAction.REMOVED, modules, "**/*")
    status = install(process, _registry(options), request.words, f"{process.name} {request.command}")
    own_scripts = not is_global and (not request.words or process.name in ("yarn", "bun"))
    own_scripts = own_scripts and request.command not in ("update", "up", "upgrade")
    if not own_scripts or options.has("package-lock-only", "lockfile-only"):
        return status
    names = [name for name in _ON_INSTALL if has_script(process, manifest, name)]
    if not names or request.ignores_scripts(process, manifest):
        return status
    if not process.run.decide(replace(status, effects=range(first, len(process.run.effects)))):
        return FAILURE
    return run_scripts(process, manifest, names)


def _publish(process: Process, request: _Request) -> Status:
    options, manifest = request.options, find_manifest(process)
    is_archive = any(word.endswith((".tgz", ".tar.gz")) for word in request.words)
    if request.words and not is_archive and request.words != ["."]:
        return in_folder(process, request.words[0], partial(_publish, request=replace(request, words=[])))
    hooked = not is_archive and not request.ignores_scripts(process, manifest)
    if hooked and not process.run.decide(run_scripts(process, manifest, _BEFORE_RELEASE)):
        return FAILURE
    first, status = len(process.run.effects), UNDECIDED
    if is_dry_run(options):
        process.prints_only()
    else:
        payload = process.files.read(request.words[0]) or "" if is_archive else manifests.packed(process, manifest)
        release = "@".join(filter(None, (manifest.text("name"), manifest.text("version"))))
        registry = options.value("registry") or manifest.text("publishConfig", "registry") or "npm registry"
        status = publish(process, registry, release, payload)
    if not hooked or not any(has_script(process, manifest, name) for name in ("publish", "postpublish")):
        return replace(status, effects=range(first, len(process.run.effects)))
    if not process.run.decide(replace(status, effects=range(first, len(process.run.effects)))):
        return FAILURE
    return run_scripts(process, manifest, ["publish", "postpublish"])


def npx(process: Process) -> Status:
    options = parse_options(process.args, "p package c call registry cache w workspace prefix", in_order=True)
    return _execute(process, options, options.operands, fetches=process.name == "pnpx" or options.has("y", "yes"))


def _execute(process: Process, options: Options, words: Sequence[str], *, fetches: bool) -> Status:
    if command := options.value("c", "call"):
        return process.interpret(shell_code(command))
    if not words:
        return process.prints_only()
    package = words[0]
    name = package[:1] + package[1:].partition("@")[0]
    if fetches or name != package or f"will be installed: {known_part(name)}" in process.output:
        process.external(ExternalKind.INSTALL, _registry(options), detail=f"fetched and ran {describe(package)}")
    if name.startswith("@") and name.rpartition("/")[2] not in process.run.scene.programs:
        return Process(process.run, process.child_context(), name, words[1:]).opaque()
    name = name.rpartition("/")[2] if name.startswith("@") else name
    return process.launch([name or unknown("a package"), *words[1:]])


def _registry(options: Options) -> str:
    return options.value("registry", default="npm registry")


def _label(process: Process, request: _Request) -> str:
    return describe(" ".join([process.name, request.command, *request.words[: request.command == "run"]]))


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(["npm", "pnpm", "yarn", "bun"], package_manager),
    **dict.fromkeys(["npx", "pnpx", "bunx"], npx),
}
