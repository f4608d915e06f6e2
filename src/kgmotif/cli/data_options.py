"""The options that say what to read and how, and reading by them.

A new option is a field here, named like its keyword of `Dataset.read` or `Graph.read`.
"""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from kgmotif.cli.groups import OptionGroup
from kgmotif.cli.options import flag, options_in
from kgmotif.cli.table_options import OF_A_HISTORY, TableOptions
from kgmotif.cli.terminal import log
from kgmotif.errors import InputError, quoted

if TYPE_CHECKING:
    from kgmotif.data.dataset import Dataset
    from kgmotif.data.graph import Graph
    from kgmotif.sources import Source

_option = options_in("Data")
_of_endpoint = options_in("SPARQL endpoint")


@dataclass(frozen=True)
class _Sources:
    """Apart from `DataOptions` only so that help lists them first."""

    # Text, because a Path would lose a slash of "http://" or "postgresql://".
    interactions: Annotated[
        list[str] | None,
        _option("FILE", "Events: user,item[,rating][,timestamp]. Or a folder or pattern. Repeats."),
    ] = None
    items: Annotated[
        list[str] | None, _option("FILE", "A catalogue, whose columns become facts. Repeats.")
    ] = None
    users: Annotated[
        list[str] | None, _option("FILE", "A table of facts about users. Repeats.")
    ] = None
    graph: Annotated[
        list[str] | None,
        _option("FILE", "RDF, a subject,predicate,object table or a SPARQL endpoint. Repeats."),
    ] = None
    items_id: Annotated[str | None, _option("COLUMN", "The id column of --items.")] = None
    users_id: Annotated[str | None, _option("COLUMN", "The id column of --users.")] = None
    item_prefix: Annotated[
        str | None, _option("IRI", "What comes before an item's id in its IRI.")
    ] = None
    item_links: Annotated[
        str | None, _option("FILE", "In place of a prefix, a table of item,iri.")
    ] = None
    unlisted: Annotated[
        str | None,
        _option("WHAT", "For items that have events but are not in --items: retire or keep."),
    ] = None


@dataclass(frozen=True)
class EndpointOptions(OptionGroup):
    """What to fetch from a SPARQL endpoint, and as whom. No option holds a secret."""

    slice_class: Annotated[
        str | None, _of_endpoint("CLASS", "Fetch only this class's members and their facts.")
    ] = None
    slice_depth: Annotated[
        int | None, _of_endpoint("N", "How many properties that slice reaches. By default 1.")
    ] = None
    construct: Annotated[
        Path | None, _of_endpoint("FILE", "Fetch only what the CONSTRUCT query in FILE gives.")
    ] = None
    token_env: Annotated[
        str | None, _of_endpoint("NAME", "The environment variable that holds a bearer token.")
    ] = None
    contact: Annotated[
        str | None, _of_endpoint("TEXT", "Your e-mail address or web page, for the User-Agent.")
    ] = None

    def with_endpoint(self, sources: "list[Source]") -> "list[Any]":
        """The sources, with these options on the one that is an endpoint."""
        settings = self.given(EndpointOptions)
        if not settings:
            return sources
        from kgmotif.io.graph_sources import is_url
        from kgmotif.io.rdf.endpoint import Endpoint
        from kgmotif.io.tables.encoding import read_text

        # A token is for one server, and must not reach another.
        if sum(map(is_url, sources)) != 1:
            raise InputError(f"{flag(next(iter(settings)))} needs exactly one endpoint's URL.")
        if self.construct:
            settings["construct"] = read_text(self.construct)
        if self.token_env is not None:
            settings["token"] = os.environ.get(settings.pop("token_env"), "").strip()
            if not settings["token"]:
                # The name is not shown, since someone may have given the token in its place.
                raise InputError("--token-env must name an environment variable that is set.")
        return [Endpoint(each, **settings) if is_url(each) else each for each in sources]


