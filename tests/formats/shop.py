"""The stored files of a simulated shop, which hold all that version 2 of the formats added."""

import polars as pl

import kgmotif as km
from kgmotif.example.shop import POSTAGE, product_table, simulate_shop

MODELS = {
    "shop-taste.kgm": km.Taste(width=4),
    "shop-trending.kgm": km.Trending(),
    "shop-own-frequent.kgm": km.OwnFrequent(),
}
TASTE, STORE = "shop-taste.kgm", "shop.sqlite"
CUSTOMERS = [f"C{number}" for number in range(1001, 1006)]
POSTER, DELETED = "ann", "C1006"
STAPLE, RETURNED, POSTED_ITEM = "CF-01", "BK-01", "CF-99"
RETIRED_IN_MODEL, RETIRED_IN_STORE = "BA-02", "CF-02"
LAST_ORDER = {"order": "web-1", "timestamp": 1_733_700_000}
PURCHASE = {"user": POSTER, "item": STAPLE, "event": "purchase", "quantity": 2, "id": "line-1"}


def typed_log():
    """Orders and returns, and a view on the day before every fifth line."""
    lines = simulate_shop(n_customers=30).export.drop_nulls("Customer ID")
    lines = lines.filter(pl.col("SKU") != POSTAGE).select(
        user="Customer ID",
        item="SKU",
        timestamp=pl.col("Order Date").str.to_datetime().dt.epoch("s"),
        event=pl.when(pl.col("Quantity") < 0).then(pl.lit("return")).otherwise(pl.lit("purchase")),
        order=pl.col("Order Number"),
        quantity=pl.col("Quantity").abs(),
    )
    day_before = pl.col("timestamp") - 24 * 3600
    views = lines[::5].select("user", "item", day_before, event=pl.lit("view"))
    return pl.concat([lines, views], how="diagonal")


def small_shop():
    """The log, with products that have titles. One has left the table, and so is retired."""
    products = product_table().select("title", "category", "price", item="sku")
    on_offer = products.filter(pl.col("item") != RETIRED_IN_MODEL)
    return km.Dataset.read(interactions=typed_log(), items=on_offer, unlisted="retire")


def shop_answers(model):
    """What a model, or one with a store, says on each occasion."""
    answers = {
        f"{horizon}, {seen}": model.recommend(
            CUSTOMERS, k=5, horizon=horizon, seen=seen, reasons=False
        ).to_dicts()
        for horizon, seen in [("next", "allow"), ("later", "exclude"), ("later", "only")]
    }
    return answers | {
        "reasons": model.recommendations(CUSTOMERS[0], k=2, seen="allow"),
        "cart": model.recommend(cart=[STAPLE], k=5, reasons=False).to_dicts(),
        "words": model.recommend(history=[], require="in_title=copper", reasons=False).to_dicts(),
        "audience": model.audience(STAPLE, k=5, seen="allow", reasons=False).to_dicts(),
    }


def live_answers(live):
    return shop_answers(live) | {
        "histories": [live.history(user) for user in (CUSTOMERS[0], POSTER)],
        "poster": live.recommend(POSTER, k=5, seen="allow", reasons=False).to_dicts(),
        "similar": live.similar(POSTED_ITEM, k=3).select("item", "score").to_dicts(),
    }


def post_updates(live):
    live.add_items({"item": POSTED_ITEM, "label": "Copper Coffee Scoop", "facts": {"price": 6.5}})
    time = LAST_ORDER["timestamp"]
    live.add_events(
        [
            {"user": POSTER, "item": POSTED_ITEM, "event": "view", "timestamp": time - 60},
            PURCHASE | LAST_ORDER,
            {"user": POSTER, "item": RETURNED, "event": "purchase"} | LAST_ORDER,
            {"user": POSTER, "item": RETURNED, "event": "return", "timestamp": time + 600},
            {"user": CUSTOMERS[0], "item": POSTED_ITEM, "event": "cart", "timestamp": time},
            {"user": DELETED, "item": STAPLE, "event": "purchase", "timestamp": time},
        ]
    )
    live.retire_item(RETIRED_IN_STORE)
    live.delete_user(DELETED)


def write_files(folder):
    """Write the models and the store, and return the answers of each by its name."""
    data = small_shop()
    answers = {}
    for name, model in MODELS.items():
        model.fit(data).save(folder / name)
        answers[name] = shop_answers(km.load(folder / name))
    with km.Live(folder / TASTE, folder / STORE) as live:
        post_updates(live)
        live.refresh()
        answers[STORE] = live_answers(live)
    return answers
