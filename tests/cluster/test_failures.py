import os
import signal
import socket
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import kgmotif as km
from kgmotif import progress
from kgmotif.cluster import tasks
from kgmotif.cluster.mapped import MappedModel
from kgmotif.errors import ClusterError, ModelFileError


def after_first_part(stage, action):
    """Run something in the middle of a stage, as it reports its progress."""
    waiting = [action]

    @contextmanager
    def display(description, total):
        yield lambda steps: waiting.pop()() if waiting and description == stage else None

    return patch.object(progress, "task", display)


def stamps(folder):
    parts = (path for path in folder.rglob("part-*.parquet") if "UNFINISHED" not in path.name)
    return {path: path.stat().st_mtime_ns for path in parts}


def test_the_job_survives_a_killed_worker(client, processes, model_file, tmp_path):
    model, out = km.load(model_file), tmp_path / "out"
    victim, done_before = processes[1][0], []

    def kill():
        done_before.extend(stamps(out))
        victim.kill()
        (out / ".part-00001.0a1b2c3d.partial").write_text("half")

    with after_first_part("Recommending", kill):
        parts = km.Cluster(client, tmp_path / "work", part_size=500).recommend(model_file, out)
    assert victim.wait() != 0
    assert len(done_before) < len(parts)
    assert sorted(out.iterdir()) == parts
    assert_frame_equal(pl.read_parquet(out), model.recommend(model.users), check_exact=True)


def test_a_rerun_keeps_the_finished_parts(cluster, files, tmp_path):
    def job():
        data = cluster.read(interactions=files / "parts", graph=files / "facts.csv")
        return cluster.mine_profiles(data, tmp_path / "out")

    def interrupt():
        raise KeyboardInterrupt

    with after_first_part("Shuffling events", interrupt), pytest.raises(KeyboardInterrupt):
        job()
    parts = job()
    whole = pl.read_parquet(parts)
    parts[1].unlink()
    before = stamps(tmp_path)
    assert job() == parts
    assert stamps(tmp_path).items() - before.items() == {(parts[1], parts[1].stat().st_mtime_ns)}
    assert_frame_equal(pl.read_parquet(parts), whole)


def test_no_reader_takes_a_stopped_job_for_a_whole_one(kgmotif, processes, files, tmp_path):
    data = f"--interactions {files}/parts --graph {files}/facts.csv"
    line = f"profile {data} --all -o out --part-size 1500 --scheduler {processes[0]}"
    with after_first_part("Mining profiles", lambda: signal.raise_signal(signal.SIGTERM)):
        assert "out.kgmotif-work for a rerun" in kgmotif(line, fails=True)
    finished = {
        path: stamp for path, stamp in stamps(tmp_path / "out").items() if "-of-" in path.name
    }
    assert finished
    for name in ("out", "out/*.parquet", "out/part-*"):
        with pytest.raises(pl.exceptions.PolarsError):
            pl.scan_parquet(name).head(1).collect()
    kgmotif(line)
    assert finished.items() <= stamps(tmp_path / "out").items()
    assert pl.read_parquet("out").equals(pl.read_parquet("out/part-*-of-00004-*"))


def test_a_rerun_removes_what_a_killed_client_was_writing(cluster, files, tmp_path, monkeypatch):
    def job():
        data = cluster.read(interactions=files / "parts", graph=files / "facts.csv")
        cluster.fit(km.Taste(epochs=2, width=16), data, tmp_path / "model [1].kgm")

    killed, rename = set(), Path.replace

    def die_once_for_each_file(partial, target):
        if partial.suffix != ".partial" or target in killed:
            return rename(partial, target)
        killed.add(target)
        rename(partial, partial.with_name(f"{partial.name[:-16]}00000000.partial"))
        raise KeyboardInterrupt

    (of_another := tmp_path / ".model [1].kgm.old.00000000.partial").touch()
    monkeypatch.setattr(Path, "replace", die_once_for_each_file)
    while not (tmp_path / "model [1].kgm").exists():
        with suppress(KeyboardInterrupt):
            job()
    assert {"partitions.json", "model [1].kgm"} == {path.name for path in killed}
    assert list(tmp_path.rglob("*.partial")) == [of_another]


def test_finished_parts_serve_with_another_work_folder(client, files, tmp_path):
    found = []
    for work in ("work", "other"):
        cluster = km.Cluster(client, tmp_path / work)
        cluster.mine_profiles(cluster.read(interactions=files / "parts"), tmp_path / "out")
        found.append(stamps(tmp_path / "out"))
    assert found[0] == found[1]


