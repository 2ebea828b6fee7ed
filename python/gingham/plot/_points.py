"""Plots of samples as lines and points."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from gingham._data.values import Floats
from gingham._results.biclusters import ResultLike, from_record, record_of
from gingham._util.parameters import check_index
from gingham._util.types import MatrixLike
from gingham._util.wording import counted
from gingham.plot._axes import (
    DOWN,
    GREY,
    UP,
    as_label,
    axes_for,
    colour_of,
    name_ticks,
    open_frame,
    say,
)
from gingham.plot._heatmaps import describe_side
from gingham.plot._order import subsample
from gingham.plot._scaled import ScaledMatrix, Standardize

_MAX_SAMPLES, _MAX_PROFILES, _MAX_POINTS = 200, 20, 5000


def profiles(
    result: ResultLike,
    X: MatrixLike,
    i: int = 0,
    *,
    standardize: Standardize = "auto",
    ax: Axes | None = None,
) -> Axes:
    """The features of co-cluster ``i`` across its samples and then the others.

    Thick lines are the means of the features that go up and down, and thin ones are some of them.
    The band holds the middle 80% of the other features. The parameters are those of
    :func:`heatmap`.
    """
    record = record_of(result)
    cells, ax = ScaledMatrix(X, record, standardize), axes_for(ax, (9, 4))
    if not len(record.scores):
        return say(ax, "No co-cluster")
    at = check_index("bicluster", i, len(record.scores))
    found = from_record(record)[at]
    inside = subsample(found.rows, _MAX_SAMPLES)
    outside = subsample(np.delete(np.arange(cells.shape[0]), found.rows), max(20, 2 * len(inside)))
    rows = np.concatenate([cells.rank(inside, found), cells.rank(outside, found)])
    places = np.arange(len(rows)) + 0.5

    ax.axvspan(0, len(inside), color="#fbf1d3", linewidth=0, label="its samples")
    others = subsample(np.delete(np.arange(cells.shape[1]), found.columns), 1000)
    if len(others):
        values = cells.take(rows, others)
        is_known = ~np.isnan(values).all(axis=1)
        band = np.nanquantile(values[is_known], [0.1, 0.9], axis=1).reshape(2, -1)
        ax.fill_between(
            places[is_known], *band, color=GREY, alpha=0.3, linewidth=0, label="other features"
        )
    for sign, colour, word in ((1, UP, " up"), (-1, DOWN, " down"), (0, colour_of(0), "")):
        if len(columns := found.columns[found.column_signs == sign]):
            ax.plot(
                places,
                cells.take(rows, subsample(columns, _MAX_PROFILES)),
                color=colour,
                alpha=0.15,
                linewidth=0.6,
            )
            means = cells.pool(rows, columns, (len(rows), 1))
            ax.plot(
                places,
                means,
                color=colour,
                linewidth=2,
                zorder=3,
                label=counted(len(columns), "feature") + word,
            )
    name_ticks(ax.xaxis, record.rows.names[rows])
    ax.set(xlim=(0, len(rows)), ylabel=cells.label)
    ax.set_xlabel(describe_side(len(found.rows), len(outside), cells.shape[0], "sample"))
    ax.set_title(f"Co-cluster {at}", loc="left")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    open_frame(ax)
    return ax


def view(result: ResultLike, X: MatrixLike, i: int = 0, *, ax: Axes | None = None) -> Axes:
    """The samples in view ``i`` of a feature partition, coloured by their cluster.

    A view of one feature is a histogram. One of more than two shows their first two principal
    components.
    """
    record = record_of(result)
    views, table = record.details.views, record.details.table
    if views is None:
        raise TypeError("only the result of a FeaturePartitionMixture has views")
    ax = axes_for(ax, (6, 4.5))
    if not views:
        return say(ax, "No view")
    at = check_index("view", i, len(views))
    columns = np.array(views[at].columns)
    cells = ScaledMatrix(X, record, standardize=len(columns) > 2)
    rows = subsample(np.arange(cells.shape[0]), _MAX_POINTS)
    points, titles = (
        cells.take(rows, columns),
        [as_label(name) for name in record.columns.names[columns[:2]]],
    )
    if len(columns) > 2:
        left, sizes, _ = np.linalg.svd(np.nan_to_num(points), full_matrices=False)
        points, shares = (left * sizes)[:, :2], sizes**2 / max(np.sum(sizes**2), 1e-300)
        titles = [
            f"principal component {n + 1} ({share:.0%})" for n, share in enumerate(shares[:2])
        ]

    blocks = zip(table["view"], table["cluster"], from_record(record), strict=True)
    clusters = {cluster: found.rows for own, cluster, found in blocks if own == at}
    for cluster, members in sorted(clusters.items()) or [(0, rows)]:
        own = points[np.isin(rows, members) & ~np.isnan(points).any(axis=1)]
        style: dict[str, Any] = {
            "color": colour_of(cluster + 1),
            "alpha": 0.7,
            "label": f"{cluster} ({len(members):,})",
        }
        if points.shape[1] == 1:
            ax.hist(own[:, 0], _choose_edges(points[:, 0]), **style)
        else:
            ax.scatter(own[:, 0], own[:, 1], s=18 if len(rows) < 1000 else 5, linewidth=0, **style)
    ax.set(xlabel=titles[0], ylabel=[*titles, "samples"][1])
    what = counted(views[at].n_clusters, "cluster")
    ax.set_title(f"View {at}: {what} on {counted(len(columns), 'feature')}", loc="left")
    ax.legend(
        title="cluster", loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small"
    )
    open_frame(ax)
    return ax


def _choose_edges(values: Floats) -> list[float]:
    known = values[~np.isnan(values)]
    low, high = (known.min(), known.max()) if len(known) else (0.0, 0.0)
    # NumPy widens only an empty range, and by a half, which a large number does not feel.
    margin = max(0.5, 1e-6 * abs(low)) if high - low <= max(1e-12 * abs(low), 1e-300) else 0.0
    return [*np.linspace(low - margin, high + margin, 41)]
