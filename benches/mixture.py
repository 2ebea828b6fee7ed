"""Times a full-covariance EM iteration beside scikit-learn's."""

import warnings
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

import gingham as gh
from common import best_times, make_parser, prepare_machine, print_header, print_row

# The rows, the columns and the components, and how many iterations to time.
CASES = [((500, 3, 3), 500), ((5_000, 10, 5), 100), ((100_000, 10, 8), 20)]


def time_iterations(n_rows: int, width: int, count: int, n_iter: int) -> list[float]:
    """Seconds for one: scikit-learn's, and gingham's on one thread and on two."""
    rng = np.random.default_rng(0)
    means = rng.normal(size=(count, width))
    X = means[rng.integers(count, size=n_rows)] + rng.normal(size=(n_rows, width))
    makers = [
        partial(GaussianMixture, init_params="random_from_data"),
        partial(gh.GaussianMixture, n_jobs=1),
        partial(gh.GaussianMixture, n_jobs=2),
    ]
    models = [
        make(count, covariance_type="full", means_init=means, tol=0, max_iter=max_iter)
        for make in makers
        for max_iter in (1, 1 + n_iter)
    ]
    seconds = best_times(5, *(partial(model.fit, X) for model in models))
    assert all(model.n_iter_ == model.max_iter for model in models)
    return [(long - short) / n_iter for short, long in np.reshape(seconds, (-1, 2))]


def main() -> None:
    make_parser(__doc__).parse_args()
    prepare_machine()
    warnings.simplefilter("ignore", ConvergenceWarning)
    print_header("N, d, G", "scikit-learn µs", "gingham µs", "Lead", "Gain from two threads")
    for sizes, n_iter in CASES:
        peer, one, two = time_iterations(*sizes, n_iter)
        times = (f"{seconds * 1e6:,.0f}" for seconds in (peer, one))
        print_row(", ".join(map(str, sizes)), *times, f"{peer / one:.1f}×", f"{one / two:.1f}×")
    rng, model = np.random.default_rng(0), gh.GaussianMixture(random_state=0)
    X = rng.normal(size=(4, 500))[rng.integers(4, size=2000)] + rng.normal(size=(2000, 500))
    [seconds] = best_times(1, partial(model.fit, X))
    print(f"\nBy default, {model.n_components_} of 4 components in 2,000 × 500 in {seconds:.1f} s")


if __name__ == "__main__":
    main()
