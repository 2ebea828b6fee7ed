"""Frequent, closed, maximal, top and error-tolerant itemsets of a 0/1 matrix."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gingham._methods.itemsets.query import (
    DEFAULT_MAX_BYTES,
    check_tolerance,
    count_support,
    make_miner,
)
from gingham._methods.itemsets.searches import (
    count_all,
    grow_all,
    mine_all,
    mine_top,
    stream,
    write_all,
)
from gingham._methods.itemsets.sets import Itemsets
from gingham._methods.itemsets.transactions import Transactions
from gingham._runtime.call import Call
from gingham._util.parameters import check_integer
from gingham._util.types import Flag, MatrixLike, PathLike

if TYPE_CHECKING:
    from distributed import Client

DEFAULT_BATCH_SIZE = 100_000


def closed_itemsets(
    X: MatrixLike,
    min_support: int | float,
    min_size: int = 1,
    *,
    max_size: int | None = None,
    max_bytes: int | None = DEFAULT_MAX_BYTES,
    max_time: float | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    cancel: Flag | None = None,
    client: Client | None = None,
) -> Itemsets:
    """Find every closed set of columns that enough rows hold.

    A set is closed if adding any column would lose some of its rows. The order of the sets depends
    on ``X`` and the thresholds alone.

    Parameters
    ----------
    X : array, sparse matrix, frame or Matrix
        Zeros and ones. Rows are transactions and columns are items. A missing cell is no item.
    min_support : int or float
        The fewest rows: a count, or as a float a share of them all.
    min_size : int, default=1
        The fewest columns. A higher value shortens the search.
    max_size : int, optional
        The most columns. Larger sets are left out, not cut down.
    max_bytes : int or None, default=2**30
        The most memory for the result, at 16 bytes a set and 4 an item.
    max_time : float, optional
        Seconds after which the sets found so far are returned, with a warning.
    n_jobs : int, optional
        Threads. By default, all that the process may use.
    verbose : int, default=0
        Whether to show progress on stderr.
    cancel : threading.Event, optional
        Set it from another thread, and the call raises ``concurrent.futures.CancelledError``.
    client : dask.distributed.Client, optional
        A cluster to share the search among. The result is the same.

    Raises
    ------
    LimitError
        If the sets need more than ``max_bytes``.

    Examples
    --------
    >>> import gingham as gh
    >>> sets = gh.closed_itemsets([[1, 1, 0], [1, 1, 1], [0, 0, 1]], min_support=2, min_size=2)
    >>> sets.columns(0).tolist(), sets.rows(0).tolist()
    ([0, 1], [0, 1])
    """
    call = Call(n_jobs, verbose, cancel, max_time, client)
    source, support = _read(X, min_support)
    miner = make_miner(support, min_size, max_size=max_size, max_bytes=max_bytes)
    return mine_all(source, miner, "closed", call)


def count_closed_itemsets(
    X: MatrixLike,
    min_support: int | float,
    min_size: int = 1,
    *,
    max_size: int | None = None,
    max_time: float | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    cancel: Flag | None = None,
    client: Client | None = None,
) -> int:
    """How many sets :func:`closed_itemsets` would find. It stores none, so it has no limit.

    >>> import gingham as gh
    >>> gh.count_closed_itemsets([[1, 1, 0], [1, 1, 1], [0, 0, 1]], min_support=1)
    3
    """
    call = Call(n_jobs, verbose, cancel, max_time, client)
    source, support = _read(X, min_support)
    miner = make_miner(support, min_size, max_size=max_size)
    return count_all(source, miner, call)


def iter_closed_itemsets(
    X: MatrixLike,
    min_support: int | float,
    min_size: int = 1,
    *,
    max_size: int | None = None,
    batch_size: int = DEFAULT_BATCH_SIZE,
    n_jobs: int | None = None,
    verbose: int = 0,
    cancel: Flag | None = None,
    client: Client | None = None,
) -> Iterator[Itemsets]:
    """The sets of :func:`closed_itemsets` in batches, in its order and in bounded memory.

    A batch has ``batch_size`` sets, unless it is the last or has reached 32 MiB. The search pauses
    between batches, so it costs nothing to stop early.

    >>> import gingham as gh
    >>> X = [[1, 1, 0], [1, 1, 1], [0, 0, 1]]
    >>> [len(batch) for batch in gh.iter_closed_itemsets(X, min_support=1, batch_size=2)]
    [2, 1]
    """
    call = Call(n_jobs, verbose, cancel, client=client)
    source, support = _read(X, min_support)
    miner = make_miner(support, min_size, max_size=max_size)
    return stream(source, miner, check_integer("batch_size", batch_size), call)


def write_closed_itemsets(
    X: MatrixLike,
    path: PathLike,
    min_support: int | float,
    min_size: int = 1,
    *,
    max_size: int | None = None,
    max_time: float | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    cancel: Flag | None = None,
    client: Client | None = None,
) -> int:
    """Write the sets of :func:`closed_itemsets` to a folder of Parquet parts, and count them.

    The parts' names sort in the order of the sets. Their columns are ``support`` as a share of the
    rows, ``count``, and ``itemsets`` as lists of names. Earlier parts in the folder are replaced,
    once all the new ones are written. The workers of a ``client`` write their own parts, so they
    must see the same ``path``.
    """
    call = Call(n_jobs, verbose, cancel, max_time, client)
    source, support = _read(X, min_support)
    return write_all(source, make_miner(support, min_size, max_size=max_size), Path(path), call)


def frequent_itemsets(
    X: MatrixLike,
    min_support: int | float,
    min_size: int = 1,
    *,
    max_size: int | None = None,
    max_bytes: int | None = DEFAULT_MAX_BYTES,
    max_time: float | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    cancel: Flag | None = None,
    client: Client | None = None,
) -> Itemsets:
    """Every set of columns that enough rows hold, closed or not.

    They can be far more than the closed sets. A low ``max_size`` shortens the search. The
    parameters are those of :func:`closed_itemsets`.

    >>> import gingham as gh
    >>> sets = gh.frequent_itemsets([[1, 1, 0], [1, 1, 1], [0, 0, 1]], min_support=2)
    >>> sorted(sets.columns(i).tolist() for i in range(len(sets)))
    [[0], [0, 1], [1], [2]]
    """
    call = Call(n_jobs, verbose, cancel, max_time, client)
    source, support = _read(X, min_support)
    miner = make_miner(support, min_size, max_size=max_size, max_bytes=max_bytes, closed=False)
    return mine_all(source, miner, "frequent", call)


def maximal_itemsets(
    X: MatrixLike,
    min_support: int | float,
    min_size: int = 1,
    *,
    max_size: int | None = None,
    max_bytes: int | None = DEFAULT_MAX_BYTES,
    max_time: float | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    cancel: Flag | None = None,
    client: Client | None = None,
) -> Itemsets:
    """The sets that no column can join without the support falling below ``min_support``.

    The parameters are those of :func:`closed_itemsets`.

    >>> import gingham as gh
    >>> sets = gh.maximal_itemsets([[1, 1, 0], [1, 1, 1], [0, 1, 1]], min_support=2)
    >>> sorted(sets.columns(i).tolist() for i in range(len(sets)))
    [[0, 1], [1, 2]]
    """
    call = Call(n_jobs, verbose, cancel, max_time, client)
    source, support = _read(X, min_support)
    miner = make_miner(support, min_size, max_size=max_size, max_bytes=max_bytes, maximal=True)
    return mine_all(source, miner, "maximal", call)


def top_k_itemsets(
    X: MatrixLike,
    k: int,
    min_size: int = 1,
    *,
    max_size: int | None = None,
    max_bytes: int | None = DEFAULT_MAX_BYTES,
    max_time: float | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    cancel: Flag | None = None,
) -> Itemsets:
    """The ``k`` closed sets that the most rows hold, best first, or all if there are fewer.

    Sets of equal support come in the order of their columns, as words do in a dictionary. The
    other parameters are those of :func:`closed_itemsets`.

    >>> import gingham as gh
    >>> sets = gh.top_k_itemsets([[1, 1, 0], [1, 1, 1], [0, 1, 1]], k=2)
    >>> sets.columns(0).tolist(), sets.columns(1).tolist(), sets.supports.tolist()
    ([1], [0, 1], [3, 2])
    """
    call = Call(n_jobs, verbose, cancel, max_time)
    source = Transactions(X)
    miner = make_miner(1, min_size, max_size=max_size, max_bytes=max_bytes)
    return mine_top(source, miner, k, call)


def tolerant_itemsets(
    X: MatrixLike,
    min_support: int | float,
    min_size: int = 1,
    *,
    row_tolerance: float = 0.25,
    column_tolerance: float = 0.25,
    max_bytes: int | None = DEFAULT_MAX_BYTES,
    max_time: float | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    cancel: Flag | None = None,
) -> Itemsets:
    """Blocks that may have some zeros in each row and in each column, largest first.

    Every block meets both bounds, and no one row or column can join it. The search is a heuristic
    that grows closed sets. With both tolerances at 0 it gives exactly the closed sets.

    Parameters
    ----------
    row_tolerance, column_tolerance : float, default=0.25
        The largest share of zeros in each row of a block, and in each column. Two to three times
        the rate of errors works best.

    The other parameters are those of :func:`closed_itemsets`.

    Examples
    --------
    >>> import numpy as np, gingham as gh
    >>> sets = gh.tolerant_itemsets(1 - np.eye(4), min_support=2)
    >>> sets.rows(0).tolist(), sets.columns(0).tolist()
    ([0, 1, 2, 3], [0, 1, 2, 3])
    """
    call = Call(n_jobs, verbose, cancel, max_time)
    source, support = _read(X, min_support)
    tolerance = check_tolerance(row_tolerance, column_tolerance)
    miner = make_miner(support, min_size, max_bytes=max_bytes, tolerance=tolerance)
    return grow_all(source, miner, call)


def _read(X: MatrixLike, min_support: object) -> tuple[Transactions, int]:
    source = Transactions(X)
    return source, count_support(min_support, len(source.row_names))
