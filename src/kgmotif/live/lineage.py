"""Finds the store of a model file, also when the model was fitted again under another name.

A store keeps hashes of a few events of each model that it has served. A model that has the same
events, far beyond chance, was fitted on the same people's data.
"""

import logging
from enum import IntEnum
from pathlib import Path

import numpy as np

from kgmotif.data.dataset import Dataset
from kgmotif.data.spellings import without_point_zero
from kgmotif.errors import InputError, ModelFileError, listed
from kgmotif.files import PathLike
from kgmotif.live.store import Store
from kgmotif.live.store.files import LOCK_SUFFIX, application_id_of, require_not_lost, was_emptied
from kgmotif.live.store.hashing import Hasher
from kgmotif.live.store.samples import SampledEvent
from kgmotif.live.store.schema import APPLICATION_ID
from kgmotif.recommend.registry import read_model

_SUFFIX = ".sqlite"
_SAMPLE_SIZE = 256
# Having less than this share of a sample's users, or of its items, tells nothing.
_LEAST_SHARE = 0.1

log = logging.getLogger(__name__)


class _Match(IntEnum):
    """How sure it is that a store is a model's."""

    NONE = 0
    POSSIBLE = 1
    SAME_EVENTS = 2
    FITTED_WITH_IT = 3


class AmbiguousStoreError(InputError):
    """It cannot be told whether a store is a model's, or which of several is."""


def own_store(model_file: PathLike) -> Path:
    """The store that is named after a model file. It may not exist yet."""
    return Path(f"{model_file}{_SUFFIX}")


def find_store(model_file: PathLike, data: Dataset) -> Path | None:
    """The store named after the model, or else the one in its folder that goes with its data."""
    require_not_lost(own_store(model_file))
    if own_store(model_file).exists():
        return own_store(model_file)
    matches: dict[Path, _Match] = {}
    with_updates = []
    for path in _stores_beside(Path(model_file)):
        with Store(path, is_writer=False) as store:
            match = _match(data, store)
            has_updates = not store.is_empty()
        if match > _Match.POSSIBLE or (match is _Match.POSSIBLE and has_updates):
            matches[path] = match
            if has_updates:
                with_updates.append(path)
    named = [path for path, match in matches.items() if match is _Match.FITTED_WITH_IT]
    # An empty store counts last: its server may still be running, and be told of a deletion.
    found = named or with_updates or list(matches)[:1]
    if not found:
        return None
    if len(found) > 1 or matches[found[0]] is _Match.POSSIBLE:
        raise AmbiguousStoreError(
            f"Cannot tell whether the events and deletions in {listed(map(str, found), 'or')} "
            f"belong to {model_file}. If they do, name the store with --store (store= in Python). "
            "If not, move the model to a folder of its own, or serve it once with "
            f"--store {own_store(model_file)}."
        )
    return found[0]


def find_store_or_warn(model_file: PathLike, data: Dataset) -> Path | None:
    """Like `find_store`, but a doubt is only logged. For fitting and loading, which need none."""
    try:
        return find_store(model_file, data)
    except AmbiguousStoreError as error:
        log.warning(str(error))
        return None


def may_have_store(model_file: PathLike) -> bool:
    """Whether `find_store` could find one. This needs no data."""
    return own_store(model_file).exists() or bool(_stores_beside(Path(model_file)))


def sample_of(data: Dataset, hasher: Hasher) -> list[SampledEvent]:
    """Hashed events of users drawn at random. The same data gives the same sample."""
    histories = data.interactions.histories
    random = np.random.default_rng(0)
    users = random.choice(np.flatnonzero(histories.lengths), _SAMPLE_SIZE)
    places = histories.offsets[users] + random.integers(histories.lengths[users])
    places, firsts = np.unique(places, return_index=True)
    items = histories.values[places]
    rows = zip(
        data.users.take(users[firsts]),
        data.items.take(items),
        without_point_zero(data.items.take(items)),
        data.item_labels.gather(items),
        strict=True,
    )
    return [
        SampledEvent(hasher.user(user), hasher.text(plain), _label_hash(hasher, item, label))
        for user, item, plain, label in rows
    ]


