"""Joins the events of a fit with those of the store, so that each counts once."""

from typing import Any

import polars as pl

from kgmotif.live.store import Standing, Store
from kgmotif.models.base import Model
from kgmotif.models.requests import People


def merged_person(model: Model, store: Store, user: str, standing: Standing) -> People:
    history = pl.DataFrame(history_of(model, store, user, standing), infer_schema_length=None)
    return model._request(None, history, []).people._replace(ids=pl.Series([user]))


def history_of(model: Model, store: Store, user: str, standing: Standing) -> list[dict[str, Any]]:
    fitted = model.data.interactions.to_frame().filter(user=user).to_dicts()
    return fitted + [event._asdict() for event in store.events_of(user)]
