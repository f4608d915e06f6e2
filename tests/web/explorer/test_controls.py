"""Each kind of control in a browser: search boxes, steering, and the views of a shop."""

from contextlib import contextmanager

import polars as pl
import pytest
from playwright.sync_api import expect

import kgmotif as km
from kgmotif.example.shop import POSTAGE, simulate_shop
from kgmotif.web.explorer.address import View, key_of
from tests.web.explorer.browser import PHONE, expect_list


def box(page, name):
    return page.get_by_role("combobox", name=name)


def enter(page, name, text):
    box(page, name).fill(text)
    page.keyboard.press("Enter")


@contextmanager
def slow_server(page):
    """No update of the page arrives until the block ends."""
    page.route("**/explore?*", lambda _: None)
    yield
    page.unroute_all()


def test_enter_takes_the_exact_title_and_nothing_from_an_empty_box(page, site):
    page.goto(f"{site}/explore")
    box(page, "Add films").click()
    expect(page.get_by_role("option")).to_have_count(10)
    page.keyboard.press("Enter")
    enter(page, "Add films", "alien")
    enter(page, "Add films", "KIKI\N{RIGHT SINGLE QUOTATION MARK}S")
    enter(page, "Add films", "nausicaa")
    picks = ["Nausicaä of the Valley of the Wind", "Kiki's Delivery Service", "Alien"]
    expect(page.locator("#chips-item bdi")).to_have_text(picks)
    enter(page, "Add films", "no such film")
    expect(page.locator(".picks output")).to_have_text("Nothing matches “no such film”.")
    expect(box(page, "Add films")).to_have_value("no such film")


def test_escape_closes_the_matches_and_then_empties_the_box(page, site):
    page.clock.install()
    page.goto(f"{site}/explore")
    searches = []
    page.on("request", lambda request: "find?" in request.url and searches.append(request))
    box(page, "Add films").fill("psy")
    expect(page.get_by_role("option", name="Psycho")).to_be_visible()
    for text in ("psy", ""):
        page.keyboard.press("Escape")
        page.clock.run_for(1000)
        expect(box(page, "Add films")).to_have_value(text)
        expect(page.get_by_role("option")).to_have_count(0)
    assert len(searches) == 1


def test_a_person_leads_to_their_films(page, site, taste):
    page.goto(f"{site}/explore")
    enter(page, "Add films", "miyazaki")
    films = taste.recommend(history=[], require="director=Hayao Miyazaki", k=99)["label"]
    expect(page.locator(".picks output")).to_contain_text(f"Hayao Miyazaki: {len(films)}")
    offered = page.get_by_role("option").locator("bdi:first-child").all_inner_texts()
    assert sorted(offered) == sorted(films)
    page.keyboard.press("Enter")
    expect(page.locator("#chips-item bdi")).to_have_text(offered[:1])


def test_clicks_and_letters_during_an_update_all_count(page, site, taste):
    first, second, third = taste.profile("viewer-1").patterns[:3]
    page.goto(f"{site}/explore?user=viewer-1")
    with slow_server(page):
        page.locator(".profile .mute").nth(0).click()
        page.locator(".profile .mute").nth(1).click()
        page.locator(".profile .mute").nth(2).click()
        page.locator(".profile .boost").nth(2).click()
        box(page, "Why not").press_sequentially("psy")
        expect(page.get_by_role("option", name="Psycho")).to_be_visible()
        expect(page.locator(".settings")).to_have_count(0)
    expect(page.locator(".settings b")).to_have_text(["Muted", "Muted", "Boosted"])
    page.keyboard.type("cho")
    expect(box(page, "Why not")).to_have_value("psycho")
    expect_list(page, taste.recommend("viewer-1", mute=[first, second], boost=third))


def test_picks_during_an_update_all_count(page, site, taste):
    page.goto(f"{site}/explore?item=psycho")
    with slow_server(page):
        enter(page, "Add films", "fargo")
        page.get_by_role("link", name="Remove Psycho").click()
        enter(page, "Add films", "alien")
    expect(page.locator("#chips-item bdi")).to_have_text(["Alien", "Fargo"])
    expect_list(page, taste.recommend(history=["fargo", "alien"]))


