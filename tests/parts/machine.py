"""A machine with several workspaces, analysed in parts and as a whole."""

import json
import os
from collections import Counter
from itertools import count

from forensics import pipeline
from forensics.evidence import Request
from forensics.parts import assembling, planning
from tests.incident import Incident
from tests.rollouts import Rollout

ROWS = ("sessions", "turns", "messages", "commands", "files", "credentials", "external", "git", "lost_commits", "gaps")


class Machine(Incident):
    def __init__(self, folder, monkeypatch, files=None, setup=None):
        super().__init__(folder, {"~/blog/post.md": "Hello\n", "~/wiki/page.md": "Notes\n", **(files or {})}, setup)
        self.monkeypatch, self.rollouts, self.numbers = monkeypatch, [self.rollout], count()
        self.shell("ls", "README.md\n")

    def session(self, name, **options):
        """Later commands belong to a new session in `~/name`."""
        start = self.rollout.wait(3600).now
        self.rollout = Rollout(cwd=f"/home/dev/{name}".rstrip("/"), start=start, **options)
        self.rollouts.append(self.rollout)
        return self

    def save(self):
        """Writes the rollouts that are new or have grown."""
        for rollout in self.rollouts:
            log = rollout.write(self.root)
            os.utime(log, (rollout.now.timestamp(),) * 2)
        return self

    def run(self, split=True, disk=True, cache=True, **options):
        """The case, with the bytes of logs that each stage took on."""
        self.monkeypatch.setattr(planning, "SMALLEST_SPLIT", 0 if split else 1 << 40)
        source = {"root": self.root} if disk else {"evidence": (self.local("~/.codex"),)}
        case = Case(self.folder / f"case-{next(self.numbers)}")
        request = Request(**{**source, "jobs": 1, **options}, cache=cache)
        pipeline.run(request, case.folder, case.note)
        return case

    def size(self, *rollouts):
        return sum(len(rollout.text().encode()) for rollout in rollouts)

    def same_as_whole(self, **options):
        parts, whole = self.save().run(**options), self.run(split=False, **options)
        assert parts.rows() == whole.rows()
        assert [(row["code"], row["severity"]) for row in parts["findings"]] == [
            (row["code"], row["severity"]) for row in whole["findings"]
        ]
        return parts


class Case:
    def __init__(self, folder):
        self.folder, self.stages, self.totals = folder, {}, Counter()

    def note(self, stage, done, total):
        """`stages` has the last round of each, and `totals` all of them."""
        self.stages[stage] = total
        self.totals[stage] += total * (done == total)

    def __getitem__(self, table):
        return [json.loads(line) for line in (self.folder / f"{table}.jsonl").read_bytes().splitlines()]

    def rows(self):
        return {table: sorted(self[table], key=lambda row: row["id"]) for table in ROWS}

    def files(self):
        return {file.name: file.read_bytes() for file in self.folder.iterdir()}

    @property
    def analysed(self):
        return self.stages.get(assembling.ANALYSING, 0)

    @property
    def joined(self):
        return self.stages.get(assembling.JOINING, 0)
