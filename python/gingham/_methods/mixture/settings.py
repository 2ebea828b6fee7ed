"""A mixture's parameters, checked, as the candidates that the engine tries."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from gingham._data.values import Floats
from gingham._util.errors import LimitError, ParameterError
from gingham._util.parameters import (
    as_list,
    check_choice,
    check_flag,
    check_integer,
    check_number,
    check_seed,
    is_auto,
)
from gingham._util.wording import Parameter

Shape: TypeAlias = Literal["full", "tied", "diag", "spherical"]

# Of equally good shapes the first is chosen, and the last must suit any table.
SHAPES = ("full", "tied", "diag", "spherical")
CORRELATED = ("full", "tied")
MAX_COMPONENTS = 10_000
_MAX_CORRELATED_COLUMNS = 2_000
_PATIENCE = 3
# An automatic count may go on to the first, but seldom passes the second.
_AUTO_COMPONENTS, _USUAL_COUNTS = 100, 9
_AUTO_STARTS = {"restarts": (32, 512), "daem": (2, 2)}
# Few rows have the most local optima, and can afford the starts that those call for.
_AUTO_CELLS = 1_200_000


@dataclass(frozen=True)
class Settings:
    """The engine reads these by name."""

    shapes: list[str]
    counts: list[int]
    patience: int
    criterion: str
    em: str
    guards: bool
    means: Floats | None
    n_init: int
    is_n_init_auto: bool
    max_iter: int
    tol: float
    seed: int

    @classmethod
    def check(cls, given: dict[str, Any], centre: Floats, n_rows: float) -> Settings:
        shared, n_init = check_shared(given), given["n_init"]
        most = shared.pop("max_components")
        means = _check_means(given["means_init"], centre)
        counts = _list_counts(given["n_components"], most, means)
        shapes = _list_shapes(given["covariance_type"], len(centre))
        if is_auto(n_init):
            n_cells = max(1, n_rows * len(centre) * len(shapes) * min(len(counts), _USUAL_COUNTS))
            n_init = int(np.clip(_AUTO_CELLS / n_cells, *_AUTO_STARTS[shared["em"]]))
        return cls(
            shapes=shapes,
            counts=counts,
            patience=_PATIENCE if is_auto(given["n_components"]) else len(counts),
            means=means,
            n_init=min(check_integer("n_init", n_init), 2**31),
            is_n_init_auto=is_auto(given["n_init"]),
            max_iter=min(check_integer("max_iter", given["max_iter"]), 2**31),
            tol=check_number("tol", given["tol"], 0),
            **shared,
        )


def check_shared(given: dict[str, Any]) -> dict[str, Any]:
    """The parameters that a feature partition has too."""
    check_choice("criterion", given["criterion"], ("bic", "aic"))
    check_choice("em", given["em"], list(_AUTO_STARTS))
    most = _AUTO_COMPONENTS if is_auto(given["max_components"]) else given["max_components"]
    return {
        "criterion": given["criterion"],
        "em": given["em"],
        "guards": check_flag("guards", given["guards"]),
        "max_components": min(check_integer("max_components", most), MAX_COMPONENTS),
        "seed": check_seed(given["random_state"]),
    }


def _list_counts(given: object, most: int, means: Floats | None) -> list[int]:
    if is_auto(given):
        return list(range(1, most + 1)) if means is None else [len(means)]
    counts = sorted({check_integer("n_components", n) for n in as_list("n_components", given)})
    if counts[-1] > MAX_COMPONENTS:
        raise LimitError(
            Parameter("n_components"), f" is {counts[-1]:,}, but the limit is {MAX_COMPONENTS:,}"
        )
    if means is not None and counts != [len(means)]:
        raise ParameterError(
            Parameter("means_init"),
            f" has {len(means)} means, but ",
            Parameter("n_components"),
            f" is {given}",
        )
    return counts


def _list_shapes(given: object, n_columns: int) -> list[str]:
    is_too_wide = n_columns > _MAX_CORRELATED_COLUMNS
    if is_auto(given):
        return [shape for shape in SHAPES if not (is_too_wide and shape in CORRELATED)]
    names = as_list("covariance_type", given)
    for name in names:
        check_choice("covariance_type", name, SHAPES)
        if is_too_wide and name in CORRELATED:
            raise LimitError(
                Parameter("covariance_type", name),
                f' takes up to {_MAX_CORRELATED_COLUMNS:,} columns, not {n_columns:,}; use "diag"',
            )
    return [shape for shape in SHAPES if shape in names]


def _check_means(given: Any, centre: Floats) -> Floats | None:
    if given is None:
        return None
    means = np.asarray(given)
    is_table = means.ndim == 2 and len(means) > 0 and means.dtype.kind in "biuf"
    if not is_table or means.shape[1] != len(centre) or not np.isfinite(means).all():
        raise ParameterError(
            Parameter("means_init"), f" needs a row of {len(centre)} finite numbers for each mean"
        )
    return np.asarray(means - centre, dtype=np.float64)
