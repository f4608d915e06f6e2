"""What the file of a large catalogue stores besides its model, for a quick first answer.

It all follows from the rest of the file. Another release may derive it otherwise, so only the one
that wrote it reads it.
"""

from kgmotif.models.scorer import AnyScorer
from kgmotif.models.storage import State

LEAST_ITEMS = 50_000
"""For fewer items, it is derived in a moment."""


def derived_to_store(scorer: AnyScorer) -> State | None:
    """What the scorer's file is to hold, if anything."""
    catalogue = scorer.catalogue
    # A file does not tell the items of the fit from later ones, as what was derived does.
    if len(catalogue) < LEAST_ITEMS or len(catalogue) > catalogue.n_fitted:
        return None
    return {"release": _release()} | scorer.derived_state()


def inherit_derived(scorer: AnyScorer, stored: State | None) -> None:
    """Give a scorer what its file holds."""
    if stored and stored["release"] == _release():
        scorer.inherit_state(stored)


def _release() -> str:
    # It is slow to import.
    from importlib.metadata import version

    return version("kgmotif")
