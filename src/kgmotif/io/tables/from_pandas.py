"""A pandas frame as a Polars frame. Polars' own conversion needs pyarrow, and pandas does not."""

from typing import Any

import numpy as np
import polars as pl

from kgmotif.io.tables.cell_text import cell_text
from kgmotif.io.tables.column_matching import distinct


def from_pandas(frame: Any) -> pl.DataFrame:
    """A named index counts as a column."""
    if any(frame.index.names) and not frame.columns.isin(frame.index.names).any():
        frame = frame.reset_index()
    names = distinct([str(name) for name in frame.columns])
    return pl.DataFrame({name: _column(frame.iloc[:, place]) for place, name in enumerate(names)})


def _column(cells: Any) -> pl.Series:
    dtype = cells.dtype
    if getattr(dtype, "storage", None) == "pyarrow":
        return pl.Series(cells)
    if dtype.name == "category":
        codes = pl.Series(cells.cat.codes.to_numpy())
        return _column(dtype.categories.to_series()).gather(codes.set(codes < 0, None))
    if dtype.kind == "M":
        return _times(cells)
    if dtype.kind in "biuf" and isinstance(dtype, np.dtype):
        return pl.Series(cells.to_numpy())
    is_missing = pl.Series(np.asarray(cells.isna()))
    if hasattr(dtype, "numpy_dtype"):
        return pl.Series(cells.to_numpy(dtype.numpy_dtype, na_value=0)).set(is_missing, None)
    values = cells.to_numpy(object, copy=True)
    values[is_missing.to_numpy()] = None
    # A column of objects may mix numbers, text, lists and UUIDs.
    texts = [each if each is None or type(each) is str else cell_text(each) for each in values]
    return pl.Series(texts, dtype=pl.String)


def _times(cells: Any) -> pl.Series:
    """A column of times. Polars knows zones by name, so those at a bare offset are put in UTC."""
    times = pl.Series(cells.to_numpy("datetime64[us]"))
    if (zone := cells.dt.tz) is None:
        return times
    name = getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC"
    return times.dt.replace_time_zone("UTC").dt.convert_time_zone(name)
