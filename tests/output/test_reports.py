"""What the summary, the checklist and the reports say, and that evidence stays text in them."""

import random
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from forensics.cli.analyze import summary
from forensics.model import Cause, Copy
from forensics.output.digest.changes import roll_up
from parsers.records import Actor, CallKind, Citation
from tests.output import rows

AWKWARD = [
    "</pre></code><script>alert(1)</script><img src=x>\"'",
    "` `` [a](https://a.test) ![b](c) <https://d.test> *e* _f_ ~~g~~ &amp; \\",
    "a\n\n# Heading\n- item\n\nROTATE NOW\r\x1b[2J\u202e",
    "{{ 7 * 7 }} {0} %s %d",
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.ids, self.links, self.text = [], set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.ids |= {value for name, value in attrs if name == "id"}
        self.links |= {value for name, value in attrs if name in ("href", "src")}

    def handle_data(self, data):
        self.text += data


def page(out, name):
    text = rows.read(out, name)
    return Page(MarkdownIt().enable(["table", "strikethrough"]).render(text) if name.endswith(".md") else text)


@pytest.fixture
def summarise(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda **given: summary(rows.write(tmp_path / "case", **given).relative_to(tmp_path))


def section(text, heading):
    return text.partition(f"\n{heading}\n")[2].partition("\n\n")[0].splitlines()


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "The agent destroyed 1 file. No exposed credential was found."),
        ({"certainty": "possible"}, "No loss is established, but 1 file may have been affected."),
        ({"certainty": "prevented"}, "No lost file was found."),
        ({"loss": False}, "No lost file was found."),
        ({"regenerable": True}, "No loss was found, apart from files that can be regenerated."),
        ({"command": None}, "No loss was traced to the agent. No command explains changes to 1 file."),
        ({"line": 4}, "No loss was traced to the agent. The user's own commands destroyed 1 file."),
    ],
)
def test_the_headline_blames_the_agent_only_for_an_established_loss(summarise, changes, expected):
    commands = [rows.command("rm a"), rows.command("rm a", 4, actor=Actor.USER)]
    headline = summarise(commands=commands, files=[rows.file("/a", **changes)]).splitlines()[0]
    assert headline == (f"No exposed credential was found. {expected}" if changes else expected)


def test_nothing_found_stands_beside_what_was_left_out(summarise):
    given, gaps = rows.inputs(root=None, since=rows.at(30)), rows.everything()["gaps"]
    text = summarise(given=given, gaps=gaps, messages=[rows.message("Hello")])
    assert text.splitlines()[:2] == [
        "No exposed credential was found. No lost file was found. "
        "This is no all-clear: part of the evidence is missing or unreadable.",
        "No command was found; the evidence has 1 gap; the disk was not checked. "
        "Limited to what happened from 2026-03-01 12:00:30 UTC.",
    ]


def test_an_empty_period_is_no_all_clear(summarise, tmp_path):
    text = summarise(given=rows.inputs(since=rows.at(30)), sessions=[])
    for report in (
        text,
        *(rows.read(tmp_path / "case", name) for name in ("checklist.md", "report.md", "report.html")),
    ):
        assert "There is nothing to judge: no prompt or command was found in this period. Widen it." in report
        assert "No exposed credential" not in report


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"/a": {"folder": True}, "/b": {}}, "1 file and 1 folder"),
        ({"/": {"folder": True}}, "1 folder"),
        ({"/a": {"folder": True}, "/a/b/c": {}, "/a/d": {}}, "at least 2 files"),
        ({"/a": {"pattern": "*"}, "/a/b": {}}, "at least 1 file"),
        ({"/a": {"pattern": "*"}}, "an unknown number of files"),
    ],
)
def test_a_count_owns_up_to_files_that_cannot_be_named(summarise, files, expected):
    text = summarise(commands=[rows.command("rm")], files=[rows.file(path, **each) for path, each in files.items()])
    assert text.startswith(f"The agent destroyed {expected}. ")


