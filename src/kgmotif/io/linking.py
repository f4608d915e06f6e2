"""Matches the events' ids with the graph's item nodes, which may be IRIs or spelt otherwise."""

import logging
from dataclasses import replace

import numpy as np
import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.dataset import Dataset
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Ids
from kgmotif.data.interactions import Interactions
from kgmotif.data.spellings import caseless_spellings, respelt
from kgmotif.data.terms import percent_decoded
from kgmotif.data.users import UserFacts
from kgmotif.errors import InputError, quoted
from kgmotif.io.events.placeholders import mean_nothing
from kgmotif.io.tables.float_ids import rounded
from kgmotif.io.tables.reading import read_table
from kgmotif.sources import Source
from kgmotif.text import count_of

UNTYPED_ITEM_CLASS = "Item"
_LINK_HEADERS = {
    "item": ("item", ("item_id", "movie_id", "product_id"), ("item",), ("id",)),
    "iri": ("iri", "uri", "node", "entity", "entity_id", "resource", "url"),
}

log = logging.getLogger(__name__)


def joined_dataset(
    interactions: Interactions, graph: Graph, user_facts: UserFacts | None = None
) -> Dataset:
    """The events indexed into the whole catalogue, and into all the users of `user_facts`.

    The events' ids take the spelling that the catalogue and the user table have.
    """
    users_spelt = user_spellings(interactions.users, user_facts)
    items_spelt = item_spellings(graph, interactions.items)
    interactions = interactions.spelt_like(users_spelt, items_spelt)
    if len(graph.nodes) and not has_any(graph, interactions.items.text):
        raise no_item_is_a_node(graph, interactions.items)
    members, item_class = catalogue_of(graph, interactions.items)
    # An order export that is its own catalogue has rows with no item too.
    members = members.filter(~mean_nothing(members))
    interactions = interactions.with_items(Ids.sorted(interactions.items.text, members))
    if user_facts is not None:
        users = Ids.sorted(interactions.users.text, user_facts.users.text)
        interactions = interactions.with_users(users)
        user_facts = user_facts.with_users(users)
    # What is written of other nodes, such as people, is of no use and must not reach a model file.
    of_items = graph.texts.filter(pl.col("term").is_in(interactions.items.text.implode()))
    graph = replace(graph, texts=of_items)
    return Dataset(interactions, graph, item_class, user_facts)


def with_item_ids(graph: Graph, items: Ids, prefix: str | None, links: Source | None) -> Graph:
    """The graph with its item nodes renamed to the events' item ids.

    With neither prefix nor links, ids that match no node are tried as local names.
    """
    if prefix is not None and links is not None:
        raise InputError("Give an item prefix or a link table, not both.")
    if links is not None:
        return _by_links(graph, links)
    if prefix is not None:
        return _by_prefixes(graph, items, graph.vocabulary.expansions(prefix) or [prefix])
    if not has_any(graph, items.text) and (guessed := _guessed_prefixes(graph, items)):
        log.info("Item ids are matched to the IRIs that start with %s.", quoted(guessed, "or"))
        return _by_prefixes(graph, items, guessed)
    return graph


def has_any(graph: Graph, terms: pl.Series) -> bool:
    """Whether any term is a node. The first one usually is, and a search for one is quick."""
    return any(graph.nodes.text.is_in(some.implode()).any() for some in (terms.head(1), terms))


def item_spellings(graph: Graph, items: Ids) -> pl.Series:
    """The nodes that the items are, or are twins of."""
    nodes = graph.nodes.find(items.text)
    if (nodes >= 0).all() or not len(graph.nodes):
        return items.text
    # A twin must be an item itself: the film "fargo" is not the city "Fargo".
    candidates = _with_peers(graph, nodes[nodes >= 0])
    if not len(candidates):
        candidates = np.concatenate([graph.typed_nodes, graph.subjects])
    known = graph.nodes.take(np.unique(candidates))
    if damaged := rounded(known):
        raise InputError(
            f"The graph's item {damaged[0]!r} was rounded by a spreadsheet or another program. "
            "Export its file again, with the ids as text."
        )
    return _noted("item", items, known, "The catalogue")


