"""The TOML dataset description: what it may say, and reading it."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

import polars as pl
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from kgmotif.data.graph_tables import Binning, Qualifiers
from kgmotif.errors import InputError, unknown_name
from kgmotif.io.graph_sources import is_url
from kgmotif.io.tables.addresses import Address, Format
from kgmotif.io.tables.encoding import read_text
from kgmotif.io.unlisted import Unlisted
from kgmotif.sources import Layout

MAX_INCLUDE_DEPTH = 8
GRAPH_KEYWORDS = {"language", "bins", "binning", "max_triples", "qualifiers"}
GRAPH_OPTIONS = {"item_prefix", "item_links", "unlisted", "encoding", *GRAPH_KEYWORDS}


def _located(path: str, info: ValidationInfo) -> str:
    if "\0" in path:
        raise ValueError("holds a null character")
    expanded = os.path.expandvars(path)
    if expanded.startswith("$"):
        raise ValueError(f"set the environment variable {re.split('[/#]', expanded)[0]}")
    address = Address.of(expanded)
    if address.format is Format.SERVER:
        return expanded
    path = str(Path(str(info.context)) / address.place)
    return f"{path}#{address.part}" if address.part else path


def _each_located(files: object, info: ValidationInfo) -> str | tuple[str, ...]:
    if isinstance(files, str):
        return _located(files, info)
    if not (isinstance(files, list) and {*map(type, files)} == {str}):
        raise ValueError("needs the name of a file, or a list of names")
    return tuple(_located(each, info) for each in files)


def _located_or_url(source: str, info: ValidationInfo) -> str:
    return source if is_url(source) else _located(source, info)


def _with_slot(template: str) -> str:
    if "{}" not in template:
        raise ValueError("needs {} where the value goes")
    return template


def _with_group(pattern: str) -> str:
    try:
        groups = pl.Series([""]).str.extract_groups(pattern).struct.fields
    except pl.exceptions.PolarsError:
        raise ValueError("is not a regular expression") from None
    if not groups:
        raise ValueError("needs brackets around the part to keep")
    return pattern


Name = Annotated[str, Field(min_length=1)]
File = Annotated[str, AfterValidator(_located)]
Template = Annotated[str, AfterValidator(_with_slot)]
Extract = Annotated[str, AfterValidator(_with_group)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class FileSection(Section):
    file: Annotated[str | tuple[str, ...], BeforeValidator(_each_located)]
    separator: Name | None = None
    encoding: Name | None = None
    header: list[Name] | None = None
    decimal: Name | None = None
    date_format: Name | None = None

    @property
    def layout(self) -> Layout:
        return Layout(self.separator, self.encoding, self.header, self.decimal, self.date_format)

    @model_validator(mode="after")
    def _layout_is_valid(self) -> Self:
        _ = self.layout
        return self


class InteractionsSection(FileSection):
    user: Name | None = None
    item: Name | None = None
    rating: str | None = None
    timestamp: str | None = None
    order: str | None = None
    event: str | None = None
    quantity: str | None = None
    status: str | None = None
    rating_scale: Name | None = None
    missing_ids: list[str] | None = None
    event_types: dict[str, Name] | None = None


class LinkSection(FileSection):
    item: Name
    key: Name


class LookupSection(FileSection):
    key: Name
    column: Name | None = None
    bring: list[Name] = Field(min_length=1)


class PropertySection(Section):
    column: Name
    name: Name | None = None
    name_column: Name | None = None
    kind: Literal["node", "item", "flag", "number", "date", "year", "decade", "text"] = "node"
    class_: Name | None = Field(default=None, alias="class")
    label: Name | None = None
    label_extract: Extract | None = None
    phrase: Template | None = None
    split: Name | None = None
    levels: Name | None = None
    nested: bool = False
    field: Name | None = None
    extract: Extract | None = None
    missing: list[str] = []
    usual: bool = False
    skip_constant: bool = False
    where: dict[str, str | list[str]] = {}
    below: dict[str, float] = {}
    bins: int = Field(default=10, ge=2, le=1000)
    binning: Binning = "quantile"
    unit: Template = "{}"

    @property
    def predicate(self) -> str:
        return self.name or self.column

    @property
    def words(self) -> str:
        """A yes or no is named without its verb: `is_vegan` reads "vegan"."""
        words = self.predicate.replace("_", " ")
        return words.removeprefix("is ") if self.kind == "flag" else words

    @property
    def namespace(self) -> str:
        return self.class_ or self.predicate[0].upper() + self.predicate[1:]

    @property
    def columns(self) -> list[str]:
        named = [self.column, self.name_column, self.label, *self.where, *self.below]
        return [column for column in named if column]

    @model_validator(mode="after")
    def _options_fit_the_kind(self) -> Self:
        if self.kind not in ("number", "date") and self.model_fields_set & {"bins", "binning"}:
            raise ValueError('bins and binning need kind = "number" or "date"')
        if self.kind != "number" and self.unit != "{}":
            raise ValueError('unit needs kind = "number"')
        if self.label and (self.split or self.nested or self.field or self.kind != "node"):
            raise ValueError('label needs kind = "node" and no list')
        if self.levels and (self.label or self.name_column or self.kind != "node"):
            raise ValueError('levels needs kind = "node", and no label or name_column')
        return self


class RowsSection(FileSection):
    """A table whose rows state facts."""

    lookups: list[LookupSection] = []
    properties: list[PropertySection] = []

    @property
    def columns(self) -> list[str]:
        """The columns needed from its own file. A lookup may use what an earlier one brought."""
        own = self._named + [column for section in self.properties for column in section.columns]
        for lookup in reversed(self.lookups):
            own = [lookup.column or lookup.key, *(name for name in own if name not in lookup.bring)]
        return own

    @property
    def _named(self) -> list[str]:
        raise NotImplementedError


class TableSection(RowsSection):
    item: Name
    link: Name | None = None
    adds_items: bool = True
    label: Name | None = None
    label_extract: Extract | None = None
    label_year: Name | None = None

    @property
    def _named(self) -> list[str]:
        return [*filter(None, (self.item, self.label, self.label_year))]


class UsersSection(RowsSection):
    user: Name

    @property
    def _named(self) -> list[str]:
        return [self.user]

    @model_validator(mode="after")
    def _links_to_no_item(self) -> Self:
        for section in self.properties:
            if section.kind in ("item", "text"):
                raise ValueError(f'kind = "{section.kind}" is for item tables')
        return self


class ItemsSection(Section):
    class_: Name = Field(default="Item", alias="class")
    plural: Name | None = None


class Description(Section):
    include: list[File] = []
    interactions: InteractionsSection | None = None
    items: ItemsSection | None = None
    links: dict[str, LinkSection] = {}
    tables: list[TableSection] = []
    users: list[UsersSection] = []
    graphs: list[Annotated[str, AfterValidator(_located_or_url)]] = []
    item_prefix: Name | None = None
    item_links: File | None = None
    unlisted: Unlisted | None = None
    encoding: Name | None = None
    language: Name | None = None
    bins: int | None = None
    binning: Binning | None = None
    max_triples: int | None = None
    qualifiers: Qualifiers | None = None
    phrases: dict[str, Template] = {}

    def has_catalogue(self, *, has_graph: bool) -> bool:
        """Whether an item table says what is on offer. Beside a graph, it must name its items."""
        return any(
            table.adds_items and table.link is None and (table.label or not has_graph)
            for table in self.tables
        )


def read_description(path: Path) -> Description:
    """A description merged with those that it includes."""
    description = _read_merged(path, MAX_INCLUDE_DEPTH)
    for table in description.tables:
        if table.link is not None and table.link not in description.links:
            raise InputError(f"{path}: {unknown_name('link', table.link, description.links)}")
    return description


def _read_merged(path: Path, depth_left: int) -> Description:
    try:
        merged = Description.model_validate(tomllib.loads(read_text(path)), context=path.parent)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a dataset description in TOML: {error}") from None
    except ValidationError as error:
        problems = [
            ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
            + f": {problem['msg'].removeprefix('Value error, ')}"
            for problem in error.errors()
        ]
        raise InputError(f"{path}: {'; '.join(problems[:5])}") from None
    if merged.include and depth_left == 0:
        raise InputError(f"{path} includes itself, or is over {MAX_INCLUDE_DEPTH} includes deep.")
    for included in reversed(merged.include):
        base = _read_merged(Path(included), depth_left - 1)
        merged = Description.model_construct(
            interactions=merged.interactions or base.interactions,
            items=merged.items or base.items,
            links=base.links | merged.links,
            tables=base.tables + merged.tables,
            users=base.users + merged.users,
            graphs=base.graphs + merged.graphs,
            phrases=base.phrases | merged.phrases,
            **base.model_dump(include=GRAPH_OPTIONS, exclude_none=True)
            | merged.model_dump(include=GRAPH_OPTIONS, exclude_none=True),
        )
    return merged
