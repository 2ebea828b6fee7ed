"""Reads a table's regular stretches in bulk, and declines any that need judgement."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gingham._readers.layout import Layout
from gingham._readers.numerals import parse_numerals
from gingham._values import Floats

_BLOCK_CHARACTERS = 1 << 20
_COMMON_MISSING = ("NA", "null", "NULL", "N/A", "#N/A")


class Block(NamedTuple):
    names: list[str]
    values: Floats


def cut_blocks(lines: Iterable[str]) -> Iterator[list[str]]:
    """Runs of lines that do not end inside quotes."""
    block, n_characters, n_quotes = [], 0, 0
    for line in lines:
        block.append(line)
        n_characters += len(line)
        n_quotes += line.count('"', 0, line.rfind('"') + 1)
        if n_characters >= _BLOCK_CHARACTERS and n_quotes % 2 == 0:
            yield block
            block, n_characters = [], 0
    if block:
        yield block


def parse_plain_block(lines: list[str], layout: Layout) -> Block | None:
    """What reading cell by cell would give, or None if only that can tell."""
    separator, first = layout.separator, layout.number_columns[0]
    if layout.first_column:
        return None
    lead, n_separators = _lead_pattern(layout), layout.width - first - 1
    names, tails = [], []
    for line in lines:
        if not (line := line.rstrip("\r\n")):
            continue
        if (match := lead.match(line)) is None or '"' in (tail := line[match.end() :]):
            return None
        if n_spare := tail.count(separator) - n_separators:
            if n_spare < 0 or not tail.endswith(separator * n_spare):
                return None
            tail = tail[:-n_spare]
        tails.append(tail)
        if layout.name_column is not None:
            names.append(match[layout.name_column + 1].strip('"').strip())
    if layout.decimal == ",":
        if separator == "," or any("." in tail for tail in tails):
            return None
        tails = [tail.replace(",", ".") for tail in tails]
    values = _parse_numbers(tails, separator, [at - first for at in layout.number_columns])
    # A row without a value may be an empty one, or a rule.
    return None if values is None or np.isnan(values).all(axis=1).any() else Block(names, values)


def _lead_pattern(layout: Layout) -> re.Pattern[str]:
    """Matches the cells before the first number, unless the line may be a comment."""
    separator = re.escape(layout.separator)
    cell = rf'("[^"]*"|[^"{separator}]{"+" if layout.separator == " " else "*"}){separator}'
    return re.compile(r'(?!\s*"?#)' + cell * layout.number_columns[0])


def _parse_numbers(tails: list[str], separator: str, columns: list[int]) -> Floats | None:
    if not tails or not all(map(str.strip, tails)):
        return None  # loadtxt would skip such a line.
    # Runs of spaces are one separator, so with spaces an empty cell shifts the columns.
    if separator == " " and any("  " in f" {tail} " for tail in tails):
        return None
    if (cells := parse_numerals(tails, separator)) is not None:
        table = cells.reshape(len(tails), -1)
        return table if table.shape[1] == len(columns) else table[:, columns]
    for attempt in (tails, (_spell_missing(tail, separator) for tail in tails)):
        with suppress(ValueError):
            return np.loadtxt(attempt, delimiter=separator, usecols=columns, comments=None, ndmin=2)
    return None


def _spell_missing(tail: str, separator: str) -> str:
    """The cells, with the usual words for a missing one turned into NumPy's."""
    text, nan = f"{separator}{tail}{separator}", f"{separator}nan{separator}"
    for word in ("", *_COMMON_MISSING):
        if word[-1:] in text:
            cell = f"{separator}{word}{separator}"
            # Neighbours share a separator, so one pass reaches every other one.
            text = text.replace(cell, nan).replace(cell, nan)
    return text[1:-1]
