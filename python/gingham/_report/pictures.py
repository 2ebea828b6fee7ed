"""The report's pictures, as PNG inside data URLs."""

import base64
import io
import math
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from gingham import plot
from gingham._analysis.comparison import count_shared_cells
from gingham._analysis.findings import Findings
from gingham._analysis.traits import MAX_Q
from gingham._report.shown import Shown
from gingham._report.words import Nouns
from gingham._results.biclusters import Bicluster, from_record
from gingham._results.record import Record
from gingham.plot._heatmaps import describe_side
from gingham.plot._scaled import ScaledMatrix

_N_COLOURS = 31
_MAX_VIEWS, _MAX_BARS, _MAX_LEVELS = 6, 3, 20
# The pictures of all the co-clusters have this many pixels at most, and each one this shape.
_ALL_PIXELS, _MAX_SHAPE = 4_000_000, (200, 400)


def draw_overview(record: Record, shown: Shown, findings: Findings) -> Iterator[tuple[str, str]]:
    """The caption and the picture of each plot that has something to show."""
    result, best = from_record(record), record.first(30)
    matrix, traits = shown.matrix, _choose_traits(findings, len(record.rows.names))
    bars = traits if shown.rows is None else traits.iloc[shown.rows].reset_index(drop=True)
    heatmap = partial(plot.heatmap, from_record(shown.restrict(record)), matrix, top=6)
    is_part = matrix.shape[0] < len(record.rows.names)
    yield (
        f"{matrix.shape[0]:,} of the matrix's rows, reordered"
        if is_part
        else "The matrix, reordered",
        _draw(partial(heatmap, annotations=None if traits.columns.empty else bars), (11, 6.5)),
    )
    for title in traits.columns[:2] if len(record.scores) else ():
        dots = partial(plot.activities, result, traits[title], top=12)
        yield f"Activities by {title}", _draw(dots, (6.4, 4.8))
    if np.triu(count_shared_cells(best, best), 1).any():
        yield "Which co-clusters overlap", _draw(partial(plot.overlaps, result), (5.4, 4.2))
    clustered = [at for at, view in enumerate(record.details.views or ()) if view.n_clusters > 1]
    for at in clustered[:_MAX_VIEWS]:
        picture = _draw(partial(plot.view, result, matrix, at), (5.4, 4.2))
        yield f"The clusters of view {at}", picture
    if any(len(trace) > 2 for trace in record.origin.traces.values()):
        yield "How the fit went", _draw(partial(plot.traces, result), (5.4, 4.2))


def _choose_traits(findings: Findings, n_rows: int) -> pd.DataFrame:
    """Those with few enough classes to draw, the most often significant first."""
    if findings.associations is None:
        return pd.DataFrame()
    tests = findings.associations
    n_found = Counter(tests.loc[tests["q_value"] <= MAX_Q, "trait"])
    columns: dict[str, Any] = {}
    for trait in sorted(findings.traits, key=lambda trait: -n_found[trait.title]):
        values = trait.for_all(n_rows)
        if trait.levels is None and len(trait.rows):
            columns[trait.name] = values
        elif trait.levels and 1 < len(trait.levels) <= _MAX_LEVELS:
            codes = np.nan_to_num(values, nan=-1).astype(int)
            columns[trait.name] = pd.Categorical.from_codes(codes, pd.Index(trait.levels))
    return pd.DataFrame(columns).iloc[:, :_MAX_BARS]


def draw_bicluster(
    cells: ScaledMatrix, found: Bicluster, n_pictures: int, nouns: Nouns
) -> dict[str, Any]:
    """A pixel for each cell. The page itself adds the frame, since a plot each would be slow."""
    rows, columns = cells.arrange(found)
    shrink = min(1.0, math.sqrt(_ALL_PIXELS / n_pictures / math.prod(_MAX_SHAPE)))
    shape = round(_MAX_SHAPE[0] * shrink), round(_MAX_SHAPE[1] * shrink)
    values = cells.pool(np.concatenate(rows), np.concatenate(columns), shape)
    levels = (np.clip(cells.norm(np.nan_to_num(values)), 0, 1) * (_N_COLOURS - 1)).round()
    image = Image.fromarray(np.where(np.isnan(values), _N_COLOURS, levels).astype(np.uint8))
    image.putpalette(
        cells.colours(np.r_[np.linspace(0, 1, _N_COLOURS), np.nan], bytes=True)[:, :3].tobytes()
    )
    sides = zip((rows, columns), cells.shape, nouns, strict=True)
    return {
        "url": _as_url(partial(image.save, format="png")),
        "members": [rows[0], columns[0]],
        "shares": [len(own) / (len(own) + len(others)) for own, others in (rows, columns)],
        "captions": [
            describe_side(len(own), len(others), n, noun) for (own, others), n, noun in sides
        ],
    }


def describe_scale(cells: ScaledMatrix) -> dict[str, Any]:
    colours = cells.colours(np.linspace(0, 1, 9), bytes=True)[:, :3]
    return {
        "label": cells.label,
        "ends": [f"{end:.3g}" for end in (cells.norm.vmin, cells.norm.vmax)],
        "colours": [f"#{colour.tobytes().hex()}" for colour in colours],
    }


def _draw(draw: Callable[..., object], size: tuple[float, float]) -> str:
    figure = Figure(figsize=size, layout="constrained")
    draw(ax=figure.add_subplot())
    with warnings.catch_warnings():
        # The page's own text has every name, in the browser's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        return _as_url(partial(figure.savefig, format="png", dpi=130))


def _as_url(save: Callable[[io.BytesIO], object]) -> str:
    save(png := io.BytesIO())
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
