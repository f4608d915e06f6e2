"""The items that a filter's clauses hold of, however their table was read."""

import re
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.texts import FIELDS
from kgmotif.errors import InputError
from kgmotif.io.tables.answers import NO, YES
from kgmotif.recommend.steering.names import Clause, FactNames

# Between digits, a comma or a slash belongs to the number.
_PART = r"(?:\d(?:[,/]\d)+|[^,;/|()\n])+"
_LIST_MARK = r"[,;/|(\n]"


@dataclass(frozen=True, eq=False)
class Selector:
    """Finds the items that meet clauses. `item_nodes` has each item's node in the graph, or -1."""

    names: FactNames
    item_nodes: Int32

    def items(self, clauses: list[Clause], is_required: bool) -> tuple[Int32, list[Clause]]:
        """The items that meet all the clauses, and the clauses whose value no item has."""
        found = [self._meeting(clause, is_required) for clause in clauses]
        absent = [
            clause
            for clause, items in zip(clauses, found, strict=True)
            if len(items) == 0 and not self._is_answer(clause)
        ]
        return reduce(np.intersect1d, found), absent

    def is_held(self, text: str) -> bool:
        """Whether a text, taken whole, names a range or a value that the items have."""
        clause = self.names.clause(text)
        if clause.predicate in FIELDS:
            # "Red or blue" means either word, even if some title has just that phrase.
            is_plain = not re.search(r"(?i)[|&]|\sor\s", clause.value)
            return is_plain and len(self._meeting(clause, is_required=True)) > 0
        if route := self.names.paths.route(clause.predicate):
            return len(self.names.paths.items(route, clause.value)) > 0
        if self.names.held(clause) or self.names.is_range(clause) or self._listing(clause):
            return True
        may_be_implied = clause.value.lower() in YES + NO or self._constants(clause)
        return bool(may_be_implied) and (self._is_answer(clause) or len(self._implied(clause)) > 0)

    def having(self, predicate: str) -> Int32:
        """The items that have any value of a property. For a yes or no, that is all of them."""
        if predicate in FIELDS:
            return np.arange(len(self.item_nodes), dtype=np.int32)
        if route := self.names.paths.route(predicate):
            return self.names.paths.items(route)
        return np.unique(self.labels(predicate)["item"].to_numpy())

    def labels(self, predicate: str) -> pl.DataFrame:
        """The `item` and `label` of each value of a property. A yes is "1", and a no "0"."""
        if predicate in FIELDS:
            raise InputError("The words of a title or a text have no numbers to compare.")
        if self.names.paths.route(predicate):
            raise InputError(f"The ends of {predicate!r} cannot be compared. Name one with '='.")
        yes = Clause(predicate, predicate, YES[0], None)
        if self._is_answer(yes):
            no = yes._replace(value=NO[0])
            return pl.concat([_rows(self._implied(yes), ["1"]), _rows(self._implied(no), ["0"])])
        facts = np.array(self._facts_of(yes), np.int32)
        holders = self.names.features.by_feature.take(facts)
        nodes = self.names.facts.nodes[facts[holders.row_indices]]
        stated = {"item": holders.values, "label": self.names.facts.graph.labels.gather(nodes)}
        shared = _rows(self._others(yes), self._constants(yes))
        return pl.concat([pl.DataFrame(stated, shared.schema), shared])

    def _meeting(self, clause: Clause, is_required: bool) -> Int32:
        if clause.predicate in FIELDS:
            return self.names.words.items(clause.predicate, clause.value)
        if route := self.names.paths.route(clause.predicate):
            return self.names.paths.items(route, clause.value)
        facts = [] if clause.fact is None else [clause.fact, *clause.twins]
        # Whoever excludes nuts must not get "Gluten, Nuts", even if that was taken for one name.
        if not (is_required and facts):
            facts += self._listing(clause)
        return np.concatenate([self._holders(facts), self._implied(clause)])

    def _holders(self, facts: list[int]) -> Int32:
        return self.names.features.by_feature.take(np.array(facts, np.int32)).values

    def _listing(self, clause: Clause) -> list[int]:
        """The facts whose value is a list with the clause's value in it."""
        facts = self._by_part.get(clause.value.lower(), [])
        if clause.predicate is None:
            return list(facts)
        relations = self.names.relations_of(clause)
        return [fact for fact in facts if self.names.facts.relations[fact] in relations]

    def _implied(self, clause: Clause) -> Int32:
        """The items that meet it with no fact to say so: a no, or what all of them share."""
        value = clause.value.lower()
        if self._is_answer(clause):
            ticked = self._holders(self._facts_of(clause))
            # The items with no fact all said yes, if the column was constant; else none did.
            others_agree = (value in YES) == (YES[0] in self._constants(clause))
            others = self._others(clause) if others_agree else ticked[:0]
            return np.concatenate([ticked, others]) if value in YES else others
        shared = pl.Series(self._constants(clause), dtype=pl.String).str.to_lowercase()
        parts = shared.str.extract_all(_PART).explode(empty_as_null=False).str.strip_chars()
        # A yes is also named by its property's words, as in "is_vegan=vegan".
        words = (clause.predicate or "").replace("_", " ").removeprefix("is ")
        if value in shared or (YES[0] in shared and value == words) or value in parts:
            return self._others(clause)
        return np.empty(0, np.int32)

    def _is_answer(self, clause: Clause) -> bool:
        """Whether it says yes or no of a property where only a yes is a fact."""
        if clause.predicate is None or clause.value.lower() not in YES + NO:
            return False
        facts = self.names.facts
        terms = facts.graph.nodes.take(facts.nodes[self._facts_of(clause)[:2]])
        values = {term.partition(":")[2] for term in terms} | set(self._constants(clause))
        return bool(values) and values <= {YES[0], NO[0]}

    def _constants(self, clause: Clause) -> list[str]:
        return self.names.facts.graph.vocabulary.constants.get(clause.predicate or "", [])

    def _facts_of(self, clause: Clause) -> list[int]:
        relations = self.names.facts.relations
        forwards = self.names.relations_of(clause)[:1]
        return [*range(*relations.searchsorted([forwards[0], forwards[0] + 1]))] if forwards else []

    def _others(self, clause: Clause) -> Int32:
        """The items of the graph with no fact of this property."""
        is_other = self.item_nodes >= 0
        is_other[self._holders(self._facts_of(clause))] = False
        return np.flatnonzero(is_other).astype(np.int32)

    @cached_property
    def _by_part(self) -> dict[str, list[int]]:
        """The facts whose value is a list, by each part of the list.

        Only plain text is divided. A node with an id of its own is one thing.
        """
        facts = self.names.facts
        label = pl.col("label")
        values = pl.DataFrame(
            {
                "term": facts.graph.nodes.take(facts.nodes),
                "label": facts.graph.labels.gather(facts.nodes),
            }
        ).with_row_index("fact")
        is_text = (pl.col("term") == label) | pl.col("term").str.ends_with(":" + label)
        lists = values.filter(label.str.contains(_LIST_MARK)).filter(is_text)
        parts = lists.select("fact", part=label.str.to_lowercase().str.extract_all(_PART))
        parts = parts.explode("part", empty_as_null=False)
        return dict(parts.group_by(pl.col("part").str.strip_chars()).agg("fact").iter_rows())


def _rows(items: Int32, labels: list[str]) -> pl.DataFrame:
    """Each of the items with each of the labels."""
    each_item = pl.DataFrame({"item": items}, {"item": pl.Int32})
    return each_item.join(pl.DataFrame({"label": labels}, {"label": pl.String}), how="cross")
