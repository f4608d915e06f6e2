"""Infers the dataset description of item and user tables, so that they are read by one."""

import re
from typing import Any

import polars as pl

from kgmotif.data.graph import Graph
from kgmotif.data.ids import Ids
from kgmotif.data.inferred import ColumnNote, Inferred
from kgmotif.data.interactions import Interactions
from kgmotif.data.spellings import folded
from kgmotif.data.users import LEAST_GROUP
from kgmotif.errors import InputError, listed, quoted, unknown_name
from kgmotif.io.descriptions.cells import stated_rows, usual_rows
from kgmotif.io.descriptions.columns import FREE_TEXT, LeftOutError, guess_column, guess_text
from kgmotif.io.descriptions.mapping import check_headers
from kgmotif.io.descriptions.orders import Orders, orders_in
from kgmotif.io.descriptions.personal import identifies_people
from kgmotif.io.descriptions.sections import Description, PropertySection
from kgmotif.io.events.choices import Choices
from kgmotif.io.linking import UNTYPED_ITEM_CLASS, catalogue_of
from kgmotif.io.tables import headers
from kgmotif.io.tables.column_matching import matching, plain_header, written
from kgmotif.io.tables.reading import read_table
from kgmotif.io.tables.table import LINE, Table
from kgmotif.sources import Source
from kgmotif.text import snake_case

_TITLE_YEAR = r"\(([12]\d{3})\)$"
_ROW_NUMBERS = re.compile(r"index|unnamed\d*|column\d+|row(number)?")
_ITEM_IDS = ("item", "item id")
_USER_IDS = ("user", "user id")
# How much a header suggests the id column: `item_id`, any other id, nothing, or row numbers.
_OWN = 4
_ID = 3
_OTHER = 2
_INDEX = 1
_CLOSE = 0.9
_MOSTLY_DISTINCT = 0.75
_MOSTLY_CHOSEN = 0.75
# One line of up to ten words, and no address, list or object.
_NAME = r"^[^\s\[{@:]+:?( +\S+){0,9}$"


def description_of(inferred: Inferred) -> Description:
    """The inferred description, checked and with its defaults filled in."""
    return Description.model_validate(inferred.description, context="")


def infer(
    events: Interactions,
    graph: Graph,
    given: dict[str, tuple[list[Source], str | None]],
    choices: Choices,
) -> tuple[Inferred, dict[str, Table]]:
    """The inferred description, and the tables by the names that stand for their files.

    `given` has the sources of "item" and of "user", and the name of their id column if it is known.
    """
    sections: dict[str, list[dict[str, Any]]] = {"item": [], "user": []}
    notes = []
    loaded = {}
    for role, known in (("item", events.items), ("user", events.users)):
        sources, id_column = given[role]
        for number, source in enumerate(sources, 1):
            file = f"{role} table {number}"
            table = read_table(source, {}, keep_others=True)
            loaded[file] = table
            check_headers(table.origin, _columns(table))
            owner = _id_column(table, role, known, id_column)
            is_only_source = role == "item" and len(sources) == 1 and not len(graph.nodes)
            orders = orders_in(table, owner, choices) if role == "item" else None
            section, readings = _section(table, role, owner, orders, is_only_source)
            if orders and _is_of_the_events(orders, table.text(owner), known):
                # Its other ids are fees, stock corrections and misspellings, not new products.
                section["adds_items"] = False
            sections[role].append({"file": file, **section})
            notes.append([ColumnNote(table.origin, c, *readings[c]) for c in _columns(table)])
    described: dict[str, Any] = {"tables": sections["item"], "users": sections["user"]}
    if sections["item"] and catalogue_of(graph, events.items)[1] == UNTYPED_ITEM_CLASS:
        guesses = (
            headers.class_of([*map(snake_case, [section["item"], *_columns(table)])])
            for section, table in zip(sections["item"], loaded.values(), strict=False)
        )
        described["items"] = {"class": next(filter(None, guesses), UNTYPED_ITEM_CLASS)}
    return Inferred(described, notes), loaded


def _is_of_the_events(orders: Orders, items: pl.Series, known: Ids) -> bool:
    """Whether an export has the events' own orders: their users, and mostly their items."""
    is_covered = _n_among(items, known) >= _MOSTLY_CHOSEN * items.n_unique()
    return orders.has_users and not orders.tags and is_covered


def _columns(table: Table) -> list[str]:
    return table.rows.drop(LINE).columns


