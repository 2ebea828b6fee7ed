"""The options that say how to read and prepare a file, and the reading of it."""

import csv
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import click
import pandas as pd

from gingham._cli.messages import is_terminal, note
from gingham._cli.options import Decorator, Setting, together
from gingham._data.matrix import Matrix
from gingham._data.names import Names, are_positions, find_names
from gingham._data.preprocess import Preparation, prepare
from gingham._io.formats import FORMATS, Format
from gingham._io.omics.anndata import holds_anndata, read_obs
from gingham._io.progress import showing_progress
from gingham._io.read import read_with_format
from gingham._util.wording import counted, listed

READING = (
    "format",
    "transpose",
    "header",
    "row_names",
    "decimal",
    "sheet",
    "layer",
    "gene_symbols",
    "feature_type",
    "encoding",
    "columns",
    "drop_columns",
)
PREPARING = ("library_size", "log", "most_variable", "standardize")
# These have no --no- form, so False says only that they were not given.
_SWITCHES = ("gene_symbols", "log", "standardize")


class Source(NamedTuple):
    matrix: Matrix
    record: dict[str, Any]
    """The file's name under ``file``, and the options that were given, as plain JSON values."""
    format: Format | None = None
    preparation: Preparation = Preparation()


def _split_titles(_: click.Context, __: click.Parameter, lists: tuple[str, ...]) -> Any:
    """A position counts from 0, and stands for a title only where the file has no such one."""
    titles = [title.strip() for row in csv.reader(lists, skipinitialspace=True) for title in row]
    return [int(t) if re.fullmatch("0|[1-9][0-9]*", t) else t for t in titles] or None


def _titles_option(flag: str, help: str) -> Decorator:
    return click.option(flag, multiple=True, callback=_split_titles, metavar="A,B,...", help=help)


file_options = together(
    click.argument("file", type=click.Path(path_type=Path)),
    click.option(
        "--transpose/--no-transpose",
        default=None,
        help="Whether the file has its features (genes) in rows.  [default: as its format says]",
    ),
    click.option(
        "--format",
        type=click.Choice([*FORMATS], case_sensitive=False),
        metavar="NAME",
        help=f"One of {', '.join(FORMATS)}. By default the file's name or first line tells.",
    ),
    click.option("--header/--no-header", default=None, help="Whether the first row holds names."),
    click.option(
        "--row-names/--no-row-names", default=None, help="Whether the first column holds names."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The table's decimal mark."),
    click.option("--encoding", metavar="NAME", help="Of FILE, such as cp1252.  [default: utf-8]"),
    _titles_option("--columns", "The file's columns of data; of a long table, ID,ITEM[,VALUE]."),
    _titles_option("--drop-columns", "Columns of the file to leave out."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--layer", metavar="NAME", help="The layer of an AnnData, or raw."),
    click.option("--gene-symbols", is_flag=True, help="Name 10x genes by symbol, not by id."),
    click.option("--feature-type", metavar="NAME", help="The 10x features to keep, or all."),
)
reading_options = together(
    file_options,
    click.option("--library-size", type=Setting("median"), help="Scale each sample to this total."),
    click.option("--log", is_flag=True, help="Then take log2(1 + x)."),
    click.option(
        "--most-variable",
        type=click.IntRange(min=1),
        metavar="N",
        help="Then keep the N features of the largest variance.",
    ),
    click.option("--standardize", is_flag=True, help="Then turn each feature into z-scores."),
)


def read_file(options: dict[str, Any], features: Names | None = None) -> Source:
    """Take the reading options out of ``options``, read the file, and say what it held.

    Any but ``file`` may be absent, so a source's record with its path reads the same matrix again.
    Unless told which way the file lies, it puts any ``features`` that it is to have in columns.
    """
    path = options.pop("file")
    reading, preparing = _take_given(options, READING), _take_given(options, PREPARING)
    with showing_progress(is_terminal()):
        matrix, found = read_with_format(path, **reading)
    if found.has_genes_in_rows and "transpose" not in reading:
        reading["transpose"] = True
        note(
            f"Transposed the file, since {found.title} files keep genes in rows; --no-transpose "
            "leaves it as it is"
        )
    if features is not None and "transpose" not in reading and _has_in_rows(matrix, features):
        matrix, reading["transpose"] = matrix.transpose(), True
        note("Transposed the file, since it has the fitted features in its rows")
    note(f"Read {describe_shape(matrix)}")
    matrix, preparation = prepare(matrix, **preparing) if preparing else (matrix, Preparation())
    if "most_variable" in preparing:
        note(f"Kept {describe_shape(matrix)}")
    record = {"file": path.name or path.resolve().name, **reading, **preparing}
    return Source(matrix, record, found, preparation)


def _has_in_rows(matrix: Matrix, features: Names) -> bool:
    in_rows, in_columns = (
        0 if are_positions(names) else (find_names(names, features) >= 0).sum()
        for names in (matrix.row_names, matrix.column_names)
    )
    return bool(in_rows > in_columns) and not are_positions(features)


def find_result(path: Path) -> Path:
    return path / "result.json" if path.is_dir() else path


def find_traits(given: Path, file: Path) -> Path | pd.DataFrame:
    """A table's path or, if there is none and ``file`` is an AnnData, columns of its obs."""
    if os.path.lexists(given) or not holds_anndata(file):
        return given
    obs, titles = read_obs(file), [title.strip() for title in str(given).split(",")]
    if absent := [title for title in titles if title not in obs]:
        raise ValueError(
            f"{listed(absent)} is neither a file nor a column of obs, which has "
            f"{listed(obs.columns.tolist(), 10) or 'none'}"
        )
    return obs[titles]


def _take_given(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    values = {name: options.pop(name, None) for name in names}
    return {
        name: value
        for name, value in values.items()
        if value is not None and (value or name not in _SWITCHES)
    }


def describe_shape(matrix: Matrix) -> str:
    sides = zip(matrix.shape, ("sample", "feature"), strict=True)
    return " × ".join(counted(count, noun).replace(",", "") for count, noun in sides)
