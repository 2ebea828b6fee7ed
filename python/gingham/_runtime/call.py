"""The one way in which Python runs an engine: threads, kernels, progress and stopping."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from tqdm import tqdm

from gingham import _core
from gingham._data.lazy import LazyMatrix, as_lazy
from gingham._util.errors import CutShortWarning, ParameterError, ParameterTypeError, warn
from gingham._util.extras import require
from gingham._util.parameters import check_number, is_integer
from gingham._util.threads import count_threads
from gingham._util.types import Flag
from gingham._util.wording import Parameter, shown

if TYPE_CHECKING:
    from distributed import Client


def choose_simd() -> str | None:
    return os.environ.get("GINGHAM_SIMD") or None


class Call:
    """One call from a user: its threads or its cluster, its progress bar, and what can stop it.

    ``runner`` is for short steps, which show no progress and must finish even if time is up.
    """

    def __init__(
        self,
        n_jobs: int | None = None,
        verbose: int = 0,
        cancel: Flag | None = None,
        max_time: float | None = None,
        client: Client | None = None,
    ) -> None:
        self.client = _check_client(client)
        if not (cancel is None or callable(getattr(cancel, "is_set", None))):
            raise ParameterTypeError(
                Parameter("cancel"), f" must be a threading.Event or None, not {shown(cancel)}"
            )
        if not (is_integer(verbose) or isinstance(verbose, bool)):
            raise ParameterTypeError(
                Parameter("verbose"), f" must be an integer, not {shown(verbose)}"
            )
        self._seconds = math.inf if max_time is None else check_number("max_time", max_time, 0)
        self._deadline, self._verbose, self.was_late = monotonic() + self._seconds, verbose, False
        self.n_threads = count_threads(n_jobs)
        self._make_runner = partial(_core.Runner, self.n_threads, choose_simd(), cancel=cancel)
        self.runner = self._make_runner()
        self.runner.check()

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - monotonic())

    @contextmanager
    def searching(self, task: str | None, share: float = 1.0) -> Iterator[_core.Runner]:
        """Yield a runner that has a ``share`` of the time left. A bar may follow a named task."""
        with ExitStack() as stack:
            show = stack.enter_context(_draw_bar(task)) if task and self._verbose else None
            runner = self._make_runner(on_progress=show, seconds=share * self.seconds_left)
            yield runner
        self.was_late |= runner.was_late

    def find_lazy(self, X: object) -> LazyMatrix | None:
        """``X``, if it lies in a Dask array. A call without a client then takes the current one."""
        if lazy := as_lazy(X):
            distributed = require("distributed", "dask", "a Dask array")
            with suppress(ValueError):
                self.client = self.client or distributed.Client.current()
        return lazy

    def warn_if_late(self, result: str = "the best so far") -> None:
        if self.was_late:
            warn(
                CutShortWarning,
                "the search was cut short by ",
                Parameter("max_time", self._seconds),
                f", so this is {result}",
            )


def _check_client(client: Client | None) -> Client | None:
    if client is None:
        return None
    if require("distributed", "dask", "a client").Client not in type(client).__mro__:
        raise ParameterTypeError(
            Parameter("client"), f" must be a dask.distributed.Client or None, not {shown(client)}"
        )
    if client.asynchronous or client.status != "running":
        raise ParameterError(Parameter("client"), " must be running, and not asynchronous")
    return client


@contextmanager
def _draw_bar(task: str) -> Iterator[Callable[[float], object]]:
    with tqdm(desc=task, total=100, bar_format="{l_bar}{bar}| {elapsed}", miniters=0) as bar:
        yield lambda done: bar.update(int(100 * done) - bar.n)
        bar.update(100 - bar.n)
