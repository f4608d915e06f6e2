"""The options that settle what a table leaves ambiguous."""

from dataclasses import dataclass
from typing import Annotated, Any

from kgmotif.cli.groups import Group
from kgmotif.cli.options import options_in

_OF_EVERY_TABLE = {"date_format", "decimal", "encoding"}

_option = options_in("Tables that are ambiguous")


@dataclass(frozen=True)
class TableOptions(Group):
    user_column: Annotated[str | None, _option("HEADER", "The events' column of users.")] = None
    item_column: Annotated[str | None, _option("HEADER", "Their column of items.")] = None
    rating_column: Annotated[str | None, _option("HEADER", "Their ratings; '' for none.")] = None
    timestamp_column: Annotated[str | None, _option("HEADER", "Their times; '' for none.")] = None
    header: Annotated[
        str | None, _option("NAMES", "For events without a header, such as user,item,rating.")
    ] = None
    separator: Annotated[str | None, _option("TEXT", "What separates the events' cells.")] = None
    date_format: Annotated[str | None, _option("FORMAT", "How dates are written: %d/%m/%Y.")] = None
    decimal: Annotated[str | None, _option("MARK", "The decimal mark: '.' or ','.")] = None

    def settled(self, given: dict[str, Any]) -> dict[str, Any]:
        """The given options, with these ones moved into the tables that they speak of."""
        from kgmotif.data.tables.layout import TableSource

        own = {"encoding", *self.given(TableOptions)}
        if own.isdisjoint(given):
            return given
        shared = {name: given[name] for name in given.keys() & _OF_EVERY_TABLE}
        settled = {name: value for name, value in given.items() if name not in own}
        for name in given.keys() & {"items", "users"}:
            settled[name] = [TableSource(source, **shared) for source in given[name]]
        if "item_links" in given:
            settled["item_links"] = TableSource(given["item_links"], **shared)
        columns = [name for name in given if name.endswith("_column")]
        settled["interactions"] = TableSource(
            given["interactions"],
            separator=self.separator and self.separator.replace(r"\t", "\t"),
            header=self.header.split(",") if self.header else None,
            columns={name.removesuffix("_column"): given[name] for name in columns},
            **shared,
        )
        return settled
