"""The options of `mine` that label its units, and that apply its patterns to another graph."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

from kgmotif.cli.data_options import GraphOptions
from kgmotif.cli.mine_options import ViewOptions
from kgmotif.cli.options import options_in
from kgmotif.errors import InputError
from kgmotif.sources import TableSource

if TYPE_CHECKING:
    from kgmotif.data.graph import Graph

_option = options_in("Contrast")


@dataclass(frozen=True)
class ContrastOptions:
    """Which groups to set apart, and where else to look for the patterns."""

    target: Annotated[
        str | None,
        _option("PROPERTY", "Set its values apart. For one group: PROPERTY=VALUE or 'PROPERTY>5'."),
    ] = None
    labels: Annotated[
        str | None, _option("FILE", "In place of a target, a table of unit,label.")
    ] = None
    apply: Annotated[
        list[str] | None,
        _option("FILE", "List the patterns that the units of this graph hold. Repeats."),
    ] = None

    @property
    def has_labels(self) -> bool:
        """Whether the search is for contrast."""
        return self.target is not None or self.labels is not None

    def keywords(self, encoding: str | None) -> dict[str, Any]:
        """The target and the labels, as `kgmotif.mine` takes them."""
        labels = None if self.labels is None else TableSource(self.labels, encoding=encoding)
        return {"target": self.target, "labels": labels}

    def check_view(self, view: ViewOptions) -> None:
        """Refuse the options that a list of matches would ignore."""
        if self.apply and view != ViewOptions():
            raise InputError("--apply lists units. Leave out --tree, --units and --show.")

    def read_other(self, reading: GraphOptions) -> "Graph | None":
        """The graph of --apply, read as the mined one is."""
        return replace(reading, dataset=None).read_graph(self.apply) if self.apply else None
