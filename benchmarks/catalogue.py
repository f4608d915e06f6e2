"""How the time to read a simulated catalogue, and to check its links, grows with its rows."""

import argparse
import time

import numpy as np
import polars as pl
from common import markdown

import kgmotif as km
from kgmotif.features.link_check import check_links


def simulated_shop(n_items):
    """Tables of events and items: two events for each item, and a column of every kind."""
    random = np.random.default_rng(0)
    number = pl.int_range(n_items)

    def drawn(n_values):
        return pl.lit(pl.Series(random.integers(n_values, size=n_items)))

    items = pl.select(
        sku=number,
        title=pl.format("Thing {}", number),
        brand=pl.format("Brand {}", drawn(n_items // 20)),
        tags=pl.format("tag {}, tag {}, tag {}", drawn(50), drawn(50), drawn(50)),
        sizes=pl.format('["s{}", "s{}"]', drawn(n_items // 100), drawn(n_items // 100)),
        price=pl.format("${}.99", drawn(500)),
        added=(drawn(3000) + 17_000).cast(pl.Date).cast(pl.String),
        in_stock=drawn(2) == 1,
        image=pl.format("https://example.org/{}.jpg", number),
        pitch=pl.format("Number {} is a thing that you will love to have, and to give", number),
    )
    events = {"user": random.integers(n_items // 10, size=2 * n_items)}
    return pl.DataFrame(events | {"item": random.zipf(1.2, 2 * n_items) % n_items}), items


def costs(n_items):
    """A row of the table: the sizes, and the CPU seconds to read and to check the links."""
    events, items = simulated_shop(n_items)
    start = time.process_time()
    data = km.Dataset.read(interactions=events, items=items)
    read = time.process_time()
    check_links(data)
    return n_items, len(data.graph), f"{read - start:.1f}", f"{time.process_time() - read:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[10_000, 100_000, 1_000_000])
    headers = ["rows", "facts", "reading, CPU s", "link check, CPU s"]
    markdown("A simulated shop", headers, map(costs, parser.parse_args().rows))


if __name__ == "__main__":
    main()
