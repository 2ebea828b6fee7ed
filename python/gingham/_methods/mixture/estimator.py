"""One Gaussian mixture over all the columns."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import partial
from typing import Any, Literal, Self, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import DensityMixin
from sklearn.utils.validation import check_is_fitted

from gingham import _core
from gingham._data.matrix import as_matrix, refuse_huge_cells
from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._methods.convergence import warn_of_no_convergence
from gingham._methods.estimator import Estimator
from gingham._methods.mixture.components import Components
from gingham._methods.mixture.data import as_dense, check_weights
from gingham._methods.mixture.diagnostics import describe_outliers, find_outliers
from gingham._methods.mixture.failures import check_columns, explain_failure
from gingham._methods.mixture.imputation import Filled, condition, like_given, mix
from gingham._methods.mixture.settings import Settings, Shape
from gingham._runtime.call import Call
from gingham._util.errors import FitWarning, ParameterError, warn
from gingham._util.parameters import check_flag, check_integer, check_seed
from gingham._util.types import Flag, MatrixLike, Seed
from gingham._util.wording import Parameter, shown


class GaussianMixture(DensityMixin, Estimator):
    """A Gaussian mixture that chooses its number of components and its covariance type.

    It has the fitted attributes and the methods of scikit-learn's. Missing cells are marginalised.

    Parameters
    ----------
    n_components : int, list of int or "auto", default="auto"
        By default from 1 up, until three in a row are no better or ``max_components`` is reached.
    covariance_type : {"full", "tied", "diag", "spherical"}, a list of them or "auto"
        By default all four.
    criterion : {"bic", "aic"}, default="bic"
        What chooses among the candidates.
    em : {"restarts", "daem"}, default="restarts"
        Short trials from many starts, of which the best are finished; or deterministic annealing
        from each start, which is slower and less often finds the best fit.
    max_components : int or "auto", default="auto"
        By default 100. Beyond nine, the count goes on only while it plainly gains.
    guards : bool, default=True
        Whether to keep components from shrinking onto a few rows or onto one rounded value. The
        guards follow each column's units. Without them, a singular fit is dropped.
    n_init : int or "auto", default="auto"
        The starts for each candidate: by default 32, or up to 512 for a small table and few
        candidates. A full or tied covariance of many columns gets as few as 2, as does annealing.
    means_init : array of shape (n_components, n_features), optional
        The only start. Each row begins in the component of the nearest mean.
    max_iter : int, default=1000
    tol : float, default=1e-6
        Stop once the log-likelihood of the average row changes by less.
    max_time : float, optional
        Seconds after which the search returns its best so far, with a warning.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, optional
        Threads. By default, all that the process may use. The result does not depend on it.
    verbose : int, default=0
        Whether to show progress on stderr.

    Attributes
    ----------
    n_components_ : int
    covariance_type_ : str
    weights_, means_, covariances_, precisions_, precisions_cholesky_ : arrays
        Shaped as in scikit-learn, with the heaviest component first.
    scores_ : pandas.DataFrame
        A row for each candidate, best first. One that is not ``admitted`` has a component with
        too few rows, and is chosen only if all have.
    n_parameters_ : int
    lower_bound_ : float
        The log-likelihood of the average row.
    lower_bounds_ : array of shape (n_iter_,)
        The same after each of the last iterations, on which no prior bears.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> import numpy as np, gingham as gh
    >>> X = np.random.default_rng(0).normal(np.repeat([[0], [8]], [120, 80], axis=0), 1, (200, 3))
    >>> model = gh.GaussianMixture(random_state=0).fit(X)
    >>> model.n_components_, model.covariance_type_, model.weights_.round(2).tolist()
    (2, 'spherical', [0.6, 0.4])
    >>> model.predict([[7, None, 9]]).tolist()
    [1]
    """

    n_components_: int
    covariance_type_: str
    weights_: Floats
    means_: Floats
    covariances_: Floats
    precisions_: Floats
    precisions_cholesky_: Floats
    scores_: pd.DataFrame
    n_parameters_: int
    lower_bound_: float
    lower_bounds_: Floats
    n_iter_: int
    converged_: bool
    _components: Components

    def __init__(
        self,
        n_components: int | Iterable[int] | Literal["auto"] = "auto",
        *,
        covariance_type: Shape | Iterable[Shape] | Literal["auto"] = "auto",
        criterion: Literal["bic", "aic"] = "bic",
        em: Literal["restarts", "daem"] = "restarts",
        max_components: int | Literal["auto"] = "auto",
        guards: bool = True,
        n_init: int | Literal["auto"] = "auto",
        means_init: ArrayLike | None = None,
        max_iter: int = 1000,
        tol: float = 1e-6,
        max_time: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.criterion = criterion
        self.em = em
        self.max_components = max_components
        self.guards = guards
        self.n_init = n_init
        self.means_init = means_init
        self.max_iter = max_iter
        self.tol = tol
        self.max_time = max_time
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: MatrixLike,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        cancel: Flag | None = None,
    ) -> Self:
        """Fit the candidates and keep the best. A row of weight 2 counts as two rows.

        Setting ``cancel`` from another thread raises ``concurrent.futures.CancelledError`` here.
        """
        call = Call(self.n_jobs, self.verbose, cancel, self.max_time)
        matrix = as_matrix(X)
        values, names = as_dense(matrix), matrix.column_names
        weights, is_known = check_weights(sample_weight, len(values)), ~np.isnan(values)
        if not (is_used := (weights > 0) & is_known.any(axis=1)).all():
            values, weights, is_known = values[is_used], weights[is_used], is_known[is_used]
        if not (has_cells := is_known.any(axis=0)).all():
            name = shown(names[int(has_cells.argmin())])
            raise ValueError(f"column {name} has no value; drop it")
        check_columns(matrix, values)
        centre = np.nanmedian(values, axis=0)
        settings = Settings.check(vars(self), centre, float(weights.sum()))
        if len(settings.counts) > 1 and weights.sum() < min(10, len(weights) / 2):
            warn(
                FitWarning,
                Parameter("sample_weight"),
                f" counts rows, and sums to only {weights.sum():.3g}, too few to choose ",
                Parameter("n_components"),
                " by; scale it to sum to the number of rows",
            )

        with call.searching("fitting mixtures") as runner:
            fit = _core.fit_mixture(values - centre, weights, settings, runner)
        if fit is None:
            raise ParameterError(explain_failure(values, names, settings))
        components = Components.from_fit(fit, centre, np.ones(len(centre)))
        keep_fit(self, fit, components, names, float(weights.sum()), 0.0)
        if self.guards and len(settings.counts) > 1 and (is_outlier := find_outliers(values)).any():
            outliers = describe_outliers(matrix.row_names[is_used][is_outlier])
            warn(
                FitWarning,
                "the choice of ",
                Parameter("n_components"),
                f" may be spoilt by {outliers}; check or drop such rows",
            )
        call.warn_if_late()
        if not (self.converged_ or call.was_late):
            warn_of_no_convergence(self.max_iter, self.tol)
        if not self.scores_["admitted"].any():
            warn(
                FitWarning,
                "a component has too few rows for its covariance to be trusted; lower ",
                Parameter("n_components"),
                ", or use a simpler ",
                Parameter("covariance_type"),
            )
        return self

    def fit_predict(
        self,
        X: MatrixLike,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        cancel: Flag | None = None,
    ) -> NDArray[np.intp]:
        """Fit, and return each row's likeliest component."""
        return self.fit(X, sample_weight=sample_weight, cancel=cancel).predict(X)

    def predict(self, X: MatrixLike) -> NDArray[np.intp]:
        """Each row's likeliest component."""
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Each row's probability of each component."""
        return self._evaluate(X)[0]

    def score_samples(self, X: MatrixLike) -> Floats:
        """The log density of each row's known cells."""
        return self._evaluate(X)[1]

    def score(
        self, X: MatrixLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The log-likelihood of the average row."""
        log_likelihood, n_rows = self._total(X, sample_weight)
        return log_likelihood / n_rows

    def bic(self, X: MatrixLike, sample_weight: ArrayLike | None = None) -> float:
        """The Bayesian information criterion. Lower is better."""
        log_likelihood, n_rows = self._total(X, sample_weight)
        return self.n_parameters_ * math.log(n_rows) - 2 * log_likelihood

    def aic(self, X: MatrixLike, sample_weight: ArrayLike | None = None) -> float:
        """Akaike's information criterion. Lower is better."""
        log_likelihood = self._total(X, sample_weight)[0]
        return 2 * self.n_parameters_ - 2 * log_likelihood

    @overload
    def impute(self, X: MatrixLike, *, return_uncertainty: Literal[False] = False) -> Filled: ...
    @overload
    def impute(
        self, X: MatrixLike, *, return_uncertainty: Literal[True]
    ) -> tuple[Filled, Filled]: ...
    def impute(
        self, X: MatrixLike, *, return_uncertainty: bool = False
    ) -> Filled | tuple[Filled, Filled]:
        """A copy of ``X`` with each missing cell's expected value, given the rest of its row.

        It is a frame if ``X`` has names. With ``return_uncertainty``, a second table follows it,
        with the standard deviation of each filled cell and 0 elsewhere.
        """
        matrix = self._read_new_rows(X)
        own = self._components
        shares, values = self.predict_proba(matrix), as_dense(matrix).copy()
        rows, columns, means, variances = condition(own, (values - own.centre) / own.scale)
        mean, deviation = mix(shares[rows], means, variances)
        doubts = np.zeros(values.shape)
        values[rows, columns] = own.centre[columns] + own.scale[columns] * mean
        doubts[rows, columns] = own.scale[columns] * deviation
        like = partial(like_given, X, rows=matrix.row_names, columns=matrix.column_names)
        if check_flag("return_uncertainty", return_uncertainty):
            return like(values), like(doubts)
        return like(values)

    def sample(self, n_samples: int = 1) -> tuple[Floats, NDArray[np.intp]]:
        """Random rows, by ``random_state``, and the component of each."""
        check_is_fitted(self)
        generator = np.random.default_rng(check_seed(self.random_state))
        if (count := check_integer("n_samples", n_samples)) > 10**12:
            raise ParameterError(
                Parameter("n_samples"), f" must be at most 1e12, not {shown(count)}"
            )
        counts = generator.multinomial(count, self.weights_ / self.weights_.sum())
        return self._components.draw(counts, generator), np.repeat(np.arange(len(counts)), counts)

    def _evaluate(self, X: MatrixLike) -> tuple[Floats, Floats]:
        matrix = self._read_new_rows(X)
        refuse_huge_cells(matrix)
        return self._components.evaluate(as_dense(matrix), Call(self.n_jobs).runner)

    def _total(self, X: MatrixLike, sample_weight: ArrayLike | None) -> tuple[float, float]:
        densities = self.score_samples(X)
        weights = check_weights(sample_weight, len(densities))
        return float(densities @ weights), float(weights.sum())


def keep_fit(
    mixture: GaussianMixture,
    fit: dict[str, Any],
    components: Components,
    names: Names,
    n_rows: float,
    log_jacobian: float,
) -> None:
    """Set the fitted attributes. ``log_jacobian`` is that of the columns' scaling."""
    mixture._keep_columns(names)
    mixture._components = components
    mixture.weights_ = components.weights
    mixture.means_ = components.centre + components.scale * components.means
    converted = components.to_sklearn()
    mixture.covariance_type_, mixture.covariances_ = converted[:2]
    mixture.precisions_, mixture.precisions_cholesky_ = converted[2:]
    mixture.n_components_ = fit["chosen"][1]
    mixture.n_parameters_ = fit["chosen"][3]
    mixture.converged_ = fit["chosen"][-1]
    mixture.lower_bounds_ = (np.array(fit["history"]) - log_jacobian) / n_rows
    mixture.lower_bound_, mixture.n_iter_ = (
        float(mixture.lower_bounds_[-1]),
        len(mixture.lower_bounds_),
    )
    mixture.scores_ = _tabulate(fit, n_rows, log_jacobian)


def _tabulate(fit: dict[str, Any], n_rows: float, log_jacobian: float) -> pd.DataFrame:
    ranked = sorted(fit["candidates"], key=lambda row: (row != fit["chosen"], not row[5], row[4]))
    shapes, counts, likelihoods, n_parameters, _, admitted, converged = zip(*ranked, strict=True)
    deviances, sizes = -2 * (np.array(likelihoods) - log_jacobian), np.array(n_parameters)
    return pd.DataFrame(
        {
            "covariance_type": shapes,
            "n_components": counts,
            "log_likelihood": -deviances / 2,
            "n_parameters": sizes,
            "bic": deviances + math.log(n_rows) * sizes,
            "aic": deviances + 2 * sizes,
            "admitted": admitted,
            "converged": converged,
        }
    )
