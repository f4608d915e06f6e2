"""From a graph to the facts that it is likely to lack."""

import logging
from collections.abc import Iterator

import polars as pl

from kgmotif.compiled import slices
from kgmotif.data.graph import Graph
from kgmotif.errors import require_at_least
from kgmotif.mining.rules.answers import best_answers, learn_paths
from kgmotif.mining.rules.exceptions import Exceptions
from kgmotif.mining.rules.strong import RuleSettings, strong_rules
from kgmotif.patterns.rules.findings import Findings
from kgmotif.patterns.rules.queries import resolved_queries
from kgmotif.sources import Source
from kgmotif.text import count_of

ANSWERS_A_QUERY = 10
FACTS_WITHOUT_QUERIES = 20
_COLUMNS = ("query", "rank", "subject", "predicate", "object", "score", "rule", "evidence")
_ROWS_A_PART = 500_000
_FEW_FACTS = 200

log = logging.getLogger(__name__)


def complete(graph: Graph, queries: Source | None = None, *, k: int | None = None) -> pl.DataFrame:
    """Rank the facts that a graph is likely to lack, by the rules that its other facts follow.

    Args:
        graph: The knowledge graph.
        queries: A file or data frame of `subject,predicate,object`, with one end empty in each row.
            A query with a name that the graph lacks gets no rows, and a warning says so. Without
            queries, the likeliest missing facts of the whole graph are listed.
        k: How many answers each query gets, by default 10. Without queries, how many facts are
            listed in all, by default 20.

    Returns:
        A row for each fact: the `query`'s place from 0, the `rank` from 1, `subject`, `predicate`,
        `object`, a `score` from 0 to 1, the best `rule` as a sentence, and as `evidence` the facts
        that made that rule apply. Known facts are left out.

    Raises:
        InputError: If a query does not have exactly one end, or `k` is below 1.
        UnknownIdError: If every query names a node or a property that the graph lacks.
        LimitError: If there are no queries, and the graph has too many rules to count.

    >>> rows = [(f"p{n}", "born", f"city{n % 4}") for n in range(12)]
    >>> rows += [(f"city{n}", "country", f"country{n}") for n in range(4)]
    >>> rows += [(f"p{n}", "nationality", f"country{n % 4}") for n in range(11)]
    >>> graph = Graph.read(pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row"))
    >>> complete(graph, k=1).select("subject", "predicate", "object").row(0)
    ('p11', 'nationality', 'country3')
    """
    return pl.concat(Completion(graph, queries, k).frames())


class Completion:
    """The work of `complete`, whose result comes a part at a time."""

    def __init__(self, graph: Graph, queries: Source | None, k: int | None) -> None:
        usual_size = FACTS_WITHOUT_QUERIES if queries is None else ANSWERS_A_QUERY
        self.size = usual_size if k is None else k
        require_at_least(1, k=self.size)
        self.findings = Findings(graph)
        self.queries = None if queries is None else resolved_queries(queries, self.findings)

    def frames(self) -> Iterator[pl.DataFrame]:
        """The parts of the result of `complete`."""
        findings = self.findings
        if self.queries is None:
            fact = findings.fact(pl.col("unit"), pl.col("head"), pl.col("end"))
        else:
            # The query's own predicate may be the inverse of the one that the graph keeps.
            direction = (~pl.col("asks_object")).cast(pl.Int32)
            fact = findings.fact(pl.col("start"), direction, pl.col("answer"))
            del fact["predicate"]
        for rows in self.parts():
            yield findings.with_reasons(rows).with_columns(**fact).select(_COLUMNS)

    def parts(self) -> Iterator[pl.DataFrame]:
        """The findings, with their `query`, `rank` and `score`."""
        links = self.findings.links
        if self.queries is None:
            yield self._of_whole_graph()
            return
        learned = learn_paths(links, self.queries["step"].to_numpy())
        n_at_once = max(_ROWS_A_PART // min(self.size, links.n_nodes), 1)
        n_answered = 0
        for part in slices(len(self.queries), n_at_once):
            queries = self.queries[part]
            starts = queries["start"].to_numpy()
            steps = queries["step"].to_numpy()
            answers = pl.concat(best_answers(links, learned, starts, steps, self.size))
            rows = queries.join(answers, ["start", "step"]).sort("query", "rank")
            n_answered += rows["query"].n_unique()
            yield rows
        if n_unanswered := len(self.queries) - n_answered:
            log.info(f"No rule gives a new answer to {count_of(n_unanswered, 'query')}.")

    def _of_whole_graph(self) -> pl.DataFrame:
        graph = self.findings.graph
        links = self.findings.links
        exceptions = Exceptions(graph, links)
        rows = exceptions.missing(strong_rules(graph, links, RuleSettings()), self.size)
        if rows.is_empty() and links.n_facts < _FEW_FACTS:
            rules = strong_rules(graph, links, RuleSettings(significant_only=False))
            rows = exceptions.missing(rules.filter(pl.col("gain") > 0), self.size)
            if len(rows):
                log.info("The graph is too small to tell these facts' rules from chance.")
        if rows.is_empty():
            log.info("No strong rule calls for a missing fact. With queries, weak rules count too.")
        return rows.with_columns(query=pl.lit(None, pl.Int64), rank=pl.int_range(1, pl.len() + 1))
