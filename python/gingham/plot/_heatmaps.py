"""Plots of cells."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PatchCollection
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from gingham._analysis.traits import read_traits
from gingham._data.names import Names, are_positions
from gingham._results.biclusters import ResultLike, from_record, record_of
from gingham._results.record import Record
from gingham._util.parameters import check_choice, check_index, check_integer
from gingham._util.types import Annotations, MatrixLike
from gingham._util.wording import counted
from gingham.plot._axes import (
    MAX_LABELS,
    add_scale,
    axes_for,
    colour_of,
    label_biclusters,
    name_ticks,
    say,
)
from gingham.plot._margins import add_legend, draw_traits, name_columns
from gingham.plot._order import Order, Positions, find_runs, order_members, subsample
from gingham.plot._scaled import ScaledMatrix, Standardize

_PIXELS = (500, 900)
_MAX_NAMES = 56
# A gap under this share of a side is too thin to see, so an outline goes across it.
_LEAST_GAP = 0.004
# Outlines of pieces under this share of the largest would only clutter the picture.
_LEAST_PIECE = 0.2


def heatmap(
    result: ResultLike,
    X: MatrixLike,
    *,
    top: int | None = 8,
    annotations: Annotations | None = None,
    labels: Sequence[object] | Mapping[int, object] | None = None,
    n_names: int = 5,
    standardize: Standardize = "auto",
    ax: Axes | None = None,
) -> Axes:
    """The matrix, reordered so that the best co-clusters show as labelled, outlined blocks.

    Where overlaps allow no order that keeps a co-cluster together, its larger pieces have outlines
    of one colour. Of the rows and columns in no co-cluster, a sample is shown. :func:`order` gives
    the rows and columns as they are drawn.

    Parameters
    ----------
    result : Biclusters or fitted estimator
    X : array, sparse matrix, frame, AnnData or Matrix
        The matrix that was fitted.
    top : int or None, default=8
        How many co-clusters to show. None shows all.
    annotations : frame, series, list or path, optional
        Traits of the samples, as for :func:`gingham.associate`. The first eight get a bar each.
    labels : list or dict, optional
        Names for the co-clusters, in place of their numbers.
    n_names : int, default=5
        How many leading features of each co-cluster to name, if there is no room to name all.
    standardize : bool or "auto", default="auto"
        Whether to colour by z-scores within each column. By default, if the columns of a dense
        matrix do not share a scale about 0. Counts and intensities are then also logged first.
    ax : matplotlib.axes.Axes, optional
    """
    whole, n_names = record_of(result), check_integer("n_names", n_names, low=0)
    record, cells = first(whole, top), ScaledMatrix(X, whole, standardize)
    traits = [] if annotations is None else read_traits(annotations, whole.rows.names)
    titles, (rows, columns) = label_biclusters(labels, len(record.scores)), Order.of(record, traits)
    down, across = np.concatenate(rows), np.concatenate(columns)
    ax = axes_for(ax, (9.5, 6))
    image = _draw(ax, cells, record, rows, columns)
    add_legend(ax, image, cells.label, draw_traits(ax, traits, down, cells.shape[0]))
    if len(across) > MAX_LABELS and not are_positions(record.columns.names):
        _name_leading(ax, record, across, n_names)
    corners: list[tuple[float, float, float]] = []
    for number, found in enumerate(from_record(record)):
        pieces = _runs(np.isin(down, found.rows)), _runs(np.isin(across, found.columns))
        if not (len(pieces[0]) and len(pieces[1])):
            continue
        _outline(ax, *pieces, colour_of(number))
        (upper, _), (left, _) = (runs[np.diff(runs).argmax()] for runs in pieces)
        # A label that would cover another stands below it.
        (x, y), width = ax.transLimits.transform((left, upper)), 0.015 + 0.012 * len(titles[number])
        x = min(x, 1 - width)
        while any(a - width < x < a + other and abs(y - b) < 0.045 for a, b, other in corners):
            y -= 0.046
        corners.append((x, y, width))
        box = {"facecolor": colour_of(number), "linewidth": 0, "pad": 2}
        ax.annotate(
            titles[number], (x, y), (2, -2), "axes fraction", "offset points",
            color="white", va="top", fontsize="small", fontweight="bold", bbox=box, zorder=4,
        )  # fmt: skip
    ax.set_title(describe_choice(record, whole), loc="left")
    return ax


def order(
    result: ResultLike, *, top: int | None = 8, annotations: Annotations | None = None
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The positions of the rows, and of the columns, that :func:`heatmap` draws, in its order.

    Give it the same ``top`` and ``annotations``. Use it to draw the same picture with another tool.
    """
    record = record_of(result)
    traits = [] if annotations is None else read_traits(annotations, record.rows.names)
    rows, columns = Order.of(first(record, top), traits)
    return np.concatenate(rows), np.concatenate(columns)


