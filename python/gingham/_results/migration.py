"""Format 1 has no ``details``, so they are worked out from the method's name and fitted values."""

from typing import Any

from gingham._results.record import Origin
from gingham._results.validation import check_fields, is_count, is_number, list_of, of_type

_TITLES: dict[str | None, dict[str, Any]] = {
    "ItemsetBiclustering": {"score_title": "cells"},
    "OverlappingCoclustering": {
        "score_title": "bits saved",
        "trace_titles": ["move", "description length, bits"],
    },
    "FeaturePartitionMixture": {"trace_titles": ["saved step of the annealing", "criterion"]},
}
_SLICED = {"patterns": of_type(str), "effects": is_number, "blocks": list_of(is_count, 2)}


def infer_details(origin: Origin, n_biclusters: int, n_columns: int) -> dict[str, Any]:
    """The ``details`` as they would have been saved."""
    fitted = origin.fitted
    sliced = [name for name in _SLICED if name in fitted]
    check_fields(fitted, **{name: list_of(_SLICED[name], n_biclusters) for name in sliced})
    table = {name.removesuffix("s"): [*fitted[name]] for name in sliced if name != "blocks"}
    details = {**_TITLES.get(origin.method, {}), "table": table, "sliced": sliced}
    if origin.method == "FeaturePartitionMixture":
        details["views"] = _infer_views(fitted, n_columns)
        table["view"], table["cluster"] = ([own[at] for own in fitted["blocks"]] for at in (0, 1))
    return details


def _infer_views(fitted: dict[str, Any], n_columns: int) -> list[dict[str, Any]]:
    check_fields(
        fitted,
        blocks=of_type(list),
        n_components=list_of(is_count),
        column_labels=list_of(of_type(int), n_columns),
    )
    views = [{"columns": [], "n_clusters": count} for count in fitted["n_components"]]
    if {*fitted["column_labels"]} - {-1} != {*range(len(views))}:
        raise ValueError("its column_labels do not match its views")
    for column, label in enumerate(fitted["column_labels"]):
        if label >= 0:
            views[label]["columns"].append(column)
    return views
