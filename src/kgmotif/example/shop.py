"""A simulated shop, and a year of its orders as a shop's system would export them.

Nothing here is real. Each customer has two departments and a style that they keep to, and a few
consumables that they buy again at intervals of their own. Some products go together, some have a
season, and one is launched late. Since all that is planted, a recommender's lists can be checked
against it; its accuracy here says nothing about its accuracy in a real shop.

In ``products.csv``, the letters of a `sku` are its department. A consumable has `lasts_days`.
`goes_with` lists what is often added to the same order. `peak` and `launch` are a month and a day.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

STYLES = ("Bamboo", "Blue Stripe", "Copper", "Lavender", "Linen")
POSTAGE = "POST"

_FIRST_DAY = datetime(2024, 1, 1)
_N_DAYS = 343
_OPEN_MINUTES = (8 * 60, 22 * 60)
_FIRST_ORDER = 50_001
_FIRST_CUSTOMER = 1001

_DEPARTMENT_LIFT = 10.0
_STYLE_LIFT = 6.0
_SEASON_LIFT = 10.0
_SEASON_WIDTH_DAYS = 25.0
_LAUNCH_LIFT = 15.0
_N_STAPLES = 3
_LATE_JOINER_CHANCE = 0.2
_FIRST_WEEKS_DAYS = 42
_MEAN_DAYS_BETWEEN_WHIMS = 90.0
_MEAN_NEW_PRODUCTS_IN_ORDER = 0.8
# A staple that will run out within these days is added to an order that is placed anyway.
_DAYS_OF_FORESIGHT = 7
_COMPANION_CHANCE = 0.6
_RETURN_CHANCE = 0.03
_DAYS_UNTIL_RETURN = (3, 14)
_GUESTS_PER_CUSTOMER = 0.5
_POSTAGE_PRICE = 3.95
_FREE_POSTAGE_FROM = 25.0


@dataclass(frozen=True)
class Customer:
    """What is planted in one customer."""

    departments: tuple[str, ...]
    style: str
    staples: dict[str, float]
    """The days that each of their consumables lasts them, by SKU."""


# The first customer is the one that examples show, so their habits do not depend on the seed.
FIRST_CUSTOMER = Customer(("CF", "BK"), "Copper", {"CF-01": 21.0, "BK-01": 42.0, "BA-02": 63.0})


@dataclass(frozen=True)
class Shop:
    """The orders, and the habits that led to them."""

    export: pl.DataFrame
    """A row for each order line, oldest first. A guest has no customer, and a return has an order
    number of its own and a negative quantity."""

    customers: dict[str, Customer]


@dataclass(frozen=True)
class _Order:
    time: datetime
    customer: str | None
    quantities: dict[str, int]


def product_table() -> pl.DataFrame:
    """The invented products, with what is planted in them."""
    table = pl.read_csv(Path(__file__).with_name("products.csv").read_bytes())
    return table.with_columns(
        department=pl.col("sku").str.head(2),
        goes_with=pl.col("goes_with").str.split("|").fill_null([]),
        peak=_day_number("peak"),
        launch=_day_number("launch"),
    )


def _day_number(column: str) -> pl.Expr:
    date = (f"{_FIRST_DAY.year}-" + pl.col(column)).str.to_date("%F")
    return date.dt.ordinal_day() - 1


def simulate_shop(*, n_customers: int = 400, seed: int = 0) -> Shop:
    """Invent the orders from January to early December."""
    products = product_table()
    simulator = _Simulator(products, np.random.default_rng(seed))
    customers = {}
    orders: list[_Order] = []
    for number in range(n_customers):
        name = f"C{_FIRST_CUSTOMER + number}"
        customers[name] = simulator.customer() if number else FIRST_CUSTOMER
        orders.extend(simulator.orders(name, customers[name]))
    orders.extend(simulator.guest_order() for _ in range(int(n_customers * _GUESTS_PER_CUSTOMER)))
    orders.extend(list(simulator.returns(orders)))
    return Shop(_export(orders, products), customers)


class _Simulator:
    """Draws customers and their orders. Days count from `_FIRST_DAY`."""

    def __init__(self, products: pl.DataFrame, rng: np.random.Generator) -> None:
        self.rng = rng
        self.skus: list[str] = products["sku"].to_list()
        self.departments = products["department"].to_numpy()
        self.lasts_days = products["lasts_days"].fill_null(0).to_numpy()
        self.companions = dict(products.select("sku", "goes_with").iter_rows())
        self.in_style = {
            style: products["title"].str.contains(style).to_numpy() for style in STYLES
        }
        self.demand = _daily_demand(products)

    def customer(self) -> Customer:
        departments = self.rng.choice(np.unique(self.departments), 2, replace=False).tolist()
        style = STYLES[self.rng.integers(len(STYLES))]
        odds = self._taste(tuple(departments), style) * (self.lasts_days > 0)
        chosen = self.rng.choice(len(odds), _N_STAPLES, replace=False, p=odds / odds.sum())
        intervals = self.lasts_days[chosen] * self.rng.uniform(1.0, 2.5, _N_STAPLES)
        staples = {self.skus[i]: float(days) for i, days in zip(chosen, intervals, strict=True)}
        return Customer(tuple(departments), style, staples)

    def orders(self, name: str, customer: Customer) -> Iterator[_Order]:
        """An order whenever a staple runs out, and now and then on a whim."""
        taste = self._taste(customer.departments, customer.style)
        joins_late = customer is not FIRST_CUSTOMER and self.rng.random() < _LATE_JOINER_CHANCE
        day = int(self.rng.integers(_N_DAYS if joins_late else _FIRST_WEEKS_DAYS))
        due = dict.fromkeys(customer.staples, float(day))
        owned: set[str] = set()
        while day < _N_DAYS:
            staples = [sku for sku in due if due[sku] <= day + _DAYS_OF_FORESIGHT]
            for sku in staples:
                due[sku] = day + customer.staples[sku] * self.rng.uniform(0.9, 1.1)
            owned.update(staples)
            n_new = max(self.rng.poisson(_MEAN_NEW_PRODUCTS_IN_ORDER), 0 if staples else 1)
            new = self._new_products(taste, day, n_new, owned)
            owned.update(new)
            yield self._order(day, name, staples + new)
            whim = day + self.rng.exponential(_MEAN_DAYS_BETWEEN_WHIMS)
            day = int(min(whim, *due.values())) + 1

    def guest_order(self) -> _Order:
        guest = self.customer()
        day = int(self.rng.integers(_N_DAYS))
        taste = self._taste(guest.departments, guest.style)
        return self._order(day, None, self._new_products(taste, day, 2, set()))

    def returns(self, orders: list[_Order]) -> Iterator[_Order]:
        """Now and then, the last line of an order is sent back."""
        for order in orders:
            time = order.time + timedelta(days=int(self.rng.integers(*_DAYS_UNTIL_RETURN)))
            if self.rng.random() < _RETURN_CHANCE and (time - _FIRST_DAY).days < _N_DAYS:
                sku, quantity = list(order.quantities.items())[-1]
                yield _Order(time, order.customer, {sku: -quantity})

    def _taste(self, departments: tuple[str, ...], style: str) -> NDArray[np.float64]:
        by_department = np.where(np.isin(self.departments, departments), _DEPARTMENT_LIFT, 1.0)
        return by_department * np.where(self.in_style[style], _STYLE_LIFT, 1.0)

    def _new_products(
        self, taste: NDArray[np.float64], day: int, count: int, owned: set[str]
    ) -> list[str]:
        """`count` products that are not owned, and perhaps what goes with them."""
        odds = taste * self.demand[day] * [sku not in owned for sku in self.skus]
        drawn = self.rng.choice(len(odds), count, replace=False, p=odds / odds.sum())
        skus = [self.skus[i] for i in drawn]
        companions = [companion for sku in skus for companion in self.companions[sku]]
        return skus + [sku for sku in companions if self.rng.random() < _COMPANION_CHANCE]

    def _order(self, day: int, customer: str | None, skus: list[str]) -> _Order:
        time = _FIRST_DAY + timedelta(days=day, minutes=int(self.rng.integers(*_OPEN_MINUTES)))
        return _Order(time, customer, {sku: int(self.rng.geometric(0.75)) for sku in skus})


def _daily_demand(products: pl.DataFrame) -> NDArray[np.float64]:
    """How much each product (a column) is wanted on each day, where 1 is usual."""
    days = np.arange(_N_DAYS)[:, None]
    peak = products["peak"].cast(pl.Float64).to_numpy()
    launch = products["launch"].cast(pl.Float64).to_numpy()
    in_season = _SEASON_LIFT * np.exp(-0.5 * ((days - peak) / _SEASON_WIDTH_DAYS) ** 2)
    once_launched = _LAUNCH_LIFT * (days >= launch)
    return np.select([~np.isnan(peak), ~np.isnan(launch)], [in_season, once_launched], 1.0)


def _export(orders: list[_Order], products: pl.DataFrame) -> pl.DataFrame:
    """Number the orders, describe each line, and charge postage on the small ones."""
    details = {sku: rest for sku, *rest in products["sku", "title", "category", "price"].rows()}
    details[POSTAGE] = ["Postage", None, _POSTAGE_PRICE]
    lines = []
    for number, order in enumerate(sorted(orders, key=lambda order: order.time), _FIRST_ORDER):
        total = sum(details[sku][-1] * quantity for sku, quantity in order.quantities.items())
        postage = {POSTAGE: 1} if 0 < total < _FREE_POSTAGE_FROM else {}
        date = f"{order.time:%Y-%m-%d %H:%M}"
        for sku, quantity in (order.quantities | postage).items():
            title, category, price = details[sku]
            lines.append((number, date, order.customer, sku, title, category, quantity, price))
    schema = {
        "Order Number": pl.Int64,
        "Order Date": pl.String,
        "Customer ID": pl.String,
        "SKU": pl.String,
        "Title": pl.String,
        "Category": pl.String,
        "Quantity": pl.Int64,
        "Price": pl.Float64,
    }
    return pl.DataFrame(lines, schema=schema, orient="row")
