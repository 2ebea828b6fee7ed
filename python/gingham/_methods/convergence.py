"""The warning of a fit that has not converged. It is apart because scikit-learn is slow to load."""

from sklearn import exceptions

from gingham._util.errors import GinghamWarning, warn
from gingham._util.wording import Parameter


class ConvergenceWarning(GinghamWarning, exceptions.ConvergenceWarning):
    """A fit reached ``max_iter`` before it settled. A filter on scikit-learn's class holds too."""

    __module__ = "gingham"


def warn_of_no_convergence(max_iter: int, tol: float) -> None:
    limit, tolerance = Parameter("max_iter", max_iter), Parameter("tol", tol)
    warn(ConvergenceWarning, "no convergence in ", limit, "; raise it, or ", tolerance)
