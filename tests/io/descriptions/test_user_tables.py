"""Simulated user tables, whose headers say nothing."""

import datetime as dt
import random

import polars as pl
import pytest

import kgmotif as km

EVENTS = pl.DataFrame({"user": ["u0", "u1"], "item": "p0"})


def day(pick):
    return dt.date(1950, 1, 1) + dt.timedelta(pick.randrange(18_000))


PERSONAL = {
    "card": lambda pick: pick.randrange(4 * 10**15, 6 * 10**15),
    "card in groups": lambda pick: " ".join(str(pick.randrange(1000, 9999)) for _ in range(4)),
    "phone": lambda pick: f"+44{pick.randrange(7 * 10**9, 8 * 10**9)}",
    "phone with spaces": lambda pick: f"6{pick.randrange(10, 99)} {pick.randrange(100, 999)} 111",
    "local phone": lambda pick: pick.choice([2_310_000, 5_550_000]) + pick.randrange(9999),
    "passport": lambda pick: pick.randrange(10**9),
    "staff number": lambda pick: pick.randrange(10**5, 10**6),
    "licence": lambda pick: f"{pick.randrange(10**7, 10**8)}X",
    "birth date": day,
    "birth date as text": lambda pick: f"{day(pick):%d/%m/%y}",
    "birth date as a number": lambda pick: f"{day(pick):%Y%m%d}",
    "latitude": lambda pick: round(pick.uniform(48, 54), 4),
    "place": lambda pick: f"{pick.uniform(48, 54):.4f}, {pick.uniform(6, 14):.4f}",
    "address": lambda pick: f"{pick.randrange(900)} Road {pick.randrange(90)}, Ulm",
    "network address": lambda pick: f"10.0.{pick.randrange(99)}.{pick.randrange(99)}",
}
ORDINARY = {
    "age": lambda pick: pick.randrange(18, 80),
    "year of birth": lambda pick: pick.randrange(1950, 2005),
    "income": lambda pick: pick.randrange(20_000, 150_000),
    "income in cents": lambda pick: round(pick.uniform(20_000, 90_000), 2),
    "income in kronor": lambda pick: round(pick.lognormvariate(13, 0.35)),
    "income in won": lambda pick: pick.randrange(2000, 9000) * 10_000,
    "height": lambda pick: round(pick.gauss(1.7, 0.1), 2),
    "postcode": lambda pick: pick.choice(["01067", "10115", "80331"]),
}


def facts_of(cells):
    users = pl.DataFrame({"user": [f"u{n}" for n in range(len(cells))], "x": cells})
    return km.Dataset.read(interactions=EVENTS, users=users).user_facts


@pytest.mark.parametrize("n_users", [60, 600])
@pytest.mark.parametrize("kind", PERSONAL)
def test_what_singles_people_out_is_no_fact_even_if_households_share_it(kind, n_users):
    pick = random.Random(0)
    cells = [PERSONAL[kind](pick) for _ in range(n_users)]
    assert facts_of(cells).texts == []
    assert facts_of(cells[: n_users // 3] * 3).texts == []


@pytest.mark.parametrize("n_users", [60, 600])
@pytest.mark.parametrize("kind", ORDINARY)
def test_measures_put_everyone_in_a_group(kind, n_users):
    pick = random.Random(0)
    facts = facts_of([ORDINARY[kind](pick) for _ in range(n_users)])
    assert len(facts.texts) >= 3
    assert (facts.by_user.lengths == 1).all()


def test_a_fact_of_under_ten_people_is_not_kept():
    assert facts_of(["Mill"] * 10 + ["Bakery"] * 9).texts == ["x Mill"]


@pytest.mark.parametrize("least", [1000, 10_000])
def test_short_codes_fill_their_digits_and_amounts_do_not(least):
    pick = random.Random(0)
    assert facts_of(pick.sample(range(least, 10 * least), 200)).texts == []
    assert facts_of(pick.sample(range(2 * least, 8 * least), 200)).texts != []
