"""Retired items: those that no list shows, though they still count in histories."""

from collections.abc import Mapping

from kgmotif.data.dataset import Dataset


def with_retirements(data: Dataset, is_retired: Mapping[str, bool]) -> Dataset:
    """The dataset with some items retired, and others brought back. Unknown ids change nothing."""
    indices = data.items.find_twins(is_retired)
    retired = set(data.retired)
    for index, retires in zip(indices.tolist(), is_retired.values(), strict=True):
        if index >= 0 and retires:
            retired.add(data.items[index])
        elif index >= 0:
            retired.discard(data.items[index])
    return data if retired == data.retired else data.grown(retired=frozenset(retired))
