import os
import subprocess
import sys


def test_kernels_run_with_nowhere_to_cache_them(write):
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
