import json

import polars as pl
import pytest

from tests.rules.oracle import people, table_of


@pytest.fixture(autouse=True)
def _files(tmp_path):
    table_of([*people(), ("p0", "label", "<b>Ann</b>")]).write_csv(tmp_path / "people.csv")
    (tmp_path / "queries.tsv").write_text("p0\tnationality\t\n\tnationality\tland0\n")


def test_rules_are_followed_by_likely_errors(kgmotif):
    lines = kgmotif("rules people.csv").splitlines()
    assert lines[0] == "People whose birthplace has country X have nationality X: 97%, of 60"
    assert "Expected: p1 has nationality land1. Found: land4." in lines


def test_rules_in_each_format(kgmotif, tmp_path):
    first = json.loads(kgmotif("rules people.csv --format jsonl").splitlines()[0])
    assert (first["support"], first["count"], first["exceptions"]) == (58, 60, ["p0", "p1"])
    kgmotif("rules people.csv --top 1 -o rules.csv")
    assert pl.read_csv(tmp_path / "rules.csv").select("support", "count").rows() == [(58, 60)]
    page = kgmotif("rules people.csv --format html")
    assert "Exceptions" in page
    assert "<b>Ann" not in page
    kgmotif("rules people.csv --outliers -o outliers.csv")
    assert pl.read_csv(tmp_path / "outliers.csv")["found"].to_list() == ["land4", ""]


def test_complete_gives_the_rule_and_the_facts_that_fired_it(kgmotif):
    table = pl.read_csv(kgmotif("complete people.csv --queries queries.tsv --format csv").encode())
    assert table.columns[:7] == ["query", "rank", "subject", "predicate", "object", "score", "rule"]
    assert table.filter(rank=1)["subject"].to_list() == ["p0", "p0"]
    assert table["evidence"][0] == "p0 birthplace city0|city0 country land0"
    assert "Since: <b>Ann</b> has birthplace city0; city0 has" in kgmotif("complete people.csv")


def test_a_graph_without_rules_says_so(kgmotif, tmp_path):
    (tmp_path / "one.csv").write_text("subject,predicate,object\na,knows,b\n")
    assert "set --method to all" in kgmotif("rules one.csv", notes=True)
    assert "No strong rule" in kgmotif("complete one.csv -o none.parquet", notes=True)
    assert "Give either" in kgmotif("complete", fails=True)
