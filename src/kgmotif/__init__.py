"""Frequent subgraphs of knowledge graphs, and recommendations with reasons you can check."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kgmotif.cluster.cluster import Cluster
    from kgmotif.data.dataset import Dataset
    from kgmotif.data.graph import Graph
    from kgmotif.data.interactions import Interactions
    from kgmotif.data.known.download import download_dataset
    from kgmotif.data.tables.layout import TableSource
    from kgmotif.data.triples.rdf.endpoint import Endpoint
    from kgmotif.errors import (
        ClusterError,
        InputError,
        KgmotifError,
        LimitError,
        ModelFileError,
        UnknownIdError,
    )
    from kgmotif.evaluation.comparison import evaluate
    from kgmotif.evaluation.splits import split
    from kgmotif.evaluation.tuning import tune
    from kgmotif.example.films import example_dataset
    from kgmotif.live.live import Live
    from kgmotif.live.merging import with_store
    from kgmotif.mining.mine import mine
    from kgmotif.mining.pattern import Pattern
    from kgmotif.mining.query import Query
    from kgmotif.models.base import Model
    from kgmotif.models.ease import Ease
    from kgmotif.models.item_knn import ItemKNN
    from kgmotif.models.popularity import Popularity
    from kgmotif.models.profile_net.model import ProfileNet
    from kgmotif.models.rating.rating_graph import RatingGraph
    from kgmotif.models.rating.taste.model import TasteRating
    from kgmotif.models.rating.usual import UsualRating
    from kgmotif.models.registry import load
    from kgmotif.models.taste.model import Taste
    from kgmotif.profiles.mine import mine_profiles

# Loaded on first use, so that the command line starts without NumPy, Polars or Numba.
_MODULES = {
    "Cluster": "cluster.cluster",
    "Dataset": "data.dataset",
    "Endpoint": "data.triples.rdf.endpoint",
    "Graph": "data.graph",
    "Interactions": "data.interactions",
    "InputError": "errors",
    "TableSource": "data.tables.layout",
    "KgmotifError": "errors",
    "LimitError": "errors",
    "ClusterError": "errors",
    "ModelFileError": "errors",
    "UnknownIdError": "errors",
    "download_dataset": "data.known.download",
    "evaluate": "evaluation.comparison",
    "tune": "evaluation.tuning",
    "split": "evaluation.splits",
    "example_dataset": "example.films",
    "Live": "live.live",
    "with_store": "live.merging",
    "mine": "mining.mine",
    "Pattern": "mining.pattern",
    "Query": "mining.query",
    "Model": "models.base",
    "Ease": "models.ease",
    "ItemKNN": "models.item_knn",
    "Popularity": "models.popularity",
    "ProfileNet": "models.profile_net.model",
    "RatingGraph": "models.rating.rating_graph",
    "TasteRating": "models.rating.taste.model",
    "UsualRating": "models.rating.usual",
    "load": "models.registry",
    "Taste": "models.taste.model",
    "mine_profiles": "profiles.mine",
}

__all__ = [
    "Cluster",
    "ClusterError",
    "Dataset",
    "Ease",
    "Endpoint",
    "Graph",
    "InputError",
    "Interactions",
    "ItemKNN",
    "KgmotifError",
    "LimitError",
    "Live",
    "Model",
    "ModelFileError",
    "Pattern",
    "Popularity",
    "ProfileNet",
    "Query",
    "RatingGraph",
    "TableSource",
    "Taste",
    "TasteRating",
    "UnknownIdError",
    "UsualRating",
    "download_dataset",
    "evaluate",
    "example_dataset",
    "load",
    "mine",
    "mine_profiles",
    "split",
    "tune",
    "with_store",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'kgmotif' has no attribute {name!r}")
    return getattr(import_module(f"kgmotif.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
