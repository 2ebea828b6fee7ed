"""Long tables: each line has an id and an item, and perhaps a value."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gingham._data.matrix import Matrix
from gingham._data.names import encode
from gingham._data.values import Floats
from gingham._io.items.rows import Row, read_rows, warn_of_near_duplicates
from gingham._io.tables.columns import Wanted
from gingham._io.text.cells import Kind, are_ids, find_decimal, kind_of, parse_number
from gingham._io.text.titles import (
    IDENTIFIER,
    LONG_DESCRIPTION,
    LONG_IDS,
    LONG_ITEMS,
    LONG_NOT_VALUES,
    LONG_TIMES,
    ROW_NUMBER,
    TOTAL,
    find_long_columns,
    means,
)
from gingham._util.errors import ParameterError, ReadWarning, warn
from gingham._util.wording import Parameter, counted, listed, shown

_MAX_TITLE_LINES = 10
_ROWS_JUDGED = 1000
_USUAL_TITLE = "|".join((IDENTIFIER.pattern, *LONG_IDS, *LONG_ITEMS, LONG_DESCRIPTION))


class _Places(NamedTuple):
    owner: int
    item: int
    value: int | None = None


def read_long(
    lines: Iterator[str],
    *,
    wanted: Wanted,
    header: bool | None = None,
    decimal: str | None = None,
) -> Matrix:
    """A sparse matrix of the values or, without any, of zeros and ones."""
    records, width = _square(read_rows(lines))
    titles, top = _find_top(records, width, header, wanted)
    if not (records := records[top:]):
        raise ValueError("it has a header but no rows")
    width = len(titles) if titles else width
    places = _choose_places(titles, width, records[:_ROWS_JUDGED], wanted)
    records = _without_totals(records, places)
    _check_lines(records, width, places)

    rows, ids = encode([cells[places.owner] for _, cells in records], sort=False)
    columns, items = encode([cells[places.item] or None for _, cells in records], sort=False)
    known = columns >= 0
    if places.value is None:
        values = np.ones(len(rows), dtype=bool)
    else:
        values = _parse_values(records, places.value, decimal)
        if n_lost := int((~known & ~np.isnan(values)).sum()):
            warn(ReadWarning, f"set aside {counted(n_lost, 'line')} with a value but no item")
    pairs = (values[known], (rows[known], columns[known]))
    table = sparse.csr_array(pairs, shape=(len(ids), len(items)))
    if places.value is not None and (n_repeats := int(known.sum()) - table.nnz):
        warn(ReadWarning, f"added up the values of {counted(n_repeats, 'repeated pair')}")
    if words := [name for name in chain(ids, items) if kind_of(name) is Kind.MISSING]:
        warn(
            ReadWarning,
            f"took {listed(words)} as a name; if it stands for none, delete those lines",
        )
    warn_of_near_duplicates(items)
    table.eliminate_zeros()
    return Matrix(table, ids, items)


def _square(records: list[Row]) -> tuple[list[Row], int]:
    """The rows without a margin or the row numbers that R and pandas add, and their width."""
    first, below = records[0].cells, [cells for _, cells in records[1:_ROWS_JUDGED]]
    is_one_short = all(len(cells) == len(first) + 1 for cells in below)
    if len(first) > 1 and len(below) > 1 and is_one_short and are_ids([row[0] for row in below]):
        first.insert(0, "")
    is_numbered = not first[0] and len(first) > 2 and all(first[1:3])
    if is_numbered or not any(cells[0] for _, cells in records):
        records = [Row(line, cells[1:] or [""]) for line, cells in records]
    widths = Counter(_count_used(cells) for _, cells in records[:_ROWS_JUDGED])
    width = max((n for n in widths if n > 1), key=lambda n: (widths[n], n), default=1)
    if width < 2:
        raise ValueError("it has 1 column, but a long table has an id and an item on each line")
    return records, width


def _count_used(cells: list[str]) -> int:
    return max((at + 1 for at, cell in enumerate(cells) if cell), default=0)


def _find_top(
    records: list[Row], width: int, header: bool | None, wanted: Wanted
) -> tuple[list[str] | None, int]:
    """The titles, and the first pair's position. Headers look like pairs that never recur."""
    counts = Counter(chain.from_iterable(cells[:2] for _, cells in records))
    first = next((at for at, (_, cells) in enumerate(records) if any(cells[1:])), None)
    if first is None or (width <= 3 and not any(any(cells[1:2]) for _, cells in records)):
        raise ValueError("its second column, which should hold the items, is empty")
    if header is not False:
        named = {name.casefold() for name in wanted.columns or () if isinstance(name, str)}
        for at, (_, cells) in enumerate(records[:_MAX_TITLE_LINES]):
            titles = cells[: _count_used(cells)]
            if named and named <= {title.casefold() for title in titles}:
                return titles, at + 1
            if any(counts[cell] > 1 for cell in cells[:2] if cell):
                break
            if _is_header(titles, records[at + 1 : at + _ROWS_JUDGED], width):
                return titles, at + 1
    line, cells = records[first]
    if header:
        return (cells + [""] * width)[: max(width, _count_used(cells))], first + 1
    if first:
        warn(ReadWarning, f"skipped what is above line {line} as a title")
    if header is None and counts[cells[0]] == counts[cells[1]] == 1:
        warn(
            ReadWarning,
            f"took line {line} as data; if {listed(cells[:2])} are titles, use ",
            Parameter("header", True),
        )
    return None, first


