"""What programs do to files. Each operation takes words as the program got them, holds the world against the
program's complaints, records the effects, and fails the process where the program would fail."""

from dataclasses import replace

from forensics.model import FileAction
from forensics.replay import removal
from forensics.replay.complaints import Reason
from forensics.replay.edits import keeps_most
from forensics.replay.effects import Assurance, FileEffect
from forensics.replay.reads import DEVICES, Reads
from forensics.replay.status import Odds
from forensics.replay.streams import Errors
from forensics.world.nodes import Node, Presence, Source
from forensics.world.values import (
    is_known,
)
from parsers import paths
from parsers.snapshots.interface import Kind

_STEPS_FOR_A_WRITE = 2  # it is dear in every later stage too


class Files(Reads):
    def can_write(self, word: str) -> bool:
        target = self.operand(word)
        return target is None or not (
            not word or target.refusal or target.node.is_folder or self._lacks_folder(target.path)
        )

    def write(
        self,
        word: str,
        content: str,
        *,
        append: bool = False,
        edit: bool | None = None,
        keeps_time: bool = False,
        assurance: Assurance = Assurance.FOLLOWS,
    ) -> bool:
        """Replace a file's content. An `edit` derives it from the old one; by default, the contents tell."""
        if word in DEVICES or word.startswith("/dev/fd/") or (self.world.windows and paths.is_null_device(word)):
            if word in ("/dev/stdout", "/dev/fd/1"):
                self.process.print(content)
            return True
        target = self.operand(word)
        if target is None:
            self.unknown_operand(FileAction.CREATED if append else FileAction.MODIFIED, word, Assurance.POSSIBLE)
            return True
        node = target.node
        if target.refusal is Reason.DENIED:
            assurance = Assurance.PREVENTED
        elif not self.can_write(word):
            self.process.fail(Odds.SURE if target.refusal else Odds.LIKELY)
            return False
        elif assurance is not Assurance.SHOWN:
            assurance = min(assurance, self.may_change(target.path))
        self.process.run.step(_STEPS_FOR_A_WRITE)
        old = "" if node.absent else self.content(target.path)
        text = self.process.run.bounded(old + content if append else content)
        edit = keeps_most(target.path, old, text) if edit is None else edit
        destroys = not append and not edit and not (is_known(old) and old in text)
        self.process.emit(
            FileEffect(
                action=FileAction.CREATED if node.absent else FileAction.MODIFIED,
                path=target.path,
                node=node,
                content=text,
                destroys=destroys,
                keeps_time=keeps_time,
                assurance=assurance,
                causes=target.causes,
            )
        )
        if assurance is Assurance.PREVENTED:
            self.process.fail()
            return False
        self._put_file(target.path, text, own=node.absent or node.made_by_agent or (destroys and not keeps_time))
        return True

    def remove(
        self, word: str, *, recursive: bool = False, force: bool = False, assurance: Assurance = Assurance.FOLLOWS
    ) -> bool:
        """With `force`, the program says nothing of a path that does not exist."""
        return removal.remove(self, word, recursive=recursive, force=force, assurance=assurance)

    def move(self, word: str, to: str, assurance: Assurance = Assurance.FOLLOWS) -> bool:
        """Rename a file or folder to exactly `to`, replacing a file there."""
        self.next_operand()
        source, target = self.operand(word.rstrip("/") or word, follow=False), self.operand(to, follow=False)
        if source is None:
            self.unknown_operand(FileAction.MOVED, word, assurance)
            return True
        refusal = source.refusal or (target and target.refusal)
        if refusal or not self._is_there(source) or (target and self._lacks_folder(target.path)):
            if refusal is Reason.DENIED:
                self.process.emit(FileEffect(action=FileAction.MOVED, path=source.path, assurance=Assurance.PREVENTED))
            self.process.fail(Odds.SURE if refusal else Odds.LIKELY)
            return False
        if target and paths.is_within(target.path, source.path) and target.path.startswith(source.path):
            self.process.fail(Odds.LIKELY)
            return False
        arrived = self.world.records.from_after(target.path) if target else None
        if arrived and arrived.kind and self.world.node(source.path).kind is None:
            self.world.learn(source.path, arrived.kind, target=arrived.target)
        node = self.world.node(source.path)
        sure = node.exists or self.process.context.errors is not Errors.HIDDEN
        assurance = min(assurance if sure else Assurance.POSSIBLE, self.may_change(source.path))
        moved = FileEffect(action=FileAction.MOVED, path=source.path, assurance=assurance, causes=source.causes)
        first = len(self.process.run.effects)
        if target and target.node.witnessed and not target.node.is_folder:
            replaced = replace(moved, action=FileAction.MODIFIED, path=target.path, node=target.node, keeps_time=True)
            old, new = self.content(target.path), self.content(source.path)
            is_edit = node.made_by_agent and keeps_most(target.path, old, new)
            self.process.emit(replace(replaced, content=new, destroys=not is_edit, causes=target.causes))
        for folder, listing in self.world.walk(source.path, lambda path: paths.basename(path) != ".git"):
            for name, child in listing.nodes.items():
                if child.exists and not child.is_folder:
                    path = paths.join(folder, name)
                    there = target.path + path[len(source.path) :] if target else None
                    self.process.emit(replace(moved, path=path, to=there, node=child))
        self.process.emit(replace(moved, to=target.path if target else None, node=node, folder=node.is_folder))
        if target:
            self.world.move(source.path, target.path)
        else:
            self.unknown_operand(FileAction.CREATED, to)
            self.process.run.memory["moved to", to] = self.process.run.effects[first:]
            self.world.remove(source.path)
        return True

    def copy(self, word: str, to: str, *, keeps_time: bool = False) -> bool:
        """Copy a file to exactly `to`."""
        edit = None if self.node(word).made_by_agent else False
        content = self.read(word)
        return content is not None and self.write(to, content, edit=edit, keeps_time=keeps_time)

    def link(self, target: str, word: str) -> bool:
        """Make a symbolic link, replacing a file at `word`."""
        place = self.operand(word, follow=False)
        if place is None:
            self.unknown_operand(FileAction.CREATED, word)
        elif place.refusal:
            self.process.fail()
            return False
        else:
            replaces = place.node.witnessed
            action = FileAction.MODIFIED if replaces else FileAction.CREATED
            destroys = replaces and place.node.kind is not Kind.LINK
            self.process.emit(FileEffect(action=action, path=place.path, node=place.node, destroys=destroys))
            made = Node(presence=Presence.PRESENT, kind=Kind.LINK, source=Source.AGENT, made_by_agent=True)
            self.world.put(place.path, replace(made, target=target))
        return True

    def make_folder(self, word: str, *, parents: bool = False, exist_ok: bool = False) -> bool:
        place = self.operand(word)
        if place is None:
            return True
        refusal = place.refusal or next(
            (why for at, why in self.refusals.items() if paths.is_within(place.path, at)), None
        )
        exists = place.node.witnessed and not (exist_ok and place.node.kind is not Kind.FILE)
        if refusal or (exists and not self.process.witnessed) or (not parents and self._lacks_folder(place.path)):
            self.process.fail(Odds.SURE if refusal else Odds.LIKELY)
            return False
        missing = [place.path]
        while self.world.node(parent := paths.parent(missing[-1])).absent:
            missing.append(parent)
        self.process.run.step((len(missing) - 1) * (1 + len(missing) // 100))
        if not exist_ok and self.process.witnessed:
            self.world.remove(place.path)
        for path in reversed(missing):
            self.world.make_folder(path)
        return True

    def _lacks_folder(self, path: str) -> bool:
        return not self.process.witnessed and self.world.node(paths.parent(path)).absent

    def _put_file(self, path: str, text: str, *, own: bool) -> None:
        node = Node(
            presence=Presence.PRESENT,
            kind=Kind.FILE,
            source=Source.AGENT,
            text=text,
            size=len(text.encode(errors="replace")) if is_known(text) else None,
            modified=self.process.run.scene.end,
            made_by_agent=own,
            written_by=self.process.run.call.key,
        )
        self.world.put(path, node)
