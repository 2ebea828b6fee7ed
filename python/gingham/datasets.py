"""Matrices with known answers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gingham._data.values import MAX_SCALE
from gingham._results.biclusters import Biclusters
from gingham._util.errors import LimitError, ParameterError, ParameterTypeError
from gingham._util.parameters import as_list, check_flag, check_integer, check_number, check_seed
from gingham._util.types import Seed
from gingham._util.wording import Message, Parameter, shown

__all__ = ["PlantedViews", "make_overlapping_blocks", "make_views"]

# More than any memory holds, and far less than NumPy's sizes overflow at.
_MAX_CELLS = 10**12


def make_overlapping_blocks(
    shape: tuple[int, int] = (200, 1000),
    n_clusters: int = 5,
    *,
    block_shape: tuple[int, int] | None = None,
    overlap: float = 0.25,
    signal: float = 10.0,
    noise: float = 1.0,
    shuffle: bool = True,
    random_state: Seed = None,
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
    random_state : int, numpy.random.Generator or RandomState, optional

    Returns
    -------
    X : numpy.ndarray
    truth : Biclusters

    Examples
    --------
    >>> import gingham as gh
    >>> X, truth = gh.datasets.make_overlapping_blocks((60, 90), 3, random_state=0)
    >>> [block.shape for block in truth]
    [(10, 15), (10, 15), (10, 15)]
    """
    sides = _check_shape("shape", shape)
    n_clusters = check_integer("n_clusters", n_clusters, low=0)
    overlap = check_number("overlap", overlap, 0, 1)
    signal = check_number("signal", signal, -MAX_SCALE, MAX_SCALE)
    noise, shuffle = check_number("noise", noise, 0, MAX_SCALE), check_flag("shuffle", shuffle)
    _check_size(
        (Parameter("shape"), " and ", Parameter("n_clusters")),
        max(math.prod(sides), n_clusters * max(sides)),
    )
    if block_shape is None:
        sizes = [max(1, side // (2 * max(1, n_clusters))) for side in sides]
    else:
        sizes = _check_shape("block_shape", block_shape)

    generator = _make_generator(random_state)
    masks = []
    for noun, side, size in zip(("rows", "columns"), sides, sizes, strict=True):
        step = size - round(overlap * size) if size <= side else size
        if (needed := max(0, n_clusters - 1) * step + size) > side:
            raise ParameterError(
                f"the blocks need {needed} {noun}, but shape gives {side}; lower ",
                Parameter("n_clusters"),
                " or ",
                Parameter("block_shape"),
                ", or raise overlap",
            )
        starts = np.arange(n_clusters)[:, None] * step
        places = generator.permutation(side) if shuffle else np.arange(side)
        masks.append((starts <= places) & (places < starts + size))
    X = signal * (masks[0].T @ masks[1]) + generator.normal(0.0, noise, sides)
    return X, Biclusters(masks[0], masks[1])


@dataclass(frozen=True, eq=False, kw_only=True)
class PlantedViews:
    """What :func:`make_views` planted.

    Attributes
    ----------
    column_labels : integer array of shape (n_features,)
        Each feature's view, or -1 for noise.
    row_labels : integer array of shape (n_samples, n_views)
    weights, means, covariances : lists with an array for each view
        Shaped as in a full-covariance mixture, on the view's columns in ascending order. If the
        features are not ``correlated``, only the diagonals are given.
    """

    column_labels: NDArray[np.intp]
    row_labels: NDArray[np.intp]
    weights: list[NDArray[np.float64]]
    means: list[NDArray[np.float64]]
    covariances: list[NDArray[np.float64]]


def make_views(
    n_samples: int = 400,
    n_features: int | Iterable[int] = 3,
    n_components: Iterable[int] = (3, 2, 1),
    *,
    n_noise: int = 0,
    separation: float = 3.0,
    correlated: bool = True,
    shuffle: bool = True,
    random_state: Seed = None,
) -> tuple[NDArray[np.float64], PlantedViews]:
    """Set independent Gaussian mixtures side by side, each with its own clusters of the rows.

    Parameters
    ----------
    n_samples : int, default=400
    n_features : int or list of int, default=3
        For every view, or for each.
    n_components : list of int, default=(3, 2, 1)
        For each view.
    n_noise : int, default=0
        Further features, each an independent Gaussian.
    separation : float, default=3.0
        On each feature, a view's means are evenly spaced this many standard deviations apart, in
        a random order. So no feature is idle, and no two components coincide.
    correlated : bool, default=True
        Whether features are correlated within each component, which alone holds together a view
        of one component. Turn it off for wide tables.
    shuffle : bool, default=True
        Whether to shuffle the columns.
    random_state : int, numpy.random.Generator or RandomState, optional

    Returns
    -------
    X : numpy.ndarray
    truth : PlantedViews

    Examples
    --------
    >>> import gingham as gh
    >>> X, truth = gh.datasets.make_views(
    ...     100, [3, 2], [2, 4], n_noise=1, shuffle=False, random_state=0
    ... )
    >>> X.shape, truth.column_labels.tolist(), truth.row_labels.shape
    ((100, 6), [0, 0, 0, 1, 1, -1], (100, 2))
    """
    n_samples, n_noise = check_integer("n_samples", n_samples), check_integer("n_noise", n_noise, 0)
    counts = [check_integer("n_components", n) for n in as_list("n_components", n_components)]
    widths = [check_integer("n_features", n) for n in as_list("n_features", n_features)]
    if len(widths) not in (1, len(counts)):
        raise ParameterError(
            Parameter("n_features"),
            f" is for {len(widths)} views, but ",
            Parameter("n_components"),
            f" {len(counts)}",
        )
    separation = check_number("separation", separation, 0, MAX_SCALE)
    correlated, shuffle = check_flag("correlated", correlated), check_flag("shuffle", shuffle)
    width = max(widths) * len(counts) + n_noise
    _check_size(
        (Parameter("n_samples"), ", n_features, n_components and n_noise"),
        max(n_samples, *counts) * width,
    )

    generator = _make_generator(random_state)
    owners = np.repeat([*range(len(counts)), -1], [*np.resize(widths, len(counts)), n_noise])
    truth = PlantedViews(
        column_labels=generator.permutation(owners) if shuffle else owners,
        row_labels=np.empty((n_samples, len(counts)), np.intp),
        weights=[],
        means=[],
        covariances=[],
    )
    X = generator.standard_normal((n_samples, len(owners)))
    for view, count in enumerate(counts):
        columns = np.flatnonzero(truth.column_labels == view)
        shares = generator.uniform(1, 2, count)
        truth.weights.append(shares / shares.sum())
        labels = truth.row_labels[:, view] = generator.choice(count, n_samples, p=truth.weights[-1])
        levels = np.tile(separation * (np.arange(count) - (count - 1) / 2), (len(columns), 1))
        truth.means.append(generator.permuted(levels, axis=1).T)
        # One factor in each component gives correlations of either sign, from 0.3 to 0.5 in size.
        loadings = generator.uniform(0.55, 0.7, (count, len(columns))) * correlated
        loadings *= generator.choice([-1, 1], loadings.shape)
        X[:, columns] *= np.sqrt(1 - loadings**2)[labels]
        X[:, columns] += loadings[labels] * generator.standard_normal((n_samples, 1))
        X[:, columns] += truth.means[-1][labels]
        truth.covariances.append(_correlations(loadings) if correlated else np.ones(levels.T.shape))
    return X, truth


def _correlations(loadings: NDArray[np.float64]) -> NDArray[np.float64]:
    products = loadings[:, :, None] * loadings[:, None, :]
    return np.where(np.eye(loadings.shape[1], dtype=bool), 1.0, products)


def _make_generator(random_state: Seed) -> np.random.Generator:
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_seed(random_state))


def _check_size(parameters: Message, n_cells: int) -> None:
    if n_cells > _MAX_CELLS:
        raise LimitError(parameters, f" ask for more than {_MAX_CELLS:,} cells; lower them")


def _check_shape(name: str, shape: object) -> list[int]:
    if not isinstance(shape, tuple | list) or len(shape) != 2:
        raise ParameterTypeError(
            Parameter(name), f" must be a pair, (rows, columns), not {shown(shape)}"
        )
    return [check_integer(name, side) for side in shape]
