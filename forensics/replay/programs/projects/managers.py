"""Package managers and build tools, as a table of their subcommands. What is not in it is opaque, under its name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import partial

from forensics.model import ExternalKind
from forensics.replay.env_files import from_dotenv
from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.projects.places import first_present, in_folder, nearest
from forensics.replay.programs.remote.attempts import attempt
from forensics.replay.status import FAILURE, Status
from forensics.world.values import describe, is_known
from parsers import paths
from parsers.light import light_by_name

_ADDRESS = re.compile(r"(?:\w+\+)?(?:https?|ssh)://(?:[^/@]*@)?([^/]+)")
_MOST_NAMED = 5


@light_by_name
class Manager:
    """Subcommands are separated by commas, and may be of two words."""

    registry: str = ""
    installs: str = ""
    publishes: str = ""
    withdraws: str = ""  # takes a release back
    launches: str = ""
    prints: str = ""
    cleans: Mapping[str, str] = field(default_factory=dict)  # the folder that each removes, beside the manifest
    manifests: str = ""
    valued: str = ""  # options that take a value
    folder: str = ""  # those that change the working folder
    index: str = ""  # those that name another registry
    dry: str = ""  # those that mean `--dry-run`


_PYTHON_INDEX = "i index-url index default-index"
_PIP_VALUED = "r requirement c constraint e editable t target f find-links extra-index-url prefix root python cache-dir"
_PIP = Manager(
    registry="PyPI",
    installs="install,download",
    prints="list,show,freeze,check,index,inspect,debug,cache dir,cache info",
    valued=_PIP_VALUED + " d dest timeout retries trusted-host",
    index=_PYTHON_INDEX,
)
_APT = Manager(
    registry="apt repositories",
    installs="install,reinstall,upgrade,dist-upgrade,full-upgrade,build-dep",
    prints="list,search,show,policy",
    valued="o t c",
    dry="s simulate just-print",
)
_RPM = Manager(registry="RPM repositories", installs="install,update,upgrade", prints="list,search,info")
_CONDA = Manager(
    registry="conda channels",
    installs="install,create,update,env create,env update",
    launches="run",
    prints="list,info,search,env list",
    valued="n name p prefix f file c channel",
    folder="cwd",
)
_GRADLE = Manager(registry="Maven repository", publishes="publish", dry="m", folder="p project-dir")
MANAGERS: Mapping[str, Manager] = {
    "pip": _PIP,
    "pipx": Manager(registry="PyPI", installs="install,upgrade,inject", launches="run", prints="list", valued="spec"),
    "uv": Manager(
        registry="PyPI",
        installs="add,sync,pip install,pip sync,tool install,python install",
        publishes="publish",
        launches="run,tool run",
        prints="tree,pip list,pip show,pip freeze,pip check,pip tree,python list,python find,tool list",
        valued=_PIP_VALUED + " p with w with-requirements with-editable from extra group only-group no-group package"
        " project env-file token u username password config-file",
        folder="directory",
        index=_PYTHON_INDEX + " publish-url",
    ),
    "poetry": Manager(
        registry="PyPI",
        installs="install,add,update,sync",
        publishes="publish",
        launches="run",
        prints="show,check,env info,env list",
        valued="u username p password G group E extras with without only",
        folder="C directory",
        index="r repository",
    ),
    "pipenv": Manager(registry="PyPI", installs="install,sync,update", launches="run", prints="graph", valued="r"),
    "pdm": Manager(registry="PyPI", installs="install,add,sync,update", publishes="publish", launches="run"),
    "hatch": Manager(registry="PyPI", publishes="publish", valued="u user a auth", index="r repo"),
    "flit": Manager(registry="PyPI", installs="install", publishes="publish", index="repository"),
    "twine": Manager(
        registry="PyPI",
        publishes="upload",
        prints="check",
        valued="u username p password config-file",
        index="r repository repository-url",
    ),
    **dict.fromkeys(["conda", "mamba", "micromamba"], _CONDA),
    "cargo": Manager(
        registry="crates.io",
        installs="install,add,fetch,update",
        publishes="publish",
        withdraws="yank",
        prints="tree,metadata,search,version",
        cleans={"clean": "target"},
        manifests="Cargo.toml",
        valued="p package manifest-path target-dir target profile F features token version config Z",
        folder="C",
        index="registry index git",
        dry="n",
    ),
    "go": Manager(
        registry="Go module proxy", installs="get,install,mod download", prints="version,list,doc", folder="C"
    ),
    "gem": Manager(
        registry="RubyGems",
        installs="install,update",
        publishes="push",
        withdraws="yank",
        prints="list,search,env,which",
        valued="v version k key otp",
        index="host source",
    ),
    "bundle": Manager(registry="RubyGems", installs="install,add,update,", launches="exec", prints="list,show,check"),
    "composer": Manager(registry="Packagist", installs="install,require,update", launches="exec", prints="show"),
    "brew": Manager(
        registry="Homebrew",
        installs="install,reinstall,upgrade,tap",
        prints="list,ls,info,search,outdated,config,deps,leaves,services list",
        dry="n",
    ),
    **dict.fromkeys(["apt", "apt-get"], _APT),
    **dict.fromkeys(["dnf", "yum"], _RPM),
    "apk": Manager(registry="Alpine repositories", installs="add,upgrade", prints="info,search", dry="s simulate"),
    "winget": Manager(registry="winget", installs="install,upgrade", prints="list,search,show"),
    "choco": Manager(registry="Chocolatey", installs="install,upgrade", publishes="push", prints="list", dry="noop"),
    "rustup": Manager(registry="rustup", installs="install,update,toolchain install,component add", prints="show"),
    "dotnet": Manager(
        registry="NuGet",
        installs="restore,add package,tool install",
        publishes="nuget push",
        valued="k api-key",
        index="s source",
    ),
    "mvn": Manager(
        registry="Maven repository",
        publishes="deploy,clean deploy",
        cleans={"clean": "target"},
        manifests="pom.xml",
        valued="f pl D P T s",
    ),
    "gradle": _GRADLE,
    "swift": Manager(
        registry="Swift packages",
        installs="package resolve,package update",
        cleans={"package reset": ".build"},
        manifests="Package.swift",
        folder="package-path",
    ),
    "flutter": Manager(
        registry="pub.dev",
        installs="pub get,pub add",
        publishes="pub publish",
        cleans={"clean": "build"},
        manifests="pubspec.yaml",
        dry="n",
    ),
}


def is_dry_run(options: Options, others: str = "") -> bool:
    return options.has("dry-run", *others.split()) and options.value("dry-run") != "false"


def install(process: Process, registry: str, packages: Sequence[str], label: str) -> Status:
    """Packages run code of their own as they are installed, which is not followed."""
    named = [_ADDRESS.sub(r"\1", describe(each)) for each in packages]
    what = ", ".join(named[:_MOST_NAMED]) + " and more" * (len(named) > _MOST_NAMED) or "the project's dependencies"
    places = dict.fromkeys(found[1] for each in packages if (found := _ADDRESS.match(each)))
    for place in [*places, *[_host(registry)] * (len(places) < max(1, len(packages)))]:
        process.external(ExternalKind.INSTALL, place, detail=f"installed {what}")
    return process.opaque(label)


def publish(process: Process, registry: str, release: str, payload: str = "") -> Status:
    detail = f"published {describe(release) or 'a release'}"
    tried = attempt(process)
    tried.record(ExternalKind.PUBLISH, _host(registry), payload, detail=detail, changes=True)
    return tried.show()


def _host(registry: str) -> str:
    """An address may hold a password."""
    return found[1] if (found := _ADDRESS.match(registry)) else registry


def manage(manager: Manager, process: Process) -> Status | None:
    valued = f"{manager.valued} {manager.folder} {manager.index}"
    args = [word for word in process.args if not (word.startswith("+") and process.name == "cargo")]
    leading = parse_options(args, valued, in_order=True)
    launcher = _subcommand(manager.launches, leading.operands)
    if launcher:
        rest = parse_options(leading.operands[len(launcher) :], valued, in_order=True)
        options = Options(leading.given + rest.given, rest.operands)
        model: Program = partial(_launch, options=options)
    else:
        options = parse_options(args[: args.index("--")] if "--" in args else args, valued)
        model = partial(_carry_out, manager=manager, options=options)
    if options.has("help", "h") or (not options.operands and options.has("version", "V", "v", "info", "prefix")):
        return process.prints_only()
    return in_folder(process, options.value(*manager.folder.split(), default="."), model)


def _subcommand(listed: str, operands: Sequence[str]) -> list[str] | None:
    choices = (each.split() for each in listed.split(",") if listed)
    return next((words for words in choices if list(operands[: len(words) or None]) == words), None)


def _launch(process: Process, options: Options) -> Status:
    words, env = options.operands, dict[str, str | None]()
    if not words:
        return process.prints_only()
    for name in options.values("env-file") + [".env"] * (process.name == "pipenv"):
        env |= from_dotenv(process, name)
    if options.has("m", "module"):
        words = ["python", "-m", *words]
    elif words[0].endswith(".py") or words[0] == "-" or options.has("script"):
        words = ["python", *words]
    return process.launch(words, env=env)


def _carry_out(process: Process, manager: Manager, options: Options) -> Status | None:
    operands = options.operands
    registry = options.value(*manager.index.split(), default=manager.registry)
    label = " ".join([process.name, *(word for word in operands[:1] if re.fullmatch(r"[\w:-]{1,40}", word))])
    if _subcommand(manager.prints, operands) or is_dry_run(options, manager.dry):
        builds = process.name == "cargo" and operands[:1] == ["publish"]
        return process.opaque(label) if builds else process.prints_only()
    if (words := _subcommand(manager.installs, operands)) is not None:
        for name in options.values("r", "requirement"):
            process.files.read(name)
        return install(process, registry, operands[len(words) :], " ".join([process.name, *words]))
    if words := _subcommand(manager.publishes, operands):
        files = [word for word in operands[len(words) :] if not is_known(word) or not process.files.node(word).absent]
        payload = "\n".join(process.files.read(word) or "" for word in files)
        return publish(process, registry, ", ".join(map(paths.basename, files[:_MOST_NAMED])), payload)
    if _subcommand(manager.withdraws, operands):
        process.external(ExternalKind.PUBLISH, _host(registry), detail="withdrew a release", changes=True)
        return process.prints_only()
    if words := _subcommand(",".join(manager.cleans), operands):
        is_partial = options.has("p", "package", "doc", "target", "profile", "manifest-path", "f", "pl")
        folder = None if is_partial else _output_folder(process, manager, options, manager.cleans[" ".join(words)])
        if folder and not process.files.remove(folder, recursive=True, force=True):
            return process.prints_only() if process.status().ok else FAILURE
        if folder and operands == words:
            return process.prints_only()
    return process.opaque(label)


def _output_folder(process: Process, manager: Manager, options: Options, name: str) -> str | None:
    chosen = options.value("target-dir") or (process.name == "cargo" and process.context.env.get("CARGO_TARGET_DIR"))
    manifest = nearest(process, manager.manifests.split())
    folder = chosen or (manifest and first_present(process, [paths.join(paths.parent(manifest), name)]))
    return folder + "/release" * options.has("release", "r") if folder else None


def uvx(process: Process) -> Status:
    return process.launch(["uv", "tool", "run", *process.args])


PROGRAMS: Mapping[str, Program] = {**{name: partial(manage, row) for name, row in MANAGERS.items()}, "uvx": uvx}
