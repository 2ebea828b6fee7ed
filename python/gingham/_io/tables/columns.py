"""Chooses, for any table with titles, the column that names its rows and those that are data."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, takewhile
from statistics import median_high
from typing import NamedTuple

import pandas as pd

from gingham._data.matrix import Matrix
from gingham._io.text.cells import Kind, are_fractions, are_ids, kind_of, parse_number
from gingham._io.text.titles import (
    COUNTED,
    IDENTIFIER,
    ITEM_CODES,
    LONG_IDS,
    LONG_VALUES,
    ROW_NUMBER,
    Describing,
    find_describing,
    find_long_columns,
    means,
)
from gingham._util.errors import ParameterError, ReadWarning, warn
from gingham._util.wording import Message, Parameter, counted, listed, shown

# With fewer rows than this, it is no surprise that a column's numbers rise.
_ENOUGH_ROWS = 5
_COLUMNS_JUDGED = 50
_WHOLE = re.compile(r"\d+(\.0*|(\.\d+)?e\+\d+)?|\d{1,3}([ ,.']\d{3})+", re.IGNORECASE)


@dataclass(frozen=True)
class Wanted:
    """The user's own choice of columns, by title or by position."""

    columns: Sequence[Hashable] | None = None
    drop_columns: Sequence[Hashable] = ()
    # If given, columns of categories are read as numbers, and this gets their levels by name.
    levels: dict[Hashable, pd.Index] | None = None

    def locate(self, titles: Sequence[Hashable]) -> tuple[list[int] | None, set[int]]:
        """The positions of the columns to keep, if any are named, and of those to drop."""
        dropped = set(_locate("drop_columns", self.drop_columns, titles))
        if self.columns is None:
            return None, dropped
        named = dict.fromkeys(_locate("columns", self.columns, titles))
        return [at for at in named if at not in dropped], dropped

    def apply(self, matrix: Matrix) -> Matrix:
        """For a format whose columns are all data."""
        if self.columns is None and not self.drop_columns:
            return matrix
        kept, dropped = self.locate(matrix.column_names.tolist())
        if kept is None:
            kept = [at for at in range(matrix.shape[1]) if at not in dropped]
        return Matrix(matrix.values[:, kept], matrix.row_names, matrix.column_names[kept])


def _locate(parameter: str, wanted: Sequence[Hashable], titles: Sequence[Hashable]) -> list[int]:
    exact: dict[str, list[int]] = {}
    folded: dict[str, list[int]] = {}
    for at, title in enumerate(titles if wanted else ()):
        exact.setdefault(str(title), []).append(at)
        folded.setdefault(str(title).casefold(), []).append(at)
    found = []
    for name in wanted:
        text = str(name).strip()
        if places := exact.get(text) or folded.get(text.casefold()):
            found += places
        elif isinstance(name, int) and 0 <= name < len(titles):
            found.append(name)
        else:
            raise ParameterError(
                Parameter(parameter),
                f" has {shown(name)}, but the file's columns are {listed(titles, 10)}",
            )
    return found


class Head(NamedTuple):
    """A table's first rows."""

    titles: Sequence[str] | None
    columns: range
    cells_of: Callable[[int], list[str]]
    holds_text: Callable[[int], bool]

    def title(self, column: int) -> str | int:
        return column if self.titles is None else self.titles[column]


class Choice(NamedTuple):
    name_column: int | None
    number_columns: list[int]
    # What to tell the user, once the table has been read.
    remarks: list[Message]


def choose_columns(
    head: Head, row_names: bool | None, wanted: Wanted, *, has_index: bool = False
) -> Choice:
    """With ``has_index``, the rows have names apart from any column."""
    named, dropped = wanted.locate([*map(head.title, range(head.columns.stop))])
    free, remarks = [at for at in head.columns if at not in dropped], list[Message]()
    if row_names is None and named is None:
        _refuse_long_table(head, free)
    first_as_data = free[:1] if row_names is False else []
    row_names = False if has_index else row_names
    numbering = [] if row_names is not None else _find_numbering(head, free, named or ())
    free = free[len(numbering) :]
    name_column = free[0] if row_names and free else None
    if row_names is None and free:
        is_asked_for = named is not None and free[0] in named and not head.holds_text(free[0])
        is_first = not is_asked_for and _holds_names(head, free, remarks)
        name_column = free[0] if is_first else _find_later_names(head, free)
    free = [at for at in free if at != name_column]

    if named is not None:
        kept = [at for at in named if at != name_column]
        if texts := [head.title(at) for at in kept if head.holds_text(at)]:
            raise ParameterError(
                Parameter("columns"), f" has {listed(texts)}, but those hold text and not numbers"
            )
        return Choice(name_column, kept, remarks)
    is_text = {at: head.holds_text(at) for at in free}
    numeric = [at for at in free if not is_text[at]]
    describing = find_describing(head.titles or (), numeric, partial(_holds, head))
    describing.update(takewhile(partial(_is_row_number, head), numeric))
    describing -= set(numeric if len(describing) == len(numeric) else first_as_data)
    if texts := [head.title(at) for at in free if is_text[at]]:
        remarks.append(f"set aside {counted(len(texts), 'column')} of text: {listed(texts, 10)}")
    if aside := [head.title(at) for at in (*numbering, *sorted(describing))]:
        remarks.append(
            (
                f"set aside {counted(len(aside), 'column')} of ids or descriptions: "
                f"{listed(aside, 10)}; to choose the columns yourself, use ",
                Parameter("columns", ...),
            )
        )
    return Choice(name_column, [at for at in numeric if at not in describing], remarks)


