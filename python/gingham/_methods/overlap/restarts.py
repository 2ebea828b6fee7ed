"""Independent searches, here or on a cluster, of which the shortest description wins."""

from collections.abc import Iterable, Iterator

from gingham import _core
from gingham._data.matrix import Matrix
from gingham._data.values import Floats
from gingham._methods.overlap.model import Factors, Fit, fit_model
from gingham._methods.overlap.settings import DIVERGENCES, Settings
from gingham._runtime.call import Call
from gingham._runtime.cells import hash_cells, read_cells


def read(matrix: Matrix, divergence: str | None, runner: _core.Runner) -> _core.Cells:
    return read_cells(matrix, divergence or "euclidean", runner, offered=DIVERGENCES)


def find_best_fit(
    matrix: Matrix, design: Floats, settings: Settings, call: Call
) -> tuple[Fit, str]:
    """The best fit, and the matrix's hash."""
    cells = read(matrix, settings.divergence, call.runner)
    matrix_hash = hash_cells(cells, call.runner)
    if call.client is None:
        return _choose(_search_locally(cells, design, settings, call)), matrix_hash
    from gingham._runtime.cluster import distributing

    with distributing(call, "searching") as cluster:
        fits = cluster.repeat(_search_on_worker, (matrix, design, settings), settings.n_init)
        return _choose(fits), matrix_hash


def _choose(fits: Iterable[tuple[int, Fit]]) -> Fit:
    # As within one search, blocks that leave no trends come before factors.
    def order(numbered: tuple[int, Fit]) -> tuple[bool, float, int]:
        number, fit = numbered
        return isinstance(fit.model, Factors), fit.history[-1], number

    return min(fits, key=order)[1]


def _search_locally(
    cells: _core.Cells, design: Floats, settings: Settings, call: Call
) -> Iterator[tuple[int, Fit]]:
    for number in range(settings.n_init):
        task = f"search {number + 1} of {settings.n_init}" if settings.n_init > 1 else "searching"
        with call.searching(task) as runner:
            fit = fit_model(cells, design, settings, number, runner)
        yield number, fit
        if call.was_late:
            return


def _search_on_worker(
    given: tuple[Matrix, Floats, Settings], number: int, runner: _core.Runner
) -> Fit:
    matrix, design, settings = given
    return fit_model(read(matrix, settings.divergence, runner), design, settings, number, runner)
