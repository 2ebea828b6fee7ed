"""What Python needs to know of each divergence: its domain, its bases and its value."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.special import kl_div

from gingham._data.matrix import Matrix, describe_first, refuse_huge_cells
from gingham._data.values import MAX_SCALE, Floats, name_cell, stored
from gingham._util.errors import ParameterError
from gingham._util.wording import Parameter

DivergenceName: TypeAlias = Literal["euclidean", "kl", "itakura-saito", "bernoulli"]


@dataclass(frozen=True)
class Divergence:
    between: Callable[[Floats, Floats], Floats]
    needs: str = "finite values"
    low: float = -math.inf
    high: float = math.inf
    bases: tuple[int, ...] = (2,)

    def admits(self, least: float, greatest: float) -> bool:
        return self.low <= least and greatest <= self.high


_ALL_BASES = (1, 2, 3, 4, 5, 6)
DIVERGENCES = {
    "euclidean": Divergence(lambda z, mean: (z - mean) ** 2, bases=_ALL_BASES),
    "kl": Divergence(kl_div, "values of 0 or more", low=0, bases=_ALL_BASES),
    "itakura-saito": Divergence(
        lambda z, mean: z / mean - np.log(z / mean) - 1, "values above 0", low=math.ulp(0)
    ),
    "bernoulli": Divergence(
        lambda z, mean: kl_div(z, mean) + kl_div(1 - z, 1 - mean), "values from 0 to 1", 0, 1
    ),
}
# OverlappingCoclustering also takes squared error between logarithms.
_DOMAINS = DIVERGENCES | {"log-normal": DIVERGENCES["kl"]}


def check_domain(
    matrix: Matrix,
    name: str,
    least: float,
    greatest: float,
    parameter: str = "divergence",
    offered: Iterable[str] = DIVERGENCES,
) -> None:
    """Raise a ValueError that names a cell outside the domain, and a divergence that would do."""
    divergence = _DOMAINS[name]
    if not divergence.admits(least, greatest):
        others = [other for other in offered if _DOMAINS[other].admits(least, greatest)]
        remedy = tuple(part for other in others for part in (" or ", Parameter(parameter, other)))
        reason = "but ", Parameter(parameter, name), f" needs {divergence.needs}; use ", remedy[1:]
        cells = stored(matrix.values)
        is_outside = (cells < np.float64(divergence.low)) | (cells > divergence.high)
        cell = describe_first(matrix, is_outside) or f"{_name_unstored_cell(matrix)} is 0"
        # scikit-learn's checks look for the first words.
        raise ParameterError("Negative values in data: " * (least < 0), f"{cell}, ", reason)
    if max(-least, greatest) > MAX_SCALE:
        refuse_huge_cells(matrix)
    if 0 < max(-least, greatest) < 1 / MAX_SCALE:
        raise ValueError(f"no value is as large as {1 / MAX_SCALE:g}; rescale the matrix")


def _name_unstored_cell(matrix: Matrix) -> str:
    values = matrix.values
    assert not isinstance(values, np.ndarray)
    row = int(np.argmin(np.diff(values.indptr)))
    taken = values.indices[values.indptr[row] : values.indptr[row + 1]]
    column = int(np.setdiff1d(np.arange(len(taken) + 1), taken)[0])
    return name_cell(matrix.row_names, matrix.column_names, row, column)