@dataclass(frozen=True)
class GraphOptions(EndpointOptions):
    """How to read a graph, for a command that needs no events."""

    dataset: Annotated[
        Path | None,
        _option("PATH", "In place of other data: a TOML description, or a known folder or name."),
    ] = None
    language: Annotated[str | None, _option("TAG", "The language of labels. By default en.")] = None
    bins: Annotated[
        int | None,
        _option("N", "Ranges for RDF's numbers and dates: by default 10, and 0 for none."),
    ] = None
    binning: Annotated[
        str | None, _option("NAME", "Where to cut ranges: quantile (the default) or normal.")
    ] = None
    max_triples: Annotated[
        int | None, _option("N", "The most to fetch from a SPARQL endpoint. By default 10 million.")
    ] = None
    qualifiers: Annotated[
        str | None,
        _option("AS", "What is said of a fact: facts (of its subject; the default) or nodes."),
    ] = None
    encoding: Annotated[
        str | None, _option("NAME", "Of tables that are not in UTF-8, such as cp1251.")
    ] = None

    def require_one_source(self, files: list[str] | None) -> None:
        """Raise an error unless the graph is given either as files or as a data set."""
        if bool(files) == bool(self.dataset):
            raise InputError("Give either graph files or --dataset PATH.")

    def read_graph(self, files: list[str] | None) -> "Graph":
        """The graph in these files, or that of --dataset."""
        from kgmotif.data.graph import Graph
        from kgmotif.io.graph_sources import in_encoding

        if self.dataset:
            return self._read_description().graph
        sources = self.with_endpoint(in_encoding(files or [], self.encoding))
        return Graph.read(*sources, **self._graph_keywords())

    def _graph_keywords(self) -> dict[str, Any]:
        others = {"encoding", *self.given(EndpointOptions)}
        return {key: value for key, value in self.given(GraphOptions).items() if key not in others}

    def _read_description(self) -> "Dataset":
        from kgmotif.data.dataset import Dataset

        misplaced = [name for name in self.given() if name != "dataset"]
        if misplaced:
            raise InputError(
                f"{flag(misplaced[0])} does not go with --dataset. A description "
                "holds its own settings, and a known data set is read as it is published."
            )
        return Dataset.read(self.dataset)


@dataclass(frozen=True)
class DataOptions(TableOptions, GraphOptions, _Sources):
    """All the options that name data, and say how to read it."""

    store: Annotated[
        Path | None, _option("FILE", "Add the updates that serve kept here, as in MODEL.sqlite.")
    ] = None

    def are_given(self, history_file: str | None) -> bool:
        """Whether any option is about data, rather than a model's store or a history's layout."""
        others = {"store", *(OF_A_HISTORY if history_file else ())}
        return bool(self.given().keys() - others)

    def keywords(self) -> dict[str, Any]:
        """The given options as `Dataset.read` and `Graph.read` take them. It needs events."""
        return self.settled(self.given())

    def read(self) -> "Dataset":
        """The data that the options name, with the updates in --store."""
        if self.store:
            from kgmotif.live.merging import with_store

            return with_store(replace(self, store=None).read(), self.store)
        from kgmotif.data.dataset import Dataset

        if bool(self.dataset) == bool(self.interactions) or (self.dataset and self.graph):
            raise InputError(
                "Give either --interactions FILE with --items or --graph, or --dataset PATH."
            )
        if self.dataset:
            return self._read_description()
        return Dataset.read(**self.sources())

    def sources(self) -> dict[str, Any]:
        """The keywords of `Dataset.read`, with the graph read."""
        of_graph = self._graph_keywords() | self.given(EndpointOptions)
        if of_graph and self.items and not self.graph:
            raise InputError(
                f"{flag(next(iter(of_graph)))} is for --graph. To change how a catalogue is read, "
                "edit what `kgmotif inspect --save-description FILE` writes."
            )
        options = {name: value for name, value in self.keywords().items() if name not in of_graph}
        return options | {"graph": self.read_graph(self.graph)}


def describe(data: "Dataset") -> None:
    """Say what was read, and warn if its facts are of no use."""
    from kgmotif.data.summary import summarise
    from kgmotif.features.link_check import check_links

    for notes in data.inferred.notes if data.inferred else []:
        left_out = [note.column for note in notes if not note.used]
        if left_out:
            log.info(f"{notes[0].table}: left out {quoted(left_out)}. `kgmotif inspect` says why.")
    for line in summarise(data.graph, data).lines():
        log.info(line)
    check = check_links(data)
    if check.verdict == "no help":
        log.warning(str(check))
