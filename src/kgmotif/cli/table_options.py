"""The options that settle what a table leaves ambiguous."""

from dataclasses import dataclass, fields
from typing import Annotated, Any

from kgmotif.cli.options import options_in

_option = options_in("Tables that are ambiguous")


@dataclass(frozen=True)
class TableOptions:
    user_column: Annotated[str | None, _option("HEADER", "The events' users.")] = None
    item_column: Annotated[str | None, _option("HEADER", "The events' items.")] = None
    rating_column: Annotated[str | None, _option("HEADER", "Their ratings; '' for none.")] = None
    timestamp_column: Annotated[str | None, _option("HEADER", "Their times; '' for none.")] = None
    header: Annotated[
        str | None, _option("NAMES", "For events without a header, such as user,item,rating.")
    ] = None
    separator: Annotated[str | None, _option("TEXT", "What separates the events' cells.")] = None
    date_format: Annotated[str | None, _option("FORMAT", "Such as %d/%m/%Y.")] = None
    decimal: Annotated[str | None, _option("MARK", "The decimal mark: '.' or ','.")] = None
    encoding: Annotated[str | None, _option("NAME", "Such as cp1251 or shift_jis.")] = None

    def in_encoding(self, graph: str) -> Any:
        """Only a table of facts takes an encoding. RDF has its own."""
        from kgmotif.data.tables.layout import TableSource
        from kgmotif.data.triples.sources import TABLE, is_url, syntax_of

        is_table = self.encoding and not is_url(graph) and syntax_of(graph) == TABLE
        return TableSource(graph, encoding=self.encoding) if is_table else graph

    def settled(self, given: dict[str, Any]) -> dict[str, Any]:
        """The given options, with these ones moved into the tables that they speak of."""
        own = {field.name for field in fields(TableOptions)}
        if "interactions" not in given or own.isdisjoint(given):
            return given
        from kgmotif.data.tables.layout import TableSource

        shared = {name: getattr(self, name) for name in ("date_format", "decimal", "encoding")}
        settled = {name: value for name, value in given.items() if name not in own}
        for name in given.keys() & {"items", "users"}:
            settled[name] = [TableSource(source, **shared) for source in given[name]]
        columns = [name for name in given if name.endswith("_column")]
        settled["interactions"] = TableSource(
            given["interactions"],
            separator=self.separator and self.separator.replace(r"\t", "\t"),
            header=self.header.split(",") if self.header else None,
            columns={name.removesuffix("_column"): given[name] for name in columns},
            **shared,
        )
        return settled