def user_spellings(users: Ids, user_facts: UserFacts | None) -> pl.Series:
    """The users, as their table spells them. Without one, twins may well be two people."""
    spelt = users.text
    listed = spelt.clear()
    if user_facts is not None:
        listed = user_facts.users.text
        spelt = _noted("user", users, listed, "The user table")
    caseless = caseless_spellings(spelt.filter(~spelt.is_in(listed.implode())))
    return respelt(spelt, pl.concat([listed, caseless])).unique() if len(caseless) else spelt


def _noted(role: str, ids: Ids, known: pl.Series, source: str) -> pl.Series:
    """The distinct ids as `known` spells them, with a note if that changes any."""
    spelt = respelt(ids.text, known)
    if len(changed := (spelt != ids.text).arg_true()):
        count = count_of(len(changed), f"{role} id")
        example = f"{ids[changed[0]]!r} is read as {spelt[changed[0]]!r}"
        log.info(f"{source} spells {count} otherwise, so {example}.")
    return spelt.unique()


def catalogue_of(graph: Graph, items: Ids) -> tuple[pl.Series, str]:
    """The nodes of the items' classes, and the one class to call them by."""
    classes = item_classes(graph, graph.nodes.find(items.text))
    members = graph.nodes.take(graph.typed_nodes[np.isin(graph.declared_types, classes)])
    return members, graph.classes[classes[0]] if len(classes) == 1 else UNTYPED_ITEM_CLASS


def no_item_is_a_node(graph: Graph, items: Ids) -> InputError:
    return InputError(
        f"No item is a node of the graph. Items look like {quoted(items.text.head(3))}, "
        f"and the graph's subjects like {example_subjects(graph)}. "
        "Use the same ids in both, or give --item-prefix or a link table (--item-links)."
    )


def item_classes(graph: Graph, item_nodes: Int32) -> Int32:
    """The classes of the items: of each item's declared ones, that which fits the items best.

    That keeps out a class that a few items share with other things, such as "Award winner", and
    one that everything has, such as "Thing".
    """
    types = pl.DataFrame({"node": graph.typed_nodes, "class": graph.declared_types})
    is_item = pl.col("node").is_in(pl.Series(item_nodes).implode())
    ranked = types.with_columns(
        items=is_item.sum().over("class"), members=pl.len().over("class")
    ).sort("items", "members", "class", descending=[True, False, False])
    best = ranked.filter(is_item).unique("node", keep="first")
    # One item typed only "Thing" must not bring in everything.
    return np.unique(best.filter(pl.len().over("class") * 2 > pl.col("items"))["class"].to_numpy())


def example_subjects(graph: Graph) -> str:
    subjects = graph.nodes.take(np.unique(graph.subjects)[:3])
    return quoted(subjects if len(subjects) else graph.nodes.text.head(3))


def _as_item_ids(names: pl.Series, items: Ids) -> pl.Series:
    """The item ids that some names spell, perhaps with the percent escapes of an IRI."""
    return names.zip_with(names.is_in(items.text.implode()), percent_decoded(names))


def _by_prefixes(graph: Graph, items: Ids, prefixes: list[str]) -> Graph:
    """The graph with these prefixes taken off its item nodes.

    Items without events lose the prefix too. Other nodes that have it keep their IRIs.
    """
    term = pl.col("term")
    rests = (pl.when(term.str.starts_with(p)).then(term.str.strip_prefix(p)) for p in prefixes)
    found = (
        graph.nodes.text.to_frame("term").with_row_index("node").with_columns(id=pl.coalesce(rests))
    )
    found = found.filter(pl.col("id") != "")
    nodes = found["node"].to_numpy().astype(np.int32)
    ids = _as_item_ids(found["id"], items)
    known = nodes[ids.is_in(respelt(items.text, ids.unique()).implode()).to_numpy()]
    if not len(known):
        raise InputError(
            f"No item is a node of the graph. With the prefix, items look like "
            f"{quoted(prefixes[0] + items.text.head(3))}, and the graph's subjects like "
            f"{example_subjects(graph)}. Correct the prefix, or give a link table."
        )
    is_item = np.isin(nodes, _with_peers(graph, known))
    return graph.renamed(nodes[is_item], ids.filter(is_item))


