"""The local path is the oracle: a cluster must give exactly its results."""

import gzip
import tracemalloc
import zlib

import numpy as np
import polars as pl
import pytest
from deltalake import DeltaTable
from polars.testing import assert_frame_equal
from threadpoolctl import threadpool_info, threadpool_limits

import kgmotif as km
from kgmotif.cluster.mapped import MappedModel
from kgmotif.data import interactions
from tests.models.helpers import fit_in_blocks


def assert_same(parts, table):
    """Each user's rows are in the same order; users need not be."""
    found = pl.read_parquet(parts)
    assert len(parts) > 1
    assert len(table) > 0
    by_user = (each.sort("user", maintain_order=True) for each in (found, table))
    assert_frame_equal(*by_user, check_exact=True)


def assert_same_events(cluster, source, folder, local_source=None):
    found = cluster.read(interactions=source).gathered(folder).interactions
    wanted = km.Interactions.read(local_source or source)
    assert_frame_equal(found.to_frame(), wanted.to_frame(), check_exact=True)
    assert found.repeats.tolist() == wanted.repeats.tolist()
    assert_frame_equal(found.log_frame(), wanted.log_frame(), check_exact=True)
    assert found.are_counts == wanted.are_counts


@pytest.mark.parametrize("name", ["events.csv", "parts", "parts/*.parquet"])
def test_order_ties_and_repeats_survive_the_shuffle(cluster, files, tmp_path, name):
    assert_same_events(cluster, files / name, tmp_path, files / "events.csv")


def test_a_list_of_mixed_parts_with_partitions_is_read_as_on_one_machine(cluster, tmp_path):
    (old := tmp_path / "log/date=2024-05-01").mkdir(parents=True)
    (new := tmp_path / "log/date=2024-05-02").mkdir()
    (old / "part-0.csv").write_text("user,item,rating\n1,007,4\n2,8,2\n")
    (old / "part-1.csv").touch()
    pl.DataFrame({"item": [8], "user": [2**60 + 1]}).write_parquet(new / "part-0.parquet")
    pl.DataFrame({"item": [8.0], "user": [2], "rating": 5}).write_parquet(new / "part-1.parquet")
    source = [tmp_path / "log", old / "part-0.csv"]
    assert_same_events(cluster, source, tmp_path)
    assert km.Interactions.read(source).is_timed


def test_a_delta_table_is_read_as_on_one_machine_and_again_when_it_changes(client, tmp_path):
    cluster = km.Cluster(client, tmp_path / "work", part_size=7)
    for rating in (1, 2, 3):
        rows = pl.DataFrame({"user": range(10), "item": "a", "rating": rating})
        rows.write_delta(tmp_path / "log", mode="append")
    assert_same_events(cluster, tmp_path / "log", tmp_path)
    DeltaTable(tmp_path / "log").delete('"user" < 4')
    assert_same_events(cluster, tmp_path / "log", tmp_path)
    assert cluster.read(interactions=tmp_path / "log").lengths.sum() == 6


def test_a_header_in_another_order_holds_for_the_later_pieces(client, write, tmp_path):
    first = "user,item\n" + "".join(f"u{n % 9},i{n}\n" for n in range(200))
    second = "item;user\n" + "".join(f"j{n};u{n % 9}\n" for n in range(200))
    cluster = km.Cluster(client, tmp_path / "work", part_size=30)
    assert_same_events(cluster, write("all.csv", first + second + first), tmp_path)


def test_a_partition_is_a_range_of_the_crc_of_users(cluster, files):
    partitions = cluster.read(interactions=files / "parts").partitions
    assert len(partitions) == 4
    for number, path in enumerate(partitions):
        users = pl.read_parquet(path)["user"]
        assert {zlib.crc32(user.encode()) >> 30 for user in users} == {number}


def test_a_large_export_is_read_in_pieces_as_it_is_whole(client, write, tmp_path):
    rows = [
        f'"Zoë\n{n % 5}";\'={n * n % 11};{n % 4},5;{13 + n % 3}.02.2020;"a\r;b"\n'
        for n in range(90)
    ]
    text = "\ufeffPlays of May\n\ncustomer;sku;plays;date;note\n" + "".join(rows) + ";7;1;;\n"
    cluster = km.Cluster(client, tmp_path / "work", part_size=20)
    assert_same_events(cluster, write("plays.csv.gz", gzip.compress(text.encode())), tmp_path)
    bare = write("bare.tsv", "".join(f"{n % 7}\t{n % 13}\n" for n in range(300)))
    cluster = km.Cluster(client, tmp_path / "work", part_size=30)
    assert_same_events(cluster, km.TableSource(bare, header=["user", "item"]), tmp_path)


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        ("user,item,timestamp\nann,a,20200403\nann,b,20200404\n", {"date_format": "%s"}),
        ("user,item,timestamp\nann,a,2020-04-03\nann,b,9999-12-31\n", {}),
        ("user,item,plays\nann,a,300000000\n", {}),
    ],
)
def test_settled_values_are_not_read_again(cluster, write, tmp_path, content, layout):
    assert_same_events(cluster, km.TableSource(write("events.csv", content), **layout), tmp_path)


