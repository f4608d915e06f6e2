import math
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgmotif.errors import InputError
from kgmotif.render.drawing import Arrow, Box, Diagram, Sheet
from kgmotif.render.drawing.outline_layout import WIDTH
from kgmotif.render.drawing.svg import svg_text

HOSTILE = ["<script>alert(1)</script>", '"', "\\N", "[red]", "&amp;", "a\\", "]]>", "千と千尋"]
labels = st.sampled_from(["", "C", "Joel Coen", "word " * 60, *HOSTILE]) | st.text(max_size=30)


@st.composite
def diagrams(draw, names=labels):
    boxes = draw(st.lists(st.builds(Box, names, st.booleans()), min_size=1, max_size=14))
    ends = st.integers(0, len(boxes) - 1)
    joined = range(1, draw(st.integers(0, len(boxes))))
    tree = [Arrow(draw(st.integers(0, node - 1)), draw(names), node) for node in joined]
    more = draw(st.lists(st.builds(Arrow, ends, names, ends), max_size=8))
    return Diagram(boxes, tree + more, draw(st.booleans()))


def ring(size):
    arrows = [Arrow(i, "1", (i + 1) % size) for i in range(size)]
    return Diagram([Box("C", True)] * size, arrows, is_directed=False)


def star(labels):
    arrows = [Arrow(0, label, i) for i, label in enumerate(labels, 1)]
    return Diagram([Box("Film", True), *map(Box, labels)], arrows)


def of_class(svg, name):
    return [part for part in svg.iter() if name in part.get("class", "").split()]


def rectangles(svg, name):
    """Left, top, right and bottom."""
    sides = [
        [float(group.find("{*}rect").get(key)) for key in ("x", "y", "width", "height")]
        for group in of_class(svg, name)
    ]
    return [(x, y, x + width, y + height) for x, y, width, height in sides]


def points(text):
    return [complex(float(x), float(y)) for x, y in re.findall(r"([-\d.]+),([-\d.]+)", text)]


def along(path):
    controls = points(path.get("d"))
    for at in range(0, len(controls) - 1, 3):
        a, b, c, d = controls[at : at + 4]
        for t in (step / 16 for step in range(17)):
            yield (1 - t) ** 3 * a + 3 * (1 - t) * t * ((1 - t) * b + t * c) + t**3 * d


def holds(rectangle, point, margin):
    left, top, right, bottom = rectangle
    return (
        left - margin < point.real < right + margin and top - margin < point.imag < bottom + margin
    )


def check_is_clean(diagram):
    svg = ElementTree.fromstring(diagram.svg())
    boxes, chips = rectangles(svg, "box"), rectangles(svg, "label")
    lines, heads = of_class(svg, "line"), of_class(svg, "head")
    assert (len(boxes), len(lines)) == (len(diagram.nodes), len(diagram.edges))
    assert len(heads) == len(lines) * diagram.is_directed
    for one, other in combinations(boxes + chips, 2):
        assert one[2] <= other[0] or other[2] <= one[0] or one[3] <= other[1] or other[3] <= one[1]
    page = (0, 0, float(svg.get("width")), float(svg.get("height")))
    assert all(holds(page, complex(*r[at : at + 2]), 0) for r in boxes + chips for at in (0, 2))
    unclaimed = iter(chips)
    for number, (edge, line) in enumerate(zip(diagram.edges, lines, strict=True)):
        way = list(along(line))
        end = points(heads[number].get("points"))[0] if heads else way[-1]
        assert holds(boxes[edge.source], way[0], 1)
        assert holds(boxes[edge.target], end, 1)
        assert all(holds(page, point, 0) for point in way)
        own = next(unclaimed) if edge.label else None
        assert own is None or any(holds(own, point, 4) for point in way)
        others = [rectangle for rectangle in boxes + chips if rectangle != own]
        assert not any(holds(other, point, -1) for other in others for point in way)


@given(diagrams(labels.filter(lambda label: not label.isspace())))
def test_nothing_overlaps_and_lines_join_their_boxes_through_their_labels(diagram):
    check_is_clean(diagram)


@given(diagrams(st.sampled_from("CNO")))
def test_the_same_holds_for_molecules(diagram):
    check_is_clean(diagram)


@given(diagrams())
def test_an_outline_fits_a_phone_and_nothing_in_it_overlaps(diagram):
    svg = ElementTree.fromstring(svg_text(diagram.narrow_picture(), ""))
    parts = rectangles(svg, "box") + rectangles(svg, "label")
    assert len(of_class(svg, "box")) == len(diagram.tree().split("\n"))
    assert len(of_class(svg, "head")) == len(diagram.edges) * diagram.is_directed
    # A label that is cut short gains an ellipsis.
    assert max(right for _, _, right, _ in parts) <= float(svg.get("width")) <= WIDTH + 15
    assert all(one[3] <= other[1] or other[3] <= one[1] for one, other in combinations(parts, 2))
    on_lines = [point for line in of_class(svg, "line") for point in along(line)]
    assert not any(holds(part, point, -1) for part in parts for point in on_lines)


