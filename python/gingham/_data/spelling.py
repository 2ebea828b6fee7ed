"""How a column of text spells its numbers."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np
import pandas as pd

from gingham._data.values import Floats
from gingham._util.errors import DataWarning, warn
from gingham._util.wording import listed, shown

Mark: TypeAlias = Literal[".", ","]

_GROUPED = {
    ".": r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?",
    ",": r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+,\d+",
}
_BOUND = r"^[<>≤≥]=?\s*(?=[+-]?[.,]?\d[\d.,]*$)|(?<=\d)\+$"
# Capitals right after a number make a code, as in "101T".
_WITH_UNIT = (
    r"^(?P<lead>(?:[<>≤≥]=?\s*)?[+-]?)(?P<currency>[$€£¥₹]?)\s*(?P<number>[+-]?[.,]?\d[\d.,]*\+?)"
    r"(?P<unit>(?!e\d)(?:\s*[a-zµμ%‰°$€£¥₹]|\s+[A-Z])[\w/]*)?$"
)
# So few values with a unit, such as "24 h" and "48 h", are the names of levels.
_MAX_NAMED_LEVELS = 7
# Not the euro: "1,799 €" is a usual price of fuel.
_CURRENCIES_WITH_POINT = ("$", "£", "¥", "₹")


def find_decimal_mark(text: pd.Series[str]) -> Mark:
    """A comma, unless each has three digits after it and other cells point to thousands."""
    cells = text[text.str.fullmatch(r"[+-]?[\d.,]+(?:[eE][+-]?\d+)?")]
    with_comma = cells[cells.str.contains(",")]
    if not with_comma.str.fullmatch(_GROUPED["."]).all():
        return ","
    return "," if _could_be_either(cells) else "."


def _could_be_either(cells: pd.Series[str]) -> bool:
    return len(cells) > 0 and bool(cells.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}").all())


def as_numbers(text: pd.Series[str], mark: Mark | None = None) -> Floats:
    """With NaN for a word. By default the decimal ``mark`` is found from the text."""
    mark = mark or find_decimal_mark(text)
    other = "," if mark == "." else "."
    plain = text.mask(text.str.fullmatch(_GROUPED[mark]), text.str.replace(other, ""))
    return pd.to_numeric(plain.str.replace(",", "."), errors="coerce").to_numpy(float)


def strip_bounds(text: pd.Series[str]) -> pd.Series[str]:
    """Leaves just the number of a cell such as "<0.5" or "5+"."""
    return text.str.replace(_BOUND, "", regex=True)


def find_unit(text: pd.Series[str]) -> str:
    """The unit or currency that every number of a column is written with, or nothing."""
    units = _split_units(text.drop_duplicates())[1].dropna()
    return str(units.iloc[0]) if len(units) > _MAX_NAMED_LEVELS and units.nunique() == 1 else ""


def strip_unit(text: pd.Series[str], unit: str) -> pd.Series[str]:
    if not unit:
        return text
    numbers, units = _split_units(text)
    return text.mask(units == unit, numbers)


def _split_units(text: pd.Series[str]) -> tuple[pd.Series[str], pd.Series[str]]:
    parts = text.str.extract(_WITH_UNIT).astype(object)
    units = parts["unit"].where(parts["unit"].notna(), "").str.strip()
    return parts["lead"] + parts["number"], parts["currency"] + units


@dataclass(frozen=True)
class Spelling:
    mark: Mark | None = None
    unit: str = ""
    # The words that stand for a missing number, and the cells that give only a bound.
    placeholders: tuple[str, ...] = ()
    bounds: tuple[str, ...] = ()
    # A cell whose comma may as well mark thousands.
    doubtful: str | None = None

    @classmethod
    def of(cls, known: pd.Series[str], placeholders: list[str], unit: str) -> Self | None:
        """None unless the ``known`` cells, less their ``unit``, are numbers or a few bounds."""
        distinct = known.drop_duplicates()
        bare = strip_bounds(distinct)
        mark, bounds = find_decimal_mark(bare), distinct[bare != distinct]
        if np.isnan(as_numbers(bare, mark)).any() or 2 * len(bounds) >= max(len(distinct), 1):
            return None
        doubtful = bare.iloc[0] if _could_be_either(bare) else None
        if doubtful and unit.startswith(_CURRENCIES_WITH_POINT):
            mark, doubtful = ".", None
        return cls(mark if len(bare) else None, unit, tuple(placeholders), tuple(bounds), doubtful)

    def read(self, text: pd.Series[str]) -> Floats:
        return as_numbers(strip_bounds(strip_unit(text, self.unit)), self.mark)

    def tell(self, name: Hashable) -> None:
        """Warn of what was taken for granted."""
        place = f"among the numbers of {shown(name)}"
        if self.placeholders:
            warn(DataWarning, f"took {listed(self.placeholders)} as missing {place}")
        if self.bounds:
            warn(DataWarning, f"took {listed(self.bounds)} as just the number, {place}")
        if self.doubtful:
            warn(
                DataWarning,
                f"took the comma in {shown(self.doubtful)} to mark decimals {place}; "
                "if it marks thousands, convert the column",
            )
