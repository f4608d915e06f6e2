"""The simulated shop has what is said to be planted in it, and the default model finds that."""

import polars as pl
import pytest

import kgmotif as km
from kgmotif.example.shop import FIRST_CUSTOMER, POSTAGE, product_table, simulate_shop


@pytest.fixture(scope="module")
def export():
    return simulate_shop().export.with_columns(pl.col("Order Date").str.to_datetime())


def test_the_seed_decides_the_orders():
    first, again, other = (simulate_shop(n_customers=10, seed=seed).export for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_the_export_has_guests_and_postage_and_is_in_order(export):
    assert export["Order Date"].is_sorted()
    assert export["Order Number"].is_sorted()
    assert 0 < export["Customer ID"].null_count() < len(export) / 10
    assert set(export["SKU"]) == {*product_table()["sku"], POSTAGE}


def test_every_return_follows_its_purchase(export):
    returns = export.filter(pl.col("Quantity") < 0).with_columns(-pl.col("Quantity"))
    pairs = returns.join(export, on=["Customer ID", "SKU", "Quantity"], nulls_equal=True)
    explained = pairs.filter(pl.col("Order Date_right") < pl.col("Order Date"))
    assert len(returns) > 0
    assert set(explained["Order Number"]) == set(returns["Order Number"])


def test_staples_are_bought_at_the_customers_own_intervals(export):
    own = export.filter(pl.col("Customer ID") == "C1001", pl.col("Quantity") > 0)
    for sku, days in FIRST_CUSTOMER.staples.items():
        gaps = own.filter(SKU=sku)["Order Date"].diff().dt.total_days()
        assert gaps.median() == pytest.approx(days, rel=0.2)


def test_a_season_and_a_launch_show_in_the_dates(export):
    dates = {sku: export.filter(SKU=sku)["Order Date"] for sku in ("HM-10", "HM-12", "BK-14")}
    assert dates["HM-10"].median().month == 7
    assert dates["HM-12"].median().month == 11
    assert f"{dates['BK-14'].min():%m-%d}" >= "11-18"


@pytest.mark.slow
def test_the_default_model_finds_what_is_planted(export):
    lines = export.filter(pl.col("SKU") != POSTAGE)
    model = km.Taste().fit(km.Dataset.read(interactions=lines, items=lines))
    again = model.recommend("C1001", k=3, seen="only", horizon="later")
    assert set(again["item"]) == set(FIRST_CUSTOMER.staples)
    assert set(model.recommend(cart=["TE-06"], k=2)["item"]) == {"TE-07", "TE-08"}
    assert "BK-14" in model.recommend(history=[], k=10)["item"]
