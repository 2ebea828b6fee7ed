"""Parquet files, whose columns state their types."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gingham._extras import require
from gingham._files import reading_bytes
from gingham._matrix import Matrix
from gingham._names import are_positions
from gingham._readers.head import IDENTIFIER
from gingham._readers.limits import check_count, check_shape, size_of
from gingham._readers.table import warn_of_text_columns


def read_parquet(path: Path, *, row_names: bool | None = None) -> Matrix:
    with reading_bytes(path, "a Parquet file") as file:
        parquet = require("pyarrow.parquet", "parquet", "reading a Parquet file")
        with parquet.ParquetFile(path) as source:
            metadata, schema = source.metadata, source.schema_arrow
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            n_rows = max(metadata.num_rows, sum(group.num_rows for group in groups))
            check_shape((n_rows, len(schema)))
            check_count(n_rows * len(schema), size_of(file))
            # A cell that is a list may hold any number of values, so such columns stay unread.
            nested = [field.name for field in schema if field.type.num_fields]
            flat = [field.name for field in schema if not field.type.num_fields]
            frame = source.read(flat if nested else None).to_pandas()
        return _from_frame(frame, nested, row_names)


def _from_frame(frame: pd.DataFrame, unread: list[str], row_names: bool | None) -> Matrix:
    if row_names is None:
        row_names = are_positions(frame.index) and frame.size > 0 and _holds_names(frame.iloc[:, 0])
    if row_names:
        frame = frame.iloc[:, 1:].set_axis(pd.Index(frame.iloc[:, 0]))
    is_numeric = np.array([_holds_numbers(column) for _, column in frame.items()], dtype=bool)
    if not is_numeric.any():
        raise ValueError("it holds no column of numbers")
    warn_of_text_columns([*frame.columns[~is_numeric], *unread])
    return Matrix(frame.loc[:, is_numeric])


def _holds_numbers(column: "pd.Series[Any]") -> bool:
    """pandas keeps decimals, and booleans with gaps, as objects."""
    kind = pd.api.types.infer_dtype(column)
    return kind in ("floating", "integer", "boolean", "decimal", "empty")


def _holds_names(column: "pd.Series[Any]") -> bool:
    if column.dtype.kind in "iu":
        return isinstance(column.name, str) and bool(IDENTIFIER.fullmatch(column.name))
    return pd.api.types.infer_dtype(column) in ("string", "categorical", "date", "datetime64")
