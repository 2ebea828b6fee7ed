"""``gingham info``."""

import math
from typing import Any

import click
import numpy as np

from gingham._cli.messages import Command
from gingham._cli.reading import describe_shape, read_file, reading_options
from gingham._itemsets.transactions import find_other_values
from gingham._matrix import Matrix
from gingham._names import Names, are_positions
from gingham._text import counted, listed
from gingham._values import stored


@click.command(cls=Command)
@reading_options
def info(**options: Any) -> None:
    """Show what a file holds, as the other commands would read it."""
    matrix = read_file(options).matrix
    facts = {
        "shape": describe_shape(matrix),
        "samples": _describe_names(matrix.row_names),
        "features": _describe_names(matrix.column_names),
        "values": _describe_values(matrix),
        "missing": counted(int(np.isnan(stored(matrix.values)).sum()), "cell"),
    }
    for title, fact in facts.items():
        click.echo(f"{title:<10}{fact}")


def _describe_names(names: Names) -> str:
    return "no names" if are_positions(names) else listed(names.tolist(), 4)


def _describe_values(matrix: Matrix) -> str:
    cells = stored(matrix.values)
    if not find_other_values(matrix).any():
        n_ones = int((cells == 1).sum())
        share = n_ones / math.prod(matrix.shape)
        return f"0 or 1, with {counted(n_ones, 'one')} ({share:.2%} of the cells)"
    known = cells[~np.isnan(cells)]
    with np.errstate(over="ignore", invalid="ignore"):
        return f"from {known.min():g} to {known.max():g}, mean {known.mean():g}"
