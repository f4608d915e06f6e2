"""The oracle is the local reader."""

import numpy as np
import polars as pl
import pytest

import kgmotif as km

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def log():
    """Simulated events of all types. The user "gone" returns all, and "idle" only sees a list."""
    random = np.random.default_rng(0)
    size = 4000
    users = random.integers(200, size=size)
    visits = random.integers(5, size=size)
    spellings = ["view", "cart", "buy", "refund", "dislike", "impression", "zap", ""]
    columns = {
        "user": users.astype(str),
        "item": random.choice([*"abcdefgh", "A"], size),
        "order": users * 5 + visits,
        "event": random.choice(spellings, size),
        "qty": random.choice([1, 1, 2, 0, -1], size),
        "status": random.choice(["paid", "paid", "cancelled", ""], size),
        "time": 1_700_000_000 + 86_400 * visits,
    }
    rows = [
        ("gone", "a", 5000, "buy", 1, "paid", 1_700_000_000),
        ("gone", "a", 5001, "refund", 1, "paid", 1_700_000_001),
        ("idle", "z", 5002, "impression", 0, "", 1_700_000_000),
    ]
    return pl.concat([pl.DataFrame(columns), pl.DataFrame(rows, list(columns), orient="row")])


@pytest.mark.parametrize(("dropped", "has_catalogue"), [([], False), (["time"], True)])
def test_a_cluster_reads_what_one_machine_does(cluster, tmp_path, log, dropped, has_catalogue):
    (tmp_path / "log").mkdir()
    log.drop(dropped)[:2500].write_csv(tmp_path / "log/a.csv")
    log.drop(dropped)[2500:].write_parquet(tmp_path / "log/b.parquet")
    options = {"interactions": km.TableSource(tmp_path / "log", event_types={"zap": "like"})}
    if has_catalogue:
        options["items"] = pl.DataFrame({"item": list("abcdefgh"), "genre": ["x", "y"] * 4})
    local = km.Dataset.read(**options).interactions
    partitioned = cluster.read(**options)
    gathered = partitioned.gathered(tmp_path).interactions
    assert len(partitioned.partitions) > 1
    assert partitioned.outline.event_types == {"zap": "like"}
    assert gathered.users.text.equals(local.users.text)
    assert "gone" in gathered.users.text
    assert "idle" not in gathered.users.text
    assert gathered.log_frame().equals(local.log_frame())
    assert gathered.to_frame().equals(local.to_frame())
    assert np.array_equal(gathered.types, local.types)


def test_a_cluster_names_an_unknown_type(cluster, tmp_path, log):
    log.write_csv(tmp_path / "log.csv")
    with pytest.raises(km.InputError, match="1 unknown type of event: 'zap'"):
        cluster.read(interactions=tmp_path / "log.csv")


def test_a_partition_may_hold_only_skipped_rows(cluster, tmp_path):
    events = ["buy"] + ["impression"] * 3999
    pl.DataFrame({"user": range(4000), "item": 1, "event": events}).write_csv(tmp_path / "log.csv")
    assert cluster.read(interactions=tmp_path / "log.csv").lengths.tolist() == [1]
