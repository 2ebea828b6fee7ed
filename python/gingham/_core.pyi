"""The Rust extension. Private: the package's functions check and convert its arguments."""

from collections.abc import Callable
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from gingham._util.types import Flag

__all__ = [
    "BinaryMatrix",
    "BlockState",
    "Cells",
    "Miner",
    "Prepared",
    "Root",
    "RowParser",
    "RuleSearch",
    "Runner",
    "Search",
    "ShardCache",
    "Words",
    "__version__",
    "answer_bregman",
    "answer_overlap",
    "available_cpus",
    "choose_chain",
    "fisher_p_values",
    "fit_bregman",
    "fit_mixture",
    "fit_overlap",
    "fit_partition",
    "instruction_sets",
    "join_bregman_replies",
    "join_digests",
    "join_overlap_replies",
    "lead_bregman",
    "member_strengths",
    "parse_words",
    "place_in_mixture",
    "place_in_overlap",
    "predict_bregman",
    "project_in_overlap",
]
__version__: str

# An object of a method's own package, whose attributes the engine reads by name.
_Fields: TypeAlias = object
_Parts: TypeAlias = tuple[NDArray[np.uintp], NDArray[np.uint32]]
_Sets: TypeAlias = tuple[_Parts, NDArray[np.uint64]]
_Part: TypeAlias = tuple[list[int], int, int, float]

def available_cpus() -> int:
    """The CPUs that this process's affinity and quota allow."""

def instruction_sets() -> list[str]:
    """The kernels that this CPU can run, slowest first."""

@final
class Runner:
    """The threads and kernels of engine calls, and what can stop them.

    The hook gets the share done, on the calling thread. An exception from it or from a signal
    handler stops the engine and reaches the caller. After ``seconds`` from now, searches hand in
    their best so far.
    """

    def __new__(
        cls,
        threads: int,
        simd: str | None = None,
        *,
        on_progress: Callable[[float], object] | None = None,
        cancel: Flag | None = None,
        seconds: float | None = None,
    ) -> Self: ...
    @property
    def was_late(self) -> bool:
        """Whether any search was cut short."""

    def check(self) -> None:
        """Raise CancelledError if ``cancel`` is set."""

    def report(self, done: float) -> None:
        """Check, and call the hook."""

@final
class BinaryMatrix:
    """A checked copy of a 0/1 matrix in compressed rows. Raises ValueError if it is corrupt."""

    def __new__(
        cls, n_columns: int, indptr: NDArray[np.uintp], indices: NDArray[np.uint32]
    ) -> Self: ...
    def __getnewargs__(self) -> tuple[int, NDArray[np.uintp], NDArray[np.uint32]]: ...
    def by_column(self) -> _Parts: ...

@final
class Miner:
    """A query for closed itemsets. Its methods raise LimitError past any of its limits."""

    def __new__(
        cls,
        min_support: int,
        min_size: int,
        *,
        max_size: int | None = None,
        maximal: bool = False,
        closed: bool = True,
        tolerance: tuple[float, float] | None = None,
        max_bytes: int | None = None,
        max_sets: int | None = None,
        max_work: int | None = None,
        transpose: bool | None = None,
        layout: str | None = None,
        table_width: int | None = None,
        turn_work: int | None = None,
    ) -> Self: ...
    @property
    def query(self) -> bytes:
        """For a Root in another process."""

    def check_bytes(self, n_bytes: int) -> None:
        """Raise LimitError if stored sets may not take this much."""

    def count(self, matrix: BinaryMatrix, runner: Runner) -> int: ...
    def measure_work(self, matrix: BinaryMatrix, runner: Runner) -> tuple[int, int, int]:
        """The number of sets, the work, and the most work that could not be shared."""

    def mine(self, matrix: BinaryMatrix, runner: Runner) -> _Sets: ...
    def top(self, matrix: BinaryMatrix, k: int, runner: Runner) -> _Sets: ...
    def start(self, matrix: BinaryMatrix, runner: Runner) -> Search: ...
    def grow(self, matrix: BinaryMatrix, runner: Runner) -> tuple[_Parts, _Parts]:
        """The rows and the columns of the tolerant blocks."""

    def seed(self, matrix: BinaryMatrix, runner: Runner) -> tuple[_Parts, _Parts]:
        """The rows and the columns of a closed set for each item."""

    def bicluster(
        self,
        matrix: BinaryMatrix,
        n_clusters: int,
        max_overlap: float,
        mined: tuple[BinaryMatrix, NDArray[np.uint64]] | None,
        runner: Runner,
    ) -> tuple[int, tuple[_Parts, _Parts]]:
        """How many sets were mined, and the rows and items of those kept."""

