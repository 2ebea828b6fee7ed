"""Reads matrices from files."""

import os
from typing import Literal

from gingham._errors import warn
from gingham._files import PathLike, plain_suffix, reading
from gingham._matrix import Matrix
from gingham._parameters import check_choice, check_flag
from gingham._readers.fimi import read_fimi
from gingham._readers.table import read_table
from gingham._text import listed, shown

FORMATS = ("table", "csv", "tsv", "fimi")

_FIMI_SUFFIXES = (".dat", ".fimi")
# Read as plain tables, some of these would give wrong numbers without any error.
_OTHER_SUFFIXES = {
    *(".cdt", ".gct", ".gmt", ".h5", ".h5ad", ".json", ".mtx"),
    *(".npy", ".npz", ".parquet", ".pcl", ".xls", ".xlsx", ".zip"),
}


def read(
    path: PathLike,
    format: str | None = None,
    transpose: bool = False,
    *,
    header: bool | None = None,
    row_names: bool | None = None,
    decimal: Literal[".", ","] | None = None,
) -> Matrix:
    """Read a delimited table or a FIMI file, in UTF-8, plain or as ``.gz``, ``.bz2`` or ``.xz``.

    Parameters
    ----------
    path : path
    format : {"table", "fimi"}, optional
        By default ``.dat`` and ``.fimi`` files are FIMI, and others are tables. ``"csv"`` and
        ``"tsv"`` mean ``"table"``, whose separator is found from the file.
    transpose : bool, default=False
        Whether to swap rows and columns, as a file with genes in its rows needs.
    header, row_names : bool, optional
        Whether a table's first row, and its first column, hold names. By default the file tells.
    decimal : {".", ","}, optional
        A table's decimal mark. By default the file tells.

    Raises
    ------
    ValueError
        If the file is faulty or ambiguous. The message names the line and the remedy.
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be the name of a file, not {shown(path)}")
    check_choice("format", format, (*FORMATS, None))
    check_choice("decimal", decimal, (".", ",", None))
    check_flag("transpose", transpose)
    for name, flag in (("header", header), ("row_names", row_names)):
        check_flag(name, False if flag is None else flag)

    suffix = plain_suffix(path)
    with reading(path) as file:
        if format is None and suffix in _OTHER_SUFFIXES:
            raise ValueError(f"{suffix} files are not supported; save the matrix as CSV or TSV")
        if format == "fimi" or (format is None and suffix in _FIMI_SUFFIXES):
            matrix = read_fimi(file)
        else:
            matrix = read_table(file, header, row_names, decimal)
    for side, names in (("row", matrix.row_names), ("column", matrix.column_names)):
        if not names.is_unique:
            repeated = names[names.duplicated()].unique().tolist()
            warn(f"the file repeats the {side} names {listed(repeated)}; every {side} is kept")
    return matrix.transpose() if transpose else matrix
