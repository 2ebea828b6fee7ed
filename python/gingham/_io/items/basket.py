"""Basket files: a transaction a line, its items' names between separators."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise

from gingham._data.matrix import Matrix
from gingham._io.items.rows import Row, from_lists, read_rows, warn_of_near_duplicates
from gingham._io.text.cells import Kind, kind_of
from gingham._util.errors import ReadWarning, warn
from gingham._util.wording import Parameter, listed

# With fewer baskets than this, it is no surprise that an item occurs once.
_ENOUGH_BASKETS = 10
_MAX_TITLE_LINES = 3


def read_basket(
    lines: Iterator[str], *, header: bool | None = None, row_names: bool | None = None
) -> Matrix:
    records = read_rows(lines)
    if header is not False:
        records = _below_titles(records)[bool(header) :]
    baskets = _without_padding([cells[bool(row_names) :] for _, cells in records])
    if not any(baskets):
        raise ValueError("it holds no items")
    if len(baskets) >= _ENOUGH_BASKETS:
        _warn_of_titles_or_ids(records, baskets, header, row_names)
    if below := _find_first_gap(records):
        warn(
            ReadWarning,
            f"skipped empty rows, first above line {records[below].line}; they are no baskets",
        )
    matrix = from_lists(baskets, [cells[0] for _, cells in records] if row_names else None)
    warn_of_near_duplicates(matrix.column_names)
    return matrix


def _find_first_gap(records: list[Row]) -> int | None:
    """The position of the first row that has an empty one above it."""
    for at, (above, below) in enumerate(pairwise(records), start=1):
        if below.line > above.line + 1 + "".join(above.cells).count("\n"):
            return at
    return None


def _below_titles(records: list[Row]) -> list[Row]:
    """Titles are a few lines that an empty one sets off, and that share no item with the rest."""
    top = _find_first_gap(records[: _MAX_TITLE_LINES + 1])
    if top is None or len(records) - top < _ENOUGH_BASKETS or _find_first_gap(records[top:]):
        return records
    titles = {cell for _, cells in records[:top] for cell in cells if cell}
    if not titles.isdisjoint(chain.from_iterable(cells for _, cells in records[top:])):
        return records
    warn(
        ReadWarning,
        f"skipped what is above line {records[top].line} as a title; to keep it, use ",
        Parameter("header", False),
    )
    return records[top:]


def _without_padding(rows: list[list[str]]) -> list[list[str]]:
    """``NA`` is an item, unless it only ever fills rows out to one width, as R makes it do."""
    words = {cell for cell in set(chain.from_iterable(rows)) if kind_of(cell) is Kind.MISSING}
    if words and len(set(map(len, rows))) == 1:
        pairs = chain.from_iterable(map(pairwise, rows))
        if not any(left in words and right and right not in words for left, right in pairs):
            warn(
                ReadWarning,
                f"took {listed(sorted(words))} at the ends of rows as padding, not as an item",
            )
            return [[cell for cell in row if cell and cell not in words] for row in rows]
    if words:
        warn(
            ReadWarning,
            f"took {listed(sorted(words))} as an item; if it stands for none, delete it",
        )
    return [[cell for cell in row if cell] for row in rows]


def _warn_of_titles_or_ids(
    records: list[Row], baskets: list[list[str]], header: bool | None, row_names: bool | None
) -> None:
    """Titles and ids look like items, except that they never come again."""
    counts = Counter(chain.from_iterable(baskets))
    if header is None and baskets[0] and all(counts[item] == 1 for item in baskets[0]):
        warn(
            ReadWarning,
            f"took line {records[0].line} as a transaction, though no other has "
            f"{listed(baskets[0])}; if it is a title or a header, use ",
            Parameter("header", True),
        )
    if row_names is None and all(counts[cells[0]] <= 1 for _, cells in records):
        warn(
            ReadWarning,
            "took each line's first cell as an item; if those are ids, use ",
            Parameter("row_names", True),
        )
