"""What the engine fits, in its own units, and what that says of the cells."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gingham import _core
from gingham._cells import read_cells
from gingham._matrix import Matrix
from gingham._overlap.settings import DIVERGENCES, Settings
from gingham._values import Floats

BITS_PER_NAT = 1 / math.log(2)


class Side(NamedTuple):
    """A layer's rows or columns, ascending, with their coefficients."""

    members: NDArray[np.uint32]
    shifts: NDArray[np.float32]
    slopes: NDArray[np.float32]


@dataclass(frozen=True)
class Layer:
    pattern: str
    level: float
    noise: float
    rows: Side
    columns: Side

    def effect(self, rows: Any = slice(None)) -> Floats:
        """What it adds to its cells, in all its rows or in those at some positions among them."""
        shifts, slopes = self.rows.shifts[rows].astype(float), self.rows.slopes[rows].astype(float)
        shifted = self.level + np.add.outer(shifts, self.columns.shifts)
        return np.asarray(shifted + np.outer(slopes, self.columns.slopes))

    def mean_effects(self, side: int) -> Floats:
        """The mean effect on each of its rows (0) or columns (1)."""
        own, other = (self.rows, self.columns)[side], (self.columns, self.rows)[side]
        shift, slope = other.shifts.mean(dtype=float), other.slopes.mean(dtype=float)
        return np.asarray(self.level + shift + own.shifts + slope * own.slopes, float)


class Margin(NamedTuple):
    """The background of the rows or columns. A blank line has one value, and counts as missing."""

    offsets: NDArray[np.float32]
    log_scales: NDArray[np.float32]
    blanks: NDArray[np.uint32]
    # A common value of each line and its share of the line; then a second, and so on.
    ties: list[tuple[NDArray[np.float32], NDArray[np.float32]]]


@dataclass(frozen=True)
class Model:
    """Cells are seen as ``(cell - centre) / unit``. Layers are listed from the bottom up."""

    divergence: str
    overlap: str
    centre: float
    unit: float
    ties: float
    resolution: float
    level: float
    rows: Margin
    columns: Margin
    # The nats for a cell in no layer, at residuals of ``scale * knots``.
    scale: float
    knots: Floats
    costs: NDArray[np.float32]
    layers: list[Layer]

    def place(self, matrix: Matrix, runner: _core.Runner) -> Floats:
        """The nats that each new row saves in each layer."""
        cells = read_cells(matrix, self.divergence, runner, offered=DIVERGENCES)
        evidence = _core.place_in_overlap(cells, self, runner)
        return np.array(evidence).reshape(-1, matrix.shape[0]).T

    def reconstruct(self, rows: NDArray[np.intp]) -> Floats:
        values = np.zeros((len(rows), len(self.columns.offsets)))
        for layer in self.layers:
            inside = np.flatnonzero(np.isin(rows, layer.rows.members))
            cells = np.ix_(inside, layer.columns.members)
            effect = layer.effect(np.searchsorted(layer.rows.members, rows[inside]))
            values[cells] = values[cells] + effect if self.overlap == "add" else effect
        values += self.rows.offsets[rows, None]
        values += self.columns.offsets.astype(float) + self.level
        return self.centre + self.unit * values


class Finding(NamedTuple):
    """A layer as it is reported: with the members that other layers hide."""

    layer: Layer
    saving: float
    # The nats that each row, and each column, saves by belonging.
    evidence: tuple[Floats, Floats]


class Fit(NamedTuple):
    model: Model
    # One for each of the model's layers.
    findings: list[Finding]
    # The nats before and after each move.
    history: Floats
    is_cut_short: bool


def fit_model(cells: _core.Cells, settings: Settings, restart: int, runner: _core.Runner) -> Fit:
    fields = _core.fit_overlap(cells, settings, restart, runner)
    layers, findings = [], []
    for (*head, sides), belongings, saving in zip(
        fields.pop("layers"), fields.pop("belongings"), fields.pop("savings"), strict=True
    ):
        pattern, level, noise = head
        layers.append(Layer(pattern, level, noise, Side(*sides[0]), Side(*sides[1])))
        (by_row, rows), (by_column, columns) = belongings
        whole = Layer(pattern, level, noise, Side(*rows), Side(*columns))
        findings.append(Finding(whole, saving, (by_row, by_column)))
    rows, columns = (Margin(*margin) for margin in fields.pop("margins"))
    history, is_cut_short = np.array(fields.pop("history")), fields.pop("is_cut_short")
    model = Model(settings.divergence, rows=rows, columns=columns, layers=layers, **fields)
    return Fit(model, findings, history, is_cut_short)