def with_last_rows(write, header, usual, **last):
    """Many events that could be read in two ways, then a row for each user who settles that."""
    rows = [f"{n % 50};{n};{usual}" for n in range(3000)]
    rows += [f"{user};1;{cell}" for user, cell in last.items()]
    return write("events.csv", "\n".join([f"user;item;{header}", *rows]))


@pytest.mark.parametrize(
    ("header", "usual", "last"),
    [("date", "02/03/2020", "01/13/2020"), ("rating", "1.234", "0,5"), ("time", "40000", "70000")],
)
def test_one_row_decides_for_all_partitions(cluster, write, tmp_path, header, usual, last):
    assert_same_events(cluster, with_last_rows(write, header, usual, ann=last), tmp_path)


def test_partitions_cannot_put_the_day_first_and_the_month_first(cluster, write):
    # Their hashes are in different partitions.
    events = with_last_rows(write, "date", "02/02/2020", ann="13/01/2020", cy="01/13/2020")
    assert len({zlib.crc32(user) * 3 >> 32 for user in (b"ann", b"cy")}) == 2
    with pytest.raises(km.InputError, match="line 3003: timestamp '01/13/2020' is not a time"):
        cluster.read(interactions=events)


def test_pieces_of_only_guests_and_partitions_of_nobody(client, tmp_path):
    events = pl.DataFrame({"user": [None] * 10 + ["ann"] * 30, "item": range(40)})
    events.write_parquet(path := tmp_path / "events.parquet")
    assert_same_events(km.Cluster(client, tmp_path / "work", part_size=10), path, tmp_path)


@pytest.mark.parametrize("mining", [{}, {"method": "closed", "max_edges": 2, "min_count": 3}])
def test_mined_profiles(cluster, files, local, tmp_path, mining):
    data = cluster.read(interactions=files / "parts", graph=files / "facts.csv")
    parts = cluster.mine_profiles(data, tmp_path / "out", **mining)
    assert_same(parts, km.mine_profiles(local, **mining).to_frame())


def test_fit_writes_the_file_of_the_local_fit(cluster, files, local, tmp_path, monkeypatch):
    fit_in_blocks(monkeypatch, block_events=900, sample_events=2000)
    data = cluster.read(
        interactions=files / "parts", graph=files / "facts.csv", users=files / "users.csv"
    )
    cluster.fit(km.Taste(epochs=2, width=16), data, tmp_path / "cluster.kgm")
    km.Taste(epochs=2, width=16).fit(local).save(tmp_path / "local.kgm")
    assert (tmp_path / "cluster.kgm").read_bytes() == (tmp_path / "local.kgm").read_bytes()
    stored = km.load(tmp_path / "cluster.kgm").data.interactions
    assert len(stored.log) > len(stored) + 500


def test_recommendations_with_the_whole_audience_in_their_reasons(cluster, model_file, tmp_path):
    model = km.load(model_file)
    wanted = model.recommend(model.users, k=3)
    texts = wanted["reasons"].explode().struct.field("text")
    assert texts.str.contains("users chose this too").any()
    assert texts.str.contains("users with city").any()
    found = pl.read_parquet(cluster.recommend(model_file, tmp_path / "out", k=3))
    assert_frame_equal(found, wanted, check_exact=True)


def test_workers_round_as_the_local_path_does(client, cluster, model_file, tmp_path):
    client.run(lambda: bool(threadpool_limits(2)))
    cluster.recommend(model_file, tmp_path / "out", reasons=False)
    threads = client.run(lambda: {each["num_threads"] for each in threadpool_info()})
    assert {1} in threads.values()


def test_steering_by_a_pattern_that_only_one_part_has(cluster, model_file, tmp_path):
    model = km.load(model_file)
    edges = model.profiles(model.users).to_frame()["edges"].explode()
    rare = edges.filter(edges.is_unique())[0]
    boost = f"{rare['predicate']}={rare['object']}"
    options = {"boost": boost, "candidates": [*range(40), "genre-1"], "k": 2, "diversity": 0.3}
    parts = cluster.recommend(model_file, tmp_path / "lists", **options)
    assert_same(parts, model.recommend(model.users, **options))
    parts = cluster.profiles(model_file, tmp_path / "profiles", boost=boost)
    assert_same(parts, model.profiles(model.users, boost=boost).to_frame())


def test_seen_horizon_cart_and_unknown_items(cluster, model_file, tmp_path, caplog):
    options = {"seen": "allow", "horizon": "later", "cart": [3, "gone"], "candidates": range(30)}
    with pytest.raises(km.UnknownIdError, match="item 'gone'"):
        cluster.recommend(model_file, tmp_path / "lists", **options)
    parts = cluster.recommend(model_file, tmp_path / "lists", k=2, unknown="skip", **options)
    assert caplog.messages.count("Skipped 1 unknown item in the cart: 'gone'.") == 1
    model = km.load(model_file)
    assert_same(parts, model.recommend(model.users, k=2, unknown="skip", **options))


