"""Scores and times feature partitions, beside mclust and k-means."""

import subprocess
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import gingham as gh
from common import best_times, make_parser, prepare_machine, print_header, print_row
from tests.support.simulated import make_wide
from tests.support.views import (
    CHAIN_ALONE,
    FIVE_STARTS,
    JOINED,
    PAPER,
    SYNTHETIC,
    read_views,
    score_views,
)

MCLUST = """
    suppressMessages(library(mclust))
    table <- read.csv(commandArgs(TRUE))
    cat(system.time(Mclust(table, verbose = FALSE))[["elapsed"]])
"""


def try_five_starts(data: Path, name: str, options: dict[str, Any]) -> str:
    """How many found the planted partition, and the mean ARIs of the features and of the rows."""
    table, columns, rows = read_views(data, name)
    make = partial(gh.FeaturePartitionMixture, n_chains=1, **options)
    models = [make(init=init, random_state=seed).fit(table) for init, seed in FIVE_STARTS]
    scores = np.array([score_views(model, columns, rows) for model in models])
    # Not all of the real tables have classes.
    means = scores.mean(axis=0)[: 2 if name in SYNTHETIC else 1]
    return f"{(scores[:, 0] == 1).sum()} of 5; " + ", ".join(f"{mean:.2f}" for mean in means)


def report_paper(data: Path) -> None:
    print_header("Table", "The paper's setting")
    for name in SYNTHETIC:
        print_row(name, try_five_starts(data, name, PAPER))


def report_recovery(data: Path) -> None:
    print_header("Table", "Defaults", "The chain alone")
    for name in [*SYNTHETIC, *JOINED, "concat_wine_iris_thyroid"]:
        print_row(name, *(try_five_starts(data, name, options) for options in ({}, CHAIN_ALONE)))
    wide = [make_wide(seed) for seed in range(5)]
    fit = gh.FeaturePartitionMixture(random_state=0).fit
    scores = np.array([score_views(fit(X), t.column_labels, t.row_labels) for X, t in wide])
    print(f"\n173 × 3000, the worst of five draws: {scores.min(axis=0).round(3)}")


def report_speed(data: Path) -> None:
    print_header("Table", "Threads", "gingham s", "Peer", "Peer s", "Lead")
    make = partial(gh.FeaturePartitionMixture, random_state=0)
    [own] = best_times(3, partial(make(n_jobs=2).fit, read_views(data, "s3")[0]))
    command = ["Rscript", "-e", MCLUST, str(data / "views" / "s3.csv")]
    peer = float(subprocess.run(command, capture_output=True, check=True).stdout)
    print_row("s3", 2, f"{own:.2f}", "One default `Mclust`", f"{peer:.1f}", f"{peer / own:.0f}×")
    X = make_wide(0)[0]
    features, kmeans = np.ascontiguousarray(X.T), KMeans(30, n_init=10, random_state=0)
    for n_jobs in (1, 2):
        with threadpool_limits(n_jobs):
            runners = partial(make(n_jobs=n_jobs).fit, X), partial(kmeans.fit, features)
            own, peer = best_times(5, *runners)
        cells = f"{own:.2f}", "`KMeans(30, n_init=10)`", f"{peer:.2f}", f"{peer / own:.1f}×"
        print_row("173 × 3000", n_jobs, *cells)


def main() -> None:
    reports = {"recovery": report_recovery, "paper": report_paper, "speed": report_speed}
    parser = make_parser(__doc__)
    parser.add_argument("report", choices=list(reports))
    arguments = parser.parse_args()
    prepare_machine()
    reports[arguments.report](arguments.data)


if __name__ == "__main__":
    main()
