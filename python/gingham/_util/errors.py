"""The errors and warnings that gingham defines, and the way it warns."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from gingham._util.wording import Message, Parameter, flatten


class WithParameters(Exception):
    """Keeps its message in parts, so that the command line can write the parameters as flags."""

    def __init__(self, *message: Message) -> None:
        self.parts = flatten(message)
        self.parameter = next((p.name for p in self.parts if isinstance(p, Parameter)), None)
        super().__init__("".join(map(str, self.parts)))


def parts_of(problem: BaseException | str) -> tuple[str | Parameter, ...]:
    return problem.parts if isinstance(problem, WithParameters) else (str(problem),)


class ParameterError(WithParameters, ValueError):
    """A ``ValueError`` that a parameter caused, or that setting one can mend.

    Attributes
    ----------
    parameter : str or None
        The first parameter that the message names, if it names any.
    """

    __module__ = "gingham"


class ParameterTypeError(WithParameters, TypeError):
    """A ``TypeError`` for a parameter that got the wrong kind of value.

    Attributes
    ----------
    parameter : str
        Its name.
    """

    __module__ = "gingham"


class LimitError(WithParameters, RuntimeError):
    """A job passed a stated limit. The message says what to change.

    Attributes
    ----------
    parameter : str or None
        The first parameter that the message names, if it names any.
    """

    __module__ = "gingham"


class GinghamWarning(WithParameters, UserWarning):
    """The base of all of gingham's warnings.

    Attributes
    ----------
    parameter : str or None
        The first parameter that the message names, if it names any.
    """

    __module__ = "gingham"


class ReadWarning(GinghamWarning):
    """A reader had to guess what part of a file means, or left part of it out."""

    __module__ = "gingham"


class DataWarning(GinghamWarning):
    """The data do not suit a step, or some of them were changed or left out for it."""

    __module__ = "gingham"


class FitWarning(GinghamWarning):
    """A fit ended, but there is reason to doubt its clusters."""

    __module__ = "gingham"


class CutShortWarning(GinghamWarning):
    """A search ran out of time or of its budget of work, and returned what it had."""

    __module__ = "gingham"


class EmptyResultWarning(GinghamWarning):
    """No itemset met the thresholds. The message says which to lower."""

    __module__ = "gingham"


# The filters of the warnings module are shared by all threads, and this is not.
_muted: ContextVar[tuple[type[GinghamWarning], ...]] = ContextVar("muted", default=())


@contextmanager
def muting(category: type[GinghamWarning]) -> Iterator[None]:
    """Leave out, on this thread, the warnings of this ``category``."""
    token = _muted.set((*_muted.get(), category))
    try:
        yield
    finally:
        _muted.reset(token)


def warn(category: type[GinghamWarning], *message: Message) -> None:
    """Warn at the nearest line outside this package, which is the one that a user can change."""
    if issubclass(category, _muted.get()):
        return
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("gingham."):
        frame, level = frame.f_back, level + 1
    warnings.warn(category(*message), stacklevel=level)
