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


@dataclass(frozen=True)
class ZScore:
    """The mean and deviation along an axis, once a power of two has brought the values near 1."""

    exponent: NDArray[Any]
    mean: Floats
    deviation: Floats

    @classmethod
    def of(cls, values: Floats, axis: int, least_peak: float = 0.0) -> ZScore:
        known = ~np.isnan(values)
        count = np.maximum(known.sum(axis, keepdims=True), 1)
        peak = np.fmax.reduce(np.abs(values), axis, keepdims=True, initial=least_peak)
        exponent = -np.frexp(peak)[1]
        work = np.ldexp(values, exponent)
        # Measured from one of its own values, a constant row or column sums to exactly zero.
        top = np.fmax.reduce(work, axis, keepdims=True, initial=-1.0)
        work -= top
        offset = work.sum(axis, keepdims=True, where=known) / count
        work -= offset
        deviation = np.sqrt(np.square(work, out=work).sum(axis, keepdims=True, where=known) / count)
        return cls(
            exponent, top + offset, np.where(deviation < _LEAST_DEVIATION, np.inf, deviation)
        )

    def apply(self, values: Floats) -> None:
        np.ldexp(values, self.exponent, out=values)
        values -= self.mean
        values /= self.deviation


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
