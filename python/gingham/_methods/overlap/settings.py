"""The estimator's parameters, checked, as the engine reads them."""

from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias, get_args

from gingham._util.parameters import as_list, check_choice, check_integer, check_seed, is_auto

PatternName: TypeAlias = Literal[
    "constant",
    "constant-rows",
    "constant-columns",
    "additive",
    "multiplicative",
    "affine-rows",
    "affine-columns",
]
PATTERNS: tuple[str, ...] = get_args(PatternName)
DivergenceName: TypeAlias = Literal["euclidean", "log-normal", "kl", "bernoulli"]
DIVERGENCES: tuple[str, ...] = get_args(DivergenceName)
OverlapName: TypeAlias = Literal["auto", "add", "replace", "partition-rows", "partition-columns"]
OVERLAPS: tuple[str, ...] = get_args(OverlapName)
# More than any matrix has, and within the engine's integers.
_HIGHEST_LIMIT = 2**31


@dataclass(frozen=True)
class Settings:
    """None, or no pattern, leaves the choice to the engine."""

    divergence: str | None
    patterns: list[str]
    overlap: str | None
    max_layers: int | None
    n_init: int
    seed: int

    @classmethod
    def check(cls, given: dict[str, Any]) -> Self:
        divergence, overlap, limit = given["divergence"], given["overlap"], given["n_clusters"]
        check_choice("divergence", divergence, ("auto", *DIVERGENCES))
        check_choice("overlap", overlap, OVERLAPS)
        patterns = as_list("pattern", given["pattern"])
        for pattern in patterns:
            check_choice("pattern", pattern, ("auto", *PATTERNS))
        return cls(
            None if is_auto(divergence) else divergence,
            [] if "auto" in patterns else [name for name in PATTERNS if name in patterns],
            overlap if overlap in ("add", "replace") else None,
            None if is_auto(limit) else min(check_integer("n_clusters", limit), _HIGHEST_LIMIT),
            check_integer("n_init", given["n_init"]),
            check_seed(given["random_state"]),
        )
