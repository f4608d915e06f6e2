"""Files of version 2 open, whole, and give the very answers that they gave when written."""

import json
import shutil
from pathlib import Path

import pytest

import kgmotif as km
from kgmotif.data.event_types import EventType
from kgmotif.recommend.registry import MODELS
from tests.formats import answers, shop
from tests.formats.comparing import assert_same

VERSION_2 = Path(__file__).parent / "version-2"
QUESTIONS = {f"{name}.kgm": answers.model_answers for name in MODELS}
QUESTIONS |= dict.fromkeys(shop.MODELS, shop.shop_answers)


def stored_answers(name):
    return json.loads((VERSION_2 / f"{name}.json").read_text())


def loaded_alone(name, folder):
    """A copy of a model, since one that lies beside its store would take up its deletions."""
    (folder / "alone").mkdir()
    return km.load(shutil.copy(VERSION_2 / name, folder / "alone"))


def ever_listed(model):
    return set(model.recommend(history=[], k=999, reasons=False)["item"])


@pytest.fixture
def live_shop(tmp_path):
    with km.Live(VERSION_2 / shop.TASTE, shutil.copy(VERSION_2 / shop.STORE, tmp_path)) as live:
        yield live


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_model_file_gives_its_answers(name, tmp_path):
    assert_same(QUESTIONS[name](loaded_alone(name, tmp_path)), stored_answers(name))


@pytest.mark.parametrize(
    ("model", "answered"), [("taste.kgm", answers.STORE), (answers.REFITTED, answers.REFITTED)]
)
def test_a_store_of_ratings_gives_its_answers(model, answered, tmp_path):
    with km.Live(VERSION_2 / model, shutil.copy(VERSION_2 / answers.STORE, tmp_path)) as live:
        assert_same(answers.live_answers(live), stored_answers(answered))


def test_a_model_file_keeps_types_orders_and_a_retired_item(tmp_path):
    model = loaded_alone(shop.TASTE, tmp_path)
    log = model.data.interactions.log_frame()
    assert set(log["type"]) == {EventType.VIEW, EventType.PURCHASE, EventType.RETURN}
    assert log.filter(type=EventType.PURCHASE)["order"].min() > 0
    assert set(model.data.items.text) - ever_listed(model) == {shop.RETIRED_IN_MODEL}
    assert stored_answers(shop.TASTE)["words"]


def test_a_store_of_orders_gives_its_answers(live_shop):
    assert_same(shop.live_answers(live_shop), stored_answers(shop.STORE))


def test_a_store_keeps_a_return_a_retired_item_a_deletion_and_its_retries(live_shop, tmp_path):
    own = live_shop.recommend(shop.POSTER, seen="only", reasons=False)
    assert set(own["item"]) == {shop.STAPLE, shop.POSTED_ITEM}
    unlisted = ever_listed(loaded_alone(shop.TASTE, tmp_path)) - ever_listed(live_shop)
    assert unlisted == {shop.RETIRED_IN_STORE}
    with pytest.raises(km.UnknownIdError):
        live_shop.history(shop.DELETED)
    assert live_shop.add_events(shop.PURCHASE | shop.LAST_ORDER)["retries"] == 1
