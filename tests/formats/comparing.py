"""The comparison of an answer with a stored one."""

import pytest


def assert_same(found, stored, path="answers"):
    """An answer may gain fields and be worded anew, but it keeps what it had."""
    if isinstance(stored, dict):
        for key in stored.keys() - {"text"}:
            assert_same(found[key], stored[key], f"{path}.{key}")
    elif isinstance(stored, list):
        assert len(found) == len(stored), path
        for place, (one, other) in enumerate(zip(found, stored, strict=True)):
            assert_same(one, other, f"{path}[{place}]")
    elif isinstance(stored, float):
        assert found == pytest.approx(stored, abs=1e-4), path
    else:
        assert found == stored, path
