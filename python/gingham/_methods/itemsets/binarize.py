"""Turns measurements into items."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gingham._data.matrix import Matrix, as_matrix
from gingham._data.names import as_names, join_levels
from gingham._data.values import Floats, Sparse, Values, ones_at, stored
from gingham._data.zscores import Sides, ZScore, standardize
from gingham._methods.itemsets.transactions import find_ones, find_other_values
from gingham._util.errors import DataWarning, LimitError, ParameterError, warn
from gingham._util.parameters import check_choice, check_number, is_auto
from gingham._util.types import MatrixLike
from gingham._util.wording import Parameter

Scheme: TypeAlias = Literal["signed", "absolute", "ternary"]

_STATES = {"signed": ("up", "down"), "ternary": ("up", "down", "unchanged")}
_SIGN_OF_STATE = np.array([1, -1, 0], dtype=np.int8)
_MAX_DENSE_CELLS = 1 << 27


def binarize(
    X: MatrixLike,
    *,
    normalize: Sides | Literal["auto"] | None = "auto",
    binarize: Scheme | None = "signed",
    threshold: float | Literal["auto"] = "auto",
    percentile: float | None = None,
) -> Matrix:
    """The items that :class:`ItemsetBiclustering` would mine, as a sparse boolean matrix.

    The parameters are that estimator's. With ``"absolute"`` the columns are those of ``X``.
    Otherwise each becomes two or three in a row, named ``(name, "up")``, ``(name, "down")`` and,
    with ``"ternary"``, ``(name, "unchanged")``.

    >>> import gingham as gh
    >>> items = gh.binarize([[2.0, -3.0], [0.5, 2.0]], normalize=None, threshold=1)
    >>> items.values.toarray().astype(int).tolist()
    [[1, 0, 0, 1], [0, 0, 1, 0]]
    """
    matrix = as_matrix(X)
    binarizer, items = Binarizer.fit(matrix, normalize, binarize, threshold, percentile)
    names = matrix.column_names
    if states := _STATES.get(binarizer.scheme or ""):
        levels = [names.to_flat_index().repeat(len(states)), as_names(states * len(names))]
        names = join_levels(levels, [names.name, "state"])
    return Matrix(items.ones, matrix.row_names, names)


@dataclass(frozen=True)
class Items:
    """Which items each row has, and the magnitude of the cell behind each stored one."""

    ones: Sparse
    weights: Floats


@dataclass(frozen=True)
class Binarizer:
    """The preprocessing that a fit settled on, which new rows go through as well."""

    sides: Sides | None
    scheme: Scheme | None
    threshold: float | None = None
    column_scale: ZScore | None = None

    @classmethod
    def fit(
        cls,
        matrix: Matrix,
        sides: Sides | Literal["auto"] | None,
        scheme: Scheme | None,
        threshold: object,
        percentile: object,
    ) -> tuple[Binarizer, Items]:
        check_choice("normalize", sides, ("auto", "both", "rows", "columns", None))
        check_choice("binarize", scheme, ("signed", "absolute", "ternary", None))
        cut = None if threshold is None or is_auto(threshold) else threshold
        if cut is not None and percentile is not None:
            raise ParameterError(
                "give either ",
                Parameter("threshold"),
                " or ",
                Parameter("percentile"),
                ", not both",
            )
        cut = None if cut is None else check_number("threshold", cut, 0)
        rank = None if percentile is None else check_number("percentile", percentile, 0, 100)
        if sides == "auto":
            is_told = scheme != "signed" or cut is not None or rank is not None
            sides, scheme = "both", scheme if is_told or not _is_binary(matrix) else None
        if scheme is None:
            if cut is not None or rank is not None:
                warn(
                    DataWarning,
                    "with ",
                    Parameter("binarize", None),
                    " there is no threshold to set, so the given one is unused",
                )
            return cls(None, None), cls(None, None).apply(matrix)

        if sides is not None and _is_binary(matrix):
            warn(
                DataWarning,
                "the matrix holds only 0 and 1, and normalising can turn zeros into items; to "
                "mine the ones as they are, use ",
                Parameter("binarize", None),
            )
        values, column_scale = cls(sides, scheme)._normalize(matrix)
        if cut is None:
            cut = _choose_threshold(values) if rank is None else _percentile(values, rank)
        fitted = cls(sides, scheme, cut, column_scale)
        return fitted, fitted._cut(values, cut)

    def apply(self, matrix: Matrix) -> Items:
        if self.threshold is None:
            ones = find_ones(matrix).copy()
            return Items(ones, np.ones(ones.nnz))
        return self._cut(self._normalize(matrix)[0], self.threshold)

    @property
    def n_states(self) -> int:
        """How many items each column of the matrix gives."""
        return len(_STATES.get(self.scheme or "", ("present",)))

    def describe(self, items: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.int8]]:
        """The column and the sign that each of ``items`` stands for."""
        columns, states = np.divmod(items, self.n_states)
        return columns, _SIGN_OF_STATE[states] * np.int8(self.n_states > 1)

    def to_signs(self, items: Items) -> Sparse:
        """A column for each of the matrix's: 1 where it is up or present, and -1 if down."""
        ones = items.ones
        columns, signs = self.describe(ones.indices.astype(np.intp))
        shape = ones.shape[0], ones.shape[1] // self.n_states
        return sparse.csr_array((signs + (self.n_states == 1), columns, ones.indptr), shape=shape)

    def _normalize(self, matrix: Matrix) -> tuple[Values, ZScore | None]:
        values = matrix.values
        if isinstance(values, np.ndarray):
            # One layout and type, so that the sums round alike for every kind of input.
            dense = np.array(values, dtype=np.float64, order="C")
        elif self.sides is None and self.scheme != "ternary":
            return values.astype(np.float64), None
        else:
            dense = self._densify(values)
        return dense, standardize(dense, self.sides, self.column_scale) if self.sides else None

    def _densify(self, values: Sparse) -> Floats:
        step, remedy = (
            (
                Parameter("binarize", "ternary"),
                (Parameter("binarize", "signed"), " with ", Parameter("normalize", None)),
            )
            if self.scheme == "ternary"
            else (Parameter("normalize", self.sides), Parameter("normalize", None))
        )
        advice = (
            remedy,
            " keeps it sparse, as does ",
            Parameter("binarize", None),
            " for zeros and ones",
        )
        if math.prod(values.shape) > _MAX_DENSE_CELLS:
            raise LimitError(
                step,
                f" would make a sparse matrix of {math.prod(values.shape):,} cells dense, and "
                f"the limit is {_MAX_DENSE_CELLS:,}; ",
                advice,
            )
        warn(DataWarning, step, " makes the sparse matrix dense; ", advice)
        return np.asarray(values.astype(np.float64).toarray())

    def _cut(self, values: Values, threshold: float) -> Items:
        cells = stored(values)
        is_item = (
            ~np.isnan(cells)
            if self.scheme == "ternary"
            else (cells > threshold) | (cells < -threshold)
        )
        if isinstance(values, np.ndarray):
            indptr, columns = np.append(0, np.cumsum(is_item.sum(axis=1))), np.nonzero(is_item)[1]
        else:
            indptr = np.append(0, np.cumsum(is_item))[values.indptr]
            columns = values.indices[is_item].astype(np.intp)
        chosen = cells[is_item]
        weights = np.abs(chosen)
        if self.n_states > 1:
            columns = columns * self.n_states + np.where(weights > threshold, chosen < 0, 2)
        return Items(ones_at(indptr, columns, values.shape[1] * self.n_states), weights)


