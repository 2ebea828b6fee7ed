"""Z-scores that skip missing cells and survive any scale."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gingham._data.values import Floats

Sides: TypeAlias = Literal["both", "rows", "columns"]

# A deviation below this share of the largest value is rounding error.
_LEAST_DEVIATION = 1e-13
# Rounding lets scores that are equal in exact arithmetic fall on one side of a threshold.
_DECIMALS = 12
_CELLS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class ZScore:
    """The mean and deviation along an axis, once a power of two has brought the values near 1."""

    exponent: NDArray[Any]
    mean: Floats
    deviation: Floats

    @classmethod
    def of(cls, values: Floats, axis: int, least_peak: float = 0.0) -> ZScore:
        top, bottom = (end.reduce(values, axis, keepdims=True) for end in (np.fmax, np.fmin))
        exponent = -np.frexp(np.fmax(np.fmax(top, -bottom), least_peak))[1]
        # Measured from one of its own values, a constant row or column sums to exactly zero.
        top = np.fmax(np.ldexp(top, exponent), -1.0)
        count, offset, squares = np.zeros((3, *top.shape))
        for run in _split_rows(values):
            own = run if axis else slice(None)
            work = _scale(values[run], exponent[own])
            work -= top[own]
            is_missing = np.isnan(work)
            work[is_missing] = 0
            count[own] += values[run].shape[axis] - is_missing.sum(axis, keepdims=True)
            offset[own] += work.sum(axis, keepdims=True)
        offset /= np.maximum(count, 1)
        for run in _split_rows(values):
            own = run if axis else slice(None)
            work = _scale(values[run], exponent[own])
            work -= top[own]
            work -= offset[own]
            work[np.isnan(work)] = 0
            squares[own] += np.square(work, out=work).sum(axis, keepdims=True)
        deviation = np.sqrt(squares / np.maximum(count, 1))
        return cls(
            exponent, top + offset, np.where(deviation < _LEAST_DEVIATION, np.inf, deviation)
        )

    def apply(self, values: Floats) -> None:
        _scale(values, self.exponent, out=values)
        values -= self.mean
        values /= self.deviation


def _split_rows(values: Floats) -> list[slice]:
    """Runs of rows that stay in the cache, and need no fresh memory."""
    step = max(1, _CELLS_AT_ONCE // max(1, values.shape[1]))
    return [slice(start, start + step) for start in range(0, len(values), step)]


def _scale(values: Floats, exponent: NDArray[Any], out: Floats | None = None) -> Floats:
    """As ``np.ldexp``, which is several times slower than a product by the power."""
    if (np.abs(exponent) < 1000).all():
        return np.asarray(np.multiply(values, np.ldexp(1.0, exponent), out=out))
    return np.asarray(np.ldexp(values, exponent, out=out))


def standardize(values: Floats, sides: Sides, columns: ZScore | None = None) -> ZScore | None:
    """Turn ``values`` into z-scores in place, rows first. Constant ones become zeros.

    It returns the scale of the columns, which new rows need as ``columns``.
    """
    if sides != "columns":
        ZScore.of(values, axis=1).apply(values)
    # New rows may lie so far from the fitted scale that they score infinity.
    with np.errstate(over="ignore", invalid="ignore"):
        if sides != "rows":
            columns = columns or ZScore.of(values, axis=0, least_peak=float(sides == "both"))
            columns.apply(values)
        np.round(values, _DECIMALS, out=values)
    return columns
