"""Plots that need no matrix."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gingham._analysis.comparison import count_shared_cells
from gingham._analysis.enrichment import Enrichment, name_terms
from gingham._results.biclusters import ResultLike, record_of
from gingham._util.errors import ParameterTypeError
from gingham._util.parameters import check_integer
from gingham._util.wording import Parameter
from gingham.plot._axes import (
    MAX_LABELS,
    UP,
    add_scale,
    as_label,
    axes_for,
    colour_of,
    name_ticks,
    open_frame,
    say,
)
from gingham.plot._heatmaps import describe_choice, first


def overlaps(result: ResultLike, *, top: int | None = 30, ax: Axes | None = None) -> Axes:
    """For each of the ``top`` co-clusters, the share of its cells that lie in each other one."""
    whole = record_of(result)
    record, ax = first(whole, top), axes_for(ax, (6.5, 5.5))
    if not (count := len(record.scores)):
        return say(ax, "No co-cluster")
    shared = count_shared_cells(record, record)
    shares = 100 * shared / np.maximum(shared.diagonal(), 1)[:, None]
    np.fill_diagonal(shares, np.nan)
    high = max(float(np.nan_to_num(shares).max()), 1)
    colours = colormaps["Purples"].with_extremes(bad="#dddddd")
    image = ax.imshow(
        shares, colours, vmin=0, vmax=high, extent=(0, count, count, 0), interpolation="nearest"
    )
    for row, column in np.argwhere(shares > 0) if count <= 12 else ():
        share = shares[row, column]
        text, colour = (
            f"{share:.0f}" if share >= 1 else "<1",
            "white" if share > 0.6 * high else "black",
        )
        ax.text(column + 0.5, row + 0.5, text, color=colour, ha="center", va="center", size="small")
    add_scale(ax, image, "% of its cells")
    numbers = np.arange(0, count, -(-2 * count // MAX_LABELS))
    for axis in (ax.xaxis, ax.yaxis):
        name_ticks(axis, numbers, (numbers + 0.5).tolist())
    ax.set(ylabel="co-cluster", xlabel="shares cells with")
    remark = "" if (shares > 0).any() else ": none overlap"
    ax.set_title(describe_choice(record, whole) + remark, loc="left")
    return ax


def traces(result: ResultLike, *, ax: Axes | None = None) -> Axes:
    """How the objective fell during the fit, or how each annealing chain moved."""
    record, ax = record_of(result), axes_for(ax, (6.5, 4))
    origin = record.origin
    if not any(origin.traces.values()):
        return say(ax, "This fit has no iterations")
    for number, (name, values) in enumerate(origin.traces.items()):
        marker = "o" if len(values) < 30 else ""
        ax.plot(
            values,
            color=colour_of(number),
            marker=marker,
            markersize=3,
            linewidth=1.2,
            label=as_label(name),
        )
    across, up = (as_label(title, 60) for title in record.details.trace_titles)
    ax.set(xlabel=across, ylabel=up)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.set_title("Lower is better", loc="left")
    if 1 < len(origin.traces) <= 8:
        ax.legend(frameon=False, fontsize="small")
    open_frame(ax)
    return ax


def enrichment(
    terms: Enrichment, i: int | None = None, *, top: int = 15, ax: Axes | None = None
) -> Axes:
    """The ``top`` terms of co-cluster ``i`` or, by default, the best term of each co-cluster.

    ``terms`` is what :func:`gingham.enrich` returned.
    """
    if not isinstance(terms, Enrichment):
        raise ParameterTypeError(
            Parameter("terms"), f" must come from gingham.enrich, not be a {type(terms).__name__}"
        )
    table = terms.to_frame()
    table["name"] = name_terms(table)
    if i is None:
        table = table.drop_duplicates("bicluster")
    else:
        table = table[table["bicluster"] == check_integer("i", i, low=0)]
    table = table.head(check_integer("top", top))
    ax = axes_for(ax, (8.5, 1.6 + 0.27 * len(table)))
    if table.empty:
        return say(ax, "No term is enriched")
    labels = [
        as_label(("" if i is not None else f"{at}: ") + name, 56)
        for at, name in table[["bicluster", "name"]].to_numpy()
    ]
    bars = ax.barh(np.arange(len(table)), -np.log10(table["q_value"]), color=UP)
    counts = [f"{n} of its {size}" for n, size in table[["overlap", "term_size"]].to_numpy()]
    ax.bar_label(bars, counts, padding=3, fontsize="x-small")
    ax.set_yticks(np.arange(len(table)), labels, fontsize="small")
    ax.set(xlabel="-log10 q", ylim=(len(table) - 0.4, -0.6), xmargin=0.2)
    ax.set_title(
        "The best term of each of the first co-clusters" if i is None else f"Co-cluster {i}",
        loc="left",
    )
    open_frame(ax)
    return ax
