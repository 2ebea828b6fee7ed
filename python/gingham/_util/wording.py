"""Wording that messages share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

# A p-value that underflows is given as this. Correcting for many tests then raises it a little.
LEAST_P = 1e-305


class _Alone:
    """Stands for no value, since None is one. Unlike a plain object, it survives pickling."""


@dataclass(frozen=True)
class Parameter:
    """A parameter as a message names it: alone, with a value, or with ``...`` for some list."""

    name: str
    value: object = _Alone

    @property
    def has_value(self) -> bool:
        return self.value is not _Alone

    def format_value(self) -> str:
        value = self.value
        return "[...]" if value is ... else f"{value:g}" if isinstance(value, float) else str(value)

    def __str__(self) -> str:
        if not self.has_value:
            return self.name
        quote = '"' if isinstance(self.value, str) else ""
        return f"{self.name}={quote}{self.format_value()}{quote}"


Message: TypeAlias = "str | Parameter | tuple[Message, ...]"


def flatten(message: Message) -> tuple[str | Parameter, ...]:
    if not isinstance(message, tuple):
        return (message,)
    return tuple(part for inner in message for part in flatten(inner))


def counted(count: int, noun: str) -> str:
    """``1 row``, or ``2,000 rows``."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def signed(value: float) -> str:
    """``+0.43``, or ``-2,400``."""
    return f"{float(f'{value:.2g}'):+,.0f}" if 100 <= abs(value) < 1e9 else f"{value:+.2g}"


def format_detail(value: str | float) -> str:
    """A word or a count as it is, and any other number with its sign."""
    return signed(value) if isinstance(value, float) else str(value)


def format_q(value: float) -> str:
    """``0.03``, or ``2e-08``. The tests give nothing below ``LEAST_P``."""
    if value < 1e5 * LEAST_P:
        return f"<{1e5 * LEAST_P:.0e}"
    return f"{value:.1g}" if value >= 0.001 else f"{value:.0e}"


def shown(value: object) -> str:
    """A user's value on one short line."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def listed(values: Sequence[object], limit: int = 3) -> str:
    """The first few of ``values``."""
    first = ", ".join(shown(value) for value in values[:limit])
    return first if len(values) <= limit else f"{first} and {len(values) - limit:,} more"
