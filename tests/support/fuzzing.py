"""Calls anything public with an odd matrix and odd arguments, and then uses what it gives."""

import inspect
import threading
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice

import anndata
import numpy as np
import pandas as pd
from hypothesis import note
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.base import BaseEstimator, clone

import gingham as gh

ORDINARY = (ValueError, TypeError, IndexError, OSError, MemoryError, gh.LimitError)
ABSENT = inspect.Parameter.empty

CELLS = [0, 1, -1, 0.5, np.nan, np.inf, 5e-324, 1e-200, 1e-99, 1e38, 1e99, -1e100, 1e200, 1.7e308]
NAMES = ["a", "a", "", "$x^", "\0", "\ud800", 1, 2**70, np.nan, None, (1, "b"), pd.NaT, pd.NA]
ODD = [
    *(None, True, -1, 0, 1, 0.5, 1e-320, 1e308, np.nan, np.inf, 1j, np.int8(2), np.float32(0.5)),
    *(2**62, 2**64, 10**400, "", "auto", "\0", b"x", [], [None], [[]], [-1, 2**64], (1, 2), {}),
    *({"a": 1}, range(3), np.array(2), np.array([]), np.eye(2), pd.NA, pd.Series([1, 2])),
    *(pd.DataFrame(), Ellipsis),
]
SHAPES = ["full", "diag", "spherical", "tied"]
# Values that may be right, so that calls get past their checks. The first is the most often used.
USUAL = {
    "annotations": [None, ["a", "b"] * 3, {0: "a", 1: None}, pd.DataFrame({"a": [1, 2] * 3})],
    "axis": ["rows", "columns"],
    "background": [None, [0, 1, "a"]],
    "basis": [2, 1, 3, 4, 5, 6],
    "binarize": ["signed", "absolute", "ternary", None],
    "cancel": [None, threading.Event()],
    "column_tolerance": [ABSENT, 0.4],
    "criterion": ["bic", "aic"],
    "covariance_type": ["auto", *SHAPES, "pooled"],
    "divergence": ["auto", "euclidean", "kl", "bernoulli", "itakura-saito"],
    "em": ["restarts", "daem"],
    "format": [None, "table", "fimi", "basket", "long", "gmt", "mtx", "npy", "10x", "h5ad"],
    "gene_sets": [{"a": [0, 1], 7: ["a", 2, None]}, None, "input"],
    "ids": [[1, 1, "a"], [None, 1, 2], np.arange(3)],
    "init": ["auto", "kmeans", "spectral", "random", "tree", "singletons", "single"],
    "items": [["a", 1, None], [(1, 2), np.nan, 1], np.arange(3)],
    "k": [3],
    "library_size": [None, "median", 1e100],
    "lists": [[["a", 1], []], {"a": [None], 1: [(1, 2)]}, [NAMES], [[[1]]]],
    "max_components": [2, 4],
    "max_iter": [30, 1],
    "max_time": [None, None, 0],
    "min_support": [1, 2, 0.3, 1.0],
    "most_variable": [None, 1, 2],
    "n_chains": [1, 2],
    "n_clusters": [2, 1, "auto"],
    "n_column_clusters": [2, 1, 3, "auto"],
    "n_components": [[1, 2], 2, 3, "auto"],
    "n_init": [1, 2],
    "n_jobs": [1, 2],
    "n_refits": [2],
    "n_row_clusters": [2, 1, 3, "auto"],
    "n_samples": [5],
    "n_steps": [3, 20],
    "normalize": ["both", "rows", "columns", None],
    "overlap": [ABSENT, "add", "replace", "partition-rows", "partition-columns"],
    "path": ["output", "output.csv.gz", "output.parquet", "input", "no/such", "."],
    "pattern": ["auto", "constant", "constant-rows", "additive", "multiplicative"],
    "percentile": [None, 50, 100],
    "random_state": [0, 2**64 - 1],
    "row_tolerance": [ABSENT, 0.4],
    "search": ["anneal", "exact"],
    "shape": [(12, 10), (1, 1), (2**62, 2)],
    "stop": ["memberships", "objective"],
    "temperature": [ABSENT, 0, 1.0, 1e-300, 1e200],
}
# A huge one of these is a fair request for endless work.
LENGTHS = {"n_init", "n_chains", "n_steps", "n_refits"}
ESTIMATORS = [
    gh.BregmanCoclustering(2, 2, n_init=1, random_state=0),
    gh.FeaturePartitionMixture(max_components=2, n_chains=1, n_steps=3, random_state=0),
    gh.ItemsetBiclustering(min_support=1, min_size=1),
    gh.OverlappingCoclustering(1, random_state=0),
]


