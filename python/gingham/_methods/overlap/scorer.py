"""Scores new rows, for a fitted estimator and for a saved result alike."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from gingham import _core
from gingham._data.kinds import Magnitudes
from gingham._data.lazy import LazyMatrix
from gingham._data.matrix import Matrix
from gingham._data.values import Floats
from gingham._methods.overlap.covariates import Design
from gingham._methods.overlap.fitting import Fitted, read
from gingham._methods.overlap.layers import Finding, keep_strongest, stack_columns
from gingham._methods.overlap.model import Blocks, Scale
from gingham._runtime.call import Call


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
    def of(cls, fitted: Fitted, ranked: dict[int, Finding], is_partition: bool) -> Self:
        fit, design, findings = fitted.fit, fitted.design, ranked.values()
        model = fit.model
        return cls(
            fit.scale,
            design,
            fitted.magnitudes,
            stack_columns([finding.projection for finding in findings], len(fit.scale.means)),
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

    def score(
        self,
        matrix: Matrix | LazyMatrix,
        covariates: Any,
        score: Callable[[_core.Cells, Floats, _core.Runner], Floats],
        call: Call,
    ) -> Floats:
        """What one of the methods below makes of a ``matrix`` that has the fitted columns."""
        divergence = self.scale.divergence
        design = self.design.of_new_rows(covariates, matrix.row_names)
        check = partial(self.magnitudes.check_new, allows_for_depth=divergence == "kl")
        if isinstance(matrix, Matrix):
            cells = read(matrix, divergence, call.runner)
            check(Magnitudes.of(matrix.values))
            return score(cells, design, call.runner)
        from gingham._methods.overlap.distributed import score_blocks

        table, magnitudes = score_blocks(matrix, divergence, design, score, call)
        check(magnitudes)
        return table

    def find_activities(self, cells: _core.Cells, design: Floats, runner: _core.Runner) -> Floats:
        if not self.layers:
            return np.zeros((len(design), 0))
        sums = _core.project_in_overlap(cells, self.scale, self.projection, runner)
        # Unlike a matrix product, this rounds each row alike whatever rows come with it.
        return np.asarray(sums - np.einsum("ic,ck->ik", design, self.baselines))

    def find_evidence(self, cells: _core.Cells, design: Floats, runner: _core.Runner) -> Floats:
        """The log odds that each row belongs to each co-cluster."""
        if isinstance(self.rule, Blocks):
            placed = _core.place_in_overlap(cells, design, self.scale, self.rule, runner)
            evidence = stack_columns(placed, len(design))[:, self.layers]
        else:
            thresholds, precisions = self.rule[:, self.layers]
            evidence = (self.find_activities(cells, design, runner) - thresholds) * precisions
        return keep_strongest(evidence) if self.is_partition else evidence