def test_a_folder_of_other_files_is_refused_before_the_shuffle(kgmotif, processes, files, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/notes.txt").touch()
    line = f"profile --interactions {files}/parts --all -o out --scheduler {processes[0]}"
    assert "out holds notes.txt" in kgmotif(line, fails=True)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["notes.txt", "out"]


def test_parts_of_other_inputs_or_settings_are_never_taken(cluster, write, tmp_path):
    events = write("events.csv", "user,item\na,1\na,2\nb,1\n")
    facts = write("facts.csv", "subject,predicate,object\n1,genre,x\n2,genre,x\n3,genre,y\n")

    def job(output="out", **mining):
        data = cluster.read(interactions=events, graph=facts)
        return pl.read_parquet(cluster.mine_profiles(data, tmp_path / output, **mining))

    def assert_refused(**mining):
        with pytest.raises(km.InputError, match="not made from these inputs and settings"):
            job(**mining)

    assert job()["user"].to_list() == ["a"]
    assert_refused(min_count=3)
    facts.write_text(facts.read_text().replace("x", "z"))
    assert_refused()
    facts.write_text(facts.read_text().replace("z", "x"))
    assert job()["user"].to_list() == ["a"]
    status = events.stat()
    events.write_text("user,item\nc,1\nc,2\nb,1\n")
    os.utime(events, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert_refused()
    assert job("new")["user"].to_list() == ["c"]


def test_parts_of_another_model_are_never_taken(cluster, local, tmp_path):
    km.Popularity().fit(local).save(path := tmp_path / "model.kgm")
    cluster.recommend(path, tmp_path / "out", reasons=False)
    mapped = MappedModel.of(path, tmp_path, 1000)
    km.UsualRating().fit(local).save(path)
    with pytest.raises(km.InputError, match="not made from these inputs and settings"):
        cluster.recommend(path, tmp_path / "out", reasons=False)
    with pytest.raises(ModelFileError, match="replaced while it was in use"):
        mapped.opened()


def test_a_part_is_dropped_if_the_model_is_written_over_while_it_is_made(local, tmp_path):
    km.Popularity().fit(local).save(path := tmp_path / "model.kgm")
    km.UsualRating().fit(local).save(other := tmp_path / "other.kgm")
    file = MappedModel.of(path, tmp_path, 1000).file
    with pytest.raises(ModelFileError, match="replaced while it was in use"):
        file.made(lambda: path.write_bytes(other.read_bytes()))


def test_other_code_gets_other_names_and_no_worker(client, tmp_path, monkeypatch):
    key = tasks.key_of("events")
    monkeypatch.setattr(tasks, "_release", lambda: "0.0.1")
    assert tasks.key_of("events") != key
    with pytest.raises(ClusterError, match=r"\(code \w{8}\)\. Install 0\.0\.1 on all machines"):
        tasks.write_missing(client, {tmp_path / "part": print}, "Writing")


def test_a_damaged_model_reaches_no_worker(cluster, model_file, write, tmp_path):
    content = bytearray(model_file.read_bytes())
    content[len(content) // 2] ^= 1
    with pytest.raises(ModelFileError, match="damaged"):
        cluster.recommend(write("damaged.kgm", bytes(content)), tmp_path / "out")


def test_a_worker_that_lacks_the_folder_says_so(client, tmp_path):
    with pytest.raises(ClusterError, match="does not see the folder"):
        tasks.write_missing(client, {tmp_path / "absent/part": print}, "Writing")


ROWS = "".join(f"{n},{n % 9},4\n" for n in range(3000))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({}, "Found no file of a table"),
        ({"a.csv": "user,item\n"}, "has no events"),
        ({"a.csv": "user,film name\n1,2\n"}, "a.csv has no column 'item'"),
        ({"a.parquet": "user,item\n1,2\n"}, "cannot read"),
        ({"a.xlsx": ""}, "Parquet or CSV files"),
        ({"a.csv": "user,item,stars\n1,2,3\n", "b.csv": "user,item,plays\n1,2,3\n"}, "of one kind"),
        ({"a.csv": f"user,item,rating\n{ROWS * 2}1,2,good\n"}, "line 6002: rating 'good' is not"),
        (
            {"a.csv": "user,item,rating\n1,2,3\n", "b.csv": "user,item,rating\n1,2,3\n1,3,x\n"},
            "b.csv, line 3: rating 'x' is not a number",
        ),
    ],
)
def test_bad_events_get_a_message(kgmotif, processes, tmp_path, contents, message):
    (tmp_path / "events").mkdir()
    for name, text in contents.items():
        (tmp_path / "events" / name).write_text(text)
    line = f"profile --interactions events --all -o out --part-size 1500 --scheduler {processes[0]}"
    assert message in kgmotif(line, fails=True)


def test_a_closed_port_is_reported(kgmotif, model_file, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        error = kgmotif(f"recommend {model_file} --all -o out --scheduler {address}", fails=True)
    assert f"Cannot reach a Dask scheduler at {address}" in error
    assert not list(tmp_path.iterdir())


def test_the_extra_is_named_when_it_is_missing(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(km.InputError, match="needs the extra `cluster`"):
        km.Cluster("", tmp_path)
