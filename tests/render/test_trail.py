from itertools import combinations
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgmotif.render.drawing import Stop, Trail, Way

stops = st.builds(Stop, st.text(max_size=60), st.text(max_size=20), st.sampled_from(["", "key"]))


@given(
    st.lists(stops, min_size=1, max_size=5, unique=True).flatmap(
        lambda pool: st.lists(
            st.builds(Way, st.sampled_from(pool), st.sampled_from(pool), st.just("tone")),
            min_size=1,
        )
    ),
    stops,
    st.sampled_from([300, 540]),
)
def test_boxes_fit_apart_and_each_line_joins_two(ways, end, width):
    svg = fromstring(Trail(ways, end, ("a", "b", "c"), "<title>").svg(width))
    boxes = [
        [float(rect.get(name)) for name in ("x", "y", "width", "height")]
        for rect in svg.findall("{*}g/{*}rect")
    ]
    starts, vias = {way.start for way in ways}, {way.via for way in ways}
    assert len(boxes) == len(starts) + len(vias) + 1
    for x, y, wide, high in boxes:
        assert 0 <= x < x + wide <= width
        assert 0 <= y < y + high <= float(svg.get("height"))
    for one, other in combinations(boxes, 2):
        assert any(one[axis] + one[axis + 2] < other[axis] for axis in (0, 1))
    lines = svg.findall(".//{*}path")
    assert len(lines) == len(set(ways)) + len(vias)
    for line in lines:
        points = line.get("d").replace("M", "").replace("C", " ").split()
        for point, side in ((points[0], 1), (points[-1], 0)):
            ports = [[x + side * wide, y + high / 2] for x, y, wide, high in boxes]
            assert pytest.approx(list(map(float, point.split(","))), abs=0.2) in ports
