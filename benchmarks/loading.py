"""Loading ML-1M with the TMDB tables, against a bare Polars read of the same files."""

import polars as pl
from common import dataset, report, timed

import kgmotif as km
from kgmotif.data.descriptions.sections import read_description

ALLOWANCE = 0.5


def files_of(name):
    description = read_description(dataset(name))
    sections = [description.interactions, *description.links.values(), *description.tables]
    return {section.file: section for section in sections}.values()


def bare_read(section):
    if section.separator != "::":
        return pl.read_csv(section.file, infer_schema_length=10_000)
    # Polars takes no separator of two characters, so it only reads these lines.
    return pl.read_csv(section.file, separator="\0", quote_char=None, encoding="utf8-lossy")


def measure(name):
    files = files_of(name)
    bare, _ = timed(lambda: [bare_read(section) for section in files], runs=5)
    ours, _ = timed(lambda: km.Dataset.read(dataset(name)), runs=5)
    report(f"{name}: Polars reads its {len(files)} files", bare, "s")
    report(f"{name}: Dataset.read", ours, "s", at_most=round(2 * bare + ALLOWANCE, 2))


if __name__ == "__main__":
    measure("ml-1m-lean")
    measure("ml-1m-papers")
