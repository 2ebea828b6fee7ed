"""Matrices with known answers."""

import math

import numpy as np
from numpy.typing import NDArray

from gingham._parameters import check_integer, check_number
from gingham._results.biclusters import Biclusters
from gingham._text import shown

__all__ = ["make_overlapping_blocks"]


def make_overlapping_blocks(
    shape: tuple[int, int] = (200, 1000),
    n_clusters: int = 5,
    *,
    block_shape: tuple[int, int] | None = None,
    overlap: float = 0.25,
    signal: float = 10.0,
    noise: float = 1.0,
    shuffle: bool = True,
    random_state: int | np.random.Generator | None = None,
) -> tuple[NDArray[np.float64], Biclusters]:
    """Plant a chain of raised blocks, each overlapping the next, in Gaussian noise.

    Parameters
    ----------
    shape : (int, int), default=(200, 1000)
    n_clusters : int, default=5
        The number of blocks.
    block_shape : (int, int), optional
        By default, such that the blocks would span half of each side if they did not overlap.
    overlap : float, default=0.25
        The share of its rows, and of its columns, that a block has in common with the next.
    signal : float, default=10.0
        The mean of a cell that lies in any block. Elsewhere it is 0.
    noise : float, default=1.0
        The standard deviation of every cell.
    shuffle : bool, default=True
        Whether to shuffle the rows and the columns.
    random_state : int or numpy.random.Generator, optional

    Returns
    -------
    X : numpy.ndarray
    truth : Biclusters

    Examples
    --------
    >>> X, truth = make_overlapping_blocks((60, 90), 3, random_state=0)
    >>> [block.shape for block in truth]
    [(10, 15), (10, 15), (10, 15)]
    """
    sides = _check_shape("shape", shape)
    n_clusters = check_integer("n_clusters", n_clusters, low=0)
    overlap = check_number("overlap", overlap, 0, 1)
    signal, noise = check_number("signal", signal, -math.inf), check_number("noise", noise, 0)
    if block_shape is None:
        sizes = [max(1, side // (2 * max(1, n_clusters))) for side in sides]
    else:
        sizes = _check_shape("block_shape", block_shape)

    generator = np.random.default_rng(random_state)
    masks = []
    for noun, side, size in zip(("rows", "columns"), sides, sizes, strict=True):
        starts = np.arange(n_clusters)[:, None] * (size - round(overlap * size))
        if n_clusters and (needed := starts.max() + size) > side:
            raise ValueError(
                f"the blocks need {needed} {noun}, but shape gives {side}; lower n_clusters or "
                "block_shape, or raise overlap"
            )
        places = generator.permutation(side) if shuffle else np.arange(side)
        masks.append((starts <= places) & (places < starts + size))
    X = signal * (masks[0].T @ masks[1]) + generator.normal(0.0, noise, sides)
    return X, Biclusters(masks[0], masks[1])


def _check_shape(name: str, shape: object) -> list[int]:
    if not isinstance(shape, tuple | list) or len(shape) != 2:
        raise TypeError(f"{name} must be a pair, (rows, columns), not {shown(shape)}")
    return [check_integer(f"each side of {name}", side) for side in shape]
