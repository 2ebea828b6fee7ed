"""What stands around a heatmap: bars for the samples' traits, the features' names and a legend."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.patches import Patch
from matplotlib.transforms import (
    ScaledTranslation,
    Transform,
    blended_transform_factory,
    offset_copy,
)
from sklearn.isotonic import isotonic_regression

from gingham._analysis.traits import Trait
from gingham._data.values import Floats
from gingham.plot._axes import as_label, colour_levels
from gingham.plot._order import Positions

# As shares of the heatmap's width.
_BAR, _GAP = 0.022, 0.006
_MAX_TRAITS, _MAX_LEVELS = 8, 20
_RAMPS = ("Greens", "Purples", "Oranges", "Greys")
_NAME_POINTS = 7.5

# A title, and the colour and the text of each entry.
Key = tuple[str, list[tuple[Any, str]]]


def draw_traits(ax: Axes, traits: Sequence[Trait], rows: Positions, n_rows: int) -> list[Key]:
    """Draw a bar for each trait to the left of the ``rows``, and return what their colours mean."""
    keys, n_palettes, n_ramps = [], 0, 0
    for at, trait in enumerate(traits := traits[:_MAX_TRAITS]):
        if trait.levels is None:
            colours, n_ramps = colormaps[_RAMPS[n_ramps % len(_RAMPS)]], n_ramps + 1
            low, high = np.quantile(trait.values, [0, 1]) if len(trait.values) else (0, 1)
            norm = Normalize(low - 0.1 * (high - low), high)
            entries = [
                (colours(norm(value)), f"{value:.3g}") for value in np.linspace(low, high, 3)
            ]
        else:
            palette, norm = (
                colour_levels(len(trait.levels), n_palettes),
                Normalize(-0.5, len(trait.levels) - 0.5),
            )
            colours, n_palettes = ListedColormap(palette or ["white"]), n_palettes + 1
            entries = [*zip(palette, map(as_label, trait.levels), strict=True)]
            if len(entries) > _MAX_LEVELS:
                entries = [("none", f"{len(entries)} levels")]
        bar = ax.inset_axes((-(len(traits) - at) * (_BAR + _GAP), 0, _BAR, 1))
        values = trait.for_all(n_rows)[rows, None]
        bar.imshow(
            values, colours.with_extremes(bad="white"), norm, aspect="auto", interpolation="nearest"
        )
        bar.set_xticks([0], [as_label(trait.name)], rotation=90, fontsize="small")
        bar.set(yticks=[], frame_on=False)
        bar.tick_params(length=0)
        keys.append((as_label(trait.name), entries))
    if traits:
        # The rows' names and title make way for the bars.
        ax.spines["left"].set(visible=False, position=("axes", -len(traits) * (_BAR + _GAP)))
    return keys


def name_columns(ax: Axes, places: Floats, names: Sequence[object], colours: Sequence[str]) -> None:
    """Name some columns below the heatmap, moved apart, with a line from each to its column."""
    order, width = np.argsort(places), ax.get_xlim()[1]
    step = width * min(1 / len(places), 0.022)
    offsets = step * (np.arange(len(places)) + 0.5)
    moved = offsets + isotonic_regression(
        places[order] - offsets, y_min=0, y_max=max(0, width - step * len(places))
    )
    below = blended_transform_factory(ax.transData, ax.transAxes)
    lower = offset_copy(below, ax.get_figure(root=True), y=-13, units="points")
    for at, x in zip(order, moved, strict=True):
        line = {
            "arrowstyle": "-",
            "color": colours[at],
            "linewidth": 0.5,
            "shrinkA": 0,
            "shrinkB": 0,
        }
        ax.annotate(
            "", (places[at], 0), (x, 0), below, lower, arrowprops=line, annotation_clip=False
        )
    ax.set_xticks(moved, [as_label(names[at]) for at in order], rotation=90, fontsize=_NAME_POINTS)
    ax.tick_params(axis="x", length=0, pad=15)
    for label, at in zip(ax.get_xticklabels(), order, strict=True):
        label.set_color(colours[at])


def from_corner(ax: Axes) -> Transform:
    """Inches from the top right corner, so that a legend has one size beside any axes."""
    return ax.figure.dpi_scale_trans + ScaledTranslation(1, 1, ax.transAxes)  # type: ignore[arg-type]


def add_legend(ax: Axes, image: ScalarMappable, title: str, keys: Sequence[Key]) -> None:
    """The scale of colours and then the ``keys``, down the right side."""
    scale = ax.inset_axes((0.2, -0.42, 1.0, 0.13), transform=from_corner(ax))
    bar = ax.figure.colorbar(image, scale, orientation="horizontal")
    bar.ax.tick_params(labelsize="x-small", length=2)
    bar.ax.set_title(title, loc="left", fontsize="small", fontweight="bold")
    handles: list[Patch] = []
    for heading, entries in keys:
        handles += [Patch(color="none", label="")] * bool(handles) + [
            Patch(color="none", label=heading)
        ]
        handles += [Patch(facecolor=colour, label=text) for colour, text in entries]
    if handles:
        labels = [str(handle.get_label()) for handle in handles]
        legend = ax.legend(
            handles, labels, loc="upper left", frameon=False,
            bbox_to_anchor=(0.2, -0.85), bbox_transform=from_corner(ax),
            fontsize="small" if len(handles) < 22 else "x-small", ncols=1 + len(handles) // 34,
            borderpad=0, borderaxespad=0, handlelength=1, handleheight=1, labelspacing=0.25,
        )  # fmt: skip
        at = 0
        for _, entries in keys:
            legend.get_texts()[at].set(
                fontweight="bold", x=-1.8 * legend.get_texts()[at].get_fontproperties().get_size()
            )
            at += len(entries) + 2
