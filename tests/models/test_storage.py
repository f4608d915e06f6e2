import json
import pickle
import zipfile

import numpy as np
import pytest

import kgmotif as km
from kgmotif.errors import InputError, ModelFileError
from kgmotif.models.storage import FORMAT, FORMAT_VERSION, write_state


@pytest.fixture(scope="module")
def content(taste, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.kgm"
    taste.save(path)
    return path.read_bytes()


def test_the_same_model_gives_the_same_bytes(content, write, tmp_path):
    km.load(write("model.kgm", content)).save(tmp_path / "again.kgm")
    assert (tmp_path / "again.kgm").read_bytes() == content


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
