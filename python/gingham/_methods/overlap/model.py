"""What the engine fits, blocks or factors, and what that says of the cells."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from gingham import _core
from gingham._data.values import Floats
from gingham._methods.overlap.layers import Finding, Layer
from gingham._methods.overlap.settings import Settings

BITS_PER_NAT = 1 / math.log(2)


class Scale(NamedTuple):
    """The kind of cell, and the columns' means on its working scale."""

    divergence: str
    # The floor and the pseudocount of intensities, or the usual total of a row of counts.
    parameters: list[float]
    means: Floats

    def from_link(self, values: Floats) -> Floats:
        if self.divergence == "log-normal":
            floor, pseudocount = self.parameters
            return np.asarray(floor * np.exp(values.clip(0)) - pseudocount)
        inverse = {"kl": np.exp, "bernoulli": expit}.get(self.divergence, np.asarray)
        return np.asarray(inverse(values))

    def from_working(self, values: Floats, depths: Floats, is_noisy: NDArray[np.bool_]) -> Floats:
        if self.divergence == "kl":
            # The mean of ln(1 + count) falls short of ln(1 + mean) by the Poisson law's zeros.
            means = np.geomspace(1e-6, 1e3, 200)
            nonzero = -np.expm1(-means)
            at = nonzero * np.log1p(means / nonzero)
            factors = np.where(is_noisy, np.interp(values, at, means / np.expm1(at)), 1)
            return np.asarray(depths[:, None] * np.expm1(values.clip(0)) * factors)
        return values.clip(0, 1) if self.divergence == "bernoulli" else self.from_link(values)


class Margin(NamedTuple):
    """The background of the rows or columns. A blank one has one value, and counts as missing."""

    offsets: NDArray[np.float32]
    log_scales: NDArray[np.float32]
    blanks: NDArray[np.uint32]
    # For each rank, their repeated values and their shares.
    ties: list[tuple[NDArray[np.float32], NDArray[np.float32]]]


@dataclass(frozen=True)
class Blocks:
    """Layers for data without trends, from the bottom up. Values are ``(link - centre) / unit``."""

    overlap: str
    centre: float
    unit: float
    ties: float
    resolution: float
    level: float
    rows: Margin
    columns: Margin
    # The nats for a continuous cell in no layer, at fixed multiples of the noise.
    noise: float
    costs: NDArray[np.float32]
    covariate_effects: Floats | None
    layers: list[Layer]

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        """As the engine gives them, and as they are saved."""
        rest = {name: part for name, part in fields.items() if name not in ("margins", "layers")}
        rows, columns = (Margin(*own[:3], [*map(tuple, own[3])]) for own in fields["margins"])  # type: ignore[call-arg]
        layers = [Layer.from_engine(layer) for layer in fields["layers"]]
        return cls(rows=rows, columns=columns, layers=layers, **rest)

    def to_fields(self) -> dict[str, Any]:
        fields = vars(self) | {"layers": [[*vars(layer).values()] for layer in self.layers]}
        fields["margins"] = fields.pop("rows"), fields.pop("columns")
        return fields

    @property
    def offsets(self) -> list[Floats]:
        return [self.unit * side.offsets.astype(float) for side in (self.rows, self.columns)]

    def reconstruct(self, rows: NDArray[np.intp], scale: Scale, design: Floats) -> Floats:
        values = np.zeros((len(rows), len(self.columns.offsets)))
        for layer in self.layers:
            inside = np.flatnonzero(np.isin(rows, layer.rows.members))
            cells = np.ix_(inside, layer.columns.members)
            effect = layer.effect(np.searchsorted(layer.rows.members, rows[inside]))
            values[cells] = values[cells] + effect if self.overlap == "add" else effect
        values += self.rows.offsets[rows, None]
        values += self.columns.offsets.astype(float) + self.level
        if self.covariate_effects is not None:
            values += design[rows] @ self.covariate_effects.T
        return scale.from_link(self.centre + self.unit * values)


@dataclass(frozen=True)
class Factors:
    """Layers beside trends. A working value is its column's mean plus the product of its terms."""

    overlap: ClassVar[str] = "add"
    unit: ClassVar[float] = 1.0

    # A row's log odds are its activity less the threshold, times the precision.
    thresholds: Floats
    precisions: Floats
    depths: Floats
    # These are for the rows, and for the columns.
    offsets: list[Floats]
    weights: list[Floats]
    terms: list[Floats]

    def reconstruct(self, rows: NDArray[np.intp], scale: Scale, _: Floats) -> Floats:
        values = scale.means + self.terms[0][rows] @ self.terms[1].T
        return scale.from_working(values, self.depths[rows], self.weights[1] > 0)


class Fit(NamedTuple):
    scale: Scale
    model: Blocks | Factors
    # One for each of the model's layers, and their positions from best to worst.
    findings: list[Finding]
    ranking: list[int]
    # The nats before and after each move.
    history: Floats
    is_cut_short: bool


def fit_model(
    prepared: _core.Prepared,
    cells: _core.Cells | None,
    design: Floats,
    settings: Settings,
    restart: int,
    runner: _core.Runner,
) -> Fit:
    fit = _core.fit_overlap(prepared, cells, design, settings, restart, runner)
    model = Blocks.from_fields(fit["blocks"]) if fit.get("blocks") else Factors(**fit["factors"])
    findings = [Finding(Layer.from_engine(layer), *rest) for layer, *rest in fit["findings"]]
    history = np.array(fit["history"])
    return Fit(Scale(*fit["scale"]), model, findings, fit["ranking"], history, fit["is_cut_short"])