@pytest.mark.parametrize("kind", [km.ItemKNN, km.UsualRating])
def test_other_models_recommend_too(cluster, local, tmp_path, kind):
    (model := kind().fit(local)).save(tmp_path / "model.kgm")
    parts = cluster.recommend(tmp_path / "model.kgm", tmp_path / "out", k=2)
    assert_same(parts, model.recommend(model.users, k=2))


def test_a_worker_copies_no_events_but_its_own_users(tmp_path, monkeypatch):
    monkeypatch.setattr(interactions, "_EVENTS_AT_ONCE", 5000)
    n_events, places = 1_000_000, np.arange(1_000_000)
    events = pl.DataFrame({"user": places // 200, "item": places % 250, "rating": places % 5})
    km.Popularity().fit(km.Dataset.read(interactions=events)).save(tmp_path / "model.kgm")
    mapped = MappedModel.of(tmp_path / "model.kgm", tmp_path, 100_000)

    def peak_bytes():
        tracemalloc.start()
        model = mapped.opened()
        users = model.scorer.known_users(np.arange(100, 110))
        assert len(model.recommend(users)) == 100
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes()
    # Any copy takes a byte an event or more. The cluster's own threads are traced too.
    assert peak_bytes() < n_events


def test_cells_mean_in_each_partition_what_they_do_in_the_whole(cluster, write, tmp_path):
    rows = [
        f"{'uU'[n % 7 % 2]}{n % 90},{'kK'[n % 11 % 2]}{n % 37},{n % 5 + 1},22/01/{n % 9 + 10}"
        for n in range(3400)
    ]
    rows += [f"{n % 3}.0,k{n % 37},0,22/02/{n % 28 + 1:02}" for n in range(1500)]
    rows += [f"NA,K{n % 37},99,22/01/11" for n in range(1200)] + ["1,NULL,5,22/01/11"]
    sources = {
        "interactions": write("events.csv", "\n".join(["user,item,rating,date", *rows])),
        "items": pl.DataFrame({"sku": [f"K{n}" for n in range(37)]}),
        "users": pl.DataFrame({"user": [f"u{n}" for n in range(90)]}),
    }
    found = cluster.read(**sources).gathered(tmp_path).interactions
    wanted = km.Dataset.read(**sources).interactions
    assert (len(wanted.users), len(wanted.items)) == (93, 37)
    assert found.meaning.unrated == wanted.meaning.unrated == (0, 99)
    assert_frame_equal(found.to_frame(), wanted.to_frame(), check_exact=True)
    assert found.repeats.tolist() == wanted.repeats.tolist()


def test_buyers_that_only_the_events_reveal_are_no_facts(client, tmp_path):
    # No header and no shape of a cell says that the second column names the buyers.
    rows = [(f"p{n * n % 41}", f"secret{n % 60}", f"kind {n * n % 41 % 5}") for n in range(300)]
    orders = pl.DataFrame(rows, ["Towar", "Konto", "Dzial"], orient="row")
    orders.select(user="Konto", item="Towar").write_csv(tmp_path / "events.csv")
    sources = {"interactions": tmp_path / "events.csv", "items": orders}
    data = km.Cluster(client, tmp_path / "work", part_size=100).read(**sources)
    assert len(data.partitions) == 3
    assert data.outline.graph.properties.text.to_list() == ["dzial"]
    km.Popularity().fit(data.gathered(tmp_path)).save(tmp_path / "cluster.kgm")
    km.Popularity().fit(km.Dataset.read(**sources)).save(tmp_path / "local.kgm")
    assert (tmp_path / "cluster.kgm").read_bytes() == (tmp_path / "local.kgm").read_bytes()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_many_pieces_is_decoded_as_on_one_machine(cluster, write, tmp_path, encoding):
    rows = "".join(f"user number {n % 90},item number {n}\n" for n in range(3000))
    path = write("events.csv", f"# May\nuser,item\n{rows}Zoë,café\n".encode(encoding))
    assert_same_events(cluster, path, tmp_path)
    assert "Zoë" in km.Interactions.read(path).users.text


def test_a_late_file_decides_for_the_earlier_ones(cluster, write, tmp_path):
    rows = "".join(f"{n % 50};{n};1.234;02/03/2020\n" for n in range(2000))
    early = write("a.csv", f"user;item;rating;date\n{rows}")
    late = write("b.csv", "user;item;rating;date\nann;1;0,5;01/13/2020\n")
    assert_same_events(cluster, [early, late], tmp_path)
    assert km.Interactions.read([early, late]).to_frame().row(0)[2:] == (1234, 1580688000)
