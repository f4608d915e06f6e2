"""From the names that people give facts, such as "actor=adam sandler", to the facts."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Indices, Int32
from kgmotif.data.levels import LEVEL_MARK, tidy_path
from kgmotif.data.names import BACKWARDS, find_term, shortest_names
from kgmotif.data.text_lookup import folded_name
from kgmotif.data.texts import FIELDS, IN_TITLE
from kgmotif.errors import InputError, UnknownIdError, quoted
from kgmotif.features.facts import FactColumns
from kgmotif.features.matrix import ItemFeatures
from kgmotif.features.path_columns import FIRST_PATH_KEY
from kgmotif.patterns.pattern import Pattern
from kgmotif.recommend.steering.options import Named
from kgmotif.recommend.steering.path_names import PathNames
from kgmotif.recommend.steering.value_index import ValueIndex
from kgmotif.recommend.steering.word_names import WordNames, field_named
from kgmotif.text import singular, snake_case

AND = " & "
LIST_MARKS = ";>,/"
_MOST_CHOICES = 6
_MOST_WARNINGS = 1000
_MOST_CACHED_NAMES = 1000

log = logging.getLogger(__name__)


class Clause(NamedTuple):
    """One fact of a name, as it was given.

    Attributes:
        predicate: Its property, or the name of its path's route, if it names one.
        fact: None if no item has it now.
        twins: The facts whose text differs from its own only in letter case or spacing.
    """

    text: str
    predicate: str | None
    value: str
    fact: int | None
    twins: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class FactNames:
    """Both ways between facts and their names. "^" marks one that has the item as its object."""

    features: ItemFeatures
    words: WordNames
    _reported: set[str] = field(default_factory=set, init=False)
    _absences: dict[str, str] = field(default_factory=dict, init=False)
    _properties: dict[str, str | None] = field(default_factory=dict, init=False)

    @property
    def facts(self) -> FactColumns:
        """The features that have names."""
        return self.features.facts

    @cached_property
    def paths(self) -> PathNames:
        """The names of paths of two hops."""
        return PathNames(self.features)

    def find(self, named: Named) -> Int32 | None:
        """The facts that it names, ascending. None, with a warning, if no item has one of them."""
        clauses = self.clauses(named)
        absent = [clause for clause in clauses if clause.fact is None]
        if absent:
            self.report_absent(absent[0])
            return None
        for clause in filter(self._is_of_levels, clauses):
            self._require_one(clause, self._candidates(clause))
        return np.unique(np.array([clause.fact for clause in clauses], np.int32))

    def clauses(self, named: Named) -> list[Clause]:
        """The facts of a name, one by one. An unknown property is an error, but not a value."""
        if isinstance(named, str):
            return self._of_text(named)
        if isinstance(named, Pattern):
            nodes = [node._asdict() for node in named.nodes]
            edges = [edge._asdict() for edge in named.edges]
            return self._of_pattern({"nodes": nodes, "edges": edges})
        return self._of_pattern(named)

    def report_absent(self, clause: Clause) -> None:
        """Warn once of a value that no item has."""
        if clause.text in self._reported:
            return
        warning = self.absence(clause)
        if len(self._reported) < _MOST_WARNINGS:
            self._reported.add(clause.text)
            log.warning(warning)

    def absence(self, clause: Clause) -> str:
        """The warning of a value that no item has. Values come and go, so a rule on it stands.

        Raises:
            UnknownIdError: If it cannot be told from a mistake: a value without its property, or
                one that names none of its property's ranges.
        """
        if warning := self._absences.get(clause.text):
            return warning
        has_ranges = clause.predicate in self._range_names
        if clause.predicate is None or (has_ranges and not self.is_range(clause)):
            raise self.unknown(clause.text)
        warning = str(self.unknown(clause.text))
        if len(self._absences) < _MOST_WARNINGS:
            self._absences[clause.text] = warning
        return warning

    def is_range(self, clause: Clause) -> bool:
        """Whether it names one of its property's ranges, though no item need be in it."""
        return clause.value.lower() in self._range_names.get(clause.predicate or "", ())

    def has_property(self, name: str) -> bool:
        """Whether a name or a table's header is that of a property."""
        return self._property_or_none(name) is not None

    def relations_of(self, clause: Clause) -> list[int]:
        """The relations that a clause may mean, likeliest first. See `FactColumns.relations`."""
        if clause.predicate is None:
            return []
        forwards = 2 * int(self.facts.graph.properties.find_each([clause.predicate])[0])
        if forwards < 0:
            return []
        return [forwards + 1] if clause.text.startswith(BACKWARDS) else [forwards, forwards + 1]

    def name(self, facts: Indices) -> str:
        """The name of some facts, from which `find` leads back to them."""
        return AND.join(map(self._name, facts.tolist()))

    def spelt(self, clauses: list[Clause]) -> str:
        """Like `name`, with the facts that no item has as they were given."""
        facts = sorted({clause.fact for clause in clauses if clause.fact is not None})
        absent = [clause.text for clause in clauses if clause.fact is None]
        return AND.join([*map(self._name, facts), *absent])

    def _name(self, fact: int) -> str:
        if self.features.keys[fact] >= FIRST_PATH_KEY:
            return self.paths.name(fact)
        if fact >= len(self.facts):
            return self.words.name(fact)
        graph = self.facts.graph
        node = int(self.facts.nodes[fact])
        relation = int(self.facts.relations[fact])
        label = str(graph.labels[node])
        namesakes = self.facts.relations[self._values.find(label)]
        value = label if (namesakes == relation).sum() == 1 else self._in_full(fact)
        return f"{self.property_name(relation)}={value}"

    def property_name(self, relation: int) -> str:
        """What stands before the "=" in the name of a relation's facts."""
        predicate, is_backwards = divmod(relation, 2)
        mark = BACKWARDS if is_backwards else ""
        return mark + self._property_names[predicate]

    def _in_full(self, fact: int) -> str:
        """What tells a value from its namesakes: its id, or the path to a level."""
        relation, term = self._key(fact)
        graph = self.facts.graph
        is_level = graph.properties[relation // 2] in graph.vocabulary.levels
        return term.partition(":")[2] if is_level else term

    def _levels(self, clause: Clause) -> list[int]:
        """The level that has this path, or else all those whose paths end so."""
        path = folded_name(tidy_path(clause.value))
        graph = self.facts.graph
        predicates = [clause.predicate] if clause.predicate else graph.vocabulary.levels
        relations = 2 * graph.properties.find_each(predicates)
        named = self._values.find(path.rpartition(LEVEL_MARK)[2])
        own = (fact for fact in named if self.facts.relations[fact] in relations)
        paths = {fact: folded_name(self._in_full(fact)) for fact in own}
        whole = [fact for fact in paths if paths[fact] == path]
        return whole or [fact for fact in paths if paths[fact].endswith(LEVEL_MARK + path)]

    def _is_of_levels(self, clause: Clause) -> bool:
        return clause.predicate in self.facts.graph.vocabulary.levels

    def _of_text(self, text: str) -> list[Clause]:
        """The clauses of a name. A label may hold " & ", so each takes as many parts as it can."""
        parts = text.split(AND)
        found = []
        while parts:
            for end in range(len(parts), 0, -1):
                clauses = self.held(self.clause(AND.join(parts[:end])))
                if clauses:
                    break
            else:
                later = (place for place, part in enumerate(parts) if place and "=" in part)
                end = next(later, len(parts))
                clauses = [self.clause(AND.join(parts[:end]))]
            found += clauses
            parts = parts[end:]
        return found

    def held(self, clause: Clause) -> list[Clause]:
        """The clause with its fact, or a clause for each part of a list such as "Beers/Ales"."""
        if self._candidates(clause):
            return [self._with_fact(clause)]
        for mark in LIST_MARKS:
            parts = [clause._replace(value=part.strip()) for part in clause.value.split(mark)]
            # "year>2010" is a comparison, even where "year" is also a keyword.
            if mark == ">" and clause.predicate is None and self.has_property(parts[0].value):
                continue
            if len(parts) > 1 and all(map(self._candidates, parts)):
                return list(map(self._with_fact, parts))
        return []

    def _with_fact(self, clause: Clause) -> Clause:
        """The clause with its fact: of several spellings, the one that most items have."""
        candidates = self._candidates(clause)
        # A filter takes all the levels of one name.
        if not self._is_of_levels(clause):
            self._require_one(clause, candidates)
        fact, *twins = sorted(candidates, key=lambda each: -len(self.features.by_feature.row(each)))
        return clause._replace(fact=fact, twins=tuple(twins))

    def _require_one(self, clause: Clause, facts: list[int]) -> None:
        if len(facts) > 1 and (facts[0] >= len(self.facts) or not self._are_spellings(facts)):
            choices = quoted(map(self._name, facts[:_MOST_CHOICES]), "or")
            raise UnknownIdError(f"{clause.text!r} could be {choices}. Name one in full.")

    def _are_spellings(self, facts: list[int]) -> bool:
        return len({(relation, folded_name(term)) for relation, term in map(self._key, facts)}) == 1

    def _candidates(self, clause: Clause) -> list[int]:
        if clause.predicate in FIELDS:
            return self.words.find(clause.predicate, clause.value)
        if route := self.paths.route(clause.predicate):
            return self.paths.find(route, clause.value)
        is_bare_path = clause.predicate is None and LEVEL_MARK in clause.value
        if (is_bare_path or self._is_of_levels(clause)) and (levels := self._levels(clause)):
            return levels
        found = self._values.find(clause.value)
        if clause.predicate is None:
            return found
        for relation in self.relations_of(clause):
            if own := [fact for fact in found if self.facts.relations[fact] == relation]:
                ids = self.facts.graph.nodes.each(self.facts.nodes[own])
                is_id = clause.value in ids and not self._are_spellings(own)
                return [own[ids.index(clause.value)]] if is_id else own
        return []

    def clause(self, text: str) -> Clause:
        """One name's property and value, without its fact."""
        text = text.strip()
        name, equals, value = (part.strip() for part in text.partition("="))
        predicate = self._property_or_none(name.removeprefix(BACKWARDS)) if equals else None
        if predicate == name.removeprefix(BACKWARDS) and self.paths.route(predicate):
            predicate = name
        # After an unknown property, the "=" may be a part of the value.
        return Clause(text, predicate, text if predicate is None else value, None)

    def _property_or_none(self, name: str) -> str | None:
        if name in self._properties:
            return self._properties[name]
        found = None
        with suppress(UnknownIdError):
            found = self.predicate(name)
        if len(self._properties) < _MOST_CACHED_NAMES:
            self._properties[name] = found
        return found

    def _parsed(self, text: str) -> Clause:
        if "=" not in text:
            return Clause(text, None, text, None)
        name, value = (part.strip() for part in text.split("=", 1))
        return Clause(text, self.predicate(name.removeprefix(BACKWARDS)), value, None)

    def predicate(self, name: str) -> str:
        """The property of a name or a table's header. Only a list column has a singular name."""
        graph = self.facts.graph
        terms = list(dict.fromkeys([*graph.properties.text, *graph.vocabulary.constants]))
        with suppress(UnknownIdError):
            return find_term("property", name, terms, graph.vocabulary)
        if text_field := field_named(name):
            return text_field
        if self.paths.route(name):
            return name
        try:
            term = find_term("property", name, [*terms, *graph.stand_ins], graph.vocabulary)
            return graph.stand_ins[term]
        except UnknownIdError:
            wanted = singular(snake_case(name).removesuffix("_name"))
            alike = [term for term in terms if singular(term) == wanted]
            # The "!" of "genre!=Crime" is no part of a header.
            if len(alike) != 1 or name.endswith(("!", "<", ">")):
                raise
            return alike[0]

    def _of_pattern(self, pattern: Mapping[str, Any]) -> list[Clause]:
        found = []
        with suppress(LookupError, TypeError, AttributeError):
            n_edges = 0
            for edge in pattern["edges"]:
                is_backwards = edge["source"] != 0
                if is_backwards and edge["target"] != 0:
                    continue
                other = edge["source" if is_backwards else "target"]
                node = pattern["nodes"][other]
                if node.get("abstract"):
                    route, end = self.paths.in_pattern(pattern, other)
                    clause = Clause(f"{route}={end}", route, end, None)
                    found.append(clause._replace(fact=next(iter(self._candidates(clause)), None)))
                    n_edges += 2
                else:
                    found.append(self._of_edge(edge["predicate"], node["term"], is_backwards))
                    n_edges += 1
            if found and n_edges == len(pattern["edges"]):
                return found
        raise InputError(
            "That pattern is not made of this model's item facts. Take one from a profile."
        )

    def _of_edge(self, predicate: str, term: str, is_backwards: bool) -> Clause:
        text = f"{BACKWARDS}{predicate}={term}" if is_backwards else f"{predicate}={term}"
        clause = Clause(text, self.predicate(predicate), term, None)
        if predicate in FIELDS:
            return clause._replace(fact=next(iter(self._candidates(clause)), None))
        keys = [(relation, term) for relation in self.relations_of(clause)[:1]]
        own = (fact for fact in self._values.find(term) if self._key(fact) in keys)
        return clause._replace(fact=next(own, None))

    def _key(self, fact: int) -> tuple[int, str]:
        return int(self.facts.relations[fact]), self.facts.graph.nodes[self.facts.nodes[fact]]

    def unknown(self, text: str) -> UnknownIdError:
        """The error for a name that no item has, with the names that are like it."""
        constants = self.facts.graph.vocabulary.constants
        clause = self.clause(text)
        if clause.predicate in FIELDS:
            return self.words.unknown(clause.predicate, clause.value)
        if route := self.paths.route(clause.predicate):
            return self.paths.unknown(route, clause.value)
        if clause.predicate is None and (words := self.words.find(IN_TITLE, clause.value)):
            name = self._name(words[0])
            return UnknownIdError(f"No item has the fact {text!r}. Did you mean {name!r}?")
        if len(self.facts) == 0 and not constants:
            return UnknownIdError(f"Unknown fact {text!r}: this model was fitted without a graph.")
        clause = self._parsed(text)
        relations = self.relations_of(clause)
        value = clause.value
        if len(self.facts) == 0 or (clause.predicate and not relations):
            shared = constants.get(clause.predicate or "")
            others = f" All have {quoted(shared)}." if shared else ""
            return UnknownIdError(f"No item has the fact {text!r}.{others}")
        # The same value under another property is the likeliest to be meant.
        near = self._values.find(value) or self._values.near(relations, value.lower())
        if near:
            choices = quoted(map(self._name, near[:_MOST_CHOICES]), "or")
            return UnknownIdError(f"No item has the fact {text!r}. Did you mean {choices}?")
        examples = quoted(map(self._name, self._values.commonest(relations)))
        return UnknownIdError(f"No item has the fact {text!r}. Facts here look like {examples}.")

    @cached_property
    def _values(self) -> ValueIndex:
        return ValueIndex(self.features)

    @cached_property
    def _range_names(self) -> dict[str, list[str]]:
        names = pl.col("term").str.to_lowercase().str.replace("^[^:]*:", "")
        return dict(self.facts.graph.bins.group_by("property").agg(names).iter_rows())

    @cached_property
    def _property_names(self) -> list[str]:
        graph = self.facts.graph
        return list(shortest_names(graph.properties.text.to_list(), graph.vocabulary).values())
