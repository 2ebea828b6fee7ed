"""Works out, from a table's first lines, where its names and its numbers are."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from itertools import zip_longest

from gingham._io.tables.columns import Head, Wanted, choose_columns
from gingham._io.tables.head import Row, Split
from gingham._io.text.cells import Kind, find_decimal, kinds_of
from gingham._util.errors import ParameterError
from gingham._util.wording import Message, Parameter, listed

# In order of preference, for when two explain the file equally well.
SEPARATORS = "\t;,| "
_NO_NUMBERS = (
    "it holds no column of numbers; for text that lists items, use ",
    Parameter("format", "basket"),
    " or ",
    Parameter("format", "long"),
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


def find_layout(
    head: list[str],
    separators: str,
    header: bool | None,
    row_names: bool | None,
    decimal: str | None,
    wanted: Wanted,
) -> tuple[Layout, list[Message]]:
    """The layout of a table that starts with these lines, and what to tell the user of it.

    None leaves a choice to the file.
    """
    split = _choose_split(head, separators)
    top, remarks = split.find_top(header), list[Message]()
    has_header = split.starts_with_header(top) if header is None else header
    stacked = split.find_stacked(top) if has_header else []
    body = split.rows[top + len(stacked) :]
    if not body:
        raise ValueError("it has a header but no rows")
    titles = None
    if stacked:
        chosen = split.choose_header(stacked)
        titles = split.align_header(chosen)
        remarks = [
            f"set aside line {row.line} as a second header: {listed(row.cells)}"
            for row in stacked
            if row is not chosen
        ]
    width = len(titles) if titles else split.used_width

    # A column with a title is kept, even if the head of the file has no value for it.
    first = min([split.first_column, *(at for at, title in enumerate(titles or ()) if title)])
    columns = _as_columns(body, width)
    holds_text = cache(lambda at: _holds_text(columns[at]))
    choice = choose_columns(
        Head(titles, range(first, width), columns.__getitem__, holds_text), row_names, wanted
    )
    if not choice.number_columns:
        raise ParameterError(_NO_NUMBERS)
    layout = Layout(
        separator=split.separator,
        decimal=decimal or find_decimal(c for at in choice.number_columns for c in columns[at]),
        first_data_line=body[0].line,
        width=width,
        header=titles,
        first_column=first,
        name_column=choice.name_column,
        number_columns=choice.number_columns,
    )
    return layout, remarks + choice.remarks


def _choose_split(head: list[str], separators: str) -> Split:
    text = "".join(head)
    # Separators that do not occur all cut the file alike, so one stands for them all.
    absent = [separator for separator in separators if separator not in text]
    splits = [Split(head, separator) for separator in separators if separator not in absent[1:]]
    # Lists within cells, such as a gene's exons, may hold more numbers than the table itself.
    split = max(splits, key=lambda split: (split.score > 0 and split.is_headed, split.score))
    if not split.score:
        raise ParameterError(_NO_NUMBERS) if splits[0].rows else ValueError("it is empty")
    return split


def _as_columns(body: list[Row], width: int) -> list[list[str]]:
    rows = [row.cells for row in body if not row.is_comment or Kind.NUMBER in row.kinds]
    columns = [[cell for cell in cells if cell is not None] for cells in zip_longest(*rows)]
    return columns + [[]] * (width - len(columns))


def _holds_text(cells: list[str]) -> bool:
    """A column with more numbers than this is numeric, and its text is an error."""
    kinds = kinds_of(cells)
    return Kind.TEXT in kinds and 9 * kinds.count(Kind.NUMBER) <= kinds.count(Kind.TEXT)