def member_strengths(
    matrix: BinaryMatrix,
    weights: NDArray[np.float64],
    rows: BinaryMatrix,
    columns: BinaryMatrix,
    runner: Runner,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean weight of each member's cells within its bicluster."""

@final
class Search:
    """A paused search. No thread runs between its batches."""

    def next_batch(self, max_sets: int, runner: Runner) -> _Sets: ...

_Counts: TypeAlias = NDArray[np.uint32]
_Rules: TypeAlias = tuple[_Parts, _Counts, _Counts, _Counts]

@final
class RuleSearch:
    """Frequent sets, ready to give their rules: antecedents, consequents and both supports."""

    def __new__(
        cls, matrix: BinaryMatrix, miner: Miner, wanted: object, runner: Runner
    ) -> Self: ...
    @property
    def item_supports(self) -> _Counts: ...
    @property
    def corrections(self) -> NDArray[np.float64]:
        """What multiplies a p-value, by the size of the antecedent."""

    def all(self, runner: Runner) -> _Rules: ...
    def next_batch(self, max_rules: int, runner: Runner) -> _Rules: ...

def fisher_p_values(
    n_rows: int, shared: _Counts, first_sizes: _Counts, second_sizes: _Counts, runner: Runner
) -> NDArray[np.float64]: ...

@final
class Root:
    """The root of a search that is shared among processes. Unless it ``stores``, it counts."""

    def __new__(cls, matrix: BinaryMatrix, query: bytes, stores: bool, runner: Runner) -> Self: ...
    def explore(self, parts: list[_Part] | None, runner: Runner) -> tuple[_Sets, int, list[_Part]]:
        """The sets of ``parts`` or of the whole tree, their number, and what time left over."""

@final
class Words:
    """The spelling of each item in FIMI output."""

    def __new__(cls, words: list[str]) -> Self: ...
    def lines(
        self, sets: BinaryMatrix, supports: NDArray[np.uint64], runner: Runner
    ) -> list[bytes]: ...

@final
class RowParser:
    """Reads a delimited table. A plain row is blank outside ``columns``, and has only numerals and
    ``words`` in its ``number_columns``.
    """

    def __new__(
        cls,
        separator: int,
        decimal_comma: bool,
        columns: tuple[int, int],
        name_column: int | None,
        number_columns: list[int],
        words: list[tuple[str, float]],
    ) -> Self: ...
    def parse(
        self, text: str
    ) -> tuple[list[str], NDArray[np.float64], list[tuple[int, int, list[str]]], int, str]:
        """The plain rows' names and values; for each other row, how many plain ones are above it,
        its line from 0 and its cells; how many lines were read; and a row still within quotes.
        """

def parse_words(text: str, width: int) -> tuple[NDArray[np.float64], int, tuple[int, str] | None]:
    """Lines of ``width`` numbers, the count of lines, and the first faulty one with its text."""

@final
class Cells:
    """A view of ``values``: dense rows of the length ``layout``, or a sparse pattern's rows.

    If ``transposed``, those are the matrix's columns. NaN is missing.
    """

    def __new__(
        cls,
        values: NDArray[np.float32] | NDArray[np.float64],
        layout: int | BinaryMatrix,
        transposed: bool,
        runner: Runner,
    ) -> Self: ...
    def range(self) -> tuple[float, float]:
        """The least and the greatest known cell. If there is none, the least is the greater."""

    def totals(self) -> tuple[int, float, float, float, float]:
        """Of the known cells: their count, least, greatest, sum and squares."""

    def moments(
        self, terms: NDArray[np.float64], centres: NDArray[np.float64] | None, runner: Runner
    ) -> tuple[NDArray[np.float64], NDArray[np.float64] | None]:
        """For each column: its squares and its products with the rows' ``terms``; and the terms and
        their squares summed where it is missing. Without ``centres``, cells are roots of shares.
        """

    def describe(
        self, first_row: int, runner: Runner
    ) -> tuple[int, float, float, float, float, int]:
        """For a block of rows: its count, range, sum, squares and part of the digest."""

    def digest(self, runner: Runner) -> int: ...

def join_digests(shards: list[int], shape: tuple[int, int]) -> int:
    """The digest of a matrix, from the last fields of its blocks' descriptions."""

# Starts a round from the one before, a message for all the blocks, and one for each or none.
_Ask: TypeAlias = Callable[[Any, bytes, list[bytes]], object]

def fit_bregman(cells: Cells, settings: _Fields, runner: Runner) -> dict[str, Any]:
    """The fields of a Model. The cells must lie in the divergence's domain."""

def lead_bregman(
    outline: _Fields,
    ask: _Ask,
    settings: _Fields,
    runner: Runner,
) -> dict[str, Any]:
    """As fit_bregman. A block's message is its own or, if there are none, the common one."""

@final
class BlockState:
    """What a block of rows holds between rounds. It pickles, for the same build."""

    def __new__(cls, encoded: bytes) -> Self: ...
    def __getnewargs__(self) -> tuple[bytes]: ...
    def __sizeof__(self) -> int: ...

def answer_bregman(
    cells: Cells, divergence: str, held: BlockState | None, message: bytes, runner: Runner
) -> tuple[BlockState | None, bytes]:
    """What a block holds after the message, and its reply."""

def join_bregman_replies(replies: list[bytes]) -> bytes:
    """One reply for some blocks that follow each other."""

def predict_bregman(
    cells: Cells, model: _Fields, runner: Runner
) -> tuple[NDArray[np.float64], float]:
    """The memberships of new rows, and their inertia."""

@final
class Prepared:
    """A matrix on its working scale. The cells must lie in the divergence's domain."""

    def __new__(cls, cells: Cells, divergence: str | None, runner: Runner) -> Self: ...
    @staticmethod
    def of_shards(starts: list[int], ask: _Ask, divergence: str | None, runner: Runner) -> Prepared:
        """For blocks of rows that lie elsewhere. The last of the ``starts`` is the end."""

    @property
    def is_full_enough(self) -> bool:
        """Whether a search would look for blocks unasked, and so needs the cells."""

@final
class ShardCache:
    """A block's working values, once a product has needed them."""

    def __new__(cls) -> Self: ...

def answer_overlap(
    cells: Cells, cache: ShardCache, common: bytes, own: bytes, runner: Runner
) -> bytes: ...
def join_overlap_replies(replies: list[bytes]) -> bytes:
    """One reply for some blocks that follow each other."""

def fit_overlap(
    prepared: Prepared,
    cells: Cells | None,
    design: NDArray[np.float64],
    settings: _Fields,
    restart: int,
    runner: Runner,
) -> dict[str, Any]:
    """The model, its findings and its history. Without the cells it has no blocks."""

def place_in_overlap(
    cells: Cells, design: NDArray[np.float64], scale: _Fields, blocks: _Fields, runner: Runner
) -> list[NDArray[np.float64]]:
    """For each block, the nats that each new row saves by belonging."""

def project_in_overlap(
    cells: Cells, scale: _Fields, projection: NDArray[np.float64], runner: Runner
) -> NDArray[np.float64]:
    """The rows on the working scale, less the columns' means, times the projection."""

def fit_mixture(
    values: NDArray[np.float64], weights: NDArray[np.float64], plan: _Fields, runner: Runner
) -> dict[str, Any] | None:
    """The chosen mixture and every candidate's scores, or None if every run failed."""

def place_in_mixture(
    values: NDArray[np.float64], components: _Fields, runner: Runner
) -> NDArray[np.float64]:
    """For each row, its probability in each component and then its log density."""

def fit_partition(
    values: NDArray[np.float64],
    laws: list[list[int | list[float] | None]],
    starts: list[list[int]],
    first_chain: int,
    settings: _Fields,
    runner: Runner,
) -> dict[str, Any]:
    """The views, the chains and the criterion, for standardised columns. Each feature has the
    laws of its columns: None for a Gaussian, a number of categories, or the scores of ranks."""

def choose_chain(costs: list[float]) -> int:
    """The position of the best chain."""
