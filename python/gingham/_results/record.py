"""The content of a result, apart from how it is shown or stored."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gingham._core import __version__
from gingham._results.members import Members


@dataclass(frozen=True)
class Origin:
    """How a result was made. Every field holds plain JSON values."""

    method: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    fitted: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    version: str = __version__
    traces: dict[str, list[float]] = field(default_factory=dict)
    matrix_hash: str | None = None


@dataclass(frozen=True, eq=False)
class Record:
    rows: Members
    columns: Members
    scores: NDArray[np.float64]
    origin: Origin


def plain(value: object) -> Any:
    """A parameter as JSON holds it. An object that JSON cannot hold is only described."""
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, dict):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    return value if value is None or isinstance(value, str | int | float) else repr(value)