def _name_leading(ax: Axes, record: Record, across: Positions, n_each: int) -> None:
    count, owners = len(record.scores), dict[int, int]()
    for number in range(min(count, _MAX_NAMES)):
        for column in record.top_columns(number, min(n_each, max(1, _MAX_NAMES // count)))[0]:
            owners.setdefault(column, number)
    if owners:
        places = np.argsort(across)[np.searchsorted(np.sort(across), [*owners])].astype(float) + 0.5
        names = record.columns.names[[*owners]].tolist()
        name_columns(ax, places, names, [*map(colour_of, owners.values())])


def bicluster(
    result: ResultLike,
    X: MatrixLike,
    i: int = 0,
    *,
    standardize: Standardize = "auto",
    ax: Axes | None = None,
) -> Axes:
    """The cells of co-cluster ``i``, outlined, beside a sample of the other rows and columns.

    The parameters are those of :func:`heatmap`.
    """
    record = record_of(result)
    cells = ScaledMatrix(X, record, standardize)
    if not len(record.scores):
        return say(axes_for(ax, (8, 5)), "No co-cluster")
    at = check_index("bicluster", i, len(record.scores))
    rows, columns = cells.arrange(from_record(record)[at])
    ax = axes_for(ax, (8, 5))
    add_scale(ax, _draw(ax, cells, record, rows, columns), cells.label)
    _outline(ax, np.array([[0, len(rows[0])]]), np.array([[0, len(columns[0])]]), colour_of(0))
    ax.set_title(f"Co-cluster {at}", loc="left")
    return ax


def memberships(
    result: ResultLike,
    *,
    axis: Literal["rows", "columns"] = "rows",
    top: int | None = 30,
    ax: Axes | None = None,
) -> Axes:
    """How strongly each row, or each column, belongs to each of the ``top`` co-clusters."""
    check_choice("axis", axis, ("rows", "columns"))
    whole = record_of(result)
    record = first(whole, top)
    members, count = getattr(record, axis), len(record.scores)
    ax = axes_for(ax, (9, min(7, 2 + 0.16 * count)))
    if not len(members.indices):
        return say(ax, "No co-cluster")
    inside = order_members(members)
    positions = subsample(inside, 2 * _PIXELS[1])
    place = np.full(len(members.names), len(positions))
    place[positions] = np.arange(len(positions))
    strengths = np.full((count, len(positions) + 1), np.nan)
    strengths[members.owners, place[members.indices]] = members.strengths
    high = np.quantile(members.strengths, 0.98)
    # Even the weakest member must differ from the white of a non-member.
    colours = colormaps["viridis_r"].with_extremes(bad="white")
    image = ax.imshow(
        strengths[:, :-1], colours, aspect="auto", interpolation="nearest",
        extent=(0, len(positions), count, 0), vmin=0, vmax=high if high > 0 else 1,
    )  # fmt: skip
    add_scale(ax, image, "strength")
    name_ticks(ax.xaxis, members.names[positions])
    numbers = np.arange(0, count, -(-count // MAX_LABELS))
    name_ticks(ax.yaxis, numbers, (numbers + 0.5).tolist())
    noun = "sample" if axis == "rows" else "feature"
    ax.set(xlabel=f"{len(inside):,} of {counted(len(members.names), noun)}", ylabel="co-cluster")
    ax.set_title(describe_choice(record, whole), loc="left")
    return ax


def first(record: Record, top: int | None) -> Record:
    return record if top is None else record.first(check_integer("top", top))


def describe_choice(chosen: Record, whole: Record) -> str:
    count, total = len(chosen.scores), len(whole.scores)
    if count < total:
        return f"The best {count} of {counted(total, 'co-cluster')}"
    return counted(total, "co-cluster") if total else "No co-cluster"


def _draw(
    ax: Axes, cells: ScaledMatrix, record: Record, rows: list[Positions], columns: list[Positions]
) -> AxesImage:
    down, across = np.concatenate(rows), np.concatenate(columns)
    image = ax.imshow(
        cells.pool(down, across, _PIXELS), cells.colours, cells.norm, aspect="auto",
        interpolation="nearest", extent=(0, len(across), len(down), 0),
    )  # fmt: skip
    _label_side(ax.yaxis, record.rows.names, rows, "sample")
    _label_side(ax.xaxis, record.columns.names, columns, "feature")
    return image


def _label_side(axis: Axis, names: Names, positions: list[Positions], noun: str) -> None:
    inside, others = positions
    shown = np.concatenate(positions)
    name_ticks(axis, names[shown if len(shown) <= MAX_LABELS or not len(inside) else inside])
    axis.set_label_text(describe_side(len(inside), len(others), len(names), noun))


def describe_side(n_inside: int, n_others: int, length: int, noun: str) -> str:
    if not (n_inside and n_others):
        return counted(length, noun)
    some = "" if n_inside + n_others == length else f"{n_others:,} of "
    return f"{counted(n_inside, noun)}, then {some}the other {length - n_inside:,}"


def _runs(is_member: NDArray[np.bool_]) -> NDArray[np.intp]:
    runs = find_runs(is_member)
    if not len(runs):
        return runs
    is_gap = runs[1:, 0] - runs[:-1, 1] > _LEAST_GAP * len(is_member)
    runs = np.column_stack([runs[np.r_[True, is_gap], 0], runs[np.r_[is_gap, True], 1]])
    lengths = runs[:, 1] - runs[:, 0]
    return np.asarray(runs[lengths >= _LEAST_PIECE * lengths.max()])


def _outline(ax: Axes, down: NDArray[np.intp], across: NDArray[np.intp], colour: str) -> None:
    boxes = [
        Rectangle((left, upper), right - left, lower - upper)
        for upper, lower in down
        for left, right in across
    ]
    outlines = PatchCollection(
        boxes, facecolor="none", edgecolor=colour, linewidth=1.4, clip_on=False, zorder=3
    )
    ax.add_collection(outlines, autolim=False)
