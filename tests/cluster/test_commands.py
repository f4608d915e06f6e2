import polars as pl
import pytest
from polars.testing import assert_frame_equal


def test_three_commands_give_what_they_give_locally(kgmotif, processes, files, tmp_path):
    on_cluster = f"--scheduler {processes[0]} --part-size 2000"
    data = f"--interactions {files}/events.csv --graph {files}/facts.csv"
    fit = f"fit {data} --model taste:epochs=2,width=16"
    kgmotif(f"{fit} -o local.kgm")
    kgmotif(f"{fit} -o model.kgm {on_cluster}")
    assert (tmp_path / "model.kgm").read_bytes() == (tmp_path / "local.kgm").read_bytes()
    lines = ["recommend model.kgm --no-reasons -k 30", "profile model.kgm", f"profile {data}"]
    for number, line in enumerate(lines):
        kgmotif(f"{line} --all -o local.parquet")
        kgmotif(f"{line} --all -o out{number} {on_cluster}")
        tables = [pl.read_parquet(name) for name in (f"out{number}", "local.parquet")]
        assert_frame_equal(*(each.sort("user", maintain_order=True) for each in tables))
    assert not list(tmp_path.glob("*work"))


def test_a_named_work_folder_serves_a_rerun(kgmotif, processes, write):
    write("events.csv", "user,item\n1,2\n1,3\n,4\n")
    line = f"profile --interactions events.csv --all -o out --work work --scheduler {processes[0]}"
    assert "skipped 1 row with no 'user', at line 4" in kgmotif(line, notes=True)
    notes = kgmotif(line, notes=True)
    assert "1 of 1 parts are done already" in notes
    assert "skipped" not in notes


def test_a_failed_job_leaves_a_named_work_folder(kgmotif, processes, tmp_path):
    (tmp_path / "work").mkdir()
    kgmotif(f"recommend m.kgm --all -o out --work work --scheduler {processes[0]}", fails=True)
    assert (tmp_path / "work").is_dir()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("recommend m.kgm --user 1 -o out", "is for --all users"),
        ("recommend m.kgm --all", "give -o FOLDER"),
        ("recommend m.kgm --all -o out.csv", "give -o FOLDER"),
        ("recommend m.kgm --all -o out", "Cannot read m.kgm"),
        ("recommend --interactions events.csv --all -o out", "from a MODEL"),
        ("profile --interactions events.csv --all -o out --work events.csv", "is a file"),
        ("profile --interactions events.csv --all -o out --method greedy", "Unknown mining method"),
        ("profile --interactions . --all -o out", "must lie apart"),
        ("fit --interactions events.csv --model ease -o m.kgm", "fits only taste"),
        ("fit --interactions events.csv -o events.csv", "is also an input"),
        ("fit --dataset ml-small -o m.kgm", "neither --dataset nor --store"),
    ],
)
def test_what_a_cluster_cannot_do(kgmotif, processes, write, line, message):
    write("events.csv", "user,item\n1,2\n")
    assert message in kgmotif(f"{line} --scheduler {processes[0]}", fails=True)
