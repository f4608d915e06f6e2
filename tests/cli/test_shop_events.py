"""A shop's export on the command line."""

import json
from pathlib import Path

import pytest

DATA = "--interactions shop.csv --event-column kind --event-type ad=ignore --event-type tap=view"


@pytest.fixture(autouse=True)
def shop(kgmotif):
    Path("shop.csv").write_text(
        "customer,sku,invoice,kind,qty\n"
        "ann,tea,1,buy,1\nann,mug,1,buy,1\nann,tea,2,buy,1\nann,pot,,ad,\n"
        "bob,jam,,tap,\nbob,tea,3,buy,2\ncy,mug,4,buy,1\ncy,mug,5,buy,-1\n"
    )


def test_inspect_counts_and_saves_what_it_understood(kgmotif):
    found = json.loads(kgmotif(f"inspect {DATA} --format jsonl --save-description shop.toml"))
    assert found["event_types"] == {"view": 1, "purchase": 5, "return": 1}
    assert (found["users"], found["orders"], found["repeat_share"]) == (3, 3, 0.25)
    text = kgmotif("inspect --dataset shop.toml")
    assert "The log has 5 purchases, 1 view and 1 return." in text
    assert "25% of the purchases are repeats" in text


def test_fit_points_to_seen_only_where_repeats_are_common(kgmotif):
    fit = f"fit {DATA} --model popularity -o shop.kgm"
    assert "--seen allow" in kgmotif(fit, notes=True)
    Path("shop.csv").write_text("customer,sku,kind\nann,tea,tap\nann,tea,tap\nann,tea,buy\n")
    assert "--seen allow" not in kgmotif(fit, notes=True)


def test_a_history_file_and_a_user_who_returned_everything(kgmotif):
    kgmotif(f"fit {DATA} --model popularity -o shop.kgm")
    assert "mug" in kgmotif("recommend shop.kgm --user cy")
    Path("history.csv").write_text("sku,action\ntea,got\nmug,got\nmug,refund\n")
    command = "recommend shop.kgm --history-file history.csv"
    assert "--event-type 'got=ignore'" in kgmotif(command, fails=True)
    listed = kgmotif(f"{command} --event-type got=buy")
    assert "mug" in listed
    assert "tea" not in listed


@pytest.mark.parametrize("types", ["tap", "tap=view,tap=cart"])
def test_a_faulty_meaning_is_refused(kgmotif, types):
    error = kgmotif(f"inspect --interactions shop.csv --event-type {types}", fails=True)
    assert "--event-type" in error
    assert "'tap'" in error