def _id_column(table: Table, role: str, known: Ids, named: str | None) -> str:
    """The column that holds the events' ids. Numbers overlap by chance, so headers count first."""
    columns = _columns(table)
    if table.rows.is_empty():
        raise InputError(f"{table.origin} has no rows.")
    if named is None and known.text.is_in(columns[:1]).any():
        raise InputError(
            f"{table.origin} seems to have no header: {columns[0]!r} in its first row is an id. "
            "Add one, or name the columns with `header` in a dataset description or a TableSource."
        )
    if named is not None:
        if found := matching([named], columns):
            return found[0]
        raise InputError(f"{table.origin}: {unknown_name('column', named, columns)}")
    ranks = {name: _rank_as_id(table, name, role) for name in columns}
    ranked = sorted((name for name in columns if ranks[name]), key=lambda name: -ranks[name])
    overlaps = {name: _n_among(table.text(name), known) for name in ranked}
    half = min(len(known), len(table.rows)) / 2
    if max(overlaps.values(), default=0) <= half:
        twins = Ids(folded(known.text))
        overlaps = {name: _n_among(folded(table.text(name)), twins) for name in ranked}
    fitting = [name for name in ranked if overlaps[name] > (0 if ranks[name] >= _ID else half)]
    option = f"--{role}s-id COLUMN ({role}s_id in Python)"
    if not fitting:
        likeliest = (ranked or columns)[0]
        raise InputError(
            f"{table.origin}: no column holds the {role} ids of the events. Those look like "
            f"{quoted(known.text.head(3))}, and {likeliest!r} holds "
            f"{quoted(map(str, table.rows[likeliest].drop_nulls().head(3).to_list()))}. "
            f"Use the same ids in both, or name the column with {option}."
        )
    # A `brand_id` must not win against a column that holds far more of the ids.
    most = max(overlaps[name] for name in fitting)
    fitting = [name for name in fitting if ranks[name] == _OWN or 2 * overlaps[name] > most]
    rivals = [name for name in fitting if ranks[name] == ranks[fitting[0]]]
    best = max(rivals, key=overlaps.__getitem__)
    close = [name for name in rivals if overlaps[name] >= _CLOSE * overlaps[best]]
    if not all(table.text(name).equals(table.text(best)) for name in close):
        raise InputError(
            f"{table.origin}: {quoted(close)} could each hold the {role} ids. "
            f"Name the right one with {option}."
        )
    return best


def _n_among(cells: pl.Series, ids: Ids) -> int:
    return cells.filter(cells.is_in(ids.text.implode())).n_unique()


def _rank_as_id(table: Table, column: str, role: str) -> int:
    """How strongly a header suggests the id column, or 0 if the column cannot hold the ids."""
    cells = table.rows[column]
    own, other = (_ITEM_IDS, _USER_IDS) if role == "item" else (_USER_IDS, _ITEM_IDS)
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        return 0
    if matching(own, [column]):
        return _OWN
    if matching(other, [column]):
        return 0
    if headers.is_code(snake_case(column)):
        return _ID
    is_text = not table.text(column).str.contains(r"^[\d.]+$").all()
    if is_text or cells.n_unique() >= _CLOSE * len(cells):
        return _INDEX if _ROW_NUMBERS.fullmatch(plain_header(column)) else _OTHER
    return 0


def _usual_values(table: Table, owner: str, columns: list[str]) -> Table:
    """The catalogue that an order export implies: a row for each item."""
    rows = table.rows.select(LINE, owner).unique(owner, keep="first", maintain_order=True)
    for column in columns:
        own = usual_rows(table.with_rows(table.rows.select(LINE, owner, column)), owner, column)
        rows = rows.join(own.rows.drop(LINE), on=owner, how="left", maintain_order="left")
    return table.with_rows(rows)


def _properties(table: Table, column: str, owner: str, role: str) -> list[PropertySection]:
    """What a column states. One that states nothing now stays an item's property, for filters."""
    found = guess_column(table, column, owner)
    if role == "item":
        return found
    if all(each.skip_constant for each in found):
        raise LeftOutError(_why_no_facts(table, found[0]))
    own = table.with_rows(table.rows.select(LINE, owner, column))
    found = [each for each in found if not each.skip_constant and not _is_personal(each)]
    found = [each for each in found if not identifies_people(own, each, owner)]
    if not found:
        raise LeftOutError("it could identify people")
    return [_in_wide_ranges(each, own.rows[column].count()) for each in found]


