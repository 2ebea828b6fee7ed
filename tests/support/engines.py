"""Every engine as a fit and a use of that fit, on counts that are enough for several threads.

As a program, it runs them all while another thread writes garbage into their input.
"""

import faulthandler
import sys
import threading
import warnings
from collections.abc import Callable
from functools import cache, partial
from itertools import cycle
from typing import NamedTuple

import numpy as np
from scipy import sparse

import gingham as gh

SEEDED = {"random_state": 0, "n_jobs": 2}


class Engine(NamedTuple):
    fit: Callable
    use: Callable
    shape: tuple[int, int] = (480, 300)
    is_binary: bool = False
    takes_sparse: bool = True

    def run(self, X):
        return self.use(self.fit(X), X)

    def make_input(self):
        counts = make_counts(self.shape)
        return (counts > 1 if self.is_binary else counts).astype(np.float64)


@cache
def make_counts(shape):
    """Whole numbers that every type holds exactly. Most are zeros, so sparse stays sparse."""
    means = np.full(shape, 0.4)
    means[: shape[0] // 3, : max(2, shape[1] // 30)] = 9
    return np.random.default_rng(0).poisson(means)


def mine(function, *arguments):
    def list_sets(found, _):
        return [found.indptr, found.indices, found.supports, found.rows(0)]

    return Engine(lambda X: function(X, *arguments, n_jobs=2), list_sets, is_binary=True)


def estimate(kind, method, shape=(480, 300), **parameters):
    def use(model, X):
        placed = getattr(model, method)(X)
        if kind is gh.GaussianMixture:
            return [placed, model.means_, model.covariances_]
        result = model.result_
        return [placed, result.rows, result.columns, result.scores, int(result.matrix_hash, 16)]

    takes_sparse = kind not in (gh.GaussianMixture, gh.FeaturePartitionMixture)
    return Engine(lambda X: kind(**parameters).fit(X), use, shape, takes_sparse=takes_sparse)


partition = partial(estimate, gh.FeaturePartitionMixture, "predict_proba", max_components=2)
ENGINES = {
    "closed": mine(gh.closed_itemsets, 8),
    "maximal": mine(gh.maximal_itemsets, 8),
    "frequent": mine(gh.frequent_itemsets, 150),
    "rules": Engine(
        lambda X: gh.association_rules(X, 100, max_size=3, n_jobs=2),
        lambda rules, _: [rules.indices, rules.consequents, rules.q_value],
        is_binary=True,
    ),
    "top_k": mine(gh.top_k_itemsets, 2000),
    "tolerant": mine(gh.tolerant_itemsets, 150, 8),
    "iter": mine(lambda *given, **more: next(gh.iter_closed_itemsets(*given, **more)), 8),
    "count": Engine(
        lambda X: gh.count_closed_itemsets(X, 8, n_jobs=2), lambda n, _: [n], is_binary=True
    ),
    "itemsets": estimate(
        gh.ItemsetBiclustering,
        "transform",
        normalize=None,
        threshold=0.5,
        min_support=140,
        min_size=2,
        n_jobs=2,
    ),
    "bregman": estimate(
        gh.BregmanCoclustering,
        "transform",
        n_row_clusters=2,
        n_column_clusters=2,
        n_init=2,
        **SEEDED,
    ),
    "overlap": estimate(
        gh.OverlappingCoclustering, "transform", n_clusters=1, pattern="constant", **SEEDED
    ),
    "mixture": estimate(
        gh.GaussianMixture,
        "predict_proba",
        (9000, 6),
        n_components=2,
        covariance_type="full",
        n_init=2,
        **SEEDED,
    ),
    "narrow": partition((2400, 3), n_chains=2, n_steps=4, **SEEDED),
    "pooled": partition(covariance_type="pooled", n_chains=2, n_steps=4, **SEEDED),
}


def write_garbage(arrays, garbage, stop):
    """Clean spells let a call pass its checks, so that the garbage arrives at any later stage."""
    rng = np.random.default_rng(0)
    for array, clean in cycle([(array, array.copy()) for array in arrays]):
        if stop.wait(10 ** rng.uniform(-4, -2)):
            return
        array.flat[rng.integers(array.size, size=50)] = rng.choice(garbage[array.dtype.kind])
        stop.wait(10 ** rng.uniform(-4, -2.5))
        array[...] = clean


def call_during_writes(engine, layout, n_calls):
    """How many calls returned. Any ordinary exception is a fair answer to such input."""
    X = engine.make_input()
    fitted, arrays = engine.fit(X), [X]
    if layout != "dense":
        X = sparse.coo_array(X).asformat(layout)
        arrays = [X.data, *(X.coords if layout == "coo" else (X.indices, X.indptr))]
    garbage = {"f": [np.nan, np.inf, -np.inf, 1e308, -1e308], "i": [-(2**31), -1, 0, 2**31 - 1]}
    stop, n_returned = threading.Event(), 0
    writer = threading.Thread(target=write_garbage, args=(arrays, garbage, stop))
    writer.start()
    for call in [partial(engine.fit, X), partial(engine.use, fitted, X)] * n_calls:
        try:
            call()
            n_returned += 1
        except Exception as error:
            if "internal error" in str(error):
                print(f"{layout}: {error}", file=sys.stderr)
    stop.set()
    writer.join()
    return n_returned


if __name__ == "__main__":
    faulthandler.enable()
    warnings.simplefilter("ignore")
    sys.setswitchinterval(1e-5)
    for name, engine in ENGINES.items():
        layouts = ("dense", "csr", "csc", "coo") if engine.takes_sparse else ("dense",)
        print(
            name,
            sum(call_during_writes(engine, layout, int(sys.argv[1])) for layout in layouts),
            flush=True,
        )