def _label_hash(hasher: Hasher, item: str, label: str) -> bytes | None:
    return None if label == item else hasher.text(label)


def _stores_beside(model_file: Path) -> list[Path]:
    """The stores in a model's folder: with the usual ending, or of any name with a lock file."""
    stores = set()
    for folder in {model_file.parent.resolve(), model_file.resolve().parent}:
        locks = folder.glob(f"?*{LOCK_SUFFIX}")
        locked = [lock.with_name(lock.name.removesuffix(LOCK_SUFFIX)) for lock in locks]
        for path in [*folder.glob(f"*{_SUFFIX}"), *locked]:
            if path.is_file() and _is_store(path, has_lock=path in locked):
                stores.add(path.resolve())
    return sorted(stores)


def _is_store(path: Path, has_lock: bool) -> bool:
    application_id = application_id_of(path)
    # A store that cannot be read is an error, since it may hold a deletion.
    is_unreadable_store = application_id is None and has_lock and path.suffix == _SUFFIX
    return application_id == APPLICATION_ID or is_unreadable_store or was_emptied(path)


def _match(data: Dataset, store: Store) -> _Match:
    if store.id in data.stores:
        return _Match.FITTED_WITH_IT
    samples = store.samples.read() or _sample_of_namesake(store)
    if not samples:
        # Nothing is left of the model that it served.
        return _Match.POSSIBLE if store.deleted_among(data.users.text) else _Match.NONE
    comparison = _Comparison(data, store)
    return max(map(comparison.match, samples))


def _sample_of_namesake(store: Store) -> list[list[SampledEvent]]:
    """A sample of the model that a store is named after, since one of version 1 keeps none."""
    try:
        return [sample_of(read_model(store.path.with_suffix("")).data, store.hasher)]
    except ModelFileError:
        return []


class _Comparison:
    """Compares a dataset with a store's samples, by hashing its ids as that store does."""

    def __init__(self, data: Dataset, store: Store) -> None:
        self._data = data
        self._hasher = store.hasher
        self._users = {store.hasher.user(user): index for index, user in enumerate(data.users.text)}
        items = without_point_zero(data.items.text)
        self._items = {store.hasher.text(item): index for index, item in enumerate(items)}
        self._item_shares = data.interactions.item_counts() / len(data.users)
        self._has_deleted_user = bool(store.deleted_among(data.users.text))

    def match(self, sample: list[SampledEvent]) -> _Match:
        """How sure it is that the sample is of this data.

        Ids alone prove nothing: many data sets number their users and items from 1.
        """
        of_known_users = [event for event in sample if event.user in self._users]
        of_known_items = [event for event in sample if event.item in self._items]
        n_relabelled = sum(map(self._is_relabelled, of_known_items))
        are_other_items = n_relabelled > len(of_known_items) / 2
        is_enough = len(of_known_users) >= _LEAST_SHARE * len(sample)
        if is_enough and self._has_most_of(of_known_users):
            return _Match.POSSIBLE if are_other_items else _Match.SAME_EVENTS
        if are_other_items or len(of_known_items) < _LEAST_SHARE * len(sample):
            return _Match.NONE
        return _Match.POSSIBLE if of_known_users or self._has_deleted_user else _Match.NONE

    def _has_most_of(self, events: list[SampledEvent]) -> bool:
        """Whether it has at least half of those that chance alone would not give it."""
        histories = self._data.interactions.histories
        n_found = 0
        n_by_chance = 0.0
        for event in events:
            if event.item in self._items:
                item = self._items[event.item]
                n_found += item in histories.row(self._users[event.user])
                n_by_chance += self._item_shares[item]
        return n_found - n_by_chance >= (len(events) - n_by_chance) / 2

    def _is_relabelled(self, event: SampledEvent) -> bool:
        """Whether the item has a label both here and in the sample, and they differ."""
        item = self._items[event.item]
        label = _label_hash(self._hasher, self._data.items.text[item], self._data.item_labels[item])
        return None not in (label, event.label) and label != event.label
