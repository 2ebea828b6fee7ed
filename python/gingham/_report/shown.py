"""The cells that a report's pictures show: all of them or, of a matrix on a cluster, some rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gingham._data.matrix import Matrix
from gingham._results.record import Record

# So many evenly spaced rows are shown, and so many more from each of the first co-clusters.
_N_ROWS, _N_MEMBERS, _N_BICLUSTERS = 2000, 10, 100


class Shown(NamedTuple):
    matrix: Matrix
    # The fitted rows that it holds, unless it holds all.
    rows: NDArray[np.intp] | None = None

    def restrict(self, record: Record) -> Record:
        """The result on just these rows."""
        if self.rows is None:
            return record
        places = np.full(len(record.rows.names), -1)
        places[self.rows] = np.arange(len(self.rows))
        activities = record.activities
        return replace(
            record,
            rows=record.rows.moved(places, self.matrix.row_names),
            activities=activities and replace(activities, table=activities.table[:, self.rows]),
        )


def sample_rows_to_show(record: Record) -> NDArray[np.intp]:
    def spaced(rows: NDArray[np.intp], count: int) -> NDArray[np.intp]:
        return rows[:: max(1, -(-len(rows) // count))]

    rows, first = record.rows, range(min(_N_BICLUSTERS, len(record.scores)))
    members = [spaced(rows.indices[rows.span(at)], _N_MEMBERS) for at in first]
    return np.unique(np.concatenate([spaced(np.arange(len(rows.names)), _N_ROWS), *members]))
