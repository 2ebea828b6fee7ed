"""The rows below a header. The engine reads the plain ones, and the rest are judged here."""

from collections.abc import Iterable
from contextlib import closing
from math import isnan

import numpy as np
import pandas as pd

from gingham import _core
from gingham._data.matrix import Matrix
from gingham._data.values import Floats
from gingham._io.limits import MAX_SIDE
from gingham._io.tables.layout import Layout
from gingham._io.text.cells import WORDS, Kind, kind_of, parse_number
from gingham._io.text.numbers import Numbers
from gingham._io.text.pieces import parse_pieces
from gingham._io.text.titles import FOOTNOTE
from gingham._util.errors import LimitError, ParameterError, ReadWarning, warn
from gingham._util.wording import Message, Parameter, counted, shown

# A row that is still within quotes after this many characters will never end.
_MAX_QUOTED = 1 << 24


def read_body(lines: Iterable[str], layout: Layout) -> Matrix:
    """The matrix in ``lines``, which start at the layout's first line of data."""
    body, rest = _Body(layout), ""
    with closing(parse_pieces(lines, body.parser.parse)) as pieces:
        for piece, rows in pieces:
            # A piece that starts within quotes was parsed in vain.
            rest = body.add_rows(*(body.parser.parse(rest + piece) if rest else rows))
            if len(rest) > _MAX_QUOTED:
                break
    if rest:
        raise ValueError(_describe_stray_quote(body.line))

    if body.inner_gap and layout.name_column is None:
        warn(
            ReadWarning,
            f"skipped rows of empty cells from line {body.inner_gap} on; to keep one, fill it "
            "with NA",
        )
    if body.second_header:
        warn(
            ReadWarning,
            f"set aside the header where it comes again, first on line {body.second_header}",
        )
    table = body.values.finish().reshape(-1, len(layout.number_columns))
    columns = [layout.header[at] for at in layout.number_columns] if layout.header else None
    if layout.name_column is None:
        return Matrix(table, None, columns)
    corner = layout.header[layout.name_column] if layout.header else ""
    return Matrix(table, pd.Index(body.names, name=corner or None), columns)


class _Body:
    """The rows so far. A gap is the line of the first row of empty cells."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.line = layout, layout.first_data_line
        self.values = Numbers()
        self.names: list[str] = []
        self.gap: int | None = None
        self.inner_gap: int | None = None
        self.second_header: int | None = None
        self.parser = _core.RowParser(
            ord(layout.separator),
            layout.decimal == ",",
            (layout.first_column, layout.width),
            layout.name_column,
            layout.number_columns,
            [*WORDS.items()],
        )

    def add_rows(
        self,
        names: list[str],
        values: Floats,
        odd_rows: list[tuple[int, int, list[str]]],
        n_lines: int,
        rest: str,
    ) -> str:
        """Add what the parser found in a piece, and return a last row that is within quotes."""
        width, n_added = len(self.layout.number_columns), 0
        for n_above, line, cells in [*odd_rows, (len(values) // width, 0, [])]:
            if n_above > n_added:
                self.names += names[n_added:n_above]
                self.values.extend(values[n_added * width : n_above * width])
                n_added, self.inner_gap = n_above, self.gap
            self._add_row(self.line + line, cells)
        self.line += n_lines
        if len(self.values) > MAX_SIDE * width:
            raise LimitError(f"it has more rows than the limit of {MAX_SIDE:,}")
        return rest

    def _add_row(self, line: int, cells: list[str]) -> None:
        layout = self.layout
        if not any(map(str.strip, cells)):
            self.gap = self.gap or (line if len(cells) >= layout.width else None)
            return
        if any(_holds_rows(cell, layout) for cell in cells):
            raise ValueError(_describe_stray_quote(line))
        if _is_comment(cells, layout):
            return
        if _is_header(cells, layout):
            self.second_header = self.second_header or line
            return
        self.inner_gap = self.gap
        outside = cells[: layout.first_column] + cells[layout.width :]
        if len(cells) < layout.width or any(map(str.strip, outside)):
            raise _refuse_ragged(line, cells, layout)
        row = _parse_row(line, cells, layout)
        if layout.name_column is not None:
            name = cells[layout.name_column].strip()
            if (not name.strip("-") or FOOTNOTE.fullmatch(name)) and all(map(isnan, row)):
                return  # A rule of dashes or a footnote holds neither a name nor a value.
            self.names.append(name)
        self.values.extend(np.array(row))


def _holds_rows(cell: str, layout: Layout) -> bool:
    """A quote that is never closed makes one cell of all that lies before the next."""
    if "\n" not in cell and "\r" not in cell:
        return False
    words = cell.replace("\r", "\n").replace("\n", layout.separator).split(layout.separator)
    n_numbers = sum(kind_of(word) is not Kind.TEXT for word in words)
    return len(words) > layout.width and n_numbers >= len(layout.number_columns)


def _is_comment(cells: list[str], layout: Layout) -> bool:
    """A row may be named ``#1``, so a comment is a ``#`` line that cannot be data."""
    if not cells[0].startswith("#") or kind_of(cells[0]) is Kind.MISSING:
        return False
    return len(cells) < layout.width or not any(
        kind_of(cells[at]) in (Kind.NUMBER, Kind.MISSING) for at in layout.number_columns
    )


def _is_header(cells: list[str], layout: Layout) -> bool:
    """Files that were joined end to end repeat it."""
    return [cell.strip() for cell in cells[: layout.width]] == layout.header


def _parse_row(line: int, cells: list[str], layout: Layout) -> list[float]:
    values = []
    for column in layout.number_columns:
        if (value := parse_number(cells[column], layout.decimal)) is None:
            raise ParameterError(_describe_bad_cell(line, column, cells[column], layout))
        values.append(value)
    return values


def _describe_stray_quote(line: int) -> str:
    return f"line {line} has a stray quote, which makes one cell of the lines below it; delete it"


def _describe_bad_cell(line: int, column: int, text: str, layout: Layout) -> Message:
    remedy: Message
    if kind_of(text) is Kind.NUMBER:
        remedy = (
            "write every number alike, and name the mark with ",
            Parameter("decimal", ","),
            " or ",
            Parameter("decimal", "."),
        )
    elif layout.header is None and line == layout.first_data_line:
        remedy = ("correct it or, if that line holds names, use ", Parameter("header", True))
    elif layout.name_column is None and column == 0:
        remedy = ("correct it or, if that column holds names, use ", Parameter("row_names", True))
    else:
        remedy = (
            "correct it, write NA if it is missing, or leave it out with ",
            Parameter("drop_columns", ...),
        )
    title = layout.header[column] if layout.header else column + 1
    return (
        f"line {line}, column {shown(title)}, holds {shown(text.strip())}, which is not a number; ",
        remedy,
    )


def _refuse_ragged(line: int, cells: list[str], layout: Layout) -> ValueError:
    if any(map(str.strip, cells[: layout.first_column])):
        return ValueError(
            f"line {line} has a value in a first column that is empty above; give it a title"
        )
    problem = f"line {line} has {counted(len(cells), 'cell')}, but the table has {layout.width}"
    if layout.separator == " " and all(map(str.isdecimal, cells)):
        return ParameterError(
            f"{problem} columns; if each line is a transaction, use ", Parameter("format", "fimi")
        )
    return ValueError(
        f"{problem} columns; give every row a cell for each, with NA where one is missing"
    )
