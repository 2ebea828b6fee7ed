"""The options that say how to read and prepare a file, and the reading of it."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click
import pandas as pd

from gingham._cli.messages import is_terminal, note
from gingham._cli.options import Decorator, Setting, together
from gingham._data.lazy import LazyMatrix
from gingham._data.matrix import Matrix
from gingham._data.names import Names, are_positions, find_names
from gingham._data.preprocess import Preparation, prepare
from gingham._io.formats import FORMATS, Format, format_by_name
from gingham._io.omics.anndata import holds_anndata, open_lazily, read_obs
from gingham._io.progress import showing_progress
from gingham._io.read import read_with_format
from gingham._util.wording import counted, listed

if TYPE_CHECKING:
    from distributed import Client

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
    matrix: Matrix | LazyMatrix
    record: dict[str, Any]
    """The file's name under ``file``, and the options that were given, as plain JSON values."""
    format: Format | None = None
    preparation: Preparation = Preparation()
    # By name, for the columns whose cells number their levels.
    levels: dict[Hashable, pd.Index] | None = None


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


def read_file(
    options: dict[str, Any], features: Names | None = None, *, keeps_text: bool = False
) -> Source:
    """Take the reading options out of ``options``, read the file, and say what it held.

    Any but ``file`` may be absent, so a source's record with its path reads the same matrix again.
    Unless told which way the file lies, it puts any ``features`` that it is to have in columns.
    With ``keeps_text``, columns of categories are kept, unless the values are to be changed.
    """
    path = options.pop("file")
    reading, preparing = _take_given(options, READING), _take_given(options, PREPARING)
    with showing_progress(is_terminal()):
        is_as_saved = keeps_text and not preparing and not reading.get("transpose")
        levels: dict[Hashable, pd.Index] | None = {} if is_as_saved else None
        matrix, found = read_with_format(path, levels=levels, **reading)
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
    record |= {"categories": len(levels)} if levels else {}
    return Source(matrix, record, found, preparation, levels)


def open_on_workers(options: dict[str, Any], client: Client) -> Source | None:
    """As ``read_file``, for an h5ad or Zarr file whose cells only the workers read. If they cannot,
    it says why, and leaves ``options`` as they are."""
    path, given = options["file"], _take_given(dict(options), READING + PREPARING)
    found = FORMATS[given["format"]] if "format" in given else format_by_name(path)
    if found not in (FORMATS["h5ad"], FORMATS["zarr"]) or not path.exists():
        return None
    wanted = [name for name, value in given.items() if name not in ("format", "layer") and value]
    wanted += ["stability"] * options.get("stability", False)
    wanted += ["overlap replace"] * (options.get("overlap") == "replace")
    if wanted:
        reason = f"--{wanted[0].replace('_', '-')} needs it here"
    elif not all(client.run(os.path.exists, path.resolve()).values()):
        reason = f"a worker cannot see {path.resolve()}"
    elif matrix := open_lazily(path, given.get("layer"), max(1, sum(client.nthreads().values()))):
        for name in ("file", *READING, *PREPARING):
            options.pop(name, None)
        note(f"Opened {describe_shape(matrix)}, for the workers to read")
        return Source(matrix, {"file": path.name or path.resolve().name, **given}, found)
    else:
        reason = "its values are not stored row by row"
    note(f"Reading the whole file, since {reason}")
    return None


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


def describe_shape(matrix: Matrix | LazyMatrix) -> str:
    sides = zip(matrix.shape, ("sample", "feature"), strict=True)
    return " × ".join(counted(count, noun).replace(",", "") for count, noun in sides)