def test_all_steering_is_listed_and_can_be_removed(page, site, taste):
    assert "genre=Thriller" not in map(key_of, taste.profile("viewer-1"))
    view = View(user="viewer-1", mute=["genre=Thriller", "gone=since"], require=["year>1980"])
    page.goto(f"{site}/{view.link(boost=['Comedy'], diversity=0.5)}")
    chips = page.locator(".settings .chip")
    expect(chips.locator("bdi")).to_have_text(
        ["Thriller films", "gone=since", "Comedy films", "year>1980"]
    )
    for n_left in reversed(range(5)):
        chips.first.get_by_role("link").click()
        expect(chips).to_have_count(n_left)
    expect_list(page, taste.recommend("viewer-1"))
    assert page.url == f"{site}/explore?user=viewer-1"


def test_filters_offer_values_add_up_and_survive_a_typo(page, site, taste):
    page.goto(f"{site}/explore?user=viewer-1&require=gnere%3DCrime")
    expect(page.get_by_text("Not applied. Unknown property 'gnere'")).to_be_in_viewport(ratio=1)
    page.get_by_text("Filters and options").click()
    box(page, "Exclude").click()
    page.get_by_role("option", name="genre").click()
    page.get_by_role("option", name="Comedy").click()
    enter(page, "Exclude", "drama")
    enter(page, "Require", "year<2000")
    rules = {"exclude": ["genre=Comedy", "genre=Drama"], "require": "year<2000"}
    expect(page.locator(".settings .chip")).to_have_count(4)
    expect_list(page, taste.recommend("viewer-1", **rules))
    enter(page, "Exclude", "genre=Crmie")
    expect(page.get_by_text("Did you mean 'genre=Crime'")).to_be_in_viewport(ratio=1)
    expect(page.locator(".settings .chip")).to_have_count(4)


def test_the_answer_is_in_sight(page, site, taste):
    def expect_answer(row):
        expect(page.locator(".why h3")).to_have_text(row["label"])
        for part in (".why h3", ".why .reasons li"):
            expect(page.locator(part).first).to_be_in_viewport(ratio=1)
        page.locator(".why .reasons li").first.click(trial=True)

    view = View(user="viewer-1", diversity=0.1)
    *_, ninth, tenth = taste.recommend("viewer-1", diversity=0.1).to_dicts()
    page.goto(f"{site}/{view.link()}")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.locator(".row").last.click()
    expect_answer(tenth)
    page.set_viewport_size(PHONE)
    page.goto(f"{site}/{view.link(why=ninth['item'], exclude=['genre=Crmie'])}")
    expect_answer(ninth)
    page.get_by_role("link", name="See it").click()
    expect(page.get_by_text("Did you mean 'genre=Crime'")).to_be_in_viewport(ratio=1)
    page.locator(".row").last.evaluate("(row) => row.scrollIntoView(false)")
    page.locator(".row").last.click()
    expect_answer(tenth)


def test_a_gathered_reason_opens_to_its_items_and_parts(page, site, taste):
    page.goto(f"{site}/explore?user=viewer-1")
    why = taste.explain("viewer-1", taste.recommend("viewer-1")["item"][0])
    reason = why.reasons[0]
    page.get_by_text(f"The {len(reason.evidence)} films").first.click()
    labels = taste.data.item_labels.gather(taste.data.items.find_each(reason.evidence))
    expect(page.locator(".gathered[open] bdi")).to_have_text(labels.to_list())
    expect(page.locator(".gathered[open] b").first).to_have_text(f"{reason.parts['match']:+.3f}")
    n_of_past = sum(bool(each.evidence) for each in why.reasons)
    expect(page.locator("figcaption")).to_contain_text(f"of {n_of_past} reasons")


