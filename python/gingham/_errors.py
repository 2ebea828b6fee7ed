"""The exception that gingham defines, and the way it warns."""

import inspect
import warnings


class LimitError(RuntimeError):
    """A job passed a stated limit. The message names the parameter to change."""

    __module__ = "gingham"


def warn(message: str, category: type[UserWarning] = UserWarning) -> None:
    """Warn at the nearest line outside this package, which is the one that a user can change."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("gingham."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
