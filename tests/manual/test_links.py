"""What the manual points to exists."""

import re

import pytest

from tests.manual.pages import DOCS, FENCED, PAGES, REPOSITORY, text_of

MADE_BY_THE_READER = {"forensics/replay/programs/shipit.py"}


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", text_of(page)))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, "samples/README.md", "tests/lab/README.md"])
def test_links_and_paths_lead_somewhere(page):
    prose, broken = FENCED.sub("", text_of(page)), []
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (REPOSITORY / page).parent / name if name else REPOSITORY / page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{name}#{anchor}")
    paths = set(re.findall(r"`((?:forensics|parsers|tests|benchmarks|samples)/[\w/.*]+)`", prose))
    broken += [path for path in paths - MADE_BY_THE_READER if not any(REPOSITORY.glob(path))]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(re.findall(r"(?m)^\| \[.*?\]\((docs/.*?)\)", text_of("README.md"))) == set(DOCS)