def _is_header(cells: list[str], below: list[Row], width: int) -> bool:
    if len(cells) < width or any(kind_of(cell) is not Kind.TEXT for cell in cells[:2]):
        return False
    if None not in find_long_columns(cells)[:2]:
        return True
    if any(kind_of(cell) is not Kind.TEXT for cell in cells):
        return False
    if all(means(_USUAL_TITLE, cell) for cell in cells[:2]):
        return True
    columns = zip(*(row.cells[:width] for row in below if len(row.cells) >= width), strict=True)
    kinds = [set(map(kind_of, column)) for column in columns]
    return any(Kind.NUMBER in found and Kind.TEXT not in found for found in kinds)


def _choose_places(
    titles: list[str] | None, width: int, head: list[Row], wanted: Wanted
) -> _Places:
    named, dropped = wanted.locate(titles or range(width))
    if named is not None:
        if len(named) not in (2, 3):
            raise ValueError(
                "for a long table, columns must name its id, its item and perhaps its value, not "
                f"{counted(len(named), 'column')}"
            )
        return _Places(*named)
    free = [at for at in range(width) if at not in dropped]
    owner = item = value = None
    if titles:
        found = find_long_columns([titles[at] for at in free])
        owner, item, value = (None if at is None else free[at] for at in found)
    rest = [at for at in free if at not in (owner, item, value)]
    if titles and len(free) > 2:
        # A line's own number or its date is none of the three.
        spare = [at for at in rest if means(f"{ROW_NUMBER.pattern}|{LONG_TIMES}", titles[at])]
        if len(rest) - len(spare) >= (owner is None) + (item is None):
            rest = [at for at in rest if at not in spare]
    is_by_title = owner is not None and item is not None
    n_open = (owner is None) + (item is None)
    if not is_by_title and not n_open <= len(rest) <= n_open + (value is None):
        raise ParameterError(
            f"it has {counted(len(free), 'column')}, and {_describe_titles(titles)}; name its "
            "id, its item and any value with ",
            Parameter("columns", ...),
        )
    owner, item = (rest.pop(0) if at is None else at for at in (owner, item))
    if value is None and len(free) == 3 and rest and titles is not None and is_by_title:
        kinds = {kind_of(cells[rest[0]]) for _, cells in head if len(cells) > rest[0]}
        is_value = Kind.NUMBER in kinds and not means(LONG_NOT_VALUES, titles[rest[0]])
        value = rest[0] if is_value else None
        if value is not None:
            warn(
                ReadWarning,
                f"took {shown(titles[value])} as the values; to choose, use ",
                Parameter("columns", ...),
            )
    elif value is None and rest and not is_by_title:
        value = rest[0]
    if titles and (aside := [titles[at] for at in free if at not in (owner, item, value)]):
        values = "" if value is None else f", with {shown(titles[value])} as the values"
        warn(
            ReadWarning,
            f"took {shown(titles[owner])} as the ids and {shown(titles[item])} as the "
            f"items{values}, and set aside {listed(aside, 10)}; to choose others, use ",
            Parameter("columns", ...),
        )
    return _Places(owner, item, value)


def _describe_titles(titles: list[str] | None) -> str:
    return f"the titles {listed(titles, 10)} do not tell their parts" if titles else "no header"


def _without_totals(records: list[Row], places: _Places) -> list[Row]:
    """A line of totals or of units lacks an id or an item, and the other is empty or says so."""

    def is_spare(cells: list[str]) -> bool:
        owner, item = (cells[at] if at < len(cells) else "" for at in places[:2])
        return not (owner and item) and means(TOTAL, owner or item)

    if spare := {line for line, cells in records if is_spare(cells)}:
        warn(
            ReadWarning,
            f"set aside {counted(len(spare), 'line')} of totals or units, first line {min(spare)}",
        )
    return [record for record in records if record.line not in spare]


def _check_lines(records: list[Row], width: int, places: _Places) -> None:
    needed = max(at for at in places if at is not None) + 1
    for line, cells in records:
        if len(cells) < needed or any(cells[width:]):
            raise ParameterError(
                f"line {line} has {counted(len(cells), 'cell')}, but the table has {width} "
                "columns; if each line is a transaction, use ",
                Parameter("format", "basket"),
            )
        if not cells[places.owner]:
            raise ValueError(f"line {line} has no id; fill it in")


def _parse_values(records: list[Row], column: int, decimal: str | None) -> Floats:
    texts = dict.fromkeys(cells[column] for _, cells in records)
    decimal = decimal or find_decimal(texts)
    numbers = {text: parse_number(text, decimal) for text in texts}
    for line, cells in records:
        if numbers[cells[column]] is None:
            raise ParameterError(
                f"line {line}, column {column + 1}, holds {shown(cells[column])}, which is not a "
                "number; correct it, or name just the id and the item with ",
                Parameter("columns", ...),
            )
    return np.array([numbers[cells[column]] for _, cells in records], dtype=np.float64)
