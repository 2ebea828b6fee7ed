"""``gingham partition``."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click
import pandas as pd

import gingham
from gingham._cli.job import Job
from gingham._cli.messages import Command, is_terminal, note
from gingham._cli.options import (
    Setting,
    result_options,
    running_options,
)
from gingham._cli.output import print_table
from gingham._cli.reading import reading_options
from gingham._data.matrix import Matrix
from gingham._util.wording import counted, listed

if TYPE_CHECKING:
    from gingham._methods.partition.estimator import FeaturePartitionMixture


def _words(*words: str) -> dict[str, Any]:
    return {"type": click.Choice(words, case_sensitive=False), "default": words[0]}


@click.command(cls=Command, context_settings={"show_default": True})
@reading_options
@click.option(
    "--covariance-type",
    **_words("auto", "full", "tied", "diag", "spherical", "pooled"),
    help="The views' model. auto is full, or pooled for a wide table.",
)
@click.option("--criterion", **_words("bic", "aic"), help="What the search minimises.")
@click.option("--search", **_words("anneal", "exact"), help="exact takes up to 16 features.")
@click.option(
    "--init", **_words("auto", "tree", "singletons", "random", "single"), help="The chains' start."
)
@click.option("--em", **_words("restarts", "daem"), help="How each mixture is fitted.")
@click.option("--max-components", type=int, default=9, metavar="N", help="Clusters in a view.")
@click.option("--guards/--no-guards", default=True, help="Keep clusters from degenerating.")
@click.option("--n-chains", type=int, default=4, metavar="N", help="How many chains.")
@click.option("--temperature", type=float, default=400.0, metavar="N", help="At the first step.")
@click.option("--cooling", type=float, default=0.997, metavar="N", help="Its factor at each step.")
@click.option("--n-steps", type=Setting("auto"), default="auto", help="Of each chain.")
@click.option(
    "--split-merge",
    type=Setting(percent=True),
    default="0.2",
    help="The share of steps that split or merge views.",
)
@click.option("--polish/--no-polish", default=True, help="Search greedily after each chain.")
@click.option("--refit/--no-refit", default=True, help="Search again, on careful fits.")
@result_options
@running_options
def partition(seed: int, **options: Any) -> None:
    """Find several clusterings of the samples, each in its own features.

    A view is some features and their clustering. Each of its clusters is one co-cluster.
    """
    job = Job.start(options, ("feature_views", "sample_clusters"))
    matrix = job.matrix
    verbose = is_terminal()
    model = gingham.FeaturePartitionMixture(**options, random_state=seed, verbose=verbose)
    model.fit(matrix, client=job.client)
    clustered = [view for view in model.views_ if view.n_components > 1]
    n_left = matrix.shape[1] - sum(len(view.columns) for view in clustered)
    note(
        f"Found {counted(len(clustered), 'clustered view')}, and {counted(n_left, 'feature')} "
        f"without clusters ({model.covariance_type_} covariance, "
        f"{model.criterion.upper()} {model.criterion_:.1f})"
    )
    job.finish(model, _tabulate(model, matrix), partial(_print_views, clustered[: job.top]))


def _print_views(views: Sequence[gingham.View]) -> None:
    if views:
        table = {
            "view": [str(at) for at in range(len(views))],
            "clusters": [str(view.n_components) for view in views],
            "features": [str(len(view.columns)) for view in views],
            "names": [listed(list(view.column_names), limit=4) for view in views],
        }
        print_table(table, left=["names"])
        click.echo()


def _tabulate(model: FeaturePartitionMixture, matrix: Matrix) -> dict[str, pd.DataFrame]:
    samples: dict[str, Any] = {"sample": list(matrix.row_names)}
    for at, view in enumerate(model.views_):
        if view.n_components > 1:
            samples[f"view_{at}"] = view.labels
            samples[f"probability_{at}"] = view.probabilities.max(axis=1)
    # The label -1, of a feature in no view, takes the last of these.
    counts = [*(view.n_components for view in model.views_), 1]
    features = {
        "feature": list(matrix.column_names),
        "view": model.column_labels_,
        "n_clusters": [counts[label] for label in model.column_labels_],
    }
    return {
        "feature_views": pd.DataFrame(features),
        "sample_clusters": pd.DataFrame(samples),
    }
