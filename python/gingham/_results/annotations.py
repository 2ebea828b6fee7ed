"""Labels of the samples, such as a diagnosis, as sets that enrichment can test."""

import csv
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gingham._errors import warn
from gingham._files import reading
from gingham._names import Names, are_positions
from gingham._readers.gmt import GeneSet
from gingham._text import counted, listed, shown

_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null"}
# A column of more distinct numbers than this is a measurement, and not a label.
_MAX_NUMBERS = 30


def as_label_sets(annotations: Any, names: Names) -> list[GeneSet]:
    """A set for each label. ``names`` are those of the side that the labels should describe."""
    table = _as_table(annotations, names)
    sets, skipped = [], []
    for title, column in table.items():
        labels = column[column.notna()].astype(str).str.strip()
        labels = labels[~labels.str.lower().isin(_MISSING)]
        if (
            labels.nunique() > _MAX_NUMBERS
            and pd.to_numeric(labels.str.replace(",", "."), errors="coerce").notna().all()
        ):
            skipped.append(title)
            continue
        prefix = f"{title}=" if table.shape[1] > 1 else ""
        for label, group in labels.groupby(labels.to_numpy(), sort=False):
            sets.append(GeneSet(f"{prefix}{label}", "", list(group.index)))
    if not sets:
        raise ValueError("the annotations hold no labels; cut any measurements into classes first")
    if skipped:
        warn(f"set aside the annotations {listed(skipped)}, which are measurements and not labels")
    return sets


def _as_table(annotations: Any, names: Names) -> pd.DataFrame:
    if isinstance(annotations, str | os.PathLike):
        with reading(annotations) as file:
            return _parse(file.readlines(), {str(name).strip().casefold() for name in names})
    if isinstance(annotations, Mapping | list | tuple | np.ndarray | pd.Categorical):
        annotations = pd.Series(annotations, dtype=object)
    if not isinstance(annotations, pd.Series | pd.DataFrame):
        raise TypeError(f"annotations must be labels, a frame or a file, not {shown(annotations)}")
    table = pd.DataFrame(annotations)
    if are_positions(table.index):
        if len(table) != len(names):
            raise ValueError(
                f"there are {counted(len(table), 'annotation')} without names, but the result has "
                f"{len(names):,} lines to label; give one for each, or index them by name"
            )
        table = table.set_axis(names)
    return table


def _parse(lines: list[str], samples: set[str]) -> pd.DataFrame:
    """Names come first. The header is the last row above the first sample that has labels."""

    def split(separator: str) -> list[list[str]]:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows if any(row)]

    def find_samples(rows: list[list[str]]) -> list[int]:
        return [at for at, row in enumerate(rows) if len(row) > 1 and row[0].casefold() in samples]

    try:
        rows = max(map(split, "\t;,| "), key=lambda rows: len(find_samples(rows)))
    except csv.Error as error:
        raise ValueError(str(error)) from None
    if not (found := find_samples(rows)):
        raise ValueError(
            "no line has a sample's name and then its labels; the samples have names like "
            f"{listed(sorted(samples), 2)}"
        )
    body = pd.DataFrame([rows[at] for at in found]).set_index(0)
    width = body.shape[1]
    # R leaves the header one cell short, and a title above it fills one cell at most.
    header = next((row for row in rows[: found[0]] if sum(map(bool, row)) >= max(width, 2)), [])
    return body.set_axis(header[-width:], axis=1) if header else body
