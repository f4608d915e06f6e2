"""From the names that people give facts, such as "actor=adam sandler", to the facts."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Indices, Int32, Int64
from kgmotif.data.names import find_term, shortest_names
from kgmotif.errors import InputError, UnknownIdError, near_matches, quoted
from kgmotif.mining.pattern import Pattern
from kgmotif.models.steering.options import Named
from kgmotif.profiles.facts import ItemFacts

AND, BACKWARDS = " & ", "^"
_MOST_CHOICES = 6
_NEAR_MATCH_POOL = 300


@dataclass(frozen=True, eq=False)
class FactNames:
    """Both ways between facts and their names. "^" marks one that has the item as its object."""

    facts: ItemFacts

    def find(self, named: Named) -> Int32:
        """The facts that it names, ascending."""
        if isinstance(named, str):
            found = self._of_text(named)
        elif isinstance(named, Pattern):
            nodes, edges = [n._asdict() for n in named.nodes], [e._asdict() for e in named.edges]
            found = self._of_pattern({"nodes": nodes, "edges": edges})
        else:
            found = self._of_pattern(named)
        return np.unique(np.array(found, np.int32))

    def name(self, facts: Indices) -> str:
        """Text that `find` leads back from."""
        return AND.join(map(self._name, facts.tolist()))

    def _name(self, fact: int) -> str:
        graph, node = self.facts.graph, int(self.facts.nodes[fact])
        relation, label = int(self.facts.relations[fact]), str(graph.labels[node])
        namesakes = self.facts.relations[self._with_value(label)]
        value = label if (namesakes == relation).sum() == 1 else graph.nodes[node]
        return f"{BACKWARDS * (relation % 2)}{self._property_names[relation // 2]}={value}"

    def _of_text(self, text: str) -> list[int]:
        """A label may itself hold " & ", so each fact takes as many parts as it can."""
        parts, found = text.split(AND), []
        while parts:
            for end in range(len(parts), 0, -1):
                candidates = self._candidates(AND.join(parts[:end]))
                if candidates:
                    break
            else:
                raise self._unknown(parts[0])
            if len(candidates) > 1:
                choices = [self._name(fact) for fact in candidates[:_MOST_CHOICES]]
                raise UnknownIdError(
                    f"{AND.join(parts[:end])!r} could be {quoted(choices, 'or')}. Name one in full."
                )
            found += candidates
            parts = parts[end:]
        return found

    def _candidates(self, text: str) -> list[int]:
        try:
            relations, value = self._parsed(text)
        except UnknownIdError:
            # The "=" may be a part of the value.
            relations, value = [], text.strip()
        found = self._with_value(value)
        for relation in relations:
            if own := [fact for fact in found if self.facts.relations[fact] == relation]:
                ids = self.facts.graph.nodes.each(self.facts.nodes[own])
                return [own[ids.index(value)]] if value in ids else own
        return [] if relations else found

    def _parsed(self, text: str) -> tuple[list[int], str]:
        """The relations that it may mean, likeliest first, and its value."""
        if "=" not in text:
            return [], text.strip()
        name, value = (part.strip() for part in text.split("=", 1))
        terms = self.facts.graph.properties.text.to_list()
        term = find_term(
            "property", name.removeprefix(BACKWARDS), terms, self.facts.graph.vocabulary
        )
        forwards = 2 * terms.index(term)
        return [forwards] * (not name.startswith(BACKWARDS)) + [forwards + 1], value

    def _of_pattern(self, pattern: Mapping[str, Any]) -> list[int]:
        found: list[int] = []
        with suppress(LookupError, TypeError, AttributeError):
            for edge in pattern["edges"]:
                is_backwards = edge["source"] != 0
                if is_backwards and edge["target"] != 0:
                    break
                term = pattern["nodes"][edge["source" if is_backwards else "target"]]["term"]
                predicate = self.facts.graph.properties.require("property", edge["predicate"])[0]
                key = (2 * int(predicate) + is_backwards, term)
                found.append({self._key(fact): fact for fact in self._with_value(term)}[key])
            if found and len(found) == len(pattern["edges"]):
                return found
        raise InputError(
            "That pattern is not made of this model's item facts. Take one from a profile."
        )

    def _key(self, fact: int) -> tuple[int, str]:
        return int(self.facts.relations[fact]), self.facts.graph.nodes[self.facts.nodes[fact]]

    def _unknown(self, text: str) -> UnknownIdError:
        if len(self.facts) == 0:
            return UnknownIdError(f"Unknown fact {text!r}: this model was fitted without a graph.")
        relations, value = self._parsed(text)
        # The same value under another property is the likeliest to be meant.
        near = self._with_value(value) or self._near(relations, value.lower())
        if near:
            choices = quoted(map(self._name, near[:_MOST_CHOICES]), "or")
            return UnknownIdError(f"No item has the fact {text!r}. Did you mean {choices}?")
        sizes = self.facts.by_fact.lengths * (1 + len(self.facts) * self._are_of(relations))
        examples = quoted(map(self._name, np.argsort(-sizes, stable=True)[:3].tolist()))
        return UnknownIdError(f"No item has the fact {text!r}. Facts here look like {examples}.")

    def _are_of(self, relations: list[int]) -> Bool:
        return np.asarray(np.isin(self.facts.relations, relations) | (not relations))

    def _near(self, relations: list[int], value: str) -> list[int]:
        labels = self.facts.graph.labels.gather(self.facts.nodes).str.to_lowercase()
        table = pl.DataFrame({"label": labels, "size": self.facts.by_fact.lengths})
        table = table.with_row_index("fact").filter(pl.Series(self._are_of(relations)))
        label = pl.col("label")
        holding = table.filter(label.str.contains(value, literal=True))
        if len(holding) or len(value) < 2:
            return holding.sort("size", "fact", descending=[True, False])["fact"][:3].to_list()
        # difflib is slow, so it sees only the labels that share the most pairs of letters.
        pairs = list({value[start : start + 2] for start in range(len(value) - 1)})
        shared = label.str.extract_many(pairs, overlapping=True).list.n_unique()
        pool = table.top_k(_NEAR_MATCH_POOL, by=[shared, "size", "fact"]).sort("size", "fact")
        fact_of = dict(pool.select("label", "fact").iter_rows())
        return [fact_of[match] for match in near_matches(value, fact_of)]

    def _with_value(self, value: str) -> list[int]:
        """The facts whose node has this id or label, in any letter case."""
        (hashes, facts), wanted = self._by_hash, _folded_hashes([value])[0]
        found = facts[hashes.searchsorted(wanted) : hashes.searchsorted(wanted, "right")]
        return sorted(set(found.tolist()))

    @cached_property
    def _by_hash(self) -> tuple[Int64, Int64]:
        """Sorted arrays, as a dictionary of millions of facts takes gigabytes."""
        graph, nodes = self.facts.graph, self.facts.nodes
        hashes = _folded_hashes(pl.concat([graph.nodes.take(nodes), graph.labels.gather(nodes)]))
        order = np.argsort(hashes)
        return hashes[order], order % max(len(nodes), 1)

    @cached_property
    def _property_names(self) -> list[str]:
        graph = self.facts.graph
        return list(shortest_names(graph.properties.text.to_list(), graph.vocabulary).values())


def _folded_hashes(texts: Iterable[str]) -> Int64:
    return np.fromiter((hash(text.strip().casefold()) for text in texts), np.int64)
