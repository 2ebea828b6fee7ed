"""Association rules of a 0/1 matrix."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from gingham import _core
from gingham._data.matrix import as_matrix
from gingham._data.names import Names, find_names
from gingham._methods.itemsets.mining import DEFAULT_BATCH_SIZE
from gingham._methods.itemsets.query import DEFAULT_MAX_BYTES, count_support, make_miner
from gingham._methods.itemsets.rules import Rules, Searched, list_items
from gingham._methods.itemsets.thresholds import choose_rule_support
from gingham._methods.itemsets.transactions import find_ones
from gingham._runtime.call import Call
from gingham._runtime.cells import to_pattern
from gingham._util.errors import EmptyResultWarning, ParameterError, warn
from gingham._util.parameters import check_flag, check_integer, check_number, is_auto
from gingham._util.types import Flag, MatrixLike
from gingham._util.wording import Parameter, counted, listed, shown

Items: TypeAlias = Hashable | Iterable[Hashable] | None


@dataclass(frozen=True)
class RuleFilter:
    """The engine reads these by name."""

    min_confidence: float
    consequents: list[int] | None
    required: list[int]
    max_q: float | None
    keeps_redundant: bool


def association_rules(
    X: MatrixLike,
    min_support: int | float | Literal["auto"] = "auto",
    min_confidence: float = 0.0,
    *,
    max_size: int | None = None,
    consequent: Items = None,
    require: Items = None,
    forbid: Items = None,
    max_q: float | None = 0.05,
    redundant: bool = False,
    max_bytes: int | None = DEFAULT_MAX_BYTES,
    max_time: float | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    cancel: Flag | None = None,
) -> Rules:
    """Find the rules that say which item goes with which others, best first.

    By default it keeps only those that chance does not explain, and that do better than every
    shorter rule. They rank by the lift that they surely have, given how few rows they may rest on.

    Parameters
    ----------
    X : array, sparse matrix, frame or Matrix
        Zeros and ones, or quantities. Rows are baskets and columns are items.
    min_support : int, float or "auto", default="auto"
        The fewest rows with all of a rule's items: a count, or as a float a share of them all. By
        default a fifth of the square root of the number of rows, or 4 if items are asked for. It
        rises until at most a million sets are frequent.
    min_confidence : float, default=0.0
        The least share of the antecedent's rows that have the consequent.
    max_size : int, optional
        The most items in a rule, its consequent included. A low value shortens the search.
    consequent : item or list of items, optional
        The only items that rules may lead to.
    require, forbid : item or list of items, optional
        Items that every rule must have, on either side, and items that none may have.
    max_q : float or None, default=0.05
        The largest p-value, once it is corrected for all the rules examined.
    redundant : bool, default=False
        Whether to keep a rule though part of its antecedent has as high a confidence. With
        ``max_q=None`` too, every rule is returned.
    max_bytes : int or None, default=2**30
        The most memory for the frequent sets, and again for the rules.

    The other parameters are those of :func:`closed_itemsets`.

    Examples
    --------
    >>> import gingham as gh
    >>> baskets = [["tea", "milk"]] * 10 + [["milk"]] * 10 + [["jam"]] * 40
    >>> gh.association_rules(gh.Matrix.from_transactions(baskets), consequent="milk")
    1 rule of a 60 × 3 matrix
    antecedent consequent  count  confidence  lift
           tea       milk     10         1.0   3.0
    """
    call = Call(n_jobs, verbose, cancel, max_time)
    items, limits = (consequent, require, forbid), (max_size, max_bytes)
    search, searched = _start(
        X, min_support, (min_confidence, max_q, redundant), items, limits, call
    )
    with call.searching(None) as runner:
        rules = Rules(searched, search.all(runner))
    call.warn_if_late("only what was found so far")
    if not (len(rules) or call.was_late):
        _explain_nothing_found(searched, items, min_confidence, max_q)
    return rules


def iter_association_rules(
    X: MatrixLike,
    min_support: int | float | Literal["auto"] = "auto",
    min_confidence: float = 0.0,
    *,
    max_size: int | None = None,
    consequent: Items = None,
    require: Items = None,
    forbid: Items = None,
    max_q: float | None = 0.05,
    redundant: bool = False,
    batch_size: int = DEFAULT_BATCH_SIZE,
    max_bytes: int | None = DEFAULT_MAX_BYTES,
    n_jobs: int | None = None,
    verbose: int = 0,
    cancel: Flag | None = None,
) -> Iterator[Rules]:
    """The rules of :func:`association_rules` in batches, and not ranked.

    Only the frequent sets must fit in ``max_bytes``, however many rules they give.

    >>> import gingham as gh
    >>> X = [[1, 1, 0]] * 20 + [[0, 0, 1]] * 40
    >>> [len(batch) for batch in gh.iter_association_rules(X, batch_size=1)]
    [1, 1]
    """
    call, size = Call(n_jobs, verbose, cancel), min(check_integer("batch_size", batch_size), 2**31)
    items, limits = (consequent, require, forbid), (max_size, max_bytes)
    search, searched = _start(
        X, min_support, (min_confidence, max_q, redundant), items, limits, call
    )

    def give_batches() -> Iterator[Rules]:
        while len(batch := Rules(searched, search.next_batch(size, call.runner))):
            yield batch

    return give_batches()


def _start(
    X: MatrixLike,
    min_support: object,
    filters: tuple[object, object, object],
    items: tuple[Items, Items, Items],
    limits: tuple[object, object],
    call: Call,
) -> tuple[_core.RuleSearch, Searched]:
    (min_confidence, max_q, redundant), (max_size, max_bytes) = filters, limits
    matrix = as_matrix(X)
    names, n_rows, ones = matrix.column_names, matrix.shape[0], find_ones(matrix)
    titles = "consequent", "require", "forbid"
    consequents, required, forbidden = map(_locate, titles, items, [names] * 3)
    for title, wanted in (("consequent", consequents), ("require", required)):
        for item in {*wanted} & {*forbidden}:
            raise ParameterError(
                f"{shown(names[item])} is in both ", Parameter(title), " and ", Parameter("forbid")
            )
    wanted_rules = RuleFilter(
        check_number("min_confidence", min_confidence, 0, 1),
        consequents or None,
        required,
        None if max_q is None else check_number("max_q", max_q, 0, 1),
        check_flag("redundant", redundant),
    )
    most = None if max_size is None else check_integer("max_size", max_size, low=2)
    if most is not None and len({*required}) > most:
        raise ParameterError(
            Parameter("require"), " has more items than ", Parameter("max_size", most), " allows"
        )
    if forbidden:
        ones = ones.copy()
        ones.data[np.isin(ones.indices, forbidden)] = False
        ones.eliminate_zeros()
    pattern = to_pattern(ones)
    if is_auto(min_support):
        support = choose_rule_support(
            pattern, n_rows, most, call, is_aimed=bool(consequents or required)
        )
    else:
        support = count_support(min_support, n_rows)
    miner = make_miner(support, 1, max_size=most, max_bytes=max_bytes)
    with call.searching("mining") as runner:
        search = _core.RuleSearch(pattern, miner, wanted_rules, runner)
    return search, Searched(names, n_rows, support, search.item_supports, search.corrections)


def _locate(title: str, given: Items, names: Names) -> list[int]:
    places = []
    for item in [] if given is None else list_items(given, names):
        if not (found := np.flatnonzero(find_names([item], names) >= 0).tolist()):
            raise ParameterError(
                Parameter(title), f" has {shown(item)}, which is no item", _suggest(item, names)
            )
        places += found
    return places


def _suggest(item: object, names: Names) -> str:
    text = str(item).strip().casefold()
    alike = [name for name in names if text in str(name).casefold()]
    return f"; some are {listed(alike or names[:5].tolist(), 5)}"


def _explain_nothing_found(
    searched: Searched,
    items: tuple[Items, Items, Items],
    min_confidence: float,
    max_q: float | None,
) -> None:
    support = Parameter("min_support", searched.min_support)
    if len(searched.corrections) < 3:
        few = (
            ("no two items reach ", support, "; lower it")
            if searched.min_support > 1
            else "no row has two items"
        )
        warn(EmptyResultWarning, "found no rule: ", few)
        return
    consequents, required = (_locate("", own, searched.names) for own in items[:2])
    counts = searched.item_supports
    likeliest = sorted(consequents, key=lambda item: int(counts[item]))[-1:]
    for item in (*likeliest, *required):
        if counts[item] < searched.min_support:
            rarity = f"{shown(searched.names[item])} is in only {counted(int(counts[item]), 'row')}"
            warn(EmptyResultWarning, f"found no rule: {rarity}, which is below ", support)
            return
    confidence = (", lower ", Parameter("min_confidence")) if min_confidence else ""
    advice = (
        ("pass ", Parameter("max_q", None))
        if max_q is not None
        else ("lower ", Parameter("min_support"))
    )
    cause = " that chance does not explain" if max_q is not None else ""
    warn(EmptyResultWarning, f"found no rule{cause}; to see weaker ones, ", advice, confidence)
