"""Scores and times feature partitions, beside mclust, StepMix and k-means."""

import subprocess
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from stepmix.stepmix import StepMix
from stepmix.utils import get_mixed_descriptor
from threadpoolctl import threadpool_limits

import gingham as gh
from common import best_times, make_parser, prepare_machine, print_header, print_row
from tests.support.known_groups import read_studies
from tests.support.mixed import REAL, make_mixed, read_mixed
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
    titles = (
        "The five starts' AIC",
        "The exact optimum",
        "Its feature ARI",
        "The planted views' AIC",
    )
    print_header("Table", *titles)
    make = partial(gh.FeaturePartitionMixture, n_chains=1, **PAPER)
    for name in ("s1", "s2", "s2x"):
        table, columns, _ = read_views(data, name)
        ends = [make(init=init, random_state=seed).fit(table) for init, seed in FIVE_STARTS]
        exact, planted = make(search="exact").fit(table), make(init=columns, n_steps=0).fit(table)
        agreement = adjusted_rand_score(columns, exact.column_labels_)
        criteria = ", ".join(f"{end.criterion_:.1f}" for end in ends)
        figures = f"{exact.criterion_:.1f}", f"{agreement:.2f}", f"{planted.criterion_:.1f}"
        print_row(name, criteria, *figures)


def search_stepmix(table: pd.DataFrame, n_init: int) -> np.ndarray:
    """The classes of the best of one to eight, by BIC. Columns of few values are categories."""
    levels = [name for name in table if table[name].nunique() <= 7]
    numbers = list(table.select_dtypes("number").columns.difference(levels))
    codes = table[levels].apply(lambda own: pd.factorize(own)[0]).replace(-1, np.nan)
    kinds = {"categorical_nan": levels} | ({"continuous_nan": numbers} if numbers else {})
    cells, measurement = get_mixed_descriptor(codes.join(table[numbers]), **kinds)
    make = partial(StepMix, measurement=measurement, n_init=n_init, random_state=0, progress_bar=0)
    fits = [make(count).fit(cells) for count in range(1, 9)]
    return min(fits, key=lambda fit: fit.bic(cells)).predict(cells)


def compare_mixed(name: str, table: pd.DataFrame, classes: pd.Series) -> None:
    model, found = gh.FeaturePartitionMixture(random_state=0, n_jobs=1), []
    [own] = best_times(3, partial(model.fit, table))
    peers = best_times(1, *(lambda n=n: found.append(search_stepmix(table, n)) for n in (1, 5)))
    best = max(adjusted_rand_score(classes, labels) for labels in model.row_labels_.T)
    scores = f"{best:.2f}", f"{adjusted_rand_score(classes, found[-1]):.2f}"
    print_row(name, *scores, f"{own:.2f}", *(f"{peer / own:.1f}×" for peer in peers))


def report_mixed(data: Path) -> None:
    print_header("Table", "ARI", "StepMix's", "gingham s", "Lead on one start", "On five")
    for name in REAL:
        compare_mixed(name, *read_mixed(data, name))
    n_exact, shortfalls = 0, []
    for table, owners, planted, guessed in map(make_mixed, range(20)):
        model = gh.FeaturePartitionMixture(random_state=0).fit(table)
        n_exact += adjusted_rand_score(owners, model.column_labels_) == 1
        for truth, guess in zip(planted.T, guessed.T, strict=True):
            best = max(adjusted_rand_score(truth, labels) for labels in model.row_labels_.T)
            shortfalls.append(adjusted_rand_score(truth, guess) - best)
    print(f"\nPlanted: {n_exact} of 20 exact. The rows' ARI is short of the true model's by")
    print(f"{np.mean(shortfalls):.3f} on average, and {max(shortfalls):.3f} at most\n")
    table, model = (
        pd.read_csv(data / "real" / "mixed" / "satellites.csv"),
        gh.FeaturePartitionMixture(random_state=0),
    )
    print(f"satellites, {best_times(1, partial(model.fit, table))[0]:.0f} s on all threads")
    for view in model.views_:
        print(view.n_components, *view.column_names)


def report_tumours(data: Path) -> None:
    print_header("Shape", "Score", "Views", "gingham s", "Over KMeans(30, n_init=10)")
    model, scores = gh.FeaturePartitionMixture(random_state=0, n_jobs=1), []
    for study in read_studies(data, "tumours"):
        peer = partial(KMeans(30, n_init=10, random_state=0).fit, np.ascontiguousarray(study.X.T))
        own, theirs = best_times(2, partial(model.fit, study.X), peer)
        scores.append(study.score(model.rows_))
        figures = f"{scores[-1]:.2f}", len(model.views_), f"{own:.2f}", f"{own / theirs:.1f}"
        print_row("{} × {}".format(*study.X.shape), *figures)
    print(f"\nThe mean score is {np.mean(scores):.3f}")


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
    reports = {
        "recovery": report_recovery,
        "paper": report_paper,
        "speed": report_speed,
        "mixed": report_mixed,
        "tumours": report_tumours,
    }
    parser = make_parser(__doc__)
    parser.add_argument("report", choices=list(reports))
    arguments = parser.parse_args()
    prepare_machine()
    warnings.simplefilter("ignore")
    reports[arguments.report](arguments.data)


if __name__ == "__main__":
    main()
