import json
import pickle
import threading
import zipfile

import numpy as np
import pytest

import kgmotif as km
from kgmotif.arrays import SparseMatrix
from kgmotif.errors import InputError, ModelFileError
from kgmotif.features.matrix import ItemFeatures
from kgmotif.models import derived_state
from kgmotif.models.storage import FORMAT, FORMAT_VERSION, read_state, verified_seal, write_state
from kgmotif.recommend.registry import read_model


@pytest.fixture(scope="module")
def content(taste, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.kgm"
    taste.save(path)
    return path.read_bytes()


def test_the_same_model_gives_the_same_bytes(content, write, tmp_path):
    km.load(write("model.kgm", content)).save(tmp_path / "again.kgm")
    assert (tmp_path / "again.kgm").read_bytes() == content


def test_threads_that_verify_a_file_open_none_of_its_members(content, write, monkeypatch):
    """Python 3.12 and 3.13 would then read from a wrong place now and then, and find damage."""
    openers = set()
    open_member = zipfile.ZipFile.open

    def noted(*arguments):
        openers.add(threading.current_thread())
        return open_member(*arguments)

    monkeypatch.setattr(zipfile.ZipFile, "open", noted)
    verified_seal(write("model.kgm", content))
    assert openers == {threading.current_thread()}


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.9999])
def test_a_truncated_file(content, write, share):
    with pytest.raises(ModelFileError, match="cut short or damaged"):
        km.load(write("model.kgm", content[: int(share * len(content))]))


def test_a_changed_byte_is_refused_or_harmless(content, write, taste):
    expected, refused = taste.recommend("viewer-1"), 0
    places = [*range(0, len(content), len(content) // 40), *range(-600, 0, 13)]
    for place in places:
        damaged = bytearray(content)
        damaged[place] ^= 0x55
        try:
            loaded = km.load(write("model.kgm", bytes(damaged)))
        except ModelFileError:
            refused += 1
        else:
            assert loaded.recommend("viewer-1").equals(expected)
    assert refused > len(places) / 2


def test_foreign_files(write, tmp_path):
    np.savez(tmp_path / "arrays.npz", x=np.arange(3))
    paths = [write("a.pkl", pickle.dumps({})), write("a.csv", "user,item"), tmp_path / "arrays.npz"]
    for path in paths:
        with pytest.raises(ModelFileError, match="not a kgmotif model file"):
            km.load(path)
    with pytest.raises(ModelFileError, match="No such file"):
        km.load(tmp_path / "absent.kgm")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.kgm", "w") as archive:
        manifest = {"format": FORMAT, "version": FORMAT_VERSION + 1}
        archive.writestr("manifest.json", json.dumps(manifest))
    with pytest.raises(ModelFileError, match="Upgrade kgmotif"):
        km.load(tmp_path / "new.kgm")


def test_a_failed_write_leaves_the_old_file(write, tmp_path):
    path = write("model.kgm", "old")
    with pytest.raises(ValueError, match="allow_pickle"):
        write_state(path, {"fine": np.arange(9), "needs pickle": np.array([{}])})
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("model.kgm", "old")]


def test_a_missing_folder(taste, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        taste.save(tmp_path / "absent" / "model.kgm")


@pytest.fixture
def large_file(taste, tmp_path, monkeypatch):
    monkeypatch.setattr(derived_state, "LEAST_ITEMS", 1)
    taste.save(tmp_path / "large.kgm")
    return tmp_path / "large.kgm"


@pytest.mark.parametrize("is_mapped", [False, True])
def test_a_large_catalogue_answers_from_what_its_file_stores(
    taste, large_file, monkeypatch, is_mapped
):
    asked = [{"user": "viewer-1"}, {"history": ["fargo"]}, {"cart": "alien"}]
    expected = [taste.recommendations(**options) for options in asked]
    model = read_model(large_file, is_mapped=is_mapped)
    # Every pass over all items' features would call one of these.
    monkeypatch.delattr(SparseMatrix, "transposed")
    monkeypatch.delattr(ItemFeatures, "of")
    monkeypatch.delattr(ItemFeatures, "weighted")
    assert [model.recommendations(**options) for options in asked] == expected


def test_what_another_release_derived_is_not_used(taste, large_file):
    state = read_state(large_file)
    state["derived"]["terms"]["item_prior"]["_log_counts"] *= 2
    write_state(large_file, state)
    assert km.load(large_file).recommendations("viewer-1") != taste.recommendations("viewer-1")
    state["derived"]["release"] = "0.0"
    write_state(large_file, state)
    assert km.load(large_file).recommendations("viewer-1") == taste.recommendations("viewer-1")


def test_a_mapped_file_is_verified_too(large_file):
    content = bytearray(large_file.read_bytes())
    with zipfile.ZipFile(large_file) as archive:
        largest = max(archive.infolist(), key=lambda member: member.file_size)
    content[largest.header_offset + largest.file_size] ^= 0x55
    large_file.write_bytes(content)
    with pytest.raises(ModelFileError, match="damaged"):
        read_model(large_file, is_mapped=True)


def test_a_loaded_model_is_not_disturbed_by_writing_over_its_file(taste, large_file):
    expected = taste.recommendations("viewer-1")
    loaded = km.load(large_file)
    with km.Live(large_file) as live:
        with large_file.open("r+b") as file:
            file.write(bytes(large_file.stat().st_size))
        assert loaded.recommendations("viewer-1") == expected
        assert live.recommendations("viewer-1") == expected
        assert live.model_error
