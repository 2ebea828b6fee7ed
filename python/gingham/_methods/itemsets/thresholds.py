"""Chooses the support and the size to mine at, and says what to lower when nothing is found."""

import math
from functools import cache

import numpy as np

from gingham import _core
from gingham._data.values import Sparse
from gingham._runtime.call import Call
from gingham._util.errors import LimitError
from gingham._util.wording import Message, Parameter, counted

# The budget counts steps, never seconds, so that every machine makes the same choice.
_BASE_WORK = 10**9
_WORK_PER_ONE = 1000
_MAX_BYTES = 1 << 28
# Choosing among the sets recovers the rows of each, which is slow where they are many.
_SELECTION_WORDS = 4 * 10**9
# Under max_time, thresholds are also too low if counting takes this share of the time left.
_TIME_PER_TRIAL = 0.08
# The search for a level ends when its bounds are within this ratio.
_PRECISION = 1.02
_MAX_FREQUENT_SETS, _LEAST_RULE_SUPPORT = 1_000_000, 4


def choose_thresholds(
    ones: Sparse,
    engine_ones: _core.BinaryMatrix,
    min_support: int | None,
    min_size: int | None,
    max_sets: int,
    call: Call,
) -> tuple[int, int]:
    """Fill in whichever threshold is None.

    Each starts where chance stops explaining a set. If the search would then pass its budget,
    both rise, as one share of their sides, until it does not.
    """
    if min_support is not None and min_size is not None:
        return min_support, min_size
    n_rows, n_items = ones.shape[0], _count_items(ones)
    support_floor, size_floor = find_floors(ones)
    most_items = int(np.diff(ones.indptr).max())

    @cache
    def count(support: int, size: int) -> int | None:
        """How many sets there are, or None if they pass a budget."""
        query = min(support, n_rows + 1), min(size, n_items + 1)
        work = _BASE_WORK + _WORK_PER_ONE * ones.nnz
        words_per_set = max(1, min(n_rows / 64, support) * ones.nnz / n_rows)
        most = min(max_sets, int(_SELECTION_WORDS / words_per_set))
        miner = _core.Miner(*query, max_bytes=_MAX_BYTES, max_sets=most, max_work=work)
        with call.searching(None, _TIME_PER_TRIAL) as runner:
            try:
                n_sets = miner.count(engine_ones, runner)
                if n_sets * (16 + 4 * most_items) > _MAX_BYTES:
                    miner.mine(engine_ones, runner)  # Only storing the sets tells their size.
            except LimitError:
                return None
        return None if runner.was_late else n_sets

    def lowest(size_rises: bool) -> tuple[int, int]:
        def at(level: float) -> tuple[int, int]:
            support = min_support or max(support_floor, math.ceil(level * n_rows))
            return support, min_size or max(size_floor, math.ceil(level * n_items * size_rises))

        low, high = 1 / max(n_rows, n_items), 1.0
        if count(*at(low)) is not None:
            return at(low)
        while high > low * _PRECISION:
            middle = math.sqrt(low * high)
            low, high = (middle, high) if count(*at(middle)) is None else (low, middle)
        return at(high)

    together = lowest(size_rises=True)
    # On very dense items the search can stay long until the size has ruled out every set.
    if count(*together) == 0 and min_support is None:
        return lowest(size_rises=False)
    return together


def find_floors(ones: Sparse) -> tuple[int, int]:
    """The least support and size that chance does not explain."""
    n_rows, n_items = ones.shape[0], _count_items(ones)
    density = ones.nnz / (n_rows * n_items)
    return _beyond_chance(density, n_rows, n_items), _beyond_chance(density, n_items, n_rows)


def _count_items(ones: Sparse) -> int:
    return max(1, int(np.count_nonzero(np.bincount(ones.indices))))


def choose_rule_support(
    ones: _core.BinaryMatrix, n_rows: int, max_size: int | None, call: Call, *, is_aimed: bool
) -> int:
    """The lowest support, within a tenth, that leaves few enough frequent sets.

    Unless the search ``is_aimed`` at some items, it skips the rules of a handful of rows, which
    would lead the list.
    """

    def is_enough(support: int) -> bool:
        most, work = max_size and min(max_size, 2**31), 10 * _BASE_WORK
        miner = _core.Miner(
            support, 1, max_size=most, closed=False, max_sets=_MAX_FREQUENT_SETS, max_work=work
        )
        with call.searching(None, _TIME_PER_TRIAL) as runner:
            try:
                miner.count(ones, runner)
            except LimitError:
                return False
        return not runner.was_late

    low = max(_LEAST_RULE_SUPPORT, 0 if is_aimed else math.isqrt(n_rows) // 5)
    high = max(low, n_rows)
    if is_enough(low):
        return low
    while high > max(low + 1, 1.1 * low):
        middle = max(low + 1, math.isqrt(low * high))
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high


def _beyond_chance(density: float, side: int, other_side: int) -> int:
    """How many of one side would, at random, share under two of the other side."""
    count = math.floor(math.log(other_side / 2) / -math.log(density)) + 1 if 0 < density < 1 else 2
    return min(side, max(2, min(count, side // 5)))


def explain_nothing_found(
    ones: Sparse, min_support: int, min_size: int, cut: Parameter | None
) -> Message:
    """Which parameter to lower. ``cut`` is the one that made the items, if any did."""
    if not ones.nnz:
        return ("no cell became an item; lower ", cut) if cut else "the matrix has no ones"
    most_rows, most_items = np.bincount(ones.indices).max(), np.diff(ones.indptr).max()
    support = Parameter("min_support"), f" (no item is in more than {counted(most_rows, 'row')})"
    size = Parameter("min_size"), f" (no row has more than {counted(most_items, 'item')})"
    advice: dict[tuple[bool, bool], Message] = {
        (True, True): ("both ", support, " and ", size),
        (True, False): support,
        (False, True): size,
        (False, False): (size[0], " or ", support[0]),
    }
    return (
        f"no set of {counted(min_size, 'item')} is in {counted(min_support, 'row')}; lower ",
        advice[min_support > most_rows, min_size > most_items],
        (", or lower ", cut, " to get more items") if cut else "",
    )
