"""What basket files and long tables share: rows of names, cut at a separator that is found."""

import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gingham._data.matrix import Matrix
from gingham._data.names import encode
from gingham._io.text.lines import split_lines, take_head
from gingham._util.errors import ReadWarning, warn
from gingham._util.wording import shown

_SEPARATORS = "\t;,|"


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(lines: Iterator[str]) -> list[Row]:
    """The rows that hold anything, below any comments, without the spaces around each cell."""
    head = take_head(lines)
    top = next((at for at, line in enumerate(head) if not _is_preamble(line)), len(head))
    separator = _find_separator(head[top:])
    records = []
    for line, cells in split_lines(chain(head[top:], lines), separator, strict=True, start=top + 1):
        if any(stripped := [cell.strip() for cell in cells]):
            records.append(Row(line, stripped))
    if not records:
        raise ValueError("it is empty")
    return records


def _is_preamble(line: str) -> bool:
    """A hashtag is an item, so a comment needs its space. Excel reads ``sep=;`` as a hint."""
    text = line.strip().strip('"')
    return text in ("", "#") or text.startswith("# ") or text[:-1] == "sep="


def _find_separator(head: list[str]) -> str:
    unquoted = ["".join(line.split('"')[::2]) for line in head]
    # A mark that only ends lines parts nothing.
    n_lines = {
        mark: sum(mark in text.rstrip().rstrip(mark) for text in unquoted) for mark in "\t;,| "
    }
    best, second, *_ = sorted(_SEPARATORS, key=n_lines.__getitem__, reverse=True)
    if not n_lines[best]:
        if trailing := [mark for mark in _SEPARATORS if any(mark in text for text in unquoted)]:
            return trailing[0]
        if n_lines[" "]:
            warn(
                ReadWarning,
                "found no tab, semicolon, comma or bar, so took spaces to part the names",
            )
        return " "
    if best != "\t" and 2 * n_lines[second] > n_lines[best] and not _are_decimals(second, unquoted):
        warn(
            ReadWarning,
            f"took {shown(best)} to part the names, and {shown(second)} to be inside them; if "
            "that is wrong, save the file with tabs",
        )
    return best


def _are_decimals(mark: str, lines: list[str]) -> bool:
    return mark == "," and all(part[:1].isdigit() for text in lines for part in text.split(",")[1:])


def warn_of_near_duplicates(items: Iterable[str]) -> None:
    """Names stay as typed, so a slip of the keyboard makes a column of its own."""
    seen: dict[str, str] = {}
    for item in items:
        plain = unicodedata.normalize("NFKC", item).casefold().replace("_", " ").rstrip(".")
        if (other := seen.setdefault(" ".join(plain.split()), item)) != item:
            warn(
                ReadWarning,
                f"kept {shown(other)} and {shown(item)} as two items; if they are one, spell such "
                "names alike",
            )
            return


def from_lists(lists: Sequence[Sequence[Hashable]], row_names: Sequence[Hashable] | None) -> Matrix:
    """A sparse 0/1 matrix with a column for each item, in the order in which they first occur."""
    rows = np.repeat(np.arange(len(lists)), [len(items) for items in lists])
    columns, column_names = encode([*chain.from_iterable(lists)], sort=False)
    ones = np.ones(len(rows), dtype=bool)
    values = sparse.csr_array((ones, (rows, columns)), shape=(len(lists), len(column_names)))
    return Matrix(values, row_names, column_names)
