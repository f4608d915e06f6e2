"""The store: one SQLite file of posted events, items and deletions.

store         `Store` opens the file, and keeps the events and the deletions
arrival       the time of an event that is posted without one
items         the posted items, with their versions
samples       hashed events of the models served, by which a refit finds its store
hashing       the salted hashes that stand for ids
schema        the tables, and their migration
version_1     what a store of format version 1 hashed in another way
transactions  writes that first check that the file is still this store, and number the events
integrity     scans for damage
database      `WalDatabase`: connections that threads and processes share
write_lock    the turns that writers take
files         tells whether the files on disk are still those of a store
"""

from kgmotif.live.store.files import StoreError
from kgmotif.live.store.store import Store, StoredEvent, UserStatus, deleted_in

__all__ = ["Store", "StoreError", "StoredEvent", "UserStatus", "deleted_in"]
