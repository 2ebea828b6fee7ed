"""An estimator's parameters, checked and with their automatic values filled in."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gingham._data.divergences import DIVERGENCES
from gingham._data.kinds import is_skewed
from gingham._util.errors import LimitError, ParameterError, ParameterTypeError
from gingham._util.parameters import (
    as_list,
    check_choice,
    check_integer,
    check_number,
    check_seed,
    is_auto,
)
from gingham._util.wording import Parameter, shown

Labels: TypeAlias = NDArray[np.uint32]

_MAX_AUTO_CLUSTERS = 10
_MAX_BLOCKS = 1 << 20
_MAX_MEMBERSHIPS = 1 << 36
_SIDES = (("n_row_clusters", "row", "n_samples"), ("n_column_clusters", "column", "n_features"))


@dataclass(frozen=True)
class Settings:
    """The engine reads these by name. Pairs are for the rows and then the columns."""

    divergence: str
    basis: int
    n_clusters: tuple[int, int]
    temperatures: tuple[float, float] | None
    init: str | tuple[Labels, Labels]
    n_init: int
    max_iter: int
    stop: str
    tol: float
    seed: int

    @classmethod
    def check(cls, given: dict[str, Any], shape: tuple[int, int]) -> Settings:
        divergence, basis = given["divergence"], given["basis"]
        if is_auto(basis):
            basis = 5 if isinstance(divergence, str) and divergence == "kl" else 2
        check_basis(divergence, basis)
        check_choice("stop", given["stop"], ("memberships", "objective"))
        init = _check_init(given["init"], shape)
        if is_auto(init):
            # The graph's normalisation divides out the very margins that these bases preserve.
            init = "spectral" if divergence == "kl" and basis > 2 else "kmeans"
        n_rows, n_columns = (
            _count_clusters(side, given, shape[side], None if isinstance(init, str) else init[side])
            for side in (0, 1)
        )
        if n_rows * n_columns > _MAX_BLOCKS:
            raise LimitError(
                f"{n_rows:,} × {n_columns:,} clusters make more than {_MAX_BLOCKS:,} blocks; "
                "lower ",
                Parameter("n_row_clusters"),
                " or ",
                Parameter("n_column_clusters"),
            )
        if sum(shape) * (n_rows + n_columns) > _MAX_MEMBERSHIPS:
            raise LimitError(
                f"the rows and columns times the clusters pass {_MAX_MEMBERSHIPS:,}; lower ",
                Parameter("n_row_clusters"),
                " or ",
                Parameter("n_column_clusters"),
            )
        return cls(
            divergence=divergence,
            basis=int(basis),
            n_clusters=(n_rows, n_columns),
            temperatures=_check_temperatures(given["temperature"]),
            init=init,
            n_init=min(check_integer("n_init", given["n_init"]), 2**31),
            max_iter=min(check_integer("max_iter", given["max_iter"]), 2**31),
            stop=given["stop"],
            tol=check_number("tol", given["tol"], 0),
            seed=check_seed(given["random_state"]),
        )


def list_settings(given: dict[str, Any], shape: tuple[int, int]) -> list[Settings]:
    """The settings, or if the data choose the divergence, those for any numbers and for counts."""
    check_choice("divergence", given["divergence"], ["auto", *DIVERGENCES])
    names = ("euclidean", "kl") if is_auto(given["divergence"]) else (given["divergence"],)
    seeded = given | {"random_state": check_seed(given["random_state"])}
    return [Settings.check(seeded | {"divergence": name}, shape) for name in names]


def choose_settings(options: list[Settings], totals: Sequence[Sequence[float]]) -> int:
    """The position of the one that suits the matrix whose blocks of rows have these ``totals``."""
    counts, leasts, _, sums, squares, *_ = zip(*totals, strict=True)
    return len(options) - 1 if is_skewed(min(leasts), sum(counts), sum(sums), sum(squares)) else 0


def check_basis(divergence: str, basis: int) -> None:
    check_choice("divergence", divergence, list(DIVERGENCES))
    if check_integer("basis", basis) > 6:
        raise ParameterError(Parameter("basis"), f" must be from 1 to 6, not {basis}")
    if basis not in DIVERGENCES[divergence].bases:
        raise ParameterError(
            Parameter("divergence", divergence),
            " works only with ",
            Parameter("basis", 2),
            f", not {basis}",
        )


def _count_clusters(side: int, given: dict[str, Any], length: int, labels: Labels | None) -> int:
    name, noun, known_as = _SIDES[side]
    needed = 0 if labels is None else int(labels.max()) + 1
    if is_auto(given[name]):
        return needed or min(_MAX_AUTO_CLUSTERS, round(math.sqrt(length / 2)))
    count = check_integer(name, given[name])
    if count > length:
        raise ParameterError(
            Parameter(name), f" is {count}, but it cannot exceed the {noun}s ({known_as}={length})"
        )
    if count < needed:
        raise ParameterError(
            Parameter("init"),
            f" has the {noun} label {needed - 1}, but ",
            Parameter(name),
            f" is only {count}",
        )
    return count


def _check_temperatures(value: object) -> tuple[float, float] | None:
    if is_auto(value):
        return None
    given = [value] if isinstance(value, str) else as_list("temperature", value)
    if len(given) > 2 or isinstance(value, str):
        raise ParameterError(
            Parameter("temperature"), f' must be a number, a pair or "auto", not {shown(value)}'
        )
    # The objective holds the temperature times an entropy, and must stay finite.
    rows, columns = (check_number("temperature", given[at], 0, 1e250) for at in (0, -1))
    return rows, columns


def _check_init(init: object, shape: tuple[int, int]) -> str | tuple[Labels, Labels]:
    if isinstance(init, str):
        check_choice("init", init, ("auto", "kmeans", "spectral", "random"))
        return init
    if not isinstance(init, tuple | list) or len(init) != 2:
        raise ParameterTypeError(
            Parameter("init"),
            f" must be a name or a pair of row and column labels, not {shown(init)}",
        )
    return _check_labels("row", init[0], shape[0]), _check_labels("column", init[1], shape[1])


def _check_labels(noun: str, given: object, length: int) -> Labels:
    labels = np.asarray(given)
    if labels.ndim == 2 and labels.size and labels.dtype.kind in "biuf":
        labels = labels.argmax(axis=1)
    if labels.shape != (length,) or labels.dtype.kind not in "biu":
        raise ParameterError(
            Parameter("init"), f" needs an integer label, or memberships, for all {length} {noun}s"
        )
    if labels.min() < 0 or labels.max() >= length:
        raise ValueError(f"the {noun} labels of init must lie from 0 to {length - 1}")
    return labels.astype(np.uint32)
