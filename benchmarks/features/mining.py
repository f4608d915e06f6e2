"""Mining graphs, from their files, and profiles. Only the commands write the patterns."""

import os
from pathlib import Path

import numpy as np
import polars as pl
from common import command
from peers import gbolt, pyfim_closed

import kgmotif as km
from features.bench import Feature
from features.loading import DOREMUS, MUSIC, parse_rdf

MOLECULES = Path(os.environ["KGMOTIF_DATA"]) / "gspan"
ALBUMS = {"start": ["Album"], "end": ["Producer", "Songwriter"], "abstract": ["Song"]}
# Publication - its event - an activity in that - who carried it out, and in what function.
PUBLICATIONS = {
    "start": ["F24_Publication_Expression"],
    "end": ["F11_Corporate_Body", "M31_Actor_Function"],
    "abstract": ["F30_Publication_Event", "E7_Activity"],
}


def of_rdf(bench):
    """Yield the mining of RDF files, by two methods."""
    files, classes, depth = bench.pick((MUSIC, ALBUMS, 1), (DOREMUS, PUBLICATIONS, 3))
    query = km.Query(
        *classes["start"], ends=classes["end"], abstract=classes["abstract"], min_depth=depth
    )
    words = [f"--{role}={name}" for role, names in classes.items() for name in names]
    words += ["--min-depth", depth, "--min-count", 20]
    for method, ending in (("chunking", "html"), ("closed", "jsonl")):
        yield Feature(
            f"`mine` RDF, {method} (the command writes .{ending})",
            "pyoxigraph parses it",
            lambda: parse_rdf(files),
            lambda m=method: km.mine(km.Graph.read(*files), query, min_count=20, method=m),
            command(
                "mine", *files, *words, "--method", method, "-o", bench.folder / f"out.{ending}"
            ),
        )
    for format_, export in (("rdfxml", "to_owl"), ("shacl", "to_shacl")):
        out = bench.folder / f"out.{format_}"
        yield Feature(
            f"`mine` RDF, closed, `{export}`",
            "pyoxigraph parses it",
            lambda: parse_rdf(files),
            lambda name=export: getattr(
                km.mine(km.Graph.read(*files), query, min_count=20, method="closed"), name
            )(),
            command("mine", *files, *words, "--method", "closed", "--format", format_, "-o", out),
        )
    yield Feature(
        "`mine --sort interest`",
        "pyoxigraph parses it",
        lambda: parse_rdf(files),
        lambda: km.mine(km.Graph.read(*files), query, min_count=20, sort="interest", top=20),
        command("mine", *files, *words, "--sort", "interest", "--top", 20),
    )


def of_contrast(bench):
    """Yield the contrast of molecules, labelled by whether they are larger than most."""
    path = MOLECULES / bench.pick("compound422.gspan", "nci1.gspan")
    collection = km.Graph.read(path).collection
    sizes = np.diff(collection.node_offsets)
    labels = bench.folder / "labels.csv"
    pl.DataFrame({"unit": collection.units.text, "label": sizes > np.median(sizes)}).write_csv(
        labels
    )
    count = len(sizes) // 50
    yield Feature(
        "`mine --labels`, the top 20 of up to 6 edges",
        "`mine` lists all of them that 2% of the graphs have",
        lambda: km.mine(km.Graph.read(path), min_count=count, method="all", max_edges=6),
        lambda: km.mine(km.Graph.read(path), labels=labels, top=20, max_edges=6),
        command("mine", path, "--labels", labels, "--top", 20, "--max-edges", 6),
    )


def features(bench):
    out = bench.folder / "out.parquet"
    yield from of_rdf(bench)
    yield from of_contrast(bench)
    name, n_graphs, count = bench.pick(("compound422", 422, 33), ("nci1", 3586, 150))
    path = MOLECULES / f"{name}.gspan"
    yield Feature(
        "`mine` all subgraphs",
        "gBolt, writing nothing",
        lambda: gbolt(path, count, n_graphs),
        lambda: km.mine(km.Graph.read(path), min_count=count, method="all"),
        command("mine", path, "--method", "all", "--min-count", count, "-o", out),
    )
    for method in ("chunking", "closed"):
        yield Feature(
            f"mine all profiles, {method}",
            "pyfim, closed",
            lambda: pyfim_closed(bench.transactions),
            lambda m=method: km.mine_profiles(bench.data, method=m),
            command(
                "profile", "--dataset", bench.description, "--all", "--method", method, "-o", out
            ),
        )
