"""A fitted model, and the events, items and deletions that came after it.

live           `Live` takes updates, and offers the model's verbs
following      keeps a snapshot up to date with the model's file and the store
records        what can be posted, and its limits
posting        checks posted events against the model, and reads posted histories
store/         the SQLite file that keeps the updates
snapshot       a model with a store's items in it, and its users with their posted events
posted_items   turns posted items into facts of a dataset's graph
posted_events  posted events as rows of a dataset's log
overlap        which events both the store and a dataset's files have
histories      joins users' fitted and posted events, to serve them and to count them
listing        the same events as `history` shows them
totals         how many users, items and events there are now
recent         what the store has changed since the fit, for the model's trend
retirements    a store's retired items, for `load` and a cluster
merging        `with_store` joins all of a dataset's events with a store's, for a refit
identity       which spellings of an id are one user
lineage        finds the store of a model file
loading        `load` reads a model file, and hides its deleted users
"""
