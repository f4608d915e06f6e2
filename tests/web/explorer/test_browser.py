import pytest
from playwright.sync_api import expect

from kgmotif.web.explorer.address import ItemView, View, key_of
from tests.web.explorer.awkward import ITEMS, MARKUP, USER, awkward_model
from tests.web.explorer.browser import PHONE, expect_list

# The texts whose contrast with the nearest background is below WCAG's 4.5.
FAINT_TEXTS = """() => {
  const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
    .map((c) => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  return [...document.querySelectorAll("body *:not(svg *)")]
    .filter((element) => [...element.childNodes].some((node) => node.data?.trim()))
    .filter((element) => Math.abs(Math.log(
      luminance(getComputedStyle(element).color) / luminance(behind(element)))) < Math.log(4.5))
    .map((element) => element.textContent);
}"""


def tab_to(page, control):
    for _ in range(60):
        page.keyboard.press("Tab")
        if control.evaluate("(control) => control.matches(':focus-visible')"):
            return expect(control).to_have_css("outline-style", "solid")
    raise AssertionError("Tab does not reach it")


def test_by_keyboard_alone_from_the_start_to_a_steered_list(page, site, taste):
    hosts = set()
    page.on("request", lambda request: hosts.add(request.url[: len(site)]))
    page.goto(site)
    tab_to(page, page.get_by_role("combobox", name="Find a user"))
    page.keyboard.type("viewer-1")
    page.keyboard.press("Enter")
    expect_list(page, taste.recommend("viewer-1"))
    expect(page.locator(".profile .drawing svg")).to_have_count(len(taste.profile("viewer-1")))

    tab_to(page, second := page.locator(".row").nth(1))
    page.keyboard.press("Enter")
    expect(page.locator(".why h3")).to_have_text(second.locator("bdi").inner_text())
    expect(second).to_be_focused()

    tab_to(page, mute := page.locator(".profile .mute").first)
    page.keyboard.press("Enter")
    muted = taste.recommend("viewer-1", mute=taste.profile("viewer-1")[0])
    expect_list(page, muted)
    expect(mute).to_be_focused()
    expect(mute).to_have_text("Unmute")
    n_new = len(set(muted["item"]) - set(taste.recommend("viewer-1")["item"]))
    expect(page.locator(".move.new")).to_have_count(n_new)
    expect(page.locator("#announcer")).to_contain_text(f"{n_new} new")

    page.go_back()
    expect_list(page, taste.recommend("viewer-1"))
    page.go_forward()
    page.reload()
    expect_list(page, muted)
    assert hosts == {site}


def test_a_visitor_picks_items_and_asks_why_not(page, site, taste):
    page.goto(f"{site}/explore")
    adding = page.get_by_role("combobox", name="Add films")
    adding.fill("psyc")
    page.get_by_role("option", name="Psycho").click()
    expect_list(page, taste.recommend(history=["psycho"]))
    expect(adding).to_be_focused()

    adding.fill("no such film")
    expect(page.locator(".picks output")).to_contain_text("Nothing matches")
    adding.fill("toy")
    expect(adding).to_have_attribute("aria-expanded", "true")
    page.keyboard.press("ArrowUp")
    last = page.get_by_role("option").last
    expect(adding).to_have_attribute("aria-activedescendant", last.get_attribute("id"))
    page.keyboard.press("ArrowDown")
    history = ["psycho", page.get_by_role("option").first.locator(".soft").inner_text()]
    page.keyboard.press("Enter")
    expect_list(page, taste.recommend(history=history))

    page.get_by_role("combobox", name="Why not").fill("true grit")
    page.keyboard.press("Enter")
    why = taste.explain(item="true-grit", history=history)
    expect(page.locator(".asked .rank")).to_have_text(str(why.rank))
    expect(page.locator(".asked")).to_be_focused()
    expect(page.locator(".notes li")).to_have_text([note.text for note in why.notes])
    expect(page.locator(".asked .bar rect")).to_have_count(len(why.reasons))

    page.get_by_role("link", name="Remove Psycho").click()
    expect_list(page, taste.recommend(history=history[1:]))

    expect(section := page.locator(".top [aria-current]")).to_have_text("Visitor")
    page.get_by_role("combobox", name="Find a user").fill("viewer-1")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("viewer-1")
    expect(section).to_have_count(0)


def test_filters_and_the_audience(page, site, taste):
    page.goto(f"{site}/audience")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pages")).to_contain_text("Page 2")
    page.get_by_label("Words in a pattern").fill("miyazaki")
    page.keyboard.press("Enter")
    expect(page.locator(".cards h2").filter(has_not_text="Miyazaki")).to_have_count(0)
    expect(page.get_by_label("Words in a pattern")).to_be_focused()
    user = page.locator(".cards .chip").first.inner_text()
    page.locator(".cards .chip").first.click()
    page.get_by_text("Filters and options").click()
    page.get_by_role("combobox", name="Require").fill("genre=Comedy")
    page.keyboard.press("Enter")
    expect(page.locator(".settings bdi")).to_have_text("genre=Comedy")
    page.get_by_label("Diversity").fill("0.5")
    expect_list(page, taste.recommend(user, require="genre=Comedy", diversity=0.5))


def test_it_works_without_scripts(browser, site, taste):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(site)
        page.get_by_role("combobox", name="Find a user").fill("viewer-123")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="viewer-123").click()
        page.locator(".profile .boost").first.click()
        boost = taste.profile("viewer-123")[0]
        expect_list(page, taste.recommend("viewer-123", boost=boost))
        page.get_by_text("Filters and options").click()
        page.get_by_role("combobox", name="Exclude").press("Enter")
        page.get_by_role("link", name="genre").click()
        page.get_by_role("link", name="Drama").click()
        expect_list(page, taste.recommend("viewer-123", boost=boost, exclude="genre=Drama"))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast(page, site, taste, scheme):
    page.emulate_media(color_scheme=scheme)
    first, second = map(key_of, taste.profile("viewer-1").patterns[:2])
    steered = View(user="viewer-1", mute=[first], boost=[second], diversity=0.6, why="alien")
    for path in ("", "audience", "item?item=fargo", steered.link(cart=["gone"], exclude=["a=b"])):
        page.goto(f"{site}/{path}")
        assert page.evaluate(FAINT_TEXTS) == []
    expect(page.locator(".muted")).to_have_count(1)


def test_awkward_text_stays_text_and_fits_a_phone(page, site_of):
    def check():
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        expect(page.locator("main :is(script, img)")).to_have_count(0)
        expect(page.locator("main")).to_contain_text(MARKUP)

    model = awkward_model()
    page.set_viewport_size(PHONE)
    site = site_of(model)
    for path in (
        "audience",
        View(item=ITEMS[32:36], cart=ITEMS[:1]).link(),
        ItemView(item=ITEMS[0]).link(),
        "",
    ):
        page.goto(f"{site}/{path}")
        check()
    page.get_by_role("combobox", name="Find a user").fill("ユーザー")
    page.get_by_role("option").click()
    expect(page.locator("h1")).to_have_text(USER)
    page.locator(".row").first.click()
    expect(page.locator(".trail svg:visible")).to_contain_text(MARKUP)
    check()
    page.locator(".profile .mute").first.click()
    expect(page.locator(".muted .change")).to_be_in_viewport()
    expect(page.locator(".muted .mute")).to_be_in_viewport()
    expect_list(page, model.recommend(USER, mute=model.profile(USER)[0]))
    check()
