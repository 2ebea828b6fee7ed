"""Orders rows and columns so that co-clusters show as blocks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from gingham._results.members import Members

Positions = NDArray[np.intp]

# The best order of a tree's leaves takes cubic time, and the tree itself quadratic.
_MAX_OPTIMAL, _MAX_TREE = 600, 4000
_MIN_OTHERS = 12


def order_members(members: Members) -> Positions:
    """The members of all the biclusters, ordered to break each bicluster into few runs."""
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
    return used[np.lexsort((-np.sign(signs), place))]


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
