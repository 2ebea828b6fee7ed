"""``gingham info``."""

import math
from typing import Any

import click
import numpy as np

from gingham._cli.messages import Command
from gingham._cli.reading import describe_shape, read_file, reading_options
from gingham._data.matrix import Matrix
from gingham._data.names import Names, are_positions
from gingham._data.values import stored
from gingham._io.formats import TABLE
from gingham._methods.itemsets.transactions import find_other_values
from gingham._util.wording import counted, listed


@click.command(cls=Command)
@reading_options
def info(**options: Any) -> None:
    """Show what a file holds, as the other commands would read it."""
    matrix, _, found, *_ = read_file(options)
    assert isinstance(matrix, Matrix)
    facts = {} if found is None or found is TABLE else {"format": found.title}
    facts |= {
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
    cells, n_cells = stored(matrix.values), math.prod(matrix.shape)
    known, n_unstored = cells[~np.isnan(cells)], n_cells - cells.size
    if not known.size + n_unstored:
        return "none"
    if not find_other_values(matrix).any():
        n_ones = int((cells == 1).sum())
        return f"0 or 1, with {counted(n_ones, 'one')} ({n_ones / n_cells:.2%} of the cells)"
    ends = [known.min(), known.max(), *([0] if n_unstored else [])]
    with np.errstate(over="ignore", invalid="ignore"):
        mean = known.sum(dtype=np.float64) / (known.size + n_unstored)
    text = f"from {min(ends):g} to {max(ends):g}, mean {mean:g}"
    if isinstance(matrix.values, np.ndarray):
        return text
    n_zeros = n_cells - int(np.count_nonzero(cells))
    return f"{text}; sparse, with {counted(n_zeros, 'zero')} ({n_zeros / n_cells:.2%} of the cells)"
