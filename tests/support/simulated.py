"""Generated matrices whose structure is known."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

import gingham as gh

Array = NDArray[np.float64]
Bits = NDArray[np.bool_]


def make_cells(
    divergence: str, seed: int = 0, shape: tuple[int, int] = (240, 600)
) -> tuple[Array, gh.Biclusters]:
    """Four types with 20 markers each and a response that crosses them, among weak factors."""
    rng, (n_rows, n_columns) = np.random.default_rng(seed), shape
    rows = np.vstack([np.arange(n_rows) % 4 == np.arange(4)[:, None], np.arange(n_rows) % 3 == 0])
    columns = np.arange(n_columns) // 20 == np.arange(5)[:, None]
    activities = np.hstack([rows.T, rng.normal(0, 0.5, (n_rows, 16))])
    value = 3.0 * rows.T @ columns + activities @ rng.normal(0, 0.25, (21, n_columns))
    value += np.add.outer(rng.normal(0, 0.3, n_rows), rng.normal(0, 0.5, n_columns))
    if divergence == "kl":
        X = rng.poisson(np.exp(value + 1) * rng.gamma(8, 1 / 8, shape))
    elif divergence == "bernoulli":
        X = rng.random(shape) < expit(2 * value - 3)
    else:
        X = value + rng.normal(0, 0.4, shape)
    X = np.exp(X) if divergence == "log-normal" else X
    return X.astype(float), gh.Biclusters(rows, columns)


def make_digits(
    rng: np.random.Generator, block_shape: tuple[int, int], digit: int
) -> tuple[Array, gh.Biclusters]:
    """Ten by ten random digits, with one ``digit`` throughout a block."""
    X = rng.integers(10, size=(10, 10)).astype(float)
    rows, columns = (rng.permutation(10) < side for side in block_shape)
    X[np.ix_(rows, columns)] = digit
    return X, gh.Biclusters([rows], [columns])


def make_noisy_blocks(seed: int) -> tuple[Bits, tuple[Bits, Bits]]:
    """A shuffled chain of five 40 × 30 blocks in 300 × 200, with a tenth of all cells flipped."""
    rng, blocks = np.random.default_rng(seed), np.arange(5)[:, None]
    rows, columns = (
        np.isin(rng.permutation(side) - (size - shared) * blocks, np.arange(size))
        for side, size, shared in ((300, 40, 10), (200, 30, 8))
    )
    return (rows.T @ columns) ^ (rng.random((300, 200)) < 0.1), (rows, columns)


def make_wide(seed: int) -> tuple[np.ndarray, gh.datasets.PlantedViews]:
    """173 rows, eight views of two to four clusters, and a quarter of 3,000 features noise."""
    sizes, counts = [282, 282, 281, 281, 281, 281, 281, 281], [2, 3, 4, 2, 3, 4, 2, 3]
    return gh.datasets.make_views(
        173, sizes, counts, n_noise=750, correlated=False, random_state=seed
    )


def make_documents(seed: int) -> tuple[sparse.csr_array, NDArray[np.intp]]:
    """Counts of words that follow Zipf's law, in 300 texts of uneven length on three topics."""
    rng, topics = np.random.default_rng(seed), np.arange(300) % 3
    rates = (1 + 6 * (topics[:, None] == np.arange(900) % 6)) / np.arange(10, 910)
    lengths = rng.lognormal(4.5, 0.4, (300, 1))
    counts = rng.poisson(lengths * rates / rates.sum(axis=1, keepdims=True))
    return sparse.csr_array(counts), topics
