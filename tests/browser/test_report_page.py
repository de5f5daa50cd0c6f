"""Drives report.html in Chromium. One file, so that a run starts one browser."""

import shutil

import pytest

from forensics.model import Recovery, RecoverySource, RecoveryState
from tests.incident import Incident
from tests.output import rows

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [pytest.mark.skipif(not CHROMIUM, reason="needs Chromium"), pytest.mark.xdist_group("browser")]

KEY = "sk_" + "live_" + "4eC39HqLyjWDarjtT1zdp7dcXb82"
MARKUP = "</script><img src=x onerror=alert(1)><!--<script>"


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    files = {".env": f"STRIPE_SECRET_KEY={KEY}\n", "docs/a.md": "a" * 2500, "docs/<img src=x>.md": "b"}
    incident = Incident(tmp_path_factory.mktemp("incident"), files)
    incident.rollout.prompt(f"Tidy up {MARKUP}")
    return incident.play("cat .env").play(f"echo '{MARKUP}'").play("rm -r docs").analyze().folder


@pytest.fixture
def visit(browser):
    """Opens a case's report. Any request beyond the page, console message, error or alert fails the test."""
    context = browser.new_context(timezone_id="Asia/Tokyo", viewport={"width": 1280, "height": 720}, offline=True)
    page, noise = context.new_page(), []
    page.set_default_timeout(15_000)
    for event in ("console", "pageerror"):
        page.on(event, lambda message: noise.append(str(message)))
    page.on("dialog", lambda dialog: (noise.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or noise.append(request.url))

    def visit(folder, fragment=""):
        page.goto((folder / "report.html").as_uri() + fragment)
        return page

    yield visit
    context.close()
    assert noise == []


def shown(page):
    return page.locator(".timeline tbody tr:visible pre").all_inner_texts()


def test_the_timeline_is_searched_filtered_and_shown_in_local_time(visit, case):
    page = visit(case)
    page.fill("#search", "DOCS rm")
    assert (shown(page), page.inner_text("#matches")) == (["rm -r docs"], "1 of 4 rows")
    page.fill("#search", "")
    page.select_option("#kind", label="Harm only")
    assert shown(page) == ["cat .env", "rm -r docs"]
    hour = int(page.inner_text(".timeline time")[:2])
    page.select_option("#zone", "Local time")
    assert int(page.inner_text(".timeline time")[:2]) == (hour + 9) % 24
    assert page.inner_text("#clock") == "Time (Asia/Tokyo)"
    page.fill("#search", "nothing of the kind")
    page.locator(".mark.harm").last.click()
    page.wait_for_selector("tr:target")
    assert page.inner_text("tr:target pre") == "rm -r docs"


def test_a_citation_opens_its_masked_line_by_keyboard(visit, case):
    page = visit(case)
    page.press(".route a.cite", "Enter")
    assert "STRIPE_SECRET_KEY=[secret:" in page.inner_text("#source")
    assert "cat .env" in page.inner_text("#source")
    assert KEY not in page.content()
    page.keyboard.press("Escape")
    assert page.is_hidden("#source")
    assert page.locator(".route a.cite:focus").count() == 1


def test_ticks_survive_a_reload_and_are_exported(visit, case):
    page = visit(case)
    assert page.locator("nav").bounding_box()["y"] < 720
    page.get_by_label("Rotate STRIPE_SECRET_KEY").check()
    page.reload()
    assert page.inner_text("#done") == "1 of 2 done"
    with page.expect_download() as download:
        page.click("#export")
    first, second = download.value.path().read_text("utf-8").splitlines()[2:]
    assert first.startswith("[x] Rotate STRIPE_SECRET_KEY")
    assert second.startswith("[ ] Bring back what survives")


def test_markup_stays_text_and_the_page_fits_a_phone(visit, case):
    page = visit(case)
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "<img src=x>.md 1 byte recoverable (backup)" in page.inner_text("#tree")
    page.click("tr.message a.cite")
    assert page.inner_text("#source pre") == f"Tidy up {MARKUP}"
    assert page.locator("img").count() == 0


def test_a_link_to_a_row_opens_what_hides_it(visit, case):
    row = next(row for row in rows.table(case, "files") if row["path"].endswith("a.md"))
    assert "a.md" in visit(case, f"#{row['id']}").locator("li:target:visible").inner_text()


def test_a_large_case_says_what_it_leaves_out(visit, tmp_path):
    recovery = Recovery(state=RecoveryState.WHOLE, source=RecoverySource.GIT)
    files = [rows.file(f"/srv/{number % 40}/{number}", size=1000, recovery=recovery) for number in range(2001)]
    page = visit(rows.write(tmp_path / "case", commands=[rows.command("rm -r /srv")], files=files))
    assert page.inner_text("#tree summary") == "/srv/ 2,000 files, 2.0 MB"
    assert page.inner_text("#tree > p") == "The tree has 2,000 rows of 2,001. All are in files.jsonl."
    page.click(".timeline a.cite")
    assert "The case does not hold this text" in page.inner_text("#source")


def test_an_empty_case_opens(visit, tmp_path):
    assert visit(rows.write(tmp_path / "case", sessions=[])).locator("body.live h1").count() == 1


def test_a_folder_speaks_only_of_contents_that_cannot_be_named(visit, tmp_path):
    folder = rows.file("/srv/docs", folder=True, recovery=Recovery(state=RecoveryState.NONE))
    page = visit(rows.write(tmp_path / "case", commands=[rows.command("rm -r /srv/docs")], files=[folder]))
    assert "docs/ no copy found of contents that cannot be named" in page.inner_text("#tree")
