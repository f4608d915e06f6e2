"""Run one method at one threshold."""

import numpy as np

from kgmotif.mining.chunking import chunk
from kgmotif.mining.corpus import Corpus
from kgmotif.mining.found import Found
from kgmotif.mining.matching import holders_of
from kgmotif.mining.settings import Settings


def find_patterns(corpus: Corpus, minimum: int, settings: Settings) -> Found:
    """The patterns, in an order that depends on neither the input's order nor the threads."""
    units = corpus.frequent(minimum)
    chunks = chunk(units, minimum, settings.max_match_steps, settings.max_edges)
    if chunks.n_graphs > settings.max_patterns:
        raise settings.too_many_patterns()
    found = Found.of(chunks, holders_of(chunks, units, settings.max_match_steps))
    # Chunks that only refinement takes for one are frequent together, but may not be apart.
    return found.take(np.flatnonzero(found.counts >= minimum))
