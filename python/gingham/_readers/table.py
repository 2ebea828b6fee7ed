"""Delimited tables, as R, pandas and spreadsheets write them."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from math import isnan

import numpy as np
import pandas as pd

from gingham._errors import warn
from gingham._matrix import Matrix
from gingham._readers.blocks import cut_blocks, parse_plain_block
from gingham._readers.cells import Kind, kind_of, parse_number
from gingham._readers.head import split_lines, take_head
from gingham._readers.layout import SEPARATORS, Layout, find_layout
from gingham._text import counted, listed, shown

_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)


def read_table(
    lines: Iterator[str],
    separators: str = SEPARATORS,
    *,
    header: bool | None = None,
    row_names: bool | None = None,
    decimal: str | None = None,
) -> Matrix:
    head = take_head(lines)
    layout = find_layout(head, header, row_names, decimal, separators)
    # Titles are not parsed, since prose may hold stray quotes.
    matrix = read_body(chain(head[layout.first_data_line - 1 :], lines), layout)
    if _SUMMARY.fullmatch(last := str(matrix.row_names[-1]) if matrix.shape[0] else ""):
        warn(f"the last row is named {shown(last)}; delete it if it sums up the others")
    warn_of_text_columns([_title(layout, column) for column in layout.text_columns])
    return matrix


def warn_of_text_columns(titles: Sequence[object]) -> None:
    if titles:
        warn(f"set aside {counted(len(titles), 'column')} of text: {listed(titles, 10)}")


def read_body(lines: Iterable[str], layout: Layout) -> Matrix:
    """The matrix in ``lines``, which start at the layout's first line of data."""
    body, start = _Body(layout), layout.first_data_line
    for block in cut_blocks(lines):
        body.add_block(block, start)
        start += len(block)

    if body.inner_gap and layout.name_column is None:
        warn(
            f"skipped rows of empty cells from line {body.inner_gap} on; to keep one, fill it "
            "with NA"
        )
    table = np.frombuffer(body.values).reshape(-1, len(layout.number_columns))
    columns = [layout.header[at] for at in layout.number_columns] if layout.header else None
    if layout.name_column is None:
        return Matrix(table, None, columns)
    corner = layout.header[layout.name_column] if layout.header else ""
    return Matrix(table, pd.Index(body.names, name=corner or None), columns)


class _Body:
    """The rows so far. A gap is the line of the first row of empty cells."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.values = array("d")
        self.names: list[str] = []
        self.gap: int | None = None
        self.inner_gap: int | None = None

    def add_block(self, block: list[str], start: int) -> None:
        if (plain := parse_plain_block(block, self.layout)) is None:
            for line, cells in split_lines(block, self.layout.separator, strict=True, start=start):
                self._add_row(line, cells)
        else:
            self.names += plain.names
            self.values.frombytes(plain.values.tobytes())
            self.inner_gap = self.gap

    def _add_row(self, line: int, cells: list[str]) -> None:
        layout = self.layout
        if not any(map(str.strip, cells)):
            self.gap = self.gap or (line if len(cells) >= layout.width else None)
            return
        if _is_comment(cells, layout):
            return
        self.inner_gap = self.gap
        outside = cells[: layout.first_column] + cells[layout.width :]
        if len(cells) < layout.width or any(map(str.strip, outside)):
            raise ValueError(_describe_ragged(line, cells, layout))
        row = _parse_row(line, cells, layout)
        if layout.name_column is not None:
            name = cells[layout.name_column].strip()
            if not name.strip("-") and all(map(isnan, row)):
                return  # A rule of dashes holds neither a name nor a value.
            self.names.append(name)
        self.values.extend(row)


def _is_comment(cells: list[str], layout: Layout) -> bool:
    """A row may be named ``#1``, so a comment is a ``#`` line that cannot be data."""
    if not cells[0].startswith("#") or kind_of(cells[0]) is Kind.MISSING:
        return False
    return len(cells) < layout.width or not any(
        kind_of(cells[at]) in (Kind.NUMBER, Kind.MISSING) for at in layout.number_columns
    )


def _parse_row(line: int, cells: list[str], layout: Layout) -> list[float]:
    texts = [cells[at] for at in layout.number_columns]
    # Most rows are plain numbers. Python would also take 1_000, which no table means as one.
    if layout.decimal != "," and "_" not in "".join(texts):
        with suppress(ValueError):
            return [*map(float, texts)]
    values = []
    for column, text in zip(layout.number_columns, texts, strict=True):
        if (value := parse_number(text, layout.decimal)) is None:
            raise ValueError(_describe_bad_cell(line, column, text, layout))
        values.append(value)
    return values


def _title(layout: Layout, column: int) -> str | int:
    return layout.header[column] if layout.header else column + 1


def _describe_bad_cell(line: int, column: int, text: str, layout: Layout) -> str:
    if kind_of(text) is Kind.NUMBER:
        remedy = 'write every number alike, and name the mark with decimal="," or decimal="."'
    elif layout.header is None and line == layout.first_data_line:
        remedy = "correct it or, if that line holds names, use header=True"
    elif layout.name_column is None and column == 0:
        remedy = "correct it or, if that column holds names, use row_names=True"
    else:
        remedy = "correct it, or write NA if it is missing"
    return (
        f"line {line}, column {shown(_title(layout, column))}, holds {shown(text.strip())}, which "
        f"is not a number; {remedy}"
    )


def _describe_ragged(line: int, cells: list[str], layout: Layout) -> str:
    if any(map(str.strip, cells[: layout.first_column])):
        return f"line {line} has a value in a first column that is empty above; give it a title"
    problem = f"line {line} has {counted(len(cells), 'cell')}, but the table has {layout.width}"
    if layout.separator == " " and all(map(str.isdecimal, cells)):
        return f'{problem} columns; if each line is a transaction, use format="fimi"'
    return f"{problem} columns; give every row a cell for each, with NA where one is missing"
