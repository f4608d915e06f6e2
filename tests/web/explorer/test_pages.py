import re
from collections import Counter
from contextlib import ExitStack
from html import unescape
from html.parser import HTMLParser

import polars as pl
import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.example.films import film_table
from kgmotif.explain.results import Reason
from kgmotif.live.records import Event
from kgmotif.recommend.registry import MODELS
from kgmotif.web.app import create_app
from kgmotif.web.explorer import audience
from kgmotif.web.explorer.address import AudienceView, SearchView, View, key_of
from kgmotif.web.explorer.bars import BarScale
from kgmotif.web.explorer.person import person_page
from tests.features.test_paths import KOREAN, planted
from tests.web.explorer.awkward import MARKUP


@pytest.fixture
def client_of(tmp_path):
    with ExitStack() as stack:

        def client_of(model):
            live = stack.enter_context(km.Live(model, tmp_path / "other.sqlite"))
            return stack.enter_context(TestClient(create_app(live), base_url="http://localhost"))

        yield client_of


def text_of(response, status=200):
    assert (response.status_code, response.headers["content-type"][:9]) == (status, "text/html")
    return " ".join(unescape(re.sub("<[^>]*>", "", response.text)).split())


def listed_in(response):
    return list(map(unescape, re.findall('"name"><bdi title="([^"]*)">', response.text)))


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"profile-net", "taste"}))
def test_every_model_has_its_pages(name, example, client_of):
    model = MODELS[name]().fit(example)
    client = client_of(model)
    page = client.get("/explore?user=viewer-1&mute=genre%3DComedy")
    assert listed_in(page) == model.recommend("viewer-1")["label"].to_list()
    assert 'class="mute' not in page.text
    assert f"Not applied. The {name} model cannot mute." in text_of(page)
    assert "User viewer-" in text_of(client.get("/item?item=fargo"))
    assert "Comedy films" in text_of(client.get("/try?pattern=genre%3DComedy"))
    picks = client.get("/explore?item=fargo&item=alien&dislike=alien")
    ratings = {"rating": [5, 1]} if model.scorer.predicts_ratings else {}
    history = pl.DataFrame({"item": ["fargo", "alien"], **ratings})
    assert listed_in(picks) == model.recommend(history=history)["label"].to_list()
    assert len(listed_in(client.get("/explore"))) == 10
    assert "Try as a visitor" in text_of(client.get("/audience"))


def test_a_model_without_a_graph_says_so(example, client_of):
    data = km.Dataset.read(interactions=example.interactions)
    client = client_of(km.Taste(width=8, epochs=2).fit(data))
    for path in ("/explore?user=viewer-1", "/audience"):
        assert "fitted without a graph" in text_of(client.get(path))


def test_a_user_who_has_seen_everything(taste, live, client):
    live.store.add_events([Event(user="all", item=item) for item in taste.data.items.text])
    assert "Nothing is left to recommend" in text_of(client.get("/explore?user=all"))
    assert "in the history already" in text_of(client.get("/explore?user=all&why=fargo"))


def test_a_user_with_no_known_items(taste, live, client):
    live.store.add_events([Event(user="new", item="not in the catalogue")])
    page = client.get("/explore?user=new")
    assert "No pattern yet" in text_of(page)
    assert listed_in(page) == taste.recommend(history=[])["label"].to_list()


def test_a_posted_item_can_be_found_and_explained(client):
    item = {
        "item": "new",
        "label": "A New Film",
        "facts": {"director": ["Joel Coen", "Ethan Coen"]},
    }
    assert client.post("/api/items", json=[item]).is_success
    assert "A New Film" in text_of(client.get("/find?purpose=item&q=new+film"))
    page = client.get("/explore?item=fargo&item=barton-fink&why=new")
    assert "Fargo through Joel Coen" in text_of(page)


def test_steering_shows_what_moved(taste, live):
    muted, boosted = taste.profile("viewer-1").patterns[:2]
    view = View(user="viewer-1", mute=[key_of(muted), "gone=since"], boost=[key_of(boosted)])
    page = person_page(live.snapshot(), view)
    before = taste.recommend("viewer-1")["item"].to_list()
    after = taste.recommend("viewer-1", mute=muted, boost=boosted)
    assert [each.score for each in page.top] == pytest.approx(after["score"].to_list())
    assert page.moves
    for place, item in enumerate(after["item"]):
        move = page.moves.get(item, 0)
        assert item not in before if move is None else before[place + move] == item
    assert set(page.dropped) == set(before) - set(after["item"])
    steered = {p.shape: p.weight for p in taste.profile("viewer-1", mute=muted, boost=boosted)}
    assert [pattern.weight for pattern in page.patterns[:2]] == [0, steered[boosted.shape]]


