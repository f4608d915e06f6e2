import os
import subprocess
import sys

import pytest


@pytest.mark.slow
def test_kernels_run_with_nowhere_to_cache_them(write):
    pytest.importorskip("numba", minversion="0.62", reason="its cache locators cannot be chosen")
    # Permissions do not stop root, so Numba's one choice is a folder inside a plain file.
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(write("file", "") / "cache"),
    }
    code = "import numpy, kgmotif.compiled as c; print(len(c.with_room(numpy.ones(1), 3)))"
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | nowhere, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr.count("Set NUMBA_CACHE_DIR")) == ("6\n", 1), done.stderr


@pytest.mark.slow
def test_a_cached_kernel_follows_what_it_takes_from_other_files(write, tmp_path):
    (tmp_path / "sums").mkdir()
    header = "from kgmotif.compiled import kernel\n"
    caller = "from sums.callee import one\nfrom sums.constant import TEN\n"
    write("sums/caller.py", f"{header}{caller}@kernel\ndef total(): return one() + TEN")

    def total(one, ten):
        write("sums/callee.py", f"{header}@kernel\ndef one(): return {one}")
        write("sums/constant.py", f"TEN = {ten}")
        code = "from sums.caller import total; print(total(), len(total.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, text=True)

    runs = [total(1, 10), total(1, 10), total(2, 10), total(2, 20)]
    assert runs == ["11 0\n", "11 1\n", "12 0\n", "22 0\n"]


@pytest.mark.slow
def test_a_cached_kernel_survives_the_renaming_of_its_own_named_tuple(write, tmp_path):
    def first(name):
        write(
            "pairs.py",
            "from collections import namedtuple\nfrom kgmotif.compiled import kernel\n"
            f"{name} = namedtuple('{name}', 'a b')\n@kernel\ndef first(pair): return pair.a",
        )
        code = f"import pairs; print(pairs.first(pairs.{name}(1, 2)))"
        return subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, text=True)

    assert [first("Old"), first("New")] == ["1\n", "1\n"]
