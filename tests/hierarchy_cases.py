"""Small random graphs with every kind of hierarchy, cycles included, and queries on them."""

from hypothesis import strategies as st

import kgmotif as km
from kgmotif.data.terms import SKOS

AXIOMS = f"""@prefix skos: <{SKOS}> .
:in a owl:TransitiveProperty . :q rdfs:subPropertyOf :p .
:C rdfs:subClassOf :B . :D rdfs:subClassOf :B . :E owl:equivalentClass :D .
"""
LINKS = ["skos:broader", "skos:broader", "skos:narrower", ":in", ":in"]


@st.composite
def hierarchy_cases(draw):
    random = draw(st.randoms(use_true_random=True))
    nodes = [f":n{index}" for index in range(7)]
    types = [*"AAAB", *random.choices("ABCDE", k=3)]
    lines = [f"{node} a :{name}" for node, name in zip(nodes, types, strict=True)]
    for name in [":p", ":q", *random.choices([":p", ":q", ":r"], k=4)]:
        lines.append(f"{random.choice(nodes[:5])} {name} {random.choice(nodes[2:])}")
    for name in random.sample(LINKS, random.randint(1, 5)):
        lines.append(f"{random.choice(nodes[1:])} {name} {random.choice(nodes[2:])}")
    lines += [f"{random.choice(nodes)} :kind :{name}" for name in random.sample("CDE", 2)]
    query = km.Query(
        "A",
        ends=random.choice([[], [], [], ["B"]]),
        abstract=random.choice([[], [], ["B"], ["A"], ["A", "B"]]),
        max_depth=random.randint(1, 2),
        all_edges=random.random() < 0.15,
        any_value=random.random() < 0.3,
    )
    return AXIOMS + "".join(f"{line} .\n" for line in lines), query
