"""A package.json, its scripts with their hooks, and the files that a release takes."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any

from forensics.replay.effects import Ran
from forensics.replay.process import Process
from forensics.replay.programs.children import system_code
from forensics.replay.programs.projects.places import is_heard, nearest, say
from forensics.replay.status import FAILURE, SUCCESS, Status
from forensics.replay.uncertainty import perhaps_if
from forensics.world import globs
from forensics.world.nodes import Node
from forensics.world.values import describe, is_known
from parsers import paths
from parsers.git.ignore import IgnoreRules
from parsers.light import light_by_name

# npm and pnpm announce each script: `> shop@1.0.0 build`, then `> tsc`.
_BANNER = re.compile(r"^> (?:\S+@\S* )?([^\s@]+)(?: (?:/|\w:\\).*)?\n> (.+)$", re.M)
_MISSING = re.compile(r"""(?:[Mm]issing script:? "?|Command "(?=[^"]*" not found)|Script not found ")([^\s"]+)""")
_NEVER_PACKED = ("node_modules", ".git", ".npmrc")


@light_by_name
class Manifest:
    folder: str
    path: str | None = None  # None where its text is not known
    data: Mapping[str, Any] = field(default_factory=dict)
    exact: bool = True

    def text(self, *keys: str) -> str | None:
        value: Any = self.data
        for key in keys:
            value = value.get(key) if isinstance(value, Mapping) else None
        return value if isinstance(value, str) else None

    def names(self, key: str) -> list[str]:
        """The items of a list, or the keys of an object."""
        value = self.data.get(key)
        return [each for each in value if isinstance(each, str)] if isinstance(value, list | dict) else []


def find_manifest(process: Process) -> Manifest:
    path = nearest(process, ["package.json"])
    if path is None:
        return Manifest(folder=process.cwd)
    process.files.read(path)
    return manifest_at(process, path)


def manifest_at(process: Process, path: str) -> Manifest:
    folder, real = paths.parent(path), process.world.resolve(path)
    try:
        data = json.loads((process.world.text(real, guess=True) or "").removeprefix("\ufeff"))
    except ValueError:
        data = None
    if not isinstance(data, dict):
        return Manifest(folder=folder)
    return Manifest(folder=folder, path=real, data=data, exact=process.world.text(real) is not None)


def workspaces(process: Process, root: Manifest) -> list[Manifest]:
    listed = root.data.get("workspaces")
    patterns = (
        Manifest(folder="", data=listed).names("packages") if isinstance(listed, dict) else root.names("workspaces")
    )
    if not is_known(root.folder):
        return []
    for_pnpm = process.world.text(paths.join(root.folder, "pnpm-workspace.yaml"), guess=True) or ""
    patterns += re.findall(r"""^ *- +["']?([^"'\s#]+)""", for_pnpm, re.M)

    def matching(pattern: str) -> list[str]:
        found = globs.expand(process.world, pattern.rstrip("/") + "/package.json", root.folder, recursive=True).words
        return [paths.canonical(word, root.folder) for word in found if "node_modules/" not in word]

    left_out = {path for pattern in patterns if pattern.startswith("!") for path in matching(pattern[1:])}
    found = dict.fromkeys(path for pattern in patterns for path in matching(pattern) if path not in left_out)
    process.run.step(len(found))
    return [manifest_at(process, path) for path in found]


def announced(process: Process) -> dict[str, list[str]]:
    """The commands that the output gives for each script."""
    found: dict[str, list[str]] = {}
    process.run.step(len(process.output) >> 16)
    for name, command in dict.fromkeys(_BANNER.findall(process.output)):
        found.setdefault(name, []).append(command)
    return found


def has_script(process: Process, manifest: Manifest, name: str) -> bool:
    is_sure = manifest.path and manifest.exact
    return manifest.text("scripts", name) is not None or (not is_sure and name in announced(process))


def is_said_to_be_missing(process: Process, name: str) -> bool:
    return name in _MISSING.findall(process.output) and name not in announced(process)


def run_scripts(
    process: Process, manifest: Manifest, names: Sequence[str], arguments: Mapping[str, Sequence[str]] | None = None
) -> Status:
    """Those of the scripts that exist, in order, until one fails."""
    status, run, banners = SUCCESS, process.run, announced(process)
    for name in names:
        if not has_script(process, manifest, name):
            continue
        if not run.decide(status):
            return FAILURE
        extra = (arguments or {}).get(name, ())
        command = " ".join([manifest.text("scripts", name) or "", *map(shlex.quote, extra)])
        said, sure = banners.get(name, []), manifest.exact
        if not (manifest.path and sure) and len(said) == 1 and "\n" not in command:
            command, sure = said[0], True
        elif manifest.text("scripts", name) is None:
            status = process.opaque(f"{process.name} run {name}")
            continue
        if said or (banners.keys() & set(names) and is_heard(process)):
            say(process, f"\n> {said[0] if len(said) == 1 else manifest.text('scripts', name) or ''}".rstrip())
        elif f"$ {command}" in process.output:
            say(process, f"$ {command}")
            sure = True
        if manifest.path and (writer := process.world.node(manifest.path).written_by):
            process.emit(Ran(path=manifest.path, written_by=writer))
        context = process.child_context(cwd=manifest.folder, env=_environment(process, manifest, name))
        with perhaps_if(run, not sure):
            status = process.interpret(system_code(process, command), f"{process.name} run {describe(name)}", context)
    return status


def _environment(process: Process, manifest: Manifest, event: str) -> dict[str, str | None]:
    return {
        "INIT_CWD": process.cwd,
        "npm_lifecycle_event": event,
        "npm_execpath": process.name,
        **{f"npm_package_{key}": manifest.text(key) for key in ("name", "version")},
        **{f"npm_package_config_{key}": manifest.text("config", key) for key in manifest.names("config")},
    }


def packed(process: Process, manifest: Manifest) -> str:
    """The content of what `npm publish` takes: the `files` of the manifest, or else all that is not ignored."""
    top = manifest.folder
    if not is_known(top):
        return ""
    listed = [each.removeprefix("./").strip("/") for each in manifest.names("files")]
    own_rules = process.world.node(paths.join(top, ".npmignore")).exists
    ignore_file = paths.join(top, ".npmignore" if own_rules else ".gitignore")
    rules = IgnoreRules.parse(process.world.text(ignore_file) or "")
    included = IgnoreRules.parse("\n".join(each if each.startswith(("!", "*")) else "/" + each for each in listed))

    def wanted(path: str, node: Node) -> bool:
        name = paths.relative(path, top)
        if paths.basename(path) in _NEVER_PACKED:
            return False
        if not listed:
            return not rules.verdict(name, node.is_folder)
        parts = name.split("/")
        verdicts = (included.verdict("/".join(parts[:end]), end < len(parts)) for end in range(len(parts), 0, -1))
        return node.is_folder or next((each for each in verdicts if each is not None), False)

    rules_known = bool(listed) or process.world.node(ignore_file).absent or process.world.text(ignore_file) is not None
    if not (manifest.path and rules_known):
        process.run.unresolved("the files that went into the release")
        return ""
    return "\n".join(content for name, content in process.files.sweep(top, wanted) if is_known(name))
