"""Run one method at one threshold."""

import numpy as np

from kgmotif.mining.chunking import chunk
from kgmotif.mining.corpus import Corpus
from kgmotif.mining.exact.run import mine_exactly
from kgmotif.mining.found import Found
from kgmotif.mining.matching import holders_of
from kgmotif.mining.settings import Settings


def find_patterns(corpus: Corpus, minimum: int, settings: Settings) -> Found:
    """The patterns, in an order that depends on neither the input's order nor the threads."""
    if settings.method != "chunking":
        return mine_exactly(corpus.units, corpus.arc_types, minimum, settings)
    units = corpus.frequent(minimum)
    chunks = chunk(units, minimum, settings.max_match_steps, settings.max_edges)
    settings.check_size(chunks.n_graphs, 0)
    found = Found.of(chunks, holders_of(chunks, units, settings.max_match_steps))
    # Chunks that only refinement takes for one are frequent together, but may not be apart.
    return found.take(np.flatnonzero(found.counts >= minimum))
