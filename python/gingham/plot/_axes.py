"""What the plots share: their axes, their colours and their labels."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable

from gingham._data.names import check_list
from gingham._util.errors import ParameterTypeError
from gingham._util.wording import Parameter

UP, DOWN, GREY = "#b2182b", "#2166ac", "#8a8a8a"
# These stand out from the reds and blues of a heatmap.
_COLOURS = ("#111111", "#008a3e", "#e69f00", "#8e2fc0", "#00a7b5", "#e0399b", "#7a5230", "#8aa100")
_TWENTY = [*colormaps["tab10"](range(10)), *colormaps["tab20"](range(1, 20, 2))]
_PALETTES: list[list[Any]] = [
    _TWENTY,
    ["#d0d0d0", "#1b3a57", "#e6ab02", "#1b9e77", "#e7298a", "#a6761d"],
    [*colormaps["Set2"](range(8))],
    [*colormaps["Accent"](range(8))],
]
MAX_LABELS = 40
_MAX_LETTERS = 28


def colour_levels(count: int, number: int) -> list[Any]:
    """Colours for the categories of a figure's trait of this ``number``, unlike the others'."""
    own = _PALETTES[number % len(_PALETTES)]
    if count <= len(own):
        return own[:count]
    return _TWENTY[:count] if count <= 20 else [*colormaps["turbo"](np.linspace(0.05, 0.95, count))]


def label_biclusters(
    labels: Sequence[object] | Mapping[int, object] | None, count: int
) -> list[str]:
    """A bicluster that has no label goes by its number."""
    if not isinstance(labels, Mapping):
        check_list("labels", () if labels is None else labels, "names")
        labels = dict(enumerate(() if labels is None else labels))
    return [as_label(labels.get(at, at)) for at in range(count)]


def colour_of(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def axes_for(ax: Axes | None, size: tuple[float, float]) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # It chooses a backend, which callers with axes do not need.

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    elif not isinstance(ax, Axes):
        raise ParameterTypeError(
            Parameter("ax"), f" must be one of matplotlib's axes, not {type(ax).__name__}"
        )
    return ax


def say(ax: Axes, message: str) -> Axes:
    """Put a message where there is nothing to draw."""
    ax.text(0.5, 0.5, message, color=GREY, ha="center", va="center", transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
    return ax


def as_label(name: object, max_letters: int = _MAX_LETTERS) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    text = text if len(text) <= max_letters else f"{text[: max_letters - 1]}…"
    return text.replace("$", r"\$")


def name_ticks(axis: Axis, names: Iterable[object], places: Sequence[float] | None = None) -> None:
    """Label each row or column of a heatmap, if they are few enough to read."""
    labels = [as_label(name) for name in names]
    if len(labels) > MAX_LABELS:
        axis.set_ticks([])
        return
    is_long = axis is axis.axes.xaxis and sum(map(len, labels)) > 60
    pixels = axis.axes.bbox.width if axis is axis.axes.xaxis else axis.axes.bbox.height
    room = 72 * pixels / axis.axes.figure.dpi / max(len(labels), 1)
    axis.set_ticks(
        np.arange(len(labels)) + 0.5 if places is None else places,
        labels,
        rotation=90 if is_long else 0,
        fontsize=float(np.clip(0.9 * room, 4, 8.5)),
    )
    axis.set_tick_params(length=0)


def add_scale(ax: Axes, image: ScalarMappable, label: str) -> None:
    bar = ax.figure.colorbar(image, ax=ax, label=label, shrink=0.6, aspect=25, pad=0.02)
    bar.ax.tick_params(labelsize="small")


def open_frame(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
