"""What a search box offers, and where each match leads."""

import re
from typing import NamedTuple

from kgmotif.data.terms import local_name
from kgmotif.data.texts import IN_TITLE
from kgmotif.live.snapshot import Snapshot
from kgmotif.recommend.model import Model, recommender_of
from kgmotif.schemas import FoundFactDict
from kgmotif.text import count_of
from kgmotif.web.explorer.address import SearchView, View
from kgmotif.web.explorer.person import labels_of
from kgmotif.web.explorer.steering import Part, features_named, filter_of

_MATCHES = 10
_FACTS_AFTER_ITEMS = 4
_LISTED = 40
_OPERATOR = re.compile("[<>≤≥≠|&]|!=| or ")


class Offer(NamedTuple):
    """A match of a search. `note` is shown beside its label. A step leads to more matches."""

    link: str
    label: str
    note: str = ""
    is_step: bool = False


class Offers(NamedTuple):
    """The matches of a search, best first, and a remark that introduces or replaces them."""

    offers: list[Offer]
    remark: str = ""


def offers_for(search: SearchView, snapshot: Snapshot) -> Offers:
    """What a search finds. Without words, it gives some suggestions."""
    text = search.q.strip()
    if search.purpose == "user":
        found = Offers(users_offered(text, _MATCHES, snapshot))
    elif search.purpose in ("require", "exclude"):
        found = _filters(search, search.purpose, snapshot)
    elif search.fact:
        found = _items_with(search.fact, search, snapshot)
    else:
        facts = snapshot.search.facts(text, _FACTS_AFTER_ITEMS)
        items = items_offered(search, _MATCHES - len(facts), snapshot)
        found = Offers(items + [_fact_offer(fact, search) for fact in facts])
    return found if found.offers or found.remark else Offers([], f"Nothing matches “{text}”.")


def users_offered(text: str, limit: int, snapshot: Snapshot) -> list[Offer]:
    """The users that some text finds, or any users."""
    users = snapshot.find_users(text, limit) if text else snapshot.some_users(limit)
    return [Offer(View().choosing("user", user), user) for user in users]


def items_offered(search: SearchView, limit: int, snapshot: Snapshot) -> list[Offer]:
    """The items that a search finds by their labels, or the most chosen ones."""
    text = search.q.strip()
    found = snapshot.search.items(text, limit) if text else snapshot.search.popular_items(limit)
    return [_item_offer(each["item"], search, snapshot.model) for each in found]


def _item_offer(item: str, search: SearchView, model: Model) -> Offer:
    [label] = labels_of([item], model)
    # The id tells apart items with one title.
    notes = [item] if item != label else []
    if item in model.data.retired:
        notes.append("retired")
    return Offer(search.view.choosing(search.purpose, item), label, " · ".join(notes))


def _fact_offer(fact: FoundFactDict, search: SearchView) -> Offer:
    """A fact is a filter's rule. Where an item is wanted, it is a step to its items."""
    note = f"{fact['property']} · {count_of(fact['items'], 'item')}"
    if search.purpose in ("require", "exclude"):
        return Offer(search.view.choosing(search.purpose, fact["filter"]), fact["value"], note)
    return Offer(search.link(fact=fact["filter"]), fact["value"], note, is_step=True)


def _items_with(fact: str, search: SearchView, snapshot: Snapshot) -> Offers:
    model = snapshot.model
    features = features_named(fact, model)
    if features is None:
        return Offers([])
    known = recommender_of(model).names.features
    items = known.matching(features)
    listed = model.scorer.catalogue.most_chosen(items, _LISTED)
    offers = [_item_offer(item, search, model) for item in model.data.items.each(listed)]
    share = f"the {_LISTED} most chosen of " if len(items) > _LISTED else ""
    return Offers(offers, f"{known.pattern(features).text}: {share}{len(items):,}")


def _filters(search: SearchView, part: Part, snapshot: Snapshot) -> Offers:
    """The text as a rule, properties, which lead to their values, facts, and words of titles."""
    text = search.q.strip()
    offers = [
        Offer(search.link(q=f"{name}="), name, count_of(each["values"], "value"), is_step=True)
        for each in snapshot.search.properties()
        if (name := each["property"]).casefold().startswith(text.casefold())
    ]
    if not text:
        return Offers(offers, "Choose a property, or type a value or a comparison with < or >.")
    facts = snapshot.search.facts(text, _LISTED)
    offers += [_fact_offer(fact, search) for fact in facts]
    has_operator = bool(_OPERATOR.search(text))
    if not has_operator and "=" not in text:
        offers += _title_offers(text, search, snapshot.model)
    if offers and not has_operator:
        return Offers(offers)
    rule = filter_of(part, text, snapshot.model)
    if rule.problem and not rule.n_items:
        return Offers(offers, "" if offers else rule.problem)
    # First, or Enter after "size<5" would take a fact that has the words "size" and "5".
    if all(fact["filter"] != rule.text for fact in facts):
        note = f"rule · {count_of(rule.n_items, 'item')}"
        offers.insert(0, Offer(search.view.choosing(search.purpose, text), rule.text, note))
    return Offers(offers)


def _title_offers(text: str, search: SearchView, model: Model) -> list[Offer]:
    """The filter on these words in a title, if any title has them."""
    n_items = len(recommender_of(model).names.words.items(IN_TITLE, text))
    link = search.view.choosing(search.purpose, f"{local_name(IN_TITLE)}={text}")
    return [Offer(link, text, f"in the title · {count_of(n_items, 'item')}")] if n_items else []
