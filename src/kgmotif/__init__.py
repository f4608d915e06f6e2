"""Frequent subgraphs of knowledge graphs, and recommendations with reasons you can check."""

import lazy_loader

# The public names are in __init__.pyi. They load on first use, so that the command line starts
# without NumPy, Polars or Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
