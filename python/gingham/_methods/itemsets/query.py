"""Checks the thresholds of a search, and turns them into the engine's query."""

import math
from numbers import Real

import numpy as np

from gingham import _core
from gingham._util.errors import ParameterError, ParameterTypeError
from gingham._util.parameters import check_integer, check_number, is_integer
from gingham._util.wording import Parameter, shown

DEFAULT_MAX_BYTES = 1 << 30


def count_support(min_support: object, n_rows: int) -> int:
    """``min_support`` as a number of rows."""
    if is_integer(min_support):
        return check_integer("min_support", min_support)
    if not isinstance(min_support, Real) or isinstance(min_support, bool):
        raise ParameterTypeError(
            Parameter("min_support"), f" must be a count or a fraction, not {shown(min_support)}"
        )
    if not 0 < float(min_support) <= 1:
        raise ParameterError(
            Parameter("min_support"),
            f" is {min_support}, but a fraction must be above 0 and at most 1; for a count, give "
            "an integer",
        )
    # A set exactly on the threshold is kept, though 0.07 * 100 comes out just above 7.
    share = float(str(min_support) if isinstance(min_support, np.floating) else min_support)
    return math.ceil(share * n_rows * (1 - 1e-12))


def check_tolerance(row_tolerance: object, column_tolerance: object) -> tuple[float, float]:
    shares = []
    for name, value in (("row_tolerance", row_tolerance), ("column_tolerance", column_tolerance)):
        shares.append(check_number(name, value, 0, 1))
        if shares[-1] == 1:
            raise ParameterError(
                Parameter(name), " is 1, which admits nothing but zeros; give a share below 1"
            )
    return shares[0], shares[1]


def make_miner(
    min_support: int,
    min_size: object,
    *,
    max_size: object = None,
    max_bytes: object = None,
    maximal: bool = False,
    closed: bool = True,
    tolerance: tuple[float, float] | None = None,
) -> _core.Miner:
    """The engine's query. Values beyond its integers mean the same as the largest of them."""
    least = check_integer("min_size", min_size)
    most = None if max_size is None else check_integer("max_size", max_size)
    if most is not None and most < least:
        raise ParameterError(
            Parameter("max_size"),
            f" is {most}, but ",
            Parameter("min_size"),
            f" is {least}, so no set could qualify",
        )
    return _core.Miner(
        min(min_support, 2**31),
        min(least, 2**31),
        max_size=most and min(most, 2**31),
        max_bytes=None if max_bytes is None else min(check_integer("max_bytes", max_bytes), 2**63),
        maximal=maximal,
        closed=closed,
        tolerance=tolerance,
    )
