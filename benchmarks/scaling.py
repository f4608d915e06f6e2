"""How chunking time grows at ten times the units, on generated albums.

Without their songs the units are stars, which take the itemset route.
"""

import numpy as np
import polars as pl
from common import report, timed

import kgmotif as km

QUERIES = {
    "stars": km.Query("Album", ends=["producer", "genre"]),
    "trees": km.Query("Album", ends=["producer", "genre", "writer"], abstract="track"),
}
SIZES = (3_000, 30_000)


def albums(n):
    """A simulated graph of `n` albums, with producers, genres, songs and their writers."""
    rng = np.random.default_rng(0)

    def facts(subjects, predicate, objects):
        return pl.DataFrame({"subject": subjects, "predicate": predicate, "object": objects})

    def names(prefix, numbers):
        return prefix + pl.Series(numbers).cast(pl.String)

    def drawn(prefix, size):
        return names(prefix, rng.zipf(1.5, size) % 500)

    album_ids = names("album", np.arange(n))
    album_of_song = np.repeat(np.arange(n), rng.integers(1, 8, n))
    songs = names("song", np.arange(len(album_of_song)))
    tables = [
        facts(album_ids, "type", "Album"),
        facts(album_ids.gather(album_of_song), "track", songs),
    ]
    tables += [facts(album_ids, name, drawn(name, n)) for name in ("producer", "genre", "genre")]
    return km.Graph.read(pl.concat([*tables, facts(songs, "writer", drawn("writer", len(songs)))]))


def main():
    graphs = [albums(n) for n in SIZES]
    for name, query in QUERIES.items():
        times = []
        for graph in graphs:
            seconds, found = timed(lambda g=graph, q=query: km.mine(g, q, min_support=0.01))
            report(f"{name}: {found.n_units:,} units, {len(found):,} patterns", seconds, "s")
            times.append(seconds)
        report("  times as long at ten times the units", times[1] / times[0], at_most=15)


if __name__ == "__main__":
    main()
