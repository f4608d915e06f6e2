"""Saying why a search found no pattern."""

from kgmotif.advice import advice
from kgmotif.errors import listed
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.resolved_query import ResolvedQuery
from kgmotif.text import count_of


def why_empty(database: GraphDatabase, minimum: int) -> str:
    """The reason that no pattern reached the minimum count, with a remedy if there is one."""
    highest = database.highest_count
    unit_definition = database.unit_definition
    if highest == 0:
        if unit_definition is None:
            return "No graph has an edge."
        return _why_no_edges(unit_definition.resolved_query)
    if highest >= minimum:
        return f"No pattern was found in {minimum:,} units. Try another minimum."
    remedy = "Lower the minimum"
    if unit_definition is not None:
        remedy += ", or make more classes abstract"
    return f"The highest count is {highest:,}, below the minimum of {minimum:,}. {remedy}."


def _why_no_edges(resolved_query: ResolvedQuery) -> str:
    query = resolved_query.query
    if not len(resolved_query.roots):
        return f"The class {query.start} has no members."
    if not resolved_query.paths:
        goal = f"to {listed(query.ends, 'or')}" if query.ends else "anywhere"
        problem = f"No path was found from {query.start} {goal}"
        if not query.max_depth:
            return f"{problem}."
        return advice(
            "{problem} with {--max-depth} {depth}.", problem=problem, depth=query.max_depth
        )
    return f"No member of {query.start} has a complete path."


def none_significant(n_patterns: int, *, is_partial: bool) -> str:
    """The reason that a selection from so many patterns is empty."""
    reason = (
        f"Nothing is significant in the {count_of(n_patterns, 'pattern')} found: "
        "none of their facts go together more than chance and the sizes of the units explain."
    )
    if is_partial:
        return f"{reason} To look at the others too, mine with the order interest and no method."
    return reason


def none_apart(alpha: float) -> str:
    """The reason that no contrast pattern is significant."""
    return f"No pattern sets a group apart beyond chance, at an adjusted p-value of {alpha:g}."
