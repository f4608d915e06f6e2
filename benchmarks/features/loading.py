"""Starting up, and reading data."""

import gzip
import os
import subprocess
import sys
import tempfile
from collections import deque
from pathlib import Path

import polars as pl
import pyoxigraph as ox
from catalogue import simulated_shop
from common import command

import kgmotif as km
from features.bench import Feature
from kgmotif.io.descriptions.sections import read_description

RDF = Path(os.environ["KGMOTIF_DATA"]) / "rdf"
MUSIC = [RDF / "music" / name for name in ("music.ttl.gz", "music_schema.ttl")]
DOREMUS = [
    RDF / "doremus" / name for name in ("doremus-bnf.nt.gz", "doremus.ttl", "crm.rdf", "frbroo.owl")
]
CODEX = [
    RDF.parent / "codex-s" / f"{name}.parquet"
    for name in ("train", "entities", "relations", "entity_types")
]
FB15K = [RDF.parent / "fb15k-237" / f"{name}.parquet" for name in ("train", "entities")]
ONE_KERNEL = """import numpy, polars, kgmotif.compiled
kgmotif.compiled.with_room(numpy.zeros(1), 1)"""
SYNTAXES = {".nt": ox.RdfFormat.N_TRIPLES, ".ttl": ox.RdfFormat.TURTLE}


def python(code):
    """A function that runs some code in a new Python process."""
    return lambda: subprocess.run([sys.executable, "-c", code], check=True)


def first_demo():
    """Run the demo with no compiled kernels."""
    with tempfile.TemporaryDirectory() as empty:
        command("demo", env=os.environ | {"NUMBA_CACHE_DIR": empty})()


def read_tables(path):
    """Read a description's files with Polars alone."""
    description = read_description(path)
    sections = [description.interactions, *description.links.values(), *description.tables]
    for section in {section.file: section for section in sections}.values():
        if section.separator == "::":
            # Polars takes no separator of two characters, so it only reads these lines.
            pl.read_csv(section.file, separator="\0", quote_char=None, encoding="utf8-lossy")
        else:
            pl.read_csv(section.file, infer_schema_length=10_000)


def parse_rdf(paths):
    """Parse RDF files with pyoxigraph alone, keeping nothing."""
    for path in paths:
        syntax = SYNTAXES.get(path.suffixes[0], ox.RdfFormat.RDF_XML)
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            deque(ox.parse(file, syntax, base_iri=path.as_uri()), maxlen=0)


def of_formats(bench):
    """Yield the reading of one simulated shop in each format."""
    events, items = simulated_shop(bench.pick(10_000, 100_000))
    formats = {
        "Parquet": ("parquet", pl.DataFrame.write_parquet, pl.read_parquet),
        "JSON Lines": ("jsonl", pl.DataFrame.write_ndjson, pl.read_ndjson),
    }
    if bench.size == "small":
        formats["Excel"] = ("xlsx", pl.DataFrame.write_excel, pl.read_excel)
    for name, (ending, write, read) in formats.items():
        paths = {role: bench.folder / f"{role}.{ending}" for role in ("interactions", "items")}
        for table, path in zip((events, items), paths.values(), strict=True):
            write(table, path)
        yield Feature(
            f"read a simulated shop of {len(items):,} items, {name}; `inspect`",
            "Polars reads them",
            lambda read=read, paths=paths: list(map(read, paths.values())),
            lambda paths=paths: km.Dataset.read(**paths),
            command("inspect", *(f"--{role}={path}" for role, path in paths.items())),
        )


def features(bench):
    if bench.size == "small":
        # This leaves the kernels compiled.
        command("demo")()
        floor = "Polars and one Numba kernel", python(ONE_KERNEL)
        yield Feature(
            "`--help`", "importing Typer", python("import typer"), None, command("--help")
        )
        yield Feature("`demo`", *floor, None, command("demo"))
        yield Feature("first `demo`", *floor, None, first_demo)
    yield Feature(
        "read tables; `inspect`",
        "Polars reads them",
        lambda: read_tables(bench.description),
        lambda: km.Dataset.read(bench.description),
        command("inspect", "--dataset", bench.description),
    )
    yield from of_formats(bench)
    files = bench.pick(MUSIC, DOREMUS)
    yield Feature(
        "read RDF; `inspect`",
        "pyoxigraph parses it",
        lambda: parse_rdf(files),
        lambda: km.Graph.read(*files),
        command("inspect", *(word for file in files for word in ("--graph", file))),
    )
    tables = bench.pick(CODEX, FB15K)
    yield Feature(
        "read triples with tables of labels; `inspect`",
        "Polars reads them",
        lambda: list(map(pl.read_parquet, tables)),
        lambda: km.Graph.read(*tables),
        command("inspect", *tables),
    )
