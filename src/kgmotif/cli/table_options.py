"""The options that settle what a table leaves ambiguous."""

from dataclasses import dataclass
from typing import Annotated, Any

from kgmotif.cli.groups import OptionGroup
from kgmotif.cli.options import options_in
from kgmotif.errors import InputError

OF_EVERY_TABLE = {"date_format", "decimal", "encoding"}
OF_A_HISTORY = {*OF_EVERY_TABLE, "order_column", "event_column", "event_type"}

_option = options_in("Tables that are ambiguous")
_DateFormat = Annotated[str | None, _option("FORMAT", "How dates are written: %d/%m/%Y.")]
_Decimal = Annotated[str | None, _option("MARK", "The decimal mark: '.' or ','.")]
_OrderColumn = Annotated[str | None, _option("HEADER", "Their baskets or invoices; '' for none.")]
_EventColumn = Annotated[str | None, _option("HEADER", "Their types, such as view; '' for none.")]
_EventType = Annotated[
    list[str] | None,
    _option("NAME=TYPE", "What a type of your own is: tap=view, or ad=ignore. Repeats."),
]


@dataclass(frozen=True)
class HistoryFileOptions(OptionGroup):
    """The layout of --history-file, for a command that reads no other table."""

    date_format: _DateFormat = None
    decimal: _Decimal = None
    encoding: Annotated[str | None, _option("NAME", "If not UTF-8, such as cp1251.")] = None
    order_column: _OrderColumn = None
    event_column: _EventColumn = None
    event_type: _EventType = None


@dataclass(frozen=True)
class TableOptions(OptionGroup):
    """The layout of the events. Those in `OF_EVERY_TABLE` hold for the other tables too."""

    user_column: Annotated[str | None, _option("HEADER", "The events' column of users.")] = None
    item_column: Annotated[str | None, _option("HEADER", "Their column of items.")] = None
    rating_column: Annotated[str | None, _option("HEADER", "Their ratings; '' for none.")] = None
    timestamp_column: Annotated[str | None, _option("HEADER", "Their times; '' for none.")] = None
    order_column: _OrderColumn = None
    event_column: _EventColumn = None
    quantity_column: Annotated[
        str | None, _option("HEADER", "Their quantities, negative for a return; '' for none.")
    ] = None
    status_column: Annotated[
        str | None, _option("HEADER", "Their orders' status, such as cancelled; '' for none.")
    ] = None
    event_type: _EventType = None
    header: Annotated[
        str | None, _option("NAMES", "For events without a header, such as user,item,rating.")
    ] = None
    separator: Annotated[str | None, _option("TEXT", "What separates the events' cells.")] = None
    date_format: _DateFormat = None
    decimal: _Decimal = None
    rating_scale: Annotated[
        str | None, _option("ENDS", "Of ratings, as 1..5, outside which is none; or 'counts'.")
    ] = None
    missing_ids: Annotated[
        str | None, _option("IDS", "All the ids that mean no user or item: guest,0. '' for none.")
    ] = None

    def settled(self, given: dict[str, Any]) -> dict[str, Any]:
        """The given options, with these ones moved into the tables that they speak of."""
        from kgmotif.sources import TableSource

        layout_names = {"encoding", *self.given(TableOptions)}
        if layout_names.isdisjoint(given):
            return given
        shared = {name: given[name] for name in given.keys() & OF_EVERY_TABLE}
        settled = {name: value for name, value in given.items() if name not in layout_names}
        for name in given.keys() & {"items", "users"}:
            settled[name] = [TableSource(source, **shared) for source in given[name]]
        if "item_links" in given:
            settled["item_links"] = TableSource(given["item_links"], **shared)
        settled["interactions"] = TableSource(
            given["interactions"],
            separator=self.separator and self.separator.replace(r"\t", "\t"),
            header=_parts(self.header) if self.header else None,
            columns=_columns(given),
            rating_scale=self.rating_scale,
            missing_ids=None if self.missing_ids is None else _parts(self.missing_ids),
            event_types=_event_types(self.event_type) if self.event_type else None,
            **shared,
        )
        return settled


def history_layout(given: dict[str, Any]) -> dict[str, Any]:
    """The keywords of a history's `TableSource`. Beside --interactions, columns are theirs."""
    layout = {name: given[name] for name in given.keys() & OF_EVERY_TABLE}
    if "event_type" in given:
        layout["event_types"] = _event_types(given["event_type"])
    if "interactions" not in given:
        layout["columns"] = _columns(given)
    return layout


def _parts(text: str) -> list[str]:
    """The values between commas, without the spaces around them."""
    return [part.strip() for part in text.split(",")]


def _columns(given: dict[str, Any]) -> dict[str, str]:
    options = [name for name in given if name.endswith("_column")]
    return {name.removesuffix("_column"): given[name] for name in options}


def _event_types(pairs: list[str]) -> dict[str, str]:
    """What the values of --event-type say. One value may hold several, with commas between."""
    types: dict[str, str] = {}
    for text in pairs:
        for pair in text.split(",") if text.count("=") > 1 else [text]:
            name, _, meant = map(str.strip, pair.rpartition("="))
            if not name or not meant:
                raise InputError(f"--event-type is like tap=view or ad=ignore, and not {pair!r}.")
            if types.setdefault(name, meant) != meant:
                raise InputError(f"--event-type gives {name!r} two meanings. Keep one.")
    return types
