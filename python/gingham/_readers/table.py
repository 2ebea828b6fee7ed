"""Delimited tables, as R, pandas and spreadsheets write them."""

from collections.abc import Iterator
from itertools import chain

from gingham._matrix import Matrix
from gingham._readers.body import read_body
from gingham._readers.columns import Wanted, warn_of_each
from gingham._readers.head import take_head
from gingham._readers.layout import SEPARATORS, find_layout
from gingham._readers.summaries import without_summaries


def read_table(
    lines: Iterator[str],
    separators: str = SEPARATORS,
    *,
    wanted: Wanted,
    header: bool | None = None,
    row_names: bool | None = None,
    decimal: str | None = None,
) -> Matrix:
    head = take_head(lines)
    layout, remarks = find_layout(head, separators, header, row_names, decimal, wanted)
    # Titles are not parsed, since prose may hold stray quotes.
    matrix = read_body(chain(head[layout.first_data_line - 1 :], lines), layout)
    warn_of_each(remarks)
    return without_summaries(matrix, keep_columns=wanted.columns is not None)
