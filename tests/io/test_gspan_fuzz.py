"""Any text is either read as a plain parser reads it, or refused with a clear error."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.io.gspan import read_gspan

WORDS = st.sampled_from(["C", "O", "0", "1", "-1", "é", "è", "#", "t", "a/1", "x" * 70])
JUNK = st.sampled_from(["t", "v", "e", "#", "0", "1", "-1", "1.5", "9" * 9, "9" * 10, "\0", "vv"])


@st.composite
def files(draw):
    """Sound files, of which some then have lines added or lost."""
    lines = []
    for name in draw(st.lists(WORDS, max_size=3, unique=True)):
        vertices = draw(st.lists(st.sampled_from([0, 1, 2, 7, 10**9 - 1]), unique=True))
        lines += [f"t # {name}", *(f"v {vertex} {draw(WORDS)}" for vertex in vertices)]
        ends = st.sampled_from(vertices or [0])
        edges = draw(st.lists(st.tuples(ends, ends, WORDS), max_size=len(vertices)))
        lines += ["e {}\t{}  {}".format(*edge) for edge in edges]
    for junk in draw(st.lists(st.lists(JUNK | WORDS, max_size=5), max_size=2)):
        place = draw(st.integers(0, len(lines)))
        lines[place : place + draw(st.integers(0, 1))] = [" ".join(junk)]
    return draw(st.sampled_from(["\n", "\r\n", "\r"])).join(lines)


def plainly_read(text):
    """The vertices' labels and the edges, or None for a file that must be refused."""
    names, labels, edges = [], {}, []
    for line in text.replace("\0", " ").splitlines():
        match line.split():
            case []:
                pass
            case [first, *_] if first.startswith("#"):
                pass
            case ["t", *words] if name := next((w for w in words if w[0] != "#"), None):
                if name == "-1":
                    break
                names.append(name)
            case ["v", vertex, label] if names and re.fullmatch(r"\d{1,9}", vertex):
                if (names[-1], int(vertex)) in labels:
                    return None
                labels[names[-1], int(vertex)] = label
            case ["e", *ends, label] if names and re.fullmatch(r"\d{1,9} \d{1,9}", " ".join(ends)):
                edges.append((*sorted((names[-1], int(end)) for end in ends), label))
            case _:
                return None
    is_joined = all(one in labels and other in labels for one, other, _ in edges)
    if not (names and len(set(names)) == len(names) and is_joined):
        return None
    node = "{0[0]}/{0[1]}".format
    facts = {(node(one), label, node(other)) for one, other, label in edges if one != other}
    return {node(vertex): label for vertex, label in labels.items()}, facts


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("gspan") / "graphs.gspan"


@given(files())
def test_text_is_read_as_a_plain_parser_reads_it(path, text):
    path.write_bytes(text.encode())
    if (expected := plainly_read(text)) is None:
        with pytest.raises(km.InputError, match=r"graphs\.gspan"):
            read_gspan(path)
        return
    graph = read_gspan(path)
    labels = dict(zip(graph.nodes.text, graph.classes.take(graph.declared_types), strict=True))
    assert (labels, set(graph.triples().rows())) == expected


@given(files(), st.binary(max_size=8), st.integers(0, 80))
def test_stray_bytes_give_a_graph_or_a_clear_error(path, text, stray, place):
    content = text.encode()
    path.write_bytes(content[:place] + stray + content[place:])
    try:
        outcome = repr(read_gspan(path))
    except km.InputError as error:
        outcome = str(error)
    assert outcome.startswith(("<Graph", str(path), f"Cannot read {path}"))
