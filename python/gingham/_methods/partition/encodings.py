"""Turns each column into the one or more *parts* that the engine models."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gingham import _core
from gingham._data.values import Floats
from gingham._methods.partition.shapes import Bend, choose_bend, find_normal_scores, find_spikes

# None for a Gaussian, the number of a category's levels, or the scores of ordered ones.
Law: TypeAlias = int | list[float] | None

# Rarer levels of a category share the last. Otherwise its parameters would cost more than it tells.
_MAX_CATEGORIES = 12
# With more values than this, ranks and counts are as good as measurements.
_MAX_ORDERED = 30
# And with up to this many, measurements are no better than ranks.
_MAX_ROUNDED = 12
# In a wide table, a column is kept as it is within this skew, kurtosis and share of one value.
_MOST_SKEW, _MOST_KURTOSIS, _MOST_TIED = 1.0, 5.0, 0.1
_MAX_KNOTS = 512


@dataclass(frozen=True)
class Measured:
    """A Gaussian part and, if some values are spikes, a part that says which of them a cell is."""

    centre: float
    scale: float
    bend: Bend | None = None
    spikes: Floats = field(default_factory=lambda: np.zeros(0))
    has_modes: bool = False

    @classmethod
    def fit(cls, known: Floats, runner: _core.Runner) -> Self:
        spikes = find_spikes(known)
        smooth = known[~np.isin(known, spikes)]
        bend, has_modes = choose_bend(smooth, runner)
        bent = smooth if bend is None else bend.apply(smooth)
        return cls(bent.mean(), bent.std(), bend, spikes, has_modes)

    @property
    def laws(self) -> list[Law]:
        return [None, len(self.spikes) + 1] if len(self.spikes) else [None]

    @property
    def is_plain(self) -> bool:
        return self.bend is None and not len(self.spikes)

    def encode(self, cells: Floats) -> list[Floats]:
        standard = (
            (cells if self.bend is None else self.bend.apply(cells)) - self.centre
        ) / self.scale
        if not len(self.spikes):
            return [standard]
        which = (cells[:, None] == self.spikes) @ np.arange(1.0, len(self.spikes) + 1)
        return [np.where(which > 0, np.nan, standard), np.where(np.isnan(cells), np.nan, which)]

    def decode(self, standard: Floats) -> Floats:
        bent = self.centre + self.scale * standard
        return bent if self.bend is None else self.bend.invert(bent)

    def log_slope(self, cells: Floats) -> Floats:
        slopes = (0 if self.bend is None else self.bend.log_slope(cells)) - math.log(self.scale)
        return np.where(np.isnan(cells) | np.isin(cells, self.spikes), 0, slopes)


@dataclass(frozen=True)
class Levelled:
    """One part, which numbers a cell's level."""

    values: Floats
    codes: Floats
    laws: list[Law]

    @classmethod
    def fit(cls, known: Floats, kind: str) -> Self:
        values, counts = np.unique(known, return_counts=True)
        codes = np.arange(len(values), dtype=np.float64)
        if kind == "categorical":
            ranks = np.argsort(np.argsort(-counts, kind="stable")).clip(max=_MAX_CATEGORIES - 1)
            return cls(values, ranks.astype(np.float64), [int(ranks.max()) + 1])
        scores = codes if kind == "ordinal" else values
        scores = scores - np.average(scores, weights=counts)
        return cls(values, codes, [(scores / np.sqrt(scores**2 @ counts / len(known))).tolist()])

    def encode(self, cells: Floats) -> list[Floats]:
        """A new category is missing, and a new rank or count is the nearest that was seen."""
        nearest = np.searchsorted(self.values[:-1] / 2 + self.values[1:] / 2, cells)
        is_known = (
            self.values[nearest] == cells if isinstance(self.laws[0], int) else ~np.isnan(cells)
        )
        return [np.where(is_known, self.codes[nearest], np.nan)]


