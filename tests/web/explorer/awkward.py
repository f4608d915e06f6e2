"""A model whose ids and labels are long, in other scripts, or look like markup."""

import polars as pl

import kgmotif as km

MARKUP = "</title><script>alert(1)</script><img src=x> \"'{{ 7 * 7 }}"
USER = f"a/b?c=d&e#f ユーザー {MARKUP}"
ITEMS = [f"映画/{number} &#?=+%2F" for number in range(40)]


def awkward_model():
    facts = [(item, "type", "Film") for item in ITEMS]
    facts += [(item, "label", f"{n} {MARKUP} فيلم {'W' * 300}") for n, item in enumerate(ITEMS)]
    facts += [(item, f"has {MARKUP}", f"{MARKUP} & {n // 8}") for n, item in enumerate(ITEMS)]
    facts += [(f"list {n // 8}", "includes", item) for n, item in enumerate(ITEMS) if n >= 32]
    users = [USER, "W" * 200, *map(str, range(38))]
    events = [
        (user, ITEMS[number % 5 * 8 + (number + step) % 8], step)
        for number, user in enumerate(users)
        for step in range(6)
    ]
    data = km.Dataset.read(
        interactions=pl.DataFrame(events, ["user", "item", "timestamp"], orient="row"),
        graph=pl.DataFrame(facts, ["subject", "predicate", "object"], orient="row"),
    )
    return km.Taste(width=8, epochs=2).fit(data)
