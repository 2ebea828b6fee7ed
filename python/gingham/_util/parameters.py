"""Checks of parameters. Each error names the parameter, what it takes and what it got."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, TypeGuard

import numpy as np

from gingham._util.errors import ParameterError, ParameterTypeError
from gingham._util.wording import Parameter, shown


def is_integer(value: object) -> TypeGuard[int]:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def as_list(name: str, value: object) -> list[Any]:
    """The candidates of a parameter that takes one or several."""
    is_one = isinstance(value, str) or getattr(value, "ndim", 1) == 0
    values = list(value) if isinstance(value, Iterable) and not is_one else [value]
    if not values:
        raise ParameterError(Parameter(name), " has no candidate")
    return values


def check_integer(name: str, value: object, low: int = 1) -> int:
    if not is_integer(value):
        raise ParameterTypeError(Parameter(name), f" must be an integer, not {shown(value)}")
    if value < low:
        raise ParameterError(Parameter(name), f" must be at least {low}, not {value}")
    return int(value)


def check_number(name: str, value: object, low: float, high: float = math.inf) -> float:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise ParameterTypeError(Parameter(name), f" must be a number, not {shown(value)}")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if not (low <= number <= high and math.isfinite(number)):
        allowed = f"from {low} to {high}" if high < math.inf else f"finite and at least {low}"
        raise ParameterError(Parameter(name), f" must be {allowed}, not {shown(value)}")
    return number


def check_choice(name: str, value: object, choices: Sequence[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        allowed = ", ".join(map(repr, choices))
        raise ParameterError(Parameter(name), f" must be one of {allowed}, not {shown(value)}")


def check_index(noun: str, value: object, length: int) -> int:
    """A position from 0, given one that may count from the end."""
    if not is_integer(value):
        raise TypeError(f"the position of one {noun} is an integer, not {shown(value)}")
    if not -length <= value < length:
        raise IndexError(f"there is no {noun} {value} among {length:,}")
    return int(value) % length


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ParameterTypeError(Parameter(name), f" must be True or False, not {shown(value)}")
    return bool(value)


def check_seed(random_state: object) -> int:
    """The seed of a run. As in scikit-learn, None draws it from NumPy's global generator."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int((random_state or np.random).randint(2**31))
    if (seed := check_integer("random_state", random_state, low=0)) >= 2**64:
        raise ParameterError(Parameter("random_state"), f" must be below 2**64, not {seed}")
    return seed
