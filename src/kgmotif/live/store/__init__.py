"""The SQLite file of posted events, items and deletions."""

from kgmotif.live.store.database import StoreError
from kgmotif.live.store.store import Store

__all__ = ["Store", "StoreError"]