def _is_binary(matrix: Matrix) -> bool:
    cells = stored(matrix.values)
    return cells.size > 1 and bool((cells == 1).any()) and not find_other_values(matrix).any()


def _choose_threshold(values: Values) -> float:
    """Leave an eighth of the cells as items, or more to give a column eight, but at most half."""
    share = min(1 / 2, max(1 / 8, 8 / values.shape[0]))
    threshold = _percentile(values, 100 * (1 - share))
    cells = stored(values)
    if not ((cells > threshold).any() or (cells < -threshold).any()):
        magnitudes = np.abs(cells)
        # The largest magnitudes are all tied, as in a matrix of zeros and ones.
        return float(magnitudes.max(initial=0.0, where=magnitudes < threshold))
    return threshold


def _percentile(values: Values, percentile: float) -> float:
    """NumPy's percentile of the known magnitudes, counting a sparse matrix's unstored zeros."""
    cells = stored(values)
    magnitudes, n_known = np.abs(cells).ravel(), cells.size - int(np.isnan(cells).sum())
    n_unstored = math.prod(values.shape) - cells.size
    position = max(0, n_known + n_unstored - 1) * percentile / 100 - n_unstored
    if not n_known or position <= -1:
        return 0.0
    below, above = math.floor(position), math.ceil(position)
    # NaN goes last. NumPy partitions about one place far faster than about two.
    magnitudes.partition(above)
    low = magnitudes[: below + 1].max(initial=0.0)
    return float(low + (position - below) * (magnitudes[above] - low))
