"""The Rust extension. Private: the package's functions check and convert its arguments."""

from collections.abc import Callable
from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["BinaryMatrix", "Miner", "Runner", "__version__", "available_cpus", "instruction_sets"]
__version__: str

_Parts: TypeAlias = tuple[NDArray[np.uintp], NDArray[np.uint32]]
_Members: TypeAlias = tuple[_Parts, NDArray[np.float64]]

def available_cpus() -> int:
    """The CPUs that this process's affinity and quota allow."""

def instruction_sets() -> list[str]:
    """The kernels that this CPU can run, slowest first."""

@final
class Runner:
    """The threads, kernels and progress hook of engine calls.

    The hook gets the share done, on the calling thread. An exception from it or from a signal
    handler stops the engine and reaches the caller.
    """

    def __new__(
        cls, threads: int, simd: str | None, on_progress: Callable[[float], object] | None
    ) -> Self: ...

@final
class BinaryMatrix:
    """A checked copy of a 0/1 matrix in compressed rows. Raises ValueError if it is corrupt."""

    def __new__(
        cls, n_columns: int, indptr: NDArray[np.uintp], indices: NDArray[np.uint32]
    ) -> Self: ...

@final
class Miner:
    """A query for closed itemsets. Its methods raise LimitError past any of its limits."""

    def __new__(
        cls,
        min_support: int,
        min_size: int,
        *,
        max_bytes: int | None = None,
        max_sets: int | None = None,
        max_work: int | None = None,
        transpose: bool | None = None,
    ) -> Self: ...
    def count(self, matrix: BinaryMatrix, runner: Runner) -> int: ...
    def mine(self, matrix: BinaryMatrix, runner: Runner) -> tuple[_Parts, NDArray[np.uint32]]:
        """The sets and their supports."""

    def bicluster(
        self,
        matrix: BinaryMatrix,
        weights: NDArray[np.float64],
        n_clusters: int,
        max_overlap: float,
        runner: Runner,
    ) -> tuple[int, _Members, _Members]:
        """How many sets were mined, and the rows and items of those kept, with strengths."""
