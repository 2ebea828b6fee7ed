"""Traits of the samples, such as a diagnosis or a batch, matched to the rows by name."""

import csv
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gingham._data.names import Names, are_positions, find_names
from gingham._io.omics.anndata import holds_anndata, read_obs
from gingham._io.read import open_lines
from gingham._util.extras import is_anndata
from gingham._util.wording import counted, listed, shown

# Fewer values than this can all differ without being names.
_LEAST_NAMES = 4


def as_traits(annotations: Any, names: Names, noun: str) -> pd.DataFrame:
    """The traits, indexed by the positions of their samples. Errors use the ``noun``."""
    if isinstance(annotations, str | os.PathLike):
        if not holds_anndata(Path(annotations)):
            with open_lines(annotations, None, {}) as lines:
                return _parse([*lines], names, noun)
        annotations = read_obs(Path(annotations))
    elif is_anndata(annotations):
        annotations = annotations.obs
    if isinstance(annotations, pd.Series | pd.DataFrame) and annotations.index.equals(names):
        # Even if names repeat, as the barcodes of merged runs do.
        return pd.DataFrame(annotations).reset_index(drop=True)
    if isinstance(annotations, Mapping):
        annotations = pd.Series(annotations, dtype=object)
    elif hasattr(annotations, "columns") and not isinstance(annotations, pd.DataFrame):
        annotations = pd.DataFrame(
            {title: list(annotations[title]) for title in annotations.columns}
        )
    elif not isinstance(annotations, pd.Series | pd.DataFrame):
        annotations = np.asarray(annotations, dtype=object)
        if annotations.ndim not in (1, 2):
            raise TypeError(
                f"{noun}s must be labels, a frame or a file, not {shown(annotations.tolist())}"
            )
    table = pd.DataFrame(annotations)
    if not are_positions(table.index):
        return _align(table, table.index, names, noun)
    # A sample sheet has the names in one of its columns, in an order of its own.
    key, n_found = _find_key(table, names)
    if table.shape[1] > 1 and not are_positions(names):
        if 2 * n_found > min(len(table), len(names)):
            _refuse_row_numbers(table, key, names)
            return _align(table.drop(columns=table.columns[key]), table.iloc[:, key], names, noun)
        _refuse_other_names(table, names)
    if len(table) != len(names):
        raise ValueError(
            f"there are {counted(len(table), noun)} without names, but "
            f"{len(names):,} are needed; give one for each, or index them by name"
        )
    return table


def _find_key(table: pd.DataFrame, names: Names) -> tuple[int, int]:
    """The column that holds the most of the ``names``, and how many. Exact spellings break ties."""
    exact = set(map(str, names))
    counts = [
        (int((find_names(column, names) >= 0).sum()), len(exact.intersection(map(str, column))))
        for _, column in table.items()
    ] or [(0, 0)]
    return counts.index(best := max(counts)), best[0]


def _refuse_row_numbers(table: pd.DataFrame, key: int, names: Names) -> None:
    """Where samples are numbered, the row numbers that R and pandas save match them too."""
    if key > 0:
        return
    places = find_names(table.iloc[:, key], names)
    found = table.iloc[np.unique(places[places >= 0])]
    numbers = pd.to_numeric(found.iloc[:, key], errors="coerce").to_numpy(float)
    if len(found) < _LEAST_NAMES or not (np.diff(numbers) == 1).all():
        return
    for at, (_, column) in enumerate(found.items()):
        own = find_names(table.iloc[:, at], names)
        is_rival = column.astype(str).is_unique and 2 * (own >= 0).sum() > len(found)
        if is_rival and not np.array_equal(own, places):
            raise ValueError(
                f"columns 1 and {at + 1} could each hold the samples' names, and they "
                "disagree; remove the one that does not, such as a column of row numbers"
            )


def _refuse_other_names(table: pd.DataFrame, names: Names) -> None:
    """A sheet with names of its own may have an order of its own."""
    for title, column in table.items():
        is_text = len(column) >= _LEAST_NAMES and all(isinstance(cell, str) for cell in column)
        if is_text and column.is_unique and pd.to_numeric(column, errors="coerce").isna().all():
            raise ValueError(
                f"the column {shown(title)} has names like {listed(column[:2].tolist())}, but the "
                f"samples have names like {listed(names[:2].tolist())}; make them match, or drop "
                "that column if the rows are in the samples' order"
            )


def _align(table: pd.DataFrame, keys: Iterable[object], names: Names, noun: str) -> pd.DataFrame:
    own = pd.Index([str(key).strip() for key in keys], dtype=object)
    places = find_names(own, names)
    if (places < 0).all():
        raise ValueError(
            f"no name matches the {noun}s; the samples have names like "
            f"{listed(names[:2].tolist())}, and the {noun}s' rows {listed(own[-2:].tolist())}"
        )
    is_repeated = own.duplicated(keep=False) & own.isin(own[places[places >= 0]])
    rows = pd.Series([*map(str, table[is_repeated].to_numpy().tolist())], own[is_repeated], object)
    n_versions = rows.groupby(level=0, sort=False).nunique()
    if differing := n_versions.index[n_versions > 1].tolist():
        raise ValueError(
            f"the {noun}s have rows that disagree for {listed(differing)}; keep one for each"
        )
    return table.iloc[places[places >= 0]].set_axis(np.flatnonzero(places >= 0))


def _parse(lines: list[str], names: Names, noun: str) -> pd.DataFrame:
    def split(separator: str) -> pd.DataFrame:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        cells = [[cell.strip() for cell in row] for row in rows if any(row)]
        # pandas 3 no longer pads short rows without a warning.
        width = max(map(len, cells), default=0)
        return pd.DataFrame([[*row, *[None] * (width - len(row))] for row in cells], dtype=object)

    try:
        tables = [table for table in map(split, "\t;,| ") if table.shape[1] > 1]
    except csv.Error as error:
        raise ValueError(str(error)) from None
    if not tables:
        raise ValueError("each line needs a sample's name and its labels")
    keys = [_find_key(table, names) for table in tables]
    best = int(np.argmax([n_found for _, n_found in keys]))
    table, key = tables[best], keys[best][0]
    _refuse_row_numbers(table, key, names)
    places = find_names(table[key], names)
    body = _align(table, table[key], names, noun).dropna(axis=1, how="all")
    # R leaves the header one cell short, and a title above it fills one cell at most.
    above = (row.dropna().tolist() for _, row in table[: places[places >= 0].min()].iterrows())
    header = next(
        (row for row in above if sum(map(bool, row)) > 1 and len(row) >= body.shape[1] - 1), []
    )
    titles = ["", *header][-body.shape[1] :]
    # The first line may instead be a sample that the matrix lacks.
    if not header or any(
        title and title in set(body[at]) for at, title in zip(body, titles, strict=True)
    ):
        titles = [str(at) for at in body]
    kept = [at != key and title != "" for at, title in zip(body, titles, strict=True)]
    return body.set_axis(titles, axis=1).loc[:, kept]
