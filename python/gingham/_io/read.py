"""Reads matrices from files."""

import inspect
import io
import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from gingham._data.matrix import Matrix
from gingham._io.files import STANDARD_INPUT, naming, plain_suffix, reading
from gingham._io.formats import FORMATS, Format, format_by_content, format_by_name
from gingham._io.progress import showing_progress
from gingham._io.tables.columns import Wanted
from gingham._util.errors import ParameterError, ParameterTypeError, ReadWarning, warn
from gingham._util.parameters import check_choice, check_flag
from gingham._util.types import PathLike
from gingham._util.wording import Parameter, listed, shown

_ENCODING = "utf-8"


def read(
    path: PathLike,
    format: str | None = None,
    transpose: bool = False,
    *,
    header: bool | None = None,
    row_names: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
    layer: str | None = None,
    gene_symbols: bool = False,
    feature_type: str | None = None,
    encoding: str = _ENCODING,
    columns: Iterable[Hashable] | None = None,
    drop_columns: Iterable[Hashable] | None = None,
    verbose: bool = False,
) -> Matrix:
    """Read a matrix as its file stores it. Text may be plain, ``.gz``, ``.bz2`` or ``.xz``.

    Columns that only describe the rows, such as a gene's length, are set aside with a warning. So
    are rows that sum up the others.

    Parameters
    ----------
    path : path
        A file; a 10x, Zarr or Parquet folder; or ``"-"`` for text on standard input.
    format : str, optional
        One of ``"table"``, ``"xlsx"``, ``"gct"``, ``"pcl"``, ``"cdt"``, ``"geo"``, ``"soft"``,
        ``"mtx"``, ``"10x"``, ``"h5ad"``, ``"zarr"``, ``"parquet"``, ``"npy"``, ``"npz"``,
        ``"fimi"``, ``"basket"``, ``"long"`` and ``"gmt"``. ``"csv"`` and ``"tsv"`` mean
        ``"table"``. By default the file's name or first line tells, and anything else is a table.
    transpose : bool, default=False
        Whether to swap rows and columns, as a file with genes in its rows needs.
    header, row_names : bool, optional
        Whether the first row, and the first column, hold names. By default the file tells.
    decimal : {".", ","}, optional
        The decimal mark. By default the file tells.
    sheet : str, optional
        The name of a workbook's sheet. By default, the first that is visible and not empty.
    layer : str, optional
        The layer of an AnnData to read in place of ``X``, or ``"raw"`` for ``raw.X``.
    gene_symbols : bool, default=False
        Whether to name the genes of 10x data by their symbols, not their ids.
    feature_type : str, optional
        The features of 10x data to keep, such as ``"Antibody Capture"``, or ``"all"``. Of mixed
        types the default is ``"Gene Expression"``.
    encoding : str, default="utf-8"
        Of a text file, such as ``"cp1252"`` or ``"utf-16"``.
    columns : list, optional
        The file's columns to read as data, in this order, by title or by position from 0. For a
        long table they are its id, its item and perhaps its value.
    drop_columns : list, optional
        Columns to leave out, beside those that are set aside anyway.
    verbose : bool, default=False
        Whether to show the progress of a long reading.

    Raises
    ------
    ValueError
        If the file is faulty or ambiguous. The message names the place and the remedy.
    LimitError
        If the file declares over 20 million rows or columns, or expands far beyond its size.
    """
    if not isinstance(path, str | os.PathLike):
        raise ParameterTypeError(
            Parameter("path"), f" must be the name of a file, not {shown(path)}"
        )
    check_choice("format", format, (*FORMATS, None))
    check_choice("decimal", decimal, (".", ",", None))
    check_flag("transpose", transpose)
    for name, flag in (("header", header), ("row_names", row_names)):
        check_flag(name, False if flag is None else flag)
    for name, text in (("sheet", sheet), ("layer", layer), ("feature_type", feature_type)):
        if not isinstance(text, str | None):
            raise ParameterTypeError(Parameter(name), f" must be a name, not {shown(text)}")
    with showing_progress(check_flag("verbose", verbose)):
        return read_with_format(
            path,
            format,
            transpose,
            header=header,
            row_names=row_names,
            decimal=decimal,
            sheet=sheet,
            layer=layer,
            gene_symbols=check_flag("gene_symbols", gene_symbols) or None,
            feature_type=feature_type,
            encoding=encoding,
            columns=columns,
            drop_columns=drop_columns,
        )[0]


