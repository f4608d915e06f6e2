"""A link may be mistyped, or outlive what it names. Here it is cut down to what can be shown."""

from kgmotif.errors import quoted
from kgmotif.recommend.model import Model
from kgmotif.text import count_of
from kgmotif.web.explorer.address import View

MOST_PICKS = 100
_MOST_RULES = 100
_MOST_NAMED = 5


def repaired(view: View, model: Model) -> tuple[View, list[str]]:
    """The view with only what the model can use, and sentences on what was left out."""
    notices = view.notices
    data = model.data
    picks = view.item if view.user is None else []
    named = list(dict.fromkeys([*picks, *view.cart, *filter(None, [view.why])]))
    indices = dict(zip(named, data.items.find_twins(named).tolist(), strict=True))
    spellings = {item: data.items[index] for item, index in indices.items() if index >= 0}
    if unknown := [item for item in named if item not in spellings]:
        notices.append(_unknown_notice(unknown))

    def known(items: list[str]) -> list[str]:
        return list(dict.fromkeys(spellings[item] for item in items if item in spellings))

    lists = {"item": known(picks), "cart": known(view.cart)}
    for part, holder in (("item", "A visitor"), ("cart", "A cart")):
        if oldest := lists[part][:-MOST_PICKS]:
            label = data.item_labels[int(data.items.find_each(oldest)[0])]
            gone = label if len(oldest) == 1 else f"{len(oldest):,} of them"
            notices.append(f"{holder} has room for {MOST_PICKS} items. The oldest went: {gone}.")
            lists[part] = lists[part][-MOST_PICKS:]
    for part in ("mute", "boost", "require", "exclude"):
        rules = _distinct(getattr(view, part))
        if len(rules) > _MOST_RULES:
            notices.append(f"Only the latest {_MOST_RULES} things to {part} count.")
        lists[part] = rules[-_MOST_RULES:]
    view = view.changed(
        **lists,
        dislike=[item for item in known(view.dislike) if item in lists["item"]],
        why=spellings.get(view.why or ""),
    )
    if view.diversity and not len(model.scorer.catalogue.features):
        notices.append("Diversity is left out: it compares facts, and this model has none.")
        view = view.changed(diversity=0)
    return view, notices


def _unknown_notice(ids: list[str]) -> str:
    more = " and others" if len(ids) > _MOST_NAMED else ""
    items = count_of(len(ids), "item")
    return f"Left out {items} that this model does not have: {quoted(ids[:_MOST_NAMED])}{more}."


def _distinct(given: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, given))))
