"""What a reader must know to judge contrast patterns."""

from kgmotif.advice import advice
from kgmotif.mining.contrast.search import Contrast
from kgmotif.text import count_of


def notes_on_chance(contrast: Contrast, alpha: float) -> list[str]:
    """How many of the patterns are not significant, if any."""
    doubtful = contrast.adjusted_p_values >= alpha
    if not doubtful.any():
        return []
    which = "All these patterns" if doubtful.all() else f"{doubtful.sum():,} of these patterns"
    return [f"{which} may be chance: the adjusted p-value is not below {alpha:g}."]


def notes_on_size(contrast: Contrast) -> list[str]:
    """Where the search stopped, if its budget kept larger patterns out."""
    if not contrast.most_edges:
        return []
    searched = f"Patterns of up to {count_of(contrast.most_edges, 'edge')} were searched"
    if contrast.most_edges_of_best != contrast.most_edges:
        size = contrast.most_edges_of_best
        searched += f", and {f'up to {size}' if size else 'all'} for the best of each label"
    template = "{searched}. For larger ones, which take longer, give {--max-edges}."
    return [advice(template, searched=searched)]
