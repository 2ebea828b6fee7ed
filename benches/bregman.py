"""Times Bregman co-clustering's iterations beside cgc and NumPy, and measures how it scales."""

import logging
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

import gingham as gh
from common import (
    best_times,
    in_new_process,
    make_parser,
    prepare_machine,
    print_header,
    print_row,
    read_peak,
)

K, L = 20, 10
# An iteration's time is the difference between fits of this many iterations and of one.
ITERATIONS = 9


def fit(X: Any, n_iter: int, client: Any = None, **options: Any) -> gh.BregmanCoclustering:
    settings = {"basis": 2, "init": "random", "n_init": 1, "n_jobs": 1, "temperature": 0} | options
    model = gh.BregmanCoclustering(
        K, L, divergence="kl", max_iter=n_iter, tol=0, random_state=0, **settings
    )
    with warnings.catch_warnings(action="ignore"):
        model.fit(X, client=client)
    if model.n_iter_ != n_iter:
        raise SystemExit(f"the fit stopped after {model.n_iter_} of {n_iter} iterations")
    return model


def per_iteration(repeats: int, *fits: Callable[[int], object]) -> list[float]:
    seconds = best_times(repeats, *(partial(each, n) for each in fits for n in (1, ITERATIONS)))
    return [(long - short) / (ITERATIONS - 1) for short, long in np.reshape(seconds, (-1, 2))]


def fit_cgc(X: NDArray[np.float64], n_iter: int) -> None:
    from cgc.coclustering_numpy import coclustering

    logging.getLogger("cgc").setLevel(logging.ERROR)
    if coclustering(X, K, L, errobj=-1.0, niters=n_iter)[1] != n_iter:
        raise SystemExit("cgc stopped early")


def run_dense(repeats: int) -> None:
    # With no structure to settle on, labels keep moving.
    X = np.random.default_rng(0).gamma(2.0, size=(10_000, 2_000))
    with warnings.catch_warnings(action="ignore"):
        settled = gh.BregmanCoclustering(
            K, L, divergence="kl", basis=2, temperature=0, n_init=1, tol=0
        )
        settled.set_params(max_iter=5000, random_state=0).fit(X)
    # From settled labels the hard phase is one idle iteration, so only soft ones differ.
    soft = partial(fit, X, temperature=1.0, init=(settled.row_labels_, settled.column_labels_))
    model = soft(1)
    U, V = model.row_membership_, model.column_membership_

    def multiply(n_iter: int) -> None:
        for _ in range(n_iter):
            X @ V, U.T @ X

    hard, hard_2, cgc, soft_1, soft_2, products = per_iteration(
        repeats,
        partial(fit, X),
        partial(fit, X, n_jobs=2),
        partial(fit_cgc, X),
        soft,
        partial(soft, n_jobs=2),
        multiply,
    )
    whole, whole_2, whole_cgc = best_times(
        repeats,
        partial(fit, X, ITERATIONS),
        partial(fit, X, ITERATIONS, n_jobs=2),
        partial(fit_cgc, X, ITERATIONS),
    )
    print_header("Work", "gingham ms", "Peer", "Peer ms", "Lead", "Gain from two threads")
    for name, one, two, peer, theirs in [
        ("A hard iteration", hard, hard_2, "cgc", cgc),
        (f"A whole hard fit of {ITERATIONS} iterations", whole, whole_2, "cgc", whole_cgc),
        ("A soft iteration", soft_1, soft_2, "NumPy's `X @ V` and `U.T @ X`", products),
    ]:
        ratios = f"{theirs / one:.1f}×", f"{one / two:.1f}×"
        print_row(name, f"{1000 * one:.1f}", peer, f"{1000 * theirs:.1f}", *ratios)


def make_counts(n_rows: int) -> sparse.csr_array:
    """50 counts a row among 20,000 columns, made without any larger temporary."""
    rng = np.random.default_rng(0)
    indices = rng.integers(400, size=(n_rows, 50), dtype=np.int32)
    indices += np.arange(0, 20_000, 400, dtype=np.int32)
    values = rng.random(n_rows * 50)
    values *= 5
    np.ceil(values, out=values)
    indptr = np.arange(0, n_rows * 50 + 1, 50, dtype=np.int32)
    return sparse.csr_array((values, indices.ravel(), indptr), shape=(n_rows, 20_000))


def measure_memory(basis: int) -> float:
    """The process's peak, input and interpreter included, over the input's size."""
    X = make_counts(1_000_000)
    fit(X, 2, basis=basis, init="auto", n_init=2, n_jobs=2, temperature="auto")
    return read_peak() / (X.data.nbytes + X.indices.nbytes + X.indptr.nbytes)


def run_sparse(repeats: int) -> None:
    # A child's peak starts from its parent's, so memory goes first.
    peaks = {basis: in_new_process(measure_memory, basis) for basis in (2, 5, 6)}
    whole, tenth = make_counts(1_000_000), make_counts(100_000)
    print_header(
        "Basis",
        "A hard and a soft iteration, ms",
        "A tenth of the rows",
        "Ratio",
        "Peak over input",
    )
    for basis, peak in peaks.items():
        large, small = per_iteration(
            repeats, *(partial(fit, X, basis=basis, temperature=0.1) for X in (whole, tenth))
        )
        times = f"{1000 * large:.0f}", f"{1000 * small:.1f}"
        print_row(basis, *times, f"{large / small:.1f}", f"{peak:.1f}×")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("kind", choices=["dense", "sparse"])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    prepare_machine()
    (run_dense if arguments.kind == "dense" else run_sparse)(arguments.repeats)


if __name__ == "__main__":
    main()
