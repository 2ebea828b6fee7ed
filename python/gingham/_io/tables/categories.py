"""Numbers the levels of a table's columns of text, so that its reader keeps them as data."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

from gingham._data.mixed import read_texts
from gingham._data.spelling import Spelling, find_unit, strip_bounds, strip_unit
from gingham._io.tables.head import Row, Split
from gingham._io.text.cells import Kind, kind_of, kinds_of
from gingham._io.text.lines import split_lines, take_head

# With less text than this share, a column holds numbers, and its text is an error.
_TEXT_SHARE = 0.1
_FEW_NUMBERED, _MAX_NUMBERED = 7, 30
# Unlike the other words for a missing number, this is a usual level.
_NONE = "none"


def number_levels(
    lines: Iterator[str], separators: str, header: bool | None, has_names: bool
) -> tuple[Iterator[str], dict[int, pd.Index]]:
    """The lines with a number for each level, and by position the levels of those columns."""
    head = take_head(lines)
    split = max((Split(head, separator) for separator in separators), key=_judge)
    width = _find_width(split)
    rows = [row for row in split.rows if _is_whole(row, width)]
    found = [
        at for at in range(has_names, width) if _holds_levels([row.cells[at] for row in rows[1:]])
    ]
    if not found:
        return chain(head, lines), {}
    top, *below = rows
    is_title = [top.cells[at] not in {"", *(row.cells[at] for row in below)} for at in found]
    has_header = 2 * sum(is_title) > len(found) or (Kind.NUMBER not in top.kinds and any(is_title))
    first = top.line + (header if header is not None else has_header)
    table = [*split_lines(chain(head, lines), split.separator, strict=True)]
    data = [
        cells
        for line, cells in table
        if line >= first and len(cells) == width and not cells[0].startswith("#")
        if line == top.line or [cell.strip() for cell in cells] != top.cells or first == top.line
    ]
    levels = {}
    for at in found:
        texts = pd.Series([row[at] if _is_level(row[at]) else "" for row in data], dtype=object)
        codes, own = read_texts(texts)
        if isinstance(own, pd.Index):
            levels[at] = own
            for row, code in zip(data, codes, strict=True):
                row[at] = "NA" * bool(row[at].strip()) if np.isnan(code) else f"{code:.0f}"
        elif own.bounds or own.unit:
            Spelling(bounds=own.bounds).tell(top.cells[at] if first > top.line else at)
            numbers = strip_bounds(strip_unit(texts.str.strip(), own.unit))
            for row, bare in zip(data, numbers, strict=True):
                row[at] = bare or row[at]
    return _join(table, split.separator), levels


def _find_width(split: Split) -> int:
    widths = Counter(len(row.cells) for row in split.rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _judge(split: Split) -> tuple[bool, int, int]:
    """The right separator gives most rows one width, and then the most numbers or cells."""
    width = _find_width(split)
    n_rows = sum(len(row.cells) == width for row in split.rows)
    return width > 1 and n_rows > 0.8 * len(split.rows), split.score, width


def _is_whole(row: Row, width: int) -> bool:
    """A title that a spreadsheet has padded is not."""
    return len(row.cells) == width and not row.is_comment and 2 * len(row.filled) > width


def _is_level(cell: str) -> bool:
    return kind_of(cell) > Kind.MISSING or cell.strip().lower() == _NONE


def _holds_levels(cells: list[str]) -> bool:
    """Or numbers with a unit, or among which are bounds, such as "<5"."""
    if Kind.TEXT not in kinds_of(cells):
        return False
    known = [cell for cell in cells if _is_level(cell)]
    kinds, n_levels = kinds_of(known), len({cell.casefold() for cell in known})
    n_numbers = len({cell for cell, kind in zip(known, kinds, strict=True) if kind is Kind.NUMBER})
    words = pd.Series(
        [cell for cell, kind in zip(known, kinds, strict=True) if kind is not Kind.NUMBER],
        dtype=object,
    ).str.strip()
    if find_unit(words) or (n_numbers and len(words) and (strip_bounds(words) != words).all()):
        return True
    # Among a few numbered levels, a word that comes again is no slip.
    is_repeated = n_numbers <= _FEW_NUMBERED and bool(words.duplicated().any())
    is_text = is_repeated or len(words) > _TEXT_SHARE * len(known)
    return is_text and n_numbers <= _MAX_NUMBERED and 2 * n_levels <= len(known)


def _join(rows: list[tuple[int, list[str]]], separator: str) -> Iterator[str]:
    """Each row stays on its line, so that an error can name it."""
    n_lines = 0
    for line, cells in rows:
        yield from ["\n"] * (line - 1 - n_lines)
        csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerow(cells)
        yield from (written := text.getvalue().splitlines(keepends=True))
        n_lines = max(n_lines, line - 1) + len(written)
