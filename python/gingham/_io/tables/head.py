"""Judges a table's first lines, as one separator cuts them: titles, header and data."""

from __future__ import annotations

import re
from collections import Counter
from itertools import pairwise

from gingham._io.text.cells import Kind, are_fractions, are_ids, is_fraction, kinds_of, parse_number
from gingham._io.text.lines import split_lines
from gingham._io.text.titles import DESIGN_ROW, IDENTIFIER, are_of_genes, means
from gingham._util.errors import ReadWarning, warn
from gingham._util.wording import Parameter

_MAX_TITLE_LINES = 100
_YEAR = re.compile(r"(19|20)\d\d")


class Row:
    def __init__(self, line: int, cells: list[str]) -> None:
        self.line = line
        self.is_comment = cells[0].startswith("#")
        self.cells = [*map(str.strip, cells)]
        self.kinds = kinds_of(self.cells)
        self.filled = [at for at, cell in enumerate(self.cells) if cell]

    def drop_comment_mark(self, separator: str) -> None:
        """NumPy writes its header behind a ``#`` and a space, which are no part of a name."""
        if self.cells[0] == "#" and separator == " ":
            del self.cells[0], self.kinds[0]
            self.filled = [at - 1 for at in self.filled[1:]]
        self.cells[:1] = [cell.removeprefix("# ") for cell in self.cells[:1]]