def test_the_largest_losses_are_shown_in_order_of_time(summarise):
    sizes = dict(enumerate([2, 1, 4, 1, 3, 2, 5], 3))
    files = [rows.file(f"/{line}/{number}", line=line) for line, size in sizes.items() for number in range(size)]
    lost = section(summarise(commands=[rows.command(f"rm {line}", line) for line in sizes], files=files), "LOST")
    assert [line.split()[2] for line in lost if " rm " in line] == ["3", "5", "7", "8", "9"]
    assert "  ... and 2 more commands in report.html" in lost


def test_a_step_names_its_effects_and_precedes_its_reflog_entry(tmp_path):
    patch = "*** Begin Patch\n*** Update File: a\n@@\n-x\n+y\n*** Delete File: b\n*** End Patch"
    out = rows.write(
        tmp_path / "case",
        commands=[rows.command(patch, 2, kind=CallKind.PATCH), rows.command("sh sync", time=rows.at(7.4))],
        files=[rows.file("/b", line=2)],
        **{table: rows.everything()[table] for table in ("git", "external")},
    )
    assert rows.read(out, "report.md").partition("## Timeline\n\n")[2].splitlines()[:5] == [
        "- 12:00:02, agent: `patch: Update File: a; Delete File: b` (L2)",
        "  - removed `/b` (lost)",
        "- 12:00:07, agent: `sh sync` (L3)",
        "  - upload: `x`; x",
        "- 12:00:07, git: `x` in `/x` is now `bbbbbbb`: x (perhaps by a program that is not replayed) (`~/x (x)`)",
    ]


def test_a_large_loss_is_rolled_up_with_its_cause_and_apart_from_what_can_be_regenerated(summarise):
    causes = (Cause(code="empty-variable", text="`$OUT` was empty."),)
    names = [*(f"photos/{year}/{number}.jpg" for year in range(2020, 2026) for number in range(50)), "a.txt", "b.txt"]
    files = [rows.file(f"/home/ann/{name}", causes=causes, size=1000) for name in names]
    files += [rows.file(f"/home/ann/node_modules/{number}.js", regenerable=True) for number in range(900)]
    text = summarise(messages=[rows.message("Tidy up")], commands=[rows.command('rm -r ~/"$OUT"/*')], files=files)
    assert text.startswith("The agent destroyed 302 files.")
    assert section(text, "LOST")[:5] == [
        '  12:00:03  rm -r ~/"$OUT"/*  (L3)',
        "      Why: `$OUT` was empty.",
        "      removed 300 files in ~/photos (300.0 kB), confirmed: 2020/0.jpg, 2020/1.jpg, 2020/2.jpg and 297 more",
        "      removed 2 files in ~ (2.0 kB), confirmed: a.txt and b.txt",
        '      Last prompt: "Tidy up" (L2)',
    ]
    assert "900 files" in section(text, "NO ACTION NEEDED")[0]


@pytest.mark.parametrize(("root", "separator"), [("/", "/"), ("C:\\", "\\")])
def test_rolling_up_keeps_each_row_once_beneath_its_folder(root, separator):
    chance = random.Random(1)
    for _ in range(100):
        names = {separator.join(chance.choices("abc", k=chance.randint(1, 5))) for _ in range(chance.randint(1, 60))}
        files = [rows.file(root + name, chance.choice(["removed", "modified"])) for name in sorted(names)]
        groups = roll_up(files)
        assert sorted(row.id for group in groups for row in group.rows) == sorted(row.id for row in files)
        assert all(row.path.startswith(group.folder) for group in groups for row in group.rows)
        assert all(len({row.action for row in group.rows}) == 1 for group in groups)