def test_a_pattern_that_only_a_reason_shows_can_be_muted_and_is_listed(taste, live):
    profile = {key_of(pattern) for pattern in taste.profile("viewer-1")}
    explained = (taste.explain("viewer-1", item) for item in taste.data.items.text)
    shown = (reason.pattern for each in explained for reason in each.reasons if reason.pattern)
    pattern = next(pattern for pattern in shown if key_of(pattern) not in profile)
    page = person_page(live.snapshot(), View(user="viewer-1", mute=[key_of(pattern)]))
    assert [setting.applied.shape for setting in page.settings] == [pattern.shape]
    after = taste.recommend("viewer-1", mute=pattern)
    assert [each.score for each in page.top] == pytest.approx(after["score"].to_list())


def test_a_drawn_path_is_in_the_source_table(taste, live):
    films = {row["id"]: row for row in film_table().iter_rows(named=True)}
    columns = {"actor": "cast", "studio": "studio", "series": "series"}
    tones = set()
    for user in taste.users[:12]:
        page = person_page(live.snapshot(), View(user=user))
        for start, via, tone in page.drawing.trail.ways if page.drawing else []:
            assert start.key in {past.item for past in page.past}
            for film in (films[start.key], films[page.chosen.item]) if via.key else ():
                tones.add(tone)
                if via.role == "decade":
                    assert film["year"][:3] == via.label[:3]
                elif via.role == "in title":
                    assert via.label.lower() in film["title"].lower()
                else:
                    assert via.label in film[columns.get(via.role, f"{via.role}s")].split("|")
    assert tones == {"pattern", "history"}


def test_a_drawing_passes_over_no_larger_reason_and_counts_the_rest(taste, live):
    n_captions = 0
    for user in taste.users[:12]:
        page = person_page(live.snapshot(), View(user=user))
        of_past = [reason for reason in page.chosen.reasons if reason.evidence]
        of_past.sort(key=lambda reason: -abs(reason.contribution))
        trail, drawn, caption = page.drawing
        assert drawn == of_past[: len(drawn)]
        starts = {way.start.key for way in trail.ways}
        assert all(starts & set(reason.evidence) for reason in drawn)
        assert (f"of {len(of_past)} reasons" in caption) == (len(drawn) < len(of_past))
        [prior] = [reason for reason in page.chosen.reasons if reason.kind == "prior"]
        assert ("prior" in caption) == (abs(prior.contribution) > abs(drawn[-1].contribution))
        n_captions += bool(caption)
    assert n_captions


@given(st.lists(st.lists(st.integers(-50, 50), max_size=6), max_size=4))
def test_bars_fit_and_are_as_long_as_their_reasons(scores):
    lists = [[Reason("history", "", value) for value in values] for values in scores]
    scale = BarScale.of(lists)
    for values, reasons in zip(scores, lists, strict=True):
        segments = sorted(scale.segments(reasons), key=lambda segment: segment.left)
        edge = scale.zero + scale.unit * sum(value for value in values if value < 0)
        assert edge > -1e-9
        assert len(segments) == sum(map(bool, values))
        for reason, left, width in segments:
            assert (left, width) == pytest.approx((edge, abs(reason.contribution) * scale.unit))
            assert (left + width / 2 > scale.zero) == (reason.contribution > 0)
            edge += width
        assert edge < 100 + 1e-9


def test_a_bad_filter_is_told_beside_the_list(taste, client):
    page = client.get("/explore?user=viewer-1&require=genre%3DComdy")
    assert "Did you mean 'genre=Comedy'?" in text_of(page)
    assert listed_in(page) == []
    page = client.get("/explore?user=viewer-1&require=gnere%3DComedy")
    assert "Unknown property 'gnere'. Did you mean 'genre'" in text_of(page)
    assert listed_in(page) == taste.recommend("viewer-1")["label"].to_list()
    page = client.get("/explore?user=viewer-1&require=Comedy&why=psycho")
    assert "Removed by the filter: require genre=Comedy" in text_of(page)


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/explore?user=nobody%00", 404, "has no user “nobody"),
        ("/item?item=farg", 404, "has no item “farg”. The id may be mistyped. Fargo"),
        ("/item", 404, "has no item"),
        ("/try?pattern=a%3Db", 404, "does not have that pattern"),
        ("/explore?item=fargoo&item=alien", 200, "does not have: 'fargoo'. Visitor · 1 item"),
        ("/explore?why=fargoo&cart=aliens2", 200, "2 items that this model does not have"),
        ("/explore?diversity=nan&seen=x&item=alien", 200, "of 'seen' and 'diversity' cannot"),
        ("/audience?page=0", 200, "of 'page' cannot be used"),
        ("/find?purpose=other", 200, "of 'purpose' cannot be used"),
        ("/explorer", 404, "no page 'explorer'"),
        ("/static/pages.py", 404, "no file 'pages.py'"),
    ],
)
def test_a_mistake_gets_a_page(client, path, status, words):
    assert words in text_of(client.get(path), status)


