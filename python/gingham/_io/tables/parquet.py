"""Parquet files, whose columns state their types, and folders of their parts."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gingham._data.matrix import Matrix
from gingham._data.mixed import read_texts
from gingham._data.names import Names
from gingham._data.spelling import Spelling
from gingham._data.values import Floats
from gingham._io.files import parsing
from gingham._io.limits import allowed_bytes, check_count, check_expansion, check_shape
from gingham._io.progress import following
from gingham._io.tables.columns import Head, Wanted, choose_columns, warn_of_each
from gingham._io.tables.summaries import without_summaries
from gingham._util.errors import ReadWarning, warn
from gingham._util.extras import require
from gingham._util.wording import listed

# Parquet stores a run of equal numbers in a few bytes, so it packs far tighter than gzip does.
_VALUES_PER_BYTE = 2000
_CELLS_AT_ONCE = 1 << 23
_CELLS_JUDGED, _FEWEST_ROWS_JUDGED = 1 << 15, 20
_UNNAMED_INDEX = re.compile(r"__(index_level_\d+|null_dask_index)__")


def find_parts(folder: Path) -> list[Path]:
    """In order, so that part 10 follows part 9. Spark's and macOS's own files are left out."""

    def order(path: Path) -> list[str]:
        return [word.zfill(20) for word in re.split(r"(\d+)", str(path))]

    found = (
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (".parquet", ".pq") and path.is_file()
        if not any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
    )
    return sorted(found, key=order)


class _Source:
    """One file or the parts of a folder, checked against the limits."""

    def __init__(self, paths: list[Path]) -> None:
        self.arrow = require("pyarrow", "parquet", "reading a Parquet file")
        self.parquet = require("pyarrow.parquet", "parquet", "reading a Parquet file")
        if not paths:
            raise ValueError("it is a folder without Parquet files")
        self.parts = [(path, self.parquet.read_metadata(path)) for path in paths]
        self.n_bytes = sum(path.stat().st_size for path in paths)
        self.schema, *others = (facts.schema.to_arrow_schema() for _, facts in self.parts)
        if any(other.names != self.schema.names for other in others):
            raise ValueError("its Parquet files have different columns; name one of them")
        self.n_rows = sum(
            max(facts.num_rows, sum(group.num_rows for group in _groups(facts)))
            for _, facts in self.parts
        )
        check_shape((self.n_rows, len(self.schema)))
        check_count(self.n_rows * len(self.schema), self.n_bytes, _VALUES_PER_BYTE)
        # A cell that is a list may hold any number of values, so such columns stay unread.
        self.flat = [field.name for field in self.schema if not field.type.num_fields]
        self.numeric = {field.name for field in self.schema if self._is_numeric(field.type)}
        self._check_text({*self.flat} - self.numeric)

    def _is_numeric(self, dtype: Any) -> bool:
        tests = ("is_floating", "is_integer", "is_boolean", "is_decimal", "is_null")
        return any(getattr(self.arrow.types, test)(dtype) for test in tests)

    def _open_each(self) -> Iterator[Any]:
        for path, facts in self.parts:
            with self.parquet.ParquetFile(path, metadata=facts) as file:
                yield file

    def _check_text(self, names: set[str]) -> None:
        """One string can stand for every row, so take only as many rows as that could not harm."""
        if not names:
            return
        groups = [group for _, facts in self.parts for group in _groups(facts)]
        chunks = (group.column(at) for group in groups for at in range(group.num_columns))
        n_stored = sum(c.total_uncompressed_size for c in chunks if c.path_in_schema in names)
        check_expansion(n_stored, self.n_bytes)
        n_at_once, n_expanded = allowed_bytes(self.n_bytes) // max(n_stored, 1), 0
        for file in self._open_each():
            for batch in file.iter_batches(min(n_at_once, 1 << 16), columns=[*names]):
                plain = (getattr(c, "dictionary_decode", lambda c=c: c)() for c in batch.columns)
                n_expanded += sum(column.nbytes for column in plain)
                check_expansion(n_expanded, self.n_bytes)

    def read(self, names: list[str]) -> Any:
        tables = [file.read(names).select(names) for file in self._open_each()]
        return self.arrow.concat_tables(tables, promote_options="permissive")

    def read_head(self) -> Any:
        n_rows = max(_FEWEST_ROWS_JUDGED, _CELLS_JUDGED // len(self.schema))
        for file in self._open_each():
            for batch in file.iter_batches(n_rows, columns=self.flat):
                return self.arrow.Table.from_batches([batch])
        raise ValueError("it holds no rows")


def _groups(facts: Any) -> list[Any]:
    return [facts.row_group(at) for at in range(facts.num_row_groups)]


@contextmanager
def _opening(path: Path) -> Iterator[_Source]:
    path.stat()  # A file that is absent is not damaged.
    with parsing(path, "a Parquet file"):
        paths = find_parts(path) if path.is_dir() else [path]
        folders = (name for part in paths if part != path for name in part.relative_to(path).parts)
        if keys := {name.partition("=")[0] for name in folders if "=" in name}:
            warn(ReadWarning, f"set aside what the folders' names say of {listed(sorted(keys))}")
        yield _Source(paths)


def read_parquet(path: Path, *, wanted: Wanted, row_names: bool | None = None) -> Matrix:
    with _opening(path) as source:
        stored = (source.schema.pandas_metadata or {}).get("index_columns", [])
        index = [name for name in stored if name in source.flat]
        # After filtering, pandas saves the rows' old numbers. Names in a column come before those.
        is_leftover = all(name in source.numeric and _UNNAMED_INDEX.match(name) for name in index)
        fields = [name for name in source.schema.names if name not in stored]
        head = source.read_head()
        cells_of = cache(
            lambda at: (
                ["" if cell is None else str(cell) for cell in head[fields[at]].to_pylist()]
                if fields[at] in source.flat
                else []
            )
        )
        coded = {} if wanted.levels is None else _read_categories(source, fields)
        is_data = source.numeric | coded.keys()
        judged = Head(fields, range(len(fields)), cells_of, lambda at: fields[at] not in is_data)
        row_names = False if row_names is None and fields and fields[0] in coded else row_names
        choice = choose_columns(judged, row_names, wanted, has_index=not is_leftover)
        if not choice.number_columns:
            raise ValueError("it holds no column of numbers")
        rows: Names | None
        if choice.name_column is not None and fields[choice.name_column] in source.flat:
            rows = _read_names(source, fields[choice.name_column])
        else:
            rows = _read_index(source, index)
        kept = [fields[at] for at in choice.number_columns]
        with following(path, len(kept), "column") as advance:
            numbers = [name for name in kept if name not in coded]
            values = _read_numbers(source, numbers, advance)
            if len(numbers) < len(kept):
                columns = iter(values.T)
                values = np.transpose([coded[x][0] if x in coded else next(columns) for x in kept])
            matrix = Matrix(values, rows, _restore_titles(head, kept))
        if wanted.levels is not None:
            pairs = zip(matrix.column_names, kept, strict=True)
            for name, own in ((name, coded[field][1]) for name, field in pairs if field in coded):
                if isinstance(own, Spelling):
                    own.tell(name)
                else:
                    wanted.levels[name] = own
    warn_of_each(choice.remarks)
    return without_summaries(matrix, keep_columns=wanted.columns is not None)


def _read_categories(
    source: _Source, fields: list[str]
) -> dict[str, tuple[Floats, pd.Index | Spelling]]:
    """``read_texts`` of each column of text whose values repeat, or have a unit or bounds."""
    found = {}
    for name in (name for name in fields if name in source.flat and name not in source.numeric):
        column = source.read([name]).to_pandas(ignore_metadata=True)[name]
        if pd.api.types.infer_dtype(column) in ("string", "categorical"):
            codes, own = read_texts(column)
            is_spelled = isinstance(own, Spelling) and bool(own.unit or own.bounds)
            if is_spelled or (isinstance(own, pd.Index) and 2 * len(own) <= column.count()):
                found[name] = codes, own
    return found


def _read_names(source: _Source, field: str) -> Names:
    names: Names = pd.Index(source.read([field]).to_pandas(ignore_metadata=True)[field])
    return names


def _read_index(source: _Source, fields: list[str]) -> Names | None:
    """pandas keeps a range of numbers in the metadata alone, which holds for one part only."""
    if not fields and len(source.parts) > 1:
        return None
    carrier = fields or source.flat[:1]
    names: Names = source.read(carrier).to_pandas().index
    return names


def _restore_titles(head: Any, fields: list[str]) -> Names:
    """Parquet's titles are text, and pandas notes which were numbers or tuples."""
    titles: Names = head.select(fields).slice(0, 0).to_pandas().columns
    return titles


