"""What it costs, in nats, to name members and to state coefficients."""

import math
from typing import Any

from numpy.typing import NDArray
from scipy.special import gammaln


def membership_cost(n: int, n_chosen: int) -> float:
    return float(gammaln(n + 1) - gammaln(n_chosen + 1) - gammaln(n - n_chosen + 1))


def coefficient_cost(values: NDArray[Any], information: float) -> float:
    """Coefficients under the cheapest normal law, each stated as finely as its cells can tell."""
    signal = float(values.var(dtype=float)) * information
    width = (signal + math.sqrt(signal * (signal + 4))) / 2
    return len(values) * (math.log1p(width) + width / (1 + width)) / 2 + math.log1p(len(values))