def test_only_the_chosen_edges_are_dashed():
    diagram = replace(star(["a", "b"]), dashed=frozenset({1}))
    lines = of_class(ElementTree.fromstring(diagram.svg()), "line")
    assert ["stroke-dasharray" in line.attrib for line in lines] == [False, True]
    assert re.findall(r"n(\d) .*dashed", diagram.dot().replace("n0 -> ", "")) == ["2"]


@pytest.mark.parametrize("leaves", [2, 7, 30])
def test_a_star_stays_as_narrow_as_a_page(leaves):
    diagram = star([f"leaf number {i}" for i in range(leaves)])
    check_is_clean(diagram)
    assert float(ElementTree.fromstring(diagram.svg()).get("width")) < 650


def test_a_long_chain_runs_down_the_page():
    arrows = [Arrow(i, "followed by", i + 1) for i in range(11)]
    diagram = Diagram([Box("Episode", True)] * 12, arrows)
    check_is_clean(diagram)
    assert float(ElementTree.fromstring(diagram.svg()).get("width")) < 200


def test_a_schema_of_forty_classes():
    arrows = [Arrow(i * i % 37, f"property {i}", i * 7 % 38) for i in range(70)]
    check_is_clean(Diagram([Box(f"Class {i}", True) for i in range(40)], arrows))


@pytest.mark.parametrize("size", range(3, 11))
def test_a_ring_is_round(size):
    boxes = rectangles(ElementTree.fromstring(ring(size).svg()), "box")
    corners = [complex(left, top) for left, top, _, _ in boxes]
    radii = [abs(corner - sum(corners) / size) for corner in corners]
    assert math.isclose(min(radii), max(radii), rel_tol=0.1)


def test_labels_stay_text_in_svg():
    svg = ElementTree.fromstring(star([*HOSTILE, "\x1b[2J\x00\ud800"]).svg())
    shown = ["".join(box.itertext()) for box in of_class(svg, "concrete")]
    assert shown == [*HOSTILE, r"\x1b[2J\x00\ud800"]


def test_a_label_that_is_cut_short_is_whole_in_its_tooltip():
    label = "long " * 99 + "end"
    (box,) = of_class(ElementTree.fromstring(star([label]).svg()), "concrete")
    assert box.find("{*}title").text == label
    assert box.findall("{*}text")[-1].text.endswith("…")


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
@pytest.mark.parametrize("diagram", [star([*HOSTILE, "é" * 9000]), ring(6)])
def test_graphviz_shows_the_same_labels(diagram):
    names = sorted([box.label for box in diagram.nodes] + [edge.label for edge in diagram.edges])
    for drawn, copies in ((diagram, 1), (Sheet([diagram] * 2, ""), 2)):
        done = subprocess.run(["dot", "-Tsvg"], input=drawn.dot().encode(), capture_output=True)
        texts = ElementTree.fromstring(done.stdout).findall(".//{*}text")
        # Graphviz would show "&amp;" as "&", and "\N" as the node's name.
        assert sorted(text.text for text in texts) == sorted(names * copies)


def test_dot_tells_directed_from_undirected():
    assert re.match(r"(?s)digraph .* n0 -> n1 ", star(["a"]).dot())
    assert re.match(r"(?s)graph .* n0 -- n1 ", ring(3).dot())


@given(diagrams(st.sampled_from(["a", "b\n", "\x1b[2J", "\u202e", "\x85"])))
def test_the_tree_has_a_line_for_each_edge_and_marks_those_beyond_a_spanning_tree(diagram):
    lines = diagram.tree().splitlines()
    branches = [line for line in lines if "├" in line or "└" in line]
    n_parts = len(lines) - len(branches)
    assert len(branches) == len(diagram.edges)
    cycles = sum(line.endswith("(cycle)") for line in lines)
    assert cycles == len(diagram.edges) - len(diagram.nodes) + n_parts
    assert all(("→" in line or "←" in line) == diagram.is_directed for line in branches)
    assert all(line.isprintable() for line in lines)


def test_the_tree_says_which_of_several_alike_a_cycle_returns_to():
    assert ring(3).tree().splitlines() == [
        "?C",
        "├─ 1 ─ ?C",
        "│  └─ 1 ─ ?C #1 (cycle)",
        "└─ 1 ─ ?C #1",
    ]


def test_another_process_draws_the_same_without_numerical_libraries():
    script = (
        "import sys; from kgmotif.render.drawing import *\n"
        f"print({ring(6)!r}.svg(), {{'numpy', 'polars', 'numba'}} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == f"{ring(6).svg()} set()\n"


def test_an_empty_diagram_is_a_blank_picture():
    check_is_clean(Diagram([], []))


def test_an_arrow_must_end_at_a_box():
    with pytest.raises(InputError, match="outside the 1 boxes"):
        Diagram([Box("a")], [Arrow(0, "to", 1)])