class Split:
    """The head of a file as one separator cuts it. The right one gives the most numbers."""

    def __init__(self, head: list[str], separator: str) -> None:
        self.separator = separator
        try:
            rows = [Row(*row) for row in split_lines(head, separator, strict=False)]
        except ValueError:
            rows = []
        for row in rows:
            row.drop_comment_mark(separator)
        self.rows = [row for row in rows if row.filled]
        numbers_by_width: Counter[int] = Counter()
        for row in self.rows:
            numbers_by_width[len(row.cells)] += row.kinds.count(Kind.NUMBER)
        self.width = max(numbers_by_width, key=lambda w: (numbers_by_width[w], w), default=0)
        self.data = [r for r in self.rows if len(r.cells) == self.width and Kind.NUMBER in r.kinds]
        columns = zip(*(row.kinds for row in self.data), strict=True)
        counts = [(kinds.count(Kind.NUMBER), kinds.count(Kind.TEXT)) for kinds in columns]
        self.numeric = [at for at, (n, n_texts) in enumerate(counts) if n >= max(1, n_texts)]
        # Nobody types a tab into a cell, so one that is left there was a separator.
        has_tabs = all("\t" in "".join(row.cells) for row in self.data)
        self.score = (
            0 if has_tabs and separator != "\t" else sum(counts[at][0] for at in self.numeric)
        )
        self.first_column = min((row.filled[0] for row in self.data), default=0)
        self.used_width = max((row.filled[-1] + 1 for row in self.data), default=0)

    @property
    def is_headed(self) -> bool:
        """Whether this separator gives a header as wide as the rows."""
        first = next(row for row in self.rows if len(row.cells) == self.width)
        return self.width > 1 and Kind.NUMBER not in first.kinds and self._is_plainly_header(first)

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
        # Years, hours and positions rise from left to right, as data seldom does.
        steps = self._steps(row)
        has_names = self.first_column not in self.numeric
        is_alone_in_rising = _are_rising(steps) and not any(
            _are_rising(self._steps(other)) for other in below
        )
        is_header = (
            (is_alone_in_rising and (has_names or set(steps) == {1}))
            or (self.width > 2 and row.cells == [*map(str, range(self.width))])
            or self._is_whole_above_fractions(row)
            or (has_names and self._are_years(row) and not any(map(self._are_years, below)))
        )
        if is_header:
            warn(
                ReadWarning,
                f"took the numbers on line {row.line} as names; if they are data, use ",
                Parameter("header", False),
            )
        elif has_names:
            warn(
                ReadWarning,
                f"took the numbers on line {row.line} as data; if they are names, use ",
                Parameter("header", True),
            )
        return is_header

    def find_stacked(self, top: int) -> list[Row]:
        """The header, and any rows of words just below it, such as units or classes."""
        stacked = [self.rows[top]]
        for position, row in enumerate(self.rows[top + 1 : _MAX_TITLE_LINES], top + 1):
            kinds = [row.kinds[at] for at in self.numeric if at < len(row.kinds)]
            is_words = Kind.NUMBER not in kinds and kinds.count(Kind.TEXT) > 1
            # Below a header of several levels, pandas gives the corner a row of its own.
            is_corner = len(stacked) > 1 and row.filled == [self.first_column]
            if not (self._fits(row) and (is_words or is_corner or self._is_design(top, position))):
                break
            stacked.append(row)
        return stacked

    def _is_design(self, top: int, position: int) -> bool:
        """Whether a row of numbers says which class, time or replicate each sample is."""
        header, (row, *below) = self.rows[top], self.rows[position:]
        cells = self._numeric_cells(row)
        if not below or len(set(cells)) == len(cells) or self.first_column in self.numeric:
            return False
        if below[0].filled == [self.first_column] and len({*header.cells}) < len(header.cells):
            return True
        return means(DESIGN_ROW, row.cells[self.first_column]) and (
            are_of_genes(self.align_header(header)[self.first_column])
            or (not any(map(is_fraction, cells)) and self._are_fractions(below))
        )

    def _are_fractions(self, rows: list[Row]) -> bool:
        return are_fractions(cell for at in self.numeric[1:] for cell in column_of(rows, at))

    def choose_header(self, stacked: list[Row]) -> Row:
        """The first that names each column differently, or is the first with a usual corner."""

        def merit(row: Row) -> tuple[int, bool]:
            titles = self.align_header(row)
            distinct = {titles[at] for at in self.numeric if at < len(titles)} - {""}
            return len(distinct), means(IDENTIFIER, titles[self.first_column])

        return max(stacked, key=merit) if len(stacked) > 1 else stacked[0]

    def align_header(self, row: Row) -> list[str]:
        """The title of each column. R leaves out the one above the row names."""
        if self._lacks_one_cell(row):
            return ["", *row.cells[: self.used_width - 1]]
        if not self._fits(row):
            raise ValueError(
                f"the header on line {row.line} has {len(row.cells)} cells, but the rows have "
                f"{self.width}"
            )
        return row.cells[: max(self.used_width, row.filled[-1] + 1)]

    def _fits(self, row: Row) -> bool:
        return row.filled[-1] < self.width and len(row.cells) >= self.used_width

    def _lacks_one_cell(self, row: Row) -> bool:
        return len(row.cells) < self.width and row.filled[-1] + 2 == self.used_width

    def _is_one_short(self, row: Row) -> bool:
        if row.is_comment or not self._lacks_one_cell(row):
            return False
        are_titles = Kind.TEXT in row.kinds or self._is_whole_above_fractions(row)
        return 0 not in self.numeric or (are_titles and are_ids(column_of(self.data, 0)))

    def _is_whole_above_fractions(self, row: Row) -> bool:
        titles = [
            cell for cell, kind in zip(row.cells, row.kinds, strict=True) if kind is Kind.NUMBER
        ]
        below = [other for other in self.data if other.line > row.line]
        return len(titles) > 1 and are_ids(titles) and self._are_fractions(below)

    def _is_plainly_header(self, row: Row) -> bool:
        if self._is_one_short(row):
            return True
        if not self._fits(row):
            return False
        # A row of measurements with one bad cell is no header.
        n_texts = sum(row.kinds[at] is Kind.TEXT for at in self.numeric)
        if n_texts >= max(1, sum(is_fraction(row.cells[at]) for at in self.numeric)):
            return len(row.filled) > 1 or self.used_width - self.first_column <= 2
        # Every title looks like a number, so only the corner can tell.
        below = column_of(
            [other for other in self.data if other.line > row.line], self.first_column
        )
        corner = row.cells[self.first_column]
        if not below or not means(IDENTIFIER, corner) or len(row.filled) + bool(not corner) < 2:
            return False
        return self.first_column not in self.numeric or are_ids(below)

    def _is_title(self, row: Row, header: Row) -> bool:
        """Whether ``row`` can be passed over, given that a header comes below it."""
        if row.is_comment or 2 * row.kinds.count(Kind.NUMBER) > len(row.filled):
            return row.is_comment
        # A spreadsheet pads a title that has commas, and it seldom reaches the last column.
        is_padded = row.filled[-1] < header.filled[-1] < len(row.cells)
        if row.filled in ([0], [self.first_column]) or is_padded:
            return True
        # Below R's header, which is a cell short, a row of classes would repeat some of them.
        is_r_header = self._is_one_short(row) and len({*header.cells}) < len(header.cells)
        return not (self._fits(row) or is_r_header) or 2 * len(row.filled) <= len(header.filled)

    def _is_prose(self, row: Row) -> bool:
        """Whether ``row`` can be passed over, though no plain header comes below it."""
        if self.separator == " " and not self._fits(row):
            return row.is_comment or 2 * row.kinds.count(Kind.TEXT) > len(row.filled)
        is_lone_text = len(row.filled) == 1 and Kind.TEXT in row.kinds
        return is_lone_text or (row.is_comment and not self._fits(row))

    def _numeric_cells(self, row: Row) -> list[str]:
        return [row.cells[at] for at in self.numeric if at < len(row.cells)]

    def _are_years(self, row: Row) -> bool:
        cells = self._numeric_cells(row)
        return len(cells) > 1 and are_ids(cells) and all(map(_YEAR.fullmatch, cells))

    def _steps(self, row: Row) -> list[float]:
        cells = self._numeric_cells(row)
        values = [parse_number(cell.replace(",", "."), None) or 0.0 for cell in cells]
        return [right - left for left, right in pairwise(values)]


def _are_rising(steps: list[float]) -> bool:
    return len(steps) > 1 and all(step > 0 for step in steps)


def column_of(rows: list[Row], column: int) -> list[str]:
    return [row.cells[column] for row in rows if column < len(row.cells)]
