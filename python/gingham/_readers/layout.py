"""Works out, from a table's first lines, where its names and its numbers are."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from gingham._errors import warn
from gingham._readers.cells import Kind, find_decimal, kind_of, parse_number

# In order of preference, for when two explain the file equally well.
_SEPARATORS = "\t;,| "
_MAX_TITLE_LINES = 100
_IDENTIFIER = re.compile(
    r"(#\s*)?(|.*[\W_](id|name)|id[\W_]ref|unnamed: 0"
    r"|(row|gene|entrez|probe|probeset|sample|feature|orf|symbol)?s?(id|name|index)?s?)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    """Columns count from 0 as the data rows have them, and lines from 1."""

    separator: str
    decimal: str | None
    first_data_line: int
    width: int
    header: list[str] | None
    name_column: int | None
    number_columns: list[int]
    text_columns: list[int]


def split_lines(
    lines: Iterable[str], separator: str, *, strict: bool
) -> Iterator[tuple[int, list[str]]]:
    """The number of the line on which each row starts, and its cells. Empty rows are left out."""
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} has a stray quote or an endless cell ({error})") from None


def find_layout(
    head: list[str], header: bool | None, row_names: bool | None, decimal: str | None
) -> Layout:
    """The layout of a table that starts with these lines. None leaves a choice to the file."""
    splits = [_Split(head, separator) for separator in _SEPARATORS]
    split = max(splits, key=lambda split: split.score)
    if not split.score:
        raise ValueError("it holds no column of numbers" if splits[0].rows else "it is empty")

    top = split.find_top(header)
    has_header = split.starts_with_header(top) if header is None else header
    body = split.rows[top + has_header :]
    if not body:
        raise ValueError("it has a header but no rows")
    titles = split.align_header(split.rows[top]) if has_header else None
    width = len(titles) if titles else split.used_width

    first = split.first_column
    if row_names is None:
        row_names = _holds_names(_column(body, first), titles[first] if titles else None)
    columns = range(first + row_names, width)
    text_columns = [column for column in columns if _holds_text(_column(body, column))]
    number_columns = sorted(set(columns) - set(text_columns))
    if not number_columns:
        raise ValueError("it holds no column of numbers")
    return Layout(
        separator=split.separator,
        decimal=decimal or find_decimal(c for at in number_columns for c in _column(body, at)),
        first_data_line=body[0].line,
        width=width,
        header=titles,
        name_column=first if row_names else None,
        number_columns=number_columns,
        text_columns=text_columns,
    )


class _Row:
    def __init__(self, line: int, cells: list[str]) -> None:
        self.line = line
        self.cells = [cell.strip() for cell in cells]
        self.kinds = [kind_of(cell) for cell in cells]
        self.filled = [at for at, cell in enumerate(self.cells) if cell]
        self.is_comment = self.cells[0].startswith("#")


class _Split:
    """The head of a file as one separator cuts it. The right one gives the most numbers."""

    def __init__(self, head: list[str], separator: str) -> None:
        self.separator = separator
        try:
            self.rows = [_Row(*row) for row in split_lines(head, separator, strict=False)]
        except ValueError:
            self.rows = []
        numbers_by_width: Counter[int] = Counter()
        for row in self.rows:
            numbers_by_width[len(row.cells)] += row.kinds.count(Kind.NUMBER)
        self.width = max(numbers_by_width, key=lambda w: (numbers_by_width[w], w), default=0)
        self.data = [r for r in self.rows if len(r.cells) == self.width and Kind.NUMBER in r.kinds]
        columns = [Counter(kinds) for kinds in zip(*(row.kinds for row in self.data), strict=True)]
        self.numeric = [
            at for at, n in enumerate(columns) if n[Kind.NUMBER] >= max(1, n[Kind.TEXT])
        ]
        self.score = sum(columns[at][Kind.NUMBER] for at in self.numeric)
        self.first_column = min((row.filled[0] for row in self.data), default=0)
        self.used_width = max((row.filled[-1] + 1 for row in self.data), default=0)

    def find_top(self, header: bool | None) -> int:
        """The position of the table's first row, below any titles."""
        rows = self.rows[:_MAX_TITLE_LINES]
        if header is not False:
            for at in reversed(range(len(rows))):
                is_below_titles = all(self._is_title(above, rows[at]) for above in rows[:at])
                if is_below_titles and self._is_plainly_header(rows[at]):
                    return at
        return next((at for at, row in enumerate(rows) if not self._is_prose(row)), 0)

    def starts_with_header(self, top: int) -> bool:
        row, below = self.rows[top], self.rows[top + 1 :]
        if self._is_plainly_header(row):
            return True
        if not below or len(row.cells) != self.width or Kind.NUMBER not in row.kinds:
            return False
        # Names such as years, hours or positions rise from left to right, as data seldom does.
        steps = self._steps(row)
        has_names = self.first_column not in self.numeric
        is_header = (
            _are_rising(steps)
            and (has_names or set(steps) == {1})
            and not any(_are_rising(self._steps(other)) for other in below)
        )
        if is_header:
            warn(
                f"took the numbers on line {row.line} as names; if they are data, use header=False"
            )
        elif has_names:
            warn(f"took the numbers on line {row.line} as data; if they are names, use header=True")
        return is_header

    def align_header(self, row: _Row) -> list[str]:
        """The title of each column. R leaves out the one above the row names."""
        if self._is_one_short(row):
            return ["", *row.cells[: self.used_width - 1]]
        if not self._fits(row):
            raise ValueError(
                f"the header on line {row.line} has {len(row.cells)} cells, but the rows have "
                f"{self.width}"
            )
        return row.cells[: max(self.used_width, row.filled[-1] + 1)]

    def _fits(self, row: _Row) -> bool:
        return row.filled[-1] < self.width and len(row.cells) >= self.used_width

    def _is_one_short(self, row: _Row) -> bool:
        is_short = len(row.cells) < self.width and row.filled[-1] + 2 == self.used_width
        if not is_short or row.is_comment:
            return False
        names = _column([other for other in self.data if other is not row], 0)
        are_numbered = all(map(str.isdecimal, names)) and len(set(names)) == len(names)
        return 0 not in self.numeric or (are_numbered and Kind.TEXT in row.kinds)

    def _is_plainly_header(self, row: _Row) -> bool:
        if self._is_one_short(row):
            return True
        if not self._fits(row):
            return False
        if any(row.kinds[at] is Kind.TEXT for at in self.numeric):
            return len(row.filled) > 1 or self.used_width - self.first_column <= 2
        # Every title looks like a number, so only the corner can tell.
        below = _column([other for other in self.data if other.line > row.line], self.first_column)
        corner = row.cells[self.first_column]
        if not below or not _IDENTIFIER.fullmatch(corner) or len(row.filled) + bool(not corner) < 2:
            return False
        is_numbered = all(map(str.isdecimal, below)) and len(set(below)) == len(below)
        return self.first_column not in self.numeric or is_numbered

    def _is_title(self, row: _Row, header: _Row) -> bool:
        """Whether ``row`` can be passed over, given that a header comes below it."""
        if row.is_comment or row.filled in ([0], [self.first_column]):
            return True
        if 2 * row.kinds.count(Kind.NUMBER) > len(row.filled):
            return False
        return not (self._fits(row) or self._is_one_short(row)) or (
            2 * len(row.filled) <= len(header.filled)
        )

    def _is_prose(self, row: _Row) -> bool:
        """Whether ``row`` can be passed over, though no plain header comes below it."""
        if self.separator == " " and not self._fits(row):
            return row.is_comment or 2 * row.kinds.count(Kind.TEXT) > len(row.filled)
        is_lone_text = len(row.filled) == 1 and Kind.TEXT in row.kinds
        return is_lone_text or (row.is_comment and not self._fits(row))

    def _steps(self, row: _Row) -> list[float]:
        cells = [row.cells[at] for at in self.numeric if at < len(row.cells)]
        values = [parse_number(cell.replace(",", "."), None) or 0.0 for cell in cells]
        return [right - left for left, right in pairwise(values)]


def _are_rising(steps: list[float]) -> bool:
    return len(steps) > 1 and all(step > 0 for step in steps)


def _column(rows: list[_Row], column: int) -> list[str]:
    return [row.cells[column] for row in rows if column < len(row.cells)]


def _holds_names(cells: list[str], title: str | None) -> bool:
    kinds = Counter(map(kind_of, cells))
    if kinds[Kind.TEXT] > kinds[Kind.NUMBER] or title == "":
        return True
    is_identifier = title is not None and bool(_IDENTIFIER.fullmatch(title))
    return is_identifier and (kinds[Kind.TEXT] > 0 or not any("." in cell for cell in cells))


def _holds_text(cells: list[str]) -> bool:
    """A column with more numbers than this is numeric, and its text is an error."""
    kinds = Counter(map(kind_of, cells))
    return kinds[Kind.TEXT] > 0 and 9 * kinds[Kind.NUMBER] <= kinds[Kind.TEXT]
