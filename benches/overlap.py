"""Scores OverlappingCoclustering on planted data and on noise."""

import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import gingham as gh
from common import (
    make_parser,
    prepare_machine,
    print_header,
    print_row,
)
from tests.support.planted import read_planted
from tests.support.simulated import make_digits


def fit(X: object, seed: int = 0, **options: int) -> gh.OverlappingCoclustering:
    return gh.OverlappingCoclustering(random_state=seed, **options).fit(X)


def run_planted(data: Path, seed: int) -> None:
    runs = defaultdict(list)
    rng = np.random.default_rng(seed)
    for suite, X, truth in read_planted(data):
        cases = {suite: X}
        if suite.startswith("unibic_overlap"):
            cases[f"{suite}, a tenth missing"] = np.where(rng.random(X.shape) < 0.1, np.nan, X)
        for name, values in cases.items():
            start = time.perf_counter()
            score = gh.metrics.ce_score(fit(values, seed), truth)
            runs[name].append((score, time.perf_counter() - start))
    print_header("Suite", "Matrices", "Mean CE", "Worst", "Seconds each")
    for name, figures in sorted(runs.items()):
        scores, seconds = np.transpose(figures)
        shown = f"{scores.mean():.3f}", f"{scores.min():.2f}", f"{seconds.mean():.1f}"
        print_row(name, len(scores), *shown)


def run_noise(_: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    shapes = [(40, 30), (100, 100), (17, 1000), (600, 60), (500, 200)] * 4
    print_header("Noise", "Offsets", "Matrices without a co-cluster")
    for name, freedom in (("normal", 1e9), ("Student, 3 degrees", 3), ("Cauchy", 1)):
        for spread in (0, 0.3, 2):
            n_empty = 0
            for shape in shapes:
                offsets = np.add.outer(*(rng.normal(0, spread, side) for side in shape))
                n_empty += fit(rng.standard_t(freedom, shape) + offsets).n_clusters_ == 0
            print_row(name, spread, f"{n_empty} of {len(shapes)}")


def run_digits(_: Path, seed: int) -> None:
    rng, n_draws = np.random.default_rng(seed), 200
    print_header("Block", "Matrices", "With a co-cluster", "With a CE of 0.8 or more", "Exact")
    for shape in ((5, 5), (3, 4)):
        cases = [make_digits(rng, shape, draw % 10) for draw in range(n_draws)]
        fits = [(fit(X, seed), truth) for X, truth in cases]
        scores = np.array([gh.metrics.ce_score(*pair) for pair in fits])
        n_any = sum(model.n_clusters_ > 0 for model, _ in fits)
        print_row("{} × {}".format(*shape), n_draws, n_any, sum(scores >= 0.8), sum(scores == 1))
    blanks = rng.integers(10, size=(n_draws, 10, 10))
    print_row("None", n_draws, sum(fit(X, seed).n_clusters_ > 0 for X in blanks), "", "")


def main() -> None:
    kinds = {"planted": run_planted, "noise": run_noise, "digits": run_digits}
    parser = make_parser(__doc__)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    prepare_machine()
    kinds[arguments.kind](arguments.data, arguments.seed)


if __name__ == "__main__":
    main()
