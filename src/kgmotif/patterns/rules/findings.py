"""Facts that rules call for, as tables with the file's own ids, or as sentences.

A *finding* is a row with a rule's `RULE_SCHEMA`, `support` and `count`, and one case of it, in
`CASE_SCHEMA`. Its fact is that the head leads from the case's `unit` to its `end`.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from kgmotif.data.graph import Graph
from kgmotif.data.names import find_term
from kgmotif.data.terms import TYPE, TYPE_SPELLINGS, Form
from kgmotif.errors import InputError
from kgmotif.mining.rules.implication import PATH_COLUMNS, Implication
from kgmotif.mining.rules.links import NONE, Links
from kgmotif.mining.rules.terms import RuleTerms
from kgmotif.render.sentences.rule import conclusion_of, condition_of, figures_of, sentence_of_fact

# Each step of a padded path, and the column of the node that it reaches.
_HOPS = tuple(zip(PATH_COLUMNS, ("before", "middle", "reached"), strict=True))


class Findings:
    """Spells out the findings of one graph."""

    def __init__(self, graph: Graph) -> None:
        if graph.collection is not None:
            raise InputError("Rules need one graph of facts, and a gSpan file holds many graphs.")
        if not len(graph):
            raise InputError("The graph has no facts to learn rules from.")
        self.graph = graph
        self.links = Links.of(graph)
        self.terms = RuleTerms(graph, self.links)

    @cached_property
    def ids(self) -> pl.Series:
        """What the file calls each node and class. A value goes by its text, or its range."""
        graph = self.graph
        is_value = graph.forms == Form.VALUE
        # A table's numbers that look like ids get their property as a prefix.
        prefixed = pl.select(
            pl.format("{}:{}", graph.properties.take(graph.predicates), graph.labels[graph.objects])
        ).to_series()
        is_value[graph.objects[(prefixed == graph.nodes.take(graph.objects)).to_numpy()]] = True
        nodes = graph.labels.zip_with(pl.Series(is_value), graph.nodes.text)
        return pl.concat([nodes, graph.schema.classes.text])

    @cached_property
    def predicates(self) -> pl.Series:
        """What the file calls each property, and last its types."""
        types = self.graph.vocabulary.type_properties or [TYPE]
        return pl.Series([*self.graph.properties.text, types[0]])

    def find_property(self, name: str) -> tuple[str, int]:
        """The id of the property that a name means, and the step from its subject to its object."""
        steps = self._steps
        if name not in steps and name in TYPE_SPELLINGS:
            return self.predicates[-1], self.links.type_step
        if name not in steps:
            name = find_term("property", name, list(steps), self.graph.vocabulary)
        return name, steps[name]

    @cached_property
    def _steps(self) -> dict[str, int]:
        """The step of each property of the file, though the graph may hold it under another."""
        vocabulary = self.graph.vocabulary
        own = {name: 2 * index for index, name in enumerate(self.graph.properties.text)}
        steps = dict.fromkeys(vocabulary.type_properties, self.links.type_step)
        steps |= {other: own[name] for other, name in self.graph.stand_ins.items()}
        for name in sorted(own.keys() & vocabulary.merged.keys()):
            steps |= {other: own[name] + backwards for other, backwards in vocabulary.merged[name]}
        return dict(sorted((steps | own).items()))

    def fact(self, near: pl.Expr, step: pl.Expr, far: pl.Expr) -> dict[str, pl.Expr]:
        """The `subject`, `predicate` and `object` of a step from one node to another."""
        is_forward = step % 2 == 0
        return {
            "subject": pl.lit(self.ids).gather(pl.when(is_forward).then(near).otherwise(far)),
            "predicate": pl.lit(self.predicates).gather(step // 2),
            "object": pl.lit(self.ids).gather(pl.when(is_forward).then(far).otherwise(near)),
        }

    def with_reasons(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Findings with their `rule`, as a sentence with its figures, and its `evidence`."""
        rows = self._with_examples(rows)
        facts = []
        near = pl.col("unit")
        for step, far in _HOPS:
            parts = self.fact(near, pl.col(step), pl.col(far))
            fact = pl.struct(part.alias(name) for name, part in parts.items())
            facts.append(pl.when(pl.col(far) != NONE).then(fact))
            near = pl.when(pl.col(far) != NONE).then(far).otherwise(near)
        evidence = pl.concat_list(facts).list.drop_nulls()
        return rows.with_columns(rule=self.rules_of(rows), evidence=evidence)

    def rules_of(self, rows: pl.DataFrame) -> pl.Series:
        """The sentence of each finding's rule. Its parts recur, and each is worded once."""
        graph = self.graph
        terms = self.terms
        keys = rows.with_columns(
            is_path_rule=pl.col("value") == NONE,
            new_class=pl.when(head=self.links.type_step).then("value").otherwise(NONE),
        )

        def conclusion(row: dict[str, Any]) -> str:
            if row["value"] == NONE:
                return conclusion_of(terms.chain(Implication.of(row)).head, graph)
            return conclusion_of(terms.hop(row["head"], row["value"]), graph)

        conditions = _for_each_distinct(
            keys,
            [*PATH_COLUMNS, "condition", "is_path_rule", "new_class"],
            lambda row: condition_of(terms.chain(Implication.of(row)), graph),
        )
        conclusions = _for_each_distinct(keys, ["head", "value"], conclusion)
        figures = _for_each_distinct(
            keys, ["support", "count"], lambda row: figures_of(row["support"], row["count"])
        )
        return conditions + " " + conclusions + ": " + figures

    def sentence(self, near: int, step: int, far: int) -> str:
        """One fact in words, as said of the node from which the step starts."""
        return sentence_of_fact(self.terms.node(near), self.terms.hop(step, far), self.graph)

    def reasons_in_words(self, rows: pl.DataFrame) -> list[tuple[str, str]]:
        """For each finding, the sentence of its rule, and those of its evidence."""
        texts = []
        for row in self._with_examples(rows).iter_rows(named=True):
            near = row["unit"]
            facts = []
            for step, far in _HOPS:
                if row[far] != NONE:
                    facts.append(self.sentence(near, row[step], row[far]))
                    near = row[far]
            texts.append("; ".join(facts))
        return list(zip(self.rules_of(rows), texts, strict=True))

    def _with_examples(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Where a rule's path may end anywhere, one of the nodes at which the unit's does."""
        examples = self.links.first_reached(rows["unit"].to_numpy(), rows["last"].to_numpy())
        reached = rows["reached"].to_numpy()
        return rows.with_columns(reached=np.where(reached == NONE, examples, reached))


def _for_each_distinct(
    rows: pl.DataFrame, keys: list[str], text_of: Callable[[dict[str, Any]], str]
) -> pl.Series:
    """A text for each row, which is worked out from one row of those with the same keys."""
    distinct = rows.unique(keys)
    texts = pl.Series("text", map(text_of, distinct.iter_rows(named=True)), pl.String)
    table = distinct.select(*keys, texts)
    return rows.select(keys).join(table, keys, how="left", maintain_order="left")["text"]
