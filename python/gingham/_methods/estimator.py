"""What the estimators share: their input layer and their fitted attributes."""

import inspect
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    BiclusterMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    clone,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from gingham._data.features import match_features, match_lazily
from gingham._data.lazy import LazyMatrix
from gingham._data.matrix import Matrix, as_matrix, snapshot
from gingham._data.names import Names, are_positions
from gingham._data.values import Floats, Values
from gingham._results.biclusters import Biclusters, from_record
from gingham._results.record import Origin, Record, plain
from gingham._runtime.call import Call
from gingham._util.parameters import check_index
from gingham._util.types import MatrixLike

_WITHOUT_EFFECT_ON_RESULTS = ("n_jobs", "verbose")


class Estimator(BaseEstimator):
    """Takes missing cells, and holds new rows to the columns that were fitted."""

    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.allow_nan = True
        return tags

    def _keep_columns(self, names: Names) -> None:
        validate_data(self, _stand_in(names), skip_check_array=True)
        self._column_names = names

    def _read_new_rows(self, X: MatrixLike) -> Matrix:
        """``X`` as a matrix with the columns that were fitted, found by name if both have names."""
        check_is_fitted(self)
        matrix = as_matrix(X)
        if are_positions(matrix.column_names) or are_positions(self._column_names):
            self._check_width(matrix.column_names)
            return matrix
        return match_features(matrix, self._column_names)

    def _read_new_rows_anywhere(self, X: MatrixLike, call: Call) -> Matrix | LazyMatrix:
        """As ``_read_new_rows``, but a Dask array stays one."""
        check_is_fitted(self)
        if not (lazy := call.find_lazy(X)):
            return self._read_new_rows(X)
        if are_positions(lazy.column_names) or are_positions(self._column_names):
            self._check_width(lazy.column_names)
            return lazy
        return match_lazily(lazy, self._column_names)

    def _check_width(self, names: Names) -> None:
        validate_data(self, _stand_in(names), reset=False, skip_check_array=True)


class Coclustering(ClassNamePrefixFeaturesOutMixin, BiclusterMixin, TransformerMixin, Estimator):
    """A subclass's ``fit`` reads X by ``as_matrix``, and ends with ``_keep_result``."""

    result_: Biclusters

    @property
    def rows_(self) -> NDArray[np.bool_]:
        """Which rows each bicluster has, of shape (k, n_rows)."""
        check_is_fitted(self)
        return self.result_.rows

    @property
    def columns_(self) -> NDArray[np.bool_]:
        """Which columns each bicluster has, of shape (k, n_columns)."""
        check_is_fitted(self)
        return self.result_.columns

    def get_submatrix(self, i: int, data: MatrixLike) -> Values:
        """The cells of ``data`` that lie in bicluster ``i``."""
        # scikit-learn's own refuses missing cells.
        check_is_fitted(self)
        result, matrix = self.result_, snapshot(data)
        bicluster = result[check_index("bicluster", i, len(result))]
        if matrix.shape != (shape := (len(result.row_names), len(result.column_names))):
            raise ValueError(f"data has the shape {matrix.shape}, but the fit had {shape}")
        return matrix.values[bicluster.rows][:, bicluster.columns]

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.sparse = True
        return tags

    def _make_origin(self, **facts: Any) -> Origin:
        parameters = self.get_params()  # type: ignore[no-untyped-call]
        for name in _WITHOUT_EFFECT_ON_RESULTS:
            del parameters[name]
        return Origin(method=type(self).__name__, parameters=plain(parameters), **plain(facts))

    def _keep_result(self, record: Record) -> None:
        self._keep_columns(record.columns.names)
        self.result_ = from_record(record)
        self._n_features_out = len(record.scores)

    def _hand_on(self, table: Floats) -> Floats:
        """The result of ``transform``, unless it has no column and a pipeline's next step waits."""
        if not table.shape[1] and _feeds_a_pipeline(self):
            raise ValueError(
                f"{type(self).__name__} found no co-cluster in these rows, so the pipeline's next "
                "step has no features; fit more rows, or put it in a FeatureUnion beside others"
            )
        return table

    def _prepare_refit(self, refit: Self, rows: NDArray[np.intp], share: float) -> dict[str, Any]:
        """Suit the clone ``refit`` to some of the ``rows``, and give its ``fit`` any arguments."""
        return {}


def clone_for_rows(
    estimator: Coclustering, rows: NDArray[np.intp], share: float
) -> tuple[Any, dict[str, Any]]:
    """An unfitted copy for ``rows``, which are a ``share`` of all, and the arguments of its fit."""
    refit = clone(estimator)
    return refit, estimator._prepare_refit(refit, rows, share)


def choose_rows(rows: ArrayLike | slice | None, n_rows: int) -> NDArray[np.intp]:
    """The positions of some fitted rows, or by default of all."""
    everyone = np.arange(n_rows)
    index: Any = list(rows) if isinstance(rows, tuple) else rows
    try:
        return everyone if rows is None else everyone[index].reshape(-1)
    except IndexError:
        raise ValueError(
            f"rows must be positions below {n_rows}, a slice or a mask of the fitted rows; "
            "for new rows, use transform"
        ) from None


def _feeds_a_pipeline(step: Coclustering) -> bool:
    """Anywhere else, such as in a FeatureUnion, a table without columns is a valid answer."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        caller = frame.f_locals.get("self")
        if isinstance(caller, BaseEstimator) and caller is not step:
            return any(step is each for _, each in getattr(caller, "steps", [])[:-1])
    return False


def _stand_in(names: Names) -> Any:
    """A table without rows, from which scikit-learn takes the width and any names it accepts."""
    empty = np.empty((0, len(names)))
    if names.is_unique and names.inferred_type == "string":
        return pd.DataFrame(empty, columns=[str(name) for name in names])
    return empty
