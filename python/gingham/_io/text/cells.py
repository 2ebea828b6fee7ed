"""What the text of one cell means."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from enum import IntEnum

from gingham._util.errors import ParameterError
from gingham._util.wording import Parameter, shown

_MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "-", "--", "?", ".")
_EXCEL_ERRORS = ("#value!", "#div/0!", "#num!", "#ref!", "#name?", "#null!", "#spill!", "#calc!")
_TRANSLATED_ERRORS = ("#wert!", "#valeur!", "#¡valor!", "#zahl!", "#nombre!", "#nv", "#n/d")
WORDS = {
    **dict.fromkeys((*_MISSING, *_EXCEL_ERRORS, *_TRANSLATED_ERRORS), math.nan),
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


_ENOUGH_VOTES = 1000
# While nothing shows which mark is the decimal one, 1,234 has no meaning.
_STYLES = {
    ".": _style(".", "," + _SPACERS),
    ",": _style(",", "." + _SPACERS),
    None: _style(".", ""),
}


class Kind(IntEnum):
    BLANK = 0
    MISSING = 1
    NUMBER = 2
    TEXT = 3


def parse_number(cell: str, decimal: str | None) -> float | None:
    """The cell's value, NaN if it is missing, or None if it is text."""
    text = cell.strip().lower()
    if text in WORDS:
        return WORDS[text]
    pattern, edits = _STYLES[decimal]
    return float(text.translate(edits)) if pattern.fullmatch(text) else None


def kind_of(cell: str) -> Kind:
    """What the cell is, under either decimal mark."""
    if cell.removeprefix("-").replace(".", "", 1).isdecimal():
        return Kind.NUMBER  # Most are, and a wide table has many.
    if not cell.strip():
        return Kind.BLANK
    value = parse_number(cell, ".")
    if value is None:
        return Kind.TEXT if parse_number(cell, ",") is None else Kind.NUMBER
    return Kind.MISSING if math.isnan(value) else Kind.NUMBER


def kinds_of(cells: list[str]) -> list[Kind]:
    """Counts repeat, so each spelling is judged once."""
    return [*map({cell: kind_of(cell) for cell in set(cells)}.__getitem__, cells)]


def find_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells use, or None if they do not show it."""
    votes: Counter[str] = Counter()
    doubtful: dict[str, list[str]] = {".": [], ",": []}
    wholes = set()
    for cell in cells:
        if "." not in cell and "," not in cell:
            wholes.add(cell)
            continue
        marks = [mark for mark in ".," if parse_number(cell, mark) is not None]
        if len(marks) == 1:
            votes[marks[0]] += 1
            if votes[marks[0]] >= _ENOUGH_VOTES:
                break
        elif marks and kind_of(cell) is Kind.NUMBER:
            doubtful["," if "," in cell else "."].append(cell.strip())
    if votes:
        return max(".,", key=votes.__getitem__)
    for mark, name in ((",", "comma"), (".", "point")):
        if doubtful[mark] and (mark == "," or _may_be_grouped(doubtful[mark], wholes)):
            raise ParameterError(
                f"the {name} in {shown(doubtful[mark][0])} may mark decimals or thousands; say "
                "which, with ",
                Parameter("decimal", ","),
                " or ",
                Parameter("decimal", "."),
            )
    return None


def _may_be_grouped(pointed: list[str], wholes: set[str]) -> bool:
    """Whoever writes 1.200 beside 35 or 870, and never beside 1200, may mean thousands."""
    bare = map(str.strip, wholes)
    digits = max((len(cell.lstrip("0")) for cell in bare if cell.isdecimal()), default=0)
    return digits == 3 or (0 < digits < 3 and any(cell.endswith("0") for cell in pointed))


def are_ids(cells: list[str]) -> bool:
    return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


def is_fraction(cell: str) -> bool:
    return ("." in cell or "," in cell) and kind_of(cell) is Kind.NUMBER


def are_fractions(cells: Iterable[str]) -> bool:
    """Whether nine in ten of the numbers here have a decimal mark."""
    numbers = [cell for cell in cells if kind_of(cell) is Kind.NUMBER]
    return 10 * sum(map(is_fraction, numbers)) >= 9 * len(numbers) > 0
