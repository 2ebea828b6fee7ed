"""Plots of the co-clusters' activities in groups of samples."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from gingham._analysis.traits import Trait, read_traits
from gingham._data.names import Names, are_positions
from gingham._data.values import Floats
from gingham._results.biclusters import ResultLike, record_of
from gingham._util.errors import ParameterError
from gingham._util.parameters import check_index, check_integer
from gingham._util.types import Annotations
from gingham._util.wording import Parameter, counted
from gingham.plot._axes import DOWN, GREY, UP, as_label, axes_for, label_biclusters, open_frame, say
from gingham.plot._heatmaps import first
from gingham.plot._margins import add_legend, from_corner
from gingham.plot._order import Positions, subsample

_MAX_GROUPS, _MAX_POINTS = 100, 150
_FULL_DOT = 190  # In square points


class _Group(NamedTuple):
    name: str
    rows: Positions


def activities(
    result: ResultLike,
    groupby: Annotations,
    *,
    top: int | None = 15,
    labels: Sequence[object] | Mapping[int, object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A dot for each co-cluster in each group of samples, as in scanpy's dot plot.

    Its colour is the group's mean activity, and its area the share of the group that are members.

    Parameters
    ----------
    result : Biclusters or fitted estimator
    groupby : list, series or frame
        A label for each sample. With several columns, each combination is a group. A measurement
        is cut into quarters.
    top : int or None, default=15
        How many co-clusters to show. None shows all.
    labels : list or dict, optional
        Names for the co-clusters. By default each has its number and its leading features.
    ax : matplotlib.axes.Axes, optional
    """
    record = first(whole := record_of(result), top)
    groups, count = _split(groupby, record.rows.names), len(record.scores)
    if len(groups) > _MAX_GROUPS:
        raise ParameterError(
            Parameter("groupby"),
            f" makes {len(groups):,} groups, and {_MAX_GROUPS} can be drawn; use coarser labels, "
            "or plot.activity for one co-cluster",
        )
    ax = axes_for(ax, (5.5 + 0.27 * len(groups), 2.6 + 0.25 * max(count, 6)))
    if not count:
        return say(ax, "No co-cluster")
    titles = label_biclusters(labels, count)
    if labels is None and not are_positions(record.columns.names):
        titles = [
            as_label(f"{at}: {names}", 44) for at, names in enumerate(record.name_top_columns(3))
        ]
    means, shares = (
        np.array([table[:, group.rows].mean(axis=1) for group in groups]).T
        for table in (record.activities_or_members().to_array(), record.rows.to_sparse().toarray())
    )
    down, across = np.indices(means.shape)
    dots = ax.scatter(
        across, down, 4 + _FULL_DOT * shares, means, cmap="Reds",
        norm=Normalize(0, max(1, float(np.quantile(means, 0.99)))),
        edgecolors="#555555", linewidths=0.3,
    )  # fmt: skip
    ax.set_xticks(
        range(len(groups)), [group.name for group in groups], rotation=90, fontsize="small"
    )
    ax.set_yticks(range(count), titles, fontsize="small")
    ax.set(xlim=(-0.7, len(groups) - 0.3), ylim=(count - 0.3, -0.7))
    if count < len(whole.scores):
        ax.set_title(f"The best {count} of {len(whole.scores)} co-clusters", loc="left")
    add_legend(ax, dots, "mean activity", ())
    sizes = (0.1, 0.5, 1.0)
    ax.legend(
        [ax.scatter([], [], 4 + _FULL_DOT * size, GREY, linewidths=0) for size in sizes],
        [f"{size:.0%}" for size in sizes], title="members", loc="upper left",
        bbox_to_anchor=(0.12, -0.8), bbox_transform=from_corner(ax),
        frameon=False, fontsize="small",
        title_fontproperties={"size": "small", "weight": "bold"},
        alignment="left", labelspacing=0.9, borderpad=0,
    )  # fmt: skip
    return ax


def activity(
    result: ResultLike,
    i: int = 0,
    groupby: Annotations | None = None,
    *,
    top: int | None = 25,
    ax: Axes | None = None,
) -> Axes:
    """The activity of co-cluster ``i`` across named conditions, highest first.

    A bar is a condition's mean, and the points are its samples.

    Parameters
    ----------
    result : Biclusters or fitted estimator
    i : int, default=0
    groupby : list, series or frame, optional
        As for :func:`activities`. By default each sample stands alone, under its name.
    top : int or None, default=25
        How many conditions to show. Of more, those furthest from the median are kept, and the rest
        share one bar.
    ax : matplotlib.axes.Axes, optional
    """
    record = record_of(result)
    if not len(record.scores):
        return say(axes_for(ax, (7, 4)), "No co-cluster")
    at = check_index("bicluster", i, len(record.scores))
    record = record.take(np.array([at]))
    levels, groups = (
        record.activities_or_members().to_array()[0],
        _split(groupby, record.rows.names),
    )
    means = np.array([levels[group.rows].mean() for group in groups])
    ranked = np.argsort(-np.abs(means - np.median(means)), kind="stable")
    kept, rest = np.split(ranked, [len(groups) if top is None else check_integer("top", top)])
    shown = [groups[own] for own in kept]
    if len(rest):
        rows = np.concatenate([groups[own].rows for own in rest])
        shown.append(_Group(counted(len(rest), "other"), rows))
    shown.sort(key=lambda group: -levels[group.rows].mean())
    ax = axes_for(ax, (7, 1.6 + 0.2 * len(shown)))
    _draw_bars(ax, [levels[group.rows] for group in shown])
    ax.set_yticks(range(len(shown)), [group.name for group in shown], fontsize="small")
    ax.set(
        xlabel="activity" if groupby is None else "activity (bars are means)",
        ylim=(len(shown) - 0.4, -0.6),
    )
    leading = "" if are_positions(record.columns.names) else f": {record.name_top_columns(4)[0]}"
    ax.set_title(as_label(f"Co-cluster {at}{leading}", 60), loc="left")
    open_frame(ax)
    return ax


def _draw_bars(ax: Axes, groups: list[Floats]) -> None:
    means = [own.mean() for own in groups]
    ax.barh(
        range(len(groups)),
        means,
        0.75,
        color=[UP if mean > 0 else DOWN for mean in means],
        alpha=0.55,
    )
    for place, own in enumerate(groups):
        points = subsample(own, _MAX_POINTS)
        # Multiples of the golden ratio fill the bar's height evenly, and the same way each time.
        jitter = (np.arange(len(points)) * 0.618 + 0.5) % 1 - 0.5
        size = 9 if len(points) < 20 else 2
        ax.scatter(
            points,
            place + 0.6 * jitter * (len(points) > 3),
            size,
            "#222222",
            linewidths=0,
            zorder=3,
        )
    ax.axvline(0, color="black", linewidth=0.6)


def _split(groupby: Annotations | None, names: Names) -> list[_Group]:
    if groupby is None:
        return [_Group(as_label(name), np.array([at])) for at, name in enumerate(names)]
    traits: list[Trait] = [trait.in_classes() for trait in read_traits(groupby, names)]
    codes = pd.DataFrame(
        {at: trait.for_all(len(names)) for at, trait in enumerate(traits)}
    ).dropna()
    if codes.empty:
        raise ParameterError(Parameter("groupby"), " has no label for any sample")
    groups = []
    for key, part in codes.groupby([*codes]):
        words = ((t.levels or [])[at] for t, at in zip(traits, np.array(key, int), strict=True))
        groups.append(_Group(as_label(", ".join(words), 40), part.index.to_numpy()))
    return groups