def _in_wide_ranges(section: PropertySection, n_users: int) -> PropertySection:
    """A range of users must hold a group, also when it is smaller than the others."""
    bins = max(2, n_users // (2 * LEAST_GROUP))
    if section.kind not in ("number", "date") or bins >= section.bins:
        return section
    return section.model_copy(update={"bins": bins})


def _is_personal(section: PropertySection) -> bool:
    """The fields of an object have headers of their own."""
    return bool(headers.PERSONAL.search(section.predicate))


def _why_no_facts(table: Table, section: PropertySection) -> str:
    stated = stated_rows(table.with_rows(table.rows.select(LINE, section.column)), section)
    return "empty" if stated.rows.is_empty() else "the same in every row"


def _section(
    whole: Table, role: str, owner: str, orders: Orders | None, is_only_source: bool
) -> tuple[dict[str, Any], dict[str, tuple[bool, str]]]:
    """A table's section, and of each column whether it is used, and how or why not."""
    # A row without an id, such as one of units under the header, describes nothing.
    whole = whole.filter(pl.col(owner).is_not_null())
    table = _usual_values(whole, owner, orders.settled) if orders else whole
    tags = orders.tags if orders else []
    names = {column: snake_case(column) for column in _columns(table)}
    section: dict[str, Any] = {role: owner}
    readings = dict.fromkeys(_columns(whole), (False, "about the events, not the item"))
    readings[owner] = True, f"the {role}'s id"
    label = _label_column(table, owner, names) if role == "item" else None
    properties: list[PropertySection] = []
    for column in [column for column in [*names, *tags] if column not in (owner, label)]:
        try:
            _check_wanted(column, names | {column: snake_case(column)}, role)
            found = _properties(whole if column in tags else table, column, owner, role)
        except LeftOutError as why:
            readings[column] = False, str(why)
            continue
        usual = {"usual": orders is not None and column not in tags}
        properties += [each.model_copy(update=usual) for each in found]
        if stating := [each for each in found if not each.skip_constant]:
            readings[column] = True, "; ".join(map(_reading, stating))
        else:
            readings[column] = False, _why_no_facts(table if column in names else whole, found[0])
    # A guess must not replace the labels of a graph or of another table.
    if is_only_source and not label:
        label = _first_names(table, [column for column in names if not readings[column][0]])
    if label:
        section["label"] = label
        readings[label] = (True, "the item's label")
    for column in names:
        is_text = role == "item" and readings[column] == (False, FREE_TEXT)
        if is_text and (text := guess_text(table, column, owner, is_export=orders is not None)):
            properties.append(text)
            readings[column] = True, "the item's description: words"
    is_dated = any(each.kind == "date" for each in properties)
    if label and not is_dated and _has_years(table.text(label)):
        year = PropertySection(column=label, name="year", kind="date", extract=_TITLE_YEAR)
        properties.append(year.model_copy(update={"usual": orders is not None}))
        readings[label] = True, "the item's label; year: dates, in ranges"
    section["properties"] = [
        each.model_dump(exclude_defaults=True, by_alias=True)
        | (_phrase(each) if role == "item" else {})
        for each in properties
    ]
    return section, readings


def _check_wanted(column: str, names: dict[str, str], role: str) -> None:
    name = names[column]
    if _ROW_NUMBERS.fullmatch(plain_header(column)):
        raise LeftOutError("row numbers")
    if sum(written(other) == written(column) for other in names) > 1:
        raise LeftOutError("its header is not its own")
    if role == "user" and headers.PERSONAL.search(name):
        raise LeftOutError("personal details")
    if role == "item" and matching((*_USER_IDS, "customer", "customer id"), [column]):
        raise LeftOutError("ids of users")
    if name.endswith("_id"):
        thing = name.removesuffix("_id")
        if named := [other for other in names if names[other] in (thing, f"{thing}_name")]:
            raise LeftOutError(f"ids of {named[0]!r}")


def _label_column(table: Table, owner: str, names: dict[str, str]) -> str | None:
    """The column that names the items, if a header suggests one.

    That is `title` or the like. A `brand_name` or a `movie` must also nearly always differ.
    """
    n_owners = table.rows[owner].n_unique()
    texts = [name for name in names if name != owner and table.rows[name].dtype == pl.String]
    for pattern, must_differ in headers.LABELS:
        for column in (name for name in texts if re.fullmatch(pattern, names[name])):
            pairs = table.rows.select(owner, column).drop_nulls().unique()
            is_one_each = pairs[owner].n_unique() >= _CLOSE * len(pairs) > 0
            if is_one_each and (not must_differ or pairs[column].n_unique() > _CLOSE * n_owners):
                return column
    return None


def _first_names(table: Table, left_out: list[str]) -> str | None:
    """The label, by its values, where its header is in another language or unusual."""
    for column in left_out:
        cells = table.rows[column]
        name = snake_case(column)
        is_prose = headers.PROSE.search(name) and name != "description"
        if cells.dtype != pl.String or headers.is_code(name) or is_prose:
            continue
        names = cells.filter(cells.str.contains(_NAME) & cells.str.contains(r"\pL{4}"))
        if names.n_unique() >= _MOSTLY_DISTINCT * len(cells) and names.str.contains(" ").any():
            return column
    return None


def _has_years(titles: pl.Series) -> bool:
    return titles.str.contains(_TITLE_YEAR).sum() >= _CLOSE * len(titles)


def _phrase(section: PropertySection) -> dict[str, str]:
    if section.kind == "flag":
        return {"phrase": "marked {}"}
    if section.kind == "text":
        return {}
    phrase = headers.phrase_of(section.predicate)
    # Four `stars` are not four actors.
    if section.kind == "number" and phrase not in ("costing {}", "running {}"):
        return {}
    return {"phrase": phrase} if phrase else {}


def _reading(section: PropertySection) -> str:
    kinds = {"number": "numbers, in ranges", "date": "dates, in ranges", "flag": "yes or no"}
    parts = [kinds.get(section.kind, "names")]
    if section.split:
        parts.append(f"split at {section.split!r}")
    if section.levels:
        parts.append(f"levels between {section.levels!r}")
    if section.nested or section.field:
        parts.append(f"from the field {section.field!r}" if section.field else "from lists")
    if section.missing:
        shown = [repr(value) for value in section.missing[:3]]
        if len(section.missing) > 3:
            shown.append("others")
        parts.append(f"{listed(shown)} taken for unknown")
    return f"{section.predicate}: {', '.join(parts)}"
