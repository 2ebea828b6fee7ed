"""From a table to its views: encodes the columns, runs the search, and judges what it found."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gingham import _core
from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._methods.mixture.data import find_extremes
from gingham._methods.mixture.diagnostics import describe_outliers, find_outliers
from gingham._methods.partition.chains import search_views
from gingham._methods.partition.encodings import Encoder
from gingham._methods.partition.grouping import Grouper
from gingham._methods.partition.model import Found, Model
from gingham._methods.partition.profiles import Columns
from gingham._methods.partition.settings import Settings
from gingham._methods.partition.starts import make_starts
from gingham._runtime.call import Call
from gingham._util.errors import DataWarning, warn
from gingham._util.parameters import check_flag


@dataclass(frozen=True)
class Fitted:
    settings: Settings
    encoder: Encoder
    views: list[Found]
    criterion: float
    traces: list[Floats]
    chain_labels: NDArray[np.intp]


def fit_views(
    values: Floats, rows: Names, known: Columns, given: dict[str, Any], call: Call
) -> Fitted:
    is_measured = np.isin(known.types, ("continuous", "gaussian"))
    is_suspect = np.zeros(len(values), bool)
    if check_flag("guards", given["guards"]):
        is_suspect = find_outliers(values[:, is_measured & np.less(*find_extremes(values))])
    usual = values[~is_suspect] if is_suspect.any() else values
    is_used = np.less(*find_extremes(usual)) & (np.array(known.types) != "identifier")
    types = {at: known.types[at] for at in np.flatnonzero(is_used).tolist()}
    settings = Settings.check(given, (len(usual), len(types)))
    is_wide = settings.search == "pooled"
    encoder = Encoder.fit(usual, types, call.runner, is_wide=is_wide)
    working = encoder.encode(values)
    if is_suspect.any():
        # The far end of a long tail is no outlier once the tail has been drawn in.
        is_normal = np.array([law is None for law in encoder.laws], bool)
        if (is_outlier := is_suspect & find_outliers(working[:, is_normal])).any():
            warn(
                DataWarning, f"the views were fitted without {describe_outliers(rows[is_outlier])}"
            )
            values, working = values[~is_outlier], working[~is_outlier]

    # The pooled model places each part by itself, and the chains place whole columns.
    units = encoder.owners if is_wide else np.flatnonzero(is_used)
    starts = make_starts(given["init"], working, encoder, known.names, units, settings)
    laws = [own.laws for own in encoder.encodings.values()]
    outcome = search_views(working, laws, starts, settings, call)
    views = [*_list_views(outcome["views"], units, encoder, len(known.types), is_wide=is_wide)]
    if settings.guards and not is_wide:
        penalty = math.log(len(values)) if settings.criterion == "bic" else 2.0
        fit_view = partial(_fit_one_view, encoder, settings, call)
        grouper = Grouper(values, working, encoder, known.types, penalty, fit_view, call.runner)
        views = [grouper.regroup(view) for view in views]
    chains = [_label_columns(labels, units, len(known.types)) for labels, *_ in outcome["chains"]]
    return Fitted(
        settings,
        encoder,
        sorted(views, key=lambda v: (v.model.n_clusters == 1, -len(v.columns), v.columns[0])),
        float(outcome["criterion"]),
        [trace for _, trace, _ in outcome["chains"]],
        np.array(chains, np.intp).reshape(-1, len(known.types)),
    )


def _list_views(
    views: list[Any], units: NDArray[np.intp], encoder: Encoder, width: int, *, is_wide: bool
) -> Iterator[Found]:
    labels = np.full(len(units), -1)
    for at, (members, *_) in enumerate(views):
        labels[members] = at
    column_labels = _label_columns(labels, units, width)
    for at, (members, fit, alone) in enumerate(views):
        if (columns := np.flatnonzero(column_labels == at)).size:
            parts = (
                np.array(members) if is_wide else np.flatnonzero(np.isin(encoder.owners, columns))
            )
            yield Found(columns, Model.from_fit(fit, parts, encoder), fit, alone)


def _label_columns(labels: NDArray[Any], units: NDArray[np.intp], width: int) -> NDArray[np.intp]:
    """A column goes with the first of its parts that is in a view."""
    found = np.full(width, -1)
    columns, firsts = np.unique(units[labels >= 0], return_index=True)
    found[columns] = labels[labels >= 0][firsts]
    return found


def _fit_one_view(
    encoder: Encoder, settings: Settings, call: Call, working: Floats, columns: NDArray[np.intp]
) -> Found | None:
    if call.was_late:
        return None
    parts = np.flatnonzero(np.isin(encoder.owners, columns))
    laws = [encoder.encodings[at].laws for at in columns.tolist()]
    at_rest = replace(settings, search="anneal", n_steps=0, polish=False, refit=False)
    table, start = np.ascontiguousarray(working[:, parts]), [0] * len(columns)
    with call.searching("refitting") as runner:
        ((_, fit, alone),) = _core.fit_partition(table, laws, [start], 0, at_rest, runner)["views"]
    return Found(columns, Model.from_fit(fit, parts, encoder), fit, alone)
