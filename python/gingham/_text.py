"""Wording that messages share."""

from collections.abc import Sequence

import numpy as np


def counted(count: int, noun: str) -> str:
    """``1 row``, or ``2,000 rows``."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def signed(value: float) -> str:
    """``+0.43``, or ``-2,400``."""
    return f"{float(f'{value:.2g}'):+,.0f}" if 100 <= abs(value) < 1e9 else f"{value:+.2g}"


def shown(value: object) -> str:
    """A user's value on one short line."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def listed(values: Sequence[object], limit: int = 3) -> str:
    """The first few of ``values``."""
    first = ", ".join(shown(value) for value in values[:limit])
    return first if len(values) <= limit else f"{first} and {len(values) - limit:,} more"