def test_one_filter_too_many_leaves_the_others_on(taste, client, monkeypatch):
    monkeypatch.setattr("kgmotif.web.explorer.repair._MOST_RULES", 2)
    page = client.get("/explore?user=viewer-1&exclude=Horror&exclude=Crime&exclude=Drama")
    assert "Only the latest 2 things to exclude count." in text_of(page)
    expected = taste.recommend("viewer-1", exclude=["Crime", "Drama"])
    assert listed_in(page) == expected["label"].to_list()


def test_a_filter_box_offers_a_rule_first_and_words_of_titles(client, taste):
    def first_offer(text):
        page = client.get("/find", params={"purpose": "require", "q": text})
        link = re.search('class="matches">\\s*<a href="([^"#]+)', page.text)[1]
        return listed_in(client.get(f"/{link}"))

    def listed(rule):
        return taste.recommend(history=[], require=rule)["label"].to_list()

    facts = {"theme": ["year", "year 1990"], "decade": 1950}
    assert client.post("/api/items", json=[{"item": "new", "facts": facts}]).is_success
    assert first_offer("year>1990") == listed("year>1990")
    assert first_offer("valley of the") == ["Nausicaä of the Valley of the Wind"]


def test_a_browser_gets_a_page_for_a_deep_wrong_address(client):
    page = client.get("/explore/user/1", headers={"accept": "text/html"})
    assert "no page 'explore/user/1'" in text_of(page, 404)
    for link in re.findall('(?:href|src)="([^"#]+)"', page.text):
        assert client.get(page.url.join(link)).is_success, link


def test_a_path_of_two_hops_is_drawn_muted_and_tried(client_of):
    model = km.Taste(width=8, epochs=2).fit(planted())
    client = client_of(model)
    assert key_of(model.profile("u0")[0]) == KOREAN
    assert "through Korea" in text_of(client.get("/explore?user=u0"))
    muted = client.get(f"/{View(user='u0').steering('mute', KOREAN)}")
    assert listed_in(muted) == model.recommend("u0", mute=KOREAN)["label"].to_list()
    assert "3 of 3" in text_of(client.get("/try", params={"pattern": KOREAN}))


def test_a_common_fact_comes_before_a_rare_one_in_the_typed_letter_case(client):
    assert client.post("/api/items", json=[{"item": "new", "facts": {"theme": "drama"}}]).is_success
    text = text_of(client.get("/find?purpose=exclude&q=drama"))
    assert text.index("Drama genre") < text.index("drama theme")


@pytest.mark.parametrize("page", ["explore", "find", "audience", "item", "try"])
def test_text_in_an_address_stays_text(client, page):
    def elements(name, value):
        parser, found = HTMLParser(), []
        parser.handle_starttag = lambda tag, attributes: found.append((tag, list(dict(attributes))))
        parser.feed(client.get(f"/{page}", params={name: value}).text)
        return found

    for name in SearchView.model_fields | AudienceView.model_fields:
        assert elements(name, f"\" a='' {MARKUP}") == elements(name, "qqqq"), name


def test_a_pick_that_was_removed_comes_back_liked():
    view = View(item=["alien", "fargo"], dislike=["alien", "fargo"])
    assert view.removing("item", "fargo") == "explore?item=alien&dislike=alien"
    assert view.choosing("item", "fargo") == "explore?item=alien&item=fargo&dislike=alien#find-item"


def test_the_audience_counts_the_profiles(taste):
    holders = Counter(
        pattern.shape
        for profile in taste.profiles(taste.users)
        for pattern in profile
        if pattern.weight > 0
    )
    found = audience.audience_of(taste)
    assert {each.pattern.shape: len(each.strengths) for each in found.patterns} == {
        shape: count for shape, count in holders.items() if count > 1
    }
    assert audience.audience_of(taste) is found


def test_a_large_audience_is_sampled(example, client_of, monkeypatch):
    monkeypatch.setattr(audience, "_MOST_EVENTS", 1000)
    monkeypatch.setattr(audience, "_MOST_PATTERNS", 5)
    model = km.Popularity().fit(example)
    text = text_of(client_of(model).get("/audience?page=9"))
    lengths = example.interactions.histories.lengths
    sample = lengths[example.users.find_each(audience.audience_of(model).users)]
    assert 1000 <= sample.sum() < 1000 + sample.max()
    assert f"a sample of {len(sample)} users" in text
    assert text.count("Try as a visitor") == 5


def test_a_deleted_user_leaves_every_page(live, client):
    path = "/audience?q=ghibli+MADE&order=users"
    user = re.search(r'explore\?user=([^"]*)', client.get(path).text)[1]
    count = int(re.search(r"<b>(\d+) users", client.get(path).text)[1])
    live.delete_user(user)
    assert f"<b>{count - 1} users" in client.get(path).text
    for page in (path, "/", f"/find?q={user}"):
        assert f'user={user}"' not in client.get(page).text
    assert "has no user" in text_of(client.get(f"/explore?user={user}"), 404)
