"""The options that commands share, and the reading of their file."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any, TypeAlias

import click

from gingham._cli.messages import note
from gingham._itemsets.query import DEFAULT_MAX_BYTES
from gingham._matrix import Matrix
from gingham._readers import FORMATS, read
from gingham._readers.gmt import GeneSet, as_gene_sets
from gingham._results.enrichment import choose_axis
from gingham._text import counted

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


class Setting(click.ParamType[Any]):
    """A number, kept as an integer if it is typed as one, or one of a few words."""

    name = "number"

    def __init__(self, *words: str, percent: bool = False) -> None:
        self.words, self.percent = words, percent

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return "|".join(("N", *self.words))

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = str(value).strip().lower()
        if text in self.words:
            return None if text == "none" else text
        try:
            if self.percent and text.endswith("%"):
                return float(text[:-1]) / 100
            return int(text) if text.lstrip("+-").isdecimal() else float(text)
        except ValueError:
            self.fail(f"{value!r} is not {' or '.join(('a number', *self.words))}", param, ctx)


def _together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(decorators), command)


reading_options = _together(
    click.argument("file", type=click.Path(path_type=Path)),
    click.option("--transpose", is_flag=True, help="The file has its features (genes) in rows."),
    click.option(
        "--format",
        type=click.Choice(FORMATS, case_sensitive=False),
        help="By default .dat and .fimi files are FIMI, and others are tables.",
    ),
    click.option("--header/--no-header", default=None, help="Whether the first row holds names."),
    click.option(
        "--row-names/--no-row-names", default=None, help="Whether the first column holds names."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The table's decimal mark."),
)

out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the full results to this folder.",
)

jobs_option = click.option(
    "--jobs", "n_jobs", type=int, metavar="N", help="Threads.  [default: all CPUs]"
)

running_options = _together(
    out_option,
    jobs_option,
    click.option(
        "--seed",
        type=click.IntRange(min=0),
        default=0,
        metavar="N",
        help="For methods that use chance. Mining uses none.",
    ),
)

result_options = _together(
    click.option(
        "--gene-sets",
        type=click.Path(path_type=Path),
        metavar="GMT",
        help="Test each co-cluster against these gene sets.",
    ),
    click.option(
        "--top", type=click.IntRange(min=0), default=15, metavar="N", help="Rows to print."
    ),
)

min_support_option = click.option(
    "--min-support",
    type=Setting("auto", percent=True),
    default="auto",
    show_default=True,
    help="The fewest samples: a count (5) or a share (0.05 or 5%).",
)

tolerance_options = _together(
    *(
        click.option(
            f"--{side}-tolerance",
            type=Setting(percent=True),
            default="0",
            help=f"The largest share of zeros in each {noun} of a block.",
        )
        for side, noun in (("row", "sample"), ("column", "feature"))
    )
)

max_bytes_option = click.option(
    "--max-bytes",
    type=Setting("none"),
    default=str(DEFAULT_MAX_BYTES),
    show_default=True,
    help="The most memory for the mined sets.",
)


def read_file(options: dict[str, Any]) -> Matrix:
    """Take the reading options out of ``options``, read the file, and say what it held."""
    names = ("format", "transpose", "header", "row_names", "decimal")
    matrix = read(options.pop("file"), **{name: options.pop(name) for name in names})
    note(f"Read {describe_shape(matrix)}")
    return matrix


def read_inputs(options: dict[str, Any]) -> tuple[Matrix, list[GeneSet] | None]:
    """The matrix and any gene sets. Sets that match no name fail now, and not after the fit."""
    path = options.pop("gene_sets")
    sets = None if path is None else as_gene_sets(path)
    matrix = read_file(options)
    if sets:
        choose_axis(matrix.row_names, matrix.column_names, sets, None)
    return matrix, sets


def describe_shape(matrix: Matrix) -> str:
    sides = zip(matrix.shape, ("sample", "feature"), strict=True)
    return " × ".join(counted(count, noun).replace(",", "") for count, noun in sides)
