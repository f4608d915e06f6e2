"""The options of `mine`, in the groups that its help shows."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Annotated

from kgmotif.cli.options import Format, options_in
from kgmotif.cli.output_options import OUTPUT_PANEL
from kgmotif.errors import InputError
from kgmotif.mining.query import Query
from kgmotif.mining.settings import ALPHA, MAX_CHUNKING_STEPS, MAX_EMBEDDINGS, MAX_PATTERNS

_query = options_in("Query")
_search = options_in("Search")
_limit = options_in("Limits that stop a run")
_view = options_in(OUTPUT_PANEL)


class Order(StrEnum):
    """What --sort takes."""

    COUNT = "count"
    LIFT = "lift"
    SIZE = "size"
    INTEREST = "interest"


@dataclass(frozen=True)
class QueryLimits:
    """The limits of a `Query`, named like its fields."""

    max_paths: Annotated[int, _limit("N", "Schema paths.", ge=1)] = Query.max_paths
    max_unit_edges: Annotated[int, _limit("N", "Edges of one unit.", ge=1)] = Query.max_unit_edges
    max_total_edges: Annotated[int, _limit("N", "Edges of all units.", ge=1)] = (
        Query.max_total_edges
    )
    max_match_steps: Annotated[int, _limit("N", "Guesses in one match.", ge=1)] = (
        Query.max_match_steps
    )


@dataclass(frozen=True)
class QueryOptions:
    """How to cut the graph into units."""

    start: Annotated[
        str | None, _query("NAME", "The class whose members are the units. Not for gSpan files.")
    ] = None
    end: Annotated[list[str] | None, _query("NAME", "A class that paths lead to. Repeats.")] = None
    abstract: Annotated[
        list[str] | None, _query("NAME", "A class whose members stand for the class. Repeats.")
    ] = None
    exclude_class: Annotated[
        list[str] | None, _query("NAME", "A class that no path enters. Repeats.")
    ] = None
    exclude_property: Annotated[
        list[str] | None, _query("NAME", "A property that no unit holds. Repeats.")
    ] = None
    min_depth: Annotated[int, _query("N", "The fewest properties in a path.", ge=1)] = 1
    max_depth: Annotated[int | None, _query("N", "Keep every path up to this length.", ge=1)] = None
    abstract_start: Annotated[bool, _query(None, "Whether a unit's start node is abstract.")] = True
    specific_types: Annotated[bool, _query(None, "Label abstract nodes by their own types.")] = (
        False
    )
    all_edges: Annotated[bool, _query(None, "Keep the other edges among a unit's nodes.")] = False
    generalise: Annotated[
        bool, _query(None, "Climb subclasses, skos:broader and transitive properties.")
    ] = True
    any_value: Annotated[bool, _query(None, "Let patterns ask for just some value.")] = False

    def query(self, limits: QueryLimits) -> Query:
        """The query. Without --start, its start is ""."""
        return Query(
            self.start or "",
            ends=self.end or (),
            abstract=self.abstract or (),
            exclude_classes=self.exclude_class or (),
            exclude_properties=self.exclude_property or (),
            min_depth=self.min_depth,
            max_depth=self.max_depth,
            abstract_start=self.abstract_start,
            specific_types=self.specific_types,
            all_edges=self.all_edges,
            generalise=self.generalise,
            any_value=self.any_value,
            **asdict(limits),
        )


@dataclass(frozen=True)
class SearchOptions:
    """What to look for in the units, named like the keywords of `kgmotif.mine`."""

    min_count: Annotated[int | None, _search("N", "The fewest units a pattern is in.", ge=1)] = None
    min_support: Annotated[float | None, _search("S", "The same, as a share from 0 to 1.")] = None
    top: Annotated[int | None, _search("N", "Keep the N best patterns, by --sort.", ge=1)] = None
    sort: Annotated[
        Order, _search(None, "Highest first. interest keeps only significant, distinct patterns.")
    ] = Order.COUNT
    alpha: Annotated[
        float, _search("P", "For --sort interest and contrast: the chance of any false finding.")
    ] = ALPHA
    method: Annotated[
        str | None,
        _search(
            "NAME",
            "chunking is greedy; closed and all are exact. "
            "The default is chunking, but an exact search for --sort interest.",
        ),
    ] = None
    max_edges: Annotated[int | None, _search("N", "The most edges in a pattern.", ge=1)] = None
    max_patterns: Annotated[int, _limit("N", "Patterns.", ge=1)] = MAX_PATTERNS
    max_embeddings: Annotated[int, _limit("N", "Ways for one pattern to grow.", ge=1)] = (
        MAX_EMBEDDINGS
    )
    max_chunking_steps: Annotated[int, _limit("N", "Work of chunking in large units.", ge=1)] = (
        MAX_CHUNKING_STEPS
    )


@dataclass(frozen=True)
class ViewOptions:
    """How to show the patterns."""

    tree: Annotated[bool, _view(None, "Draw each pattern in the table.", "--tree")] = False
    units: Annotated[bool, _view(None, "List the units that contain each pattern.", "--units")] = (
        False
    )
    show: Annotated[
        int | None, _view("N", "How many patterns a table or a picture holds.", ge=1)
    ] = None

    def check_format(self, format_: Format) -> None:
        """Refuse an option that the format would ignore, which is worth knowing before a run."""
        of_rows = (Format.CSV, Format.JSONL, Format.PARQUET)
        if self.tree and format_ is not Format.TABLE:
            raise InputError(f"--tree draws in a table, not in {format_}. Leave it out.")
        if self.units and format_ not in (Format.TABLE, *of_rows):
            raise InputError(f"--units needs a table, csv, jsonl or parquet, not {format_}.")
        if self.show and format_ in (*of_rows, Format.TURTLE, Format.RDFXML, Format.SHACL):
            raise InputError(
                f"--show is for tables and pictures. For less {format_}, give --top N."
            )
