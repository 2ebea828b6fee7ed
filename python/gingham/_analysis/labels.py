"""Labels of the samples, such as a diagnosis, as sets that enrichment can test."""

from typing import Any

import numpy as np
import pandas as pd

from gingham._data.names import Names
from gingham._data.spelling import as_numbers
from gingham._data.trait_values import MAX_NUMBERED_LABELS, is_missing
from gingham._io.items.gmt import GeneSet
from gingham._io.traits import as_traits
from gingham._util.errors import DataWarning, warn
from gingham._util.wording import listed


def as_label_sets(annotations: Any, names: Names) -> list[GeneSet]:
    """For each label, the positions among ``names`` that have it."""
    sets, skipped = list_labels(as_traits(annotations, names, "annotation"))
    if not sets:
        raise ValueError("the annotations hold no labels; test measurements with gingham.associate")
    if skipped:
        warn(
            DataWarning,
            f"set aside the annotations {listed(skipped)}, which are measurements and not labels; "
            "gingham.associate tests those",
        )
    return sets


def list_labels(table: pd.DataFrame) -> tuple[list[GeneSet], list[Any]]:
    """The sets, and the titles of the columns that hold measurements."""
    sets, skipped = [], []
    for title, column in table.items():
        labels = column[~is_missing(column)].astype(str).str.strip()
        if labels.nunique() > MAX_NUMBERED_LABELS and not np.isnan(as_numbers(labels)).any():
            skipped.append(title)
            continue
        prefix = f"{title}=" if table.shape[1] > 1 else ""
        for label, group in labels.groupby(labels.to_numpy(), sort=False):
            sets.append(GeneSet(f"{prefix}{label}", "", list(group.index)))
    return sets, skipped
