"""Says why a table has no mixture, by naming a column where one is at fault."""

import numpy as np

from gingham._data.matrix import Matrix, refuse_huge_cells
from gingham._data.names import Names
from gingham._data.values import MAX_SCALE, Floats
from gingham._methods.mixture.data import find_extremes
from gingham._methods.mixture.settings import CORRELATED, Settings
from gingham._util.wording import Message, Parameter, counted, shown


def check_columns(matrix: Matrix, values: Floats) -> None:
    """Refuse columns whose variance would overflow or vanish. ``values`` are the rows in use."""
    least, greatest = find_extremes(values)
    if np.fmax.reduce(np.fmax(-least, greatest)) > MAX_SCALE:
        refuse_huge_cells(matrix)
    if (is_tiny := (least < greatest) & (greatest - least < 1 / MAX_SCALE)).any():
        name = shown(matrix.column_names[int(is_tiny.argmax())])
        raise ValueError(f"column {name} varies by less than {1 / MAX_SCALE:g}; rescale it")


def explain_failure(values: Floats, names: Names, settings: Settings) -> Message:
    count, n_distinct = (
        settings.counts[0],
        len(np.unique(np.nan_to_num(values, nan=np.inf), axis=0)),
    )
    if n_distinct < count or (n_distinct == 1 and not settings.guards):
        return (
            f"{counted(count, 'component')} cannot be fitted to "
            f"{counted(n_distinct, 'distinct row')} (n_samples={len(values)}); lower ",
            Parameter("n_components"),
        )
    if settings.guards:
        remedy = (
            ("lower ", Parameter("n_components"))
            if settings.means is None
            else ("move ", Parameter("means_init"), " to the rows")
        )
        return ("every fit left a component without rows; ", remedy)
    cause = _find_singular_column(values, names, settings) or "a component shrank onto too few rows"
    return (f"every covariance turned singular, because {cause}; use ", Parameter("guards", True))


def _find_singular_column(values: Floats, names: Names, settings: Settings) -> str | None:
    least, greatest = find_extremes(values)
    if (is_constant := least == greatest).any():
        return f"column {shown(names[int(is_constant.argmax())])} is constant"
    if not set(settings.shapes) <= set(CORRELATED):
        return None
    standard = np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0))
    is_dependent = np.abs(np.linalg.qr(standard).R.diagonal()) < 1e-6 * len(values) ** 0.5
    if not is_dependent.any():
        return None
    name = shown(names[int(is_dependent.argmax())])
    return f"on these {len(values)} rows, column {name} follows from the columns before it"
