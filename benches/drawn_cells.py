"""Single-cell counts of any size, drawn from those of one study."""

from pathlib import Path

import numpy as np
from scipy import sparse

import common  # noqa: F401
from tests.support.known_groups import Study, read_studies

_KEPT_SHARE, _CELLS_AT_ONCE = 0.8, 10_000


def read_kang(data: Path) -> Study:
    """In single precision, which is what scikit-learn's TruncatedSVD is quickest on."""
    study = next(study for study in read_studies(data, "cells") if study.X.shape[0] == 2800)
    return study._replace(X=study.X.astype(np.float32))


def draw_cells(study: Study, n_cells: int, n_genes: int | None = None, seed: int = 0) -> Study:
    """Cells drawn with replacement, of whose molecules a share is kept. Further genes repeat the
    first ones. The copies of a cell are alike, so this has far more trends than real cells have."""
    rng, width = np.random.default_rng(seed), study.X.shape[1]
    source = sparse.csr_array(study.X[:, np.arange(n_genes or width) % width])
    source.sort_indices()
    drawn = rng.integers(source.shape[0], size=n_cells)
    # Pages that are never written cost nothing, and joining the parts would double the memory.
    room = np.diff(source.indptr)[drawn].sum()
    values, indices = np.empty(room, np.float32), np.empty(room, np.int32)
    indptr = np.zeros(n_cells + 1, np.int32)
    for first in range(0, n_cells, _CELLS_AT_ONCE):
        part = source[drawn[first : first + _CELLS_AT_ONCE]]
        part.data = rng.binomial(part.data.astype(int), _KEPT_SHARE)
        part.eliminate_zeros()
        run = slice(indptr[first], indptr[first] + part.nnz)
        values[run], indices[run] = part.data, part.indices
        indptr[first : first + len(part.indptr)] = run.start + part.indptr
    parts = values[: indptr[-1]], indices[: indptr[-1]], indptr
    return Study(
        "cells", sparse.csr_array(parts, (n_cells, source.shape[1])), study.groups[:, drawn]
    )
