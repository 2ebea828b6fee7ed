"""One self-contained page that shows a result."""

from collections.abc import Hashable, Iterable, Mapping

from gingham._analysis.comparison import is_fitted_matrix
from gingham._analysis.findings import gather_findings
from gingham._analysis.traits import list_traits
from gingham._io.items.gmt import as_gene_sets
from gingham._io.traits import as_traits
from gingham._report.shown import Shown
from gingham._results.biclusters import ResultLike, record_of
from gingham._results.record import read_fitted
from gingham._util.atomic import writing
from gingham._util.errors import DataWarning, warn
from gingham._util.extras import is_anndata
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
    gene_sets : path or mapping, optional
        As for :func:`enrich`. The page shows what each co-cluster is enriched for.
    annotations : optional
        Traits of the samples, as for :func:`associate`. The page shows each activity by them.
    """
    from gingham._report.page import render  # It loads matplotlib, which is slow.

    matrix = read_fitted(record := record_of(result), X)
    sets = [] if gene_sets is None else as_gene_sets(gene_sets)
    sheet = None if annotations is None else as_traits(annotations, record.rows.names, "annotation")
    findings = gather_findings(record, sets, sheet, [] if sheet is None else list_traits(sheet))
    page = render(record, Shown(matrix), findings, is_of_cells=is_anndata(X))
    if not is_fitted_matrix(record, matrix):
        warn(DataWarning, "X does not hold the values that were fitted; the pictures show X")
    with writing(path) as file:
        file.write(page)
