"""Scores new rows, for a fitted estimator and for a saved result alike."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from gingham import _core
from gingham._data.kinds import Magnitudes
from gingham._data.matrix import Matrix
from gingham._data.values import Floats
from gingham._methods.overlap.covariates import Design
from gingham._methods.overlap.layers import Finding, keep_strongest, stack_columns
from gingham._methods.overlap.model import Blocks, Fit, Scale
from gingham._methods.overlap.restarts import read


class NewRows(NamedTuple):
    cells: _core.Cells
    design: Floats
    runner: _core.Runner


@dataclass(frozen=True)
class Scorer:
    scale: Scale
    design: Design
    magnitudes: Magnitudes
    # These two have a column for each co-cluster, as in a Finding.
    projection: Floats
    baselines: Floats
    # Either the blocks, or a row of the activities' thresholds and one of their precisions.
    rule: Blocks | Floats
    # The layer of each co-cluster.
    layers: list[int]
    is_partition: bool

    @classmethod
    def of(
        cls,
        fit: Fit,
        ranked: dict[int, Finding],
        design: Design,
        matrix: Matrix,
        is_partition: bool,
    ) -> Self:
        model, findings = fit.model, ranked.values()
        return cls(
            fit.scale,
            design,
            Magnitudes.of(matrix.values),
            stack_columns([finding.projection for finding in findings], matrix.shape[1]),
            stack_columns([finding.baseline for finding in findings], design.width),
            model if isinstance(model, Blocks) else np.array([model.thresholds, model.precisions]),
            [*ranked],
            is_partition,
        )

    def to_fields(self) -> dict[str, Any]:
        rule = self.rule.to_fields() if isinstance(self.rule, Blocks) else self.rule
        return vars(self) | {"design": self.design.to_fields(), "rule": rule}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        rule = fields["rule"]
        parts: dict[str, Any] = {
            "scale": Scale(*fields["scale"]),
            "design": Design.from_fields(fields["design"]),
            "magnitudes": Magnitudes(*fields["magnitudes"]),
            "rule": Blocks.from_fields(rule) if isinstance(rule, dict) else rule,
        }
        return cls(**fields | parts)

    def read(self, matrix: Matrix, covariates: Any, runner: _core.Runner) -> NewRows:
        """``matrix`` has the fitted columns."""
        divergence = self.scale.divergence
        cells = read(matrix, divergence, runner)
        self.magnitudes.check_new(matrix.values, allows_for_depth=divergence == "kl")
        return NewRows(cells, self.design.of_new_rows(covariates, matrix.row_names), runner)

    def find_activities(self, rows: NewRows) -> Floats:
        if not self.layers:
            return np.zeros((len(rows.design), 0))
        sums = _core.project_in_overlap(rows.cells, self.scale, self.projection, rows.runner)
        # Unlike a matrix product, this rounds each row alike whatever rows come with it.
        return np.asarray(sums - np.einsum("ic,ck->ik", rows.design, self.baselines))

    def find_evidence(self, rows: NewRows) -> Floats:
        """The log odds that each row belongs to each co-cluster."""
        if isinstance(self.rule, Blocks):
            placed = _core.place_in_overlap(
                rows.cells, rows.design, self.scale, self.rule, rows.runner
            )
            evidence = stack_columns(placed, len(rows.design))[:, self.layers]
        else:
            thresholds, precisions = self.rule[:, self.layers]
            evidence = (self.find_activities(rows) - thresholds) * precisions
        return keep_strongest(evidence) if self.is_partition else evidence