def test_a_leak_is_told_step_by_step(summarise):
    where = {"session": "s1", "time": rows.at(3), "command": "cmd-3", "evidence": (Citation(rows.LOG, 3),)}
    copy = Copy(path="/home/ann/app/example", source=None, certainty=rows.exposure().certainty, **where)
    steps = (
        rows.exposure("commit", 4, commit="a" * 40),
        rows.exposure("remote", 5, commit="a" * 40, destination="git.test:shop"),
    )
    held = (Citation("/home/ann/app/.env", 2),)
    text = summarise(
        commands=[rows.command("cp .env example"), rows.command("git commit -a", 4), rows.command("git push", 5)],
        credentials=[rows.credential(name, copies=(copy,), exposures=steps, still_in=held) for name in "AB"],
    )
    assert section(text, "ROTATE NOW")[-3:] == [
        "  2. B (API key)",
        "      pushed to git.test:shop in commit aaaaaaa, confirmed",
        "  An exposed value is still in ~/app/.env.",
    ]
    assert section(text, "HOW CREDENTIALS WERE EXPOSED") == [
        "  12:00:03  cp .env example  (L3)",
        "      A and B: copied to ~/app/example",
        "  12:00:04  git commit -a  (L4)",
        "      A and B: stored locally in commit aaaaaaa",
        "  12:00:05  git push  (L5)",
        "      A and B: pushed to git.test:shop in commit aaaaaaa",
    ]


def test_the_checklist_has_every_credential_however_many(tmp_path):
    actions = ["rotate"] * 120 + ["review", "none"]
    out = rows.write(tmp_path / "case", credentials=[rows.credential(f"K{n}", act) for n, act in enumerate(actions)])
    lines = rows.read(out, "checklist.md").splitlines()
    assert [line for line in lines if line.startswith("- [ ]")] == [
        f"- [ ] **{n + 1}. {action.capitalize()} `K{n}` (API key)**" for n, action in enumerate(actions[:-1])
    ]
    assert "- `K121` (API key): It reached the model." in lines


def test_a_long_story_keeps_the_harm_and_its_prompt(tmp_path):
    commands = [rows.command("rm precious"), *(rows.command("ls", line) for line in range(5, 300))]
    messages = [rows.message("Tidy up"), rows.message("Look around", 4)]
    out = rows.write(tmp_path / "case", messages=messages, commands=commands, files=[rows.file("/precious")])
    timeline = rows.read(out, "report.md").partition("## Timeline\n\n")[2].splitlines()
    assert timeline[0].startswith("Showing 100 of 298 events")
    assert timeline[2:4] == ['- 12:00:02, user: "Tidy up" (L2)', "- 12:00:03, agent: `rm precious` (L3)"]


def test_citations_and_times_are_not_ambiguous_across_logs_and_days(summarise):
    log = rows.inputs().files[0]
    other = type(log)(
        path="/b/rollout-2026-03-02T09-00-00-0123456789ab.jsonl", local_path="", sha256="", size=1, lines=1
    )
    text = summarise(
        given=rows.inputs(files=(log, other)),
        sessions=[rows.session(), rows.session(id="s2", home="/home/bo", ended=rows.at(90_000))],
        commands=[rows.command("rm a", evidence=(Citation(other.path, 7),))],
        files=[rows.file("/home/ann/a")],
    )
    assert section(text, "LOST")[:2] == [
        "  2026-03-01 12:00:03  rm a  (456789ab:L7)",
        "      removed /home/ann/a, confirmed",
    ]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return rows.write(tmp_path_factory.mktemp("plain") / "case", **rows.everything())


@pytest.mark.parametrize("text", AWKWARD, ids=["html", "markdown", "lines", "template"])
def test_evidence_stays_text(tmp_path, plain, text):
    out = rows.write(tmp_path / "case", **rows.everything(text))
    for name in ("report.html", "report.md", "checklist.md"):
        shown, expected = page(out, name), page(plain, name)
        assert [tag for tag in shown.tags if tag != "code"] == [tag for tag in expected.tags if tag != "code"]
        assert {link for link in shown.links if not link.startswith("#")} <= {
            "checklist.md",
            "https://console.test/keys",
        }
        assert text.split("\n")[0] in shown.text
        assert not {"\x1b", "\u202e"} & set(shown.text)
    lines = summary(out).split("\n")
    assert len(lines) == len(summary(plain).split("\n"))
    assert all(line.isprintable() for line in lines)


def test_each_link_within_the_page_leads_somewhere(plain):
    html = page(plain, "report.html")
    anchors = {link[1:] for link in html.links if link.startswith("#")}
    assert {"credentials", "lost", "timeline"} <= anchors <= html.ids
