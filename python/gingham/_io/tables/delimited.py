"""Delimited tables, as R, pandas and spreadsheets write them."""

from collections.abc import Iterator
from itertools import chain

import pandas as pd

from gingham._data.matrix import Matrix
from gingham._io.tables.body import read_body
from gingham._io.tables.categories import number_levels
from gingham._io.tables.columns import Wanted, warn_of_each
from gingham._io.tables.layout import SEPARATORS, find_layout
from gingham._io.tables.summaries import without_labelled_totals, without_summaries
from gingham._io.text.lines import take_head


def read_table(
    lines: Iterator[str],
    separators: str = SEPARATORS,
    *,
    wanted: Wanted,
    header: bool | None = None,
    row_names: bool | None = None,
    decimal: str | None = None,
) -> Matrix:
    levels: dict[int, pd.Index] = {}
    if wanted.levels is not None:
        lines, levels = number_levels(lines, separators, header, bool(row_names))
    head = take_head(lines)
    # A first column of levels names nothing.
    row_names = False if row_names is None and 0 in levels else row_names
    layout, remarks = find_layout(head, separators, header, row_names, decimal, wanted)
    # Titles are not parsed, since prose may hold stray quotes.
    matrix = read_body(chain(head[layout.first_data_line - 1 :], lines), layout)
    if wanted.levels is not None:
        pairs = zip(matrix.column_names, layout.number_columns, strict=True)
        wanted.levels.update({name: levels[at] for name, at in pairs if at in levels})
        matrix = without_labelled_totals(matrix, wanted.levels)
    warn_of_each(remarks)
    return without_summaries(matrix, keep_columns=wanted.columns is not None)
