"""Runs the chains, together here or apart on a cluster."""

from typing import Any, TypeAlias

from gingham import _core
from gingham._data.values import Floats
from gingham._methods.partition.encodings import Law
from gingham._methods.partition.settings import Settings
from gingham._runtime.call import Call

_Given: TypeAlias = tuple[Floats, list[list[Law]], list[list[int]], Settings]


def search_views(
    working: Floats, laws: list[list[Law]], starts: list[list[int]], settings: Settings, call: Call
) -> dict[str, Any]:
    """The views, the chains and the criterion."""
    if not working.size:
        return {"views": [], "chains": [], "criterion": 0.0}
    if call.client is None or settings.search == "exact":
        with call.searching("partitioning") as runner:
            return _core.fit_partition(working, laws, starts, 0, settings, runner)
    from gingham._runtime.cluster import distributing

    with distributing(call, "partitioning") as cluster:
        ended = dict(cluster.repeat(_run_chain, (working, laws, starts, settings), len(starts)))
    outcomes = [outcome for _, outcome in sorted(ended.items())]
    found = [outcome for outcome in outcomes if isinstance(outcome, dict)]
    if not found:
        raise next(outcome for outcome in outcomes if isinstance(outcome, ValueError))
    chains = [own["chains"][0] for own in found]
    return found[_core.choose_chain([cost for *_, cost in chains])] | {"chains": chains}


def _run_chain(given: _Given, number: int, runner: _core.Runner) -> dict[str, Any] | ValueError:
    working, laws, starts, settings = given
    try:
        return _core.fit_partition(working, laws, [starts[number]], number, settings, runner)
    except ValueError as error:
        # A chain that ends on a view which cannot be fitted fails the call only if all do.
        return error
