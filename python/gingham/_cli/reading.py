"""The options that say how to read and prepare a file, and the reading of it."""

from pathlib import Path
from typing import Any, NamedTuple

import click

from gingham._cli.messages import note
from gingham._cli.options import Setting, together
from gingham._errors import warn
from gingham._matrix import Matrix
from gingham._preprocess import preprocess
from gingham._readers import read_with_format
from gingham._readers.formats import FORMATS, Format
from gingham._text import counted

_READING = (
    "format",
    "transpose",
    "header",
    "row_names",
    "decimal",
    "sheet",
    "layer",
    "gene_symbols",
)
_PREPARING = ("library_size", "log", "most_variable", "standardize")
# These have no --no- form, so False says only that they were not given.
_SWITCHES = ("gene_symbols", "log", "standardize")


class Source(NamedTuple):
    matrix: Matrix
    record: dict[str, Any]
    """The file's name under ``file``, and the options that were given, as plain JSON values."""


reading_options = together(
    click.argument("file", type=click.Path(path_type=Path)),
    click.option(
        "--transpose/--no-transpose",
        default=None,
        help="Whether the file has its features (genes) in rows.",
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
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--layer", metavar="NAME", help="The layer of an h5ad file, or raw."),
    click.option("--gene-symbols", is_flag=True, help="Name 10x genes by symbol, not by id."),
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


def read_file(options: dict[str, Any]) -> Source:
    """Take the reading options out of ``options``, read the file, and say what it held.

    Any but ``file`` may be absent, so a source's record with its path reads the same matrix again.
    """
    return read_source(options, warn_of_genes_in_rows=True)[0]


def read_source(options: dict[str, Any], *, warn_of_genes_in_rows: bool) -> tuple[Source, Format]:
    """What ``read_file`` gives, and the format that the file had."""
    path = options.pop("file")
    reading, preparing = _take_given(options, _READING), _take_given(options, _PREPARING)
    matrix, found = read_with_format(path, **reading)
    note(f"Read {describe_shape(matrix)}")
    if warn_of_genes_in_rows and found.has_genes_in_rows and "transpose" not in reading:
        warn(
            f"{found.title} files keep genes in rows, so the genes were taken as the samples; add "
            "--transpose, or --no-transpose if you mean that"
        )
    if preparing:
        matrix = preprocess(matrix, **preparing)
    if "most_variable" in preparing:
        note(f"Kept {describe_shape(matrix)}")
    record = {"file": path.name or path.resolve().name, **reading, **preparing}
    return Source(matrix, record), found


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
