"""A changed model file is refused when it is loaded. It never reaches a kernel."""

import io
import zipfile

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.errors import ModelFileError

EVENTS = {"user": [*"aabbcc"], "item": [*"122331"], "rating": [5, 4, 3, 5, 1, 4]}
FACTS = {"subject": [*"112233"], "predicate": ["type", "by"] * 3, "object": [*"FxFxFy"]}
USERS = {"user": [*"abcdef"], "town": [*"xxyyzz"]}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    events, facts, users = map(pl.DataFrame, (EVENTS, FACTS, USERS))
    data = km.Dataset.read(interactions=events, graph=facts, users=users)
    path = tmp_path_factory.mktemp("fuzz") / "model.kgm"
    km.ItemKNN().fit(data).save(path)
    return path


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(members, path):
    """A well-formed archive: ZIP's own checksums are right."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_packing_the_same_members_again_does_no_harm(saved, tmp_path):
    again = packed(dict(reversed(members_of(saved).items())), tmp_path / "again.kgm")
    assert km.load(again).recommend("a").equals(km.load(saved).recommend("a"))


def test_indices_out_of_range_are_refused_in_any_array(saved, tmp_path):
    members, n_changed = members_of(saved), 0
    for name in (name for name in members if name.endswith(".npy")):
        array, changed = np.load(io.BytesIO(members[name])), io.BytesIO()
        if array.dtype.kind == "i" and array.size:
            np.save(changed, np.full_like(array, np.iinfo(array.dtype).max))
            with pytest.raises(ModelFileError, match="changed since it was saved"):
                km.load(packed(members | {name: changed.getvalue()}, tmp_path / "changed.kgm"))
            n_changed += 1
    assert n_changed > 7


@given(st.data())
def test_a_member_that_is_edited_swapped_or_lost_is_refused(saved, data):
    members = members_of(saved)
    name = data.draw(st.sampled_from(sorted(members)))
    old = members.pop(name)
    place = data.draw(st.integers(0, len(old)))
    edited = st.binary(max_size=4).map(lambda part: old[:place] + part + old[place + 1 :])
    new = data.draw(st.none() | edited | st.sampled_from(sorted(members)).map(members.get))
    assume(new != old)
    changed = packed(members if new is None else members | {name: new}, saved.with_suffix(".new"))
    with pytest.raises(ModelFileError):
        km.load(changed)


@given(st.data())
def test_damaged_bytes_are_refused_or_harmless(saved, data):
    content = bytearray(saved.read_bytes())
    for _ in range(data.draw(st.integers(1, 3))):
        place = data.draw(st.integers(0, len(content) - 1) | st.integers(-1500, -1))
        content[place : place + data.draw(st.integers(0, 4))] = data.draw(st.binary(max_size=4))
    saved.with_suffix(".new").write_bytes(content)
    try:
        model = km.load(saved.with_suffix(".new"))
    except ModelFileError:
        return
    assert model.recommend("a").equals(km.load(saved).recommend("a"))
