"""One self-contained page that shows a result."""

from collections.abc import Hashable, Iterable, Mapping

from gingham._analysis.comparison import is_fitted_matrix
from gingham._analysis.enrichment import enrich
from gingham._data.matrix import as_matrix
from gingham._report.page import render
from gingham._results.biclusters import ResultLike, record_of
from gingham._util.atomic import writing
from gingham._util.errors import DataWarning, warn
from gingham._util.types import Annotations, Key, MatrixLike, PathLike


def write_report(
    result: ResultLike,
    X: MatrixLike,
    path: PathLike,
    *,
    gene_sets: PathLike | Mapping[Key, Iterable[Hashable]] | None = None,
    annotations: Annotations | None = None,
) -> None:
    """Write an HTML page that works offline: a table to sort and search, pictures and members.

    Parameters
    ----------
    result : Biclusters or fitted estimator
        The page lists its first 1,000 co-clusters.
    X : array, sparse matrix, frame or Matrix
        The matrix that was fitted.
    path : path
    gene_sets, annotations : optional
        As for :func:`enrich`. The page shows what each co-cluster is enriched for.
    """
    record, matrix = record_of(result), as_matrix(X)
    terms = None if gene_sets is None else enrich(result, gene_sets)
    labels = None if annotations is None else enrich(result, annotations=annotations)
    page = render(record, matrix, terms, labels)
    if not is_fitted_matrix(record, matrix):
        warn(DataWarning, "X does not hold the values that were fitted; the pictures show X")
    with writing(path) as file:
        file.write(page)
