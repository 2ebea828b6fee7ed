"""What the estimators share: their input layer and their fitted attributes."""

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

from gingham._data.matrix import Matrix, as_matrix, snapshot
from gingham._data.names import Names, are_positions
from gingham._data.values import Values
from gingham._results.biclusters import Biclusters, from_record
from gingham._results.details import Details
from gingham._results.members import Members
from gingham._results.record import Origin, Record, plain
from gingham._util.parameters import check_index
from gingham._util.types import MatrixLike
from gingham._util.wording import shown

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
        """``X`` as a matrix with the columns that were fitted."""
        check_is_fitted(self)
        matrix = as_matrix(X)
        self._check_columns(matrix.column_names)
        return matrix

    def _check_columns(self, names: Names) -> None:
        fitted = self._column_names
        validate_data(self, _stand_in(names), reset=False, skip_check_array=True)
        if not (are_positions(names) or are_positions(fitted) or names.equals(fitted)):
            # Names may be NaN or pd.NA, which == cannot compare.
            spans = (slice(at, at + 1) for at in range(len(names)))
            at = next((s.start for s in spans if not names[s].equals(fitted[s])), 0)
            new, old = shown(names[at]), shown(fitted[at])
            raise ValueError(f"X has the column {new} where the fit had {old}")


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

    def _keep_result(
        self,
        rows: Members,
        columns: Members,
        scores: NDArray[np.float64],
        details: Details,
        **origin: Any,
    ) -> None:
        self._keep_columns(columns.names)
        parameters = self.get_params()  # type: ignore[no-untyped-call]
        for name in _WITHOUT_EFFECT_ON_RESULTS:
            del parameters[name]
        made = Origin(
            method=type(self).__name__,
            parameters=plain(parameters),
            **plain(origin),
        )
        self.result_ = from_record(Record(rows, columns, scores, made, details))
        self._n_features_out = len(scores)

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


def _stand_in(names: Names) -> Any:
    """A table without rows, from which scikit-learn takes the width and any names it accepts."""
    empty = np.empty((0, len(names)))
    if names.is_unique and names.inferred_type == "string":
        return pd.DataFrame(empty, columns=[str(name) for name in names])
    return empty
