"""Reads matrices from files."""

import inspect
import os
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

import numpy as np

from gingham._errors import warn
from gingham._files import PathLike, naming, reading
from gingham._matrix import Matrix
from gingham._parameters import check_choice, check_flag
from gingham._readers.formats import FORMATS, Format, format_by_content, format_by_name
from gingham._text import listed, shown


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
) -> Matrix:
    """Read a matrix as its file stores it. Text is UTF-8, plain or as ``.gz``, ``.bz2`` or ``.xz``.

    Parameters
    ----------
    path : path
        A file, or a 10x folder.
    format : str, optional
        One of ``"table"``, ``"xlsx"``, ``"gct"``, ``"pcl"``, ``"cdt"``, ``"geo"``, ``"mtx"``,
        ``"10x"``, ``"h5ad"``, ``"parquet"``, ``"npy"``, ``"npz"``, ``"fimi"``, ``"basket"``,
        ``"long"`` and ``"gmt"``. ``"csv"`` and ``"tsv"`` mean ``"table"``. By default the file's
        name or first line tells, and anything else is a table.
    transpose : bool, default=False
        Whether to swap rows and columns, as a file with genes in its rows needs.
    header, row_names : bool, optional
        Whether the first row, and the first column, hold names. By default the file tells.
    decimal : {".", ","}, optional
        The decimal mark. By default the file tells.
    sheet : str, optional
        The name of a workbook's sheet. By default, the first that is visible and not empty.
    layer : str, optional
        The layer of an h5ad file to read in place of ``X``, or ``"raw"`` for ``raw.X``.
    gene_symbols : bool, default=False
        Whether to name the genes of 10x data by their symbols, not their ids.

    Raises
    ------
    ValueError
        If the file is faulty or ambiguous. The message names the place and the remedy.
    LimitError
        If the file declares over 20 million rows or columns, or far more values than it can hold.
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be the name of a file, not {shown(path)}")
    check_choice("format", format, (*FORMATS, None))
    check_choice("decimal", decimal, (".", ",", None))
    check_flag("transpose", transpose)
    for name, flag in (("header", header), ("row_names", row_names)):
        check_flag(name, False if flag is None else flag)
    for name, text in (("sheet", sheet), ("layer", layer)):
        if not isinstance(text, str | None):
            raise TypeError(f"{name} must be a name, not {shown(text)}")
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
    )[0]


def read_with_format(
    path: PathLike, format: str | None = None, transpose: bool = False, **options: Any
) -> tuple[Matrix, Format]:
    """What ``read`` gives, and the format that the file had. Options that are None are unset."""
    given = {name: value for name, value in options.items() if value is not None}
    found = format_by_name(Path(path)) if format is None else FORMATS[format]
    if found is None or found.is_text:
        # A pipe can be opened only once, so its first line is put back.
        with reading(path) as file:
            first = [*islice(file, 1)]
            found = found or format_by_content("".join(first))
            _check_options(found, given)
            matrix = found.read(chain(first, file), **given)
    else:
        with naming(path):
            _check_options(found, given)
        matrix = found.read(Path(path), **given)
    if 0 in matrix.shape:
        with naming(path):
            raise ValueError(f"it holds no values: its shape is {matrix.shape}")
    for side, names in (("row", matrix.row_names), ("column", matrix.column_names)):
        if not names.is_unique:
            repeated = names[names.duplicated()].unique().tolist()
            warn(f"the file repeats the {side} names {listed(repeated)}; every {side} is kept")
    _narrow_indices(matrix)
    return matrix.transpose() if transpose else matrix, found


def _check_options(found: Format, given: dict[str, Any]) -> None:
    for name, value in given.items():
        if name not in inspect.signature(found.read).parameters:
            setting = f'{name}="{value}"' if isinstance(value, str) else f"{name}={value}"
            raise ValueError(f"{setting} does not apply to its format, {found.title}; leave it out")


def _narrow_indices(matrix: Matrix) -> None:
    values = matrix.values
    if not isinstance(values, np.ndarray) and max(values.nnz, *values.shape) < 2**31:
        values.indices = values.indices.astype(np.int32, copy=False)
        values.indptr = values.indptr.astype(np.int32, copy=False)
