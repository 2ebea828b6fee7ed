"""Works out, from a table's first lines, where its names and its numbers are."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from gingham._errors import warn
from gingham._readers.cells import Kind, find_decimal, kind_of
from gingham._readers.head import IDENTIFIER, Row, Split, are_fractions, are_ids, column_of

# In order of preference, for when two explain the file equally well.
SEPARATORS = "\t;,| "
_NO_NUMBERS = (
    'it holds no column of numbers; for text that lists items, use format="basket" or format="long"'
)


@dataclass(frozen=True)
class Layout:
    """Columns count from 0 as the data rows have them, and lines from 1."""

    separator: str
    decimal: str | None
    first_data_line: int
    width: int
    header: list[str] | None
    first_column: int
    name_column: int | None
    number_columns: list[int]
    text_columns: list[int]


def find_layout(
    head: list[str],
    header: bool | None,
    row_names: bool | None,
    decimal: str | None,
    separators: str,
) -> Layout:
    """The layout of a table that starts with these lines. None leaves a choice to the file."""
    text = "".join(head)
    # Separators that do not occur all cut the file alike, so one stands for them all.
    absent = [separator for separator in separators if separator not in text]
    splits = [Split(head, separator) for separator in separators if separator not in absent[1:]]
    split = max(splits, key=lambda split: split.score)
    if not split.score:
        raise ValueError(_NO_NUMBERS if splits[0].rows else "it is empty")

    top = split.find_top(header)
    has_header = split.starts_with_header(top) if header is None else header
    body = split.rows[top + has_header :]
    if not body:
        raise ValueError("it has a header but no rows")
    titles = split.align_header(split.rows[top]) if has_header else None
    width = len(titles) if titles else split.used_width

    # A column with a title is kept, even if the head of the file has no value for it.
    first = min([split.first_column, *(at for at, title in enumerate(titles or ()) if title)])
    if row_names is None:
        row_names = _holds_names(column_of(body, first), titles[first] if titles else None)
        if not row_names and _look_like_ids(body, first):
            warn(
                "took the first column's whole numbers as data; if they are ids, use row_names=True"
            )
    columns = range(first + row_names, width)
    text_columns = [column for column in columns if _holds_text(column_of(body, column))]
    number_columns = sorted(set(columns) - set(text_columns))
    if not number_columns:
        raise ValueError(_NO_NUMBERS)
    return Layout(
        separator=split.separator,
        decimal=decimal or find_decimal(c for at in number_columns for c in column_of(body, at)),
        first_data_line=body[0].line,
        width=width,
        header=titles,
        first_column=first,
        name_column=first if row_names else None,
        number_columns=number_columns,
        text_columns=text_columns,
    )


def _look_like_ids(body: list[Row], column: int) -> bool:
    others = range(column + 1, len(body[0].cells))
    return len(body) > 1 and are_ids(column_of(body, column)) and are_fractions(body, others)


def _holds_names(cells: list[str], title: str | None) -> bool:
    kinds = Counter(map(kind_of, cells))
    if kinds[Kind.TEXT] > kinds[Kind.NUMBER] or title == "":
        return True
    is_identifier = title is not None and bool(IDENTIFIER.fullmatch(title))
    return is_identifier and (kinds[Kind.TEXT] > 0 or not any("." in cell for cell in cells))


def _holds_text(cells: list[str]) -> bool:
    """A column with more numbers than this is numeric, and its text is an error."""
    kinds = Counter(map(kind_of, cells))
    return kinds[Kind.TEXT] > 0 and 9 * kinds[Kind.NUMBER] <= kinds[Kind.TEXT]
