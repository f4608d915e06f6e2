"""The term for baskets that have a sequence but no dates."""

import re

import numpy as np
import polars as pl

from tests.models import shops


def test_what_is_in_the_latest_orders_leads_a_visitors_list_with_a_true_count():
    """i0 and i1 have as many users, but only i1 is in their latest orders."""
    random = np.random.default_rng(0)
    rows = [
        (f"u{user}", f"i{item}", basket)
        for user in range(120)
        for basket in range(4)
        for item in random.choice(np.arange(2, 40), 3, replace=False)
    ]
    rows += [(f"u{user}", "i0", 0) for user in range(60)]
    rows += [(f"u{user}", "i1", 3) for user in range(60, 120)]
    model = shops.fitted(pl.DataFrame(rows, ["user", "item", "timestamp"], orient="row"))

    scores = shops.scores(model, history=[])
    assert scores["i1"] > scores["i0"] + 0.5
    reasons = model.explain(history=[], item="i1").reasons
    assert "trend" not in {reason.kind for reason in reasons}
    [figures] = [re.findall(r"[\d.]+", each.text) for each in reasons if "latest" in each.text]
    assert figures == ["60", f"{60 * (120 * 3 + 60) / len(rows):.1f}"]
