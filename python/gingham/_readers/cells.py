"""What the text of one cell means."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache

from gingham._text import shown

_MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "-", "--", "?", ".")
_WORDS = {
    **dict.fromkeys(_MISSING, math.nan),
    **dict.fromkeys(("inf", "+inf", "infinity"), math.inf),
    **dict.fromkeys(("-inf", "-infinity"), -math.inf),
    "true": 1.0,
    "false": 0.0,
}
_SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"


def _style(decimal: str, grouping: str) -> tuple[re.Pattern[str], dict[int, str | None]]:
    """The numbers of one convention, and the edits that turn them into Python's."""
    grouped = rf"|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+" if grouping else ""
    # ".5" is a number, but ",5" and "5," are an empty cell beside one.
    digits = rf"(?:\d+{grouped})(?:[{decimal}]\d+)?" + (r"|\.\d+|\d+\." if decimal == "." else "")
    edits = {**dict.fromkeys(grouping), decimal: ".", "\N{MINUS SIGN}": "-"}
    return re.compile(rf"[-+\N{{MINUS SIGN}}]?(?:{digits})(?:e[-+]?\d+)?"), str.maketrans(edits)


# While nothing shows which mark is the decimal one, 1,234 has no meaning.
_STYLES = {
    ".": _style(".", "," + _SPACERS),
    ",": _style(",", "." + _SPACERS),
    None: _style(".", ""),
}


class Kind(Enum):
    BLANK = 0
    MISSING = 1
    NUMBER = 2
    TEXT = 3


def parse_number(cell: str, decimal: str | None) -> float | None:
    """The cell's value, NaN if it is missing, or None if it is text."""
    text = cell.strip().lower()
    if text in _WORDS:
        return _WORDS[text]
    pattern, edits = _STYLES[decimal]
    return float(text.translate(edits)) if pattern.fullmatch(text) else None


@lru_cache(maxsize=1 << 15)  # Finding a layout asks about each cell several times.
def kind_of(cell: str) -> Kind:
    """What the cell is, under either decimal mark."""
    if not cell.strip():
        return Kind.BLANK
    value = parse_number(cell, ".")
    if value is None:
        return Kind.TEXT if parse_number(cell, ",") is None else Kind.NUMBER
    return Kind.MISSING if math.isnan(value) else Kind.NUMBER


def find_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells use, or None if they do not show it."""
    votes: Counter[str] = Counter()
    doubtful = None
    for cell in cells:
        if "." not in cell and "," not in cell:
            continue
        marks = [mark for mark in ".," if parse_number(cell, mark) is not None]
        if len(marks) == 1:
            votes[marks[0]] += 1
        elif marks and "," in cell:
            doubtful = cell
    if votes:
        return max(".,", key=votes.__getitem__)
    if doubtful is not None:
        raise ValueError(
            f"the comma in {shown(doubtful)} may mark decimals or thousands; say which, with "
            'decimal="," or decimal="."'
        )
    return None
