"""Orders rows and columns so that co-clusters show as blocks."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from gingham._analysis.traits import Trait
from gingham._data.values import Floats
from gingham._results.members import Members
from gingham._results.record import Record

Positions = NDArray[np.intp]

# The best order of a tree's leaves takes cubic time, and the tree itself quadratic.
_MAX_OPTIMAL, _MAX_TREE = 600, 4000
_MIN_OTHERS = 12


class Order(NamedTuple):
    """For the rows and for the columns: the members, and then a sample of the others."""

    rows: list[Positions]
    columns: list[Positions]

    @classmethod
    def of(cls, record: Record, traits: Sequence[Trait]) -> Self:
        """Rows that are in the same biclusters go by their traits, and columns by their weight."""
        n_rows, n_columns = len(record.rows.names), len(record.columns.names)
        keys = [trait.for_all(n_rows) for trait in traits]
        weights = np.zeros(n_columns)
        for at in reversed(range(len(record.scores))):
            columns, own = record.top_columns(at, n_columns)
            weights[columns] = -np.abs(own)
        rows, columns = order_members(record.rows, keys), order_members(record.columns, [weights])
        others = sample_others(rows, n_rows, 0.5)
        others = others[np.lexsort([others, *(key[others] for key in reversed(keys))])]
        return cls([rows, others], [columns, sample_others(columns, n_columns, 0.1)])


def order_members(members: Members, keys: Sequence[Floats] = ()) -> Positions:
    """The members of all the biclusters, ordered to break each into few runs, then by ``keys``."""
    used = np.unique(members.indices)
    if not len(used):
        return used
    belongs = members.to_sparse()[:, used].toarray().T
    packed, kind_of = np.unique(np.packbits(belongs, axis=1), axis=0, return_inverse=True)
    kinds = np.unpackbits(packed, axis=1, count=belongs.shape[1])
    order: NDArray[Any] = np.arange(len(kinds))
    if 2 < len(kinds) <= _MAX_TREE:
        # Breaking a better bicluster costs more. The last part keeps unrelated ones in rank order.
        ranks = np.arange(kinds.shape[1])
        distances = pdist(kinds / np.sqrt(1 + ranks / 4), "cityblock")
        distances += 1e-3 * pdist((kinds @ ranks / kinds.sum(axis=1))[:, None])
        is_few = len(kinds) <= _MAX_OPTIMAL
        order = hierarchy.leaves_list(
            hierarchy.linkage(distances, "average", optimal_ordering=is_few)
        )
    place = np.argsort(order)[kind_of.reshape(-1)]
    if place[belongs[:, belongs.any(axis=0).argmax()]].mean() > place.mean():
        place = -place
    signs = np.bincount(members.indices, members.signs)[used]
    return used[np.lexsort((*(key[used] for key in reversed(keys)), -np.sign(signs), place))]


def sample_others(inside: Positions, length: int, share: float) -> Positions:
    """Evenly spaced positions not ``inside``: a ``share`` of as many, or all if none is."""
    others = np.delete(np.arange(length), inside)
    wanted = max(_MIN_OTHERS, round(share * len(inside))) if len(inside) else length
    return subsample(others, wanted)


def subsample(positions: NDArray[Any], wanted: int) -> NDArray[Any]:
    if len(positions) <= wanted:
        return positions
    return positions[np.linspace(0, len(positions) - 1, wanted).round().astype(np.intp)]


def find_runs(is_member: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The start and the end of each run of members."""
    return np.flatnonzero(np.diff(is_member, prepend=False, append=False)).reshape(-1, 2)
