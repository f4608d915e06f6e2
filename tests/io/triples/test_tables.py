"""Tables of triples without a header, and the tables of labels and types that come with them."""

import polars as pl
import pytest

import kgmotif as km
from kgmotif.errors import InputError
from tests.rdf_helpers import facts_of, members_of

ROWS = [(f"e{n}", f"r{n % 3}", f"e{(n * 7 + 1) % 40}") for n in range(40)]
COLUMNS = ["subject", "predicate", "object"]


def text_of(rows, separator="\t"):
    return "".join(f"{separator.join(row)}\n" for row in rows)


@pytest.mark.parametrize("separator", ["\t", ",", ";", " ", "|"])
@pytest.mark.parametrize("rows", [ROWS, ROWS[:1], [("head", "of", "State"), *ROWS[:5]]])
def test_a_first_row_of_data_is_a_fact(write, separator, rows):
    graph = km.Graph.read(write("train.txt", text_of(rows, separator)))
    assert sorted(graph.triples().rows()) == sorted(rows)


def test_a_separator_may_end_each_row(write):
    graph = km.Graph.read(write("a.tsv", "a\tin\tOslo, Norway\t\nb\tin\tRome\t\n"))
    assert facts_of(graph) == ["a in Oslo, Norway", "b in Rome"]


@pytest.mark.parametrize("header", ["from rel to", "node1 label node2", "source type target"])
def test_other_usual_headers(write, header):
    graph = km.Graph.read(write("a.tsv", text_of([header.split(), *ROWS[:3]])))
    assert sorted(graph.triples().rows()) == sorted(ROWS[:3])


def test_numbered_columns_and_a_folder_of_mixed_files(write, tmp_path):
    pl.DataFrame(ROWS[:20], orient="row").write_parquet(tmp_path / "train.parquet")
    write("valid.txt", text_of(ROWS[20:30]))
    write("test.csv", text_of([COLUMNS, *ROWS[30:]], ","))
    write("empty.txt", "")
    assert sorted(km.Graph.read(tmp_path).triples().rows()) == sorted(ROWS)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(s, o, p) for s, p, o in ROWS], "middle column does not look like properties"),
        ([(p, s, o) for s, p, o in ROWS], "middle column does not look like properties"),
        ([("wer", "was", "wen"), *ROWS], "seems to have the header 'wer', 'was' and 'wen'"),
        ([("subject", "predicate", "objet"), *ROWS], "no column 'object'"),
        ([(*row, "2020") for row in ROWS], "no column 'subject'"),
        ([(s, o) for s, _, o in ROWS], "does not look like labels"),
        ([(s, p) for s, p, _ in ROWS], "does not look like labels"),
        ([(s, s.upper()) for s, _, _ in ROWS], "has only labels"),
        ([(s, s[1:]) for s, _, _ in ROWS], "does not look like labels"),
    ],
)
def test_a_doubtful_layout_is_refused(write, rows, message):
    with pytest.raises(InputError, match=message):
        km.Graph.read(write("a.tsv", text_of(rows)))


def test_labels_and_types_reach_nodes_classes_and_properties(write):
    graph = km.Graph.read(
        write("entities.csv", "id,label,description\nQ1,Ann,x\nQ3,Oslo,y\nQ99,Unused,z\n"),
        write("train.tsv", "Q1\tP19\tQ3\nQ2\tP19\tQ3\n"),
        write("relations.tsv", "P19\tplace of birth\nP20\tplace of death\n"),
        write("types.csv", "id,type,type_label\nQ1,Q5,human\nQ2,Q5,human\nQ2,Q6,\n"),
    )
    assert graph.labels.to_list() == ["Ann", "Q2", "Oslo"]
    assert graph.vocabulary.labels == {"P19": "place of birth", "Q5": "human"}
    (pattern,) = km.mine(graph, km.Query("Human"), min_count=2)
    assert "place of birth Oslo" in pattern.text


def test_nodes_and_properties_that_are_both_numbered_keep_their_own_labels(write):
    graph = km.Graph.read(
        write("a.tsv", "0\t0\t1\n1\t0\t1\n2\t0\t1\n3\t1\t0\n4\t1\t0\n"),
        write("relations.csv", "id,name\n0,likes\n1,knows\n"),
        write("nodes.csv", "id,name\n0,Ann\n1,Bob\n2,Cy\n3,Di\n4,Ed\n"),
    )
    assert graph.labels.to_list() == ["Ann", "Bob", "Cy", "Di", "Ed"]
    assert graph.vocabulary.labels == {"0": "likes", "1": "knows"}


def test_numbers_that_hit_sparse_ids_are_links(write):
    ids = [f"{n * 7919:08}" for n in range(1, 31)]
    rows = [(each, "_hypernym", ids[n // 3]) for n, each in enumerate(ids)]
    assert sorted(km.Graph.read(write("a.tsv", text_of(rows))).triples().rows()) == rows


def test_bare_ids_of_wikidata_give_types_but_others_like_them_do_not(write):
    graph = km.Graph.read(write("a.tsv", "Q1\tP31\tQ7\nQ7\tP279\tQ5\nQ5\tlabel\thuman\n"))
    assert members_of(graph, "human") == ["Q1"]
    assert facts_of(km.Graph.read(write("b.tsv", "a\tP31\tb\n"))) == ["a P31 b"]


def test_a_published_benchmark(real_data):
    graph = km.Graph.read(real_data / "codex-s")
    assert (len(graph), len(graph.nodes)) == (36_543, 2_034)
    assert graph.vocabulary.name_of("P106") == "occupation"
    assert "Q9960" in members_of(graph, "human")


def test_labels_after_a_tab_may_all_hold_a_comma(tmp_path):
    (tmp_path / "facts.txt").write_text("p1\tknows\tp2\n")
    (tmp_path / "names.txt").write_text("p1\tSmith, Ann\np2\tJones, Bob\n")
    graph = km.Graph.read(tmp_path / "facts.txt", tmp_path / "names.txt")
    assert graph.labels.to_list() == ["Smith, Ann", "Jones, Bob"]


@pytest.mark.parametrize("text", ["a\tvisits\tb\t2014\n", "2\n0 1 0\n1 2 0\n"])
def test_another_table_without_a_header_is_told_to_get_one(text, tmp_path):
    (tmp_path / "facts.txt").write_text(text)
    with pytest.raises(km.InputError, match="first line must name its columns"):
        km.Graph.read(tmp_path / "facts.txt")
