"""Loading doremus against a bare pyoxigraph parse, and chunking it against loading it."""

import gzip
import os
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

import pyoxigraph as ox
from common import report, timed

import kgmotif as km

FOLDER = Path(os.environ["KGMOTIF_DATA"]) / "rdf" / "doremus"
FILES = {
    FOLDER / "doremus-bnf.nt.gz": ox.RdfFormat.N_TRIPLES,
    FOLDER / "doremus.ttl": ox.RdfFormat.TURTLE,
    FOLDER / "crm.rdf": ox.RdfFormat.RDF_XML,
    FOLDER / "frbroo.owl": ox.RdfFormat.RDF_XML,
}
# Publication - its event - an activity in that - who carried it out, and in what function.
QUERY = km.Query(
    "F24_Publication_Expression",
    ends=["F11_Corporate_Body", "M31_Actor_Function"],
    abstract=["F30_Publication_Event", "E7_Activity"],
    min_depth=3,
)


def parse():
    for path, syntax in FILES.items():
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            deque(ox.parse(file, syntax, base_iri=path.as_uri()), maxlen=0)


def measured(what, function):
    """Wall and CPU seconds of one warm call, and its result."""
    function()
    start = time.process_time()
    wall, result = timed(function, runs=3, warm_up=False)
    cpu = (time.process_time() - start) / 3
    report(what, wall, "s")
    report(f"{what}, CPU", cpu, "s")
    return wall, cpu, result


def main():
    parse_wall, parse_cpu, _ = measured("doremus: bare pyoxigraph parse", parse)
    wall, cpu, graph = measured("doremus: Graph.read", lambda: km.Graph.read(*FILES))
    report("doremus: loading over parsing", wall / parse_wall, "x", at_most=2)
    report("doremus: loading over parsing, CPU", cpu / parse_cpu, "x")
    # A copy has no cached schema, so inferring that counts as mining.
    mine_wall, mine_cpu, found = measured(
        "doremus: chunking, three hops", lambda: km.mine(replace(graph), QUERY, min_count=20)
    )
    report(f"doremus: patterns in {found.n_units:,} units", len(found))
    report("doremus: chunking over loading", mine_wall / wall, "x", at_most=1)
    report("doremus: chunking over loading, CPU", mine_cpu / cpu, "x")


if __name__ == "__main__":
    main()
