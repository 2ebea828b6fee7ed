"""``gingham partition``."""

from __future__ import annotations

from collections.abc import Hashable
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
from gingham._cli.output import print_table, shorten
from gingham._cli.reading import reading_options
from gingham._data.matrix import Matrix
from gingham._results.biclusters import record_of
from gingham._util.wording import counted, listed

if TYPE_CHECKING:
    from gingham._methods.partition.estimator import FeaturePartitionMixture


_TYPES = {
    "continuous": "continuous",
    "gaussian": "plain Gaussians",
    "count": "counts",
    "ordinal": "ordinal",
    "categorical": "categorical",
    "identifier": "identifiers, and left them out",
}
_N_PROFILES, _MAX_CELL = 3, 24


def _read_types(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> Any:
    pairs = [text.rpartition("=") for text in given]
    if all(mark for _, mark, _ in pairs):
        return {name.strip(): kind.strip().lower() for name, _, kind in pairs} or "auto"
    if len(pairs) > 1:
        raise click.BadParameter("give NAME=TYPE each time, or one TYPE for all the columns")
    return given[0].strip().lower()


def _words(*words: str) -> dict[str, Any]:
    return {"type": click.Choice(words, case_sensitive=False), "default": words[0]}


@click.command(cls=Command, context_settings={"show_default": True})
@reading_options
@click.option(
    "--column-types",
    multiple=True,
    callback=_read_types,
    metavar="[NAME=]TYPE",
    help=f"Overrule a column's type, or all: {', '.join(_TYPES)}. Repeat it for several.",
)
@click.option(
    "--covariance-type",
    **_words("auto", "full", "tied", "diag", "spherical", "pooled"),
    help="The views' model. auto compares the first three, or is pooled for a wide table.",
)
@click.option("--criterion", **_words("bic", "aic"), help="What the search minimises.")
@click.option("--search", **_words("anneal", "exact"), help="exact takes up to 16 features.")
@click.option(
    "--init", **_words("auto", "tree", "singletons", "random", "single"), help="The chains' start."
)
@click.option("--em", **_words("restarts", "daem"), help="How each mixture is fitted.")
@click.option("--max-components", type=Setting("auto"), default="auto", help="Clusters in a view.")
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

    A view is some features and their clustering. Each of its clusters is one co-cluster. The table
    may mix measurements, counts, ranks and text, and have gaps.
    """
    tables = "feature_views", "sample_clusters", "cluster_profiles"
    job = Job.start(options, tables, keeps_text=True)
    matrix, verbose = job.matrix, is_terminal()
    model = gingham.FeaturePartitionMixture(**options, random_state=seed, verbose=verbose)
    model.fit(_with_levels(matrix, job.source.levels or {}), client=job.client)
    for kind, words in _TYPES.items():
        if names := [name for name, own in model.column_types_.items() if own == kind]:
            note(f"Took {counted(len(names), 'feature')} as {words}: {listed(names, 8)}")
    clustered = [view for view in model.views_ if view.n_components > 1]
    n_left = matrix.shape[1] - sum(len(view.columns) for view in clustered)
    has_numbers = {"continuous", "gaussian"} & set(model.column_types_.values())
    covariance = f"{model.covariance_type_} covariance, " if has_numbers else ""
    note(
        f"Found {counted(len(clustered), 'clustered view')}, and {counted(n_left, 'feature')} "
        f"without clusters ({covariance}{model.criterion.upper()} {model.criterion_:.1f})"
    )
    job.finish(model, _tabulate(model, matrix), partial(_print_views, model, job.top))


def _with_levels(matrix: Matrix, levels: dict[Hashable, pd.Index]) -> Matrix | pd.DataFrame:
    if not levels:
        return matrix
    if not matrix.column_names.is_unique:
        raise ValueError("the columns' titles repeat; give each its own, or use --drop-columns")
    frame = matrix.to_frame().copy()
    for name in levels.keys() & set(frame.columns):
        codes = frame[name].fillna(-1).to_numpy(int)
        frame[name] = pd.Categorical.from_codes(codes, levels[name])
    return frame


def _print_views(model: FeaturePartitionMixture, top: int) -> None:
    shapes = record_of(model).details.views or []
    clustered = [view for view in model.views_ if view.n_components > 1][:top]
    if not clustered:
        return
    table = {
        "view": [str(at) for at in range(len(clustered))],
        "clusters": [str(view.n_components) for view in clustered],
        "features": [str(len(view.columns)) for view in clustered],
        "evidence": [f"{view.evidence:,.0f}" for view in clustered],
        "certainty": [f"{view.certainty:.0%}" for view in clustered],
        "names": [listed(list(view.column_names), limit=4) for view in clustered],
    }
    print_table(table, left=["names"])
    click.echo()
    for at, shape in enumerate(shapes[: min(len(clustered), _N_PROFILES)]):
        (_, *titles), *rows = shape.profile
        names, *cells = (
            [shorten(cell, _MAX_CELL) for cell in own] for own in zip(*rows, strict=True)
        )
        corner = f"view {at}, cluster"
        print_table({corner: names} | dict(zip(titles, cells, strict=True)), left=[corner])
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
        "type": [model.column_types_[name] for name in matrix.column_names],
    }
    return {
        "feature_views": pd.DataFrame(features),
        "sample_clusters": pd.DataFrame(samples),
        "cluster_profiles": model.describe(),
    }