def read_with_format(
    path: PathLike,
    format: str | None = None,
    transpose: bool | None = None,
    *,
    encoding: str = _ENCODING,
    columns: Iterable[Hashable] | None = None,
    drop_columns: Iterable[Hashable] | None = None,
    levels: dict[Hashable, pd.Index] | None = None,
    **options: Any,
) -> tuple[Matrix, Format]:
    """What ``read`` gives, and the format that the file had. Options that are None are unset.

    With ``transpose=None``, genes go in columns if the format says that it has them in rows.
    Given ``levels``, a table's columns of categories are read as numbers, and it gets their levels.
    """
    _check_encoding(encoding)
    wanted = Wanted(
        _as_titles("columns", columns), _as_titles("drop_columns", drop_columns) or (), levels
    )
    given = {name: value for name, value in options.items() if value is not None}
    found = format_by_name(Path(path)) if format is None else FORMATS[format]
    if found is None or found.is_text:
        with open_lines(path, encoding, given) as lines:
            # A pipe can be opened only once, so its first line is put back.
            first = [*islice(lines, 1)]
            found = found or format_by_content("".join(first))
            matrix = found.read(chain(first, lines), **_fit_options(found, given, wanted))
    else:
        given |= {} if encoding == _ENCODING else {"encoding": encoding}
        with naming(path):
            if os.fspath(path) == STANDARD_INPUT:
                raise ValueError(f"only text is read from there, and {found.title} needs a file")
            given = _fit_options(found, given, wanted)
        matrix = found.read(Path(path), **given)
    if not _takes(found.read, "wanted"):
        with naming(path):
            matrix = wanted.apply(matrix)
    if 0 in matrix.shape:
        with naming(path):
            raise ValueError(f"it holds no values: its shape is {matrix.shape}")
    for side, names in (("row", matrix.row_names), ("column", matrix.column_names)):
        if not names.is_unique:
            repeated = names[names.duplicated()].unique().tolist()
            warn(
                ReadWarning,
                f"the file repeats the {side} names {listed(repeated)}; every {side} is kept",
            )
    if found.has_genes_in_rows if transpose is None else transpose:
        matrix = matrix.transpose()
    _narrow_indices(matrix)
    return matrix, found


def _check_encoding(encoding: object) -> None:
    if not isinstance(encoding, str):
        raise ParameterTypeError(Parameter("encoding"), f" must be a name, not {shown(encoding)}")
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise ParameterError(
            Parameter("encoding"),
            f' is {shown(encoding)}, which is unknown; usual ones are "utf-8", "cp1252" and '
            '"utf-16"',
        ) from None


def _as_titles(parameter: str, titles: Iterable[Hashable] | None) -> list[Hashable] | None:
    if titles is None or isinstance(titles, str):
        return None if titles is None else [titles]
    if not isinstance(titles, Iterable):
        raise ParameterTypeError(
            Parameter(parameter), f" must be a list of titles, not {shown(titles)}"
        )
    return [title.item() if isinstance(title, np.generic) else title for title in titles]


def open_lines(
    path: PathLike, encoding: str | None, given: dict[str, Any]
) -> AbstractContextManager[Iterator[str]]:
    """A workbook or a Parquet file may hold a long table too. It takes its own from ``given``."""
    for holder in FORMATS.values():
        if holder.as_lines is not None and plain_suffix(path) in holder.suffixes:
            own = {name: given.pop(name) for name in [*given] if _takes(holder.as_lines, name)}
            return holder.as_lines(Path(path), **own)
    return reading(path, encoding)


def _takes(function: Callable[..., object], name: str) -> bool:
    return name in inspect.signature(function).parameters


def _fit_options(found: Format, given: dict[str, Any], wanted: Wanted) -> dict[str, Any]:
    for name, value in given.items():
        if not _takes(found.read, name):
            raise ParameterError(
                Parameter(name, value),
                f" does not apply to its format, {found.title}; leave it out",
            )
    return given | {"wanted": wanted} if _takes(found.read, "wanted") else given


def _narrow_indices(matrix: Matrix) -> None:
    values = matrix.values
    if not isinstance(values, np.ndarray) and max(values.nnz, *values.shape) < 2**31:
        values.indices = values.indices.astype(np.int32, copy=False)
        values.indptr = values.indptr.astype(np.int32, copy=False)
