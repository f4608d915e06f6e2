"""The report in Chromium, opened as a file."""

import pytest
from playwright.sync_api import expect

import kgmotif as km
from tests.mining.oracle import graph_of
from tests.web.explorer.browser import CHROMIUM, chromium

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH"),
]

MARKUP = "</script><!--<img src=x onerror=alert(1)>"
TITLES = [f"Album {number}" for number in range(2100)] + ["Révolver", "Rubber Soul", MARKUP]
N_LATE = 28


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    rows = []
    for number, title in enumerate(TITLES):
        rows += [(f"a{number}", "type", "Album"), (f"a{number}", "label", title)]
        rows.append((f"a{number}", "genre", "Pop"))
        if number >= len(TITLES) - N_LATE:
            rows += [(f"a{number}", "track", f"s{number}"), (f"s{number}", "type", "Song")]
            rows.append((f"s{number}", "has_principal_writer", "Paul_McCartney"))
    query = km.Query("Album", abstract="Song", max_depth=2)
    patterns = km.mine(graph_of(rows), query, min_count=2, method="closed")
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text(patterns.html(), "utf-8")
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 375, "height": 700})
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(path.as_uri())
        expect(page.locator("#shown")).to_have_text("2 of 2 cards")
        yield page
        assert errors == []


def test_all_the_units_of_a_pattern_can_be_shown(page):
    card = page.locator("article", has_text="Paul McCartney")
    card.get_by_role("button", name=f"Show all {N_LATE}").click()
    assert sorted(card.locator("bdi").all_text_contents()) == sorted(TITLES[-N_LATE:])
    card.get_by_role("button", name="Show fewer").click()
    expect(card.locator("bdi")).to_have_count(5)

    card = page.locator("article", has_not_text="Paul McCartney")
    card.get_by_role("button", name="Show 2,000 more of 2,103").click()
    card.get_by_role("button", name="Show all 2,103").click()
    assert sorted(card.locator("bdi").all_text_contents()) == sorted(TITLES)
    card.get_by_role("button", name="Show fewer").click()


@pytest.mark.parametrize(
    ("words", "n_cards", "found"),
    [
        ("revolver", 2, ["Révolver"] * 2),
        ("soul paul", 1, ["Rubber Soul"]),
        ("album 1999", 1, ["Album 1999"]),
        ("paul_mccartney", 1, []),
        ("rubber revolver", 0, []),
        ("", 2, []),
    ],
)
def test_the_filter_finds_units_and_shows_them_first(page, words, n_cards, found):
    page.fill("#filter", words)
    expect(page.locator("article:visible")).to_have_count(n_cards)
    assert page.locator("bdi.found:first-child:visible").all_text_contents() == found
    page.fill("#filter", "")


def test_drawings_fit_a_phone_without_shrinking_much(page):
    drawings = page.locator("svg:visible").all()
    assert len(drawings) == 2
    assert page.locator(".narrow:visible").count() == 1
    for drawing in drawings:
        box = drawing.bounding_box()
        assert box["x"] + box["width"] <= 375
        assert box["width"] >= 0.85 * float(drawing.get_attribute("width"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
