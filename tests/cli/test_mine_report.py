import json
import zlib
from base64 import b64decode, b64encode
from hashlib import sha256
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.errors import InputError
from tests.mining.oracle import graph_of

HOSTILE = "</pre></title><script>alert(1)</script><img src=x>{style}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tree = TreeBuilder()
        self.feed(html)
        self.root = self.tree.close()

    def handle_starttag(self, tag, attributes):
        self.tree.start(tag, dict(attributes))
        if tag in ("meta", "input"):
            self.tree.end(tag)

    def handle_endtag(self, tag):
        assert self.tree.end(tag).tag == tag

    def handle_data(self, data):
        self.tree.data(data)


def text_of(element):
    return "".join(element.itertext())


@pytest.fixture(scope="module")
def patterns():
    rows = [(f"m{i}", f"has {HOSTILE}", HOSTILE + str(i // 7)) for i in range(9)]
    rows += [(f"m{i}", "label", f"Film {i} {HOSTILE}") for i in range(9)]
    rows += [(f"m{i}", "type", HOSTILE) for i in range(9)]
    graph = km.Graph.read(pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row"))
    return km.mine(graph, km.Query(HOSTILE), min_count=2)


def test_a_card_tells_all_about_its_pattern(patterns):
    page = Page(patterns.html(details={"Method": "chunking"})).root
    assert text_of(page.find(".//h1")) == "2 patterns in 9 units"
    header = text_of(page.find(".//header"))
    assert all(said in header for said in [*patterns.paths, f"Start{HOSTILE}", "Methodchunking"])
    cards = page.findall(".//article")
    for card, pattern in zip(cards, patterns, strict=True):
        assert text_of(card.find("h3")) == pattern.text
        assert text_of(card.find(".//pre")) == pattern.sparql
        assert len(card.find(".//svg").findall("path")) == len(pattern.edges)
        values = [float(data.get("value")) for data in card.iter("data")]
        assert values == [pattern.count, pattern.lift, len(pattern.edges)]
    assert [text_of(dd) for dd in cards[0].iter("dd")] == ["7", "77.8%", "1.00", "1"]
    assert [name.text for name in cards[1].iter("bdi")] == [f"Film {i} {HOSTILE}" for i in (7, 8)]
    assert text_of(cards[0].find("p")).endswith(" and 2 more")


def test_the_page_loads_nothing_and_runs_only_its_own_script(patterns):
    page = Page(patterns.html(details={HOSTILE: HOSTILE})).root
    assert not any({"src", "href"} & set(element.attrib) for element in page.iter())
    assert "url(" not in page.find(".//style").text
    units, script = page.iter("script")
    assert units.get("type") == "application/json"
    assert "<" not in units.text
    policy = page.find(".//meta[@http-equiv]").get("content")
    assert "default-src 'none'" in policy
    assert b64encode(sha256(script.text.encode()).digest()).decode() in policy


def test_a_page_that_is_cut_short_says_so(patterns):
    page = Page(patterns.html(limit=1)).root
    assert len(page.findall(".//article")) == 1
    assert "only the first 1 of 2 patterns" in text_of(page.find(".//header"))
    with pytest.raises(InputError, match="limit must be 1 or more"):
        patterns.html(limit=0)


def units_stored(page):
    """The names in each row of the page's stored lists."""
    stored = json.loads(page.find(".//script[@id='units']").text)
    names = np.array(stored["names"])
    packed = np.frombuffer(zlib.decompress(b64decode(stored["rows"])), np.uint8)
    rows = np.unpackbits(packed.reshape(-1, (len(names) + 7) // 8), axis=1, bitorder="little")
    return [names[np.flatnonzero(row)].tolist() for row in rows]


def test_the_page_holds_every_unit_of_every_card(patterns):
    page = Page(patterns.html()).root
    rows = units_stored(page)
    listed = [rows[int(card.find("p").get("data-row"))] for card in page.iter("article")]
    assert listed == [pattern.unit_labels() for pattern in patterns]


def test_the_page_leads_with_what_is_interesting_and_shows_no_pattern_twice():
    rows = [(f"m{i}", name, f"{name}{i % 2}") for i in range(60) for name in ("genre", "mood")]
    rows += [(f"m{i}", "country", "Peru") for i in range(60)]
    found = km.mine(graph_of(rows), km.Query("Thing"), min_count=2, method="all")
    lead, others = Page(found.html()).root.iter("section")
    first = [text_of(heading) for heading in lead.iter("h3")]
    assert first == [pattern.text for pattern in found.interesting()] != []
    rest = [text_of(heading) for heading in others.iter("h3")]
    assert sorted(first + rest) == sorted(pattern.text for pattern in found)
