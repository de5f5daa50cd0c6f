"""Finds the settings files that apply to a session, and reads them in Codex's order."""

from collections.abc import Container, Sequence
from dataclasses import replace
from datetime import datetime

from parsers import paths
from parsers.codex.config import Document, Stack, read_document, settings_of
from parsers.codex.fields import mapping, unix_time
from parsers.codex.rules import read_rules
from parsers.records import Citation
from parsers.remembering import remembered
from parsers.settings import CommandRule, Configured, Layer, LayerKind
from parsers.snapshots.interface import Kind, Snapshot
from parsers.snapshots.traversal import resolve
from parsers.text import decode

_MOST_BYTES = 1 << 20
_PROFILE_ENDING = ".config.toml"
_read_rules = remembered(8, _MOST_BYTES)(read_rules)


def read_settings(disks: Sequence[Snapshot], home: str | None, cwd: str | None, shown: Container[str]) -> Configured:
    """Paths are canonical. Each file comes from the first of `disks` that has it.

    The log does not name the file that `--profile` chose. One counts if it selects permissions that are `shown` there.
    """
    files = _Files(disks)
    system = "C:/ProgramData/OpenAI/Codex" if paths.is_windows(cwd or home or "") else "/etc/codex"
    files.add(LayerKind.SYSTEM, f"{system}/config.toml")
    folders = [system]
    if home:
        folders.append(home)
        user = files.add(LayerKind.USER, paths.join(home, "config.toml"))
        if user and (chosen := Stack([user]).text("profile")):
            files.documents.append(user.beneath("profiles", chosen.value))
        for path in files.named(home, _PROFILE_ENDING):
            files.add(LayerKind.PROFILE, path, selecting=shown)
    trust = Stack(list(files.documents)).table("projects")
    listed = _by_folder("\0".join(trust))
    trusted = False
    for folder in files.project_folders(cwd) if cwd else ():
        levels = {
            paths.canonical(each): mapping(trust.get(each)).get("trust_level")
            for each in listed.get(folder.lower(), ())
        }
        level = next((value for each, value in levels.items() if _same(each, folder)), None)
        trusted = level == "trusted" if level else trusted
        if not _same(own := paths.join(folder, ".codex"), home or "/"):
            files.add(LayerKind.PROJECT, f"{own}/config.toml", applied=trusted)
            folders += [own] if trusted else []
    for folder in filter(None, (home, system)):
        files.add(LayerKind.MANAGED, paths.join(folder, "managed_config.toml"))
    files.add(LayerKind.MANAGED, f"{system}/requirements.toml")
    rules = [
        rule for folder in folders for path in files.named(f"{folder}/rules", ".rules") for rule in files.rules(path)
    ]
    return replace(settings_of(Stack(files.documents)), layers=tuple(files.layers), rules=tuple(rules))


@remembered(2, _MOST_BYTES)
def _by_folder(projects: str) -> dict[str, list[str]]:
    """Codex lists every project that it was started in. Their spellings, by the canonical folder in lower case."""
    spellings: dict[str, list[str]] = {}
    for project in projects.split("\0"):
        spellings.setdefault(paths.canonical(project).lower(), []).append(project)
    return spellings


def _same(one: str, other: str) -> bool:
    return paths.is_within(one, other) and paths.is_within(other, one)


class _Files:
    def __init__(self, disks: Sequence[Snapshot]) -> None:
        self._disks = disks
        self.layers: list[Layer] = []
        self.documents: list[Document] = []

    def add(
        self, kind: LayerKind, path: str, *, applied: bool = True, selecting: Container[str] | None = None
    ) -> Document | None:
        if (found := self._read(path)) is None:
            return None
        text, modified = found
        document = None if text is None else read_document(text, paths.native(path))
        if selecting is not None:
            default = document and Stack([document]).text("default_permissions")
            applied = bool(default and default.value in selecting)
        self._note(kind, path, text, modified, None if document else "it is not valid TOML", applied=applied)
        if document and applied:
            self.documents.append(document)
        return document

    def rules(self, path: str) -> list[CommandRule]:
        if (found := self._read(path)) is None:
            return []
        text, modified = found
        rules, problem = _read_rules(text or "", paths.native(path))
        self._note(LayerKind.RULES, path, text, modified, problem, applied=True)
        return rules

    def named(self, folder: str, ending: str) -> list[str]:
        names = {name for disk in self._disks for name in disk.names(resolve(disk, folder) or folder, f"*{ending}")}
        return [paths.join(folder, name) for name in sorted(names)]

    def project_folders(self, cwd: str) -> list[str]:
        """From the top of the repository down to `cwd`. Outside a repository there is only `cwd`."""
        folders = [cwd]
        while not any(disk.entry(paths.join(resolve(disk, folders[0]) or cwd, ".git")) for disk in self._disks):
            if (parent := paths.parent(folders[0])) == folders[0]:
                return [cwd]
            folders.insert(0, parent)
        return folders

    def _read(self, path: str) -> tuple[str | None, datetime | None] | None:
        for disk in self._disks:
            target = resolve(disk, path)
            if target and (entry := disk.entry(target)) and entry.kind is Kind.FILE:
                data = disk.content(target, _MOST_BYTES)
                return None if data is None else decode(data), unix_time(entry.modified)
        # A pipe, or a link that leads out or nowhere, is not the same as having no such settings.
        return (None, None) if any(disk.entry(path) for disk in self._disks) else None

    def _note(
        self,
        kind: LayerKind,
        path: str,
        text: str | None,
        modified: datetime | None,
        problem: str | None,
        *,
        applied: bool,
    ) -> None:
        problem = "it cannot be opened, or is larger than 1 MiB" if text is None else problem
        citation = Citation(paths.native(path), 1 if text else None)
        self.layers.append(Layer(kind=kind, citation=citation, modified=modified, applied=applied, problem=problem))