@dataclass(frozen=True)
class Ranked:
    """For a wide table, one Gaussian part: each value's normal score.

    Tied values get the mean of the scores that they hide, so a floor counts as censoring.
    """

    values: Floats
    scores: Floats
    laws: list[Law] = field(default_factory=lambda: [None])

    @classmethod
    def fit(cls, values: Floats, counts: NDArray[np.intp]) -> Self:
        scores = find_normal_scores(counts)
        ends = np.linspace(0, counts.sum() - 1, _MAX_KNOTS)
        knots = np.unique(np.searchsorted(np.cumsum(counts), ends, "right"))
        return cls(values[knots], scores[knots])

    def encode(self, cells: Floats) -> list[Floats]:
        return [np.asarray(np.interp(cells, self.values, self.scores))]

    def decode(self, standard: Floats) -> Floats:
        return np.asarray(np.interp(standard, self.scores, self.values))


@dataclass(frozen=True)
class Indicated:
    """For a wide table, a category as the normal scores of having each of its levels."""

    levels: Levelled
    # For each part, the scores without that level and with it.
    scores: list[Floats]

    @classmethod
    def fit(cls, known: Floats) -> Self:
        levels = Levelled.fit(known, "categorical")
        counts = np.bincount(levels.encode(known)[0].astype(np.intp))
        counts = counts[:1] if len(counts) == 2 else counts
        return cls(levels, [find_normal_scores(np.array([len(known) - n, n])) for n in counts])

    @property
    def laws(self) -> list[Law]:
        return [None] * len(self.scores)

    def encode(self, cells: Floats) -> list[Floats]:
        (codes,) = self.levels.encode(cells)
        pairs = enumerate(self.scores)
        return [np.where(np.isnan(codes), np.nan, own[1 * (codes == at)]) for at, own in pairs]


Encoding: TypeAlias = Measured | Levelled | Ranked | Indicated


@dataclass(frozen=True)
class Encoder:
    """The encodings of the columns in use, by their positions."""

    encodings: dict[int, Encoding]

    @classmethod
    def fit(
        cls, values: Floats, types: dict[int, str], runner: _core.Runner, *, is_wide: bool
    ) -> Self:
        encodings: dict[int, Encoding] = {}
        for at, kind in types.items():
            runner.check()
            known = values[:, at].copy()
            known = known[~np.isnan(known)]
            if kind == "gaussian":
                encodings[at] = Measured(known.mean(), known.std())
            else:
                encodings[at] = (
                    _fit_wide(known, kind) if is_wide else _fit_narrow(known, kind, runner)
                )
        return cls(encodings)

    @cached_property
    def owners(self) -> NDArray[np.intp]:
        """The column of each part."""
        return np.repeat(
            [*self.encodings], [len(own.laws) for own in self.encodings.values()]
        ).astype(np.intp)

    @cached_property
    def laws(self) -> list[Law]:
        return [law for own in self.encodings.values() for law in own.laws]

    def encode(self, values: Floats) -> Floats:
        parts = [part for at, own in self.encodings.items() for part in own.encode(values[:, at])]
        return np.array(parts, np.float64).reshape(-1, len(values)).T

    def log_jacobian(self, values: Floats) -> Floats:
        """What a row's log density gains in its own units. Normal scores stay as they are."""
        slopes = (
            own.log_slope(values[:, at])
            for at, own in self.encodings.items()
            if isinstance(own, Measured)
        )
        return sum(slopes, np.zeros(len(values)))


def _fit_narrow(known: Floats, kind: str, runner: _core.Runner) -> Encoding:
    n_values = len(np.unique(known))
    if kind == "categorical" or (kind == "ordinal" and n_values <= _MAX_ORDERED):
        return Levelled.fit(known, kind)
    measured = Measured.fit(known, runner)
    # Ordered levels can have any law, so they would never be clusters by themselves.
    has_modes = measured.has_modes and n_values > 8 and not len(measured.spikes)
    most = min(_MAX_ROUNDED, len(known) / 3) if kind == "continuous" else _MAX_ORDERED
    return Levelled.fit(known, kind) if n_values <= most and not has_modes else measured


def _fit_wide(known: Floats, kind: str) -> Encoding:
    if kind == "categorical":
        return Indicated.fit(known)
    values, counts = np.unique(known, return_counts=True)
    centre, scale = known.mean(), known.std()
    standard = (known - centre) / scale
    squares = standard * standard
    is_regular = (
        abs(squares @ standard) <= _MOST_SKEW * len(known)
        and squares @ squares <= _MOST_KURTOSIS * len(known)
        and counts.max() <= max(2, _MOST_TIED * len(known))
    )
    return Measured(centre, scale) if is_regular else Ranked.fit(values, counts)
