"""The questions whose answers are kept beside the stored files of each format version.

`python -m tests.formats.answers FOLDER` writes the files and their answers with the code at hand.
Run it once for each new version, and never again for a released one.
"""

import json
import sys
from pathlib import Path

import polars as pl

import kgmotif as km
from kgmotif.live.store.files import LOCK_SUFFIX
from kgmotif.recommend.registry import MODELS as CLASSES
from tests.formats import shop

MODELS = {
    "taste": {"width": 4},
    "taste-rating": {"width": 4},
    "profile-net": {"embedding": 8, "epochs": 2},
    "rating-graph": {},
    "popularity": {},
    "trending": {},
    "own-frequent": {},
    "item-knn": {},
    "ease": {},
    "usual-rating": {},
}
STORE, REFITTED = "updates.sqlite", "taste-with-store.kgm"
VIEWERS = [f"viewer-{number}" for number in range(1, 21)]
DELETED, WITHOUT_EVENTS, POSTER = "viewer-2", "lurker", "ann"
POSTED_ITEM = "burn-after-reading"


def model_answers(model):
    """What a model says of known users, a visitor and an item."""
    users = [*VIEWERS[2:12], WITHOUT_EVENTS]
    answers = {
        "settings": model.settings,
        "users": model.users.to_list(),
        "lists": model.recommend(users, k=5, reasons=False).to_dicts(),
        "reasons": model.recommendations("viewer-1", k=2),
        "visitor": model.recommend(history=["psycho", "vertigo"], reasons=False).to_dicts(),
        "scores": model.score_items("viewer-3", ["fargo", "psycho", "sicario"]).to_dicts(),
        "similar": model.similar("fargo", k=3).select("item", "score").to_dicts(),
    }
    if model.scorer.has_profiles:
        profiles = [model.profile(user) for user in VIEWERS[2:12]]
        answers["pattern_counts"] = [len(profile.patterns) for profile in profiles]
    return answers


def live_answers(live):
    """What a model says together with the store."""
    users = ["viewer-1", POSTER]
    return {
        "histories": [live.history(user) for user in users],
        "lists": live.recommend(users, k=5, reasons=False).to_dicts(),
        "similar": live.similar(POSTED_ITEM, k=3).select("item", "score").to_dicts(),
    }


def small_example():
    """Twenty of the example's simulated viewers, with invented facts about them."""
    example = km.example_dataset()
    events = example.interactions.to_frame().filter(pl.col("user").is_in(VIEWERS))
    users = [*VIEWERS, WITHOUT_EVENTS]
    countries = [("Chile", "Korea", "Ghana")[place % 3] for place in range(len(users))]
    facts = pl.DataFrame({"user": users, "country": countries})
    return km.Dataset.read(interactions=events, graph=example.graph, users=facts)


def post_updates(live):
    facts = {"director": ["Joel Coen", "Ethan Coen"], "genre": "Comedy", "decade": 2008}
    live.add_items([{"item": POSTED_ITEM, "label": "Burn After Reading", "facts": facts}])
    rows = [
        (POSTER, "fargo", 5, 1_740_000_000, "click-1"),
        (POSTER, POSTED_ITEM, 4, 1_740_000_060, None),
        ("viewer-1", "psycho", 4, 1_740_000_120, "click-2"),
        (DELETED, "vertigo", 3, 1_740_000_180, "click-3"),
    ]
    names = ("user", "item", "rating", "timestamp", "id")
    live.add_events([dict(zip(names, row, strict=True)) for row in rows])
    live.delete_user(DELETED)


def write_version(folder):
    folder.mkdir(exist_ok=True)
    # A store that was left would be added to, and not written anew.
    for store in (STORE, shop.STORE):
        (folder / store).unlink(missing_ok=True)
    data = small_example()
    answers = {}
    for name, settings in MODELS.items():
        CLASSES[name](**settings).fit(data).save(folder / f"{name}.kgm")
        answers[f"{name}.kgm"] = model_answers(km.load(folder / f"{name}.kgm"))
    with km.Live(folder / "taste.kgm", folder / STORE) as live:
        post_updates(live)
        answers[STORE] = live_answers(live)
    km.Taste(**MODELS["taste"]).fit(km.with_store(data, folder / STORE)).save(folder / REFITTED)
    with km.Live(folder / REFITTED, folder / STORE) as live:
        answers[REFITTED] = live_answers(live)
    answers |= shop.write_files(folder)
    for lock in folder.glob(f"*{LOCK_SUFFIX}"):
        lock.unlink()
    for name, answer in answers.items():
        (folder / f"{name}.json").write_text(json.dumps(answer, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    write_version(Path(sys.argv[1]))