def _with_peers(graph: Graph, item_nodes: Int32) -> Int32:
    """The nodes of the items' classes, and untyped ones that have the items' properties."""
    typed = graph.typed_nodes[np.isin(graph.declared_types, item_classes(graph, item_nodes))]
    properties = graph.predicates[np.isin(graph.subjects, item_nodes)]
    alike = graph.subjects[np.isin(graph.predicates, properties)]
    return np.concatenate([item_nodes, typed, alike[~np.isin(alike, graph.typed_nodes)]])


def _guessed_prefixes(graph: Graph, items: Ids) -> list[str]:
    iris = graph.nodes.text.to_frame("term").filter(
        pl.col("term").str.contains(r"^(\w+://|urn:)\S*$")
    )
    split = r"^(?<prefix>.*[/#]|urn:.*:)(?<id>[^/#]+)$"
    parts = iris.select(pl.col("term").str.extract_groups(split).struct.unnest()).drop_nulls()
    matches = parts.with_columns(_as_item_ids(parts["id"], items))
    spelt = items.text
    if not matches["id"].is_in(spelt.implode()).any():
        spelt = respelt(spelt, matches["id"].unique())
    matches = matches.filter(pl.col("id").is_in(spelt.implode()))
    counts = matches.group_by("prefix").len().sort("len", "prefix", descending=[True, False])
    prefixes: list[str] = counts["prefix"].to_list()
    # Every namespace numbers its nodes from 1, so numbers that match in several prove nothing.
    is_numbered = matches["id"].str.contains(r"^\d+$").any()
    if matches["id"].is_duplicated().any() or (len(prefixes) > 1 and is_numbered):
        raise InputError(
            f"Item ids could follow {quoted(prefixes[:5], 'or')}. "
            "Name the right one with --item-prefix (item_prefix in Python)."
        )
    return prefixes


def _by_links(graph: Graph, links: Source) -> Graph:
    table = read_table(links, _LINK_HEADERS)
    given = pl.DataFrame([table.ids("item"), table.text("iri").str.strip_chars("<>")]).drop_nulls()
    given = given.with_row_index()
    iri = pl.col("iri")
    expanded = [
        given.filter(iri.str.starts_with(f"{prefix}:")).with_columns(
            iri=namespace + iri.str.strip_prefix(f"{prefix}:")
        )
        for prefix, namespaces in graph.vocabulary.prefixes.items()
        for namespace in namespaces
    ]
    pairs = pl.concat([given, *expanded]).sort("index", maintain_order=True)
    pairs = pairs.select("item", node=graph.nodes.find(pairs["iri"])).filter(pl.col("node") >= 0)
    if pairs.is_empty():
        raise InputError(
            f"{table.origin}: no IRI is a node of the graph. They look like "
            f"{quoted(given['iri'].head(3))}, and the graph's subjects like "
            f"{example_subjects(graph)}."
        )
    pairs = pairs.unique(maintain_order=True)
    is_first = pairs["item"].is_first_distinct() & pairs["node"].is_first_distinct()
    if not is_first.all():
        log.warning(
            "%s: an item has one node, and a node one item. Later links are left out for %s.",
            table.origin,
            quoted(pairs["item"].filter(~is_first).unique(maintain_order=True).head(5)),
        )
    pairs = pairs.filter(is_first)
    return graph.renamed(pairs["node"].to_numpy(), pairs["item"])