def _read_numbers(source: _Source, fields: list[str], advance: Callable[[int], object]) -> Any:
    """A few columns at a time, so that no second copy of the whole is made."""
    step = max(1, _CELLS_AT_ONCE // source.n_rows)
    values: NDArray[Any] = np.empty((0, 0), dtype=bool)
    for start in range(0, len(fields), step):
        table = source.read(fields[start : start + step])
        columns = [_as_numbers(source, column) for column in table.columns]
        dtype = np.result_type(values.dtype, *{column.dtype for column in columns})
        if not start:
            values = np.empty((len(table), len(fields)), dtype, order="F")
        values = values.astype(dtype, copy=False)
        for at, column in enumerate(columns, start):
            values[:, at] = column
        advance(len(columns))
    return values


def _as_numbers(source: _Source, column: Any) -> NDArray[Any]:
    """Decimals, and booleans with gaps, would become objects."""
    is_plain = source.arrow.types.is_primitive(column.type) and not column.null_count
    numbers: NDArray[Any] = (column if is_plain else column.cast("float64", safe=False)).to_numpy()
    return numbers


@contextmanager
def parquet_lines(path: Path) -> Iterator[Iterator[str]]:
    """The table as text, for the readers of lists of items."""
    with _opening(path) as source:
        fields = [name for name in source.flat if not _UNNAMED_INDEX.match(name)]
        frame = source.read(fields).to_pandas(ignore_metadata=True, integer_object_nulls=True)
        text = frame.to_csv(sep="\t", index=False, lineterminator="\r\n")
        yield io.StringIO(text, newline="")
