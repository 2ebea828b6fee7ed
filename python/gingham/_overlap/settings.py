"""The estimator's parameters, checked, as the engine reads them."""

from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias, get_args

from gingham._parameters import as_list, check_choice, check_integer, check_seed, is_auto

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
DIVERGENCES = ("euclidean", "kl", "bernoulli")
OverlapName: TypeAlias = Literal["auto", "add", "replace", "partition-rows", "partition-columns"]
OVERLAPS: tuple[str, ...] = get_args(OverlapName)
_NO_LIMIT = 2**31


@dataclass(frozen=True)
class Settings:
    divergence: str
    patterns: list[str]
    overlap: str | None
    max_layers: int
    n_init: int
    seed: int

    @classmethod
    def check(cls, given: dict[str, Any]) -> Self:
        check_choice("divergence", given["divergence"], DIVERGENCES)
        check_choice("overlap", given["overlap"], OVERLAPS)
        patterns = as_list("pattern", given["pattern"])
        for pattern in patterns:
            check_choice("pattern", pattern, ("auto", *PATTERNS))
        if "auto" in patterns:
            # On a logarithmic scale a shift already multiplies.
            patterns = list(PATTERNS if given["divergence"] == "euclidean" else PATTERNS[:4])
        limit = given["n_clusters"]
        limit = _NO_LIMIT if is_auto(limit) else check_integer("n_clusters", limit)
        return cls(
            given["divergence"],
            [pattern for pattern in PATTERNS if pattern in patterns],
            None if given["overlap"] == "auto" else given["overlap"],
            min(limit, _NO_LIMIT),
            check_integer("n_init", given["n_init"]),
            check_seed(given["random_state"]),
        )
