"""A feature partition's parameters, checked and with their automatic values filled in."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from gingham._methods.mixture.settings import SHAPES, check_shared
from gingham._util.errors import LimitError, ParameterError
from gingham._util.parameters import check_choice, check_flag, check_integer, check_number, is_auto
from gingham._util.wording import Parameter

_MAX_AUTO_NARROW = 40
# By this temperature, a chain no longer takes a step that costs anything worth the name.
_LAST_TEMPERATURE = 0.1
# Above this one it mostly shuffles, at two new fits a step. So it hurries if a polish will follow.
_HOT, _STRIDE = 6.0, 100
_LEAST_AUTO_STEPS = 1_000
_MAX_STEPS = 100_000_000
_MAX_CHAINS = 1_000
_MAX_ANNEALED_COMPONENTS = 9


@dataclass(frozen=True)
class Settings:
    """The engine reads these by name."""

    covariance_type: str
    search: str
    shapes: list[str]
    max_components: int
    criterion: str
    em: str
    guards: bool
    n_chains: int
    temperature: float
    cooling: float
    # Above the first, each step cools as much as the second many do below it.
    hot: float
    stride: int
    n_steps: int
    split_merge: float
    polish: bool
    refit: bool
    seed: int

    @classmethod
    def check(cls, given: dict[str, Any], shape: tuple[int, int]) -> Settings:
        shared = check_shared(given)
        if given["em"] == "daem" and is_auto(given["max_components"]):
            shared["max_components"] = _MAX_ANNEALED_COMPONENTS
        check_choice("search", given["search"], ("anneal", "exact"))
        kind = _choose_model(given, shape)
        temperature = check_number("temperature", given["temperature"], 0)
        cooling = check_number("cooling", given["cooling"], 0, 1)
        polish = check_flag("polish", given["polish"])
        hot = _HOT if polish and is_auto(given["n_steps"]) else math.inf
        n_steps = _count_steps(given["n_steps"], temperature, cooling, hot)
        n_chains = check_integer("n_chains", given["n_chains"])
        if n_chains > _MAX_CHAINS or n_chains * n_steps > _MAX_STEPS:
            raise LimitError(
                f"the limits are {_MAX_CHAINS:,} chains and {_MAX_STEPS:,} steps in all; lower ",
                Parameter("n_chains"),
                ", ",
                Parameter("n_steps"),
                " or ",
                Parameter("cooling"),
            )
        return cls(
            covariance_type=kind,
            search="pooled" if kind == "pooled" else given["search"],
            shapes={"pooled": [], "auto": ["full", "tied", "diag"]}.get(kind, [kind]),
            n_chains=n_chains,
            temperature=temperature,
            cooling=cooling,
            hot=hot,
            stride=_STRIDE,
            n_steps=n_steps,
            split_merge=check_number("split_merge", given["split_merge"], 0, 1),
            polish=polish,
            refit=check_flag("refit", given["refit"]),
            **shared,
        )


def _choose_model(given: dict[str, Any], shape: tuple[int, int]) -> str:
    kind: str = given["covariance_type"]
    check_choice("covariance_type", kind, ("auto", *SHAPES, "pooled"))
    needs_mixtures = given["search"] == "exact" or given["em"] == "daem"
    if kind == "pooled" and needs_mixtures:
        raise ParameterError(
            Parameter("covariance_type", "pooled"),
            " has neither ",
            Parameter("search", "exact"),
            " nor ",
            Parameter("em", "daem"),
        )
    if not is_auto(kind):
        return kind
    is_wide = shape[1] > min(_MAX_AUTO_NARROW, shape[0])
    if given["em"] == "daem":
        return "full"
    return "pooled" if is_wide and not needs_mixtures else "auto"


def _count_steps(given: object, temperature: float, cooling: float, hot: float) -> int:
    if not is_auto(given):
        return check_integer("n_steps", given, low=0)
    if cooling == 1:
        raise ParameterError(
            "with ",
            Parameter("cooling", 1),
            " the chain never cools, so give ",
            Parameter("n_steps"),
        )
    if temperature <= _LAST_TEMPERATURE or cooling == 0:
        return _LEAST_AUTO_STEPS
    n_hot = math.log(min(hot, temperature) / temperature, cooling)
    n_cool = math.log(_LAST_TEMPERATURE / min(hot, temperature), cooling)
    return max(_LEAST_AUTO_STEPS, math.ceil(n_hot / _STRIDE + n_cool))