def warn_of_each(remarks: Sequence[Message]) -> None:
    for remark in remarks:
        warn(ReadWarning, remark)


def _refuse_long_table(head: Head, free: list[int]) -> None:
    """Read as a matrix, an export of orders would give a fit of its prices and invoice numbers."""
    titles = [str(head.title(at)) for at in free]
    owner, item, value = find_long_columns(titles)
    if owner is None or len(set(ids := head.cells_of(free[owner]))) == len(ids):
        return
    if item is None:
        is_long = value is not None and means(LONG_IDS[0], titles[owner])
        is_long = is_long and means(LONG_VALUES[0], titles[value or 0]) and "0" not in ids
    else:
        # "Order" and "product" may also head ratings, or counts of words.
        is_item = head.holds_text(free[item]) or means("|".join(ITEM_CODES), titles[item])
        # A site and a species may also describe a specimen with many measurements.
        has_amounts = value is not None or not means(LONG_IDS[-1], titles[owner])
        is_varied = len(set(head.cells_of(free[item]))) > 1
        is_long = is_varied and ((is_item and has_amounts) or len(free) <= 2 + (value is not None))
    if is_long:
        raise ParameterError(
            f"it looks like a long table, with several lines for each {shown(titles[owner])}; use ",
            Parameter("format", "long"),
            " or, if it is a matrix, name its numbers with ",
            Parameter("columns", ...),
        )


def _find_numbering(head: Head, free: list[int], named: Sequence[int]) -> list[int]:
    """Any first columns that only count the rows, where the true names come after them."""
    for n_before, at in enumerate(free if head.titles is not None else ()):
        cells, title = head.cells_of(at), str(head.title(at))
        if at not in named and means(ROW_NUMBER, title) and are_ids(cells):
            continue
        is_titled = bool(title) and means(IDENTIFIER, title)
        is_distinct = len(set(cells)) == len(cells)
        are_names = is_distinct if head.holds_text(at) else is_titled and are_ids(cells)
        # Genes' symbols repeat now and then, but a column of classes repeats all the time.
        are_most = head.holds_text(at) and is_titled and 2 * len(set(cells)) > len(cells)
        return free[:n_before] if are_names or are_most else []
    return []


def _find_later_names(head: Head, free: list[int]) -> int | None:
    for at in free:
        if head.holds_text(at) and means(f"{IDENTIFIER.pattern}|group", str(head.title(at))):
            cells = head.cells_of(at)
            if 2 * len(set(cells)) > len(cells):
                return at
    return None


def _holds_names(head: Head, free: list[int], remarks: list[Message]) -> bool:
    """Whether the first of the ``free`` columns does."""
    cells, title = head.cells_of(free[0]), head.title(free[0])
    kinds = Counter(map(kind_of, cells))
    if kinds[Kind.TEXT] > kinds[Kind.NUMBER] or title == "":
        return True
    if isinstance(title, str) and means(IDENTIFIER, title):
        if kinds[Kind.TEXT] > 0 or not means(COUNTED, title):
            return kinds[Kind.TEXT] > 0 or _is_whole(head, free[0])
        if are_ids(cells) and _are_serial(cells, is_titled=True, enough=2):
            return True
    others = [head.cells_of(at) for at in free[1:_COLUMNS_JUDGED]]
    if len(cells) < 2 or len(set(cells)) < len(cells) or not others:
        return False
    if not any("." in cell or "," in cell for cell in cells) and (
        kinds[Kind.TEXT] > 1 or any(re.fullmatch(r"0\d+", cell) for cell in cells)
    ):
        return True
    if not are_ids(cells):
        return False
    if _are_serial(cells, is_titled=head.titles is not None) and not any(
        are_ids(other) and _are_serial(other, is_titled=True) for other in others
    ):
        remarks.append(
            (
                "took the first column's rising numbers as names; if they are data, use ",
                Parameter("row_names", False),
            )
        )
        return True
    if are_fractions([cell for other in others for cell in other]):
        remarks.append(
            (
                "took the first column's whole numbers as data; if they are ids, use ",
                Parameter("row_names", True),
            )
        )
    return False


def _is_row_number(head: Head, column: int) -> bool:
    title, cells = head.title(column), head.cells_of(column)
    is_titled = isinstance(title, str) and not title.isdecimal() and means(ROW_NUMBER, title)
    return is_titled and are_ids(cells) and _are_serial(cells, is_titled=False)


def _holds(head: Head, column: int, rule: Describing) -> bool:
    cells = (cell for cell in head.cells_of(column) if kind_of(cell) is Kind.NUMBER)
    sizes = [abs(parse_number(cell, ".") or parse_number(cell, ",") or 0) for cell in cells]
    is_large = not sizes or median_high(sizes) >= rule.least
    return is_large and (not rule.is_whole or _is_whole(head, column))


def _are_serial(ids: list[str], *, is_titled: bool, enough: int = _ENOUGH_ROWS) -> bool:
    """Measurements seldom rise on every line, and without a tie."""
    steps = {float(below) - float(above) for above, below in pairwise(ids)}
    return len(ids) >= enough and (min(steps) > 0 if is_titled else steps == {1})


def _is_whole(head: Head, column: int) -> bool:
    numbers = (cell for cell in head.cells_of(column) if kind_of(cell) is Kind.NUMBER)
    return all(_WHOLE.fullmatch(cell) for cell in numbers)