def test_a_shop_has_repeats_trends_carts_and_audiences(page, site_of):
    export = simulate_shop(seed=0).export
    lines = export.filter(export["SKU"] != POSTAGE).drop_nulls("Customer ID")
    model = km.Taste(width=8, epochs=2).fit(km.Dataset.read(interactions=lines, items=lines))
    site = site_of(model)
    page.goto(f"{site}/explore")
    expect(page.locator(".row .tag").first).to_have_text("trending")
    enter(page, "Find a user", "C1001")
    page.get_by_role("link", name="Again", exact=True).click()
    expect_list(page, model.recommend("C1001", seen="only"))
    expect(page.locator(".row .tag").first).to_have_text("again")
    expect(page.locator(".why .reasons li").first).to_contain_text("You bought this")

    page.get_by_role("link", name="New", exact=True).click()
    enter(page, "Add to the cart", "blue stripe teapot")
    with_cart = model.recommend("C1001", cart=["TE-06"])
    expect_list(page, with_cart)
    page.get_by_role("link", name="Its audience").click()
    users = model.audience(with_cart["item"][0])["user"].to_list()
    expect(page.locator(".members h2 bdi")).to_have_text(users)
    page.locator(".members h2 a").first.click()
    expect(page.locator("h1")).to_have_text(users[0])
    expect(page.locator(".why h3")).to_have_text(with_cart["label"][0])


def test_a_rater_takes_dislikes(page, site_of, example):
    def rated(*ratings):
        history = pl.DataFrame({"item": ["fargo", "alien"], "rating": ratings})
        return model.recommend(history=history)

    model = km.TasteRating().fit(example)
    page.goto(f"{site_of(model)}/explore?item=fargo")
    enter(page, "Add films that you dislike", "alien")
    expect_list(page, rated(5, 1))
    page.get_by_role("link", name="Liked: Fargo. Switch to disliked").click()
    expect_list(page, rated(1, 1))


@pytest.mark.parametrize("order", ["influence", "size"])
def test_a_pattern_of_the_audience_can_be_tried(page, site, order):
    page.goto(f"{site}/audience?order={order}")
    cards = page.locator(".cards .card")
    shown = cards.locator(".figure" if order == "influence" else ".count .soft").all_inner_texts()
    figures = [float(text.split()[-2].replace(",", "")) for text in shown]
    assert figures == sorted(figures, reverse=True)
    assert figures[0] > figures[-1]
    sentence = cards.nth(5).locator("h2").inner_text()
    cards.nth(5).get_by_role("link", name="Try as a visitor").click()
    expect(page.locator(".profile h3").first).to_have_text(sentence)


def test_the_counts_follow_posts_and_deletions(page, site_of, taste):
    site = site_of(taste)
    events = [{"user": user, "item": "fargo"} for user in ("ann", "bob")]
    assert page.request.post(f"{site}/api/events", data=events).ok
    assert page.request.delete(f"{site}/api/users/viewer-1").ok
    page.goto(site)
    n_events = len(taste.data.interactions) + 2 - taste.profile("viewer-1")[0].n_items
    expect(page.locator(".figures dd").nth(1)).to_have_text(f"{len(taste.users) + 1:,}")
    expect(page.locator(".figures dd").nth(3)).to_have_text(f"{n_events:,}")


def test_an_unknown_user_leads_to_a_search(browser, site):
    with browser.new_page() as page:
        assert page.goto(f"{site}/explore?user=viewer-1x").status == 404
        enter(page, "Search again", "viewer-1")
        expect(page.locator("h1")).to_have_text("viewer-1")
        expect(box(page, "Find a user")).to_be_visible()


def test_mistakes_leave_the_page_standing(page, site, taste, monkeypatch):
    monkeypatch.setattr("kgmotif.web.explorer.repair.MOST_PICKS", 2)
    page.goto(f"{site}/explore/?item=fargo&item=gone&item=alien")
    expect(page.locator("main > .problem")).to_contain_text("does not have: 'gone'")
    enter(page, "Add films", "psycho")
    expect(page.locator("main > .problem")).to_contain_text("The oldest went: Fargo")
    expect_list(page, taste.recommend(history=["alien", "psycho"]))

    page.route("**/explore?*", lambda route: route.fulfill(body="Bad gateway"))
    page.locator(".row").last.click()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    expect_list(page, taste.recommend(history=["alien", "psycho"]))
