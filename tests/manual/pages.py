"""The pages of the manual, and the examples in them."""

import re
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
DOCS = sorted(f"docs/{page.name}" for page in (REPOSITORY / "docs").glob("*.md"))
PAGES = ["README.md", *DOCS]
FENCED = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")


def text_of(page):
    return (REPOSITORY / page).read_text(encoding="utf-8")


def examples(page, language):
    return [code for named, code in FENCED.findall(text_of(page)) if named == language]