def make_cells(rng, shape):
    numpy_rng = np.random.default_rng(rng.getrandbits(32))
    kinds = [
        numpy_rng.normal(size=shape),
        numpy_rng.poisson(2, shape),
        numpy_rng.random(shape) < 0.6,
        numpy_rng.choice(rng.sample(CELLS, 2), shape),
    ]
    X = rng.choice(kinds).astype(np.float64)
    with np.errstate(all="ignore"):
        if rng.random() < 0.3:
            X[: shape[0] // 2, : shape[1] // 2] += 9
        for _ in range(rng.choice([0, 0, 1, 2]) if X.size else 0):
            row, column = map(rng.randrange, shape)
            place = rng.choice([(row, column), row, (..., column), ...])
            X[place] = rng.choice(CELLS) * rng.choice([1, X[place], X[place]])
        return X.astype(rng.choice([np.float64] * 9 + [np.float32, np.int8, np.uint64, bool]))


def wrap(rng, X):
    """The cells as one of the kinds of matrix, at times with odd names."""
    rows, columns = (pd.Index(rng.choices(NAMES, k=n), object, False, None, False) for n in X.shape)
    return rng.choice(
        [X, X, X, X.tolist(), sparse.coo_array(X), pd.DataFrame(X), pd.DataFrame(X, rows, columns)]
    )


@cache
def fit_views():
    X, _ = gh.datasets.make_views(24, [1, 3], [2, 2], separation=9, random_state=0)
    return gh.FeaturePartitionMixture(max_components=2, random_state=0).fit(X).result_


@cache
def fit_blocks():
    X = np.random.default_rng(0).normal(size=(24, 9))
    X[:8, :4] += 9
    return gh.OverlappingCoclustering(random_state=0).fit(X).result_


def list_uses(value):
    """The names of the methods and the properties that gingham gives it."""
    return sorted(
        name
        for kind in type(value).__mro__
        if kind.__module__.startswith("gingham")
        for name, member in vars(kind).items()
        if inspect.isfunction(member) or isinstance(member, property | cached_property)
        if name[0] != "_" or name in ("__repr__", "_repr_html_", "__getitem__", "__iter__")
    )


class Caller:
    def __init__(self, rng, function):
        self.rng, self.function = rng, function
        self.shape = tuple(rng.choices([0, 1, 2, 3, 6, 9, 24], [1, 4, 4, 4, 9, 6, 3], k=2))
        if function in (gh.plot.view, gh.apply):
            self.shape = (24, 4 if function is gh.plot.view else 9)
        self.cells = make_cells(rng, self.shape)
        if function.__name__.endswith("itemsets") and rng.random() < 0.8:
            self.cells = np.where(np.isnan(self.cells), np.nan, self.cells > 0)

    def make_result(self):
        if self.function is gh.plot.view:
            return fit_views()[: self.rng.randint(0, 4)]
        if self.function is gh.apply:
            return fit_blocks()[: self.rng.randint(0, 1)]
        numpy_rng = np.random.default_rng(self.rng.getrandbits(32))
        count, share = self.rng.choice([0, 1, 2, 5]), self.rng.choice([0, 0.5, 0.5, 1])
        return gh.Biclusters(*(numpy_rng.random((count, side)) < share for side in self.shape))

    def make_usual(self, name, default):
        match name:
            case "X" | "values" | "data":
                return wrap(self.rng, self.cells)
            case "traits" | "groupby":
                return self.rng.choice([self.cells[:, :2], [at % 2 for at in range(self.shape[0])]])
            case "result" | "found" | "truth" | "other":
                return self.make_result()
            case "rows" | "columns" if default is ABSENT:
                return getattr(self.make_result(), name)
            case "sample_weight" if self.rng.random() < 0.5:
                return np.abs(make_cells(self.rng, (self.shape[0], 1)))[:, 0]
            case "means_init" if self.rng.random() < 0.2:
                return make_cells(self.rng, (2, self.shape[1]))
            case "terms":
                return gh.enrich(gh.Biclusters([[1, 1, 0]], [[1]]), annotations=[*"aab"], max_q=1)
            case "estimator":
                return clone(self.rng.choice(ESTIMATORS))
            case "adata":
                adata = anndata.AnnData(self.cells)
                if self.function is gh.from_anndata:
                    self.attempt(
                        gh.annotate,
                        {"adata": adata, "estimator": self.make_usual("estimator", None)},
                    )
                return adata
            case "key" if self.function is gh.from_anndata:
                return ABSENT
            case "ax":
                return Figure().add_subplot()
            case "i" | "key":
                return self.rng.choice([0, 0, -1, 1])
            case "path" if self.function in (gh.read, gh.load):
                return self.rng.choice(["input", "saved.json", "no/such", "."])
        if isinstance(default, bool):
            return default != (self.rng.random() < 0.3)
        if name in USUAL:
            return self.rng.choice(USUAL[name][: None if self.rng.random() < 0.4 else 1])
        return ABSENT

    def call(self, function, has_odd_argument):
        """What the function returns, or ABSENT if it refuses."""
        parameters = inspect.signature(function).parameters
        names = [name for name in parameters if name != "options"]
        given = {name: self.make_usual(name, parameters[name].default) for name in names}
        if given.get("annotations") is not None:
            given["gene_sets"] = None
        if has_odd_argument and names:
            name, value = self.rng.choice(names), self.rng.choice(ODD)
            given[name] = 1 if name in LENGTHS and type(value) is int and value > 9 else value
        return self.attempt(
            function, {n: value for n, value in given.items() if value is not ABSENT}
        )

    def attempt(self, function, arguments):
        try:
            value = function(**arguments)
            return [*islice(value, 3)] if isinstance(value, Iterator) else value
        except BaseException as error:
            if isinstance(error, ORDINARY) and str(error) and "internal error" not in str(error):
                return ABSENT
            note(f"{function} on {arguments}")
            raise

    def run(self, has_odd_argument):
        """Whether the call gave a result."""
        value = self.call(self.function, has_odd_argument)
        if isinstance(value, BaseEstimator):
            self.use(value, 1)
            value = self.call(value.fit, self.rng.random() < 0.1)
            if self.rng.random() < 0.5:
                self.cells = make_cells(self.rng, self.shape)
        self.use(value, 3)
        if isinstance(result := getattr(value, "result_", value), gh.Biclusters):
            result.save("again.json")
            assert gh.load("again.json").scores.tolist() == result.scores.tolist()
        return value is not ABSENT

    def use(self, value, count):
        names = list_uses(value)
        for name in self.rng.sample(names, min(count, len(names))):
            member = self.attempt(lambda name: getattr(value, name), {"name": name})
            if inspect.ismethod(member):
                self.call(member, self.rng.random() < 0.3)
