"""``gingham itemsets``."""

import math
from typing import Any

import click
from click.core import ParameterSource

import gingham
from gingham._analysis.enrichment import choose_axis
from gingham._cli.job import Job
from gingham._cli.messages import Command, is_terminal, note
from gingham._cli.options import (
    Setting,
    max_bytes_option,
    min_support_option,
    result_options,
    running_options,
    tolerance_options,
)
from gingham._cli.reading import reading_options
from gingham._data.matrix import Matrix
from gingham._data.values import stored
from gingham._io.formats import FORMATS
from gingham._methods.itemsets.transactions import find_other_values, holds_quantities
from gingham._util.wording import counted

_PREPROCESSING = ("normalize", "binarize", "threshold", "percentile")


@click.command(cls=Command, context_settings={"show_default": True})
@reading_options
@click.option(
    "--normalize",
    type=click.Choice(["auto", "both", "rows", "columns", "none"], case_sensitive=False),
    default="auto",
    help="What to turn into z-scores: samples (rows), features (columns), or both in turn.",
)
@click.option(
    "--binarize",
    type=click.Choice(["signed", "absolute", "ternary", "none"], case_sensitive=False),
    default="signed",
    help="Items for up and for down; one for either; or for up, down and unchanged.",
)
@click.option(
    "--threshold", type=Setting("auto"), default="auto", help="The magnitude that makes an item."
)
@click.option(
    "--percentile", type=float, metavar="N", help="Put the threshold at this percentile instead."
)
@min_support_option
@click.option("--min-size", type=Setting("auto"), default="auto", help="The fewest features.")
@tolerance_options
@click.option("--n-clusters", type=Setting("none"), default="100", help="The most to keep.")
@click.option(
    "--max-overlap",
    type=Setting("none", percent=True),
    default="0.25",
    help="Drop a bicluster with more than this share of its cells in a stronger one.",
)
@click.option(
    "--max-q",
    type=Setting("auto", "none"),
    default="auto",
    help="Leave out what chance explains: 0.05, unless a threshold, support or size is given.",
)
@max_bytes_option
@result_options
@running_options
def itemsets(seed: int, **options: Any) -> None:
    """Find overlapping biclusters as closed itemsets.

    FILE is a table or lists transactions. Zeros and ones, and the quantities of a long table, are
    mined as they are.
    """
    job = Job.start(options)
    matrix, sets = job.matrix, job.gene_sets
    if sets and choose_axis(matrix.row_names, matrix.column_names, sets, None) == "rows":
        note("Warning: the genes are being treated as samples; add or drop --transpose")

    source_of = click.get_current_context().get_parameter_source
    is_left_to_us = all(source_of(name) is ParameterSource.DEFAULT for name in _PREPROCESSING)
    if is_left_to_us and not find_other_values(matrix).any():
        note("The values are all 0 or 1, so they are mined as they are")
        options.update(normalize=None, binarize=None)
    elif is_left_to_us and job.source.format is FORMATS["long"] and _are_orders(matrix):
        note("The values are quantities, so every item with one above 0 is mined as present")
        options.update(normalize=None, binarize=None)
    options = {name: None if value == "none" else value for name, value in options.items()}

    model = gingham.ItemsetBiclustering(**options, verbose=is_terminal())
    model.fit(matrix, client=job.client)
    cut = "" if model.threshold_ is None else f"threshold {model.threshold_:.3g}, "
    kind = "tolerant" if model.row_tolerance or model.column_tolerance else "closed"
    note(
        f"Kept {model.n_clusters_:,} of {counted(model.n_itemsets_, f'{kind} itemset')} "
        f"({cut}support {model.min_support_}, size {model.min_size_})"
    )
    job.finish(model)


def _are_orders(matrix: Matrix) -> bool:
    """A long table may instead list a measurement for nearly every pair."""
    is_sparse = stored(matrix.values).size <= 0.75 * math.prod(matrix.shape)
    return is_sparse and holds_quantities(matrix)
